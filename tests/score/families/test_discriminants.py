"""Linear and quadratic discriminants and their coefficients, against scipy and scikit-learn."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import multivariate_normal
from sklearn import datasets, discriminant_analysis, naive_bayes
from textbook import predicted, random_table

import sqlbayes


@pytest.fixture(scope="module")
def wine():
    return datasets.load_wine(as_frame=True).frame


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


def test_only_the_block_leaves_out_incomplete_rows(db, wine):
    gappy = wine.assign(ash=wine.ash.mask(wine.index < 7))
    with pytest.warns(sqlbayes.DataWarning, match="7 rows"):
        model = db.fit(gappy, "target", kind="lda")
    complete = db.fit(wine[7:], "target", kind="lda", priors=dict(wine.target.value_counts(normalize=True)))
    assert predicted(model, wine) == approx(predicted(complete, wine))


@pytest.mark.parametrize("kind", ["lda", "qda"])
def test_a_class_with_no_complete_row_keeps_its_prior(db, wine, kind):
    gappy = wine.assign(ash=wine.ash.mask(wine.target == 2))[["alcohol", "ash", "target"]]
    with pytest.warns(sqlbayes.DataWarning, match="48 rows"):
        priors = db.fit(gappy, "target", kind=kind).parameters().query("parameter == 'prior'")
    assert list(priors.value) == approx([59 / 178, 71 / 178, 48 / 178])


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
