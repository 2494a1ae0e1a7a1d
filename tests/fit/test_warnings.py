"""A fit says what it ignores, and what looks like a mistake."""

import numpy as np
import pandas as pd
import pytest

import sqlbayes
from sqlbayes import DataWarning

ROWS = pd.DataFrame({"x": np.arange(60.0) % 7, "c": list("uvw") * 20, "y": list("ab") * 30})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "scorecard", "bins": 5}, "bins has no effect.*'binned'"),
        ({"vocabulary": 5}, "vocabulary has no effect.*'text'"),
        ({"shrinkage": 0.5}, "shrinkage has no effect on a naive_bayes model. It is for blend, lda, qda"),
        ({"kind": "lda", "l2": 3}, "l2 has no effect"),
        ({"kind": "logistic", "smoothing": 3}, "smoothing has no effect"),
        ({"kind": "logistic", "pairs": 0}, "pairs has no effect"),
        ({"features": ["x"], "smoothing": 3}, "smoothing has no effect"),
        ({"features": ["c"], "unbiased": True}, "unbiased has no effect"),
        ({"replace": True}, "replace has no effect"),
        ({"exclude": ["x"], "types": {"x": "poisson"}}, "Left out 'x', which exclude names"),
    ],
)
def test_an_option_without_effect(db, options, message):
    with pytest.warns(DataWarning, match=message):
        db.fit(ROWS, "y", **options)


@pytest.mark.filterwarnings("ignore:.*worse than its priors")
def test_idle_options_of_other_calls(db):
    with pytest.warns(DataWarning, match="seed has no effect"):
        db.cross_validate(ROWS, "y", folds="c", seed=3)
    with pytest.warns(DataWarning, match="reject_action has no effect"):
        db.fit(ROWS, "y").predict(ROWS, reject_action="review")


@pytest.mark.filterwarnings("ignore:.*worse than its priors")
def test_compare_gives_each_kind_the_options_that_it_reads(db):
    assert len(db.compare(ROWS, "y", kinds=["naive_bayes", "lda"], shrinkage=0.5, folds=2)) == 2


@pytest.mark.parametrize("target", [np.arange(3000) % 1500 / 4, np.arange(3000) ** 2 // 10_000])
def test_a_measurement_as_the_target(db, target):
    with pytest.warns(DataWarning, match='classifies.*CASE WHEN "price" <'):
        db.fit(pd.DataFrame({"c": list("uvw") * 1000, "price": target}), "price")


def test_too_many_classes_get_the_same_advice(db):
    with pytest.raises(sqlbayes.Error, match=r'classifies.*CASE WHEN "price" <'):
        db.fit(pd.DataFrame({"c": "u", "price": np.arange(3000) / 4}), "price")


def test_the_advice_on_a_timestamp_leads_to_no_column_of_levels(db):
    rows = pd.DataFrame({"sent": pd.date_range("2024-01-01", periods=200, freq="h"), "c": "u", "y": list("ab") * 100})
    with pytest.warns(DataWarning, match="Left out 'sent'.*hour"):
        db.fit(rows, "y")
    with pytest.warns(DataWarning, match="'sent' has 200 levels, most of them in one row"):
        db.fit(rows, "y", features=["sent"])


@pytest.mark.parametrize(("first", "rest", "expected"), [("'n/a'", "note", "text"), ("note", "'n/a'", "categorical")])
def test_a_type_follows_from_all_the_rows(db, con, first, rest, expected):
    notes = "SELECT i, 'note ' || i || ' about item ' || i % 7 AS note FROM range(25000) AS r(i)"
    con.execute(f"CREATE TABLE t AS SELECT i % 2 AS y, IF(i < 10500, {first}, {rest}) AS x FROM ({notes})")
    assert db.fit("t", "y").features == {"x": expected}


def test_an_update_that_respells_a_level(db):
    with pytest.warns(DataWarning, match="counted apart: 'U', 'u'"):
        db.fit(ROWS, "y").update(ROWS.replace({"c": {"u": "U"}}))
