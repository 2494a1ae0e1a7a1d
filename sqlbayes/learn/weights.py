"""Learning how far to trust each term: non-negative weights and a bias per class, by least log loss.

A blend has many terms, and a calibration has one. The terms are held in the engine, as a line per row and class with
`row`, `class`, `actual`, `weight`, `offset` and `term0`, `term1` and so on. A step of the descent costs a query or two.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sqlbayes.engines import Engine
from sqlbayes.learn.descent import Blocks, Curvature, Point, Secant, bounded_step, descend
from sqlbayes.learn.relations import ROW, WEIGHT, dense, numbered, renamed
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.relation import Relation
from sqlbayes.query.syntax import Sql

CLASS, ACTUAL, OFFSET = map(s.column, ("class", "actual", "offset"))
BIAS_PENALTY = 0.01
"""It only keeps the biases finite when the classes can be told apart perfectly."""

MAX_GAP = 1e9
"""Under any weight, a class whose terms are that far behind is as good as impossible."""

_MAX_LOSS = 20.0
"""What one row can cost. A row past it, as one with a wild value is, has no say."""
_LEAST_LOG_ODDS = -60.0  # Smaller odds change no sum, and PostgreSQL refuses the underflow of their products.
_MAX_VISITS, _MAX_SECANTS = 100, 20
_MAX_SKETCHED_CLASSES = 30
_PRIME, _MULTIPLIER = 1_000_003, 618_034


@dataclass(frozen=True, eq=False)
class Penalty:
    """½ Σ strength · (parameter − centre)², over the weights and then the biases."""

    centre: Floats
    strength: Floats


@dataclass(frozen=True, eq=False)
class _Visited(Point):
    bias_curvatures: Floats


@dataclass(frozen=True, eq=False)
class Lines:
    engine: Engine
    held: Relation
    terms: int
    classes: int

    def learn(self, penalty: Penalty, tolerance: float, *, most_lost: float = 1.0) -> Floats:
        """The weights and then the biases. A weight loses at most the share `most_lost` of itself in one step."""
        is_weight = np.arange(self.terms + self.classes) < self.terms
        blocks, loss_then = None, np.inf

        def visit(parameters: Floats) -> _Visited:
            loss, gradient, curvatures = self._sums(parameters)
            pull = penalty.strength * (parameters - penalty.centre)
            return _Visited(
                parameters, loss + float(pull @ (parameters - penalty.centre)) / 2, gradient + pull, curvatures
            )

        def propose(point: _Visited, secants: list[Secant]) -> Floats:
            nonlocal blocks, loss_then
            # While the loss still falls fast, the curvature changes too much for old steps to tell anything.
            if blocks is None or point.loss < 0.7 * loss_then:
                blocks, loss_then = self._curvature(point, penalty.strength), point.loss
                secants.clear()
            curvature = Curvature(blocks, secants[-_MAX_SECANTS:], len(is_weight), 1.0)
            return bounded_step(most_lost * point.parameters, point.gradient, curvature, is_weight)

        start = np.where(is_weight, self._tempering(), 0.0)
        found = descend(start, visit, propose, tolerance=tolerance, max_visits=_MAX_VISITS).point.parameters
        return np.where(is_weight & (found < 1e-12), 0.0, found)

    @cached_property
    def _terms(self) -> list[Sql]:
        return numbered("term", self.terms)

    def _tempering(self) -> float:
        """A weight that puts a typical row's scores about 1 apart, so that only a wild row is saturated."""
        total = s.column("total")
        sums = s.select(ROW, WEIGHT, s.named(s.add(*self._terms), total.name), source=self.held.named())
        possible = s.case((s.compare(total, ">", self.engine.dialect.number(-MAX_GAP)), total))
        spread = s.named(s.subtract(s.function("MAX", total), s.function("MIN", possible)), "spread")
        spreads = s.subquery(s.select(WEIGHT, spread, source=s.subquery(sums, "sums"), group=[ROW, WEIGHT]), "spreads")
        logarithm = self.engine.dialect.call("ln", s.add(s.integer(1), s.column("spread")))
        logs, whole = self.engine.aggregates([s.total(s.multiply(WEIGHT, logarithm)), s.total(WEIGHT)], spreads)
        return float(np.exp(-logs / whole)) if whole else 0.0

    def _posterior(self, parameters: Floats) -> tuple[Pipeline, Sql, Sql]:
        """Steps that end in a narrow line per row and class, with its probability and its row's loss."""
        dialect = self.engine.dialect
        weighted = zip(parameters[: self.terms].tolist(), self._terms, strict=True)
        bias = s.bisect(
            CLASS, list(map(s.integer, range(1, self.classes))), list(map(dialect.number, parameters[self.terms :]))
        )
        score = s.column("score")
        sums = s.named(
            s.add(OFFSET, bias, *(s.multiply(dialect.number(w), term) for w, term in weighted if w)), score.name
        )
        pipeline = Pipeline(dialect, self.held)
        pipeline.advance("scores", s.select(ROW, CLASS, ACTUAL, WEIGHT, sums, source=self.held.named()))
        (log_odds,) = pipeline.compute("ranked", log_odds=s.subtract(score, _by_row("MAX", score)))
        odds = dialect.call("exp", dialect.greatest(log_odds, dialect.number(_LEAST_LOG_ODDS)))
        own = _by_row("SUM", s.case((s.equal(CLASS, ACTUAL), log_odds)))
        total, own = pipeline.compute("totals", total=_by_row("SUM", odds), own=own)
        p, loss = pipeline.compute(
            "posterior", p=s.divide(odds, total), loss=s.subtract(dialect.call("ln", total), own)
        )
        return pipeline, p, loss

    def _say(self, loss: Sql) -> Sql:
        return s.multiply(WEIGHT, s.flag(s.compare(loss, "<", self.engine.dialect.number(_MAX_LOSS))))

    def _summed(self, pipeline: Pipeline, factor: Sql, others: Sequence[Sql], by: Sql, groups: int) -> Floats:
        """For each value of `by`, the sum of each term times the factor, and then the sums of the others."""
        names = numbered("figure", 1 + len(others))
        keys = [s.named(ROW, "own_row"), s.named(CLASS, "own_class"), s.named(by, "place")]
        narrow = s.select(*keys, *renamed([factor, *others], names), source=s.table(pipeline.last))
        step = pipeline.add("figures", s.fenced(narrow))
        match = s.every(s.equal(ROW, s.column("own_row")), s.equal(CLASS, s.column("own_class")))
        sums = [*(s.total(s.multiply(names[0], term)) for term in self._terms), *map(s.total, names[1:])]
        query = s.select(
            s.column("place"),
            *renamed(sums, numbered("sum", len(sums))),
            source=self.held.named(),
            joins=[s.join(s.table(step), match)],
            group=[s.column("place")],
        )
        return dense(self.engine, pipeline.finish(query), groups)

    def _sums(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        """The loss, its gradient, and its curvature along each bias."""
        (pipeline, p, loss), dialect = self._posterior(parameters), self.engine.dialect
        is_actual, say = s.flag(s.equal(CLASS, ACTUAL)), self._say(loss)
        residual = s.multiply(say, s.subtract(p, is_actual))
        cost = s.multiply(WEIGHT, is_actual, dialect.least(loss, dialect.number(_MAX_LOSS)))
        others = [residual, s.multiply(say, p, s.subtract(s.integer(1), p)), cost]
        sums = self._summed(pipeline, residual, others, CLASS, self.classes)
        return float(sums[:, -1].sum()), np.r_[sums[:, :-3].sum(axis=0), sums[:, -3]], sums[:, -2]

    def _curvature(self, point: _Visited, strength: Floats) -> Blocks:
        """The Hessian as SᵀS, where each row of the sketch S sums a bucket of rows with pseudo-random signs.

        That takes one sum for each term, where the Hessian itself would take one for each pair.
        """
        (pipeline, p, loss) = self._posterior(point.parameters)
        biases = self.classes * (self.classes <= _MAX_SKETCHED_CLASSES)
        line = s.remainder(s.add(s.multiply(s.cast(ROW, "BIGINT"), s.integer(self.classes)), CLASS), _PRIME)
        scrambled = s.remainder(s.multiply(line, s.remainder(s.multiply(line, s.integer(_MULTIPLIER)), _PRIME)), _PRIME)
        signed = s.multiply(
            s.subtract(s.multiply(s.integer(2), s.remainder(scrambled, 2)), s.integer(1)), s.function("SQRT", p)
        )
        # These factors sum to 0 within a row, so they measure each term from its mean under p.
        centred = s.subtract(signed, s.multiply(p, _by_row("SUM", signed)))
        (factor,) = pipeline.compute("signed", factor=s.multiply(s.function("SQRT", self._say(loss)), centred))
        indicators = [s.multiply(factor, s.flag(s.equal(CLASS, s.integer(k)))) for k in range(biases)]
        size = self.terms + biases
        buckets = int(np.clip(8 * size, 200, 3 * size + 1_000))
        sketch = self._summed(pipeline, factor, indicators, s.remainder(ROW, buckets), buckets)
        dense_part = sketch.T @ sketch * (1 + size / buckets)
        dense_part += np.diag(strength[:size] + 1e-9 * dense_part.diagonal())
        alone = (point.bias_curvatures + strength[self.terms :])[biases:]
        return Blocks([dense_part[None], *([alone[:, None, None]] if len(alone) else [])])


def _by_row(aggregate: str, value: Sql) -> Sql:
    return s.over(s.function(aggregate, value), partition=[ROW])
