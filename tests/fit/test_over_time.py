"""Decay and forward folds."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.naive_bayes import GaussianNB

import sqlbayes


@pytest.fixture(scope="module")
def weeks():
    random = np.random.default_rng(0)
    y, week = random.integers(2, size=240), 9 + np.arange(240) // 80
    return pd.DataFrame({"id": range(240), "week": week, "y": y, "x": random.normal(2 * y + week / 4)})


def peer(rows, scored, weight=None):
    return GaussianNB(var_smoothing=0).fit(rows[["x"]], rows.y, weight).predict_proba(scored[["x"]])[:, 1]


def test_each_decay_multiplies_the_earlier_weights(db, weeks):
    model = db.fit(weeks[:80], "y", features=["x"], name="m")
    model.update(weeks[80:160], decay=0.5).update(weeks[160:], decay=0.8)
    expected = peer(weeks, weeks, np.repeat([0.4, 0.8, 1], 80))
    assert db.model("m").predict(weeks).df().p_1.to_numpy() == approx(expected)
    with pytest.raises(sqlbayes.Error, match="updated with decay"):
        db.model("m").forget(weeks[160:])


@pytest.mark.parametrize("decay", [0, -0.5, 1.1, float("nan"), "slow"])
def test_a_decay_out_of_range_changes_nothing(db, weeks, decay):
    model = db.fit(weeks, "y", features=["x"], name="m")
    with pytest.raises(sqlbayes.Error, match="decay"):
        model.update(weeks, decay=decay)
    assert db.model("m").version == 0


@pytest.mark.parametrize("period", [int, "week {}".format, lambda week: pd.Timestamp(2026, week, 1)])
def test_forward_folds_learn_from_earlier_periods_only(db, weeks, period):
    rows = weeks.assign(week=weeks.week.map(period))[::-1]
    found = db.cross_validate(rows, "y", features=["x"], folds="week", forward=True).predictions.df()
    expected = np.r_[peer(weeks[:80], weeks[80:160]), peer(weeks[:160], weeks[160:])]
    assert found.sort_values("id").p_1.to_numpy() == approx(expected)


@pytest.mark.parametrize(
    ("periods", "folds", "message"),
    [([1], "week", "at least two periods"), (["Jan", "Feb"], "week", "cannot tell the order"), ([1, 2], 3, "forward")],
)
def test_forward_folds_need_periods_in_an_order(db, weeks, periods, folds, message):
    with pytest.raises(sqlbayes.Error, match=message):
        db.cross_validate(weeks.assign(week=np.resize(periods, 240)), "y", features=["x"], folds=folds, forward=True)
