"""Metrics and drift for each value of a column."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import ks_2samp
from sklearn import metrics
from textbook import random_table

import sqlbayes

pytestmark = pytest.mark.filterwarnings("ignore:.*(worse than its priors|base rate has shifted)")
FEATURES = ["level", "flag", "u"]
COSTS = {"act": {"*": 1}, "wait": {"*": 0, "b": 3}}


def in_parts(seed, classes=("a", "b")):
    random = np.random.default_rng(seed)
    rows = random_table(seed, 240, classes)[["y", *FEATURES]]
    return rows.assign(part=random.choice(["q2", "Q1", "", None], 240), w=random.integers(0, 4, 240))


def part_of(rows, value):
    return rows[rows.part.isna() if pd.isna(value) else rows.part == value]


@pytest.fixture
def model(db):
    return db.fit(in_parts(0), "y", features=FEATURES, weight="w")


@pytest.mark.parametrize("weighted", [False, True])
def test_each_group_agrees_with_scikit_learn_and_scipy(model, weighted):
    rows = in_parts(1) if weighted else in_parts(1).drop(columns="w")
    groups = model.evaluate(rows, by="PART", costs=COSTS).groups
    assert groups.part[:3].tolist() == ["", "Q1", "q2"] and pd.isna(groups.part[3])
    scored = model.predict(rows, costs=COSTS).df()
    scored = scored.loc[scored.index.repeat(rows.w)] if weighted else scored
    for found in groups.to_dict("records"):
        own = part_of(scored, found["part"])
        hit, acts = own.y == "b", own.action == "act"
        expected = {
            "rows": len(own),
            "accuracy": metrics.accuracy_score(own.y, own.prediction),
            "log_loss": metrics.log_loss(hit, own.p_b),
            "auc": metrics.roc_auc_score(hit, own.log_odds),
            "ks": ks_2samp(own.log_odds[hit], own.log_odds[~hit], method="asymp").statistic,
            "mean_cost": np.where(acts, 1, 3 * hit).mean(),
            "predicted": own.p_b.mean(),
            "observed": hit.mean(),
            "share_act": acts.mean(),
        }
        assert {name: found[name] for name in expected} == approx(expected)


@pytest.mark.parametrize("classes", ["abc", "abcdefghijkl"])
def test_a_group_of_many_classes_is_judged_as_it_would_be_alone(db, classes):
    rows = in_parts(1).assign(y=np.resize(list(classes), 240))
    model, options = db.fit(rows, "y", features=FEATURES), {"top": 2, "reject_cost": 0.6}
    found = model.evaluate(rows, by="part", **options).groups.set_index("part").loc["q2"].to_dict()
    alone = model.evaluate(part_of(rows, "q2"), **options).metrics
    assert {name: found[name] for name in alone} == approx(alone) and "predicted" not in found


def test_a_group_of_one_class_has_no_ranking(model):
    groups = model.evaluate(in_parts(1), by="y").groups
    assert groups[["auc", "ks", "gini"]].isna().all(axis=None) and groups.observed.tolist() == [0, 1]


def test_rows_with_no_label_compete_for_a_capacity(model):
    rows = in_parts(1).drop(columns="w").assign(y=lambda frame: frame.y.where(frame.index % 2 == 0))
    options = {"costs": COSTS, "capacity": {"act": 5}, "per": "part"}
    scored = model.predict(rows, **options).df().dropna(subset="y")
    judged = model.evaluate(rows, by="part", **options)
    acts = (judged.groups.share_act * judged.groups.rows).tolist()
    assert acts == approx([(part_of(scored, value).action == "act").sum() for value in judged.groups.part])
    assert 0 < sum(acts) < 20 and judged.metrics["single_action"] == "wait"
    assert judged.predictions.df().dropna(subset="y").action.tolist() == scored.action.tolist()


@pytest.mark.parametrize("against", [False, True])
def test_a_group_drifts_as_it_would_alone(model, against):
    rows, options = in_parts(1), {"against": in_parts(2)} if against else {}
    found = model.drift(rows, by="part", **options)
    assert list(found) == ["part", "feature", "psi", "shift"]
    for value in ("", "q2", None):
        own = part_of(found, value).drop(columns="part").reset_index(drop=True)
        pd.testing.assert_frame_equal(own, model.drift(part_of(rows, value), **options))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("10, 9, NULL", [9, 10]),
        ("9007199254740993, 9007199254740992, NULL", [2**53, 2**53 + 1]),
        ("'inf'::DOUBLE, -0.0::DOUBLE, 0, 'nan', NULL", [0, np.inf]),
        ("1.5, 0.25, NULL", [0.25, 1.5]),
        ("true, false, NULL", [False, True]),
        ("'a' COLLATE nocase, 'A', NULL", ["A", "a"]),
        ("DATE '2024-02-01', DATE '2023-12-01', NULL", [pd.Timestamp("2023-12-01"), pd.Timestamp("2024-02-01")]),
        ("TIMESTAMPTZ '2024-01-01 01:00:00+01', NULL", [pd.Timestamp("2024-01-01", tz="UTC")]),
        ("'low'::ENUM('low', 'high'), NULL", ["low"]),
        ("NULL", []),
    ],
)
def test_groups_keep_their_type_and_order(db, weather, values, expected):
    model, rows = db.fit(weather, "y"), f"SELECT *, unnest([{values}]) AS g FROM weather"
    for found in (model.evaluate(rows, by="g").groups.g, model.drift(rows, by="g").g):
        assert found.tolist()[:-1] == expected and pd.isna(found.iloc[-1])


@pytest.mark.parametrize("name", ["group", "key", "weight", "value", "actual", "action", "x0", "a b"])
def test_a_name_that_the_queries_use_is_a_name_like_any_other(model, name):
    rows = in_parts(1).rename(columns={"part": name})
    sizes = rows.groupby(name, dropna=False).w.sum()
    assert model.evaluate(rows, by=name, costs=COSTS).groups.rows.tolist() == sizes.tolist()
    assert model.drift(rows, by=name)[name].nunique(dropna=False) == 4


@pytest.mark.parametrize(
    ("method", "by", "message"),
    [
        ("evaluate", "rows", "'rows' would clash.*Rename it"),
        ("drift", "shift", "'shift' would clash.*Rename it"),
        ("evaluate", "mnth", "by column 'mnth' is not in.*month"),
        ("drift", ["month", "sky"], "by must name one column"),
        ("evaluate", "tags", "by needs plain values"),
        ("evaluate", "i", "over 10,000 values.*Coarsen"),
        ("drift", "i", "over 10,000 values.*Coarsen"),
    ],
)
def test_a_column_that_cannot_make_groups(db, weather, method, by, message):
    rows = "SELECT *, 1 AS rows, 2 AS shift, 3 AS month, [4] AS tags FROM weather, range(10001) AS r(i)"
    with pytest.raises(sqlbayes.Error, match=message):
        getattr(db.fit(weather, "y"), method)(rows, by=by)
