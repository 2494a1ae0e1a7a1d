"""Queries that profile columns, for type inference and for bins."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect, letters
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.query.values import ISO_TIME, NUMBER

POSITION, VALUE, ROWS = s.column("position"), s.column("value"), s.column("rows")

_MAX_UNPIVOTED = 125
_TEXT_FACTS = {
    "numbers": NUMBER,
    "blanks": r"^\s*$",
    "leading_zeros": r"^\s*[+-]?0[0-9]",
    "spaced": r"\s",
    "wordy": r"\S\s+\S+\s+\S",
}
_FORMS = {
    "times": ISO_TIME,
    "lists": r"""^\[\s*(["'0-9-].*)?\]$""",
    # Two words, with some letters; or a run of several characters in a script without spaces.
    "phrases": rf"[^\s0-9:/.,+-]{{3}}.*\s\S|\S\s.*[^\s0-9:/.,+-]{{3}}|{letters.UNSPACED}{{4}}",
}


def unpivot(dialect: Dialect, rows: Sql, values: Sequence[Sql], *carried: Sql, where: Sql | None = None) -> Sql:
    """A subquery with a row per row and value: the carried columns, its `position` from 0, and the `value`."""
    joins = []
    if len(values) == 1:
        pair = [s.named(s.integer(0), "position"), s.named(values[0], "value")]
    elif dialect.can("unpivot"):
        pair = [dialect.call("unpivot", s.integer(len(values)), values)]
    else:
        places = s.values("places", ["_place"], ([s.integer(place)] for place in range(len(values))))
        pair = [s.named(s.column("_place"), "position"), s.named(s.pick(s.column("_place"), values), "value")]
        joins.append(s.join(s.subquery(places, "places")))
    return s.subquery(s.select(*carried, *pair, source=rows, joins=joins, where=where), "cells")


def value_counts(dialect: Dialect, rows: Sql, values: Sequence[Sql], weight: Sql | None = None) -> Query:
    """`position`, `value` and its `rows`, for each distinct value of each of the values."""
    cells = unpivot(dialect, rows, values, *([] if weight is None else [s.named(weight, "weight")]))
    size = s.count() if weight is None else s.total(s.column("weight"))
    return s.select(
        POSITION, VALUE, s.named(size, "rows"), source=cells, where=s.not_null(VALUE), group=[POSITION, VALUE]
    )


def text_profiles(dialect: Dialect, rows: Sql, columns: Sequence[Column]) -> Query:
    """A row per column that has values: its `position`, then the fields of an `inference.Profile`."""
    reader = Reader(dialect)
    levels = value_counts(dialect, rows, [reader.text(column) for column in columns])
    number = dialect.call("without_nan", dialect.call("parse_number", VALUE))
    facts = {
        "values": s.total(ROWS),
        "low": s.function("MIN", number),
        "high": s.function("MAX", number),
        "distinct": s.count(),
        **_matching(reader, _TEXT_FACTS),
    }
    named = (s.named(s.cast(value, "DOUBLE"), name) for name, value in facts.items())
    return s.select(POSITION, *named, source=s.subquery(levels, "levels"), group=[POSITION])


def forms(dialect: Dialect, rows: Sql, columns: Sequence[Column]) -> Query:
    """Each text column's `position`, its values and distinct values, and those that are times, lists and phrases."""
    reader = Reader(dialect)
    levels = s.subquery(value_counts(dialect, rows, [reader.text(column) for column in columns]), "levels")
    facts = {"values": s.total(ROWS), "distinct": s.count(), **_matching(reader, _FORMS)}
    named = (s.named(s.cast(value, "DOUBLE"), name) for name, value in facts.items())
    return s.select(POSITION, *named, source=levels, where=reader.says_something(VALUE), group=[POSITION])


def _matching(reader: Reader, patterns: Mapping[str, str]) -> dict[str, Sql]:
    return {name: s.total(s.multiply(ROWS, s.flag(reader.matches(VALUE, form)))) for name, form in patterns.items()}


def plain_facts(column: Column) -> list[Sql]:
    """Aggregates: the count of a column's values, and for integers the least and the greatest."""
    extremes = ("MIN", "MAX") if column.storage is Storage.INTEGER else ()
    return [s.count(column.sql), *(s.function(name, column.sql) for name in extremes)]


def per_number(
    dialect: Dialect, rows: Sql, columns: Sequence[Column], aggregate: Callable[[Sql], Sql]
) -> Iterator[Query]:
    """Queries of each column's `place` and an aggregate of its known numbers. Unpivoted, they are quick to plan."""
    found = s.named(aggregate(dialect.call("without_nan", VALUE)), "found")
    for start in range(0, len(columns), _MAX_UNPIVOTED):
        cells = unpivot(dialect, rows, [Reader(dialect).number(c) for c in columns[start : start + _MAX_UNPIVOTED]])
        yield s.select(s.named(s.add(POSITION, s.integer(start)), "place"), found, source=cells, group=[POSITION])


def quantile_bins(dialect: Dialect, rows: Sql, values: Sequence[Sql], weight: Sql | None, bins: int) -> Query:
    """`position`, `low` and `rows` for each quantile bin of each value. Equal values share a bin."""
    running = s.running_total(ROWS, partition=[POSITION], order=[VALUE])
    twice_middle = s.subtract(s.multiply(s.integer(2), running), ROWS)
    twice_all = s.multiply(s.integer(2), s.over(s.total(ROWS), partition=[POSITION]))
    share = s.divide(s.cast(s.multiply(s.integer(bins), twice_middle), "DOUBLE"), s.cast(twice_all, "DOUBLE"))
    counts = s.subquery(value_counts(dialect, rows, values, weight), "counts")
    ranked = s.select(POSITION, VALUE, ROWS, s.named(dialect.call("floor", share), "bin"), source=counts)
    return s.select(
        POSITION,
        s.named(s.function("MIN", VALUE), "low"),
        s.named(s.cast(s.total(ROWS), "DOUBLE"), "rows"),
        source=s.subquery(ranked, "ranked"),
        group=[POSITION, s.column("bin")],
    )
