"""Scoring a scorecard: a table for each column, with numbers in bins, and for some pairs of columns."""

from collections.abc import Iterator
from typing import cast

import pandas as pd

from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted, Kind
from sqlbayes.model.statistics import Grid, Key
from sqlbayes.score.families.learned import Learned, in_lines
from sqlbayes.score.scope import Scope, Term
from sqlbayes.score.shapes import pairs
from sqlbayes.score.shapes.pairs import Span
from sqlbayes.score.shapes.words import Words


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
