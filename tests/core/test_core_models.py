"""The estimates, against paper arithmetic and scikit-learn."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import multivariate_normal, norm
from sklearn import datasets, discriminant_analysis, naive_bayes
from textbook import predicted, random_table

import sqlbayes


def row(model, columns, **options):
    return model.predict(f"SELECT {columns}", **options).df().iloc[0]


@pytest.fixture(scope="module")
def wine():
    return datasets.load_wine(as_frame=True).frame


def test_laplace_smoothing(db, weather):
    model = db.fit(weather, "y")
    skies = ["'sun'", "'rain'", "'fog'", "'snow'", "NULL"]
    assert [row(model, f"{sky} AS sky").p_walk for sky in skies] == approx([32 / 39, 16 / 37, 4 / 11, 4 / 7, 4 / 7])


@pytest.mark.parametrize(("priors", "expected"), [("uniform", 24 / 31), ({"walk": 0.2, "stay": 0.8}, 6 / 13)])
def test_priors(db, weather, priors, expected):
    assert row(db.fit(weather, "y", priors=priors), "'sun' AS sky").p_walk == approx(expected)


def test_without_smoothing_a_level_rules_a_class_out(db, weather):
    found = row(db.fit(weather, "y", smoothing=0), "'sun' AS sky")
    assert (found.p_walk, found.log_odds) == (1, math.inf)


def test_without_smoothing_an_absent_word_rules_a_class_out(db, make):
    make("t(y, s)", "('a','hi x'), ('a','hi'), ('b','hi x'), ('b','x'), ('b','z'), ('b','z')")
    model = db.fit("t", "y", types={"s": "word_presence"}, smoothing=0)
    assert row(model, "'x' AS s").p_a == 0
    a, b = 1 / 3 * 1 / 2, 2 / 3 * 1 / 4 * 1 / 2 * 1 / 2
    assert row(model, "'hi x' AS s").p_a == approx(a / (a + b))


@pytest.mark.parametrize(
    ("kind", "peer"),
    [
        ("naive_bayes", naive_bayes.GaussianNB(var_smoothing=0)),
        ("lda", discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr")),
    ],
)
def test_wine_agrees_with_scikit_learn(db, wine, kind, peer):
    x = wine.drop(columns="target")
    expected = peer.fit(x, wine.target).predict_proba(x)
    assert predicted(db.fit(wine, "target", kind=kind), wine) == approx(expected, abs=1e-9)


@pytest.mark.parametrize(("unbiased", "shrinkage"), [(False, 0), (True, 0.3)])
def test_qda_is_a_normal_density_per_class(db, wine, unbiased, shrinkage):
    x, densities = wine.iloc[:, :4], []
    for _, own in x.groupby(wine.target):
        covariance = own.cov(ddof=int(unbiased)).to_numpy()
        covariance = (1 - shrinkage) * covariance + shrinkage * np.diag(covariance.diagonal())
        densities.append(len(own) * multivariate_normal(own.mean(), covariance).pdf(x))
    model = db.fit(wine, "target", kind="qda", features=list(x), unbiased=unbiased, shrinkage=shrinkage)
    assert predicted(model, wine) == approx((densities / np.sum(densities, axis=0)).T, abs=1e-9)


def test_a_row_with_gaps_is_scored_by_the_diagonal(db, wine):
    gappy = wine.assign(ash=np.nan)
    both = db.fit(wine, "target", kind="qda", features=["alcohol", "ash"])
    assert predicted(both, gappy) == approx(predicted(db.fit(wine, "target", features=["alcohol"]), wine))


def test_lda_leaves_out_incomplete_rows(db, wine):
    gappy = wine.assign(ash=wine.ash.mask(wine.index < 7))
    with pytest.warns(sqlbayes.DataWarning, match="7 rows"):
        model = db.fit(gappy, "target", kind="lda")
    assert predicted(model, wine) == approx(predicted(db.fit(wine[7:], "target", kind="lda"), wine))


def test_coefficients_agree_with_scikit_learn(db, wine):
    peer = discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr").fit(wine.drop(columns="target"), wine.target)
    theta = db.fit(wine, "target", kind="lda").coefficients().query("`class` == 2").coefficient
    assert list(theta) == approx([peer.intercept_[2] - peer.intercept_[0], *(peer.coef_[2] - peer.coef_[0])])


def test_coefficients_of_counts_give_the_log_odds(db):
    rows = random_table(0, classes=("a", "b"), gaps=0)
    types = {"flag": "bernoulli", "events": "poisson", "m1": "multinomial", "m2": "multinomial"}
    model = db.fit(rows, "y", features=list(types), types=types, positive="a")
    theta = model.coefficients().set_index("term").coefficient
    expected = theta["(intercept)"] + rows[list(types)].astype(float) @ theta[list(types)]
    assert model.predict(rows).df().log_odds.to_numpy() == approx(expected.to_numpy())
    with pytest.raises(sqlbayes.Error, match="not linear"):
        db.fit(rows, "y", features=["u"]).coefficients()


def test_a_variance_of_zero_is_replaced(db, make):
    model = db.fit(make("t(y, x)", "('a',0.1::DOUBLE), ('a',0.1), ('a',0.1), ('b',1), ('b',3)"), "y")
    a = 3 * norm.pdf(0.5, 0.1, np.sqrt(np.var([0.1, 0.1, 0.1, 1, 3]) / 4))
    assert row(model, "0.5 AS x").p_a == approx(a / (a + 2 * norm.pdf(0.5, 2, 1)))


def test_a_narrow_class_far_from_the_others_keeps_its_variance(db, make):
    model = db.fit(make("t(y, x)", "('a',0::DOUBLE), ('a',1), ('b',1e12), ('b',1e12 + 0.25)"), "y")
    assert list(model.parameters().query("parameter == 'variance'").value) == approx([0.25, 1 / 64], rel=1e-12)


def test_quantile_bins_keep_a_dominant_value_apart(db):
    rows = pd.DataFrame({"x": [0] * 16 + [1, 2, 3, 4], "y": ["a", "b"] * 10})
    levels = db.fit(rows, "y", types={"x": "binned"}).parameters().dropna(subset="level").level.unique()
    assert list(levels) == ["(-inf, 1)", "[1, 3)", "[3, inf)"]


def test_a_large_table_is_counted_as_a_plain_group_by_counts_it(db, con):
    con.execute("""
        CREATE TABLE t AS SELECT i % 3 AS y, 'v' || i % 997 AS wide, nullif(i % 7, 3) AS code, i % 5 = 0 AS flag,
            CASE WHEN i > 200000 THEN 'late' || i % 11 END AS late, i % 4 AS w FROM range(210000) AS r(i)
    """)
    db.fit("t", "y", name="m", weight="w", types={"code": "categorical"})
    for name in ("wide", "code", "flag", "late"):
        plain = f"SELECT {name}::VARCHAR, y::VARCHAR, sum(w) FROM t WHERE {name} IS NOT NULL AND w > 0 GROUP BY ALL"
        stored = f"SELECT level, class, value FROM m WHERE statistic = 'count' AND feature = '{name}'"
        assert set(con.sql(stored).fetchall()) == set(con.sql(plain).fetchall())


def test_the_vocabulary_is_ranked_by_rows_then_by_word(db, make):
    make("t(y, s)", "('a','zoo zoo zoo zoo pear'), ('a','pear fig'), ('b','apple')")
    words = db.fit("t", "y", types={"s": "text"}, vocabulary=3).parameters().level.dropna()
    assert set(words) == {"pear", "apple", "fig"}


def test_calibration_is_logistic_regression_on_out_of_fold_scores(db):
    random = np.random.default_rng(0)
    y = random.random(4000) < 0.3
    x = random.normal(y * 1.0)
    copies = pd.DataFrame({"y": y, "a": x, "b": x, "c": x, "d": x})
    model = db.fit(copies, "y", calibrate=True)
    # Four copies count the evidence four times, so the truth is a quarter of it.
    assert model.parameters().query("parameter == 'temperature'").value.item() == approx(0.25, rel=0.05)
    assert model.predict(copies).df().p_true.mean() == approx(y.mean(), abs=0.005)
    uniform = db.fit(copies, "y", calibrate=True, priors="uniform")
    assert row(uniform, "0.5 AS a, 0.5 AS b, 0.5 AS c, 0.5 AS d").p_true == approx(0.5, abs=0.02)


def test_calibration_of_separable_rows_stays_finite(db):
    rows = pd.DataFrame({"y": list("abc") * 10, "x": np.arange(30) % 3 * 100 + np.arange(30) / 30})
    assert list(db.fit(rows, "y", calibrate=True).predict(rows).df().prediction) == list(rows.y)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"smothing": 1}, "smoothing"),
        ({"kind": "ldaa"}, "lda"),
        ({"types": {"sky": "categorcal"}}, "categorical"),
        ({"features": ["skies"]}, "sky"),
        ({"features": ["y"]}, "target"),
        ({"smoothing": -1}, "at least 0"),
        ({"priors": {"walk": 0.5, "stay": 0.4}}, "sum to 1"),
        ({"priors": {"walk": 1}}, "stay"),
        ({"positive": "wlak"}, "walk"),
        ({"types": {"sky": "gaussian"}}, "not a number"),
        ({"types": {"sky": "bernoulli"}}, "neither"),
        ({"bins": {"sky": [2, 1]}}, "greater"),
        ({"weight": "sky"}, "sky"),
    ],
)
def test_a_bad_option_is_named(db, weather, options, named):
    with pytest.raises(sqlbayes.Error, match=named):
        db.fit(weather, "y", **options)


@pytest.mark.parametrize("kind", ["gaussian", "poisson", "binned"])
def test_infinity_is_refused_at_fit(db, make, kind):
    with pytest.raises(sqlbayes.Error, match=r"'x'.*infinite"):
        db.fit(make("t(y, x)", "('a','inf'::DOUBLE), ('b',1)"), "y", types={"x": kind})
