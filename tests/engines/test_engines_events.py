"""`snapshots` and `history`, in place on each engine and written for each dialect, against pandas."""

import pandas as pd
import pytest
from event_logs import DAY, SPANS, assert_history, expected_history, expected_snapshots, labels, random_log

ORDERS, ASKED = random_log(4, 30)
DAYS = ORDERS.assign(at=ORDERS["at"].dt.normalize())
LOGS = {"timestamp": ORDERS, "zoned": ORDERS, "date": DAYS}
# Each engine's cast of ISO text to a timestamp, to one with a zone, and to a date.
TYPES = {
    "spark": ("TIMESTAMP_NTZ", "TIMESTAMP", "DATE"),
    "clickhouse": ("DateTime64(3, 'UTC')", "DateTime('Asia/Tokyo')", "Date32"),
    "snowflake": ("TIMESTAMP_NTZ", "TIMESTAMP_TZ", "DATE"),
    "bigquery": ("DATETIME", "TIMESTAMP", "DATE"),
}


def stock(site, name, frame, time, kind):
    """Puts the rows there with their times as text, and gives a query that reads those as such a type."""
    shown = frame[time] + pd.Timedelta(hours=9 if kind == "zoned" else 0)
    offset = "+09:00" if kind == "zoned" and site.dialect != "clickhouse" else ""
    texts = shown.dt.strftime("%Y-%m-%d" if kind == "date" else f"%Y-%m-%d %H:%M:%S{offset}")
    rows = frame.drop(columns=time).assign(written=texts).astype(object)
    site.put(f"{name}_text", rows.where(rows.notna(), None).to_dict("list"))
    cast = dict(zip(LOGS, TYPES.get(site.dialect, ("TIMESTAMP", "TIMESTAMPTZ", "DATE")), strict=True))[kind]
    value = "written" if site.dialect == "sqlite" else f"CAST(written AS {cast})"
    return f"SELECT {', '.join(rows.columns[:-1])}, {value} AS {'ordered' if time == 'at' else time} FROM {name}_text"


def make_views(site, kind):
    for name, query in {
        "orders": stock(site, "orders", LOGS[kind], "at", kind),
        "asked": stock(site, "asked", ASKED, "asked_at", "timestamp"),
    }.items():
        site.view(name, query)


def history(db):
    return db.history("asked", key="customer", at="asked_at", events={"orders": "ordered"}, windows=SPANS)


def snapshots(db):
    events = {"orders": "ordered"}
    return db.snapshots(events, key="customer", outcome="orders", within="3 days", every="1 month", active="9 days")


def assert_snapshots(found, kind):
    assert labels(found) == expected_snapshots(LOGS[kind], 3 * DAY, lambda n: pd.DateOffset(months=n), 9 * DAY)


@pytest.mark.parametrize("kind", LOGS)
def test_in_place(site, there, kind):
    make_views(site, kind)
    assert_history(history(there).df(), expected_history(LOGS[kind], ASKED, only_dates=kind == "date"))
    assert_snapshots(snapshots(there).df(), kind)
    for name in ("orders", "asked"):
        site.run(f"DROP VIEW {name}")


def test_a_view_of_both(site, there):
    make_views(site, "date")
    there.history(snapshots(there), key="customer", at="as_of", events={"orders": "ordered"}, windows=[]).to_view(
        "both_"
    )
    found = site.query("SELECT customer, as_of, label, orders_count FROM both_")
    assert_snapshots(found.drop(columns="orders_count"), "date")
    for row in found.itertuples():
        assert row.orders_count == ((DAYS.customer == row.customer) & (DAYS["at"] < pd.Timestamp(row.as_of))).sum()
    for name in ("both_", "orders", "asked"):
        site.run(f"DROP VIEW {name}")


@pytest.mark.parametrize("kind", ["zoned", "date"])
def test_written_for_an_engine_that_is_not_connected(target, home, here, kind):
    for site in (home, target):
        make_views(site, kind)
    found = target.query(history(here).sql_for(target.dialect))
    assert_history(found, expected_history(LOGS[kind], ASKED, only_dates=kind == "date"))
    assert_snapshots(target.query(snapshots(here).sql_for(target.dialect)), kind)
    both = here.history(snapshots(here), key="customer", at="as_of", events={"orders": "ordered"}, windows=[])
    assert_snapshots(target.query(both.sql_for(target.dialect)).iloc[:, :3], kind)


def test_columns_may_be_named_like_parts_of_the_query(site, there):
    rows = "SELECT '{}' AS key, CAST('2024-01-0{}' AS DATE) AS time, {} AS events, 'x' AS source, TRUE AS edge"
    site.view("moments", " UNION ALL ".join(rows.format(*row) for row in [("a", 1, 5), ("a", 2, 7), ("A", 3, 9)]))
    found = there.history("moments", key="key", at="time", events={"moments": "time"}).df().sort_values("time")
    assert found[["events", "moments_events_sum", "moments_edge_sum_7d"]].values.tolist() == [
        [5, 0, 0],
        [7, 5, 1],
        [9, 0, 0],
    ]
    asked = there.snapshots({"moments": "time"}, key="key", outcome="moments", within=1, every=2)
    assert labels(asked.df()) == {("a", pd.Timestamp("2024-01-02")): True} | {
        (k, pd.Timestamp("2024-01-04")): None for k in "aA"
    }
    site.run("DROP VIEW moments")


@pytest.mark.slow
@pytest.mark.parametrize("site", ["postgres", "clickhouse"], indirect=True)
def test_a_busy_key_in_a_view(site, there):
    """A plan that joined each row to its earlier events would have five billion pairs, and never end."""
    numbers = "generate_series(0, 99999) AS number" if site.dialect == "postgres" else "numbers(100000)"
    minute = "INTERVAL '1 minute' * number" if site.dialect == "postgres" else "toIntervalMinute(number)"
    site.run(f"CREATE TABLE pay AS SELECT 1 AS card, TIMESTAMP '2024-01-01 00:00:00' + {minute} AS t FROM {numbers}")
    there.history("pay", key="card", at="t", events={"pay": "t"}, windows=["1 hour"]).to_view("busy")
    assert site.query("SELECT sum(pay_count_1h) FROM busy").iloc[0, 0] == 60 * 100_000 - 60 * 61 // 2
    site.run("DROP VIEW busy")
    site.run("DROP TABLE pay")
