"""Queries that count rows in bins, for the population stability index."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlbayes.judge import grouping
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.profile import POSITION, ROWS, VALUE, unpivot, value_counts
from sqlbayes.query.relation import Column
from sqlbayes.query.syntax import Query, Sql

WEIGHT = s.column("weight")


@dataclass(frozen=True)
class Bins:
    """A bin per level and one for all others, or else the bins between edges. The last is for missing values."""

    levels: Sequence[str] | None = None
    edges: Sequence[float] = ()

    @property
    def size(self) -> int:
        return len(self.edges if self.levels is None else self.levels) + 2

    def place(self, dialect: Dialect, value: Sql) -> Sql:
        """A value's bin, from 0."""
        rest, missing = s.integer(self.size - 2), s.integer(self.size - 1)
        if self.levels is None:
            below = ((s.compare(value, "<", dialect.number(edge)), s.integer(i)) for i, edge in enumerate(self.edges))
            return s.case((s.is_null(value), missing), *below, otherwise=rest)
        known = ((s.text(level), s.integer(i)) for i, level in enumerate(self.levels))
        return s.case((s.is_null(value), missing), otherwise=s.case(*known, of=value, otherwise=rest))


def counts(dialect: Dialect, rows: Sql, places: Sequence[Sql], weighted: bool, by: Column | None) -> Query:
    """For each group and each of the `places`: its `position`, and the `rows` in the bin `value`."""
    cells = unpivot(dialect, rows, places, *grouping.terms(by), *[WEIGHT] * weighted)
    size = s.named(s.cast(s.total(WEIGHT) if weighted else s.count(), "DOUBLE"), "rows")
    keys = [POSITION, VALUE]
    return s.select(*grouping.heading(dialect, by), *keys, size, source=cells, group=[*grouping.terms(by), *keys])


def commonest(dialect: Dialect, rows: Sql, texts: Sequence[Sql], weight: Sql | None, most: int) -> Query:
    """`position` and `value` for the commonest values of each text. Ties go by code point."""
    order = [s.descending(ROWS), dialect.call("by_code_point", VALUE)]
    place = s.named(s.over(s.function("ROW_NUMBER"), partition=[POSITION], order=order), "place")
    ranked = s.select(POSITION, VALUE, place, source=s.subquery(value_counts(dialect, rows, texts, weight), "counts"))
    is_common = s.compare(s.column("place"), "<=", s.integer(most))
    return s.select(POSITION, VALUE, source=s.subquery(ranked, "ranked"), where=is_common)
