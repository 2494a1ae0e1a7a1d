"""Cut-offs and labels, and a result as the source of another call."""

import datetime
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from event_logs import DAY, expected_snapshots, labels, random_log

from sqlbayes import DataWarning, Error

EVENTS = {"orders": "at"}
ASKED = {"events": EVENTS, "key": "customer", "outcome": "orders", "within": "10 days", "every": "10 days"}
HOUR = pd.Timedelta(hours=1)


@pytest.fixture
def orders(make):
    make(
        'orders(customer, "at")',
        "(1, DATE '2024-01-05'), (1, DATE '2024-01-21'), (2, DATE '2024-01-15'), (2, DATE '2024-01-30')",
    )


def by_day(result):
    return {(key, f"{cutoff:%m-%d}"): label for (key, cutoff), label in labels(result.df()).items()}


@pytest.mark.parametrize(
    ("options", "spans"),
    [
        ({"within": 3, "every": "1 week"}, (3 * DAY, lambda n: 7 * n * DAY)),
        ({"within": "1 month", "every": "1 month"}, (pd.DateOffset(months=1), lambda n: pd.DateOffset(months=n))),
        ({"within": "30 hours", "every": "18h", "active": "2 days"}, (30 * HOUR, lambda n: 18 * n * HOUR, 2 * DAY)),
        ({"within": datetime.timedelta(2), "every": "1 day", "active": 1}, (2 * DAY, lambda n: n * DAY, DAY)),
    ],
)
def test_labels_equal_pandas(db, con, options, spans):
    events, _ = random_log(1)
    con.from_df(events).create("orders")
    assert labels(db.snapshots(**{**ASKED, **options}).df()) == expected_snapshots(events, *spans)


def test_a_view_moves_with_the_data_and_until_does_not(db, con, orders):
    fixed = db.snapshots(**ASKED, until="2024-01-31")
    db.snapshots(**ASKED).to_view("v")
    expected = {(1, "01-11"): False, (1, "01-21"): True, (2, "01-21"): True, (1, "01-31"): None, (2, "01-31"): None}
    assert by_day(fixed) == expected and labels(con.sql("FROM v").df()) == labels(fixed.df())
    con.execute("INSERT INTO orders VALUES (1, '2024-02-01')")
    assert by_day(fixed) == expected
    assert con.sql("SELECT max(as_of) FROM v").fetchall() == [(datetime.date(2024, 2, 2),)]


def test_a_label_is_unknown_outside_the_outcomes_own_period(db, make, orders):
    make("refunds(customer, day)", "(1, DATE '2024-01-21'), (2, DATE '2024-01-25')")
    asked = {**ASKED, "outcome": {"refunds": "day"}, "within": 5, "every": 5}
    known = {row: label for row, label in by_day(db.snapshots(**asked)).items() if label is not None}
    assert known == {(1, "01-21"): True, (2, "01-21"): True}
    assert by_day(db.snapshots(**asked, until=datetime.date(2024, 1, 31)))[1, "01-11"] is False


def test_the_future_is_left_out_and_is_never_false(db, con, orders):
    expected = by_day(db.snapshots(**ASKED))
    con.execute("INSERT INTO orders VALUES (1, '9999-12-31')")
    with pytest.warns(DataWarning, match="1 event .* dated after today"):
        assert by_day(db.snapshots(**ASKED)) == expected
        rows = db.snapshots(**ASKED, until=datetime.date.today() + datetime.timedelta(100)).df()
    assert rows.label[rows.as_of > pd.Timestamp.now()].isna().all() and rows.label.notna().any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": "order"}, "Did you mean 'orders'"),
        ({"outcome": {"SELECT 9 AS customer, DATE '2024-01-01' AS t": "t"}}, "No 'customer'"),
        ({"within": "soon"}, "within takes a span"),
        ({"every": "-1 day"}, "every takes a span"),
        ({"every": "12 hours"}, "has dates without times"),
        ({"until": "01/02/2024"}, "until takes a date"),
        ({"until": "2020-01-01"}, "the first is on 2024-01-05"),
        ({"until": "9000-01-01"}, "over 100,000 cut-offs"),
        ({"label": "AS_OF"}, "label cannot have the name"),
        ({"events": {"FROM orders LIMIT 0": "at"}}, "no events"),
    ],
)
def test_a_mistake_is_named(db, orders, options, message):
    with pytest.raises(Error, match=message):
        db.snapshots(**{**ASKED, **options})


@pytest.mark.slow
def test_a_result_is_a_source_at_any_depth_and_its_inputs_are_safe(db, con, orders):
    rows = db.history(db.snapshots(**ASKED), key="customer", at="as_of", events=EVENTS)
    options = {"features": ["orders_count"], "name": "m"}
    with pytest.warns(DataWarning):  # Of the rows without a label.
        scored = db.fit(rows, "label", kind="naive_bayes", **options).predict(rows, keep=["customer", "as_of"])
        scored.to_view("v")
        db.fit(rows, "label", kind="naive_bayes", types={"orders_count": "categorical"}, replace=True, **options)
    assert con.sql("SELECT count(p_true) FROM v").fetchall() == [(5,)]
    for result in (db.snapshots(**{**ASKED, "events": {"FROM orders": "at"}}), rows, scored):
        with pytest.raises(Error, match="is an input"):
            result.to_table("orders", replace=True)
    with pytest.raises(Error, match="use export"):
        scored.sql_for("postgres")


def test_a_prediction_is_a_source_too(db, model):
    days = pd.DataFrame({"sky": ["rain", "sun"]}, index=[7, 3])
    twice = model.predict(model.predict(days, prefix="first_")).df()
    assert twice.first_p_walk.to_dict() == pytest.approx({7: 16 / 37, 3: 32 / 39}) == twice.p_walk.to_dict()
    with pytest.raises(Error, match="cannot read the frame"):
        model.predict(model.predict(days, prefix="first_")).to_view("v")


@pytest.mark.slow
def test_the_example_saves_money_and_caps_its_calls(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "buys_again.py"
    shown = subprocess.run([sys.executable, example], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    saving, low, high = map(float, re.search(r"mean_saving(.*)", shown)[1].split())
    assert 0 < low < saving < high and "[500 rows" in shown
