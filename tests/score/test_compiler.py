"""The SQL that is written can be read, and a change of its shape shows in a diff of `expected/`.

To write those files anew, run this with SQLBAYES_REWRITE=1.
"""

import os
import re
from pathlib import Path

import pytest
import sqlglot

from sqlbayes.model.registry import KINDS
from sqlbayes.query.dialects import NAMES

EXPECTED = Path(__file__).parent / "expected"


@pytest.fixture
def fit(db, con):
    con.execute("""
        CREATE TABLE days AS
        SELECT ['sun', 'rain'][i % 2 + 1] AS sky, (i % 7 + i % 3)::DOUBLE AS wind, (i % 5)::DOUBLE AS heat,
            IF(i % 2 = 0 AND i % 7 < 5 OR i % 11 = 0, 'walk', 'stay') AS y
        FROM range(200) AS r(i);
        CREATE TABLE costs AS
        FROM (VALUES ('go', 'stay', 5), ('go', 'walk', 0), ('wait', '*', 1)) AS v(action, actual, cost)
    """)
    options = {
        "blend": {"bins": 3},
        "lda": {"features": ["wind", "heat"]},
        "qda": {"features": ["wind", "heat"]},
        "scorecard": {"bins": {"wind": [3, 6]}, "pairs": 0},
    }
    return lambda kind: db.fit(
        "days", "y", kind=kind, name="m", **{"features": ["sky", "wind"]} | options.get(kind, {})
    )


def assert_as_expected(name, query):
    """The last digits of a parameter differ from machine to machine."""
    rounded = re.sub(r"\d+\.\d{5,}(?=e)", lambda number: f"{float(number[0]):.3g}".replace("e+", "E"), query) + "\n"
    rounded = re.sub(r"fitted \d{4}-\d\d-\d\d", "fitted 2026-01-31", rounded)
    if os.environ.get("SQLBAYES_REWRITE"):
        (EXPECTED / f"{name}.sql").write_text(rounded, encoding="utf-8")
    assert rounded == (EXPECTED / f"{name}.sql").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", KINDS)
def test_the_export_of_each_kind(fit, kind):
    assert_as_expected(kind, fit(kind).export("days", dialect="duckdb"))


def test_a_view_with_a_cost_table(fit):
    assert_as_expected("view", fit("naive_bayes").predict("days", costs="costs").sql)


@pytest.mark.parametrize("dialect", NAMES)
def test_two_columns_take_about_sixty_lines_in_any_dialect(fit, dialect):
    query = fit("naive_bayes").export("elsewhere", dialect=dialect, keep=["sky"])
    assert len(sqlglot.parse(query, dialect)) == 1
    assert len(query.splitlines()) <= (66 if dialect == "postgres" else 58)  # It has a step more, for filters.
    assert dialect != "bigquery" or "VALUES" not in query  # It has none.


@pytest.mark.filterwarnings("ignore::sqlbayes.DataWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_every_step_has_a_comment(db, con, kind):
    rows = Path(__file__).parents[1] / "store" / ("format_2" if kind == "blend" else "format_1")
    model = db.load(rows / f"{kind}.parquet", name="m")
    con.read_parquet(str(rows / "rows.parquet")).create("t")
    queries = [
        model.export("t", dialect="sqlite", costs="c"),
        model.predict("t", reject_cost=0.1).sql,
        model.explain("t", top=2).sql,
    ]
    steps = [line for query in queries for line in query.splitlines() if re.match(r"(WITH|\),) \S+ AS \(", line)]
    assert len(steps) > 15
    assert [step for step in steps if "  -- " not in step] == []


def test_a_name_cannot_end_a_comment(db, con):
    name = "sky\n; DROP TABLE t; --'${x}"
    con.execute(f"""CREATE TABLE t AS FROM (VALUES ('a', 'sun'), ('b', 'rain')) v(y, "{name}")""")
    query = db.fit("t", "y").export("t", dialect="duckdb")
    assert not re.search(r"[;'$]", query.splitlines()[1])
    assert con.sql(query).df().prediction.tolist() == ["a", "b"]


def test_guards_against_ln_0_appear_only_where_it_can(db, weather):
    smoothed, exact = (db.fit(weather, "y", smoothing=alpha).export(weather, dialect="duckdb") for alpha in (1, 0))
    assert "1e+190" in exact and "1e+190" not in smoothed
