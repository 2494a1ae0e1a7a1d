"""Limits, tried in a database with little memory."""

import duckdb
import pytest
from pytest import approx

import sqlbayes


@pytest.fixture
def con():
    with duckdb.connect(config={"memory_limit": "2GB"}) as connection:
        yield connection


def columns(number, value):
    return ", ".join(f"{value.format(j=j)} AS x{j}" for j in range(number))


@pytest.mark.slow
@pytest.mark.parametrize(
    "value", ["i % 2 + hash(i * 9973 + {j}) % 100 / 50", "'v' || (i % 2 + hash(i * 9973 + {j}) % 2)"]
)
def test_two_thousand_columns(db, con, value):
    con.execute(f"CREATE TABLE t AS SELECT i % 2 AS y, {columns(2000, value)} FROM range(60) AS r(i)")
    model = db.fit("t", "y")
    assert len(model.features) == 2000
    rows = model.predict("t", keep=["y"]).df()
    assert (rows.prediction == rows.y).all()


@pytest.mark.slow
def test_a_thousand_classes(db, con):
    con.execute(
        "CREATE TABLE t AS SELECT i % 1000 AS y, i % 1000 + i / 30000 AS x, 'v' || i % 4 AS c FROM range(3000) AS r(i)"
    )
    rows = db.fit("t", "y").predict("t", reject_cost=0.5).df()
    assert (rows.action == rows.y.astype(str)).all()


@pytest.mark.slow
def test_a_million_levels(db, con):
    con.execute("CREATE TABLE t AS SELECT i % 2 AS y, 'v' || i % 1000000 AS x FROM range(2000000) AS r(i)")
    assert db.fit("t", "y").predict("SELECT 'v999999' AS x").df().p_1.item() == approx(3 / 4)


def test_a_megabyte_of_text(db):
    model = db.fit(
        "SELECT unnest(['a', 'b']) AS y, repeat(unnest(['up ', 'down ']), 400000) AS s", "y", types={"s": "text"}
    )
    assert model.predict("SELECT repeat('down down up ', 100000) AS s").df().p_b.item() == 1


@pytest.mark.parametrize(
    ("source", "options", "named"),
    [
        ("SELECT i / 3 AS y, i % 4 AS x FROM range(100000) AS r(i)", {}, "measurement"),
        (f"SELECT i AS y, {columns(5001, 'i')} FROM range(2) AS r(i)", {}, "5,000 columns"),
        (f"SELECT i AS y, {columns(501, 'i / 2')} FROM range(2) AS r(i)", {"kind": "lda"}, "500 gaussian"),
        (f"SELECT i AS y, {columns(200, 'i / 2')} FROM range(1500) AS r(i)", {}, "terms"),
        ("SELECT i % 1000 AS y, 'v' || i % 60000 AS x FROM range(120000) AS r(i)", {}, "too many levels"),
    ],
    ids=["classes", "columns", "block", "terms", "cells"],
)
def test_past_a_limit_the_refusal_is_clear(db, source, options, named):
    with pytest.raises(sqlbayes.Error, match=named):
        db.fit(source, "y", **options)
