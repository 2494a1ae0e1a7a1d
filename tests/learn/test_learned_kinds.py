"""What must hold for both of the kinds that a learner fits."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import sqlbayes

pytestmark = pytest.mark.parametrize("kind", ["logistic", "scorecard"])


def log_odds(model, rows):
    return model.predict(rows).df().log_odds.to_numpy()


@pytest.fixture
def mixed(loans, messages):
    return loans[: len(messages)].assign(note=messages.body, spam=messages.spam)


def test_a_weight_is_that_many_rows(db, loans, kind):
    weighted = loans.assign(n=np.arange(len(loans)) % 3)
    repeated = loans.loc[loans.index.repeat(weighted.n)]
    expected = log_odds(db.fit(repeated, "status", kind=kind), loans)
    counted = {"frequencies": True} if kind == "scorecard" else {}
    assert log_odds(db.fit(weighted, "status", kind=kind, weight="n", **counted), loans) == approx(expected, abs=1e-6)


@pytest.mark.slow
def test_a_stored_model_scores_explains_and_reads_the_same(db, mixed, kind, tmp_path):
    model = db.fit(mixed, "spam", kind=kind)
    model.save(tmp_path / "model.parquet")
    loaded = db.load(tmp_path / "model.parquet", name="loaded")
    evidence = loaded.explain(mixed).df().groupby("row").evidence.sum().to_numpy()
    assert log_odds(loaded, mixed) == approx(log_odds(model, mixed))
    assert evidence == approx(log_odds(model, mixed))
    pd.testing.assert_frame_equal(loaded.parameters(), model.parameters())


def test_what_was_never_seen_adds_nothing(db, loans, kind):
    model = db.fit(loans, "status", kind=kind, **({"pairs": 0} if kind == "scorecard" else {}))
    odd = loans[:2].assign(region=["moon", "north"], age=[np.nan, np.inf], income=[1e300, -1e300])
    evidence = model.explain(odd).df().set_index(["row", "term"]).evidence
    assert [evidence[1, "region"], evidence[1, "age"], evidence[2, "age"]] == [0, 0, 0]
    assert np.isfinite(log_odds(model, odd)).all()


def test_columns_that_say_nothing_leave_the_class_shares(db, kind):
    rows = pd.DataFrame({"empty": np.nan, "same": 2.5, "level": "a", "text": "?!", "y": [0, 0, 0, 1] * 5})
    model = db.fit(rows, "y", kind=kind, types={"empty": "gaussian", "text": "text"})
    assert list(model.predict(rows[:1]).df().p_1) == approx([0.25], abs=0.01)


def test_columns_may_have_the_names_that_the_queries_use(db, loans, kind):
    awkward = loans.set_axis(["row", "cell", "weight", "x0", "label"], axis=1)
    expected = log_odds(db.fit(loans, "status", kind=kind), loans)
    assert log_odds(db.fit(awkward, "label", kind=kind), awkward) == approx(expected, abs=1e-6)


def test_a_fit_leaves_no_table_behind(loans, kind):
    connection = duckdb.connect()
    connection.from_df(loans).create("loans")
    sqlbayes.connect(connection).fit("loans", "status", kind=kind)
    assert connection.sql("SELECT table_name FROM information_schema.tables").fetchall() == [("loans",)]


def test_too_many_classes_are_refused(db, kind):
    rows = pd.DataFrame({"x": np.arange(603.0), "y": np.arange(603) % 201})
    with pytest.raises(sqlbayes.Error, match="at most 200 classes"):
        db.fit(rows, "y", kind=kind)
