"""A pass over the staged rows: score them, and sum what a step of the descent needs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sqlbayes import syntax as s
from sqlbayes.assembly.pipeline import Pipeline
from sqlbayes.compiler.count import WEIGHT
from sqlbayes.engines import Engine
from sqlbayes.learners.staging import (
    AMOUNT,
    CELL,
    LABEL,
    ROW,
    Stager,
    numbered,
    renamed,
    same_row,
    stage,
    whole_numbers,
)
from sqlbayes.relation import Relation
from sqlbayes.sheet import Floats
from sqlbayes.syntax import Query, Sql

# Odds below e⁻⁶⁰ change no sum, and their products would underflow, which PostgreSQL refuses.
_LEAST_LOG_ODDS = -60.0


@dataclass(frozen=True, eq=False)
class Sums:
    loss: float
    slopes: Floats
    """The gradient of the loss, by cell, channel and scored class."""
    curvatures: Floats
    """Σ amount² · p (1 − p), by cell and scored class."""


@dataclass(frozen=True, eq=False)
class Design:
    """A sparse design matrix, held by the engine. A row's score is the sum of its entries' coefficients.

    Coefficients go by cell, channel and scored class. Channel 0 is added. A scorecard has two more,
    which take a row's own influence back: per unit of its label, and per unit of its residual.
    """

    engine: Engine
    rows: Relation
    """`row`, `label`, `weight`, and with three channels a residual per class."""
    entries: tuple[Relation, ...]
    """Each has `row`, `cell` and perhaps `amount`, which is else 1. Every row has an entry in cell 0."""
    has_amounts: bool
    shares: Floats
    """Each class's share of the rows."""
    channels: int = 1
    has_reference: bool = False
    """Whether the first class is not scored, but stays at zero."""

    @classmethod
    def staged(
        cls, stager: Stager, class_rows: Floats, *, channels: int = 1, has_reference: bool = False
    ) -> "Design":
        rows, entries, has_amounts = stager.finish()
        return cls(
            stager.engine,
            rows,
            (entries,),
            has_amounts,
            class_rows / class_rows.sum(),
            channels,
            has_reference,
        )

    def only(self, condition: Sql) -> "Design":
        """The design of the rows whose `row` meets a condition."""
        rows, *entries = (
            part.derived(s.select(s.STAR, source=part.named(), where=condition))
            for part in (self.rows, *self.entries)
        )
        return replace(self, rows=rows, entries=tuple(entries))

    @property
    def classes(self) -> int:
        return len(self.shares)

    @property
    def scored(self) -> range:
        return range(self.has_reference, self.classes)

    @property
    def residuals(self) -> list[Sql]:
        """The columns of `rows` that `with_residuals` adds: y − p."""
        return numbered("residual", self.classes)

    @property
    def variances(self) -> list[Sql]:
        """The columns of `rows` that `with_residuals` adds: p (1 − p)."""
        return numbered("variance", self.classes)

    def all_entries(self, alias: str = "entries") -> Sql:
        return s.subquery(
            s.union_all([s.select(s.STAR, source=part.named()) for part in self.entries]), alias
        )

    def counts(self, cells: int) -> Floats:
        """The rows of each cell and class."""
        joins = [s.join(self.rows.named("rows"), same_row("entries", "rows"))]
        rows = s.named(s.total(WEIGHT), "rows")
        query = s.select(CELL, LABEL, rows, source=self.all_entries(), joins=joins, group=[CELL, LABEL])
        found, counts = self.fetch(query), np.zeros((cells, self.classes))
        counts[found[:, 0].astype(int), found[:, 1].astype(int)] = found[:, 2]
        return counts

    def sums(self, coefficients: Floats) -> Sums:
        self.engine.tidy()  # The coefficients of the pass before.
        pipeline, probabilities = self.posterior(coefficients)
        errors = [s.multiply(WEIGHT, s.subtract(probabilities[k], _is(k))) for k in self.scored]
        slopes = [
            s.multiply(error, *self._factors(channel, k))
            for channel in range(self.channels)
            for k, error in zip(self.scored, errors, strict=True)
        ]
        curvatures = [s.multiply(WEIGHT, _variance(probabilities[k])) for k in self.scored]
        per_row = [s.multiply(WEIGHT, s.column("loss")), *slopes, *curvatures]
        parts = numbered("part", len(per_row))
        pipeline.advance("parts", s.select(ROW, *renamed(per_row, parts), source=s.table(pipeline.last)))
        powers = [0] + [1] * len(slopes) + [2] * len(curvatures)
        totals = (s.total(s.multiply(part, *self._amount * n)) for part, n in zip(parts, powers, strict=True))
        joins = [s.join(s.table(pipeline.last), same_row("entries", pipeline.last))]
        query = s.select(
            CELL, *renamed(list(totals), parts), source=self.all_entries(), joins=joins, group=[CELL]
        )

        found = self.fetch(pipeline.finish(query))
        table = np.zeros((len(coefficients), len(parts)))
        table[found[:, 0].astype(int)] = found[:, 1:]
        return Sums(
            loss=float(table[0, 0]),
            slopes=table[:, 1 : 1 + len(slopes)].reshape(coefficients.shape),
            curvatures=table[:, 1 + len(slopes) :],
        )

    def with_residuals(self, coefficients: Floats) -> "Design":
        """The design with a third channel, for the residuals that these coefficients leave."""
        pipeline, probabilities = self.posterior(coefficients)
        residuals = renamed([s.subtract(_is(k), p) for k, p in enumerate(probabilities)], self.residuals)
        variances = renamed([_variance(p) for p in probabilities], self.variances)
        query = s.select(ROW, LABEL, WEIGHT, *residuals, *variances, source=s.table(pipeline.last))
        inputs = replace(self.rows, leases=(*pipeline.leases, *self.entries))
        return replace(self, rows=stage(self.engine, pipeline.finish(query), inputs), channels=3)

    def posterior(self, coefficients: Floats) -> tuple[Pipeline, list[Sql]]:
        """Steps that add `loss` to the rows, and the probability of each class."""
        dialect = self.engine.dialect
        pipeline = Pipeline(dialect, self.rows)
        scores = self._scores(pipeline, coefficients)
        (top,) = pipeline.extend("ranking", {"top": dialect.greatest(*scores)})
        floor = dialect.number(_LEAST_LOG_ODDS)
        odds = pipeline.extend(
            "odds",
            {
                f"odds{k}": dialect.call("exp", dialect.greatest(s.subtract(v, top), floor))
                for k, v in enumerate(scores)
            },
        )
        (total,) = pipeline.extend("totals", {"total": s.add(*odds)})
        loss = s.add(s.subtract(top, s.pick(LABEL, scores)), dialect.call("ln", total))
        shares = {f"p{k}": s.divide(value, total) for k, value in enumerate(odds)}
        return pipeline, pipeline.extend("posterior", {**shares, "loss": loss})[:-1]

    def fetch(self, query: Query) -> Floats:
        return self.engine.frame(query).to_numpy(dtype=float)

    def _scores(self, pipeline: Pipeline, coefficients: Floats) -> list[Sql]:
        flat = coefficients.reshape(len(coefficients), -1)
        columns = numbered("coefficient", flat.shape[1])
        frame = pd.DataFrame(flat, columns=[column.name for column in columns])
        frame.insert(0, "place", np.arange(len(flat)))
        held = whole_numbers(self.engine, frame, ["place"])
        pipeline.leases.append(held)
        totals = renamed([s.total(s.multiply(column, *self._amount)) for column in columns], columns)
        lookup = s.join(held.named("coefficients"), s.equal(s.column("place"), CELL))
        sums = pipeline.aside(
            "sums", s.select(ROW, *totals, source=self.all_entries(), joins=[lookup], group=[ROW])
        )

        def score(k: int) -> Sql:
            if k not in self.scored:
                return self.engine.dialect.number(0)
            own = columns[self.scored.index(k) :: len(self.scored)]
            return s.add(
                *(s.multiply(column, *self._factors(channel, k)) for channel, column in enumerate(own))
            )

        scores = numbered("score", self.classes)
        named = renamed([score(k) for k in range(self.classes)], scores)
        joins = [s.join(s.table(sums), same_row("rows", sums))]
        pipeline.advance(
            "scores", s.select(s.all_of("rows"), *named, source=self.rows.named("rows"), joins=joins)
        )
        return scores

    @property
    def _amount(self) -> list[Sql]:
        return [AMOUNT] if self.has_amounts else []

    def _factors(self, channel: int, k: int) -> list[Sql]:
        """What a row multiplies a channel by. A weight is a frequency, so at most one row's worth is left out."""
        if channel == 0:
            return []
        dialect = self.engine.dialect
        return [
            s.integer(-1),
            dialect.least(WEIGHT, dialect.number(1)),
            _is(k) if channel == 1 else self.residuals[k],
        ]


def _is(k: int) -> Sql:
    return s.flag(s.equal(LABEL, s.integer(k)))


def _variance(probability: Sql) -> Sql:
    return s.multiply(probability, s.subtract(s.integer(1), probability))
