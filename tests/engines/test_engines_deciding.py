"""A capacity and the runners-up, on every engine and in every dialect."""

import pytest
from engine_cases import FEW, PLANS_LOOK_ALIKE, assert_same

import sqlbayes

pytestmark = PLANS_LOOK_ALIKE
ASKED = {"costs": "prices", "reject_cost": 0.9, "capacity": {"Wait": 3}, "per": "part", "top": 3, "keep": ["id"]}


@pytest.fixture(scope="module")
def fitted(here):
    return here.fit("labelled", "y", **FEW)


@pytest.fixture(scope="module")
def expected(fitted):
    rows = fitted.predict("fresh", **ASKED).df()
    assert (rows.action == "Wait").sum() == 6 and (rows.saving < 0).any()
    return rows


def test_a_result(there, fitted, carried, expected):
    assert_same(carried(fitted, there).predict("fresh", **ASKED).df(), expected)


def test_an_export_that_joins_the_costs(target, fitted, expected):
    found = target.query(fitted.export("fresh", dialect=target.dialect, **ASKED))
    named = ["id", "action", "expected_cost", "saving", "prediction_3", "confidence_2"]
    assert_same(found.rename(columns=str.lower)[named], expected[named])


def test_sqlite_must_be_told_what_to_keep(fitted):
    with pytest.raises(sqlbayes.Error, match="Set keep"):
        fitted.export("elsewhere", dialect="sqlite", reject_cost=0.1, capacity={"reject": 3})


def test_an_export_for_an_unseen_table_breaks_ties_without_the_label_or_the_order(target, here):
    if target.dialect in ("sqlite", "snowflake"):
        pytest.skip("SQLite must be told what to keep, and the emulator of Snowflake lacks OBJECT_DELETE")
    model, winners = here.fit("labelled", "two", features=["level"]), []
    query = model.export("tied", dialect=target.dialect, reject_cost=0, capacity={"reject": 10})
    for ids, label in [(range(40), True), (range(39, -1, -1), False)]:
        target.put("tied", {"id": list(ids), "level": ["same"] * 40, "two": [label] * 40})
        found = target.query(query).rename(columns=str.lower)
        winners.append(sorted(found.id[found.action == "reject"]))
        assert list(found)[:4] == ["id", "level", "two", "prediction"]
    assert winners[0] == winners[1] and len(winners[0]) == 10
