"""Metrics, curves, cross-validation and drift."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import calibration, metrics
from textbook import OPTIONS, predicted, random_table

import sqlbayes

COSTS = {"open": {"walk": 0, "stay": 9}, "shut": {"walk": 3, "stay": 0}}


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_metrics_agree_with_scikit_learn(db, classes):
    model = db.fit(random_table(0, classes=classes), "y", features=["level", "flag", "u"])
    rows = random_table(1, 300, classes, gaps=0.4)
    p, judged = predicted(model, rows), model.evaluate(rows)
    called, scores = np.array(classes)[p.argmax(axis=1)], p[:, 1] if len(classes) == 2 else p
    assert judged.metrics == approx(
        {
            "rows": 300,
            "accuracy": metrics.accuracy_score(rows.y, called),
            "log_loss": metrics.log_loss(rows.y, p),
            "brier": metrics.brier_score_loss(rows.y, scores, pos_label=classes[-1]),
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
    assert model.evaluate(make("far(y, x)", "('a',100), ('b',200), ('a',300), ('b',400)")).metrics["auc"] == 0.75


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


@pytest.mark.parametrize("options", [{}, {"kind": "lda"}, {"kind": "qda"}, {"calibrate": True}])
def test_cross_validation_equals_refitting(db, options):
    rows, options = random_table(4, 150), {**OPTIONS, "vocabulary": 5, **options}
    pooled = db.cross_validate(rows, "y", folds=3, **options).predictions.df()
    for fold in range(3):
        own = pooled.fold == fold
        expected = predicted(db.fit(rows[~own], "y", **options), rows[own])
        assert pooled[own][["p_a", "p_b", "p_c"]].to_numpy() == approx(expected, abs=1e-7)


def test_folds_are_stratified_repeatable_and_spread_equal_rows(db):
    rows = pd.DataFrame({"y": ["a"] * 40 + ["b"] * 8, "x": [1.5] * 20 + list(range(28))})

    def dealt(source, seed):
        return db.cross_validate(source, "y", folds=4, seed=seed).predictions.df()

    first = dealt(rows, 0)
    assert first.groupby(["y", "fold"]).size().tolist() == [10] * 4 + [2] * 4
    assert first[:20].fold.value_counts().tolist() == [5] * 4
    assert dealt(rows[::-1], 0).sort_index().fold[20:].equals(first.fold[20:])
    assert not dealt(rows, 1).fold.equals(first.fold)


def test_a_class_of_one_row_is_wrong_in_its_own_fold(db):
    rows = pd.DataFrame({"y": list("ababababc"), "x": list("uvuvuvuvw")})
    assert db.cross_validate(rows, "y", folds=2).metrics["accuracy"] == approx(8 / 9)


def test_compare_ranks_and_says_what_it_skipped(db):
    rows = random_table(0, 90, gaps=0)[["y", "u"]].assign(twice=lambda frame: 2 * frame.u)
    with pytest.warns(sqlbayes.DataWarning, match="Skipped qda.*singular"):
        ranked = db.compare(rows, "y", kinds=["naive_bayes", "gda", "qda"], reject_cost=0.3)
    assert set(ranked.kind) == {"naive_bayes", "lda"} and ranked.mean_cost.is_monotonic_increasing


def test_drift_by_hand(db, weather):
    before, after = np.array([3, 3, 1]) / 7, np.array([1, 1, 2]) / 4
    found = db.fit(weather, "y").drift("SELECT unnest(['sun', 'rain', 'fog', 'fog']) AS sky")
    assert found.iloc[0].tolist() == ["sky", approx(((after - before) * np.log(after / before)).sum()), "major"]


def test_drift_finds_each_kind_of_change(db):
    model, later = db.fit(random_table(0, 12_000), "y", **OPTIONS), random_table(1, 2000)
    assert model.drift(later).psi.max() < 0.05
    changes = {"u": later.u + 2, "events": later.events * 3, "size": 0.0, "note": "ant", "flag": None, "v": np.nan}
    found = model.drift(later.assign(**changes))
    assert set(found[found.psi > 0.25].feature) == set(changes)


def test_drift_follows_updates_and_merges(db):
    low, high = (random_table(seed, 3000, gaps=0)[["y", "u"]] for seed in (0, 1))
    high = high.assign(u=high.u + 2)
    both = pd.concat([low, high])
    assert db.fit(low, "y").drift(both).psi.item() > 0.25
    assert db.merge([db.fit(low, "y"), db.fit(high, "y")]).drift(both).psi.item() < 0.05
    updated = db.fit(low, "y").update(high)
    assert updated.drift(both).psi.item() < 0.01
    assert updated.forget(high).drift(low).psi.item() < 0.01


def test_rows_whose_weight_is_no_frequency_are_left_out_with_a_warning(db, make):
    model = db.fit(make("t(y, x, w)", "('a', 'u', 1), ('b', 'v', 2)"), "y", weight="w")
    with pytest.warns(sqlbayes.DataWarning, match="Left out 2 rows whose weight 'w'"):
        judged = model.evaluate(make("rest(y, x, w)", "('a', 'u', -1), ('a', 'u', NULL), ('b', 'v', 3)"))
    assert judged.metrics["rows"] == 3
