"""Lending, where the cost scales with the amount, and a view follows the cost table. The loans are simulated."""

import duckdb
import numpy as np
import pandas as pd

import sqlbayes

random = np.random.default_rng(0)
bad = random.random(5_000) < 0.15
loans = pd.DataFrame(
    {
        "outcome": np.where(bad, "bad", "good"),
        "debt_ratio": random.normal(0.30 + 0.12 * bad, 0.1).round(2),
        "late_payments": random.poisson(0.4 + 1.2 * bad),
    }
)

con = duckdb.connect()
con.execute("""
    CREATE TABLE applications AS FROM (VALUES
        (1, 0.25, 0, 500), (2, 0.25, 0, 20000), (3, 0.36, 1, 20000), (4, 0.55, 3, 5000)
    ) AS v(id, debt_ratio, late_payments, amount);

    -- A good loan earns 12% and a bad one loses 80%. Either costs 60 to set up.
    CREATE TABLE costs AS FROM (VALUES
        ('lend', 'good', -0.12, 'amount'), ('lend', 'good', 60, NULL),
        ('lend', 'bad', 0.80, 'amount'), ('lend', 'bad', 60, NULL),
        ('refuse', '*', 0, NULL)
    ) AS v(action, actual, cost, times);
""")

db = sqlbayes.connect(con)
model = db.fit(loans, "outcome", name="risk", types={"late_payments": "poisson"}, positive="bad")
model.predict("applications", costs="costs").to_view("offers")
offers = (
    "SELECT id, amount, round(p_bad, 3) AS p_bad, action, round(expected_cost) AS expected_cost FROM offers ORDER BY id"
)
print(con.sql(offers).df().to_string(index=False))

print("\nWith collateral, a bad loan loses only 40%. There is no refit:")
con.execute("UPDATE costs SET cost = 0.40 WHERE actual = 'bad' AND times = 'amount'")
print(con.sql(offers).df().to_string(index=False))
