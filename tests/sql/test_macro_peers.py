"""The macros against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB

COLUMNS = ["a", "b", "c"]


def sample(classes=3, size=240):
    chance = np.random.default_rng(classes)
    y = chance.integers(classes, size=size)
    x = chance.normal(size=(size, 3)) @ chance.normal(size=(3, 3)) * (1 + y[:, None] / 2) + y[:, None]
    return pd.DataFrame(x, columns=COLUMNS).assign(y=y, w=chance.integers(1, 4, size))


def probabilities(sql):
    return np.array([p for (p,) in sql("SELECT map_values(probabilities) FROM bayes_predict('m', 't')")])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column_type", "prepare", "peer"),
    [
        ("gaussian", lambda x: x, GaussianNB(var_smoothing=0)),
        ("bernoulli", lambda x: x > 0, BernoulliNB(alpha=0.5)),
        ("categorical", lambda x: x.abs().astype(int) % 3, CategoricalNB(alpha=0.5)),
        ("multinomial", lambda x: x.abs().round(), MultinomialNB(alpha=0.5)),
    ],
)
def test_weighted_naive_bayes(sql, column_type, prepare, peer):
    rows = sample()
    x = prepare(rows[COLUMNS])
    sql.store("t", x.assign(y=rows.y, w=rows.w))
    sql.fit(f"'t', 'y', types := {dict.fromkeys(COLUMNS, column_type)}, smoothing := 0.5, weight := 'w'")
    assert probabilities(sql) == approx(peer.fit(x, rows.y, rows.w).predict_proba(x), abs=1e-9)


@pytest.mark.parametrize(("column_type", "peer"), [("text", MultinomialNB()), ("word_presence", BernoulliNB())])
def test_words(sql, column_type, peer):
    chance = np.random.default_rng(0)
    y = chance.integers(3, size=90)
    words = np.array(["été", "Über", "x1", "天气", "да", "cat", "dog", "42"])
    bodies = [", ".join(chance.choice(words[k : k + 6], chance.integers(6))) for k in y]
    sql.store("t", pd.DataFrame({"y": y, "body": bodies}))
    sql.fit(f"'t', 'y', types := {{body: '{column_type}'}}")
    x = CountVectorizer(token_pattern=r"\w+").fit_transform(bodies)
    assert probabilities(sql) == approx(peer.fit(x, y).predict_proba(x), abs=1e-9)


def test_lda(sql):
    rows = sample().drop(columns="w")
    sql.store("t", rows)
    sql.fit("'t', 'y', kind := 'lda'")
    peer = LinearDiscriminantAnalysis(solver="lsqr").fit(rows[COLUMNS], rows.y)
    assert probabilities(sql) == approx(peer.predict_proba(rows[COLUMNS]), abs=1e-9)


@pytest.mark.slow
def test_qda_with_shrinkage_and_its_evidence(sql):
    rows = sample().drop(columns="w")
    sql.store("t", rows)
    sql.fit("'t', 'y', kind := 'qda', unbiased := true, shrinkage := 0.25")
    groups = [group[COLUMNS] for _, group in rows.groupby("y")]
    covariances = [0.75 * group.cov().to_numpy() + 0.25 * np.diag(group.var()) for group in groups]
    peer = GaussianMixture(3)
    peer.weights_ = np.array([len(group) / len(rows) for group in groups])
    peer.means_ = np.array([group.mean() for group in groups])
    peer.precisions_cholesky_ = np.linalg.cholesky(np.linalg.inv(covariances))
    expected = peer.predict_proba(rows[COLUMNS].to_numpy())
    assert probabilities(sql) == approx(expected, abs=1e-9)

    call = "bayes_explain('m', 't', for_class := 2, against_class := 0)"
    sums = [total for (total,) in sql(f"SELECT sum(evidence) FROM {call} GROUP BY row ORDER BY row")]
    assert sums == approx(np.log(expected[:, 2] / expected[:, 0]))


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 3])
def test_weighted_metrics_with_ties(sql, classes):
    rows = sample(classes)
    x, y, w = rows[COLUMNS] > 0, rows.y, rows.w
    sql.store("t", x.assign(y=y, w=w))
    sql.fit("'t', 'y', weight := 'w'")
    p = BernoulliNB().fit(x, y, w).predict_proba(x)
    ranked = p[:, 1] if classes == 2 else p
    briers = [metrics.brier_score_loss(y == name, p[:, k], sample_weight=w) for k, name in enumerate(np.unique(y))]
    accuracy = metrics.accuracy_score(y, p.argmax(axis=1), sample_weight=w)
    assert sql.frame("FROM bayes_evaluate('m', 't')").iloc[0, :6].to_dict() == approx(
        {
            "rows": w.sum(),
            "accuracy": accuracy,
            "log_loss": metrics.log_loss(y, p, sample_weight=w),
            "brier": briers[1] if classes == 2 else sum(briers),
            "auc": metrics.roc_auc_score(y, ranked, sample_weight=w, multi_class="ovr"),
            "mean_cost": 1 - accuracy,
        }
    )
