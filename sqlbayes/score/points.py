"""A two-class scorecard's points for each row, and the tables in which the row lost most."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TypeVar

from sqlbayes.errors import Error, listed, quoted
from sqlbayes.model import checks, layout
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import Classes
from sqlbayes.score.base_rates import Rebase
from sqlbayes.score.families.learned import SCORECARD, Scorecard
from sqlbayes.score.parameters import Parameters
from sqlbayes.score.posterior import Posterior, to_posterior
from sqlbayes.score.scope import Scope
from sqlbayes.score.shapes.pairs import Span

MAX_REASONS = 100
_PER_LOG_ODDS = 1e9
"""Losses are compared in whole units of this size, so that rounding error breaks no tie."""

_Numbers = TypeVar("_Numbers", float, Floats)


@dataclass(frozen=True)
class Scale:
    """`base` points at `odds` to one against the positive class, and `double` more each time those odds double."""

    base: float = 600
    odds: float = 50
    double: float = 20

    def __post_init__(self) -> None:
        for field in fields(self):
            number = checks.finite(getattr(self, field.name), field.name)
            if number <= 0 and field.name != "base":
                raise Error(f"{field.name} must be greater than 0, not {number:g}.")
            object.__setattr__(self, field.name, number)

    @classmethod
    def of(cls, points: object) -> "Scale | None":
        """The scale that the option `points` asks for."""
        if isinstance(points, Mapping):
            checks.refuse_unknown(points, [field.name for field in fields(cls)])
            return cls(**points)
        if points not in (True, False, None):
            raise Error(f"points must be True, or a dict of base, odds and double, not {quoted(points)}.")
        return cls() if points else None

    @property
    def per_log_odds(self) -> float:
        return self.double / math.log(2)

    @property
    def at_even_odds(self) -> float:
        return self.base - self.per_log_odds * math.log(self.odds)

    def points(self, log_odds: _Numbers) -> _Numbers:
        """The score at these log odds of the positive class."""
        return self.at_even_odds - self.per_log_odds * log_odds

    def sql(self, dialect: Dialect, log_odds: Sql) -> Sql:
        """`points`, in a query."""
        return s.subtract(dialect.number(self.at_even_odds), s.multiply(dialect.number(self.per_log_odds), log_odds))


def checked_reasons(reasons: object) -> int:
    number = 0 if reasons is None else checks.whole(reasons, "reasons")
    if number > MAX_REASONS:
        raise Error(f"reasons must be at most {MAX_REASONS}, not {number:,}. explain gives every table's term.")
    return number


def has_points(spec: Spec, classes: Classes) -> bool:
    return _obstacle(spec, classes.texts) is None


def check(fitted: Fitted) -> None:
    if obstacle := _obstacle(fitted.spec, fitted.classes.texts):
        raise Error(obstacle)


def _obstacle(spec: Spec, classes: Sequence[str]) -> str | None:
    if spec.kind is not SCORECARD:
        name = spec.kind.name
        return f"Only a scorecard has points and reasons, and this model is {name}. Fit it with kind='scorecard'."
    if len(classes) != 2:
        return f"Points and reasons are for two classes, but there are {len(classes)}. Read parameters() instead."
    if spec.options.positive is None:
        return (
            "Points and reasons count against the positive class, so they need to know which that is. "
            f"Fit again with positive set to the bad outcome, one of {listed(classes)}."
        )
    return None


def names(scale: Scale | None, reasons: int) -> list[str]:
    return [*(["points"] if scale else []), *(f"reason_{rank}" for rank in range(1, reasons + 1))]


def scored(
    parameters: Parameters, scale: Scale | None, reasons: int, rebase: Rebase | None
) -> tuple[Posterior, list[Sql]]:
    """`to_posterior`, and the columns that `names` names."""
    if not (scale or reasons):
        return to_posterior(parameters, rebase=rebase), []
    check(parameters.fitted)
    parameters.expect(s.not_null(layout.cell(layout.where(statistic="option", level="positive"), "text")))
    scope, spec = Scope(parameters), parameters.fitted.spec
    spans = list(Scorecard(spec, spec.features).spans(scope)) if reasons else []
    weights = {parameters.pipeline.names.like(span.name, "weight"): span.weight for span in spans}
    posterior = to_posterior(parameters, scope, weights, rebase)
    points = [scale.sql(parameters.dialect, posterior.log_odds)] if scale else []
    return posterior, [*points, *_reasons(scope, spans, list(map(s.column, weights)), reasons)]


def _reasons(scope: Scope, spans: Sequence[Span], weights: Sequence[Sql], reasons: int) -> list[Sql]:
    """The titles of the tables in order of loss. Each is the greatest loss below the one before."""
    pipeline, dialect, tables = scope.pipeline, scope.dialect, s.integer(len(spans))
    losses = {}
    for place, (span, weight) in enumerate(zip(spans, weights, strict=True), 1):
        units = s.add(s.multiply(_loss(scope, span, weight), dialect.number(_PER_LOG_ODDS)), dialect.number(0.5))
        distinct = s.subtract(s.multiply(dialect.call("floor", units), tables), s.integer(place - 1))
        losses[pipeline.names.like(span.name, "loss")] = distinct
    keys = pipeline.extend("losses", losses, scope.parameters.joins("losses", losses.values()))

    worst: list[Sql] = []
    for _ in range(min(reasons, len(spans))):
        left = [s.case((s.compare(key, "<", worst[-1]), key), otherwise=s.ZERO) for key in keys] if worst else keys
        worst += pipeline.compute("worst", worst=dialect.greatest(*left))
    titles = [(key, span.title) for key, span in zip(keys, spans, strict=True)]
    found = {
        pipeline.names.like("reason"): s.case((s.compare(loss, ">", s.ZERO), s.case(*titles, of=loss)))
        for loss in worst
    }
    named = pipeline.extend("reasons", found, scope.parameters.joins("reasons", found.values()))
    return named + [s.cast(s.NULL, "VARCHAR")] * (reasons - len(named))


def _loss(scope: Scope, span: Span, weight: Sql) -> Sql:
    """How much the row's weight adds to the log odds of the positive class, beyond what the table's best would."""
    positive = scope.parameters.positive()
    sides = [s.subtract(span.greatest, weight), s.subtract(weight, span.least)]
    return scope.parameters.tempered(sides[int(positive.name)] if positive.is_int else s.pick(positive, sides))
