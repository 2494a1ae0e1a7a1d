"""A capacity, and the runners-up. The weather model gives P(walk) = 32/39 in sun, 16/37 in rain and 4/11 in fog."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import sqlbayes

# An umbrella costs 1. Without one, a walker costs 4.
COSTS = {"lend": {"*": 1}, "none": {"stay": 0, "walk": 4}}
RISK = {"sun": 4 * 32 / 39, "rain": 4 * 16 / 37, "fog": 4 * 4 / 11}


@pytest.fixture(params=["written", "joined"])
def decided(request, con, model, make):
    """The decisions of a result that is read now, and of a view that joins the cost table."""

    def decide(source, costs, **options):
        lines = ", ".join(f"('{a}', '{k}', {cost})" for a, own in costs.items() for k, cost in own.items())
        result = model.predict(source, costs=make("prices(action, actual, cost)", lines), **options)
        if request.param == "joined":
            result.to_view("v", replace=True)
        return (con.sql("FROM v") if request.param == "joined" else result).df().sort_values("id")

    return decide


def test_the_rows_that_gain_most_get_the_action(decided):
    found = decided("days", COSTS, capacity={"lend": 2})
    assert list(found.action) == ["lend", "lend", "none"]
    assert list(found.expected_cost) == approx([1, 1, RISK["fog"]])
    assert list(found.saving) == approx([RISK["sun"] - 1, RISK["rain"] - 1, 1 - RISK["fog"]])
    assert set(decided("days", COSTS, capacity={"lend": 0}).action) == {"none"}


def test_a_row_that_gains_nothing_does_not_get_it(decided):
    found = decided("days", {"a": {"*": 1}, "b": {"*": 1}}, capacity={"a": 10})
    assert (set(found.action), set(found.saving)) == ({"b"}, {0})


def test_each_group_has_its_own_capacity(decided, con):
    con.execute("CREATE TABLE shops (id INT, sky VARCHAR, shop VARCHAR COLLATE NOCASE)")
    con.execute("""INSERT INTO shops VALUES
        (1, 'fog', 'a'), (2, 'sun', 'a'), (3, 'rain', 'A'), (4, 'fog', 'A'), (5, 'fog', NULL), (6, 'rain', NULL)""")
    found = decided("shops", COSTS, capacity={"lend": 1}, per="shop")
    assert list(found.id[found.action == "lend"]) == [2, 3, 6]


@pytest.mark.parametrize("seed", range(3))
def test_any_costs_against_a_sort(decided, con, seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"id": range(40), "sky": random.choice(list(RISK), 40), "day": random.integers(0, 3, 40)})
    con.from_df(rows).create("many")
    prices = random.uniform(0, 1, (4, 2)) - [[0.5], [0], [0], [0]]
    costs = {action: {"stay": stay, "walk": walk} for action, (stay, walk) in zip("cabd", prices, strict=True)}
    walk = rows.sky.map(RISK).to_numpy() / 4
    risks = np.c_[1 - walk, walk] @ prices.T
    gain = pd.Series(risks[:, 1:].min(axis=1) - risks[:, 0])
    best = (gain > 0) & (gain.groupby(rows.day).rank(method="first", ascending=False) <= 4)
    found = decided("many", costs, capacity={"c": 4}, per="day")
    given = (found.action == "c").to_numpy()
    assert sorted(zip(rows.day[given], gain[given], strict=True)) == sorted(
        zip(rows.day[best], gain[best], strict=True)
    )
    expected = np.where(given, 0, 1 + risks[:, 1:].argmin(axis=1))
    assert list(found.action) == ["cabd"[a] for a in expected]
    assert list(found.expected_cost) == approx(risks[range(40), expected])


TIED = "SELECT i AS id, 'sun' AS sky, IF(i < 100, 'walk', 'stay') AS y FROM range(200) AS r(i)"


def test_neither_the_order_of_the_rows_nor_their_label_wins_a_tie(decided, con):
    winners = []
    for rows in (TIED, f"{TIED} ORDER BY id DESC", f"SELECT * REPLACE ('stay' AS y) FROM ({TIED})"):
        con.execute(f"CREATE OR REPLACE TABLE tied AS {rows}")
        winners.append(list(decided("tied", COSTS, capacity={"lend": 50}).query("action == 'lend'").id))
    assert winners[0] == winners[1] == winners[2]
    assert len(winners[0]) == 50 and 15 <= sum(winner < 100 for winner in winners[0]) <= 35


def test_rows_that_differ_only_in_their_label_are_drawn_fairly(model):
    found = model.predict(f"SELECT sky, y FROM ({TIED})", costs=COSTS, capacity={"lend": 50}).df()
    assert 15 <= ((found.action == "lend") & (found.y == "walk")).sum() <= 35


def test_the_reject_action_may_be_the_limited_one(model):
    found = model.predict("days", reject_cost=0.1, capacity={"reject": 1}).df()
    assert list(found.action) == ["walk", "reject", "stay"]  # Rain is the most doubtful.


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": COSTS, "capacity": {"lent": 1}}, "lent., which the costs lack.*'lend'"),
        ({"costs": COSTS, "capacity": {"lend": -1}}, "capacity of 'lend' must be a whole number of at least 0"),
        ({"costs": COSTS, "capacity": {"lend": 1, "none": 1}}, "one action"),
        ({"costs": COSTS, "capacity": 5}, "one action"),
        ({"costs": COSTS, "per": "id"}, "Give one too"),
        ({"costs": COSTS, "capacity": {"lend": 1}, "per": "week"}, "week"),
        ({"costs": {"lend": {"*": 1}}, "capacity": {"lend": 1}}, "no action but .lend"),
        ({"capacity": {"lend": 1}}, "Give costs or reject_cost"),
        ({"top": 3}, "only 2 classes"),
        ({"top": 0}, "at least 1"),
    ],
)
def test_mistakes(model, options, message):
    with pytest.raises(sqlbayes.Error, match=message):
        model.predict("days", **options)


@pytest.mark.parametrize(("deleted", "message"), [("lend", "which the costs lack"), ("none", "no action but")])
def test_a_view_fails_once_its_costs_lose_an_action_that_it_needs(con, model, make, deleted, message):
    costs = make("prices(action, actual, cost)", "('lend', '*', 1), ('none', '*', 2)")
    model.predict("days", costs=costs, capacity={"lend": 1}).to_view("v")
    con.execute("DELETE FROM prices WHERE action = ?", [deleted])
    with pytest.raises(Exception, match=message):
        con.sql("FROM v").fetchall()


def test_the_runners_up_come_in_order_and_a_tie_goes_to_the_first(db):
    rows = pd.DataFrame({"y": list("abbbcdd"), "x": "same"})
    found = db.fit(rows, "y").predict(rows[:1], top=4, keep=[], prefix="_").df().iloc[0]
    assert list(found.index[-6:]) == [f"_{name}_{k}" for k in (2, 3, 4) for name in ("prediction", "confidence")]
    assert list(found.iloc[-6::2]) == ["d", "a", "c"]
    assert list(found.iloc[-5::2]) == approx([2 / 7, 1 / 7, 1 / 7])
