"""Scoring a logistic model: a coefficient for each number, beside the tables of levels and words."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.spec import Fitted, Kind
from sqlbayes.model.statistics import Array, Key
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families.base import Linear
from sqlbayes.score.families.learned import Learned
from sqlbayes.score.parameters import MISSING
from sqlbayes.score.scope import Scope, Term
from sqlbayes.score.shapes import parabola


def has_coefficient(feature: Feature) -> bool:
    """Whether it has one coefficient, and not a table."""
    return feature.type.reads in (Reads.NUMBERS, Reads.BOOLEANS)


def bit(level: Sql) -> Sql:
    """The level of a bernoulli column as 0 or 1."""
    return s.cast(s.case((s.text("false"), s.integer(0)), (s.text("true"), s.integer(1)), of=level), "DOUBLE")


class Logistic(Learned):
    def describe(self, fitted: Fitted) -> Iterator[tuple[Key, Array]]:
        yield from super().describe(fitted)
        for feature in filter(has_coefficient, self.features):
            for key in (Key("coefficient", feature.name), Key("missing_weight", feature.name)):
                if key in fitted.parameters.vectors:
                    yield key, fitted.parameters.vectors[key]

    def linear(self, fitted: Fitted) -> Iterator[Linear]:
        parameters = fitted.parameters
        for feature in filter(has_coefficient, self.features):
            slope = parameters.vector(Key("coefficient", feature.name))
            at_origin = slope * parameters.numbers[Key("origin", feature.name)]
            yield Linear([None, feature.name], np.array([-at_origin, slope]))
            if (missing := parameters.vectors.get(Key("missing_weight", feature.name))) is not None:
                yield Linear([f"{feature.name}={MISSING}"], (at_origin + missing)[None])
        texts = {feature.name for feature in self.features if feature.is_text}
        for name, weights in self.tables(fitted):
            terms: list[str | None] = [f"{name}={level}" for level in weights.levels]
            if self.spec.options.l2 or name in texts:
                yield Linear(terms, weights.values)
            else:  # With no penalty only differences are determined, so the first level is the base.
                yield Linear([None, *terms], np.vstack([weights.values[0], weights.values - weights.values[0]]))

    def _term(self, scope: Scope, feature: Feature) -> Term:
        if not has_coefficient(feature):
            return super()._term(scope, feature)
        parameters, missing = scope.parameters, Key("missing_weight", feature.name)
        value = bit(scope.level(feature)) if feature.type.reads is Reads.BOOLEANS else parabola.value(scope, feature)
        gap = s.subtract(value, parameters.number(Key("origin", feature.name)))
        lines = [s.multiply(slope, gap) for slope in parameters.vector(Key("coefficient", feature.name))]
        fallbacks = (
            map(parameters.or_zero, parameters.vector(missing)) if parameters.has(missing) else repeat(s.integer(0))
        )
        return Term(feature.name, list(map(s.coalesce, lines, fallbacks)), feature, looks_up=False)


LOGISTIC = Kind("logistic", "logistic regression", options=("l2",), learner="logistic", scorers=Logistic.of)
