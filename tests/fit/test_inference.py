"""The types of features and labels, and the columns that are left out."""

import datetime
import decimal

import pandas as pd
import pytest

import sqlbayes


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


def test_pandas_categories_are_levels(db):
    x = pd.Series([1, 2, 3, 4])
    frame = pd.DataFrame({"y": list("abab"), "code": x.astype("category"), "band": pd.cut(x, 2), "x": x})
    model = db.fit(frame.iloc[::-1].reset_index(drop=True), "y")
    assert model.features == {"code": "categorical", "band": "categorical", "x": "gaussian"}
