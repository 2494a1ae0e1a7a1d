"""The estimator, against scikit-learn's own estimators and its checks."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import sqlbayes
from sqlbayes.sklearn import BayesClassifier

NaiveBayes = partial(BayesClassifier, kind="naive_bayes")
X, Y = load_iris(return_X_y=True)


@pytest.mark.slow
@parametrize_with_checks([BayesClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_weighted_rows_match_gaussian_nb():
    weights = np.random.default_rng(0).uniform(0.5, 3, len(Y))
    ours = NaiveBayes().fit(X, Y, sample_weight=weights)
    theirs = GaussianNB(var_smoothing=0).fit(X, Y, sample_weight=weights)
    np.testing.assert_allclose(ours.predict_log_proba(X), theirs.predict_log_proba(X), atol=1e-8)


def test_log_probabilities_stay_exact_where_probabilities_underflow():
    far = 10 * X[:3]
    expected = GaussianNB(var_smoothing=0).fit(X, Y).predict_log_proba(far)
    assert expected.min() < -1000
    np.testing.assert_allclose(NaiveBayes().fit(X, Y).predict_log_proba(far), expected, atol=1e-6)


def test_columns_follow_the_labels_own_order():
    labels = np.array([10, 9, -1])[Y]
    ours = BayesClassifier(kind="lda").fit(X, labels)
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(X, labels)
    assert ours.classes_.tolist() == [-1, 9, 10]
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)


def test_options_name_columns_by_position():
    counts = X.round()
    ours = NaiveBayes(exclude=[0], types=dict.fromkeys([1, 2, -1], "multinomial")).fit(counts, Y)
    expected = MultinomialNB().fit(counts[:, 1:], Y).predict_proba(counts[:, 1:])
    np.testing.assert_allclose(ours.predict_proba(counts), expected)


def test_a_frame_with_strings_and_gaps():
    rows = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain", np.nan]}, index=[9, 7, 5, 3, 1])
    model = NaiveBayes().fit(rows, pd.Series([True, True, True, False, False]))
    # Sun: 3/5 · 3/5 against 2/5 · 1/3. A gap and an unseen level leave the prior.
    asked = pd.DataFrame({"sky": ["sun", None, "snow"]})
    np.testing.assert_allclose(model.predict_proba(asked)[:, 1], [27 / 37, 0.6, 0.6])
    assert model.predict(asked).tolist() == [True] * 3
    assert model.feature_types_ == {"sky": "categorical"}


def test_a_list_keeps_its_numbers_and_gaps():
    model = NaiveBayes().fit([["a", 1.5], ["a", np.nan], [None, 2.5], ["b", 4.0]], [0, 0, 1, 1])
    assert model.feature_types_ == {"x0": "categorical", "x1": "gaussian"}
    np.testing.assert_allclose(model.predict_proba([[None, np.nan]]), [[0.5, 0.5]])


def test_batches_of_one_class_add_up_to_one_fit():
    model = NaiveBayes(priors={0: 0.2, 1: 0.3, 2: 0.5})
    model.partial_fit(X[100:], Y[100:], classes=[0, 1, 2])
    assert model.predict_proba(X[:1]).tolist() == [[0, 0, 1]]
    model.partial_fit(X[:50], Y[:50], sample_weight=np.ones(50))
    assert model.predict_proba(X[50:51])[0].round(6).tolist() == [0, 0, 1]
    model.partial_fit(X[50:100], Y[50:100])
    expected = GaussianNB(var_smoothing=0, priors=[0.2, 0.3, 0.5]).fit(X, Y).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-9)


def test_a_first_batch_may_be_too_small_for_a_covariance():
    model = BayesClassifier(kind="qda").partial_fit(X[::50], Y[::50], classes=[0, 1, 2])
    model.partial_fit(np.delete(X, np.s_[::50], axis=0), np.delete(Y, np.s_[::50]))
    assert model.score(X, Y) == 0.98  # Quadratic discriminants miss three of Fisher's 150 irises.


def test_each_segment_is_a_gaussian_nb_of_its_own_in_one_fit_or_two():
    side = np.arange(150) % 2
    rows, expected = np.column_stack([X, side]), np.empty((150, 3))
    for own in (side == 0, side == 1):
        expected[own] = GaussianNB(var_smoothing=0).fit(X[own], Y[own]).predict_proba(X[own])
    np.testing.assert_allclose(NaiveBayes(by=4).fit(rows, Y).predict_proba(rows), expected, atol=1e-9)
    stepwise = NaiveBayes(by=-1).partial_fit(rows[:75], Y[:75], classes=[0, 1, 2]).partial_fit(rows[75:], Y[75:])
    np.testing.assert_allclose(stepwise.predict_proba(rows), expected, atol=1e-9)


@pytest.mark.slow
def test_auto_names_its_winner():
    rows = np.random.default_rng(0).choice(["a", "b"], (400, 2))
    is_same = rows[:, 0] == rows[:, 1]
    model = BayesClassifier(kind="auto").fit(rows, is_same)
    assert (model.kind, model.kind_) == ("auto", "scorecard")  # No other kind can tell whether two levels agree.
    assert model.score(rows, is_same) == 1


def test_only_counted_kinds_offer_partial_fit():
    assert not hasattr(BayesClassifier(kind="auto"), "partial_fit")
    assert not hasattr(BayesClassifier(kind="logistic"), "partial_fit")
    assert not hasattr(NaiveBayes(calibrate=True), "partial_fit")


def test_a_row_that_no_class_allows_gets_the_priors():
    model = NaiveBayes(smoothing=0).fit([["a", "u"], ["b", "v"], ["b", "v"]], [0, 1, 1])
    with pytest.warns(sqlbayes.DataWarning, match="impossible for 1 row"):
        np.testing.assert_allclose(model.predict_proba([["a", "v"], ["a", "u"]]), [[1 / 3, 2 / 3], [1, 0]])


@pytest.mark.slow
def test_a_searched_pipeline_survives_pickling():
    kinds = {"bayesclassifier__kind": ["lda", "logistic", "scorecard"]}
    search = GridSearchCV(make_pipeline(StandardScaler(), BayesClassifier()), kinds, cv=2, error_score="raise")
    copy = pickle.loads(pickle.dumps(clone(search).fit(X, Y)))
    assert copy.cv_results_["mean_test_score"].min() > 0.85
    assert copy.score(X, Y) > 0.95


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: BayesClassifier(kind="forest").fit(X, Y), "no kind 'forest'"),
        (lambda: BayesClassifier(priors={0: 0.5, 7: 0.5}).fit(X, Y), "'7', which is not a class"),
        (lambda: BayesClassifier(exclude=[4]).fit(X, Y), "'4' is not in"),
        (lambda: BayesClassifier().fit(X, Y, sample_weight=-np.ones(150)), "weight"),
        (lambda: BayesClassifier().partial_fit(X, Y), "classes must be passed"),
        (lambda: BayesClassifier().partial_fit(X, Y, classes=[0, 1]), "'2', which is not in classes"),
    ],
)
def test_a_mistake_is_both_kinds_of_error(mistake, message):
    with pytest.raises(ValueError, match=message) as caught:
        mistake()
    assert isinstance(caught.value, sqlbayes.Error)
