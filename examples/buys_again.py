"""Who will buy again? From a raw log of orders to a validated saving and a capped call list.

The log is real: 69,659 orders at CDNOW, published by Peter Fader and Bruce Hardie. `pip install lifetimes` brings it.
The costs are made up: a call costs $2, and earns $10 from a customer who was going to order.
"""

from importlib.metadata import distribution

import pandas as pd

import sqlbayes

log = distribution("lifetimes").locate_file("lifetimes/datasets/CDNOW_master.txt")
orders = pd.read_csv(log, sep=r"\s+", parse_dates=["date"]).set_axis(["customer_id", "day", "discs", "dollars"], axis=1)
orders.to_parquet("orders.parquet")

db, events = sqlbayes.connect(), {"orders.parquet": "day"}
asked = db.snapshots(events, key="customer_id", outcome="orders", within="90 days", every="91 days", label="buys")
db.history(asked, key="customer_id", at="as_of", events=events).to_table("over_time")

past, today = "FROM over_time WHERE buys IS NOT NULL", "FROM over_time WHERE buys IS NULL"
costs, options = {"call": {True: -8, False: 2}, "leave": {"*": 0}}, {"entity": "customer_id", "exclude": ["as_of"]}
judged = db.cross_validate(past, "buys", folds="as_of", forward=True, costs=costs, **options)
print(judged.intervals.round(3).to_string(index=False))

calls = db.fit(past, "buys", **options).predict(today, costs=costs, capacity={"call": 500}, keep=["customer_id"]).df()
print(calls[calls.action == "call"].sort_values("expected_cost")[["customer_id", "p_true", "expected_cost"]])
