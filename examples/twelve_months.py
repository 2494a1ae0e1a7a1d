"""A churn model through a year: validate it, then each month decide, judge, watch drift and learn.

python examples/twelve_months.py [REPORT.html]

A third of each month's labels are audited. The model learns from the others, and is judged on those.
"""

import sys
from datetime import date
from pathlib import Path

import duckdb

import sqlbayes

COSTS = {"call": {"*": 20}, "leave": {"no": 0, "yes": 100}}
DECIDING = {"costs": COSTS, "capacity": {"call": 500}, "per": "month"}
FEATURES = ["contract", "tenure", "monthly_fee"]

con = duckdb.connect()
con.execute((Path(__file__).parent / "data" / "year.sql").read_text(encoding="utf-8"))
con.execute("""
    SET VARIABLE today = DATE '2026-01-01';
    CREATE VIEW history AS FROM customers WHERE month < DATE '2026-01-01';
    CREATE VIEW this_month AS FROM customers WHERE month = getvariable('today');
    CREATE VIEW feed AS FROM this_month WHERE NOT is_audited;
    CREATE VIEW audit AS FROM this_month WHERE is_audited;
""")
db = sqlbayes.connect(con)

# Each month of the history is scored by a model of the months before it.
forward = db.cross_validate("history", "churned", features=FEATURES, folds="month", forward=True).metrics
print(f"Forward validation: AUC {forward['auc']:.3f}, log loss {forward['log_loss']:.3f}\n")

live = db.fit("history", "churned", features=FEATURES, name="live")
live.predict("this_month", **DECIDING).to_view("call_list")


def beats_live(other: str) -> bool:
    """Whether that model's lead on this month's audited rows is more than noise."""
    ranked = db.compare("audit", "churned", models=["live", other]).set_index("model")
    return ranked["behind_low"]["live"] > 0


print("month    calls    AUC  drift")
for month in (date(2026, number, 1) for number in range(1, 13)):
    con.execute("SET VARIABLE today = ?", [month])
    (calls,) = con.execute("SELECT count(*) FROM call_list WHERE action = 'call'").fetchone()
    auc = live.evaluate("audit").metrics["auc"]
    drift = live.drift("this_month")["psi"].max()

    db.copy("live", "last_month", replace=True)
    live.update("feed", batch=str(month), decay=0.7)
    event = ""
    if beats_live("last_month"):
        db.copy("last_month", "live", replace=True)
        event = "rolled back: the update made it worse"
    elif drift > 0.1:
        db.fit("feed", "churned", features=[*FEATURES, "crashes"], name="challenger", replace=True)
        if beats_live("challenger"):
            db.copy("challenger", "live", replace=True)  # This rebuilds call_list for the new column.
            event = "promoted a challenger that reads crashes"
    print(f"{month:%Y-%m} {calls:6} {auc:6.3f} {drift:6.3f}  {event}".rstrip())

path = sys.argv[1] if len(sys.argv) > 1 else "report.html"
audited = "SELECT * FROM customers WHERE is_audited AND month >= DATE '2026-01-01'"
live.report(audited, path, by="month", costs=COSTS, capacity={"call": 500 // 3}, per="month")
print(f"\nThe report of December's model over the year is in {path}.")
