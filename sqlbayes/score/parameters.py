"""Where a scoring query gets a model's numbers. Here they are written into its text; `live` reads its table."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import cast

import numpy as np
import pandas as pd
from sqlglot import exp

from sqlbayes.errors import counted
from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import IMPOSSIBLE, Floats, Key, Statistics
from sqlbayes.model.words import Splitter
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import constants
from sqlbayes.query.naming import Names, plain
from sqlbayes.query.pipeline import Lookup, Pipeline
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.query.values import by_loose_text, level_text

Holder = Callable[[pd.DataFrame], Relation | None]
"""Puts a frame where the engine can read it, if the engine has such a place."""

Texts = pd.Index | list[str]

_MAX_WRITTEN_CELLS = 300
MISSING = "(missing)"
ALL_ROWS, SEGMENT_MARK = "", "="
"""The key of the model of all rows, and what stands before a level in the key of its segment."""
_GRIDS = {
    "log_probability": "ln P({} | class)",
    "weight": "the weights of {}",
    "log_odds": "the log odds of each word of {}",
}


class Parameters(ABC):
    is_live = False
    """Whether the numbers may differ from the fitted ones by the time the query runs."""

    def __init__(self, pipeline: Pipeline, fitted: Fitted) -> None:
        self.pipeline = pipeline
        self.fitted = fitted
        self.dialect = pipeline.dialect
        self.reader = Reader(self.dialect, any_level=self.is_live)
        prefix = self.dialect.lookup_prefix
        self.level_column, self.level2_column, self.key_column = (prefix + n for n in ("level", "level2", "key"))
        own = [self.level_column, self.level2_column, self.key_column, "word"]
        names = Names([*own, "true", "false"], prefix)
        self.class_columns = [names.like(text) for text in fitted.classes.texts]
        self.input_lookups: list[Lookup] = []
        """What must be joined to the inputs, before the values that `bin` gave can be read."""
        self._list_joins: dict[str, exp.Join] = {}
        self.segment: Sql | None = None
        """In a model with segments, the column that `find_segment` gives the rows."""
        if fitted.spec.by:
            self.segment, self.segment_column = s.column(pipeline.names.like("segment")), pipeline.names.like("owner")

    @property
    def varies(self) -> bool:
        """Whether a row may meet other numbers than those of `fitted.parameters`."""
        return self.is_live or self.segment is not None

    @property
    def is_internal(self) -> bool:
        """Whether the query is never shown to the user, so that only its speed matters."""
        return self.pipeline.in_macro

    @property
    def can_rule_out(self) -> bool:
        """Whether a score may hold ln 0, and so needs guards."""
        spec, parameters, key = self.fitted.spec, self.fitted.parameters, Key("intercept")
        least = min(parameters.vector(key).min(), parameters.by_segment(key).values.min(initial=0))
        is_unsmoothed = spec.kind.adds_up and not spec.kind.is_blend and spec.options.smoothing == 0
        return self.is_live or least < IMPOSSIBLE or is_unsmoothed

    @abstractmethod
    def number(self, key: Key) -> Sql: ...

    @abstractmethod
    def vector(self, key: Key) -> list[Sql]:
        """A number per class."""

    def has(self, key: Key) -> bool:
        """Whether a row may meet a vector of this key."""
        return self.varies or key in self.fitted.parameters.vectors

    def or_zero(self, value: Sql) -> Sql:
        """The value, or 0 if it reads numbers that the model lacks when the query runs."""
        return s.or_zero(value) if self.varies else value

    def contrasts(self, key: Key) -> list[Sql]:
        """A `vector`, up to the same amount in each class. Of constants, the first class's is taken from all."""
        if self.varies:
            return self.vector(key)
        values = self.fitted.parameters.vector(key)
        return [self.dialect.number(own) if own else s.ZERO for own in (values - values[0]).tolist()]

    def switched(self, key: Key, on: Sql, off: Sql) -> Sql:
        """One of two values, as a number of the model is 0 or not."""
        if self.varies:
            return s.case((s.equal(self.number(key), s.integer(0)), off), otherwise=on)
        return on if self.fitted.parameters.numbers[key] else off

    def tempered(self, evidence: Sql) -> Sql:
        """Evidence as a calibration scales it. A model with segments is never calibrated."""
        key = Key("temperature")
        is_scaled = not self.segment and (self.is_live or self.fitted.parameters.numbers[key] != 1)
        return s.multiply(self.number(key), evidence) if is_scaled else evidence

    def priors(self) -> tuple[list[Sql], list[exp.Join]]:
        """Those of the model of all rows, and the joins that bring them."""
        return list(map(self.dialect.number, self.fitted.parameters.vector(Key("prior")))), []

    def splitter(self, feature: Feature) -> tuple[Splitter, list[exp.Join]]:
        """What splits the feature's texts into words, and the joins that it needs."""
        return Splitter.of(self.dialect, self.fitted.spec), []

    def spelling(self, feature: Feature, column: Column) -> str:
        """Whether the levels may spell the column's values as a `number` or a `boolean`, or only as `text`."""
        return "text"

    def expect(self, condition: Sql) -> None:  # noqa: B027
        """Make the query fail unless this aggregate over the model's table holds, as it does of `fitted`."""

    @property
    @abstractmethod
    def provenance(self) -> str:
        """For the heading of a query: which version of the model it scores by."""

    def search(self, key: Key, level: Sql, hold: Callable[[Sql], Sql]) -> list[Sql]:
        """A grid's values at a level, or zeros, found in lists. `hold` makes a column of the level's place."""
        grid, call = self.fitted.parameters.grid(key), self.dialect.call
        found = call("position", call("array", [s.text(text) for text in grid.levels]), level)
        place = hold(s.coalesce(s.cast(found, "BIGINT"), s.integer(len(grid.levels) + 1)))
        return [call("element", self.dialect.numbers([*own, 0.0]), place) for own in grid.values.T.tolist()]

    def extremes(self, key: Key) -> list[Sql]:
        """The least and the greatest of a grid's values for the last class, or zeros if it has none."""
        values = self.fitted.parameters.grid(key).values[:, -1].tolist()
        return [self.dialect.number(extreme(values, default=0)) for extreme in (min, max)]

    def bin(self, key: Key, edges: Sequence[float], value: Sql) -> Sql:
        """The text of the number of a finite value's bin. `edges` are the fitted ones, which are stored as `key`."""
        below = [(s.compare(value, "<", self.dialect.number(edge)), s.text(str(n))) for n, edge in enumerate(edges)]
        return s.case(*below, (s.not_null(value), s.text(str(len(edges)))))

    def scale(self, feature: Feature) -> list[Sql]:
        """The `low`, `centre`, `high` and `per_unit` of a number in a blend's blocks."""
        assert feature.scale
        return list(map(self.dialect.number, (*feature.scale, feature.scale.per_unit)))

    def lists(self, keys: Sequence[Key], shaped: Callable[[Sql], Sql] = lambda own: own) -> list[Sql]:
        """For each class, a list of the values of these keys of one statistic. It is `shaped` once for all rows."""
        if not self.varies:
            return [shaped(self.dialect.numbers(own)) for own in self.fitted.parameters.matrix(list(keys)).T.tolist()]
        statistic, owner = keys[0].statistic, [s.column(name) for name in self.segment_keys]
        names = [self.pipeline.names.like(statistic, text) for text in self.fitted.classes.texts]
        lists = (self.dialect.call("collect", s.column(own), s.column(self.key_column)) for own in self.class_columns)
        named = map(s.named, map(shaped, lists), names)
        query = s.select(*owner, *named, source=s.subquery(self._placed(keys), "cells"), group=owner)
        step = self.pipeline.add(f"{statistic}s", query, "the coefficients of a block, as a list for each class")
        self._list_joins[names[0].lower()] = s.join(s.table(step), self.match(step, {}) if owner else None, left=True)
        return list(map(s.column, names))

    @abstractmethod
    def _placed(self, keys: Sequence[Key]) -> Query:
        """A row for each key and segment: any `segment_column`, a `key_column` that sorts them, the `class_columns`."""

    def special(self, feature: Feature, value: Sql) -> Sql | None:
        """The level of a value that has a bin to itself, which is NULL for any other. None if there is none."""
        levels = special_levels(self.fitted.spec, feature).items()
        return s.case(*((self.dialect.number(x), s.text(level)) for level, x in levels), of=value) if levels else None

    def missing_level(self, feature: Feature) -> Sql:
        return s.text(missing_level(self.fitted.counts, feature))

    def positive(self) -> Sql:
        """Of two classes, the position of the one that log odds are about."""
        return s.integer(self.fitted.positive)

    def respelled(self, key: Key, text: Sql, loosely: Callable[[Sql], Sql]) -> Sql:
        """The text if it is a level of the grid, or else the one level that it equals loosely, or else the text."""
        levels = self.fitted.parameters.grid(key).levels.tolist()
        alike = ((s.text(loose), s.text(level)) for loose, level in by_loose_text(levels).items())
        respelled = s.case(*alike, of=loosely(text), otherwise=text)
        return self.dialect.exact(s.case(*((s.text(level), text) for level in levels), of=text, otherwise=respelled))

    def match_loosely(
        self, step: str, wanted: Sequence[str], text: Sql, loosely: Callable[[Sql], Sql], keys: Mapping[str, Sql]
    ) -> tuple[list[exp.Join], list[Sql]]:
        """Joins that find the step's row whose first `wanted` column is the text, and the wanted columns of that row.

        The second join compares loosely. For a row that the first one matched, its key is NULL and costs nothing.
        """
        level, owner = s.column(wanted[0]), [s.column(name) for name in keys]
        keyed = s.select(s.STAR, s.named(loosely(level), self.key_column), source=s.table(step))
        renamed = [self.pipeline.names.like("loose", name) for name in wanted]
        only = (s.named(s.function("MAX", s.column(name)), new) for name, new in zip(wanted, renamed, strict=True))
        group, is_alone = [*owner, s.column(self.key_column)], s.equal(s.count(), s.integer(1))
        query = s.select(*group, *only, source=s.subquery(keyed, "keyed"), group=group, having=is_alone)
        loose = self.pipeline.add(f"loose_{step}", query, "the same, whatever a level’s letter case and outer spaces")
        missed = s.case((s.is_null(s.column(level.name, step)), loosely(text)))
        joins = [
            s.join(
                s.table(table),
                s.every(*(s.equal(s.column(n, table), v) for n, v in {**keys, **own}.items())),
                left=True,
            )
            for table, own in ((step, {level.name: text}), (loose, {self.key_column: self.dialect.exact(missed)}))
        ]
        return joins, [
            s.coalesce(s.column(name, step), s.column(new, loose)) for name, new in zip(wanted, renamed, strict=True)
        ]

    def find_segment(self, level: Sql, loosely: Callable[[Sql], Sql] | None) -> None:
        """Add the steps that give each row its `segment`, by its level in the column `by`."""
        assert self.segment is not None
        pipeline, exact, key = self.pipeline, self.dialect.exact, s.column(self.segment_column)
        (wanted,) = pipeline.compute("segment_keys", segment_key=exact(level))
        name = s.named(exact(s.function("SUBSTR", key, s.integer(len(SEGMENT_MARK) + 1))), self.level_column)
        query = s.select(
            name, source=s.subquery(self._segments([]), "owners"), where=s.compare(key, "<>", s.text(ALL_ROWS))
        )
        known = pipeline.add("segments", query)
        found = s.column(self.level_column, known)
        joins = [s.join(s.table(known), s.equal(found, wanted), left=True)]
        if loosely:
            joins, (found,) = self.match_loosely(known, [self.level_column], wanted, loosely, {})
        owner = s.coalesce(s.concat(s.text(SEGMENT_MARK), found), s.text(ALL_ROWS))
        pipeline.extend("segmented", {self.segment.name: exact(owner)}, joins)

    @property
    def segment_keys(self) -> dict[str, Sql]:
        """What every lookup is keyed by: in a model with segments, that of the row."""
        return {self.segment_column: self.segment} if self.segment else {}

    def match(self, step: str, keys: Mapping[str, Sql]) -> Sql:
        """Whether a row of the step has these keys, and is of the row's segment."""
        return s.every(*(s.equal(s.column(name, step), value) for name, value in {**self.segment_keys, **keys}.items()))

    def grid_step(self, grid: Key) -> str:
        """Add a grid's `table` as a step."""
        features = [feature for feature in grid[1:] if feature is not None]
        comment = _GRIDS[grid.statistic].format(" × ".join(features)) + ", a column per class"
        return self.pipeline.add(f"{plain('_'.join(features))}_terms", self.table(grid), comment)

    def joins(self, step: str, values: Iterable[Sql]) -> list[exp.Join]:
        """What a step must join to see the numbers that its values use. Call it once all have been asked for."""
        if not self.varies:
            return []
        # Every joined column takes time, used or not. Operations are text by now, so that is where names are sought.
        used = {name for value in values for name in re.findall(r"\w+", self.dialect.render(value).lower())}
        return [*self._joins(step, used), *(join for name, join in self._list_joins.items() if name in used)]

    @abstractmethod
    def _joins(self, step: str, used: set[str]) -> Iterator[exp.Join]: ...

    def _segment_joins(self, step: str, names: Sequence[str]) -> Iterator[exp.Join]:
        for part in self._parts(names):
            assert self.segment is not None
            table = self.pipeline.add(f"{step}_segments", self._segments(part), f"what {step} reads, by segment")
            yield s.join(s.table(table), s.equal(s.column(self.segment_column, table), self.segment), left=True)

    def _parts(self, names: Sequence[str]) -> Iterator[Sequence[str]]:
        """The columns, in runs that fit in one step beside a key."""
        most = self.dialect.max_columns - 1
        return (names[start : start + most] for start in range(0, len(names), most))

    @abstractmethod
    def _segments(self, names: Sequence[str]) -> Query:
        """A row for each fitted segment and for all rows: the `segment_column`, and these of its numbers."""

    def checks(self) -> list[exp.Join]:
        """What one step must join, for the query to fail if the numbers are not those of this model."""
        return []

    @abstractmethod
    def table(self, key: Key) -> Query:
        """A grid as a query of `level`, perhaps `level2` or the `segment_column`, and the `class_columns`."""


def missing_level(counts: Statistics, feature: Feature) -> str:
    """The level that stands for NULL, in as many parentheses as tell it from the real ones."""
    level, taken = MISSING, counts.grid(Key("count", feature.name)).levels
    while level in taken:
        level = f"({level})"
    return level


def special_levels(spec: Spec, feature: Feature) -> dict[str, float]:
    """The values that have a bin to themselves, in order, by their levels."""
    values = sorted(map(float, (spec.options.special or {}).get(feature.name, ())))
    return {f"[{level_text(value)}]": value for value in values}


def bin_levels(edges: Sequence[float], specials: Iterable[str] = ()) -> pd.Index:
    """What the bins of a column are stored under: their numbers, any `special_levels`, and the missing one."""
    return pd.Index([*map(str, range(len(edges) + 1)), *specials, MISSING], dtype=object)


class Written(Parameters):
    """The numbers as constants. With a `hold`, large tables stay out of the text."""

    def __init__(self, pipeline: Pipeline, fitted: Fitted, hold: Holder | None = None) -> None:
        super().__init__(pipeline, fitted)
        self._hold = hold
        self._by_segment: dict[str, Floats] = {}
        self._names: dict[tuple[str | None, ...], str] = {}

    @property
    def is_internal(self) -> bool:
        return self._hold is not None

    @property
    def provenance(self) -> str:
        fitted, rows = self.fitted, counted(self.fitted.counts.vector(Key("count")).sum(), "row")
        return f"version {fitted.version}, fitted {fitted.fitted_at:%Y-%m-%d} on {rows}. Written by sqlbayes"

    def number(self, key: Key) -> Sql:
        overall = self.fitted.parameters.numbers[key]
        return (
            self._column(key, np.r_[overall, self._of_segments(key)]) if self.segment else self.dialect.number(overall)
        )

    def vector(self, key: Key) -> list[Sql]:
        overall = self.fitted.parameters.vector(key)
        if not self.segment:
            return [self.dialect.number(value) for value in overall.tolist()]
        columns = zip(self.fitted.classes.texts, np.vstack([overall, *self._of_segments(key)]).T, strict=True)
        return [self._column((*key, text), values) for text, values in columns]

    def _of_segments(self, key: Key) -> Floats:
        parameters = self.fitted.parameters
        return parameters.by_segment(key).at(parameters.segments) if len(parameters.segments) else np.zeros(0)

    def _column(self, words: tuple[str | None, ...], values: Floats) -> Sql:
        """A column of `_segments`."""
        if words not in self._names:
            self._names[words] = self.pipeline.names.like(*filter(None, words))
            self._by_segment[self._names[words]] = values
        return s.column(self._names[words])

    def _joins(self, step: str, used: set[str]) -> Iterator[exp.Join]:
        return self._segment_joins(step, [name for name in self._by_segment if name in used])

    def _segments(self, names: Sequence[str]) -> Query:
        keys = [ALL_ROWS, *(SEGMENT_MARK + name for name in self.fitted.parameters.segments)]
        return self._rows({self.segment_column: keys}, {name: self._by_segment[name] for name in names})

    def table(self, key: Key) -> Query:
        grid = self.fitted.parameters.grid(key)
        keys: dict[str, Texts] = {self.level_column: grid.levels}
        values = grid.values
        if self.segment:
            own = self.fitted.parameters.by_segment(key)
            owners = [*[ALL_ROWS] * len(values), *(SEGMENT_MARK + name for name in cast(pd.Index, own.levels2))]
            keys = {self.segment_column: owners, self.level_column: [*grid.levels, *own.levels]}
            values = np.vstack([values, own.values])
        elif grid.levels2 is not None:
            keys[self.level2_column] = grid.levels2
        return self._rows(keys, dict(zip(self.class_columns, values.T, strict=True)))

    def _placed(self, keys: Sequence[Key]) -> Query:
        parameters = self.fitted.parameters
        owners = [ALL_ROWS, *(SEGMENT_MARK + name for name in parameters.segments)]
        values = np.vstack([own for key in keys for own in (parameters.vector(key), *self._of_segments(key))])
        numbers = {self.key_column: np.arange(len(keys), dtype=np.float64).repeat(len(owners))}
        return self._rows(
            {self.segment_column: owners * len(keys)}, numbers | dict(zip(self.class_columns, values.T, strict=True))
        )

    def _rows(self, texts: Mapping[str, Texts], numbers: Mapping[str, Floats]) -> Query:
        """A query that gives these columns."""
        names, size = [*texts, *numbers], len(next(iter(texts.values())))
        is_large = size * max(len(numbers), 1) > _MAX_WRITTEN_CELLS
        if self._hold and is_large and (held := self._hold(pd.DataFrame({**texts, **numbers}, copy=False))):
            self.pipeline.leases.append(held)
            return s.select(*map(s.column, names), source=held.named("held"))
        if not size:
            nothing = [s.cast(s.NULL, "VARCHAR")] * len(texts) + [self.dialect.number(0)] * len(numbers)
            return s.values("cells", names, [nothing])
        levels = {name: own if isinstance(own, list) else own.tolist() for name, own in texts.items()}
        return constants.table(self.dialect, levels, {name: own.tolist() for name, own in numbers.items()})
