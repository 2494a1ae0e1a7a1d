"""Scoring a scorecard: a table for each column, with numbers in bins, and for some pairs of columns."""

from collections.abc import Iterator
from typing import cast

import pandas as pd

from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted, Kind
from sqlbayes.model.statistics import Grid, Key
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families import live_pairs
from sqlbayes.score.families.base import Term
from sqlbayes.score.families.learned import Learned, Span, against_first, in_lines
from sqlbayes.score.families.parameters import MISSING, bin_of
from sqlbayes.score.families.scope import Scope
from sqlbayes.score.families.stored import Live


class Scorecard(Learned):
    def is_binned(self, feature: Feature) -> bool:
        return feature.is_number

    def counts_each_word_once(self, feature: Feature) -> bool:
        return True

    def terms(self, scope: Scope, *, explained: bool = False) -> Iterator[Term]:
        yield from super().terms(scope)
        if isinstance(scope.parameters, Live):
            yield from live_pairs.terms(scope, scope.parameters, self, explained=explained)
            return
        yield from (self._pair_term(scope, *pair) for pair in self._pairs(scope.fitted))

    def spans(self, scope: Scope) -> Iterator[Span]:
        """Each table of a card of two classes, in order."""
        parameters = scope.parameters
        for term in super().terms(scope):
            yield Span(term.name, s.text(term.name), term.scores[1], *parameters.extremes(Key("weight", term.name)))
        if isinstance(parameters, Live):
            yield from live_pairs.spans(scope, parameters, self)
            return
        for key, first, second in self._pairs(scope.fitted):
            term = self._pair_term(scope, key, first, second)
            yield Span(term.name, s.text(term.name), term.scores[1], *parameters.extremes(key))

    def _pair_term(self, scope: Scope, key: Key, first: Feature, second: Feature) -> Term:
        scores = scope.lookup(key, self._band(scope, first), self._band(scope, second))
        return Term(f"{first.name} × {second.name}", against_first(scores), first, second)

    def special(self, scope: Scope, feature: Feature) -> list[Sql]:
        level = scope.once(f"special {feature.name}", lambda: scope.parameters.special(feature, scope.number(feature)))
        return [] if level is None else [level]

    def tables(self, fitted: Fitted) -> Iterator[tuple[str, Grid]]:
        yield from super().tables(fitted)
        for key, first, second in self._pairs(fitted):
            weights = fitted.parameters.grid(key)
            sides = [
                self.side(fitted, feature, levels, self._band_edges(fitted, feature))
                for feature, levels in ((first, weights.levels), (second, cast(pd.Index, weights.levels2)))
            ]
            yield f"{first.name} × {second.name}", in_lines(sides, weights.values)

    def _pairs(self, fitted: Fitted) -> Iterator[tuple[Key, Feature, Feature]]:
        places: dict[str | None, int] = {feature.name: place for place, feature in enumerate(self.features)}
        keys = [key for key in fitted.parameters.grids if key.statistic == "weight" and key.feature2 is not None]
        for key in sorted(keys, key=lambda key: (places[key.feature], places[key.feature2])):
            yield key, self.features[places[key.feature]], self.features[places[key.feature2]]

    @staticmethod
    def _band_edges(fitted: Fitted, feature: Feature) -> tuple[float, ...]:
        return tuple(sorted(fitted.parameters.grid(Key("band_edge", feature.name)).values.tolist()))

    def _band(self, scope: Scope, feature: Feature) -> Sql:
        """The column's level in a table of a pair, where numbers have wider bins."""
        if not self.is_binned(feature):
            return self.level(scope, feature)
        band = bin_of(scope.dialect.number, scope.number(feature), self._band_edges(scope.fitted, feature))
        return scope.prepared(
            lambda: s.coalesce(*self.special(scope, feature), band, s.text(MISSING)), feature.name, "band"
        )


_OPTIONS = ("pairs", "max_bins", "min_bin", "monotone", "special", "frequencies")
SCORECARD = Kind("scorecard", "scorecard", _OPTIONS, learner="scorecard", scorers=Scorecard.of)
