"""Each mistake is refused with its cause, even when the query only counts rows."""

import duckdb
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
        ("'odd', 'y', exclude := 'n', bins := {n: [2]}", "both exclude and bins"),
        ("'odd', 'y', exclude := 'n', types := {n: 'poisson'}", "both exclude and types"),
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


@pytest.mark.slow
@pytest.mark.parametrize(
    "call",
    [
        "bayes_fit('wide', 'y', exclude := 'x0', weight := 'x1')",
        "bayes_cross_validate('wide', 'y', folds := 'x0', \"by\" := 'x1')",
    ],
)
def test_one_column_too_many_is_refused(sql, call):
    columns = ", ".join(f"range AS x{i}" for i in range(5003))
    sql(f"CREATE TABLE wide AS SELECT range % 2 AS y, {columns} FROM range(4)")
    assert "at most 5,000 columns, but the source has 5,001" in sql.refusal(call)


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
        ("bayes_explain('SELECT * REPLACE (value * 3 AS value) FROM m', 'shirts')", "Upgrade"),
        ("bayes_explain('m', 'shirts', for_class := 'burn')", '"burn", which is not a class'),
        ("bayes_evaluate('m', 'fresh')", 'lacks the label "y"'),
        ("bayes_predict('m', 'fresh', keep := ['colour', 'weight'])", 'keep names "weight"'),
        ("bayes_predict('m', 'FROM fresh LIMIT 0', keep := ['', NULL])", "keep names"),
        ("bayes_explain('m', 'fresh', keep := 7)", 'keep names "7"'),
        ("bayes_explain('m', 'FROM fresh LIMIT 0', top := 'inf')", "top must"),
        ("bayes_predict('m', 'fresh', costs := 'shirts')", "The costs need the columns"),
        ("bayes_predict('m', 'fresh', costs := 'SELECT [1] AS action, 1 AS actual')", "The costs need the columns"),
        ("bayes_predict('m', 'fresh', costs := {keep: 1})", "costs must be text"),
        ("bayes_evaluate('m', 'shirts', costs := 5)", "costs must be text"),
        ("bayes_predict('m', '')", "source must be text"),
        ("bayes_predict('m', NULL)", "source is NULL"),
        ("bayes_predict(NULL, 'fresh')", "model is NULL"),
        ("bayes_predict('FROM m LIMIT 0', 'FROM fresh LIMIT 0')", "is not a model"),
        ("bayes_explain('FROM m LIMIT 0', 'fresh')", "is not a model"),
        ("bayes_evaluate('SELECT [1] AS statistic, {a: 1} AS value', 'shirts')", "is not a model"),
        ("bayes_predict('m', 'SELECT [colour] AS colour, size FROM fresh')", "VARCHAR[]"),
        ("bayes_points('shirts')", "is not a model"),
        ("bayes_points('m')", "Only a scorecard"),
        ("bayes_describe('shirts')", "is not a model"),
        ("bayes_describe('FROM m LIMIT 0')", "is not a model"),
        ("bayes_describe('SELECT * REPLACE (value * 3 AS value) FROM m')", "Upgrade"),
        ("bayes_drift('FROM m LIMIT 0', 'fresh')", "is not a model"),
        ("bayes_drift('m', 'SELECT size FROM fresh')", 'column "colour"'),
        ("bayes_drift('m', 'FROM fresh LIMIT 0')", "no rows"),
    ],
)
def test_scoring(sql, call, cause):
    assert cause in sql.refusal(call)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT colour FROM bayes_predict('m', 'fresh', reject_cost := 'high') LIMIT 1",
        "SELECT 1 FROM bayes_predict('m', 'fresh', costs := 'shirts') WHERE price > 100",
        "SELECT term FROM bayes_explain('m', 'fresh', top := -1) WHERE row = 9",
        "SELECT EXISTS (FROM bayes_evaluate('m', 'fresh'))",
        "SELECT feature FROM bayes_drift('m', 'FROM fresh LIMIT 0') WHERE feature = 'other' LIMIT 1",
        "SELECT bin FROM bayes_points('m') WHERE points > 0 LIMIT 1",
        "SELECT note FROM bayes_describe('fresh') WHERE note IS NOT NULL",
    ],
)
def test_no_choice_of_columns_or_rows_hides_a_mistake(sql, query):
    with pytest.raises(duckdb.Error, match=r"Error: sqlbayes: "):
        sql(query)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("('burn', 'keep', 1, NULL)", 'no line for the action "burn" and the class "toss"'),
        ("('burn', '*', 1, NULL), ('burn', '*', 2, NULL)", 'more than one line for the action "burn"'),
        ("('burn', '*', NULL, NULL)", "finite number"),
        ("('burn', '*', 1, NULL), ('burn', 'kept', 1, NULL)", '"kept", which is not a class'),
        ("('burn', '*', 1, 'colour')", '"colour", which is not a numeric column'),
        ("('burn', '*', 1, NULL), ('burn', 'keep', 1, 'price')", "lack their fixed cost"),
    ],
)
def test_costs(sql, lines, cause):
    sql.table("c", "action, actual, cost, times", lines)
    assert cause in sql.refusal("bayes_predict('m', 'fresh', costs := 'c')")


def test_a_model_sealed_by_its_rows_alone_is_used_unless_cut_short(sql):
    sql("UPDATE m SET text = 'rows' WHERE statistic = 'checksum'")
    assert sql("SELECT prediction FROM bayes_predict('m', 'fresh') LIMIT 1") == [("keep",)]
    sql("DELETE FROM m WHERE level = 'red'")
    assert "cut short" in sql.refusal("bayes_predict('m', 'fresh')")
