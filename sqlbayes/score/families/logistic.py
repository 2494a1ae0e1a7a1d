"""Scoring a logistic model: a coefficient for each number, beside the tables of levels and words."""

from collections.abc import Iterator

import numpy as np

from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.spec import Fitted, Kind
from sqlbayes.model.statistics import Array, Key
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families.base import Linear
from sqlbayes.score.families.learned import Learned
from sqlbayes.score.families.parameters import MISSING
from sqlbayes.score.families.scope import Scope, Scores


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

    def _scores(self, scope: Scope, feature: Feature) -> Scores:
        if not has_coefficient(feature):
            return super()._scores(scope, feature)
        parameters, missing = scope.parameters, Key("missing_weight", feature.name)
        if feature.type.reads is Reads.BOOLEANS:
            value = bit(scope.level(feature))
        else:
            value = scope.number(feature, lambda: parameters.number(Key("limit", feature.name)))
        gap = s.subtract(value, parameters.number(Key("origin", feature.name)))
        terms = [s.multiply(slope, gap) for slope in parameters.vector(Key("coefficient", feature.name))]
        if parameters.is_live:
            return [
                s.coalesce(*choices, s.integer(0)) for choices in zip(terms, parameters.vector(missing), strict=True)
            ]
        if missing in scope.fitted.parameters.vectors:
            return [s.coalesce(*choices) for choices in zip(terms, parameters.vector(missing), strict=True)]
        return [s.or_zero(term) for term in terms]


LOGISTIC = Kind("logistic", "logistic regression", options=("l2",), learner="logistic", scorers=Logistic.of)
