"""Each mistake is refused with its cause, even when the query only counts rows."""

import pytest

ODD = """
CREATE TABLE odd AS FROM (VALUES
    ('a', 1, 'x', -1, 'inf'::DOUBLE, 7, [1]), ('a', 2, '2', 1, 1, 7, [1]), ('b', 3, '3', 1, 1, 8, [1]),
    ('b', 5, '4', 1, 1, 9, [1])
) AS v(y, n, word, negative, endless, flat, nest)
"""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("'odd', 'label'", 'no column "label"'),
        ("'odd', 'y', kind := 'forest'", '"forest"'),
        ("'odd', 'y', exclude := ['nope']", 'no column "nope"'),
        ("'odd', 'y', features := ['n', 'y']", "both target and features"),
        ("'odd', 'y', features := ['nest']", "INTEGER[]"),
        ("'odd', 'y', types := {n: 'normal'}", '"normal"'),
        ("'odd', 'y', smoothing := -1", "smoothing"),
        ("'odd', 'y', bins := {n: [2, 1]}", "increase"),
        ("'odd', 'y', features := 'n', priors := {a: 0.5, c: 0.5}", '"c", which is not a class'),
        ("'odd', 'y', weight := 'negative'", 'weight "negative"'),
        ("'odd', 'y'", '"endless" holds an infinity'),
        ("'odd', 'y', features := 'word', types := {word: 'gaussian'}, kind := 'lda'", '"x", which is not a number'),
        ("'odd', 'y', features := 'n', types := {n: 'bernoulli'}", "not yes or no"),
        ("'odd', 'y', features := 'negative', types := {negative: 'poisson'}", "negative: -1"),
        ("'odd', 'y', features := ['n', 'flat'], kind := 'qda'", 'class "a" is singular'),
        ("'FROM odd LIMIT 2', 'y'", "only one class"),
        ("'FROM odd LIMIT 0', 'y'", "no rows"),
        ("'SELECT y FROM odd', 'y'", "no column to use"),
        ("'SELECT range AS y, 1 AS x FROM range(2001)', 'y'", "2001 classes"),
    ],
)
def test_fit(sql, arguments, cause):
    sql(ODD)
    assert cause in sql.refusal(f"bayes_fit({arguments})")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("bayes_predict('shirts', 'm')", '"shirts" is not a model'),
        ("bayes_predict('m', 'SELECT colour FROM shirts LIMIT 0')", 'column "size"'),
        ("bayes_predict('m', 'SELECT *, 1 AS Action FROM shirts')", "prefix"),
        ("bayes_predict('m', 'shirts', reject_cost := 1, reject_action := 'keep')", "reject_action"),
        (
            "bayes_predict('SELECT * REPLACE (value + 1e-9 AS value) FROM m WHERE statistic <> ''format'' "
            "UNION ALL FROM m WHERE statistic = ''format''', 'shirts')",
            "checksum",
        ),
        ("bayes_explain('SELECT * REPLACE (value * 2 AS value) FROM m', 'shirts')", "Upgrade"),
        ("bayes_explain('m', 'shirts', for_class := 'burn')", '"burn", which is not a class'),
        ("bayes_evaluate('m', 'fresh')", 'lacks the label "y"'),
    ],
)
def test_scoring(sql, call, cause):
    assert cause in sql.refusal(call)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("('burn', 'keep', 1, NULL)", 'no line of "burn" for the class "toss"'),
        ("('burn', '*', 1, NULL), ('burn', '*', 2, NULL)", 'repeat the line of "burn"'),
        ("('burn', '*', NULL, NULL)", "finite number"),
        ("('burn', '*', 1, NULL), ('burn', 'kept', 1, NULL)", '"kept", which is not a class'),
        ("('burn', '*', 1, 'colour')", '"colour", which is not a numeric column'),
        ("('burn', '*', 1, NULL), ('burn', 'keep', 1, 'price')", "lack their fixed cost"),
    ],
)
def test_costs(sql, lines, cause):
    sql.table("c", "action, actual, cost, times", lines)
    assert cause in sql.refusal("bayes_predict('m', 'fresh', costs := 'c')")
