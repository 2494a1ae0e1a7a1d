"""No collation and no setting changes what a macro gives."""

import re

import duckdb
import pytest
from pandas.testing import assert_frame_equal

# Levels, classes, words and actions differ only by case or accent. Some numbers tie, and some divide by zero.
TABLES = """
CREATE TABLE t (id INTEGER, shop {text}, body {text}, x DOUBLE, n INTEGER, flat INTEGER, seen TIMESTAMPTZ, y {text});
INSERT INTO t
SELECT i, ['a', 'A', 'á', 'b', NULL][1 + (i + i % 3 % 2) % 5], ['e é', 'é x', 'e', NULL][1 + i % 7 % 4],
    nullif(i % 11 + i % 3 % 2 * 4, 3) / 2, i % 4, 1, to_timestamp(1.7e9 + i % 3 * 8e4), ['k', 'K'][1 + i % 3 % 2]
FROM range(120) AS r(i);
CREATE TABLE c (action {text}, actual {text}, cost DOUBLE);
INSERT INTO c VALUES ('go', 'k', 0), ('go', 'K', 1), ('GO', 'k', 2), ('GO', 'K', 0), ('gó', '*', 0.4);
CREATE VIEW early AS FROM t WHERE id < 80;
CREATE VIEW late AS FROM t WHERE id >= 80;
"""
MODEL = """
CREATE TABLE {name} (statistic {text}, feature {text}, level {text}, feature2 {text}, level2 {text}, class {text},
    value DOUBLE, text {text});
INSERT INTO {name} BY NAME FROM {call}
"""
COLUMNS = "'y', exclude := ['id'], types := {body: 'text', seen: 'categorical', n: 'binned'}, positive := 'K'"
MODELS = {
    "counted": f"bayes_fit('early', {COLUMNS}, kind := 'lda', smoothing := 0.5, priors := MAP {{'k': 0.4, 'K': 0.6}})",
    "calibrated": f"bayes_fit('early', {COLUMNS}, kind := 'naive_bayes', calibrate := true)",
    "blend": f"bayes_fit('t', {COLUMNS}, entity := 'id')",
    "smaller": "bayes_forget('blend', 'late')",
    "logistic": f"bayes_fit('early', {COLUMNS}, kind := 'logistic')",
    "card": f"bayes_fit('t', {COLUMNS}, kind := 'scorecard')",
    "updated": "bayes_update('counted', 'late', batch := 'late')",
    "forgotten": "bayes_forget('updated', 'FROM early WHERE id < 10')",
    "merged": "bayes_merge('counted', 'updated')",
}
USES = [
    "bayes_predict('counted', 'FROM late ORDER BY id ASC', costs := 'c', reject_cost := 0.3, keep := ['id'])",
    "bayes_predict('blend', 'SELECT * REPLACE (upper(shop) AS shop) FROM late ORDER BY id ASC', keep := 'id')",
    "bayes_explain('card', 'FROM late ORDER BY id ASC', top := 2, for_class := 'k')",
    "bayes_evaluate('logistic', 'late', costs := 'c')",
    f"bayes_cross_validate('t', {COLUMNS}, folds := 3)",
    "bayes_points('card')",
    "bayes_cutoffs('card', 'late')",
    "bayes_drift('counted', 'late')",
    "bayes_describe('logistic')",
]
SETTINGS = {
    "collation": "SET default_collation = 'nocase.noaccent'",
    "order": "SET default_order = 'desc'; SET default_null_order = 'nulls_first'",
    "arithmetic": "SET integer_division = true; SET ieee_floating_point_ops = false",
    "time": "SET TimeZone = 'Asia/Kolkata'; SET Calendar = 'japanese'; SET disable_timestamptz_casts = true",
    "others": """
        SET preserve_insertion_order = false; SET preserve_identifier_case = false; SET threads = 1;
        SET scalar_subquery_error_on_multiple_rows = false; SET order_by_non_integer_literal = true;
        SET enable_external_access = false; SET autoload_known_extensions = false
    """,
}


def answers(macro_script, setting="", text="VARCHAR"):
    with duckdb.connect() as connection:
        connection.execute(macro_script + TABLES.format(text=text) + setting)
        found = {}
        for name, call in MODELS.items():
            connection.execute(MODEL.format(name=name, call=call, text=text))
            rows = connection.sql(f"FROM {name} WHERE statistic NOT IN ('fitted_at', 'checksum')").df()
            found[name] = rows.sort_values(list(rows.columns[:6]), ignore_index=True)
        for call in USES:
            found[call] = connection.sql(f"FROM {call}").df().drop(columns="probabilities", errors="ignore")
        return found


@pytest.fixture(scope="module")
def by_default(macro_script):
    return answers(macro_script)


def assert_same(found, expected):
    for name in expected:
        assert_frame_equal(found[name], expected[name], rtol=1e-6, atol=1e-7, obj=name)


def test_every_macro_is_tried(macro_script):
    tried = {call.split("(")[0] for call in [*MODELS.values(), *USES]}
    assert tried == set(re.findall(r"MACRO (\w+)", macro_script))


def test_lookalikes_are_apart_by_default(by_default):
    model, decisions = by_default["counted"], by_default[USES[0]]
    levels = model[model.statistic == "log_probability"].groupby("feature")["level"].agg(set)
    assert (levels["shop"], levels["body"]) == ({"a", "A", "á", "b"}, {"e", "é", "x"})
    assert "2023-11-14 22:13:20+00" in levels["seen"]
    assert set(decisions.prediction) == {"k", "K"}
    assert {"go", "GO"} <= set(decisions.action)


@pytest.mark.slow
@pytest.mark.parametrize("name", SETTINGS)
def test_a_setting(macro_script, by_default, name):
    assert_same(answers(macro_script, SETTINGS[name]), by_default)


@pytest.mark.slow
def test_a_collation_of_every_column(macro_script, by_default):
    assert_same(answers(macro_script, text="VARCHAR COLLATE NOCASE.NOACCENT"), by_default)


@pytest.mark.parametrize(
    ("call", "column"),
    [
        ("bayes_fit('shirts', 'y')", "class"),
        ("bayes_predict('m', 'shirts')", "prediction"),
        ("bayes_predict('m', 'shirts')", "action"),
        ("bayes_explain('m', 'SELECT y AS colour, size FROM shirts')", "value"),
    ],
)
def test_a_result_joins_a_collated_column(sql, call, column):
    sql("CREATE TABLE loose (word VARCHAR COLLATE NOCASE); INSERT INTO loose VALUES ('KEEP')")
    assert sql(f"SELECT DISTINCT word FROM {call} JOIN loose ON word = {column}") == [("KEEP",)]
