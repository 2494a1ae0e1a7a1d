"""A term that looks up a row's level or bin in a grid, which has a value for each class. An unknown level adds 0.

The plain form is a join. Other forms serve a query with very many columns, a printed card, and a query that runs now.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import pandas as pd
from sqlglot import exp

from sqlbayes.model.features import Feature
from sqlbayes.model.statistics import Grid, Key
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Lookup
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import by_loose_text
from sqlbayes.score.parameters import MISSING, bin_levels, special_levels
from sqlbayes.score.scope import Scope, Scores, Term

_GRIDS = ("log_probability", "weight")
_SHORT_LIST, _SHORT_CASE, _SHORT_SEARCH = 32, 100, 2_000


def at(scope: Scope, grid: Key, level: Sql, level2: Sql | None = None) -> Scores:
    """The grid's values at a level, or in a grid of two columns, at two."""

    def found() -> Scores:
        if _is_searched(scope, grid):
            return _search(scope, grid, level)
        joins, scores = _join(scope, grid, level, level2)
        return _placed(scope, grid, joins, scores)

    return scope.once(grid, found)


def by_level(scope: Scope, grid: Key, feature: Feature, missing: Sql | None = None) -> Scores:
    """The grid's values at the row's level. `missing` is the level of a missing value.

    Text that is no level exactly matches the one level that it equals but for letter case, outer spaces or Unicode
    form. That is tried only after it has missed, so that clean rows do not pay for it.
    """
    if feature.origin != "text" or _is_searched(scope, grid):
        return at(scope, grid, _matched_level(scope, grid, feature, missing))

    def found() -> Scores:
        parameters, written = scope.parameters, _text_level(scope, feature, missing)
        if _runs_now(scope) and scope.dialect.guards_slowly and _size(scope, grid) <= _SHORT_SEARCH:
            # On DuckDB even a join on NULL keys takes time, where a fallback that is not reached takes none.
            joins, exact = _join(scope, grid, written)
            scope.joins += joins
            both = zip(exact, _loose_search(scope, grid, written), strict=True)
            return [s.coalesce(s.unguarded(own), loose, s.integer(0)) for own, loose in both]
        joins, (_, *scores) = _join_loosely(scope, grid, feature, written, parameters.class_columns)
        return _placed(scope, grid, joins, list(map(s.or_zero, scores)))

    return scope.once(grid, found)


def by_weight(scope: Scope, feature: Feature) -> Term:
    """A column's learned weights. There a number falls in a bin, and a missing value has a weight too."""
    parameters, key, dialect = scope.parameters, Key("weight", feature.name), scope.dialect
    weights = scope.fitted.parameters.grid(key)
    weights = replace(weights, values=weights.values - weights.values[:, :1])  # So the first class needs no term.
    is_indexed = feature.is_number and _runs_now(scope) and dialect.indexes_constants
    is_short = len(scope.fitted.classes) == 2 and (feature.is_number or len(weights.levels) <= _SHORT_CASE)
    if not (parameters.varies or weights.values.any()):
        scope.column(feature)  # It needs no lookup, but must be there like any other.
        scores: Scores = [s.ZERO] * len(scope.fitted.classes)
    elif is_short and not (parameters.varies or parameters.is_internal):
        scores = [s.ZERO, scope.term(lambda: _as_card(scope, feature, weights), feature.name, "term")]
    elif is_indexed:
        specials, value = special_levels(scope.fitted.spec, feature), scope.number(feature)
        place = scope.prepared(
            lambda: bin_place(dialect, value, feature.edges, specials.values(), 1), feature.name, "place"
        )
        lists = weights.at(bin_levels(feature.edges, specials)).T[1:].tolist()
        scores = [s.ZERO, *(dialect.call("element", dialect.numbers(own), place) for own in lists)]
    elif feature.is_number:
        scores = at(scope, key, weighted_level(scope, feature))
    else:
        scores = by_level(scope, key, feature, _missing_level(scope, feature))
    return Term(feature.name, scores, feature, looks_up=not is_indexed)


def weighted_level(scope: Scope, feature: Feature, own_bin: Sql | None = None) -> Sql:
    """What a row's weight is stored under: its level or bin, or the level of a special or a missing value."""
    if not feature.is_number:
        return _matched_level(scope, Key("weight", feature.name), feature, _missing_level(scope, feature))
    special = None
    if "special" in scope.fitted.spec.kind.options:
        special = scope.once(("special", feature), lambda: scope.parameters.special(feature, scope.number(feature)))
    return s.coalesce(*filter(None, [special]), own_bin or scope.bin(feature), s.text(MISSING))


def against_first(scores: Scores) -> Scores:
    """Of two classes, every weight of the first is zero."""
    return [s.ZERO, scores[1]] if len(scores) == 2 else scores


def bin_place(
    dialect: Dialect,
    value: Sql,
    edges: Sequence[float],
    specials: Iterable[float],
    first: int,
    known: Sql | None = None,
) -> Sql:
    """A number's place among its `bin_levels`, counted from `first`. It is missing where it or `known` is NULL."""
    apart = [s.equal(value, dialect.number(special)) for special in specials]
    *places, missing = map(s.integer, range(first, first + len(edges) + len(apart) + 2))
    *lower, last = places[: len(edges) + 1]
    # NULL is below no edge, so only the last bin has to test for it.
    last = s.case((s.is_null(value), missing), otherwise=last)
    search = s.bisect(value, list(map(dialect.number, edges)), [*lower, last])
    tests = [*([(s.is_null(known), missing)] if known else []), *zip(apart, places[len(edges) + 1 :], strict=True)]
    return s.case(*tests, otherwise=search) if tests else search


def joined(scope: Scope, step: str, keys: Mapping[str, Sql], alias: str | None = None) -> tuple[list[exp.Join], Scores]:
    """The join for the step's row that has these keys, and its class columns or zeros."""
    join = s.join(s.table(step, alias=alias), scope.parameters.match(alias or step, keys), left=True)
    return [join], [s.or_zero(s.column(name, alias or step)) for name in scope.parameters.class_columns]


def _runs_now(scope: Scope) -> bool:
    """Whether the numbers are constants, in a query that is run at once and never shown."""
    return scope.parameters.is_internal and not scope.parameters.varies


def _size(scope: Scope, grid: Key) -> int:
    return len(scope.fitted.parameters.grid(grid).levels)


def _missing_level(scope: Scope, feature: Feature) -> Sql:
    return scope.once(("missing level", feature), lambda: scope.parameters.missing_level(feature))


def _text_level(scope: Scope, feature: Feature, missing: Sql | None) -> Sql:
    if missing is None:
        return scope.level(feature)
    return scope.input(lambda: s.coalesce(scope.read_level(feature), missing), feature.name, "key")


def _matched_level(scope: Scope, grid: Key, feature: Feature, missing: Sql | None) -> Sql:
    """The level that `by_level` would find, for a lookup that compares exactly."""
    if feature.origin != "text":
        return scope.level(feature) if missing is None else s.coalesce(scope.level(feature), missing)
    parameters, written = scope.parameters, _text_level(scope, feature, missing)
    if _is_searched(scope, grid) or (not parameters.varies and _size(scope, grid) <= _SHORT_CASE):
        return scope.prepared(
            lambda: parameters.respelled(grid, written, scope.loosely(feature)), feature.name, "matched"
        )

    def matched() -> Sql:
        joins, (level,) = _join_loosely(scope, grid, feature, written, [])
        name = scope.pipeline.names.like(feature.name, "matched")
        parameters.input_lookups.append(Lookup(joins, {name: scope.dialect.exact(s.coalesce(level, written))}))
        return s.column(name)

    return scope.once(("matched", feature), matched)


def _join(scope: Scope, grid: Key, level: Sql, level2: Sql | None = None) -> tuple[list[exp.Join], Scores]:
    keys = {scope.parameters.level_column: level, scope.parameters.level2_column: level2}
    return joined(scope, scope.parameters.grid_step(grid), {name: value for name, value in keys.items() if value})


def _join_loosely(
    scope: Scope, grid: Key, feature: Feature, written: Sql, columns: list[str]
) -> tuple[list[exp.Join], list[Sql]]:
    """Two joins, and the level and these columns of the grid's row that they find."""
    parameters = scope.parameters
    step, wanted = parameters.grid_step(grid), [parameters.level_column, *columns]
    return parameters.match_loosely(step, wanted, written, scope.loosely(feature), parameters.segment_keys)


def _placed(scope: Scope, grid: Key, joins: list[exp.Join], scores: Scores) -> Scores:
    """Put the joins in the step of scores, or if that has no room for them, in an earlier one."""
    if grid not in _crowded_out(scope):
        scope.joins += joins
        return scores
    names = [scope.pipeline.names.like(str(grid.feature), text) for text in scope.fitted.classes.texts]
    scope.early_lookups.append(Lookup(joins, dict(zip(names, scores, strict=True))))
    return list(map(s.column, names))


def _crowded_out(scope: Scope) -> set[Key]:
    """A planner cannot take hundreds of joins in one step, so among many grids only the largest are joined there."""

    def found() -> set[Key]:
        most = scope.dialect.max_joins
        grids = [key for key in scope.fitted.parameters.grids if key.statistic in _GRIDS and key.feature2 is None]
        largest = sorted(grids, key=lambda key: (-_size(scope, key), str(key.feature)))[:most]
        return set(grids) - {key for key in largest if _size(scope, key) > _SHORT_LIST} if len(grids) > most else set()

    return scope.once("crowded out", found)


def _is_searched(scope: Scope, grid: Key) -> bool:
    has_lists = not scope.parameters.varies or scope.dialect.can("position")
    return grid in _crowded_out(scope) and has_lists and not scope.parameters.segment


def _search(scope: Scope, grid: Key, level: Sql) -> Scores:
    if scope.dialect.can("position"):
        return scope.parameters.search(
            grid, level, lambda place: scope.derived(lambda: place, str(grid.feature), "place")
        )
    cells, number = scope.fitted.parameters.grid(grid), scope.dialect.number
    texts = [s.text(text) for text in cells.levels]
    cases = (zip(texts, map(number, own), strict=True) for own in cells.values.T)
    return [s.case(*branches, of=level, otherwise=number(0)) for branches in cases]


def _loose_search(scope: Scope, key: Key, text: Sql) -> list[Sql]:
    """A grid's values at the one level that the text equals loosely, or NULL, found in lists."""
    grid, dialect = scope.fitted.parameters.grid(key), scope.dialect
    alike = by_loose_text(grid.levels.tolist())
    place = dialect.call("position", dialect.call("array", list(map(s.text, alike))), scope.reader.loosely(text))
    values = grid.at(pd.Index(list(alike.values()), dtype=object)).T.tolist()
    # Within a CASE, the place is not taken out as a common part and computed for every row.
    return [
        s.case((s.not_null(text), dialect.call("element", dialect.numbers(own), place))) if alike else s.NULL
        for own in values
    ]


def _as_card(scope: Scope, feature: Feature, weights: Grid) -> Sql:
    """The second class's weight as a CASE, with each bin's bound or each level beside it."""
    number = scope.dialect.number
    if not feature.is_number:
        lines = sorted(zip(weights.levels, weights.values[:, 1].tolist(), strict=True))
        level = weighted_level(scope, feature)
        return s.case(*((s.text(text), number(weight)) for text, weight in lines), of=level, otherwise=number(0))
    value, specials, size = scope.number(feature), special_levels(scope.fitted.spec, feature), len(feature.edges)
    *own, missing = map(number, weights.at(bin_levels(feature.edges, specials))[:, 1].tolist())
    apart = zip((s.equal(value, number(special)) for special in specials.values()), own[size + 1 :], strict=True)
    below = zip((s.compare(value, "<", number(edge)) for edge in feature.edges), own[:size], strict=True)
    return s.case((s.is_null(value), missing), *apart, *below, otherwise=own[size])
