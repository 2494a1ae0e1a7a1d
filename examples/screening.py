"""Screening for tumours: what a cost table and a reject option change. `make demo` runs this.

python examples/screening.py [REPORT.html]
"""

import sys
from pathlib import Path

import duckdb

import sqlbayes

# A missed tumour costs far more than a needless biopsy, and a second test less than either.
COSTS = {"discharge": {"benign": 0, "malignant": 100}, "biopsy": {"benign": 10, "malignant": 0}}
SECOND_TEST = {"reject_cost": 2, "reject_action": "second test"}

con = duckdb.connect()
con.read_csv(str(Path(__file__).parent / "data" / "breast_cancer.csv")).create("cases")
held_out = "SELECT * FROM cases WHERE case_no % 2 = 0"

db = sqlbayes.connect(con)
model = db.fit("SELECT * FROM cases WHERE case_no % 2 = 1", "diagnosis", exclude=["case_no"])

priced = model.evaluate(held_out, costs=COSTS).metrics
cautious = model.evaluate(held_out, costs=COSTS, **SECOND_TEST).metrics
print(f"On {priced['rows']} held-out cases: accuracy {priced['accuracy']:.1%}, AUC {priced['auc']:.3f}")
print("A missed tumour costs 100, a needless biopsy 10, a second test 2.\n")
print("Mean cost per case")
print(f"  {priced['single_action_cost']:5.2f}  the same action for everyone ({priced['single_action']})")
print(f"  {priced['most_probable_cost']:5.2f}  acting on the most probable class")
print(f"  {priced['mean_cost']:5.2f}  least expected cost: biopsy above P = {priced['probability_threshold']:.2f}")
print(f"  {cautious['mean_cost']:5.2f}  the same, with a second test for the doubtful cases\n")

model.predict(held_out, costs=COSTS, **SECOND_TEST).to_view("decisions")
con.sql("PIVOT decisions ON diagnosis USING count(*) GROUP BY action ORDER BY action").show()

if len(sys.argv) > 1:
    model.report(held_out, sys.argv[1], costs=COSTS, **SECOND_TEST)
    print(f"The report is in {sys.argv[1]}")
