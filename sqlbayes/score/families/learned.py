"""The kinds whose weights are learned in rounds. Each has a table of weights for a column of levels or words.

`logistic` has a coefficient for each number. The scorecard has numbers in bins, and tables for some pairs of columns.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sqlbayes.errors import quoted
from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.spec import Fitted, Kind, Spec
from sqlbayes.model.statistics import Array, Floats, Grid, Key, Statistics
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families.base import Family, Linear
from sqlbayes.score.families.naive_bayes import Categorical, bin_names
from sqlbayes.score.parameters import MISSING, bin_levels, missing_level, special_levels
from sqlbayes.score.scope import Scope, Term
from sqlbayes.score.shapes import lookup, pairs, parabola, words
from sqlbayes.score.shapes.pairs import Span
from sqlbayes.score.shapes.words import Words

MAX_LEVELS = 50_000
"""Of one column. Every pass sends the engine a weight for each, so rarer ones get none."""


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


class Learned(Family):
    @classmethod
    def of(cls, spec: Spec) -> list[Family]:
        return [cls(spec, spec.features)]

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

    def terms(self, scope: Scope) -> Iterator[Term]:
        return (self._contrast(self._term(scope, feature)) for feature in self.features)

    def evidence(self, scope: Scope) -> Iterator[Term | Words]:
        return (self._words(scope, f) if f.is_text else self._contrast(self._term(scope, f)) for f in self.features)

    def _contrast(self, term: Term) -> Term:
        return term if self.spec.kind.is_blend else replace(term, scores=lookup.against_first(term.scores))

    def _term(self, scope: Scope, feature: Feature) -> Term:
        if feature.is_text:
            return Term(feature.name, self._words(scope, feature).sums(), feature)
        return lookup.by_weight(scope, feature)

    def _words(self, scope: Scope, feature: Feature) -> Words:
        return words.of(scope, feature, weights_of(feature), distinct=self.counts_each_word_once(feature))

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
        if feature.is_number:
            specials = special_levels(self.spec, feature)
            names = [*bin_names(edges), *(level[1:-1] for level in specials), MISSING]
            return Side(bin_levels(edges, specials).get_indexer(levels), np.array(names, dtype=object))
        order = levels.unique().astype(object).sort_values()
        if len(order) == len(levels):  # In a column's own table, the missing level comes last.
            order = order[np.argsort(order == missing_level(fitted.counts, feature), kind="stable")]
        return Side(order.get_indexer(levels), order.to_numpy())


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


class Scorecard(Learned):
    def counts_each_word_once(self, feature: Feature) -> bool:
        return True

    def terms(self, scope: Scope) -> Iterator[Term]:
        yield from super().terms(scope)
        yield from (table.term for table in pairs.tables(scope))

    def evidence(self, scope: Scope) -> Iterator[Term | Words]:
        yield from super().evidence(scope)
        yield from (table.explained() for table in pairs.tables(scope))

    def spans(self, scope: Scope) -> Iterator[Span]:
        """Each table of a card of two classes, in order."""
        yield from (Span.of(scope, term, Key("weight", term.name)) for term in super().terms(scope))
        yield from (table.span() for table in pairs.tables(scope))

    def tables(self, fitted: Fitted) -> Iterator[tuple[str, Grid]]:
        yield from super().tables(fitted)
        for key, first, second in pairs.fitted_pairs(fitted):
            weights = fitted.parameters.grid(key)
            sides = [
                self.side(fitted, feature, levels, pairs.band_edges(fitted, feature))
                for feature, levels in ((first, weights.levels), (second, cast(pd.Index, weights.levels2)))
            ]
            yield f"{first.name} × {second.name}", in_lines(sides, weights.values)


_OPTIONS = ("pairs", "max_bins", "min_bin", "monotone", "special", "frequencies")
SCORECARD = Kind("scorecard", "scorecard", _OPTIONS, learner="scorecard", scorers=Scorecard.of)
