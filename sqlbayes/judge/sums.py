"""Sums over the judged rows, which the engine computes. None of them grows with the rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import pandas as pd
from sqlglot import exp

from sqlbayes.engines import Engine
from sqlbayes.judge import groups, rows
from sqlbayes.judge.groups import KEY, Groups
from sqlbayes.judge.rows import ACTUAL, CHOICE, LOT, WEIGHT, Scored
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.relation import Relation
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query, Sql

LOTS = 50
"""The rows are dealt into this many lots, whose spread gives each interval's width to within about a tenth."""
SLICES = 200
CALIBRATION_BINS = 10
MAX_OUTCOMES = 5_000_000
_CERTAINTIES = (0.999, 0.9999, 0.999999)


def lot_of(dialect: Dialect, value: Sql) -> Sql:
    return s.cast(dialect.call("abs", s.remainder(dialect.call("shuffle", [value]), LOTS)), "INTEGER")


@dataclass(frozen=True)
class Judged:
    """The judged rows, held in a table."""

    engine: Engine
    scored: Scored
    table: Relation
    values: dict[str, Sql]
    """How each column is read from that table."""
    groups: Groups | None = None

    def with_values(self, **values: Sql) -> "Judged":
        return replace(self, values=self.values | values)

    @property
    def source(self) -> Sql:
        query = s.select(*map(s.named, self.values.values(), self.values), source=self.table.named("held"))
        return s.subquery(query, "judged_rows")

    def _steps(self) -> Steps:
        return Steps(self.engine.dialect, self.table.reads)

    def class_rows(self) -> pd.DataFrame:
        sums = s.named(ACTUAL, "class"), _total(WEIGHT, "n")
        return self.engine.frame(s.select(*sums, source=self.source, group=[ACTUAL]))

    def outcomes(self) -> pd.DataFrame:
        steps = self._steps()
        steps.add("judged", rows.judged(self.source, self.scored))
        steps.include("metrics/outcomes")
        return groups.fetch(self.engine, steps, "outcomes", self.groups, MAX_OUTCOMES)

    def multiplied(self, times: int) -> pd.DataFrame:
        steps, key = self._steps(), [KEY, LOT, ACTUAL, CHOICE, s.column("action")]
        amount = _total(s.multiply(WEIGHT, s.column(f"times{times}")), "amount")
        steps.add("multiplied", s.select(*key, amount, source=self.source, group=key))
        return groups.fetch(self.engine, steps, "multiplied", self.groups).assign(times=times)

    def _class_batches(self) -> Iterator[list[int]]:
        """A scan and a sort per class are faster than one for all the classes, unless those are many."""
        ranked = self.scored.ranked
        yield from ([k] for k in ranked) if len(ranked) <= self.engine.dialect.max_scans else [ranked]

    def rank_cells(self, outcomes: pd.DataFrame) -> pd.DataFrame:
        found, by_class = [], outcomes.groupby("actual")["n"].sum()
        for batch in self._class_batches():
            steps = self._steps()
            steps.add("ranked", rows.by_class(self.source, "rank", batch))
            steps.include("metrics/ranks", slices=0 if self.groups else SLICES)
            if len(batch) == 1 and not self.groups:
                totals = {"all_hits": by_class.get(batch[0] + 1, 0), "all_rows": by_class.sum()}
                _for_one_curve(steps.query("placed"), {name: steps.dialect.number(n) for name, n in totals.items()})
            found.append(groups.fetch(self.engine, steps, "rank_cells", self.groups))
        return pd.concat(found, ignore_index=True)

    def unknown_classes(self) -> pd.DataFrame:
        """The `rows` of each `unknown_class` and `choice`."""
        key, is_unknown = [s.column("unknown_class"), CHOICE], s.equal(ACTUAL, s.integer(0))
        query = s.select(
            *key, _total(WEIGHT, "rows"), source=self.source, where=is_unknown, group=key, limit=MAX_OUTCOMES
        )
        return self.engine.frame(query)

    def calibration(self) -> pd.DataFrame:
        """For each `class` and `bin` of its probability: the `rows`, and how many were `predicted` and `observed`."""
        dialect, chance, key = self.engine.dialect, s.column("score"), [s.column("class"), s.column("bin")]
        tenths = s.cast(dialect.call("floor", s.multiply(chance, s.integer(CALIBRATION_BINS))), "INTEGER")
        place = s.named(dialect.least(tenths, s.integer(CALIBRATION_BINS - 1)), "bin")
        sums = [
            _total(WEIGHT, "rows"),
            _total(s.multiply(WEIGHT, chance), "predicted"),
            _total(s.multiply(WEIGHT, s.column("is_hit")), "observed"),
        ]
        cells = (s.subquery(rows.by_class(self.source, "p", batch), "cells") for batch in self._class_batches())
        binned = (s.subquery(s.select(s.STAR, place, source=own), "binned") for own in cells)
        return self.engine.frame(s.union_all([s.select(*key, *sums, source=own, group=key) for own in binned]))

    def confidences(self) -> pd.DataFrame:
        """The `rows` and the `right` predictions in each percent of confidence, and in finer steps near certainty."""
        dialect, confidence = self.engine.dialect, s.column("confidence")
        finer = (s.flag(s.compare(confidence, ">=", dialect.number(level))) for level in _CERTAINTIES)
        place = s.add(dialect.call("floor", s.multiply(confidence, s.integer(100))), *finer)
        binned = s.subquery(s.select(s.STAR, s.named(place, "bin"), source=self.source), "binned")
        is_right = s.every(s.equal(ACTUAL, CHOICE), s.compare(ACTUAL, ">", s.integer(0)))
        sums = [_total(WEIGHT, "rows"), _total(s.multiply(WEIGHT, s.flag(is_right)), "right")]
        least = s.named(s.function("MIN", confidence), "threshold")
        return self.engine.frame(s.select(least, *sums, source=binned, group=[s.column("bin")]))


def _for_one_curve(placed: Query, totals: Mapping[str, Sql]) -> None:
    """Drop the partitions, and write in the totals that are already known. That saves a third of the step's time."""
    for column in placed.expressions:
        if column.alias in totals:
            column.set("this", totals[column.alias])
    for window in placed.find_all(exp.Window):
        window.set("partition_by", None)


def _total(value: Sql, name: str) -> Sql:
    return s.named(s.cast(s.total(value), "DOUBLE"), name)
