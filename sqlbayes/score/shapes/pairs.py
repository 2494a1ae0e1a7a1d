"""A scorecard's lookups of two columns at once. There a number falls in a band, which is a run of its bins.

A query that follows refits cannot know which pairs will be chosen, so it has a number of slots. The model's nth pair
fills the nth slot, and says which two bands to look up.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlbayes.model import layout
from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Key
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.score.live import Live
from sqlbayes.score.scope import Scope, Term
from sqlbayes.score.shapes import lookup

DEFAULT_PAIRS = 32

_IS_PAIR = s.every(layout.where(statistic="weight"), s.not_null(s.column("feature2")))
_NAMES = [s.column("feature"), s.column("feature2")]
_TITLE = s.concat(_NAMES[0], s.text(" × "), _NAMES[1])


class Span(NamedTuple):
    """A table of a two-class card: the second class's weight for a row, and the range of those that it holds."""

    name: str
    title: Sql
    weight: Sql
    least: Sql
    greatest: Sql

    @classmethod
    def of(cls, scope: Scope, term: Term, grid: Key) -> "Span":
        return cls(term.name, s.text(term.name), term.scores[1], *scope.parameters.extremes(grid))


def fitted_pairs(fitted: Fitted) -> Iterator[tuple[Key, Feature, Feature]]:
    """Each table of two columns, in the order of the features."""
    features, places = fitted.spec.features, fitted.spec.numbering
    keys = [key for key in fitted.parameters.grids if key.statistic == "weight" and key.feature2 is not None]
    for first, second, key in sorted((places[str(key.feature)], places[str(key.feature2)], key) for key in keys):
        yield key, features[first], features[second]


def band_edges(fitted: Fitted, feature: Feature) -> tuple[float, ...]:
    return tuple(sorted(fitted.parameters.grid(Key("band_edge", feature.name)).values.tolist()))


def tables(scope: Scope) -> Sequence["_Pair | _Slot"]:
    def build() -> Sequence[_Pair | _Slot]:
        if isinstance(scope.parameters, Live):
            return _slots(scope, scope.parameters)
        return [_Pair(scope, *pair) for pair in fitted_pairs(scope.fitted)]

    return scope.once("pairs", build)


class _Pair:
    def __init__(self, scope: Scope, key: Key, first: Feature, second: Feature) -> None:
        self._scope, self._key = scope, key
        scores = lookup.at(scope, key, _band(scope, first), _band(scope, second))
        self.term = Term(f"{first.name} × {second.name}", lookup.against_first(scores), first, second)

    def explained(self) -> Term:
        return self.term

    def span(self) -> Span:
        return Span.of(self._scope, self.term, self._key)


class _Slot:
    def __init__(self, scope: Scope, live: Live, step: str, bands: list[Sql], number: int) -> None:
        self._scope, self._live, self._step, self._number = scope, live, step, number
        self._name = name = f"pair{number}"
        self._places = first, second = self._cell("MAX", "_first"), self._cell("MAX", "_second")
        keys = {
            "_slot": s.integer(number),
            live.level_column: scope.term(lambda: _item(scope, first, bands, "bands"), name, "level"),
            live.level2_column: scope.term(lambda: _item(scope, second, bands, "bands"), name, "level2"),
        }
        joins, scores = lookup.joined(scope, step, keys, alias=scope.pipeline.names.like(name))
        scope.joins += joins
        self.term = Term(name, lookup.against_first(scores))

    def explained(self) -> Term:
        scope = self._scope
        texts = [s.coalesce(scope.reader.text(scope.column(feature)), s.text("NULL")) for feature in _features(scope)]
        left, right = (_item(scope, place, texts, "values") for place in self._places)
        title = scope.term(lambda: self._cell("MAX", "_title"), self._name, "title")
        value = scope.term(lambda: s.concat(left, s.text(" × "), right), self._name, "value")
        return replace(self.term, heading=(title, value))

    def span(self) -> Span:
        ends = (s.or_zero(self._cell(end, self._live.class_columns[1])) for end in ("MIN", "MAX"))
        return Span(self._name, self._cell("MAX", "_title"), self.term.scores[1], *ends)

    def _cell(self, aggregate: str, column: str) -> Sql:
        """An aggregate of a column of `_cells` over this slot's."""
        own = s.case((s.equal(s.column("_slot"), s.integer(self._number)), s.column(column)))
        return self._live.derived(self._step, s.function(aggregate, own), self._name, column)


def _features(scope: Scope) -> list[Feature]:
    return [feature for feature in scope.fitted.spec.features if not feature.is_text]


def _slots(scope: Scope, live: Live) -> list[_Slot]:
    features = _features(scope)
    if not (size := min(math.comb(len(features), 2), max(DEFAULT_PAIRS, scope.fitted.spec.options.pairs or 0))):
        return []
    live.expect(s.compare(s.count_distinct(s.case((_IS_PAIR, _TITLE))), "<=", s.integer(size)))
    step, bands = scope.pipeline.add("pair_terms", _cells(live, features)), [_band(scope, f) for f in features]
    return [_Slot(scope, live, step, bands, number) for number in range(1, size + 1)]


def _band(scope: Scope, feature: Feature) -> Sql:
    if not feature.is_number:
        return lookup.weighted_level(scope, feature)
    value, edges = scope.number(feature), Key("band_edge", feature.name)
    return scope.prepared(
        lambda: lookup.weighted_level(
            scope, feature, scope.parameters.bin(edges, band_edges(scope.fitted, feature), value)
        ),
        feature.name,
        "band",
    )


def _item(scope: Scope, place: Sql, items: list[Sql], name: str) -> Sql:
    if not scope.dialect.can("element"):
        return s.case(*((s.integer(i), own) for i, own in enumerate(items, 1)), of=place)
    return scope.dialect.call("element", scope.derived(lambda: scope.dialect.call("array", items), name), place)


def _cells(live: Live, features: Sequence[Feature]) -> Query:
    """A row per cell of a pair: its slot, the places of its two features from 1, its levels and its weights."""
    places = [s.case(*((s.text(f.name), s.integer(i)) for i, f in enumerate(features, 1)), of=name) for name in _NAMES]
    columns = {
        "_slot": s.over(s.function("DENSE_RANK"), order=places),
        "_first": places[0],
        "_second": places[1],
        "_title": _TITLE,
        live.level_column: s.column("level"),
        live.level2_column: s.column("level2"),
    }
    key = [*_NAMES, s.column("level"), s.column("level2")]
    named = map(s.named, columns.values(), columns)
    return s.select(*named, *live.by_class, source=s.table(live.model), where=_IS_PAIR, group=key)
