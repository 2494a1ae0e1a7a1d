"""Queries that sort judged rows by score, for the curves, the AUC and the Kolmogorov–Smirnov statistic.

A hit is a row of the class that is ranked. `depth` sums, over the hits, the weight of the rows that outrank each, ties
counting half; the AUC follows from it exactly. `gap` is the Kolmogorov–Smirnov statistic, times the weights of the hits
and of the other rows. It is given where just one class is ranked.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlbayes.judge import grouping
from sqlbayes.judge.evaluate import HIT, WEIGHT, by_class, weighted_sum
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.profile import VALUE
from sqlbayes.query.relation import Column
from sqlbayes.query.syntax import Query, Sql

CURVE_POINTS = 200
_ABOVE, _REACHED, _SIZE = map(s.column, ("above", "reached", "size"))


@dataclass(frozen=True)
class _Order:
    """Rows from the greatest `value` down, within each of the `keys`."""

    dialect: Dialect
    keys: list[Sql]
    weighted: bool

    def _window(self, call: Sql, order: Sql | None = None) -> Sql:
        return s.over(call, partition=self.keys, order=[order or s.descending(VALUE)])

    def size(self) -> Sql:
        return s.cast(s.over(s.total(WEIGHT) if self.weighted else s.count(), partition=self.keys), "DOUBLE")

    def above(self, size: Sql) -> Sql:
        """The weight of the rows that outrank a row. `size` is that of them all."""
        if self.weighted:
            return s.subtract(size, self._window(s.total(WEIGHT), VALUE))
        return s.subtract(self._window(s.function("RANK")), s.integer(1))

    def reached(self, size: Sql) -> Sql:
        """The same, with the row and those that tie with it."""
        if self.weighted:
            return self._window(s.total(WEIGHT))
        return s.multiply(self._window(s.function("CUME_DIST")), size)

    def hits_reached(self) -> Sql:
        """A running sum of integers is much the faster."""
        return s.cast(self._window(s.total(s.multiply(WEIGHT, HIT) if self.weighted else HIT)), "DOUBLE")

    def placed(self, cells: Sql, size: Sql, more: Mapping[str, Sql]) -> Sql:
        """The cells with `above` and `reached`. Each column slows the sort, so a weight of 1 is put back afterwards."""
        weight = WEIGHT if self.weighted else self.dialect.number(1)
        named = {"above": self.above(size), "reached": self.reached(size), "weight": weight, **more}
        return s.subquery(
            s.select(*self.keys, VALUE, HIT, *map(s.named, named.values(), named), source=cells), "placed"
        )


def _depth(dialect: Dialect) -> Sql:
    return weighted_sum(s.multiply(dialect.number(0.5), HIT, s.add(_ABOVE, _REACHED)), "depth")


def _gap(dialect: Dialect, hits_so_far: Sql, hits: Sql, rows_so_far: Sql, size: Sql) -> Sql:
    return dialect.call("abs", s.subtract(s.multiply(hits_so_far, size), s.multiply(rows_so_far, hits)))


def slices(dialect: Dialect, rows: Sql, sizes: Mapping[int, float], size: float, *, weighted: bool) -> Query:
    """For each class, slices of the rows from the best ranked down: their ends, `rows`, `hits`, `depth` and `gap`.

    `sizes` has the weight of each ranked class, and `size` is that of all the rows.
    """
    queries, everything = [], dialect.number(size)
    for cells, position, keys in by_class(dialect, rows, "rank", list(sizes)):
        order, more = _Order(dialect, keys, weighted), {}
        sums = [s.named(s.total(WEIGHT), "rows"), weighted_sum(HIT, "hits"), _depth(dialect)]
        if len(sizes) == 1:
            more["found"] = order.hits_reached()
            gap = _gap(dialect, s.column("found"), dialect.number(*sizes.values()), _REACHED, everything)
            sums.append(s.named(s.function("MAX", gap), "gap"))
        part = s.named(dialect.call("floor", s.multiply(_REACHED, dialect.number(CURVE_POINTS / size))), "slice")
        sliced = s.subquery(s.select(s.STAR, part, source=order.placed(cells, everything, more)), "sliced")
        ends = s.named(s.function("MIN", VALUE), "log_odds"), s.named(s.function("MAX", VALUE), "greatest")
        group = [*keys, s.column("slice")]
        queries.append(s.select(s.named(position, "position"), *ends, *sums, source=sliced, group=group))
    return s.union_all(queries)


def by_group(dialect: Dialect, rows: Sql, ranked: list[int], by: Column, *, weighted: bool) -> Query:
    """For each class and group, the `depth` and `gap` of the group's rows alone.

    A running sum in partitions takes longer than the sort. So the hits are ranked again among themselves, which is
    enough, as the gap is widest just before a hit or just after one.
    """
    queries = []
    for cells, position, keys in by_class(dialect, rows, "rank", ranked, grouping.GROUP):
        order, sums = _Order(dialect, keys, weighted), [_depth(dialect)]
        size = order.size()
        placed = order.placed(cells, size, {"size": size})
        if len(ranked) == 1:
            before = _gap(dialect, order.above(size), size, _ABOVE, _SIZE)
            after = _gap(dialect, order.reached(size), size, _REACHED, _SIZE)
            gaps = s.named(before, "gap_before"), s.named(after, "gap_after")
            placed = s.subquery(s.select(s.STAR, *gaps, source=placed, where=s.equal(HIT, s.integer(1))), "hits")
            widest = (s.function("MAX", s.column(name)) for name in ("gap_before", "gap_after"))
            sums.append(s.named(dialect.greatest(*widest), "gap"))
        heading = s.named(position, "position"), *grouping.heading(dialect, by)
        queries.append(s.select(*heading, *sums, source=placed, group=keys))
    return s.union_all(queries)
