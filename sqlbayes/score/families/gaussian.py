"""Measurements with a mean and a variance per class."""

from collections.abc import Iterable, Iterator

from sqlbayes.model.features import ColumnType, Reads
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Array, Key
from sqlbayes.score.families import base
from sqlbayes.score.families.base import Family, Measure
from sqlbayes.score.scope import Scope, Term
from sqlbayes.score.shapes import parabola


class Gaussian(Family):
    distribution = "gaussian"
    options: tuple[str, ...] = ("unbiased", "shrinkage")
    estimates: tuple[str, ...] = ("variances", "gaussian")
    looks_up = False

    def measures(self, rows: Labelled) -> Iterator[Measure]:
        for feature in self.features:
            yield from base.number_faults(rows.read(feature), rows.reader)

    def terms(self, scope: Scope) -> Iterable[Term]:
        return parabola.terms(scope, self.features)

    def evidence(self, scope: Scope) -> Iterable[Term]:
        return [parabola.term(scope, feature) for feature in self.features]

    def describe(self, fitted: Fitted) -> Iterator[tuple[Key, Array]]:
        for feature in self.features:
            yield Key("mean", feature.name), fitted.parameters.vector(Key("location", feature.name))
            yield Key("variance", feature.name), fitted.parameters.vector(Key("variance", feature.name))


GAUSSIAN = ColumnType("gaussian", Reads.NUMBERS, Gaussian)
