"""Sources, the types of their columns, and matching at predict."""

import datetime
import decimal
import logging

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import sqlbayes


@pytest.mark.parametrize(
    "form", ["query", "quoted", "pandas", "reversed", "polars", "lazy", "arrow", "relation", "foreign"]
)
def test_every_kind_of_source(db, con, weather, form):
    frame, elsewhere = con.table(weather).df(), duckdb.connect()
    source = {
        "query": "-- all of it\nWITH source AS (FROM weather) SELECT * FROM source; -- done",
        "quoted": '"memory"."main"."WEATHER"',
        "pandas": frame,
        "reversed": frame[::-1],
        "polars": pl.from_pandas(frame),
        "lazy": pl.from_pandas(frame).lazy(),
        "arrow": pa.table(frame),
        "relation": con.table(weather),
        "foreign": elsewhere.from_df(frame),
    }[form]
    rows = db.fit(source, "y").predict(source).df()
    assert list(rows[rows.sky == "sun"].p_walk) == approx([32 / 39] * 3)


@pytest.mark.parametrize("name", ["model", "source", "inputs", "evidence", "classes"])
def test_no_step_hides_a_table(db, con, weather, make, name):
    make(f"{name}(action, actual, cost)", "('go','*',1)")
    db.fit(weather, "y", name="posterior").predict(weather, costs=name).to_view("v")
    assert con.sql("SELECT DISTINCT action FROM v").fetchall() == [("go",)]


@pytest.mark.parametrize(
    ("source", "named"),
    [("wether", "weather"), ("FROM weather; FROM weather", "one SELECT"), (3, "int"), ("SELECT nope", "nope")],
)
def test_a_bad_source_is_named(db, weather, source, named):
    with pytest.raises(sqlbayes.Error, match=named):
        db.fit(source, "y")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("i % 2 = 0", "bernoulli"),
        ("i % 2", "bernoulli"),
        ("CASE WHEN i = 14999 THEN 2 ELSE i % 2 END", "gaussian"),
        ("(i % 7)::HUGEINT", "gaussian"),
        ("(i % 7)::UTINYINT", "gaussian"),
        ("(i / 7)::DECIMAL(12, 2)", "gaussian"),
        ("(i / 7)::FLOAT", "gaussian"),
        ("i * 3", "gaussian"),
        ("CASE WHEN i % 5 = 0 THEN ' ' ELSE (i / 8)::VARCHAR END", "gaussian"),
        ("CASE WHEN i = 14999 THEN 'n/a' ELSE (i % 9)::VARCHAR END", "categorical"),
        ("'0' || i % 7", "categorical"),
        ("(['u', 'v'][i % 2 + 1])::ENUM('u', 'v')", "categorical"),
        ("md5((i % 3)::VARCHAR)::UUID", "categorical"),
        ("'note number ' || i", "text"),
        ("'plan of kind ' || i % 4", "categorical"),
        ("CASE WHEN i > 14000 THEN i / 3 END", "gaussian"),
    ],
)
def test_inferred_types(db, value, expected):
    source = f"SELECT i % 3 AS y, {value} AS x FROM range(15000) AS r(i)"
    model = db.fit(source, "y")
    assert model.features == {"x": expected}
    assert model.predict(source).df().confidence.notna().all()


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ("i + 5 AS x", "identifiers"),
        ("i * 7 AS orderID", "identifiers"),
        ("'c-' || i AS x", "identifiers"),
        ("md5(i::VARCHAR)::UUID AS x", "identifiers"),
        ("DATE '2020-01-01' + (i % 9)::INTEGER AS x", "dates"),
        ("INTERVAL (i) DAY AS x", "dates"),
        ("[i] AS x", "nested"),
        ("{'a': i} AS x", "nested"),
        ("'a'::BLOB AS x", "binary"),
        ("NULL AS x", "no values"),
        ("'nan'::DOUBLE AS x", "no values"),
    ],
)
def test_what_is_left_out_is_said(db, column, cause):
    with pytest.warns(sqlbayes.DataWarning, match=cause):
        model = db.fit(f"SELECT i % 2 AS y, i % 5 AS kept, {column} FROM range(200) AS r(i)", "y")
    assert list(model.features) == ["kept"]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("i::TINYINT", [0, 1]),
        ("i = 1", [False, True]),
        ("(i + 0.5)::DECIMAL(3, 2)", [decimal.Decimal("0.5"), decimal.Decimal("1.5")]),
        ("(i / 10)::FLOAT", [0, 0.1]),
        ("DATE '2020-01-01' + i::INTEGER", [datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)]),
    ],
)
def test_a_prediction_has_the_type_of_the_label(db, con, label, expected):
    con.execute(f"CREATE TABLE t AS SELECT {label} AS y, 'v' || i AS x FROM range(2) AS r(i)")
    model = db.fit("t", "y")
    assert model.classes == expected
    same = f"SELECT bool_and(prediction = y AND typeof(prediction) = typeof(y)) FROM ({model.predict('t').sql})"
    assert con.sql(same).fetchall() == [(True,)]


@pytest.mark.parametrize(
    ("learned", "given"),
    [
        ("1, 2", ["1.0", "'1'", "'1.00'", "1::FLOAT", "true"]),
        ("0.1::DOUBLE, 2", ["0.1::FLOAT", "0.10", "'.1'"]),
        ("true, false", ["'Yes'", "1", "'TRUE'", "1.0::DOUBLE"]),
        ("'Yes', 'No'", ["true"]),
        ("'true', 'false'", ["true", "'TRUE'"]),
        ("'007', '010'", ["7", "'007'"]),
        ("9007199254740993, 9007199254740992", ["'9007199254740993'"]),
    ],
)
def test_levels_match_by_value(db, con, learned, given):
    source = f"SELECT unnest(['a', 'b']) AS y, unnest([{learned}]) AS x"
    model = db.fit(source, "y", types={"x": "categorical"}, name="m")
    for value in given:
        assert model.predict(f"SELECT {value} AS x").df().p_a.item() == approx(2 / 3), value
        by_macro = con.execute("SELECT p_a FROM m_predict(?)", [f"SELECT {value} AS x"]).fetchall()
        assert by_macro == [(approx(2 / 3),)], value


def test_an_unrecognised_column_gets_a_warning(db, weather, make):
    with pytest.warns(sqlbayes.DataWarning, match="'sky'.*'SUN'"):
        db.fit(weather, "y").predict("SELECT 'SUN' AS sky").df()
    model = db.fit(make("t(y, x)", "('a',1.5), ('a',2), ('b',3), ('b',5)"), "y")
    with pytest.warns(sqlbayes.DataWarning, match="'1,5'"):
        model.predict("SELECT '1,5' AS x").df()


def test_levels_that_differ_by_case_get_a_warning(db, make):
    with pytest.warns(sqlbayes.DataWarning, match="'Red', 'red '"):
        db.fit(make("t(y, x)", "('a','Red'), ('b','red ')"), "y")


@pytest.mark.parametrize(
    "source", ["SELECT 'fog' AS SKY, 'sun' AS sky", pd.DataFrame({"SKY": ["fog"], "sky": ["sun"]})]
)
def test_columns_that_the_engine_cannot_tell_apart_are_refused(db, weather, source):
    with pytest.raises(sqlbayes.Error, match="'SKY', 'sky'"):
        db.fit(weather, "y").predict(source)


def test_pandas_categories_are_levels(db):
    x = pd.Series([1, 2, 3, 4])
    frame = pd.DataFrame({"y": list("abab"), "code": x.astype("category"), "band": pd.cut(x, 2), "x": x})
    model = db.fit(frame.iloc[::-1].reset_index(drop=True), "y")
    assert model.features == {"code": "categorical", "band": "categorical", "x": "gaussian"}


def test_a_frame_keeps_its_order_and_index(db, weather):
    frame = pd.DataFrame({"sky": ["sun", "new", None, "fog"] * 2000, "n": range(8000)}, index=range(8000, 0, -1))
    rows = db.fit(weather, "y").predict(frame).df()
    assert rows.index.equals(frame.index) and list(rows.n) == list(frame.n)


def test_statements_are_logged(db, weather, caplog):
    with caplog.at_level(logging.DEBUG, "sqlbayes"):
        db.fit(weather, "y")
    assert "GROUP BY" in caplog.text


def test_a_summary_keeps_text_as_text(db, make):
    model = db.fit(make("t(y, x)", "('<b>', 'u'), (chr(27) || '[2J', 'v')"), "y")
    assert "\x1b" not in repr(model) and "<b>" in repr(model)
    assert "&lt;b&gt;" in model._repr_html_()


@pytest.mark.parametrize(
    ("learned", "given"), [("'true', 'false'", "'TRUE'"), ("'1', '2'", "1.0::DOUBLE"), ("'007', '010'", "7")]
)
def test_an_export_for_a_table_elsewhere_matches_text_levels_by_value(db, con, learned, given):
    model = db.fit(f"SELECT unnest(['a', 'b']) AS y, unnest([{learned}]) AS x", "y", types={"x": "categorical"})
    query = model.export("later", dialect="duckdb")
    con.execute(f"CREATE TABLE later AS SELECT {given} AS x")
    assert con.sql(query).df().p_a.item() == approx(2 / 3)


@pytest.mark.parametrize("kind", ["logistic", "scorecard"])
def test_capitals_match_true_though_training_had_gaps(db, kind):
    rows = "SELECT i % 3 = 0 AS y, ['true', 'false', NULL][i % 3 + 1] AS x FROM range(300) AS r(i)"
    scored = db.fit(rows, "y", kind=kind).predict("SELECT unnest(['true', 'TRUE']) AS x").df()
    assert scored.p_true[0] == scored.p_true[1] > 0.8


def test_capitals_name_a_class_true_in_costs(db, make):
    model = db.fit(make("t(y, x)", "('true', 'u'), ('false', 'v')"), "y")
    decided = model.predict("SELECT 'u' AS x", costs={"go": {"TRUE": 3, "FALSE": 0}}).df()
    assert decided.expected_cost.item() == approx(2)


def test_levels_that_differ_by_the_kind_of_space_get_a_warning(db, make):
    with pytest.warns(sqlbayes.DataWarning, match="only by case or spaces"):
        db.fit(make("t(y, x)", "('a', 'New York'), ('b', 'New\xa0York')"), "y")


def test_any_kind_of_space_gets_that_warning_among_thousands_of_levels(db):
    levels = [*(f"v{i}" for i in range(2_100)), "v0\u3000"]
    with pytest.warns(sqlbayes.DataWarning, match="only by case or spaces"):
        db.fit(pd.DataFrame({"y": np.arange(len(levels)) % 2, "x": levels}), "y", types={"x": "categorical"})
