"""Measurements as one block with a full covariance: pooled in `lda`, per class in `qda`."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from sqlbayes.errors import counted, listed
from sqlbayes.model.features import Feature
from sqlbayes.model.matrices import Pairs, inverse
from sqlbayes.model.spec import Fitted, Kind
from sqlbayes.model.statistics import Array, Floats, Grid, Key
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families.base import Linear
from sqlbayes.score.families.naive_bayes import Gaussian
from sqlbayes.score.scope import Scope, Scores, Term
from sqlbayes.score.shapes import matrix, parabola


class _Block(Gaussian):
    """Scores a complete row by the covariance, and a row with gaps by its diagonal."""

    estimates = ("variances", "gaussian", "discriminant")

    @property
    def _pairs(self) -> Pairs:
        return Pairs(tuple(feature.name for feature in self.features))

    def remarks(self, fitted: Fitted) -> Iterator[str]:
        rows = fitted.counts.vector(Key("count")).sum()
        if (gaps := rows - fitted.counts.vector(Key("count", self.features[0].name)).sum()) > 1e-9 * rows:
            yield (
                f"Left out {counted(round(gaps, 9), 'row')} with a missing number, but only of the means and "
                "covariances. The priors and the other columns count them."
            )
        if unused := [f.name for f in self.features if not fitted.parameters.numbers[Key("used", f.name)]]:
            yield f"Left out {listed(unused)}: constant, or determined by the columns before."

    def _centred(self, scope: Scope, feature: Feature, centre: Sql) -> Sql:
        """The value less a centre. It is NULL at a gap, unless the column is not used."""
        gap = s.subtract(parabola.value(scope, feature), centre)
        return scope.parameters.switched(Key("used", feature.name), gap, s.or_zero(gap))

    def _deviations(self, scope: Scope) -> list[list[Sql]]:
        """x − μ, for each class and column."""
        means = [scope.parameters.vector(Key("location", feature.name)) for feature in self.features]
        return [
            [
                scope.prepared(partial(self._centred, scope, f, mean[k]), f.name, "less", text)
                for f, mean in zip(self.features, means, strict=True)
            ]
            for k, text in enumerate(scope.fitted.classes.texts)
        ]

    @abstractmethod
    def _precision(self, scope: Scope, left: Feature, right: Feature) -> Scores: ...

    @abstractmethod
    def _complete_scores(self, scope: Scope) -> Scores:
        """The block's term, which is NULL for a row with gaps."""

    @abstractmethod
    def _rest_of_determinant(self, scope: Scope) -> Scores: ...

    def terms(self, scope: Scope) -> Iterable[Term]:
        diagonal = zip(*(parabola.term(scope, feature).scores for feature in self.features), strict=True)
        both = zip(self._complete_scores(scope), diagonal, strict=True)
        return [Term("(block)", [s.coalesce(complete, s.add(*own)) for complete, own in both])]

    def evidence(self, scope: Scope) -> Iterator[Term]:
        deviations, half = self._deviations(scope), scope.dialect.number(0.5)
        for j, feature in enumerate(self.features):
            row = [
                self._precision(scope, *((other, feature) if i < j else (feature, other)))
                for i, other in enumerate(self.features)
            ]
            heights = scope.parameters.vector(Key("log_normaliser", feature.name))
            scores = []
            for k, own in enumerate(parabola.term(scope, feature).scores):
                pull = s.add(*(s.multiply(cell[k], gap) for cell, gap in zip(row, deviations[k], strict=True)))
                scores.append(s.coalesce(s.subtract(heights[k], s.multiply(half, deviations[k][j], pull)), own))
            yield Term(feature.name, scores, feature)
        complete = s.not_null(s.add(*deviations[0]))
        rest = self._rest_of_determinant(scope)
        yield Term("(correlation)", [s.case((complete, value), otherwise=s.integer(0)) for value in rest])

    @abstractmethod
    def _precisions(self, fitted: Fitted) -> list[Floats]:
        """Each class's precision matrix."""

    def describe(self, fitted: Fitted) -> Iterator[tuple[Key, Array]]:
        yield from super().describe(fitted)
        names = [feature.name for feature in self.features]
        used = np.array([fitted.parameters.numbers[Key("used", name)] > 0 for name in names])
        covariances = np.array([inverse(precision, used) for precision in self._precisions(fitted)])
        for j, name in enumerate(names):
            yield Key("covariance", name), Grid(pd.Index(names, dtype=object), covariances[:, j].T)


class Pooled(_Block):
    def _precision(self, scope: Scope, left: Feature, right: Feature) -> Scores:
        return [scope.parameters.number(Key("precision", left.name, right.name))] * len(scope.fitted.classes)

    def _complete_scores(self, scope: Scope) -> Scores:
        vector, values = scope.parameters.vector, []
        for feature in self.features:
            origin = scope.parameters.number(Key("origin", feature.name))
            values.append(scope.prepared(partial(self._centred, scope, feature, origin), feature.name, "centred"))
        by_class = zip(vector(Key("offset")), *(vector(Key("coefficient", f.name)) for f in self.features), strict=True)
        return [matrix.polynomial(values, {(0, j): slope for j, slope in enumerate(own)}) for own in by_class]

    def _rest_of_determinant(self, scope: Scope) -> Scores:
        return [scope.dialect.number(0)] * len(scope.fitted.classes)  # It is the same for every class.

    def _precisions(self, fitted: Fitted) -> list[Floats]:
        entries = np.array([fitted.parameters.numbers[key] for key in self._pairs.keys("precision")])
        return [self._pairs.square(entries)] * len(fitted.classes)

    def linear(self, fitted: Fitted) -> Iterator[Linear]:
        names = self._pairs.features
        slopes = fitted.parameters.matrix([Key("coefficient", name) for name in names])
        origin = np.array([fitted.parameters.numbers[Key("origin", name)] for name in names])
        yield Linear([None, *names], np.vstack([fitted.parameters.vector(Key("offset")) - origin @ slopes, slopes]))


class PerClass(_Block):
    def _precision(self, scope: Scope, left: Feature, right: Feature) -> Scores:
        return scope.parameters.vector(Key("precision", left.name, right.name))

    def _complete_scores(self, scope: Scope) -> Scores:
        half, numbered = scope.dialect.number(0.5), enumerate(self.features, 1)
        cells = {(i, j): self._precision(scope, a, b) for (i, a), (j, b) in combinations_with_replacement(numbered, 2)}
        scores = []
        for k, gaps in enumerate(self._deviations(scope)):  # ½ dᵀPd takes each pair once, and half of the diagonal.
            own = {(i, j): s.multiply(half, cell[k]) if i == j else cell[k] for (i, j), cell in cells.items()}
            scores.append(s.subtract(scope.parameters.vector(Key("offset"))[k], matrix.polynomial(gaps, own)))
        return scores

    def _rest_of_determinant(self, scope: Scope) -> Scores:
        heights = (scope.parameters.vector(Key("log_normaliser", feature.name)) for feature in self.features)
        return [
            s.subtract(whole, s.add(*own))
            for whole, *own in zip(scope.parameters.vector(Key("offset")), *heights, strict=True)
        ]

    def _precisions(self, fitted: Fitted) -> list[Floats]:
        return [self._pairs.square(own) for own in fitted.parameters.matrix(self._pairs.keys("precision")).T]


_OPTIONS = ("smoothing", "unbiased", "shrinkage")
LDA = Kind("lda", "linear discriminant analysis", _OPTIONS, block=Pooled)
QDA = Kind("qda", "quadratic discriminant analysis", _OPTIONS, block=PerClass)
