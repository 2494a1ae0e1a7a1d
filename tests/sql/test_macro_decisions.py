"""Costs, multipliers and rejection. The rows of `fresh` are a keep with probability 2/3, 2/5 and 3/5."""

import pytest
from pytest import approx

LONG = "action, actual, cost"


def decide(sql, options):
    return sql(f"SELECT action, expected_cost, saving FROM bayes_predict('m', 'fresh', {options})")


@pytest.mark.parametrize(
    ("columns", "lines"),
    [
        (LONG, "('hold', 'keep', 0), ('hold', 'toss', 1), ('burn', 'keep', 4), ('burn', 'toss', -1)"),
        (LONG, "('hold', '*', 0), ('hold', 'toss', 1), ('burn', '*', 4), ('burn', 'toss', -1)"),
        ("Action, toss, keep", "('hold', 1, 0), ('burn', -1, 4)"),
    ],
    ids=["long", "wildcard", "wide"],
)
def test_the_action_of_least_expected_cost(sql, columns, lines):
    sql.table("c", columns, lines)
    assert decide(sql, "costs := 'c', reject_cost := 0.5") == [
        ("hold", approx(1 / 3), approx(1 / 6)),
        ("reject", 0.5, approx(0.1)),
        ("hold", approx(0.4), approx(0.1)),
    ]


def test_rejecting_must_be_strictly_cheaper(sql):
    found = decide(sql, "reject_cost := 1 / 3, reject_action := 'ask'")
    assert [action for action, *_ in found] == ["keep", "ask", "ask"]


def test_multiplied_costs_add_up_and_a_missing_multiplier_decides_nothing(sql):
    lines = "('hold', '*', 2, NULL), ('burn', 'toss', 0, NULL), "
    lines += "('burn', 'keep', 1, 'price'), ('burn', 'keep', 0.5, NULL)"
    sql.table("c", f"{LONG}, times", lines)
    assert decide(sql, "costs := 'c'") == [
        ("hold", 2, approx(10.5 * 2 / 3 - 2)),
        ("burn", approx(1.5 * 2 / 5), approx(1.4)),
        (None, None, None),
    ]


def test_a_view_follows_its_costs_and_fails_when_they_go_wrong(sql):
    sql.table("c", LONG, "('hold', '*', 1)")
    sql("CREATE VIEW v AS FROM bayes_predict('m', 'fresh', costs := 'c')")
    sql("INSERT INTO c VALUES ('sell', '*', 0)")
    assert sql("SELECT DISTINCT action FROM v") == [("sell",)]
    sql("INSERT INTO c VALUES ('burn', 'keep', 0)")
    assert "burn" in sql.refusal("v WHERE action = 'none such'")


def test_yes_and_no_name_boolean_classes(sql):
    sql.table("t", "y, x", "(true, 'a'), (true, 'a'), (false, 'a')")
    sql.table("c", "action, yes, no", "('call', 3, 6)")
    sql.fit("'t', 'y'")
    assert sql("SELECT DISTINCT expected_cost FROM bayes_predict('m', 't', costs := 'c')") == [(approx(4),)]


def test_mean_cost_is_what_the_actions_really_cost(sql):
    sql.table("c", "action, keep, toss", "('hold', 0, 1), ('burn', 4, -1)")
    sql.table("t", "y, colour, size", "('toss', 'red', 'L'), ('keep', 'blue', 'L'), (NULL, 'red', 'S')")
    call = "bayes_evaluate('m', 't', costs := 'c', reject_cost := 0.5)"
    assert sql(f"SELECT rows, accuracy, mean_cost FROM {call}") == [(2, 0, approx((1 + 0.5) / 2))]


def test_an_unseen_class_is_wrong_and_costs_what_the_wildcard_says(sql):
    sql.table("c", LONG, "('hold', '*', 7), ('hold', 'keep', 1)")
    sql.table("t", "y, colour, size", "('keep', 'red', 'L'), ('mend', 'red', 'L')")
    found = sql("SELECT accuracy, brier, mean_cost FROM bayes_evaluate('m', 't', costs := 'c')")
    assert found == [(0.5, approx((1 / 9 + (4 / 9 + 1 / 9 + 1) / 2) / 2), 4)]
