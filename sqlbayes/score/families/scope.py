"""The scope of a log-sum: a row's inputs, the model's numbers, and lookups of one in the other."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar, cast

from sqlglot import exp

from sqlbayes.model import layout
from sqlbayes.model.features import Feature
from sqlbayes.model.statistics import Key
from sqlbayes.model.words import Splitter
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Lookup
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import level_text
from sqlbayes.score.families.parameters import Parameters
from sqlbayes.score.families.stored import Live
from sqlbayes.score.families.word_sums import Indexed, Joined, Regrouped, Words

_SHORT_LIST, _SHORT_CASE, _SHORT_SEARCH = 32, 100, 2_000
_STAGES = ("numbers", "inputs", "prepared", "derived", "terms", "over_terms", "measurements")
"""The steps before the scores. Each may read those before it, and is left out if it adds nothing."""

_Built = TypeVar("_Built")

Scores = list[Sql]
"""A value for each class."""

_LOOKED_UP = ("log_probability", "weight")


class Scope:
    """Collects what the terms of a log-sum ask for. `close` then writes the steps that supply it."""

    def __init__(self, parameters: Parameters, segment: Sql | None = None) -> None:
        """`segment` is the text of a row's segment, if it is not to be read from the column `by`."""
        self._segment = segment
        self.parameters = parameters
        self.pipeline = parameters.pipeline
        self.fitted = parameters.fitted
        self.dialect = parameters.dialect
        self.reader = Reader(self.dialect)
        self.words: dict[Key, Words] = {}
        self._stages: dict[str, dict[str, Sql]] = {stage: {} for stage in _STAGES}
        self._known: dict[tuple[str, tuple[str, ...]], Sql] = {}
        self._built: dict[str, object] = {}
        self._lookups: dict[Key, Scores] = {}
        self._joins: list[exp.Join] = []
        self._early: list[Lookup] = []
        grids = {
            key: grid
            for key, grid in self.fitted.parameters.grids.items()
            if key.statistic in _LOOKED_UP and key.feature2 is None
        }
        # A planner cannot take hundreds of joins, so the smallest grids are searched as lists.
        largest = sorted(grids, key=lambda key: (-len(grids[key].levels), str(key.feature)))
        joined = {key for key in largest[: self.dialect.max_joins] if len(grids[key].levels) > _SHORT_LIST}
        self._searched = set(grids) - joined if len(grids) > self.dialect.max_joins else set()

    def column(self, feature: Feature) -> Column:
        return feature.read(self.reader, self.pipeline.source)

    def input(self, value: Callable[[], Sql], *name: str) -> Sql:
        """A value made from the source's columns, computed once under that name."""
        return self._stage("inputs", value, name)

    def prepared(self, value: Callable[[], Sql], *name: str) -> Sql:
        """A value made from inputs, computed once under that name."""
        return self._stage("prepared", value, name)

    def derived(self, value: Callable[[], Sql], *name: str) -> Sql:
        """A value made from prepared ones, computed once under that name."""
        return self._stage("derived", value, name)

    def term(self, value: Callable[[], Sql], *name: str) -> Sql:
        """A value made from any of those, computed once under that name."""
        return self._stage("terms", value, name)

    def over_terms(self, value: Callable[[], Sql], *name: str) -> Sql:
        """A value made from terms, computed once under that name."""
        return self._stage("over_terms", value, name)

    def once(self, name: str, build: Callable[[], _Built]) -> _Built:
        """What `build` gives, which adds its steps and joins only the first time."""
        if name not in self._built:
            self._built[name] = build()
        return cast(_Built, self._built[name])

    def before_lookups(self, sums: Scores) -> Scores:
        """Sums of terms that look nothing up, computed in a step of their own."""
        names = [self.pipeline.names.like("measured", text) for text in self.fitted.classes.texts]
        self._stages["measurements"].update(zip(names, sums, strict=True))
        return [s.column(name) for name in names]

    def number(self, feature: Feature, limit: Callable[[], Sql] | None = None) -> Sql:
        """The column as a finite double within ±`limit`, or NULL."""

        def finite() -> Sql:
            column = self.column(feature)
            if column.assumed or column.storage is Storage.TEXT:  # Parsing is long, and the guard reads it again.
                parsed = self._stage("numbers", partial(self.reader.number, column), (feature.name, "number"))
                column = Column.typed(parsed.name, "DOUBLE")
            return self.reader.finite_number(column, limit and limit())

        return self.input(finite, feature.name)

    def bin(self, feature: Feature) -> Sql:
        """The number of the value's bin, as text."""
        number = self.number(feature)
        return self.prepared(lambda: self.parameters.bin(feature, number), feature.name, "bin")

    def level(self, feature: Feature) -> Sql:
        """The column as the text of a level that was counted, or the number of its bin."""
        if feature.is_binned:
            return self.bin(feature)
        levels = self.fitted.counts.grid(Key("count", feature.name)).levels
        return self.input(lambda: self._level(feature, levels), feature.name, "level")

    def _level(self, feature: Feature, levels: Iterable[str]) -> Sql:
        reader = replace(self.reader, any_level=self.parameters.is_live)
        return reader.level(self.column(feature), feature.level_origin, levels)

    def level_terms(self, grid: Key, feature: Feature, gap: Sql | None = None) -> Scores:
        """The grid's values at the row's level, or zeros. `gap` is the level of a missing value.

        Text that is no level exactly matches the one level that it equals but for letter case, outer spaces or Unicode
        form. That is tried only after it has missed, so that clean rows do not pay for it.
        """
        if feature.origin != "text" or self._is_searched(grid):
            return self.lookup(grid, self.respelled(grid, feature, gap))
        if grid not in self._lookups:
            parameters, written = self.parameters, self._text_level(feature, gap)
            if parameters.is_unread and not parameters.varies and self.dialect.guards_slowly and self._is_short(grid):
                # On DuckDB even a join on NULL keys takes time, where a fallback that is not reached takes none.
                found = zip(self._join(grid, written, None), parameters.loose_search(grid, written), strict=True)
                self._lookups[grid] = [s.coalesce(s.unguarded(own), loose, s.integer(0)) for own, loose in found]
            else:
                joins, scores = self._match_loosely(grid, feature, written, parameters.class_columns)
                self._joins += joins
                self._lookups[grid] = list(map(s.or_zero, scores))
                self._hasten(grid, len(joins))
        return self._lookups[grid]

    def respelled(self, grid: Key, feature: Feature, gap: Sql | None = None) -> Sql:
        """The level that `level_terms` looks up, for a table of two columns or one that is written as a CASE."""
        if feature.origin != "text":
            return self.level(feature) if gap is None else s.coalesce(self.level(feature), gap)
        parameters, written = self.parameters, self._text_level(feature, gap)
        if self._is_searched(grid) or (not parameters.varies and self._is_short(grid, _SHORT_CASE)):
            return self.prepared(
                lambda: parameters.respelled(grid, written, self._loosely(feature)), feature.name, "matched"
            )

        def joined() -> Sql:
            joins, (level,) = self._match_loosely(grid, feature, written, [])
            name = self.pipeline.names.like(feature.name, "matched")
            parameters.input_lookups.append(Lookup(joins, {name: self.dialect.exact(s.coalesce(level, written))}))
            return s.column(name)

        return self.once(f"matched {feature.name}", joined)

    def _is_short(self, grid: Key, most: int = _SHORT_SEARCH) -> bool:
        return len(self.fitted.parameters.grid(grid).levels) <= most

    def _text_level(self, feature: Feature, gap: Sql | None) -> Sql:
        if gap is None:
            return self.level(feature)
        return self.input(
            lambda: s.coalesce(self._level(feature, self.fitted.levels(feature)), gap), feature.name, "key"
        )

    def _loosely(self, feature: Feature) -> Callable[[Sql], Sql]:
        """A query that follows refits cannot know how the levels will spell a column's numbers or booleans."""
        column, origin = self.column(feature), "text"
        if self.parameters.is_live:
            origin = column.storage.origin
            if column.assumed or column.storage is Storage.UNKNOWN:
                first = self.fitted.levels(feature)[:_SHORT_LIST]
                origin = next((own for own in ("number", "boolean") if all(level_text(x, own) for x in first)), "text")
        return partial(self.reader.loosely, origin=origin)

    def _is_searched(self, grid: Key) -> bool:
        has_lists = not self.parameters.is_live or self.dialect.can("position")
        return (
            grid in self._searched
            and has_lists
            and not self.parameters.segment
            and grid in self.fitted.parameters.grids
        )

    def _match_loosely(
        self, grid: Key, feature: Feature, written: Sql, columns: list[str]
    ) -> tuple[list[exp.Join], Scores]:
        """Two joins, and these columns of the grid's row. Without any columns, its level."""
        parameters = self.parameters
        step, wanted = parameters.grid_step(grid), [parameters.level_column, *columns]
        joins, found = parameters.match_loosely(step, wanted, written, self._loosely(feature), parameters.segment_keys)
        return joins, found[bool(columns) :]

    def _hasten(self, grid: Key, joins: int) -> None:
        """If the grid is one too many for the step of scores, move its last joins to a step of their own."""
        if grid in self._searched:
            names = [self.pipeline.names.like(str(grid.feature), text) for text in self.fitted.classes.texts]
            self._early.append(Lookup(self._joins[-joins:], dict(zip(names, self._lookups[grid], strict=True))))
            del self._joins[-joins:]
            self._lookups[grid] = list(map(s.column, names))

    def lookup(self, grid: Key, level: Sql, level2: Sql | None = None) -> Scores:
        """The grid's values at a level, which are zero for one that it lacks."""
        if grid not in self._lookups:
            if self._is_searched(grid):
                self._lookups[grid] = self._search(grid, level)
            else:
                self._lookups[grid] = self._join(grid, level, level2)
                self._hasten(grid, 1)
        return self._lookups[grid]

    def text(self, feature: Feature) -> Sql:
        return self.input(lambda: self.reader.text(self.column(feature)), feature.name, "text")

    def word_sums(self, feature: Feature, grid: Key, *, distinct: bool) -> Scores:
        """The grid's values summed over the words of the column, or over its distinct words."""
        if grid not in self.words:
            self.words[grid] = self._words(feature, grid, distinct)
        return self.words[grid].sums()

    def _words(self, feature: Feature, grid: Key, distinct: bool) -> Words:
        parameters, text = self.parameters, self.reader.text(self.column(feature))
        # Regrouping shuffles the rows, which only a view may do.
        if self.pipeline.filtered and self.pipeline.in_view and self.dialect.can("unique"):
            return Regrouped(parameters, feature, grid, text, distinct)
        if self.pipeline.filtered and self.dialect.can("index"):
            return Indexed(parameters, feature, grid, self.text(feature), distinct)
        digest = self.input(lambda: self.dialect.call("digest", text), feature.name, "key")
        return Joined(parameters, feature, grid, self.text(feature), distinct, digest)

    def close(self, columns: Mapping[str, Sql]) -> list[Sql]:
        """Write the steps up to `scores`, which adds these columns."""
        if by := self.fitted.spec.by:
            loosely = self._loosely(by) if by.origin == "text" else None
            self.parameters.find_segment(self._segment or self._level(by, self.fitted.counts.segments), loosely)
        self._close_words(Regrouped)
        lookups = {"inputs": ("matches", self.parameters.input_lookups), "derived": ("lookups", self._early)}
        for step, values in self._stages.items():
            self.pipeline.extend(step, values, self.parameters.joins(step, values.values()))
            if step in lookups:
                self.pipeline.look_up(*lookups[step])
        sums = self._close_words(Indexed) + self._close_words(Joined)
        constants = [*self.parameters.joins("scores", columns.values()), *self.parameters.checks()]
        return self.pipeline.extend("scores", columns, [*self._joins, *sums, *constants])

    def _close_words(self, shape: type[Words]) -> list[exp.Join]:
        own = [words for words in self.words.values() if isinstance(words, shape)]
        return [join for words in own for join in words.close(*self._splitter(words.feature))]

    def _stage(self, stage: str, build: Callable[[], Sql], name: tuple[str, ...]) -> Sql:
        if (stage, name) not in self._known:
            value = build()
            crowded = stage == "prepared" and len(self._stages[stage]) > self.dialect.max_columns // 2
            if not crowded:
                column = self.pipeline.names.like(*name)
                self._stages[stage][column] = value
                value = s.column(column)
            self._known[stage, name] = value
        return self._known[stage, name]

    def _join(self, grid: Key, level: Sql, level2: Sql | None) -> Scores:
        keys = {self.parameters.level_column: level, self.parameters.level2_column: level2}
        return self.join(self.parameters.grid_step(grid), {name: value for name, value in keys.items() if value})

    def join(self, step: str, keys: Mapping[str, Sql], alias: str | None = None) -> Scores:
        """The class columns of the step's row that has these keys, or zeros."""
        self._joins.append(s.join(s.table(step, alias=alias), self.parameters.match(alias or step, keys), left=True))
        return [s.or_zero(s.column(name, alias or step)) for name in self.parameters.class_columns]

    def _search(self, grid: Key, level: Sql) -> Scores:
        if not self.dialect.can("position"):
            cells, number = self.fitted.parameters.grid(grid), self.dialect.number
            texts = [s.text(text) for text in cells.levels]
            cases = (zip(texts, map(number, own), strict=True) for own in cells.values.T)
            return [s.case(*branches, of=level, otherwise=number(0)) for branches in cases]

        def hold(place: Sql) -> Sql:
            name = self.pipeline.names.like(str(grid.feature), "place")
            self._stages["derived"][name] = place
            return s.column(name)

        return self.parameters.search(grid, level, hold)

    def _splitter(self, feature: Feature) -> tuple[Splitter, list[exp.Join]]:
        """A refit may change how texts are split, so a query that follows refits joins those settings."""
        if not (isinstance(parameters := self.parameters, Live) and feature.is_phrased):
            return Splitter.of(self.dialect, self.fitted.spec), []
        names = ("word_rule", "ngrams")
        values = (s.coalesce(s.cast(layout.cell(layout.where(level=n)), "INTEGER"), s.integer(1)) for n in names)
        options = layout.where(statistic="option")
        query = s.select(*map(s.named, values, names), source=s.table(parameters.model), where=options)
        step = self.once("splitting", lambda: self.pipeline.add("splitting", query, "how the model splits a text"))
        return Splitter(self.dialect, *(s.column(name, step) for name in names)), [s.join(s.table(step))]
