"""Repeated identifiers, gaps before forward folds, the order of periods, and leaks."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import sqlbayes

pytestmark = pytest.mark.filterwarnings("ignore:The model is overconfident", "ignore:.*worse than its priors")


def visits(customers=200, each=8):
    """Nothing predicts the label, but each customer keeps one label, income and street."""
    random = np.random.default_rng(0)
    own = {"income": random.normal(size=customers), "street": [f"s{n}" for n in random.integers(3_000, size=customers)]}
    rows = pd.DataFrame({"customer_id": 3 * np.arange(customers), **own, "y": random.random(customers) < 0.3})
    return rows.loc[rows.index.repeat(each)].reset_index(drop=True)


def test_a_repeated_identifier_is_the_entity_and_stays_in_one_fold(db):
    with pytest.warns(sqlbayes.DataWarning, match="'customer_id' repeats"):
        judged = db.cross_validate(visits(), "y")
    assert judged.metrics["auc"] < 0.62
    assert judged.predictions.df().groupby("customer_id").fold.nunique().max() == 1


@pytest.mark.slow
@pytest.mark.defaults
def test_the_blend_does_not_memorise_a_named_entity(db, con):
    rows = visits().rename(columns={"customer_id": "who"})
    model = db.fit(rows, "y", entity="who", name="m")
    assert list(model.features) == ["income", "street"]
    strangers = rows.assign(income=rows.income[::-1].to_numpy(), street=rows.street[::-1].to_numpy())
    metrics = model.evaluate(strangers).metrics
    assert metrics["log_loss"] < 1.04 * metrics["baseline_log_loss"]
    assert model.evaluate(rows).metrics["auc"] < 0.9  # A model that knew its customers would reach 1.
    assert con.sql("SELECT text FROM m WHERE level = 'entity'").fetchall() == [("who",)]


def test_the_entity_of_orders_is_their_customer(db):
    rows = visits().assign(order_id=lambda d: d.index // 2, productKey=lambda d: d.index % 130)
    with pytest.warns(sqlbayes.DataWarning) as caught:
        model = db.fit(rows, "y", features=None)
    said = " ".join(str(warning.message) for warning in caught)
    assert "'customer_id' repeats" in said and "Left out 'order_id'" in said and "productKey" in said
    assert list(model.features) == ["income", "street"]


def test_an_identifier_can_still_be_asked_for_or_turned_off(db, con):
    assert "customer_id" in db.fit(visits(), "y", types={"customer_id": "categorical"}).features
    db.fit(visits(), "y", entity=False, exclude=["customer_id"], name="m")
    assert not con.sql("FROM m WHERE level = 'entity'").fetchall()
    assert "shop_id" in db.fit(visits(50).rename(columns={"customer_id": "shop_id"}), "y").features


def by_period(periods):
    """The first period has 4 rows, and each later one twice as many."""
    labels = [period for place, period in enumerate(periods) for _ in range(4 << place)]
    return pd.DataFrame({"period": labels, "x": list("uv" * (len(labels) // 2)), "y": list("ab" * (len(labels) // 2))})


def test_a_gap_leaves_out_the_periods_before(db):
    rows = by_period(range(4))
    judged = db.cross_validate(rows, "y", folds="period", forward=True, gap=1)
    # The first period alone gives (2 + 1) / (2 + 2), and the first two (6 + 1) / (6 + 2).
    assert list(judged.groups.period) == [2, 3] and list(judged.groups.log_loss) == approx(-np.log([3 / 4, 7 / 8]))
    with pytest.raises(sqlbayes.Error, match="needs forward"):
        db.cross_validate(rows, "y", folds="period", gap=1)
    with pytest.raises(sqlbayes.Error, match="none of the 4 periods"):
        db.cross_validate(rows, "y", folds="period", forward=True, gap=3)


@pytest.mark.parametrize(
    "periods",
    [
        ["11/25", "12/25", "01/26"],
        ["Q3 FY25", "Q4 FY25", "Q1 FY26"],
        ["1125", "1225", "0126"],
        ["11.25", "12.25", "01.26"],
        ["winter", "spring", "summer"],
        ["Mon", "Tue", "Fri"],
    ],
)
def test_periods_of_unclear_order_are_refused_unless_it_is_declared(db, periods):
    rows = by_period(periods)
    with pytest.raises(sqlbayes.Error, match="cannot tell the order"):
        db.cross_validate(rows, "y", folds="period", forward=True)
    declared = rows.assign(period=pd.Categorical(rows.period, periods, ordered=True))
    assert db.cross_validate(declared, "y", folds="period", forward=True).metrics["rows"] == 8 + 16


@pytest.mark.parametrize(
    "periods", [["week 9", "week 10", "week 11"], ["2025-Q4", "2026-Q1", "2026-Q2"], ["2026.9", "2026.10", "2026.11"]]
)
@pytest.mark.parametrize("dtype", [object, "category"])
def test_periods_of_clear_order_follow_the_calendar(db, periods, dtype):
    rows = by_period(periods).astype({"period": dtype})
    assert db.cross_validate(rows, "y", folds="period", forward=True).metrics["rows"] == 8 + 16


@pytest.mark.filterwarnings("error:Possible leak")
@pytest.mark.parametrize("kind", ["blend", "naive_bayes"])
def test_a_leak_is_named_and_a_strong_column_is_not(db, kind):
    random = np.random.default_rng(0)
    y = random.random(1_000) < 0.3
    rows = pd.DataFrame({"strong": random.normal(2.0 * y), "name": [f"n {i // 2}" for i in range(1_000)], "y": y})
    leaks = {
        "refund": np.where(y, random.normal(size=1_000), np.nan),
        "days": random.normal(9.0 * y),
        "state": np.where(y, "gone", "here"),
    }
    with pytest.warns(sqlbayes.DataWarning, match="Possible leak: 'refund', 'days',? (and )?'state' alone"):
        db.fit(rows.assign(**leaks), "y", kind=kind, types={"name": "categorical"})


def test_an_entity_changes_no_count(db, con):
    rows = visits(60, 3).astype({"y": "boolean"})
    rows.loc[:4, "y"] = None
    with pytest.warns(sqlbayes.DataWarning, match="5 rows with no label"):
        db.fit(rows, "y", kind="blend", name="grouped", entity="customer_id")
        db.fit(rows, "y", kind="blend", name="plain", entity=False, exclude=["customer_id"])
    counted = "statistic IN ('count', 'bin_count', 'block_sum', 'block_product', 'mean', 'histogram', 'unlabelled')"
    grouped, plain = (
        con.sql(f"SELECT statistic, feature, level, class, value FROM {name} WHERE {counted} ORDER BY ALL").df()
        for name in ("grouped", "plain")
    )
    assert grouped.statistic.nunique() == 7
    pd.testing.assert_frame_equal(grouped, plain)
