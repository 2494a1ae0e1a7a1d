"""Savings, their intervals, and paired comparisons."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

import sqlbayes

COSTS = {"call": {"*": 3}, "leave": {"false": 0, "true": 10}}
SIMULATIONS = 1000


def customers(seed, size, repeats=1):
    """Each customer has a risk that the column x shows only in part, and keeps it in all their rows."""
    random = np.random.default_rng(seed)
    x, hidden = random.normal(size=(2, size)).repeat(repeats, axis=1)
    y = random.random(size * repeats) < expit(1.5 * x + 2 * hidden - 1)
    return pd.DataFrame(
        {"who": np.arange(size).repeat(repeats), "x": x, "band": np.digitize(x, [0]).astype(str), "y": y}
    )


def width(judged, metric):
    return judged.intervals.set_index("metric").eval("high - low")[metric]


def test_the_promised_cost_and_the_saving(db, weather):
    # Sun opens, at an expected 9 · 7/39. Rain and fog shut, at 3 · 16/37 and 3 · 4/11.
    costs = {"open": {"walk": 0, "stay": 9}, "shut": {"walk": 3, "stay": 0}}
    found = db.fit(weather, "y").evaluate(weather, costs=costs).metrics
    assert found["expected_cost"] == approx((3 * 9 * 7 / 39 + 3 * 3 * 16 / 37 + 3 * 4 / 11) / 7)
    assert found["mean_saving"] == approx(12 / 7 - 3 / 7)


@pytest.mark.parametrize("feature", ["x", "band"])
def test_widths_agree_with_the_textbook_formulas(db, feature):
    """The mean's standard error, and DeLong's for the AUC. With `band`, nearly all scores tie."""
    model, rows = db.fit(customers(0, 2000), "y", features=[feature]), customers(1, 2000)
    judged, scored = model.evaluate(rows, costs=COSTS), model.predict(rows, costs=COSTS).df()
    assert list(judged.intervals.metric) == ["accuracy", "log_loss", "auc", "mean_cost", "mean_saving"]
    assert list(judged.intervals.value) == approx([judged.metrics[name] for name in judged.intervals.metric])
    paid = np.where(scored.action == "call", 3, 10 * scored.y)
    wins = np.sign(scored.log_odds[scored.y].to_numpy()[:, None] - scored.log_odds[~scored.y].to_numpy()) / 2
    variances = {
        "accuracy": (scored.prediction == scored.y).var() / 2000,
        "mean_cost": paid.var() / 2000,
        "auc": sum(wins.mean(axis=axis).var() / wins.shape[1 - axis] for axis in (0, 1)),
    }
    for metric, variance in variances.items():
        assert width(judged, metric) == approx(2 * 1.96 * np.sqrt(variance), rel=0.3)


def test_at_given_base_rates_only_the_spread_within_each_class_counts(db):
    model, rows, rates = db.fit(customers(0, 2000), "y", features=["x"]), customers(1, 2000), {False: 0.9, True: 0.1}
    scored = model.predict(rows, priors=rates).df()
    by_class = (scored.prediction == scored.y).groupby(scored.y)
    variance = (pd.Series(rates) ** 2 * by_class.var() / by_class.size()).sum()
    assert width(model.evaluate(rows, priors=rates), "accuracy") == approx(2 * 1.96 * np.sqrt(variance), rel=0.3)


@pytest.mark.slow
@pytest.mark.parametrize(("repeats", "priors"), [(1, "NULL"), (4, "NULL"), (1, "{'false': 0.9, 'true': 0.1}")])
def test_intervals_cover_the_truth_nineteen_times_in_twenty(db, con, repeats, priors):
    """The macro judges all the simulated samples in one call, by the steps that Python runs too."""
    db.install()
    con.from_df(customers(0, 2000)).create("past")
    con.from_df(customers(1, 300 * SIMULATIONS, repeats).eval("part = who // 300")).create("samples")
    con.execute("""
        CREATE TABLE m AS FROM bayes_fit('past', 'y', kind := 'naive_bayes', features := ['x'], entity := 'who');
        CREATE TABLE costs AS FROM (VALUES ('call', 3, 3), ('leave', 0, 10)) AS v(action, no, yes)
    """)
    call = f"FROM bayes_evaluate('m', 'samples', costs := 'costs', priors := {priors}"
    truth, found = con.sql(f"{call})").df().iloc[0], con.sql(f"""{call}, "by" := 'part')""").df()
    for metric in ("accuracy", "log_loss", "auc", "mean_cost", "mean_saving"):
        covered = (found[f"{metric}_low"] <= truth[metric]) & (truth[metric] <= found[f"{metric}_high"])
        assert 0.92 <= covered.mean() <= 0.98, metric


@pytest.mark.slow
def test_a_lead_is_measured_on_the_same_rows(db):
    past, later = customers(0, 2000), customers(1, 2000)
    fits = {"all": (past, "x"), "most": (past[:1900], "x"), "coarse": (past, "band")}
    models = {name: db.fit(rows, "y", features=[feature], name=name) for name, (rows, feature) in fits.items()}
    ranked = db.compare(later, "y", models=list(models)).set_index("model")
    assert ranked[["behind", "behind_low", "behind_high"]].iloc[0].tolist() == approx([0, 0, 0], abs=1e-12)
    losses = {}
    for name, model in models.items():
        scored = model.predict(later).df()
        losses[name] = -np.log(np.where(scored.y, scored.p_true, scored.p_false))
    for name, found in ranked[1:].iterrows():
        behind = losses[name] - losses[ranked.index[0]]
        assert found.behind == approx(behind.mean())
        assert found.behind_high - found.behind_low == approx(2 * 1.96 * behind.std() / np.sqrt(2000), rel=0.3)
    assert ranked.behind_low["coarse"] > 0


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", ", reject_cost := 2.5", ", capacity := {call: 50}"])
def test_the_macro_gives_every_metric_that_python_gives(db, con, options):
    db.install()
    con.from_df(customers(1, 300).eval("fee = 1 + who % 4")).create("t")
    lines = "('call', '*', 3, NULL), ('leave', 'false', 0, NULL), ('leave', 'true', 4, 'fee')"
    con.execute(f"CREATE TABLE costs AS FROM (VALUES {lines}) AS v(action, actual, cost, times)")
    given = {"reject_cost": 2.5} if "reject" in options else {"capacity": {"call": 50}} if options else {}
    expected = db.fit(customers(0, 500), "y", features=["x"], name="m").evaluate("t", costs="costs", **given).metrics
    found = con.sql(f"FROM bayes_evaluate('m', 't', costs := 'costs'{options})").df().iloc[0]
    assert found[list(expected)].to_dict() == approx(expected)


def test_repeating_an_entity_does_not_narrow_an_interval(db):
    model, rows = db.fit(customers(0, 500), "y", features=["x"], entity="who"), customers(1, 500)
    repeated = pd.concat([rows] * 9)
    assert width(model.evaluate(repeated), "log_loss") == approx(width(model.evaluate(rows), "log_loss"))
    with pytest.warns(sqlbayes.DataWarning, match="entity 'who' is not in.*count rows"):
        by_rows = model.evaluate(repeated.drop(columns="who"))
    assert width(by_rows, "log_loss") < width(model.evaluate(rows), "log_loss") / 2


def test_kinds_are_compared_on_the_same_rows(db, con):
    """With one column and two classes, qda is naive Bayes. Unpaired, the interval would be wide."""
    con.from_df(customers(0, 1000)).create("t")
    ranked = db.compare("t", "y", features=["x"], kinds=["naive_bayes", "qda"])
    assert ranked.behind_high.tolist() == approx([0, 0], abs=1e-6)


def test_cross_validation_weights_the_classes_to_given_priors(db):
    found = db.cross_validate(customers(0, 1000), "y", features=["x"], priors={False: 0.98, True: 0.02}, costs=COSTS)
    assert found.metrics["single_action"] == "leave" and found.metrics["single_action_cost"] == approx(0.2)
