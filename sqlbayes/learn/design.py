"""A design matrix in the engine, a sample of it, and the pass that sums what a step of the descent needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sqlglot import exp

from sqlbayes.engines import Engine
from sqlbayes.judge.rows import LOT
from sqlbayes.learn.relations import (
    AMOUNT,
    CELL,
    LABEL,
    PLACE,
    ROW,
    WEIGHT,
    dense,
    numbered,
    renamed,
    same_row,
    stage,
    with_integers,
)
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.profile import VALUE, unpivot
from sqlbayes.query.relation import Relation
from sqlbayes.query.syntax import Sql

# Odds below e⁻⁶⁰ change no sum, and their products would underflow, which PostgreSQL refuses.
_LEAST_LOG_ODDS = -60.0
_MAX_WRITTEN, _MAX_LISTS = 50_000, 300
"""More coefficients, or more lists of them, take longer to plan than a join takes to run."""


def scored_classes(classes: int) -> range:
    """Of two classes only the second has a score, and the first stays at zero."""
    return range(classes == 2, classes)


def for_every_class(scores: Floats) -> Floats:
    """A column per scored class, as a column per class."""
    if scores.shape[1] == 1:
        return np.hstack([np.zeros_like(scores), scores])
    return np.asarray(scores - scores.mean(axis=1, keepdims=True))


def is_class(k: int) -> Sql:
    return s.flag(s.equal(LABEL, s.integer(k)))


@dataclass(frozen=True)
class Channel:
    """Coefficients that a row sums over its entries, multiplies by `factors`, and adds to a class's score."""

    scores: int
    factors: tuple[Sql, ...] = ()


@dataclass(frozen=True, eq=False)
class Sums:
    loss: float
    slopes: Floats
    """The gradient of the loss, by cell and channel."""
    curvatures: Floats
    """Σ amount² · p (1 − p), by cell and scored class."""


@dataclass(frozen=True, eq=False)
class Design:
    """A sparse design matrix, held by the engine. Its coefficients go by cell and channel."""

    engine: Engine
    rows: Relation
    """`row`, `label`, `weight` and the `cells`."""
    entries: tuple[Relation, ...]
    """Each has `row`, `cell` and perhaps `amount`, which is else 1. Every row has cell 0, here or in `rows`."""
    has_amounts: bool
    class_rows: Floats
    ranges: tuple[slice, ...] = ()
    """Runs of cells of which a row has at most one. `rows` has a column for each, which spares a pass its joins."""
    extra_channels: tuple[Channel, ...] = ()
    emphasis: tuple[Sql, ...] = ()
    """In a sample, a factor of each row's weight that makes up for its chance of being drawn."""

    @property
    def classes(self) -> int:
        return len(self.class_rows)

    @property
    def scored(self) -> range:
        return scored_classes(self.classes)

    @property
    def channels(self) -> list[Channel]:
        """A plain one for each scored class, and then the extra ones."""
        return [*map(Channel, self.scored), *self.extra_channels]

    @property
    def prior_scores(self) -> Floats:
        return np.asarray(np.log(self.class_rows / self.class_rows[0])[self.scored])

    @property
    def cells(self) -> list[Sql]:
        """The columns of the `ranges`."""
        return numbered("cell", len(self.ranges))

    def all_entries(self) -> Sql:
        parts = [s.select(s.STAR, source=part.named()) for part in self.entries]
        parts += [self._unpivoted(self.rows.named(), self.cells, [ROW])] if self.ranges else []
        return s.subquery(s.union_all(parts), "entries")

    def _unpivoted(self, rows: Sql, cells: Sequence[Sql], carried: Sequence[Sql]) -> exp.Select:
        source = unpivot(self.engine.dialect, rows, cells, *carried)
        return s.select(*carried, s.named(VALUE, "cell"), source=source, where=s.not_null(VALUE))

    def _beside(self, rows: Sql, carried: Sequence[Sql], cells: Sequence[Sql]) -> Sql:
        """The entries, each with these columns of its row. Where there are no others, only those in `cells`."""
        if not self.entries:
            return s.subquery(self._unpivoted(rows, cells, carried), "beside")
        joins = [s.join(rows, same_row("entries", "rows"))]
        return s.subquery(s.select(CELL, *self._amount, *carried, source=self.all_entries(), joins=joins), "beside")

    def counts(self, cells: int, first: int = 0) -> Floats:
        """The rows of each cell and class. Those of the cells before `first` may be left out."""
        wanted = [cell for cell, own in zip(self.cells, self.ranges, strict=True) if own.start >= first]
        source = self._beside(self.rows.named("rows"), [LABEL, WEIGHT], wanted)
        query = s.select(CELL, LABEL, s.named(s.total(WEIGHT), "rows"), source=source, group=[CELL, LABEL])
        return dense(self.engine, query, cells, self.classes)[..., 0]

    def sums(self, coefficients: Floats) -> Sums:
        self.engine.tidy()  # The coefficients of the pass before.
        pipeline, p = self.posterior(coefficients)
        slopes = [(s.subtract(p[c.scores], is_class(c.scores)), *c.factors) for c in self.channels]
        curvatures = [(variance(p[k]),) for k in self.scored]
        parts = self.weighted_parts(pipeline, [(s.column("loss"),), *slopes, *curvatures])
        powers = [0] + [1] * len(slopes) + [2] * len(curvatures)
        totals = (s.total(s.multiply(part, *self._amount * n)) for part, n in zip(parts, powers, strict=True))
        source = self._beside(s.table(pipeline.last, alias="rows"), parts, self.cells)
        query = s.select(CELL, *renamed(totals, parts), source=source, group=[CELL])

        table = dense(self.engine, pipeline.finish(query), len(coefficients))
        return Sums(float(table[0, 0]), table[:, 1 : 1 + len(slopes)], table[:, 1 + len(slopes) :])

    def posterior(self, coefficients: Floats) -> tuple[Pipeline, list[Sql]]:
        """Steps that add `loss` to the rows, and the probability of each class."""
        dialect = self.engine.dialect
        pipeline = Pipeline(dialect, self.rows)
        is_small = coefficients.size <= _MAX_WRITTEN and len(self.ranges) * len(self.scored) <= _MAX_LISTS
        is_indexed = dialect.indexes_constants and is_small and not self.entries
        scores = (self._indexed_scores if is_indexed else self._joined_scores)(pipeline, coefficients)
        (top,) = pipeline.extend("ranking", {"top": dialect.greatest(*scores)})
        log_odds = (dialect.greatest(s.subtract(v, top), dialect.number(_LEAST_LOG_ODDS)) for v in scores)
        odds = pipeline.extend("odds", {f"odds{k}": dialect.call("exp", v) for k, v in enumerate(log_odds)})
        (total,) = pipeline.extend("totals", {"total": s.add(*odds)})
        loss = s.add(s.subtract(top, s.pick(LABEL, scores)), dialect.call("ln", total))
        shares = {f"p{k}": s.divide(value, total) for k, value in enumerate(odds)}
        return pipeline, pipeline.extend("posterior", {**shares, "loss": loss})[:-1]

    def weighted_parts(self, pipeline: Pipeline, products: Sequence[Sequence[Sql]]) -> list[Sql]:
        """Narrow the rows to `row`, their cells and these products, each times the weight."""
        parts = numbered("part", len(products))
        values = (s.multiply(WEIGHT, *self.emphasis, *factors) for factors in products)
        query = s.select(ROW, *self.cells, *renamed(values, parts), source=s.table(pipeline.last))
        # Without this fence, DuckDB 2.0 takes seconds to order the next join when there are many classes.
        query.set("offset", exp.Offset(expression=s.integer(0)))
        pipeline.advance("parts", query)
        return parts

    def _indexed_scores(self, pipeline: Pipeline, coefficients: Floats) -> list[Sql]:
        """Each range's coefficients are written in as a list."""
        dialect = self.engine.dialect
        places = [s.subtract(cell, s.integer(own.start - 1)) for cell, own in zip(self.cells, self.ranges, strict=True)]
        scores = {f"score{k}": dialect.number(0) for k in range(self.classes)}
        for k, column in zip(self.scored, coefficients.T, strict=True):
            lists = (dialect.numbers(column[own].tolist()) for own in self.ranges)
            items = (dialect.call("element", items, place) for items, place in zip(lists, places, strict=True))
            scores[f"score{k}"] = s.add(*map(s.or_zero, items))
        pipeline.start()
        return pipeline.extend("scores", scores)

    def _joined_scores(self, pipeline: Pipeline, coefficients: Floats) -> list[Sql]:
        columns = numbered("channel", len(self.channels))
        frame = pd.DataFrame(coefficients, columns=[column.name for column in columns])
        # A cell of zeros adds nothing, but cell 0 keeps every row in the join.
        frame = frame[coefficients.any(axis=1) | (frame.index == 0)].reset_index(names=PLACE.name)
        held = with_integers(self.engine, frame, [PLACE.name])
        pipeline.leases.append(held)
        totals = renamed((s.total(s.multiply(column, *self._amount)) for column in columns), columns)
        lookup = s.join(held.named("coefficients"), s.equal(PLACE, CELL))
        sums = pipeline.add("sums", s.select(ROW, *totals, source=self.all_entries(), joins=[lookup], group=[ROW]))

        terms: list[list[Sql]] = [[] for _ in range(self.classes)]
        for channel, column in zip(self.channels, columns, strict=True):
            terms[channel.scores].append(s.multiply(column, *channel.factors))
        scores = numbered("score", self.classes)
        named = renamed((s.add(*own or [self.engine.dialect.number(0)]) for own in terms), scores)
        joins = [s.join(s.table(sums), same_row("rows", sums))]
        pipeline.advance("scores", s.select(s.all_of("rows"), *named, source=self.rows.named("rows"), joins=joins))
        return scores

    @property
    def _amount(self) -> list[Sql]:
        return [AMOUNT] if self.has_amounts else []


def variance(probability: Sql) -> Sql:
    return s.multiply(probability, s.subtract(s.integer(1), probability))


def is_drawn(dialect: Dialect, class_rows: Floats, share: float) -> s.Sql:
    """A condition on `lot` and `label` that about that share of the rows meet, and more of a rare class's."""
    return s.compare(LOT, "<", s.pick(LABEL, map(dialect.number, sampling_rates(class_rows, share))))


def sampling_rates(class_rows: Floats, share: float) -> Floats:
    """The chance of a row of each class, for about that share of the rows. It is higher for a rare class."""
    return np.asarray(np.minimum(1, share * np.maximum(1, class_rows.sum() / (2 * len(class_rows) * class_rows))))


def sample(design: Design, share: float) -> Design:
    """The rows that are drawn. Their sums are that share of the whole ones."""
    if share >= 1:
        return design
    engine, rates = design.engine, sampling_rates(design.class_rows, share)
    query = s.select(s.STAR, source=design.rows.named(), where=is_drawn(engine.dialect, design.class_rows, share))
    rows = stage(engine, query, design.rows)
    drawn = [s.join(rows.named("rows"), same_row("entries", "rows"))]
    entries = (s.select(s.all_of("entries"), source=part.named("entries"), joins=drawn) for part in design.entries)
    return replace(
        design,
        rows=rows,
        class_rows=share * design.class_rows,
        entries=tuple(stage(engine, query, rows, *design.entries) for query in entries),
        emphasis=(s.pick(LABEL, map(engine.dialect.number, share / rates)),),
    )
