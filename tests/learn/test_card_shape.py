"""The options that shape a scorecard, on simulated rows."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import sqlbayes

CARD = {"kind": "scorecard", "positive": "bad"}


def labelled(rows, log_odds, seed=0):
    is_bad = np.random.default_rng(seed).random(len(rows)) < 1 / (1 + np.exp(-np.asarray(log_odds)))
    return rows.assign(y=np.where(is_bad, "bad", "good"))


@pytest.fixture(scope="module")
def applicants():
    """Risk waves with `a`, depends on `a` and `b` together, and takes one of two values by `shop`."""
    random = np.random.default_rng(1)
    rows = pd.DataFrame(random.uniform(-1, 1, (3_000, 2)), columns=["a", "b"])
    shop = random.integers(12, size=len(rows))
    rows = labelled(rows, rows.a + np.sin(6 * rows.a) + 3 * rows.a * rows.b - rows.b + 2 * (shop % 2) - 1)
    return rows.assign(shop=[f"s{n}" for n in shop], b=rows.b.mask(rows.index % 100 == 0))


def test_bins_are_few_and_large_but_for_the_missing(db, applicants):
    card = db.fit(applicants, "y", max_bins=4, min_bin=0.15, **CARD).points()
    bins = card[card.bin != "(missing)"]
    assert set(card.feature) == {"a", "b", "shop"} and bins.groupby("feature").size().max() <= 4
    assert bins.rows.min() >= 0.15 * len(applicants) and card.rows[card.bin == "(missing)"].tolist() == [30]


def test_cuts_and_groups_follow_the_label(db, applicants):
    rows = labelled(applicants, np.where(applicants.a < 0.62, -2, 2))
    card = db.fit(rows, "y", features=["a"], max_bins=2, **CARD).points()
    assert card.high[0] == approx(0.62, abs=0.02)
    model = db.fit(applicants, "y", features=["shop"], max_bins=2, **CARD)
    odds = model.predict(pd.DataFrame({"shop": [f"s{n}" for n in range(12)]})).df().log_odds
    assert (odds[::2].nunique(), odds[1::2].nunique()) == (1, 1) and odds[1] > odds[0]


@pytest.mark.parametrize(
    ("options", "signs"),
    [
        ({"monotone": {"a": "up"}}, {"a": 1}),
        ({"monotone": "auto", "positive": "good"}, {"a": -1, "b": 1}),
        ({"monotone": {"a": "down", "b": "down"}, "max_bins": 5, "pairs": 2, "calibrate": True}, {"a": -1, "b": -1}),
    ],
)
def test_a_direction_holds_whatever_the_other_columns_hold(db, applicants, options, signs):
    model = db.fit(applicants, "y", **CARD | options)
    for column, sign in signs.items():
        grid = applicants[:101].drop(columns=column).merge(pd.Series(np.linspace(-2, 2, 200), name=column), how="cross")
        assert (sign * np.diff(model.predict(grid).df().log_odds.to_numpy().reshape(101, -1))).min() >= -1e-12


@pytest.mark.parametrize("options", [{}, {"special": {"a": [-999]}, "monotone": {"a": "up"}, "min_bin": 0.1}])
def test_a_rare_code_has_its_own_risk(db, applicants, options):
    a = applicants.a.mask(applicants.index % 70 == 0, -999)
    model = db.fit(labelled(a.to_frame(), np.where(a < -1, 2, a - 2)), "y", **CARD, **options)
    coded, lowest = model.predict(pd.DataFrame({"a": [-999, -0.99]})).df().p_bad
    assert coded > 0.6 and lowest < 0.15


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"shop": "up"}}, "'shop' has no order"),
        ({"monotone": {"aa": "up"}}, "'aa', which is not a feature"),
        ({"special": {"a": ["none"]}}, "must be numbers"),
        ({"bins": {"a": [-0.5, 0, 0.5]}, "max_bins": 2}, "do not keep to max_bins"),
    ],
)
def test_a_limit_that_cannot_hold_is_named(db, applicants, options, message):
    with pytest.raises(sqlbayes.Error, match=message):
        db.fit(applicants, "y", **CARD, **options)


def test_a_direction_needs_two_classes(db, applicants):
    with pytest.raises(sqlbayes.Error, match="monotone is for two classes"):
        db.fit(applicants, "shop", kind="scorecard", monotone="auto")
