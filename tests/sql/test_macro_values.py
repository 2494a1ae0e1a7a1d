"""How the macros read a cell: marks in files, numbers in text, wide decimals and zoned times."""

import math
import re

import duckdb
import numpy as np
import pytest
from pytest import approx

import sqlbayes


def types_of(sql):
    return dict(sql("SELECT feature, text FROM m WHERE statistic = 'type'"))


def odds(sql, source):
    return [value for (value,) in sql(f"SELECT log_odds FROM bayes_predict('m', $${source}$$)")]


def test_marks_are_missing_among_numbers_and_text_among_text(sql, tmp_path):
    marks = ["NA", "n/a", "?", "-", "#DIV/0!", "NULL"]
    lines = [f"{i % 2},{i / 2},{['NA', 'FR'][i % 2]},0{i % 3},2024-01-{10 + i}" for i in range(6)]
    lines += [f"1,{mark},FR,NA,{mark}" for mark in marks] + ["NA,9,FR,01,2024-02-01"]
    path = tmp_path / "t.csv"
    path.write_text("\n".join(["y,x,country,code,day", *lines]))
    sql.fit(f"'{path}', 'y'")
    assert types_of(sql) == {"x": "gaussian", "country": "categorical", "code": "categorical"}
    assert sql("SELECT class, value FROM m WHERE statistic = 'mean' ORDER BY class") == [("0", 1), ("1", 1.5)]
    assert sql(f"SELECT rows FROM bayes_evaluate('m', '{path}')") == [(12,)]


def test_a_mark_may_come_late_and_in_a_multiplier(sql, tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("colour,size,price\n" + "red,L,3\n" * 25_000 + "red,L,NA\n")
    sql.table("c", "action, actual, cost, times", "('buy', '*', 2, 'price')")
    query = f"SELECT expected_cost, count(*) FROM bayes_predict('m', '{path}', costs := 'c') GROUP BY 1 ORDER BY 1"
    assert sql(query) == [(approx(6), 25_000), (None, 1)]


def test_a_mark_that_the_model_knows_as_a_level_is_one(sql, tmp_path):
    sql.table("t", "y, x", "('a', '1'), ('a', '1'), ('b', 'NA'), ('b', 'NA')")
    sql.fit("'t', 'y'")
    (tmp_path / "t.csv").write_text("x,other\n1,0\nNA,0\n")
    assert odds(sql, tmp_path / "t.csv") == approx([-math.log(3), math.log(3)])


def test_only_plain_spellings_are_numbers(sql):
    sql.table("t", "y, x", "('a', -1.0), ('a', 1), ('b', 1), ('b', 3)")
    sql.fit("'t', 'y'")
    # The log odds are 2x − 2, and 0 for a missing value.
    assert odds(sql, "SELECT unnest([' 2. ', '+.5', '1e1', 'n/a', '#DIV/0!']) AS x") == approx([2, -1, 18, 0, 0])


@pytest.mark.parametrize(("text", "type_"), [("100,37", "gaussian"), ("1_0", "poisson"), ("$5", "binned")])
def test_a_misspelled_number_is_not_a_missing_one(sql, text, type_):
    sql.table("t", "y, x", "('a', 0), ('a', 1), ('b', 1), ('b', 3)")
    sql.fit(f"'t', 'y', kind := 'naive_bayes', types := {{x: '{type_}'}}")
    with pytest.raises(duckdb.Error, match=re.escape(f'Column "x" holds "{text}", which is not a number')):
        odds(sql, f"SELECT '{text}' AS x")


def test_a_respelled_level_matches_the_only_level_like_it(sql):
    sql.table("t", "y, x", "('a', 'Café'), ('a', 'red'), ('a', 'red'), ('b', 'Red'), ('b', 'οδός'), ('b', 'οδός')")
    sql.fit("'t', 'y', kind := 'naive_bayes'")
    spellings = ["Café", " CAFE\u0301 ", "ΟΔΌΣ", "red", "Red", "RED", "tea"]
    assert odds(sql, f"SELECT unnest({spellings}) AS x") == approx(np.log([1 / 2, 1 / 2, 3, 1 / 3, 2, 1, 1]))


@pytest.mark.slow
def test_a_respelled_segment_is_the_same_segment(sql):
    sql("CREATE TABLE t AS SELECT *, 'North' AS r FROM shirts UNION ALL SELECT y, 'red', size, 'South' FROM shirts")
    sql.fit("""'t', 'y', kind := 'naive_bayes', "by" := 'r'""")
    respelled = "SELECT upper(colour) AS colour, size, lower(r) || ' ' AS r FROM shirts, (SELECT 'North' AS r)"
    assert odds(sql, respelled) == approx(odds(sql, "FROM t WHERE r = 'North'"))


def test_a_word_is_the_same_in_any_case_and_form(sql):
    sql.table("t", "y, x", "('a', 'οδός café'), ('b', 'other words')")
    sql.fit("'t', 'y', kind := 'naive_bayes', types := {x: 'text'}")
    assert odds(sql, "SELECT unnest(['ΟΔΌΣ', 'cafe\u0301']) AS x") == approx(np.log([1 / 2, 1 / 2]))


@pytest.mark.slow
def test_a_padded_file_is_a_clean_one(sql, tmp_path):
    (tmp_path / "clean.csv").write_text("y,c,x,bit\n1,red,1.5,0\n2,blue,2,1\n2,,3,1\n1,red,,1\n")
    (tmp_path / "padded.csv").write_text(
        "y , c , x , bit\n1 , red , 1.5 , 0 \n2 , blue, 2 , 1 \n2 , , 3 , 1\n1, red, , 1\n"
    )
    rows = "FROM bayes_fit('{}', 'y') WHERE statistic NOT IN ('source', 'checksum', 'fitted_at') ORDER BY ALL"
    assert sql(rows.format(tmp_path / "padded.csv")) == sql(rows.format(tmp_path / "clean.csv"))


@pytest.mark.parametrize(
    ("value", "level"),
    [
        ("1234567890123456789.00::DECIMAL(38, 2)", "1234567890123456789"),
        ("0.3::DECIMAL(38, 30)", "0.3"),
        ("0.1::FLOAT", "0.1"),
        ("1e15::DOUBLE", "1000000000000000.0"),
        ("340282366920938463463374607431768211455::UHUGEINT", "340282366920938463463374607431768211455"),
        ("'2024-06-01 12:00:00+02'::TIMESTAMPTZ", "2024-06-01 10:00:00+00"),
    ],
)
def test_the_level_of_a_value(sql, value, level):
    sql(f"SET TimeZone = 'America/Lima'; CREATE TABLE t AS SELECT y, {value} AS x FROM shirts")
    sql.fit("'t', 'y', types := {x: 'categorical'}")
    assert sql("SELECT DISTINCT level FROM m WHERE statistic = 'log_probability'") == [(level,)]


def test_a_zoned_level_that_was_stored_outside_utc_still_matches(sql):
    sql.table("t", "y, x", "('a', '2024-06-01 12:00:00+02'), ('b', '2024-12-01 12:00:00+01')")
    sql.fit("'t', 'y', types := {x: 'categorical'}")
    assert odds(sql, "SELECT x::TIMESTAMPTZ AS x FROM t") == approx([-math.log(2), math.log(2)])


@pytest.mark.filterwarnings("ignore::sqlbayes.DataWarning")
@pytest.mark.parametrize(("kind", "types"), [("naive_bayes", {"n": "poisson"}), ("naive_bayes", {}), ("qda", {})])
def test_odd_numbers_beside_ordinary_ones_score_as_in_python(sql, kind, types):
    sql("CREATE TABLE t AS SELECT i % 2 AS y, i % 7 / 3 + i % 2 AS x, i % 5 AS n FROM range(60) AS r(i)")
    sql("""CREATE TABLE odd AS SELECT row_number() OVER () AS id, *
        FROM unnest(['0.5', 'nan', 'inf', '-inf', NULL, '1e300']::DOUBLE[]) AS a(x), unnest([1, -1, NULL]) AS b(n)""")
    model = sqlbayes.connect(sql.connection).fit("t", "y", kind=kind, types=types, name="m", replace=True)
    expected = model.predict("odd").df().sort_values("id").log_odds
    found = sql("SELECT log_odds FROM bayes_predict('m', 'odd') ORDER BY id")
    assert [odds for (odds,) in found] == approx(list(expected))
