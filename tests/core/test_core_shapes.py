"""The faster shapes of a query give the answers of the plain ones."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import softmax
from scipy.stats import norm
from sklearn.metrics import roc_auc_score
from textbook import predicted


def measurements(seed, rows, columns, classes=3):
    random, y = np.random.default_rng(seed), np.arange(rows) % classes
    units, origins = 10.0 ** (np.arange(columns) % 7 - 3), 1000.0 * (np.arange(columns) % 3)
    x = origins + units * random.normal(y[:, None] / 10, 1 + y[:, None] / 10, (rows, columns))
    as_in_lambdas = {"x2": "z", "x3": "i"}
    return pd.DataFrame(x).add_prefix("x").rename(columns=as_in_lambdas).assign(y=y)


def densities(train, fresh):
    """The log joint density of each class, where a value that is not finite adds nothing."""
    x = fresh.drop(columns="y").replace([np.inf, -np.inf], np.nan)
    by_class = (own.drop(columns="y") for _, own in train.groupby("y"))
    return np.column_stack([np.nansum(norm.logpdf(x, own.mean(), own.std(ddof=0)), axis=1) for own in by_class])


def shares(con, query):
    return con.sql(query).df().filter(regex="^p_").to_numpy()


@pytest.mark.parametrize("columns", [8, 205])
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


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM t WHERE id % 7 = 0",
        "ALTER TABLE t ADD COLUMN rowid INTEGER DEFAULT 1",
        "ALTER TABLE t RENAME TO under; CREATE VIEW t AS FROM under",
        "CREATE TEMP VIEW t AS FROM memory.main.t WHERE id > 10",
        "BEGIN; INSERT INTO t SELECT id + 100, y, x + 0.5 FROM t",
    ],
)
def test_a_table_is_dealt_into_the_same_folds_as_a_query_of_it(db, con, change):
    con.execute("CREATE TABLE t AS SELECT i AS id, NULLIF(i % 4, 3) AS y, i % 4 + SIN(i) AS x FROM range(80) AS r(i)")
    con.execute(change)
    by_name, by_query = (
        db.cross_validate(source, "y", features=["x"], folds=3, seed=5).predictions.df().set_index("id").sort_index()
        for source in ("t", "SELECT * FROM t")
    )
    assert by_name.index.tolist() == [i for (i,) in con.sql("SELECT id FROM t WHERE y < 3 ORDER BY id").fetchall()]
    assert by_name.fold.tolist() == by_query.fold.tolist()


def test_the_sample_of_a_large_table_is_fair_to_sorted_and_periodic_columns(db, con):
    con.execute("CREATE TABLE t AS SELECT i % 2 AS y, i / 7 AS rising, i % 200 / 7 AS wave FROM range(600000) AS r(i)")
    assert db.fit("t", "y").drift("t").psi.max() < 0.02


def test_the_curves_of_many_classes_agree_with_scikit_learn(db):
    rows = measurements(0, 900, 2, classes=45)
    model = db.fit(rows, "y")
    judged, p = model.evaluate(rows), predicted(model, rows)
    assert judged.metrics["auc"] == approx(roc_auc_score(rows.y, p, multi_class="ovr"))
    bins = judged.calibration
    assert (bins.rows * bins.predicted).groupby(bins["class"]).sum().to_numpy() == approx(p.sum(axis=0))
