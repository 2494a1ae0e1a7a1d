"""What format 1's release stored still works: its tables, views, macros and pickles."""

import gzip
import pickle
from pathlib import Path

import duckdb
import numpy as np
import pytest
from pytest import approx

import sqlbayes

FROZEN = Path(__file__).parent / "format_1"
COUNTED = ["naive_bayes", "calibrated", "lda", "qda"]
FITTED_IN_PYTHON = [*COUNTED, "logistic", "scorecard"]
ANSWERS = "prediction::VARCHAR, confidence, log_odds, action, expected_cost"

# The rows have gaps on purpose, and the pickles come from an older scikit-learn.
pytestmark = pytest.mark.filterwarnings("ignore:Left out .* with a missing number", "ignore:Trying to unpickle")


@pytest.fixture
def con(tmp_path):
    path = tmp_path / "frozen.duckdb"
    path.write_bytes(gzip.decompress((FROZEN / "database.duckdb.gz").read_bytes()))
    with duckdb.connect(path) as connection:
        yield connection


def answers(con, rows):
    return [value for row in con.sql(f"SELECT {ANSWERS} FROM {rows} ORDER BY id").fetchall() for value in row]


def frozen(con, name):
    return approx(answers(con, f"(FROM answers WHERE model = '{name}')"), abs=1e-9)


def as_scored_now(con, model):
    model.predict("late", costs="costs").to_table("scored", replace=True)
    return answers(con, "scored")


@pytest.mark.parametrize("name", FITTED_IN_PYTHON)
def test_a_table_its_view_and_its_macro_give_the_same_answers(db, con, name):
    assert as_scored_now(con, db.model(name)) == frozen(con, name)
    assert answers(con, f"{name}_view") == frozen(con, name)
    assert answers(con, f"{name}_predict('late', costs := 'costs')") == frozen(con, name)


def test_more_classes_and_a_reject_option(db, con):
    db.model("three_classes").predict("late", reject_cost=0.4).to_table("scored")
    assert answers(con, "scored") == frozen(con, "three_classes")


def test_a_model_that_the_macro_fitted_outlives_an_upgrade_of_the_macros(db, con):
    db.install()
    if duckdb.__version__.startswith("1.4"):  # The changelog's step: bayes_predict has gained a column.
        ((definition,),) = con.sql("SELECT sql FROM duckdb_views() WHERE view_name = 'macro_view'").fetchall()
        con.execute(f"DROP VIEW macro_view; {definition}")
    assert answers(con, "macro_view") == frozen(con, "by_macro")
    assert as_scored_now(con, db.model("by_macro")) == frozen(con, "by_macro")


@pytest.mark.parametrize("name", COUNTED)
@pytest.mark.parametrize("change", ["update", "refit"])
def test_a_view_and_the_macros_follow_a_change(db, con, name, change):
    model = db.model(name)
    if change == "update":
        model.update("late")
    else:
        options = {"kind": model.kind, "calibrate": name == "calibrated", "types": model.features}
        model = db.fit("customers", "y", name=name, replace=True, features=list(model.features), **options)
    now = as_scored_now(con, model)
    assert now != frozen(con, name)
    for rows in (f"{name}_view", f"{name}_predict('late', costs := 'costs')"):
        assert answers(con, rows) == approx(now, abs=1e-9)
    assert answers(con, f"bayes_predict('{name}', 'late', costs := 'costs')") == approx(now, abs=1e-9)


def estimators(con):
    saved = pickle.loads(gzip.decompress((FROZEN / "estimators.pickle.gz").read_bytes()))
    return saved, con.sql("FROM customers ORDER BY id").df()


def test_pickled_estimators_give_the_same_probabilities(con):
    saved, rows = estimators(con)
    assert list(saved) == [*FITTED_IN_PYTHON, "partial_fit"]
    for estimator, expected in saved.values():
        for copy in (estimator, pickle.loads(pickle.dumps(estimator))):
            assert copy.predict_proba(rows[300:][copy.feature_names_in_]) == approx(np.array(expected), abs=1e-9)


def test_a_pickled_estimator_goes_on_learning(con):
    saved, rows = estimators(con)
    estimator, _ = saved["lda"]
    features = rows[estimator.feature_names_in_]
    estimator.partial_fit(features[300:], rows.y[300:])
    expected = sqlbayes.connect(con).model("lda").update("late").predict(rows).df().p_yes
    assert estimator.predict_proba(features)[:, 1] == approx(expected.to_numpy(), abs=1e-9)
