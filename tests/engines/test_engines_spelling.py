"""A dialect's own spellings leave the tree as it was, so that other dialects and queries can share its nodes."""

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import dialect_named


def test_a_shared_node_is_spelled_in_each_place_and_in_each_dialect():
    level = s.text("a\\b")
    query = s.select(level, source=s.table("t"), where=s.equal(s.column("c"), level))
    assert dialect_named("postgres").render(query) == r"""SELECT E'a\\b' FROM "t" WHERE "c" = E'a\\b'"""
    assert dialect_named("sqlite").render(query) == r"SELECT 'a\b' FROM `t` WHERE `c` = 'a\b'"


def test_a_long_union_is_not_too_deep():
    query = s.union_all([s.select(s.text("${x}")) for _ in range(3_000)])
    assert dialect_named("spark").render(query) == " UNION ALL ".join([r"SELECT '$\{x}'"] * 3_000)
