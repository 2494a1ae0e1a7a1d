"""Copying and comparing stored models. The engines' tests have what a promotion does to views on each."""

import math

import duckdb
import pandas as pd
import pytest
from pytest import approx

import sqlbayes


@pytest.fixture
def flat(db, make):
    """A model of the same label that gives 1/2 to each class under sun and rain."""
    rows = make("even(y, sky)", "('walk','sun'), ('stay','sun'), ('walk','rain'), ('stay','rain')")
    return db.fit(rows, "y", name="flat")


@pytest.fixture
def outcomes(make):
    return make("outcomes(y, sky)", "('walk','sun'), ('stay','rain')")


def test_a_copy_is_the_same_table_with_a_macro_of_its_own(db, con, model):
    model.update("SELECT 'walk' AS y, 'sun' AS sky", batch="monday")
    copy = db.copy("m", "kept")
    assert (copy.name, copy.version, copy.source) == ("kept", 1, "weather")
    assert con.sql("FROM kept ORDER BY ALL").fetchall() == con.sql("FROM m ORDER BY ALL").fetchall()
    expected = con.sql("FROM m_predict('days') ORDER BY id").fetchall()
    db.drop("m")
    assert con.sql("FROM kept_predict('days') ORDER BY id").fetchall() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("m", "m"), "exists already"),
        (("m", "days", True), "never replaced"),
        (("days", "other"), "not a model"),
        (("n", "other"), "no model 'n'"),
        (("m", None), "needs a name"),
    ],
)
def test_a_copy_is_refused(db, model, arguments, message):
    with pytest.raises(sqlbayes.Error, match=message):
        db.copy(*arguments)
    assert list(db.models().name) == ["m"]


def test_a_promotion_is_undone_with_the_callers_transaction(db, con, model):
    model.predict("days").to_view("v")
    con.execute("COMMENT ON VIEW v IS 'today'")
    challenger, before = db.fit("weather", "y", kind="logistic"), con.sql("FROM v ORDER BY id").fetchall()
    con.begin()
    db.copy(challenger, "m", replace=True)
    assert con.sql("FROM v ORDER BY id").fetchall() != before
    assert con.sql("SELECT comment FROM duckdb_views() WHERE view_name = 'v'").fetchall() == [("today",)]
    con.rollback()
    assert con.sql("FROM v ORDER BY id").fetchall() == before


@pytest.mark.slow
def test_a_view_of_files_is_rebuilt_from_another_folder_and_connection(tmp_path, monkeypatch):
    rows = pd.DataFrame({"x": [1.0, 2, 3, 5, 4, 7], "amount": [1, 9, 1, 9, 1, 9], "y": [0, 0, 0, 1, 1, 1]})
    costs = pd.DataFrame(
        [("stop", "*", 2, None), ("pass", "1", 1, "amount"), ("pass", "0", 0, None)],
        columns=["action", "actual", "cost", "times"],
    )
    monkeypatch.chdir(tmp_path)
    rows.to_csv("rows.csv", index=False)
    with sqlbayes.connect("shop.duckdb") as db:
        db.fit(rows, "y", name="live").predict("rows.csv", costs=costs).to_view("v")
    monkeypatch.chdir(tmp_path.parent)
    with duckdb.connect(tmp_path / "shop.duckdb") as con, sqlbayes.connect(con) as db:
        p = db.copy(db.fit(rows, "y", kind="logistic"), "live", replace=True).predict(rows).df().sort_values("x")
        found = con.sql("FROM v ORDER BY x").df()
    assert list(found.expected_cost) == approx(list((p.p_1 * p.amount).clip(upper=2)))


def test_models_are_ranked_by_log_loss_or_by_cost(db, model, flat, outcomes):
    found = db.compare(outcomes, "y", models=["flat", model])
    assert list(found.model) == ["m", "flat"]
    assert list(found.log_loss) == approx([-math.log(32 / 39 * 21 / 37) / 2, math.log(2)])
    # Only `m` goes out in the sun, where that costs 3 and staying in would have cost 1.
    costs = {"go": {"walk": 0.4, "stay": 3}, "wait": {"*": 1}}
    with pytest.warns(sqlbayes.DataWarning, match="m: The model does worse than its priors"):
        found = db.compare("SELECT 'stay' AS label, 'sun' AS sky", "label", models=["m", "flat"], costs=costs)
    assert (list(found.model), list(found.mean_cost)) == (["flat", "m"], [1, 3])


def test_models_are_judged_on_the_same_sample(db, model):
    source = "FROM weather, range(20) WHERE random() < 0.5"
    found = db.compare(source, "y", models=[model, db.copy(model, "twin")])
    assert found.log_loss[0] == approx(found.log_loss[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kinds": ["lda"], "folds": 3}, "cannot take kinds, folds"),
        ({"seed": 1, "forward": True, "smoothing": 2}, "cannot take seed, forward, smoothing"),
        ({"models": "m"}, "list of models"),
        ({"models": []}, "models is empty"),
        ({"models": ["m", "m"]}, "'m' twice"),
        ({"target": "sky"}, "predicts 'y', not 'sky'"),
        ({"source": "SELECT y FROM weather"}, "Cannot judge the model 'm'.*'sky'"),
    ],
)
def test_a_comparison_is_refused(db, model, options, message):
    with pytest.raises(sqlbayes.Error, match=message):
        db.compare(**{"source": "weather", "target": "y", "models": ["m"]} | options)


def test_models_of_other_weights_are_not_compared(db, model):
    weighted = "SELECT *, 2 AS w FROM weather"
    with pytest.raises(sqlbayes.Error, match="weighs these rows otherwise"):
        db.compare(weighted, "y", models=[model, db.fit(weighted, "y", weight="w")])
