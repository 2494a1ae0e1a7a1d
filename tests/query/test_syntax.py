"""Expressions keep their value when they are written out."""

import sqlite3

import pytest
from pytest import approx

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import dialect_named


def test_long_sums_nest_and_keep_their_value():
    terms = [s.subtract(s.integer(n), s.add(s.integer(1), s.integer(-2))) for n in range(5000)]
    sql = dialect_named("sqlite").render(s.select(s.divide(s.add(*terms), s.multiply(s.decimal(2), s.integer(5)))))
    assert sqlite3.connect(":memory:").execute(sql).fetchall() == [(approx(5000 * 5001 / 2 / 10),)]


@pytest.mark.parametrize(
    ("dialect", "name", "written"),
    [
        ("clickhouse", 'a\\"b\\', r'"a\\""b\\"'),
        ("bigquery", "a\\`b\n\\", r"`a\\\`b\n\\`"),
        ("postgres", 'a\\"b\\', r'"a\""b\"'),
    ],
)
def test_a_backslash_in_a_name_never_ends_its_quotes(dialect, name, written):
    assert dialect_named(dialect).render(s.select(s.column(name))) == f"SELECT {written}"
