"""Measurements with a mean and a variance per class."""

from collections.abc import Iterable, Iterator

from sqlbayes.model.features import ColumnType, Feature, Reads
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Array, Key
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families import base, expansion
from sqlbayes.score.families.base import Family, Measure, Term
from sqlbayes.score.families.scope import Scope, Scores


class Gaussian(Family):
    distribution = "gaussian"
    options: tuple[str, ...] = ("unbiased", "shrinkage")
    estimates: tuple[str, ...] = ("variances", "gaussian")
    looks_up = False

    def measures(self, rows: Labelled) -> Iterator[Measure]:
        for feature in self.features:
            yield from base.number_faults(rows.read(feature), rows.reader)

    def terms(self, scope: Scope) -> Iterable[Term]:
        listed = expansion.suitable(scope, self.features)
        names = {feature.name for feature in listed}
        alone = (self._own_term(scope, feature) for feature in self.features if feature.name not in names)
        return [*expansion.terms(scope, listed), *alone]

    def evidence(self, scope: Scope) -> Iterable[Term]:
        return [self._own_term(scope, feature) for feature in self.features]

    def _own_term(self, scope: Scope, feature: Feature) -> Term:
        return Term(feature.name, self._own_scores(scope, feature), feature)

    @staticmethod
    def _value(scope: Scope, feature: Feature) -> Sql:
        return scope.number(feature, lambda: scope.parameters.number(Key("limit", feature.name)))

    def _own_scores(self, scope: Scope, feature: Feature) -> Scores:
        value = self._value(scope, feature)
        constants = (scope.parameters.vector(Key(n, feature.name)) for n in ("log_normaliser", "curvature", "location"))
        scores = []
        for height, curvature, mean in zip(*constants, strict=True):
            # As (c · d) · d: DuckDB's planner hashes every d · d alike, and takes quadratic time over many.
            gap = s.subtract(value, mean)
            scores.append(s.or_zero(s.subtract(height, s.multiply(curvature, gap, gap))))
        return scores

    def describe(self, fitted: Fitted) -> Iterator[tuple[Key, Array]]:
        for feature in self.features:
            yield Key("mean", feature.name), fitted.parameters.vector(Key("location", feature.name))
            yield Key("variance", feature.name), fitted.parameters.vector(Key("variance", feature.name))


GAUSSIAN = ColumnType("gaussian", Reads.NUMBERS, Gaussian)
