"""The faster shapes of a query give the answers of the plain ones."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import softmax
from scipy.stats import norm
from textbook import measurements, predicted


def densities(train, fresh):
    """The log joint density of each class, where a value that is not finite adds nothing."""
    x = fresh.drop(columns="y").replace([np.inf, -np.inf], np.nan)
    by_class = (own.drop(columns="y") for _, own in train.groupby("y"))
    return np.column_stack([np.nansum(norm.logpdf(x, own.mean(), own.std(ddof=0)), axis=1) for own in by_class])


def shares(con, query):
    return con.sql(query).df().filter(regex="^p_").to_numpy()


@pytest.mark.slow
def test_hundreds_of_categorical_columns_agree_by_every_route(db, con):
    random = np.random.default_rng(0)
    frame = (
        pd.DataFrame(random.choice(["u", "v", "w"], (40, 70))).add_prefix("c").assign(y=["a", "b"] * 20, id=range(40))
    )
    con.from_df(frame).create("t")
    model = db.fit("t", "y", exclude=["id"], name="m")
    counts = {
        k: [((own[c].to_numpy() == frame[c].to_numpy()[:, None]).sum(axis=1) + 1) for c in model.features]
        for k, own in frame.groupby("y")
    }
    expected = np.log(counts["b"]).sum(axis=0) - np.log(counts["a"]).sum(axis=0)
    assert model.predict(frame).df().log_odds.to_numpy() == approx(expected)
    assert con.sql("FROM m_predict('t') ORDER BY id").df().log_odds.to_numpy() == approx(expected)


@pytest.mark.parametrize("columns", [8, pytest.param(205, marks=pytest.mark.slow)])
def test_many_measurements_are_scored_as_normal_densities(db, con, columns):
    train, fresh = measurements(0, 90, columns), measurements(1, 40, columns)
    fresh.iloc[:3, 1], fresh.iloc[2:6, columns - 1], fresh.iloc[7, :-1] = np.nan, [np.inf, -np.inf] * 2, np.nan
    con.from_df(fresh).create("fresh")
    con.execute("UPDATE fresh SET x1 = 'NaN' WHERE rowid = 0")
    model, expected = db.fit(train, "y", name="m"), softmax(densities(train, fresh), axis=1)
    assert predicted(model, "fresh") == approx(expected, abs=1e-7)
    read = [model.export("fresh", dialect="duckdb"), model.predict("fresh").sql]
    assert ["DOT_PRODUCT" in query for query in read] == [columns > 100] * 2
    for query in (*read, "FROM m_predict('fresh')"):
        assert shares(con, query) == approx(expected, abs=1e-7)


def test_a_narrow_class_far_from_the_others_keeps_its_digits_though_it_came_later(db, con):
    def spread(rows):
        return rows.assign(x0=rows.x0 + 1e5 * (rows.y > 0))

    first, later = measurements(0, 90, 9), spread(measurements(1, 60, 9))
    con.from_df(fresh := later[later.y > 0]).create("fresh")
    db.fit(first, "y", name="m")
    db.fit(later, "y", name="other")
    expected = softmax(densities(later, fresh), axis=1)
    assert predicted(db.model("other"), "fresh") == approx(expected, abs=1e-5)
    assert shares(con, "FROM m_predict('fresh', model := 'other')") == approx(expected, abs=1e-5)


def test_a_wild_value_or_a_constant_column_among_many_scores_as_in_a_view(db, con):
    train = measurements(0, 90, 9).assign(x8=5.0)
    fresh = train.head(4).assign(x0=[1e308, -1e308, 1e20, 0], x8=[5, 5, 5, 1e300])
    con.from_df(fresh).create("fresh")
    result = db.fit(train, "y", name="m").predict("fresh", keep=[], scores=True)
    result.to_view("plain")
    assert result.df().to_numpy() == approx(con.sql("FROM plain").df().to_numpy(), rel=1e-6)
    assert shares(con, "FROM m_predict('fresh')") == approx(shares(con, "FROM plain"))
    assert np.isfinite(result.df().to_numpy()).all()


def test_a_gap_or_a_new_level_adds_nothing_where_training_had_none(db, con, make):
    train = make(
        "t(y, a, b, c)", "('n', 'u', 'u', 'u'), ('n', 'u', 'u', 'u'), ('p', 'v', 'v', 'v'), ('p', 'v', 'v', 'v')"
    )
    fresh = make("fresh(a, b, c)", "('v', 'v', 'v'), ('v', 'new', 'v'), (NULL, 'new', 'v'), (NULL, NULL, NULL)")
    result = db.fit(train, "y", name="m").predict(fresh)
    result.to_view("followed")
    for rows in (result.df(), con.sql("FROM followed").df(), con.sql("FROM m_predict('fresh')").df()):
        assert sorted(rows.p_p) == approx([1 / 2, 3 / 4, 9 / 10, 27 / 28])  # Each known column triples the odds.


@pytest.mark.parametrize("by", [None, "part"])
def test_a_block_of_many_numbers_scores_as_its_spelled_out_polynomial(db, con, by):
    random, y = np.random.default_rng(0), np.arange(600) % 2
    rows = pd.DataFrame(random.normal(0, 1 + 0.3 * y[:, None], (600, 20))).add_prefix("x")
    rows = rows.assign(x0=rows.x0.mask(rows.x1 > 1), y=y, part=np.where(np.arange(600) < 300, "u", "v"))
    con.from_df(rows).create("t")
    model = db.fit("t", "y", kind="blend", name="m", by=by, exclude=[] if by else ["part"])
    result = model.predict("t")
    with closing(sqlite3.connect(":memory:")) as plain:
        rows.to_sql("t", plain)
        expected = pd.read_sql(model.export("t", dialect="sqlite"), plain).filter(regex="^p_").to_numpy()
    assert "LIST_RESIZE" in result.sql and expected.std() > 0.1
    assert result.df().filter(regex="^p_").to_numpy() == approx(expected)
    assert np.sort(shares(con, result.sql), axis=0) == approx(np.sort(expected, axis=0))
