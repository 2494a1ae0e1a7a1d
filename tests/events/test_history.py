"""Every feature equals a plain computation, and never depends on what happened at or after its row's time."""

import numpy as np
import pandas as pd
import pytest
from event_logs import SPANS, assert_history, expected_history, random_log

from sqlbayes import DataWarning, Error

ORDERS = {"key": "customer", "at": "asked_at", "events": {"orders": "at"}}


@pytest.fixture
def put(con):
    def create(name, frame, **types):
        casts = ", ".join(f'CAST("{column}" AS {kind}) AS "{column}"' for column, kind in types.items())
        con.execute(f"CREATE OR REPLACE TABLE {name} AS SELECT * {f'REPLACE ({casts})' if casts else ''} FROM frame")

    return create


@pytest.fixture
def shop(make):
    make(
        'orders(customer, "at", dollars, shop, store_id)',
        "(1, DATE '2024-01-01', 10, 'web', 7), (1, DATE '2024-01-05', 5, 'web', 7)",
    )
    make("asked(customer, asked_at)", "(1, DATE '2024-01-06')")


@pytest.mark.parametrize(
    ("seed", "kind", "key"),
    [(0, "TIMESTAMP", "INT"), (1, "DATE", "VARCHAR"), (2, "TIMESTAMPTZ", "UBIGINT"), (3, "TIMESTAMP_NS", "DOUBLE")],
)
def test_every_feature_equals_pandas(db, con, put, seed, kind, key):
    orders, asked = random_log(seed)
    orders["at"] = orders["at"].dt.normalize() if kind == "DATE" else orders["at"]
    con.execute("SET TimeZone = 'UTC'")
    put("orders", orders, at=kind, customer=key)
    put("asked", asked, customer="VARCHAR" if key == "VARCHAR" else "BIGINT")
    con.execute("SET TimeZone = 'Asia/Kathmandu'")
    found = db.history("asked", **ORDERS, windows=SPANS).df()
    assert_history(found, expected_history(orders, asked, only_dates=kind == "DATE"))


@pytest.mark.parametrize("seed", range(3))
def test_no_change_at_or_after_a_rows_time_changes_that_row(db, con, put, seed):
    (orders, asked), (others, _) = random_log(seed), random_log(seed + 100, 300)
    put("orders", orders.drop(columns="rate"))
    put("asked", asked)
    db.history("asked", **ORDERS).to_view("v")
    before = con.sql("FROM v ORDER BY n").fetchall()
    for row in asked.head(4).itertuples():
        future = pd.concat([others[others["at"] >= row.asked_at], others.head(9).assign(at=row.asked_at)])
        changed = pd.concat([orders[orders["at"] < row.asked_at], future]).sample(frac=1, random_state=seed)
        put("orders", changed.drop(columns="rate"))
        assert con.sql(f"FROM v WHERE n = {row.n}").fetchall() == [before[row.n]]


def test_a_windows_sum_is_exact_after_large_and_wild_values(db, make, shop):
    values = {"2023-01-01": "1e18", "2023-01-02": "'inf'", "2023-01-03": "123456789.01", "2024-01-05": "11.77"}
    make('orders(customer, "at", dollars)', ", ".join(f"(1, DATE '{day}', {x}::DOUBLE)" for day, x in values.items()))
    row = db.history("asked", **ORDERS).df().iloc[0]
    assert (row.orders_dollars_sum_7d, row.orders_dollars_mean_7d) == (11.77, 11.77)
    assert row.orders_dollars_sum == pytest.approx(1e18 + 123456789.01, rel=1e-15)


def test_a_frame_keeps_its_rows_order_and_index(db, shop):
    rows = pd.DataFrame(
        {"customer": [9, 1, None, 1], "asked_at": pd.to_datetime(["2024-02-01"] * 3 + [None])}, index=list("dcba")
    )
    assert db.history(rows, **ORDERS).df().orders_count.to_dict() == {"d": 0, "c": 2, "b": 0, "a": 0}


def test_identifiers_are_levels_and_excluded_columns_are_gone(db, shop):
    names = list(db.history("asked", **ORDERS, windows=[], exclude=["ORDERS.dollars", "shop"]).df())[2:]
    assert [name for name in names if "days" not in name] == [
        "orders_count",
        "orders_store_id_7_share",
        "orders_store_id_last",
    ]


def test_levels_get_distinct_names_that_every_engine_takes(db, make, shop):
    levels = ["A+", "A-", "Web", " web", "é" * 80] * 2
    make(
        f'orders(customer, "at", "{"long " * 20}")', ", ".join(f"(1, DATE '2024-01-01', '{level}')" for level in levels)
    )
    row = db.history("asked", **ORDERS, windows=[]).df().iloc[0]
    assert sorted(row.filter(like="_share")) == [0.2, 0.2, 0.2, 0.4]
    assert max(len(name.encode()) for name in row.index) == 63


def test_like_gives_the_models_features_whatever_is_common_by_now(db, con, put):
    orders, asked = random_log(0)
    put("orders", orders.replace("web", "e-mail"))
    put("asked", asked.assign(y=asked.n % 2))
    wanted = ["orders_count_12h", "orders_shop_high_street_share_1mo", "orders_shop_last", "orders_rate_max"]
    db.history("asked", **ORDERS, windows=SPANS).to_table("t")
    wanted += [name for name in con.table("t").columns if "mail" in name and name.endswith("share")]
    db.fit("t", "y", kind="naive_bayes", features=["n", *wanted], name="m")
    con.execute("INSERT INTO orders SELECT 1, DATE '2025-01-01', 1, 1, 'shop ' || i % 9 FROM range(9000) AS r(i)")
    found = db.history("asked", **ORDERS, like="m").df().sort_values("n", ignore_index=True)
    assert sorted(found.columns[4:]) == sorted(wanted)
    pd.testing.assert_frame_equal(found, con.sql("FROM t ORDER BY n").df()[found.columns])

    con.execute("DELETE FROM orders WHERE shop = 'High Street'")
    assert db.history("asked", **ORDERS, like="m").df().orders_shop_high_street_share_1mo.max() == 0
    with pytest.warns(DataWarning, match="No 'customer'"):
        db.history("SELECT 99 AS customer, DATE '2024-01-01' AS asked_at", **ORDERS, like="m")
    with pytest.raises(Error, match="reads 'orders_rate_max'"):
        db.history("asked", **ORDERS, like="m", exclude=["rate"])


def test_events_without_a_key_or_a_time_are_left_out(db, con, shop):
    con.execute("INSERT INTO orders (customer, \"at\") VALUES (NULL, '2024-01-02'), (1, NULL), (1, '-infinity')")
    with pytest.warns(DataWarning, match="Left out 3 events of the table 'orders'"):
        assert list(db.history("asked", **ORDERS).df().orders_count) == [2]


def test_files_and_queries_name_their_features(db, con, shop, tmp_path):
    (tmp_path / "visits").mkdir()
    con.execute(f"COPY orders TO '{tmp_path}/My calls.csv.gz'; COPY orders TO '{tmp_path}/visits/1.parquet'")
    sources = [tmp_path / "My calls.csv.gz", f"{tmp_path}/visits/*.parquet", "FROM orders WHERE dollars > 5"]
    result = db.history("asked", key="customer", at="asked_at", events=dict.fromkeys(sources, "at"))
    result.to_view("v")
    assert con.sql("SELECT My_calls_count, visits_count, orders_count FROM v").fetchall() == [(2, 2, 1)]
    with pytest.raises(Error, match="never overwritten"):
        result.to_file(sources[0])
    with pytest.raises(Error, match="postgres cannot read the file"):
        result.sql_for("postgres")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"key": "client"}, "key 'client' is not in the table 'asked'"),
        ({"key": ["customer"]}, "name of one column"),
        ({"key": "asked_at"}, "neither numbers nor text"),
        ({"at": "customer"}, "'customer' .* holds no dates .* Name 'asked_at'"),
        ({"events": ["orders"]}, "each table with its time column"),
        ({"events": {"SELECT 'x' AS customer, now() AS t": "t"}}, "INTEGER in the table 'asked', but VARCHAR"),
        ({"events": {"SELECT 2 AS customer, now() AS t": "t"}}, "No 'customer' .* such as '1', .* such as '2'"),
        ({"events": {"orders": "at", "FROM orders": "at"}}, "Two tables .* 'orders'"),
        ({"events": {'SELECT *, 1 AS "a b", 2 AS a_b FROM orders': "at"}}, "Two features .* 'orders_a_b_sum'"),
        ({"rows": "SELECT *, 1 AS orders_count FROM asked"}, "'orders_count' .* would clash"),
        ({"windows": ["a week"]}, "windows takes a span .* not 'a week'"),
        ({"windows": [0]}, "windows takes a span"),
        ({"windows": ["5 ms"]}, "windows takes a span"),
        ({"exclude": ["orders.dolars"]}, "Did you mean 'orders.dollars'"),
    ],
)
def test_a_mistake_is_named(db, shop, options, message):
    with pytest.raises(Error, match=message):
        db.history(**{"rows": "asked", **ORDERS, **options})


def test_more_columns_than_the_engine_takes(db, shop):
    with pytest.raises(Error, match=r"1,5\d\d columns, and postgres can take 1,000"):
        db.history("asked", **ORDERS, windows=range(1, 300)).sql_for("postgres")


def test_one_key_with_100_000_events_that_are_each_a_row(db, con):
    """A join of each row to its earlier events would have five billion pairs, and never end."""
    con.execute(
        "CREATE TABLE pay AS SELECT 1 AS card, DATE '2024-01-01' + INTERVAL (i) MINUTE AS t FROM range(100000) r(i)"
    )
    found = db.history("pay", key="card", at="t", events={"pay": "t"}, windows=["1 hour"]).df().sort_values("t")
    assert np.array_equal(found.pay_count, np.arange(100_000))
    assert np.array_equal(found.pay_count_1h, np.minimum(np.arange(100_000), 60))
