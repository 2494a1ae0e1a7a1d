"""Columns of counts: each with a Poisson rate of its own, or all as one multinomial block."""

from collections.abc import Iterator

import numpy as np

from sqlbayes.model.features import ColumnType, Feature, Reads
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Array, Floats, Key
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families import base
from sqlbayes.score.families.base import Family, Fault, Linear, Measure, Total
from sqlbayes.score.scope import Scope, Term

_LARGEST_COUNT = 1e15


class _Counts(Family):
    options = ("smoothing",)
    looks_up = False

    def measures(self, rows: Labelled) -> Iterator[Measure]:
        reader = rows.reader
        for feature in self.features:
            column = rows.read(feature)
            value = reader.known_number(column)
            yield from base.number_faults(column, reader)
            yield base.infinity_fault(column, reader)
            complaint = (
                f"holds {{}}, but a {feature.type.name} count cannot be negative. Clean it, or make it gaussian."
            )
            yield Fault(column, s.compare(value, "<", s.integer(0)), complaint)
            yield Total(Key("count", feature.name), (value,))
            yield Total(Key("sum", feature.name), (value,))

    def _keys(self, statistic: str) -> list[Key]:
        return [Key(statistic, feature.name) for feature in self.features]

    @staticmethod
    def _count(scope: Scope, feature: Feature) -> Sql:
        value = scope.number(feature, lambda: scope.dialect.number(_LARGEST_COUNT))
        return scope.prepared(lambda: s.case((s.compare(value, ">=", s.integer(0)), value)), feature.name, "count")


class Poisson(_Counts):
    distribution, estimates = "poisson", ("poisson",)

    def terms(self, scope: Scope) -> Iterator[Term]:
        for feature in self.features:
            count = self._count(scope, feature)
            pairs = zip(*(scope.parameters.vector(Key(n, feature.name)) for n in ("log_rate", "rate")), strict=True)
            scores = [s.or_zero(s.subtract(s.multiply(count, log_rate), rate)) for log_rate, rate in pairs]
            yield Term(feature.name, scores, feature)

    def describe(self, fitted: Fitted) -> Iterator[tuple[Key, Array]]:
        yield from zip(self._keys("rate"), fitted.parameters.matrix(self._keys("rate")), strict=True)

    def linear(self, fitted: Fitted) -> Iterator[Linear]:
        rates, logs = (fitted.parameters.matrix(self._keys(name)) for name in ("rate", "log_rate"))
        yield Linear([None, *(feature.name for feature in self.features)], np.vstack([-rates.sum(axis=0), logs]))


class Multinomial(_Counts):
    distribution, estimates = "multinomial", ("multinomial",)

    def terms(self, scope: Scope) -> Iterator[Term]:
        for feature, key in zip(self.features, self._keys("log_probability"), strict=True):
            count = self._count(scope, feature)
            yield Term(feature.name, [s.or_zero(s.multiply(count, p)) for p in scope.parameters.vector(key)], feature)

    def _logs(self, fitted: Fitted) -> Floats:
        return fitted.parameters.matrix(self._keys("log_probability"))

    def describe(self, fitted: Fitted) -> Iterator[tuple[Key, Array]]:
        yield from zip(self._keys("probability"), np.exp(self._logs(fitted)), strict=True)

    def linear(self, fitted: Fitted) -> Iterator[Linear]:
        yield Linear([feature.name for feature in self.features], self._logs(fitted))


POISSON = ColumnType("poisson", Reads.NUMBERS, Poisson)
MULTINOMIAL = ColumnType("multinomial", Reads.NUMBERS, Multinomial)
