"""The macros against sums done on paper."""

from math import inf, log

import pytest
from pytest import approx

TICKETS = "('bill', 'Refund, refund invoice'), ('bill', 'invoice late'), ('tech', 'crash login')"


def chances(sql, source, of):
    return [p for (p,) in sql(f"SELECT probabilities['{of}'] FROM bayes_predict('m', {source})")]


def test_levels_are_smoothed_and_unseen_ones_add_nothing(sql):
    # A red L: 3/5 · 3/6 · 2/5 against 2/5 · 1/5 · 3/4.
    assert sql("SELECT colour, prediction, confidence, log_odds, action FROM bayes_predict('m', 'fresh')") == [
        ("red", "keep", approx(2 / 3), approx(-log(2)), "keep"),
        ("blue", "toss", approx(3 / 5), approx(log(3 / 2)), "toss"),
        ("pink", "keep", approx(3 / 5), approx(log(2 / 3)), "keep"),
    ]


def test_given_priors_and_the_positive_class(sql):
    sql.fit("'shirts', 'y', priors := {keep: 0.2, toss: 0.8}, positive := 'keep', features := 'size'")
    assert sql("SELECT log_odds FROM bayes_predict('m', 'fresh') LIMIT 1") == [(approx(log(0.2 * 0.4 / 0.6)),)]


def test_without_smoothing_a_level_rules_a_class_out(sql):
    sql.fit("'shirts', 'y', smoothing := 0")
    sql.table("t", "colour, size", "('red', 'L'), ('green', 'S')")
    assert sql("SELECT prediction, confidence, log_odds, action FROM bayes_predict('m', 't')") == [
        ("keep", 1, -inf, "keep"),
        (None, None, None, None),
    ]


def test_a_tie_goes_to_the_first_class_and_numbers_sort_by_value(sql):
    sql.table("t", "y, x", "(10, 'a'), (9, 'a')")
    sql.fit("'t', 'y'")
    assert sql("SELECT DISTINCT prediction, confidence FROM bayes_predict('m', 't')") == [("9", 0.5)]


def test_a_variance_of_zero_is_replaced_and_an_offset_costs_no_digits(sql):
    sql.table(
        "t", "y, x, same", "('a', 1e12 + 1, 0.1), ('a', 1e12 + 3, 0.1), ('b', 1e12 + 6, 0.1), ('b', 1e12 + 6, 0.1)"
    )
    sql.fit("'t', 'y'")
    found = sql("SELECT value FROM m WHERE statistic = 'variance' ORDER BY feature, class")
    assert found == [(0,), (0,), (approx(1),), (approx(4.5 / 3),)]


def test_poisson_and_binned(sql):
    sql.table("t", "y, calls, age", "('a', 0, 10), ('a', 1, 20), ('b', 5, 30), ('b', 2, 20)")
    sql.fit("'t', 'y', types := {calls: 'poisson'}, bins := {age: [20, 25]}")
    found = sql("SELECT log_odds FROM bayes_predict('m', 'SELECT unnest([2, -1]) AS calls, unnest([25, 20]) AS age')")
    assert found == [(approx(2 * log(4 / 1) - (4 - 1) + log(2 / 1)),), (approx(0),)]


def test_equal_values_share_a_quantile_bin(sql):
    sql("CREATE TABLE t AS SELECT i % 2 AS y, greatest(i, 6) AS x FROM range(1, 11) AS r(i)")
    sql.fit("'t', 'y', types := {x: 'binned'}, bins := 4")
    # The middles of the values 6 to 10 lie at 3, 6.5, 7.5, 8.5 and 9.5 of 10 rows: bins 1, 2, 3, 3 and 3.
    assert sql("SELECT level, value FROM m WHERE statistic = 'edge' ORDER BY 1") == [("1", 7), ("2", 8)]


def test_words_are_explained_one_by_one(sql):
    sql.table("t", "y, body", TICKETS)
    sql.fit("'t', 'y', types := {body: 'text'}")
    # Five words are known. bill wrote 5 and tech 2.
    assert sql("SELECT term, value, evidence FROM bayes_explain('m', $$SELECT 'REFUND refund crash' AS body$$)") == [
        ("(prior)", None, approx(log(1 / 2))),
        ("body", "crash", approx(log((2 / 7) / (1 / 10)))),
        ("body", "refund", approx(2 * log((1 / 7) / (3 / 10)))),
    ]


def test_an_absent_word_is_evidence(sql):
    sql.table("t", "y, body", TICKETS)
    sql.fit("'t', 'y', types := {body: 'word_presence'}, vocabulary := ['Invoice', 'crash']")
    found = dict(sql("SELECT term, evidence FROM bayes_explain('m', $$SELECT 'crash crash' AS body$$)"))
    assert found == approx(
        {"(prior)": log(1 / 2), "body": log((2 / 3) / (1 / 4)), "(absent words)": log((2 / 3) / (1 / 4))}
    )


def test_top_sums_the_rest_and_either_class_can_be_the_subject(sql):
    call = "bayes_explain('m', 'fresh', keep := ['price'], top := 1, for_class := 'keep')"
    assert sql(f"FROM {call} WHERE row = 1") == [
        (1, 10, "(prior)", None, approx(log(3 / 2))),
        (1, 10, "colour", "red", approx(log((3 / 6) / (1 / 5)))),
        (1, 10, "(other)", None, approx(log((2 / 5) / (3 / 4)))),
    ]


def test_a_missing_value_has_a_line_without_evidence(sql):
    assert sql("SELECT term, value, evidence FROM bayes_explain('m', 'fresh') WHERE row = 3")[1:] == [
        ("colour", "pink", 0),
        ("size", None, 0),
    ]


def test_lda_drops_a_redundant_column_and_scores_gaps_by_the_diagonal(sql):
    sql.table("t", "y, x, twice, z", "('a', 1, 2, 1), ('a', 3, 6, 1), ('a', 2, 4, 4), ('b', 5, 10, 0), ('b', 7, 14, 2)")
    sql.fit("'t', 'y', kind := 'lda'")
    assert sql("SELECT feature FROM m WHERE statistic = 'used' AND value = 0") == [("twice",)]
    # The pooled variance of x is 4/5, and its means are 2 and 6.
    found = sql("SELECT log_odds FROM bayes_predict('m', 'SELECT 5 AS x, 99 AS twice, NULL AS z')")
    assert found == [(approx(log(2 / 3) + (9 - 1) / (2 * 0.8)),)]


@pytest.mark.slow
def test_levels_match_by_value_across_types(sql):
    sql.table("t", "y, grade, member", "('a', 1, 'yes'), ('a', 1, 'yes'), ('b', 2, 'no'), ('b', 2, 'no')")
    sql.fit("'t', 'y', types := {grade: 'categorical'}")
    for row in ["1.0 AS GRADE, true AS Member", "'1.0' AS grade, 'yes' AS member"]:
        assert chances(sql, f"$$SELECT {row}$$", "a") == approx([9 / 10])


@pytest.mark.slow
def test_other_base_rates_move_the_odds_by_bayes_rule(sql):
    """A red L is a toss with odds of 1/2 under the model's prior odds of 2/3."""
    chance = "SELECT probability FROM bayes_predict('m', 'FROM fresh LIMIT 1', priors := {})"
    assert sql(chance.format("NULL")) == [(approx(1 / 3),)]
    assert sql(chance.format("'uniform'")) == [(approx(3 / 7),)]
    assert sql(chance.format("{keep: 0.2, toss: 0.8}")) == [(approx(3 / 4),)]
    assert "sum to 1" in sql.refusal("bayes_predict('m', 'fresh', priors := {keep: 0.2, toss: 0.2})")
    assert '"toss" exactly one' in sql.refusal("bayes_predict('m', 'fresh', priors := {keep: 1})")


@pytest.mark.parametrize("kind", ["lda", "qda"])
def test_only_the_block_loses_a_row_with_a_gap(sql, kind):
    sql.table("t", "y, x", "('a', 1.0), ('a', 3), ('b', 5), ('b', 8), ('b', NULL), ('c', NULL)")
    sql.fit(f"'t', 'y', kind := '{kind}'")
    priors = sql("SELECT value FROM m WHERE statistic = 'prior' ORDER BY class")
    assert [prior for (prior,) in priors] == approx([2 / 6, 3 / 6, 1 / 6])
