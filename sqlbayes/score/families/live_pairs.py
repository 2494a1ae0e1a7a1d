"""A scorecard's tables of two columns, in a view or a macro, which must follow a refit that chooses other pairs.

The query has a number of slots. The model's nth pair fills the nth slot, and says which two bands to look up.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from sqlbayes.model import layout
from sqlbayes.model.features import Feature
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.score.families.base import Term
from sqlbayes.score.families.learned import Learned, Span, against_first
from sqlbayes.score.families.parameters import MISSING
from sqlbayes.score.families.scope import Scope, Scores
from sqlbayes.score.families.stored import Live

DEFAULT_PAIRS = 32

_IS_PAIR = s.every(layout.where(statistic="weight"), s.not_null(s.column("feature2")))
_NAMES = [s.column("feature"), s.column("feature2")]
_TITLE = s.concat(_NAMES[0], s.text(" × "), _NAMES[1])


@dataclass(frozen=True)
class _Slot:
    name: str
    places: list[Sql]
    """Of its two features, from 1."""
    scores: Scores
    cell: Callable[[str, str], Sql]
    """An aggregate, by its name, of a column of `_tables` over the slot's cells."""


def terms(scope: Scope, live: Live, card: Learned, *, explained: bool) -> Iterator[Term]:
    for slot in _slots(scope, live, card):
        yield Term(slot.name, slot.scores, heading=_heading(scope, card, slot) if explained else None)


def spans(scope: Scope, live: Live, card: Learned) -> Iterator[Span]:
    for slot in _slots(scope, live, card):
        ends = (s.or_zero(slot.cell(end, live.class_columns[1])) for end in ("MIN", "MAX"))
        yield Span(slot.name, slot.cell("MAX", "_title"), slot.scores[1], *ends)


def _features(card: Learned) -> list[Feature]:
    return [feature for feature in card.features if not feature.is_text]


def _slots(scope: Scope, live: Live, card: Learned) -> list[_Slot]:
    features = _features(card)
    size = min(math.comb(len(features), 2), max(DEFAULT_PAIRS, card.spec.options.pairs or 0))

    def build() -> list[_Slot]:
        live.expectations.append(s.compare(s.count_distinct(s.case((_IS_PAIR, _TITLE))), "<=", s.integer(size)))
        step = scope.pipeline.add("pair_terms", _tables(live, features))
        bands = [_band(scope, live, card, feature) for feature in features]
        return [_slot(scope, live, step, bands, number) for number in range(1, size + 1)]

    return scope.once("pairs", build) if size else []


def _slot(scope: Scope, live: Live, step: str, bands: list[Sql], number: int) -> _Slot:
    name, in_slot = f"pair{number}", s.equal(s.column("_slot"), s.integer(number))

    def cell(aggregate: str, column: str) -> Sql:
        return live.derived(step, s.function(aggregate, s.case((in_slot, s.column(column)))), name, column)

    first, second = cell("MAX", "_first"), cell("MAX", "_second")
    keys = {
        "_slot": s.integer(number),
        live.level_column: scope.term(lambda: _item(scope, first, bands, "bands"), name, "level"),
        live.level2_column: scope.term(lambda: _item(scope, second, bands, "bands"), name, "level2"),
    }
    scores = against_first(scope.join(step, keys, alias=scope.pipeline.names.like(name)))
    return _Slot(name, [first, second], scores, cell)


def _item(scope: Scope, place: Sql, items: list[Sql], name: str) -> Sql:
    if not scope.dialect.can("element"):
        return s.case(*((s.integer(i), own) for i, own in enumerate(items, 1)), of=place)
    return scope.dialect.call("element", scope.derived(lambda: scope.dialect.call("array", items), name), place)


def _heading(scope: Scope, card: Learned, slot: _Slot) -> tuple[Sql, Sql]:
    texts = [s.coalesce(scope.reader.text(scope.column(feature)), s.text("NULL")) for feature in _features(card)]
    left, right = (_item(scope, place, texts, "values") for place in slot.places)
    title = scope.term(lambda: slot.cell("MAX", "_title"), slot.name, "title")
    return title, scope.term(lambda: s.concat(left, s.text(" × "), right), slot.name, "value")


def _band(scope: Scope, live: Live, card: Learned, feature: Feature) -> Sql:
    if not card.is_binned(feature):
        return card.level(scope, feature)
    value = scope.number(feature)
    return scope.prepared(
        lambda: s.coalesce(*card.special(scope, feature), live.bin(feature, value, "band_edge"), s.text(MISSING)),
        feature.name,
        "band",
    )


def _tables(live: Live, features: Sequence[Feature]) -> Query:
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
