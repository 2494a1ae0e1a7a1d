"""The blend: the terms of the counted models, each multiplied by a learned weight.

sql/steps/blend folds the weights into the parameters, so scoring a term needs no more than scoring it unweighted.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from sqlbayes.model.features import ColumnType, Feature, Reads
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.matrices import Pairs
from sqlbayes.model.spec import Fitted, Kind, Spec
from sqlbayes.model.statistics import Array, Grid, Key, Statistics
from sqlbayes.query import syntax as s
from sqlbayes.score import families
from sqlbayes.score.families.base import Family, Linear, Measure, Total
from sqlbayes.score.families.learned import Learned
from sqlbayes.score.families.naive_bayes import Categorical, Gaussian, bin_count
from sqlbayes.score.scope import Scope, Term
from sqlbayes.score.shapes import matrix
from sqlbayes.score.shapes.words import Words

TABLE, NAIVE, POOLED, PER_CLASS = "table", "own", "pooled", "per class"
"""The names of terms: a column's finest table, its term in naive Bayes, and the two blocks."""
COARSE_TABLES = {"8 bins": 8, "3 bins": 3}

TermKey = tuple[str | None, str]
"""A feature's name, or None for a block, and the name of the term."""

TOGETHER = "(numbers together)"
BLOCK_STATISTICS = ("pooled_term", "pooled_floor", "class_term", "class_floor")
MAX_BLOCK_NUMBERS, MAX_BLOCK_COEFFICIENTS = 64, 25_000
"""Beyond these, a blend has no blocks: they would be too slow to count and to plan."""

_UNWEIGHTED = ("location", "variance", "limit")


def terms_of(spec: Spec) -> list[TermKey]:
    found: list[TermKey] = []
    for feature in spec.features:
        found.append((feature.name, TABLE if feature.type.family.is_table else NAIVE))
        if feature.type is NUMBER:
            found += ((feature.name, term) for term, bins in COARSE_TABLES.items() if len(feature.edges) + 1 > bins)
    return [*found, *([(None, POOLED), (None, PER_CLASS)] if spec.standardised else [])]


def term_weights(parameters: Statistics) -> dict[TermKey, float]:
    rows = parameters.only("term_weight").rows.sort_values(["feature", "level"])
    names = (name if pd.notna(name) else None for name in rows["feature"])
    return dict(zip(zip(names, rows["level"], strict=True), rows["value"].tolist(), strict=True))


def weight_arrays(weights: Mapping[TermKey, float]) -> dict[Key, Array]:
    """The reverse of `term_weights`."""
    by_feature: dict[str | None, dict[str, float]] = defaultdict(dict)
    for (name, term), weight in weights.items():
        by_feature[name][term] = weight
    return {
        Key("term_weight", name): Grid(pd.Index(list(own), dtype=object), np.array(list(own.values())))
        for name, own in by_feature.items()
    }


class Numbers(Gaussian):
    """What a blend counts of a number: its bins and its sums in the blocks, beside the moments that `drift` reads."""

    is_table, options = True, ("smoothing", "shrinkage", "bins")

    def measures(self, rows: Labelled) -> Iterator[Measure]:
        yield from super().measures(rows)
        values, number = {}, rows.dialect.number
        for feature in self.features:
            yield bin_count(Key("bin_count", feature.name), feature, rows)
            if feature.scale:
                column, scale = rows.read(feature), map(number, (*feature.scale, feature.scale.per_unit))
                readings = rows.reader.number(column), rows.reader.known_number(column)
                values[feature.name] = matrix.standardised(rows.dialect, *readings, *scale)
        yield from (Total(Key("block_sum", name), (value,)) for name, value in values.items())
        for key in Pairs(tuple(values)).keys("block_product"):
            yield Total(key, (values[str(key.feature)], values[str(key.feature2)]))

    def given_levels(self, feature: Feature) -> Sequence[str]:
        return [str(number) for number in range(len(feature.edges) + 1)]


class Tables(Learned):
    """The columns of levels and of bins, whose weighted tables fold into one lookup each."""

    def remarks(self, fitted: Fitted) -> Iterator[str]:
        return Categorical(self.spec, tuple(f for f in self.features if f.type.reads is Reads.LEVELS)).remarks(fitted)

    def describe(self, fitted: Fitted) -> Iterator[tuple[Key, Array]]:
        return ((key._replace(statistic="evidence"), table) for key, table in super().describe(fitted))


class Blocks(Family):
    """The numbers together: two Gaussian blocks. In each, a class's score less the best one is clipped from below."""

    looks_up = False

    def terms(self, scope: Scope) -> Iterator[Term]:
        parameters, dialect, blocks = scope.parameters, scope.dialect, []
        for name in ("pooled", "class"):
            if parameters.has(floor := Key(f"{name}_floor")):  # Else its weight is 0.
                scores = matrix.block(scope, self.features, name)
                top = scope.over_terms(partial(dialect.greatest, *scores), name, "best")
                cut = map(dialect.greatest, (s.subtract(own, top) for own in scores), parameters.vector(floor))
                blocks.append(list(map(parameters.or_zero, cut)))
        yield Term(TOGETHER, [s.add(*(own[k] for own in blocks)) for k in range(len(scope.fitted.classes))])

    def describe(self, fitted: Fitted) -> Iterable[tuple[Key, Array]]:
        return ()


class Weighted(Family):
    """A family of naive Bayes whose stored parameters are multiplied by their weights."""

    def __init__(self, family: Family) -> None:
        super().__init__(family.spec, family.features)
        self._family, self.looks_up = family, family.looks_up

    def remarks(self, fitted: Fitted) -> Iterable[str]:
        return self._family.remarks(fitted)

    def terms(self, scope: Scope) -> Iterable[Term]:
        return self._family.terms(scope)

    def evidence(self, scope: Scope) -> Iterable[Term | Words]:
        return self._family.evidence(scope)

    def linear(self, fitted: Fitted) -> Iterable[Linear]:
        return self._family.linear(fitted)

    def describe(self, fitted: Fitted) -> Iterable[tuple[Key, Array]]:
        weights = self._weights(fitted)
        described = self._family.describe(self._unweighted(fitted))
        return ((key, array) for key, array in described if weights[str(key.feature)])

    def _weights(self, fitted: Fitted) -> dict[str, float]:
        weights = term_weights(fitted.parameters)
        return {feature.name: weights[feature.name, NAIVE] for feature in self.features}

    def _unweighted(self, fitted: Fitted) -> Fitted:
        rows = fitted.parameters.rows
        weights = rows["feature"].map(self._weights(fitted)).astype(float).mask(rows["statistic"].isin(_UNWEIGHTED))
        values = rows["value"] / weights.where(weights > 0, 1.0)
        return replace(fitted, parameters=replace(fitted.parameters, rows=rows.assign(value=values)))


def _scorers(spec: Spec) -> list[Family]:
    tables = tuple(feature for feature in spec.features if feature.type.family.is_table)
    own = (Weighted(family) for family in families.counting(spec) if not family.is_table)
    return [Tables(spec, tables), *own, *([Blocks(spec, spec.standardised)] if spec.standardised else [])]


NUMBER = ColumnType("number", Reads.NUMBERS, Numbers)
BLEND = Kind("blend", "blend", ("smoothing", "unbiased", "shrinkage", "frequencies"), scorers=_scorers)
