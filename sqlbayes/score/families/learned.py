"""What logistic, the scorecard and the blend have in common: a table of weights for each column of levels or words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sqlbayes.errors import quoted
from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Array, Floats, Grid, Key, Statistics
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families.base import Family, Linear, Term, WordTerms
from sqlbayes.score.families.categorical import Categorical, bin_names
from sqlbayes.score.families.parameters import MISSING, missing_level, special_levels
from sqlbayes.score.families.scope import Scope, Scores

_MAX_CASE_LEVELS = 100
MAX_LEVELS = 50_000
"""Of one column. Every pass sends the engine a weight for each, so rarer ones get none."""


class Span(NamedTuple):
    """A table of a two-class card: the second class's weight for a row, and the range of those that it holds."""

    name: str
    title: Sql
    weight: Sql
    least: Sql
    greatest: Sql


class Side(NamedTuple):
    """How one column of a table is printed."""

    lines: NDArray[np.intp]
    """For each cell of the table, a position among the `names`."""
    names: NDArray[np.object_]


def in_lines(sides: Sequence[Side], weights: Floats) -> Grid:
    """A table's weights under the names of its lines, in their order."""
    order = np.lexsort([side.lines for side in reversed(sides)])
    names = zip(*(side.names[side.lines[order]] for side in sides), strict=True)
    return Grid(pd.Index(list(map(" × ".join, names)), dtype=object), weights[order])


def weights_of(feature: Feature) -> Key:
    return Key("weight", feature.name)


def rows_of(feature: Feature) -> Key:
    return Key("bin_rows", feature.name)


def bin_levels(edges: tuple[float, ...]) -> pd.Index:
    return pd.Index([*map(str, range(len(edges) + 1)), MISSING], dtype=object)


def known_levels(counts: Statistics, feature: Feature) -> pd.Index:
    """The levels of a column that get a weight, and then its `missing_level`."""
    seen = counts.grid(Key("count", feature.name))
    seen = seen.where(seen.levels.argsort())
    commonest = np.argsort(-seen.values.sum(axis=1).round(6), kind="stable")[:MAX_LEVELS]
    return pd.Index([*seen.levels[np.sort(commonest)], missing_level(counts, feature)], dtype=object)


def level_names(levels: pd.Index, edges: tuple[float, ...] | None) -> pd.Index:
    """Levels as a person reads them: with `edges`, the numbers of bins become their ranges."""
    if edges is None:
        return levels
    return pd.Index([*bin_names(edges), MISSING], dtype=object)[bin_levels(edges).get_indexer(levels)]


def against_first(scores: Scores) -> Scores:
    """Of two classes, every weight of the first is zero."""
    return [s.ZERO, scores[1]] if len(scores) == 2 else scores


class Learned(Family):
    @classmethod
    def of(cls, spec: Spec) -> list[Family]:
        return [cls(spec, spec.features)]

    def is_binned(self, feature: Feature) -> bool:
        return feature.is_binned

    def counts_each_word_once(self, feature: Feature) -> bool:
        return feature.type.reads is Reads.DISTINCT_WORDS

    def remarks(self, fitted: Fitted) -> Iterator[str]:
        categorical = tuple(feature for feature in self.features if feature.type.reads is Reads.LEVELS)
        yield from Categorical(self.spec, categorical).remarks(fitted)
        for feature in categorical:
            if (levels := len(fitted.counts.grid(Key("count", feature.name)).levels)) > MAX_LEVELS:
                yield (
                    f"The column {quoted(feature.name)} has {levels:,} levels. "
                    f"The commonest {MAX_LEVELS:,} have a weight, and the others add nothing."
                )

    def terms(self, scope: Scope, *, explained: bool = False) -> Iterator[Term]:
        for feature in self.features:
            scores = self._scores(scope, feature)
            scores = scores if self.spec.kind.is_blend else against_first(scores)
            yield Term(feature.name, scores, feature, looks_up=not self._is_indexed(scope, feature))

    def evidence(self, scope: Scope) -> Iterator[Term | WordTerms]:
        for term in self.terms(scope, explained=True):
            is_text = term.feature is not None and term.feature.is_text
            yield WordTerms(term.name, Key("weight", term.name)) if is_text else term

    def describe(self, fitted: Fitted) -> Iterator[tuple[Key, Array]]:
        for name, weights in self.tables(fitted):
            yield Key("weight", name), weights

    def linear(self, fitted: Fitted) -> Iterator[Linear]:
        for name, weights in self.tables(fitted):
            yield Linear([f"{name}={level}" for level in weights.levels], weights.values)

    def tables(self, fitted: Fitted) -> Iterator[tuple[str, Grid]]:
        """Each table's name, and its weights in order under readable levels."""
        for feature in self.features:
            if (weights := fitted.parameters.grids.get(weights_of(feature))) is not None:
                yield (
                    feature.name,
                    in_lines([self.side(fitted, feature, weights.levels, feature.edges)], weights.values),
                )

    def side(self, fitted: Fitted, feature: Feature, levels: pd.Index, edges: tuple[float, ...]) -> Side:
        """The lines that these levels of a column are printed on. `edges` are those of its bins or bands."""
        if self.is_binned(feature):
            specials = special_levels(self.spec, feature)
            order = pd.Index([*bin_levels(edges)[:-1], *specials, MISSING], dtype=object)
            names = [*bin_names(edges), *(level[1:-1] for level in specials), MISSING]
            return Side(order.get_indexer(levels), np.array(names, dtype=object))
        order = levels.unique().astype(object).sort_values()
        if len(order) == len(levels):  # In a column's own table, the missing level comes last.
            order = order[np.argsort(order == missing_level(fitted.counts, feature), kind="stable")]
        return Side(order.get_indexer(levels), order.to_numpy())

    def _scores(self, scope: Scope, feature: Feature) -> Scores:
        if feature.is_text:
            return scope.word_sums(feature, weights_of(feature), distinct=self.counts_each_word_once(feature))
        parameters, key, weights = scope.parameters, weights_of(feature), self._against_first(scope, feature)
        if not (parameters.varies or weights.values.any()):
            scope.column(feature)  # It needs no lookup, but must be there like any other.
            return [s.ZERO] * len(scope.fitted.classes)
        if self._is_case(scope, feature):
            return [s.ZERO, scope.term(lambda: self._case(scope, feature, weights), feature.name, "term")]
        if not self.is_binned(feature):
            return scope.level_terms(key, feature, self._gap(scope, feature))
        if self._is_indexed(scope, feature):
            return [s.ZERO, *self._indexed(scope, feature, weights)]
        return scope.lookup(key, self.level(scope, feature))

    @staticmethod
    def _against_first(scope: Scope, feature: Feature) -> Grid:
        """Only differences between classes count, so the first class needs no term."""
        weights = scope.fitted.parameters.grid(weights_of(feature))
        return replace(weights, values=weights.values - weights.values[:, :1])

    def _is_indexed(self, scope: Scope, feature: Feature) -> bool:
        parameters = scope.parameters
        return (
            self.is_binned(feature)
            and parameters.is_unread
            and scope.dialect.indexes_constants
            and not parameters.varies
        )

    def _is_case(self, scope: Scope, feature: Feature) -> bool:
        """Whether the table is written as a CASE, which a person can read as a card."""
        parameters, size = scope.parameters, len(scope.fitted.parameters.grid(weights_of(feature)).levels)
        is_short = len(scope.fitted.classes) == 2 and (self.is_binned(feature) or size <= _MAX_CASE_LEVELS)
        return is_short and not (parameters.varies or parameters.is_unread)

    @staticmethod
    def _gap(scope: Scope, feature: Feature) -> Sql:
        return scope.once(f"gap {feature.name}", lambda: scope.parameters.missing_level(feature))

    def _indexed(self, scope: Scope, feature: Feature, weights: Grid) -> Scores:
        """The weights of all classes but the first: a binary search for the bin, and a list for each class."""
        dialect, value, specials = scope.dialect, scope.number(feature), special_levels(self.spec, feature)
        levels = pd.Index([*bin_levels(feature.edges), *specials], dtype=object)
        *bins, missing = map(s.integer, range(1, len(feature.edges) + 3))
        apart = [
            (s.equal(value, dialect.number(x)), s.integer(at)) for at, x in enumerate(specials.values(), len(bins) + 2)
        ]
        search = s.bisect(value, list(map(dialect.number, feature.edges)), bins)
        place = scope.prepared(
            lambda: s.case((s.is_null(value), missing), *apart, otherwise=search), feature.name, "place"
        )
        return [dialect.call("element", dialect.numbers(own), place) for own in weights.at(levels).T[1:].tolist()]

    def level(self, scope: Scope, feature: Feature) -> Sql:
        """A row's level or bin, which for a missing value is the one that stands for that."""
        if self.is_binned(feature):
            return s.coalesce(*self.special(scope, feature), scope.bin(feature), s.text(MISSING))
        return scope.respelled(weights_of(feature), feature, self._gap(scope, feature))

    def special(self, scope: Scope, feature: Feature) -> list[Sql]:
        """If the column may have special values, the level of a row that holds one."""
        return []

    def _case(self, scope: Scope, feature: Feature, weights: Grid) -> Sql:
        """The second class's weight, with each bin's bound or each level beside it."""
        number = scope.dialect.number
        if not self.is_binned(feature):
            lines = sorted(zip(weights.levels, weights.values[:, 1].tolist(), strict=True))
            return s.case(
                *((s.text(level), number(w)) for level, w in lines), of=self.level(scope, feature), otherwise=number(0)
            )
        value = scope.number(feature)
        *bins, last, missing = map(number, weights.at(bin_levels(feature.edges))[:, 1].tolist())
        below = (s.compare(value, "<", number(edge)) for edge in feature.edges)
        specials = special_levels(self.spec, feature)
        own = map(number, weights.at(pd.Index(list(specials), dtype=object))[:, 1].tolist())
        apart = zip((s.equal(value, number(x)) for x in specials.values()), own, strict=True)
        return s.case((s.is_null(value), missing), *apart, *zip(below, bins, strict=True), otherwise=last)
