"""Metrics by group, cut-offs and drift against reference rows, on every live engine."""

import pandas as pd
import pytest
from engine_cases import FEW, PLANS_LOOK_ALIKE, assert_same
from pytest import approx

pytestmark = [PLANS_LOOK_ALIKE, pytest.mark.filterwarnings("ignore:.*The model is overconfident")]
DAYS = "CASE part WHEN 0 THEN CAST('2024-02-01' AS DATE) WHEN 1 THEN CAST('2023-12-01' AS DATE) END"
DATED = f"SELECT *, CASE WHEN id > 40 THEN {DAYS} END AS value FROM labelled"


@pytest.fixture(scope="module")
def weighted(here):
    return here.fit(
        "labelled",
        "two",
        weight="w",
        frequencies=False,
        features=["x", "level", "body"],
        types={"body": "text"},
        ngrams=2,
    )


def test_dates_as_groups_with_weights_and_a_capacity(there, weighted, carried):
    options = {"by": "value", "reject_cost": 0.1, "capacity": {"reject": 5}, "per": "part"}
    found, expected = (model.evaluate(DATED, **options) for model in (carried(weighted, there), weighted))
    assert found.metrics == approx(expected.metrics, abs=1e-9)
    assert (found.intervals.low <= found.intervals.value).all() and len(found.intervals) == 5
    assert_same(found.groups, expected.groups, by=())
    assert found.groups.value[0] == pd.Timestamp("2023-12-01") and len(found.groups) == 3


def test_other_base_rates_and_a_paired_comparison(here, there, weighted, carried):
    options = {"priors": {False: 0.8, True: 0.2}, "reject_cost": 0.1}
    found, expected = (model.evaluate("labelled", **options) for model in (carried(weighted, there), weighted))
    assert found.metrics == approx(expected.metrics, abs=1e-9)
    twins = [carried(weighted, there), carried(weighted, there)]
    ranked = there.compare("labelled", "two", models=twins)
    assert ranked.behind_high.tolist() == approx([0, 0], abs=1e-9)


@pytest.mark.parametrize("by", ["level", "x_is_high"])
@pytest.mark.slow
def test_groups_of_three_classes_in_segments(here, there, carried, by):
    model, rows = (
        here.fit("labelled", "y", by="part", **FEW),
        "SELECT *, NULLIF(code, 0) > 12 AS x_is_high FROM labelled",
    )
    assert_same(*(each.evaluate(rows, by=by, top=2).groups for each in (carried(model, there), model)), by=())


@pytest.mark.slow
def test_drift_by_group_against_reference_rows(there, weighted, carried):
    against = "SELECT * FROM labelled WHERE id < 100"
    found, expected = (
        model.drift(DATED, by="value", against=against) for model in (carried(weighted, there), weighted)
    )
    assert_same(found, expected, by=("value", "feature"))


@pytest.mark.slow
def test_a_cards_cutoffs(here, there, carried):
    card = here.fit("labelled", "two", kind="scorecard", positive=True, pairs=0, **FEW)
    found, expected = (model.evaluate("labelled", by="code") for model in (carried(card, there), card))
    assert_same(found.cutoffs, expected.cutoffs, by=())
    assert_same(found.groups, expected.groups, by=())
