"""Logistic regression against scikit-learn, and against arithmetic where that has a closed form."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import datasets
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import sqlbayes


def peer(x, y, l2=1.0):
    return LogisticRegression(C=1 / l2, tol=1e-12, solver="newton-cg", max_iter=1_000).fit(x, y)


def probabilities(model, rows):
    return model.predict(rows, keep=[]).df().filter(regex="^p_").to_numpy()


def theta(model):
    return model.coefficients().set_index("term").coefficient


def two_by_two():
    """Odds of 10 to 30 in plan a, and of 30 to 15 in plan b."""
    return pd.DataFrame({"plan": list("aabb"), "y": [1, 0, 1, 0], "n": [10, 30, 30, 15]})


@pytest.mark.parametrize("l2", [0.1, 1.0, 30.0])
@pytest.mark.parametrize("load", [datasets.load_breast_cancer, datasets.load_wine])
def test_it_is_scikit_learns_fit_on_standardised_numbers(db, load, l2):
    x, y = load(return_X_y=True, as_frame=True)
    model = db.fit(x.assign(y=y), "y", kind="logistic", l2=l2)
    assert probabilities(model, x) == approx(peer(scale(x), y, l2).predict_proba(scale(x)), abs=1e-6)


@pytest.mark.slow
def test_a_sampled_hessian_leads_to_the_same_optimum(db):
    x, y = datasets.make_classification(6_000, 24, n_informative=12, n_classes=10, random_state=0)
    rows = pd.DataFrame(x).add_prefix("x").assign(y=y)
    model = db.fit(rows, "y", kind="logistic")
    assert probabilities(model, rows) == approx(peer(scale(x), y).predict_proba(scale(x)), abs=1e-4)


def test_levels_and_missing_values_are_indicators(db, loans):
    filled = scale(loans[["income", "age"]])
    x = np.c_[np.nan_to_num(filled), loans.income.isna(), scale(loans.owner.astype(float))]
    x = np.c_[x, pd.get_dummies(loans.region, dummy_na=True)]
    model = db.fit(loans, "status", kind="logistic")
    assert probabilities(model, loans) == approx(peer(x, loans.status).predict_proba(x), abs=1e-6)


def test_coefficients_are_in_the_columns_own_units(db, loans):
    model = db.fit(loans, "status", kind="logistic")
    c, known = theta(model), loans.fillna({"region": "(missing)"})
    by_hand = (
        c["(intercept)"]
        + (c["income"] * known.income).fillna(c["income=(missing)"])
        + c["age"] * known.age
        + c["owner"] * known.owner
        + c["region=" + known.region].to_numpy()
    )
    assert model.predict(loans).df().log_odds.to_numpy() == approx(by_hand.to_numpy())


def test_thousands_of_levels(db):
    random = np.random.default_rng(0)
    shop = random.integers(1_500, size=6_000)
    y = random.random(6_000) < random.beta(2, 2, 1_500)[shop]
    rows = pd.DataFrame({"shop": [f"s{n}" for n in shop], "y": y})
    x = CountVectorizer().fit_transform(rows.shop)
    model = db.fit(rows, "y", kind="logistic")
    assert probabilities(model, rows) == approx(peer(x, y).predict_proba(x), abs=1e-3)


@pytest.mark.parametrize("kind", ["text", "word_presence"])
def test_words_are_counts_or_indicators(db, messages, kind):
    x = CountVectorizer(binary=kind == "word_presence").fit_transform(messages.body)
    model = db.fit(messages, "spam", kind="logistic", types={"body": kind})
    assert probabilities(model, messages) == approx(peer(x, messages.spam).predict_proba(x), abs=1e-6)


def test_without_a_penalty_it_gives_the_odds_ratio_of_a_weighted_table(db):
    found = theta(db.fit(two_by_two(), "y", kind="logistic", l2=0, weight="n"))
    assert found.to_dict() == approx({"(intercept)": np.log(10 / 30), "plan=a": 0, "plan=b": np.log(6)})


def test_given_priors_move_the_intercept(db):
    found = theta(db.fit(two_by_two(), "y", kind="logistic", l2=0, weight="n", priors="uniform"))
    assert found["(intercept)"] == approx(np.log((10 / 40) / (30 / 45)))


def test_redundant_and_constant_columns_change_no_probability(db, loans):
    plain = loans[["age", "status"]]
    padded = plain.assign(months=12 * plain.age, fee=0.1, country="NL")
    expected = probabilities(db.fit(plain, "status", kind="logistic", l2=0), plain)
    assert probabilities(db.fit(padded, "status", kind="logistic", l2=0), padded) == approx(expected)


def test_units_and_origins_do_not_matter(db, loans):
    moved = loans.assign(age=loans.age + 1e12, income=loans.income * 1e-100)
    expected = probabilities(db.fit(loans, "status", kind="logistic"), loans)
    assert probabilities(db.fit(moved, "status", kind="logistic"), moved) == approx(expected, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "culprit"),
    [
        ([1.0, 2, 3, 4, 5, 6, 7, 8], "the column 'x'"),
        ([1.0, 2, 3, 4, 4, 6, 7, 8], "the column 'x'"),
        (list("ababab" + "cc"), "'c' in the column 'x'"),
    ],
)
def test_separable_rows_need_a_penalty(db, column, culprit):
    rows = pd.DataFrame({"x": column, "y": [0, 0, 0, 0, 1, 1, 1, 1]})
    with pytest.raises(sqlbayes.Error, match=f"{culprit} separates.*l2"):
        db.fit(rows, "y", kind="logistic", l2=0)
    assert 0.5 < probabilities(db.fit(rows, "y", kind="logistic"), rows)[-1, 1] < 0.99
