"""Metrics and curves."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import calibration, metrics
from sklearn.metrics import roc_auc_score
from textbook import measurements, predicted, random_table

import sqlbayes

COSTS = {"open": {"walk": 0, "stay": 9}, "shut": {"walk": 3, "stay": 0}}


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_metrics_agree_with_scikit_learn(db, classes):
    model = db.fit(random_table(0, classes=classes), "y", features=["level", "flag", "u"])
    rows = random_table(1, 300, classes, gaps=0.4)
    p, judged = predicted(model, rows), model.evaluate(rows)
    called, scores = np.array(classes)[p.argmax(axis=1)], p[:, 1] if len(classes) == 2 else p
    briers = [metrics.brier_score_loss(rows.y == name, p[:, k]) for k, name in enumerate(classes)]
    assert dict(list(judged.metrics.items())[:5]) == approx(
        {
            "rows": 300,
            "accuracy": metrics.accuracy_score(rows.y, called),
            "log_loss": metrics.log_loss(rows.y, p),
            "brier": briers[1] if len(classes) == 2 else sum(briers),
            "auc": metrics.roc_auc_score(rows.y, scores, multi_class="ovr"),
        }
    )
    assert list(judged.confusion["rows"]) == list(metrics.confusion_matrix(rows.y, called).ravel())
    expected = np.array(metrics.precision_recall_fscore_support(rows.y, called)[:3]).T
    assert judged.per_class[["precision", "recall", "f1"]].to_numpy() == approx(expected)
    assert len(judged.predictions.df()) == 300


def test_curves_are_exact_points_and_stay_small(db):
    rows = random_table(2, 6000, ("a", "b"), gaps=0)[["y", "u", "v"]]
    model = db.fit(rows, "y", positive="a")
    scored, judged, hit = model.predict(rows).df(), model.evaluate(rows), (rows.y == "a").to_numpy()
    assert 150 < len(judged.roc) < 205 and set(judged.roc["class"]) == {"a"}
    above = scored.log_odds.to_numpy() >= judged.roc.log_odds.to_numpy()[:, None] - 1e-12
    assert judged.roc.true_positive_rate.to_numpy() == approx(above[:, hit].mean(axis=1))
    assert judged.roc.false_positive_rate.to_numpy() == approx(above[:, ~hit].mean(axis=1))
    assert judged.lift.lift.to_numpy() == approx([hit[top].mean() / hit.mean() for top in above[1:]])
    observed, mean = calibration.calibration_curve(hit, scored.p_a, n_bins=10)
    assert judged.calibration[["observed", "predicted"]].to_numpy() == approx(np.array([observed, mean]).T)
    for point in judged.reject_curve.itertuples():
        kept = scored[scored.confidence >= point.threshold]
        assert (point.coverage, point.accuracy) == approx((len(kept) / 6000, (kept.prediction == kept.y).mean()))


def test_auc_ranks_rows_whose_probabilities_round_to_one(db, make):
    model = db.fit(make("t(y, x)", "('a',0.5), ('a',-0.5), ('b',9.5), ('b',10.5)"), "y")
    with pytest.warns(sqlbayes.DataWarning, match="worse than its priors"):
        judged = model.evaluate(make("far(y, x)", "('a',100), ('b',200), ('a',300), ('b',400)"))
    assert judged.metrics["auc"] == 0.75


def test_costs_and_their_baselines(db, weather):
    # The threshold is 9 / 12, so only sun opens, and the one walk in the rain is missed.
    found = db.fit(weather, "y").evaluate(weather, costs=COSTS).metrics
    expected = {
        "mean_cost": 3 / 7,
        "most_probable_cost": 3 / 7,
        "single_action_cost": 12 / 7,
        "single_action": "shut",
        "probability_threshold": 3 / 4,
        "likelihood_ratio_threshold": 3 * 3 / 4,
    }
    assert {name: found[name] for name in expected} == approx(expected)
    rejecting = db.fit(weather, "y").evaluate(weather, reject_cost=0.4)
    assert rejecting.metrics["mean_cost"] == approx(3 * 0.4 / 7)
    assert list(rejecting.actions["rows"]) == [1, 3, 3]


def test_an_unseen_class_is_wrong(db, weather):
    with pytest.warns(sqlbayes.DataWarning, match="swim"):
        judged = db.fit(weather, "y").evaluate("SELECT unnest(['walk', 'swim', NULL]) AS y, 'sun' AS sky")
    assert (judged.metrics["rows"], judged.metrics["accuracy"]) == (2, 0.5)
    assert judged.confusion.iloc[-1].tolist() == ["swim", "walk", 1]


def test_overconfidence_gets_a_warning(db):
    rows = random_table(0, 600, ("a", "b"), gaps=0)
    copies = pd.DataFrame({f"x{j}": rows.u for j in range(20)}).assign(y=rows.y)
    with pytest.warns(sqlbayes.DataWarning, match="overconfident"):
        db.fit(copies, "y").evaluate(copies)


def test_rows_whose_weight_is_no_frequency_are_left_out_with_a_warning(db, make):
    model = db.fit(make("t(y, x, w)", "('a', 'u', 1), ('b', 'v', 2)"), "y", weight="w")
    with pytest.warns(sqlbayes.DataWarning, match="Left out 2 rows whose weight 'w'"):
        judged = model.evaluate(make("rest(y, x, w)", "('a', 'u', -1), ('a', 'u', NULL), ('b', 'v', 3)"))
    assert judged.metrics["rows"] == 3


def test_the_curves_of_many_classes_agree_with_scikit_learn(db):
    rows = measurements(0, 900, 2, classes=45)
    model = db.fit(rows, "y")
    judged, p = model.evaluate(rows), predicted(model, rows)
    assert judged.metrics["auc"] == approx(roc_auc_score(rows.y, p, multi_class="ovr"))
    bins = judged.calibration
    assert (bins.rows * bins.predicted).groupby(bins["class"]).sum().to_numpy() == approx(p.sum(axis=0))


def test_the_new_metrics_on_paper(db, weather):
    """Sun gives the best score and holds 3 of the 4 walks, and none of the 3 stays. Fog gives the worst."""
    found = db.fit(weather, "y").evaluate(weather, top=2).metrics
    assert list(found)[5:] == ["baseline_log_loss", "ks", "gini", "top_accuracy"]
    assert list(found.values())[5:] == approx([-(4 * np.log(4 / 7) + 3 * np.log(3 / 7)) / 7, 3 / 4, 2 * 11 / 12 - 1, 1])


def test_top_accuracy_agrees_with_scikit_learn(db):
    model, rows = db.fit(random_table(0), "y", features=["u", "v"]), random_table(1, 300, gaps=0)
    expected = metrics.top_k_accuracy_score(rows.y, predicted(model, rows), k=2)
    judged = model.evaluate(rows, top=2)
    assert judged.metrics["top_accuracy"] == approx(expected) and "prediction_2" in judged.predictions.df()
    with pytest.raises(sqlbayes.Error, match="only 3 classes"):
        model.evaluate(rows, top=4)


def test_a_model_that_is_worse_than_its_priors_gets_a_warning(db, weather):
    model = db.fit(weather, "y")
    with pytest.warns(
        sqlbayes.DataWarning, match=f"worse than its priors.* {np.log(39 / 7):.4g}.* {np.log(7 / 3):.4g}"
    ):
        model.evaluate("SELECT 'stay' AS y, 'sun' AS sky")


@pytest.mark.parametrize("folds", [None, 2])
def test_every_cutoff_is_exact(db, folds):
    rows = random_table(0, 600, ("bad", "good"))[["y", "u", "level"]].assign(w=np.resize([1, 2.5, 0.5], 600))
    options = {"kind": "scorecard", "positive": "bad", "pairs": 0, "weight": "w", "frequencies": True}
    judged = db.cross_validate(rows, "y", folds=2, **options) if folds else db.fit(rows, "y", **options).evaluate(rows)
    scored, cutoffs = judged.predictions.df(), judged.cutoffs
    points = 600 + 20 * (-scored.log_odds - np.log(50)) / np.log(2)
    approved = (points.to_numpy() >= cutoffs[["points"]].to_numpy() - 1e-9) * scored.w.to_numpy()
    assert cutoffs.approved.tolist() == approx(approved.sum(axis=1) / rows.w.sum())
    assert cutoffs.bad_rate.tolist() == approx(approved @ (scored.y == "bad") / approved.sum(axis=1))
    assert len(cutoffs) > 3 and cutoffs.points.is_monotonic_increasing and cutoffs.approved[0] == approx(1)


def test_only_a_card_has_cutoffs(db, weather):
    assert db.fit(weather, "y").evaluate(weather).cutoffs.empty
