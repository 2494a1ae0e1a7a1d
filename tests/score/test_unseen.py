"""Scoring says when many values or labels are unknown to the model."""

import pandas as pd
import pytest

from sqlbayes import DataWarning


@pytest.fixture
def plans(db):
    return db.fit(pd.DataFrame({"plan": ["monthly", "yearly"] * 50, "y": ["yes", "no"] * 50}), "y")


@pytest.mark.parametrize("odd", ["MONTHLY", " monthly"])
def test_a_respelled_level_is_not_unseen(plans, odd):
    assert list(plans.predict(pd.DataFrame({"plan": [odd] * 50})).df().prediction) == ["yes"] * 50


def test_new_levels_are_named_even_if_they_come_late(plans):
    with pytest.warns(DataWarning, match=r"About \d+% .* holds 'weekly'"):
        plans.predict(pd.DataFrame({"plan": ["yearly"] * 3000 + ["weekly"] * 2000})).df()


def test_a_large_share_of_new_levels(plans):
    with pytest.warns(DataWarning, match="About 40% .* holds 'weekly'"):
        plans.predict(pd.DataFrame({"plan": ["yearly"] * 60 + ["weekly"] * 40})).df()


def test_a_few_new_levels_are_expected(plans):
    assert len(plans.predict(pd.DataFrame({"plan": ["yearly"] * 95 + ["weekly"] * 5})).df()) == 100


def test_unknown_labels_do_not_call_for_a_calibration(plans):
    with pytest.warns(DataWarning) as caught:
        plans.evaluate(pd.DataFrame({"plan": ["monthly", "yearly"] * 50, "y": ["left", "stayed"] * 50}))
    assert ["No label here is one that it knows" in str(warning.message) for warning in caught] == [True]
