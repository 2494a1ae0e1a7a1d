"""Where a scoring query gets a model's numbers: written into its text, or read from the model's table."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from sqlglot import exp

from sqlbayes import layout
from sqlbayes import syntax as s
from sqlbayes.assembly.pipeline import Names, Pipeline, plain
from sqlbayes.errors import quoted
from sqlbayes.relation import Relation
from sqlbayes.sheet import Key
from sqlbayes.spec import Feature, Fitted
from sqlbayes.syntax import Query, Sql

Holder = Callable[[pd.DataFrame], Relation | None]
"""Puts a frame where the engine can read it, if the engine has such a place."""

_MOST_WRITTEN_CELLS = 300


class Parameters(ABC):
    is_live = False
    """Whether the numbers may differ from the fitted ones by the time the query runs."""
    is_run_once = False
    """Whether the query is run and forgotten, so that only its speed matters."""

    def __init__(self, pipeline: Pipeline, fitted: Fitted) -> None:
        self.pipeline = pipeline
        self.fitted = fitted
        self.dialect = pipeline.dialect
        prefix = self.dialect.lookup_prefix
        self.level_column, self.level2_column, self.key_column = (prefix + n for n in ("level", "level2", "key"))
        own = [self.level_column, self.level2_column, self.key_column, "word"]
        names = Names([*own, "true", "false"], prefix)
        self.class_columns = [names.like(text) for text in fitted.classes.texts]

    def number(self, key: Key) -> Sql:
        return self.dialect.number(self.fitted.parameters.numbers[key])

    def vector(self, key: Key) -> list[Sql]:
        return [self.dialect.number(value) for value in self.fitted.parameters.vectors[key].tolist()]

    def search(self, key: Key, level: Sql, hold: Callable[[Sql], Sql]) -> list[Sql]:
        """A grid's values at a level, or zeros, found in lists. `hold` makes a column of the level's place."""
        grid, call = self.fitted.parameters.grid(key), self.dialect.call
        found = call("position", call("array", [s.text(text) for text in grid.levels]), level)
        place = hold(s.coalesce(s.cast(found, "BIGINT"), s.integer(len(grid.levels) + 1)))
        return [call("element", self.dialect.numbers([*own, 0.0]), place) for own in grid.values.T.tolist()]

    def bin(self, feature: Feature, value: Sql) -> Sql:
        return bin_of(self.dialect.number, value, feature.edges)

    def positive(self) -> Sql:
        """Of two classes, the position of the one that log odds are about."""
        return s.integer(self.fitted.positive)

    def joins(self, step: str, values: Iterable[Sql]) -> list[exp.Join]:
        """What a step must join to see the numbers that its values use. Call it once all have been asked for."""
        return []

    def checks(self) -> list[exp.Join]:
        """What one step must join, for the query to fail if the numbers are not those of this model."""
        return []

    @abstractmethod
    def table(self, key: Key) -> Query:
        """A grid as a query of `level`, perhaps `level2`, and the `class_columns`."""


def bin_of(number: Callable[[float], Sql], value: Sql, edges: Sequence[float]) -> Sql:
    """The text of the number of a finite value's bin."""
    below = [(s.compare(value, "<", number(edge)), s.text(str(place))) for place, edge in enumerate(edges)]
    return s.case(*below, (s.not_null(value), s.text(str(len(edges)))))


class Written(Parameters):
    """The numbers as constants. With a `hold`, large grids stay out of the text."""

    def __init__(self, pipeline: Pipeline, fitted: Fitted, hold: Holder | None = None) -> None:
        super().__init__(pipeline, fitted)
        self._hold = hold
        self.is_run_once = hold is not None

    def table(self, key: Key) -> Query:
        grid = self.fitted.parameters.grid(key)
        levels = {self.level_column: grid.levels} | ({} if grid.levels2 is None else {self.level2_column: grid.levels2})
        names = [*levels, *self.class_columns]
        if self._hold and grid.values.size > _MOST_WRITTEN_CELLS:
            frame = pd.DataFrame(levels | dict(zip(self.class_columns, grid.values.T, strict=True)), copy=False)
            if held := self._hold(frame):
                self.pipeline.leases.append(held)
                return s.select(*map(s.column, names), source=held.named("held"))
        rows = [
            [*map(s.text, texts), *map(self.dialect.number, values)]
            for *texts, values in zip(*levels.values(), grid.values.tolist(), strict=True)
        ]
        nothing = [s.cast(s.NULL, "VARCHAR")] * len(levels) + [self.dialect.number(0)] * len(self.class_columns)
        return s.values("cells", names, rows or [nothing])


@dataclass(frozen=True)
class ModelTable:
    """The table that a model is stored in."""

    parts: tuple[str, ...]
    checksum: str
    rows: Sql | None = None
    """What a query reads in place of the name, if that is decided later."""

    @property
    def name(self) -> str:
        return ".".join(self.parts)


class Sealed(Parameters):
    """Grids from the model's table, in a query that fails once the table has changed at all."""

    def __init__(self, pipeline: Pipeline, fitted: Fitted, table: ModelTable) -> None:
        super().__init__(pipeline, fitted)
        self._table = table
        self._model = pipeline.aside("model", s.select(s.STAR, source=table.rows or s.table(*table.parts)))

    def table(self, key: Key) -> Query:
        levels = [s.column("level"), *([] if key.feature2 is None else [s.column("level2")])]
        cells = (
            s.named(layout.cell(layout.where(class_=text)), name)
            for text, name in zip(self.fitted.classes.texts, self.class_columns, strict=True)
        )
        chosen = layout.where(statistic=key.statistic, feature=key.feature, feature2=key.feature2)
        if key.feature2 is None:  # A column's own table, and not those of the pairs that it leads.
            chosen = s.every(chosen, s.is_null(s.column("feature2")))
        return s.select(*levels, *cells, source=s.table(self._model), where=chosen, group=levels)

    def checks(self) -> list[exp.Join]:
        name = quoted(self._table.name)
        changed = f"The model {name} has changed since this was made from it. Make the view or macro again."
        damaged = f"The model {name} is damaged: its rows do not match its checksum. Fit or load it again."
        verdict = s.case(
            (s.negation(s.coalesce(self._is_same(), s.FALSE)), self.dialect.call("fail", s.text(changed))),
            (layout.is_intact(self.dialect, self.fitted), s.TRUE),
            otherwise=self.dialect.call("fail", s.text(damaged)),
        )
        size = s.named(s.count(), self.pipeline.names.like("model_rows"))
        check = s.select(size, source=s.table(self._model), having=verdict)
        return [s.join(s.table(self.pipeline.aside("model_check", check)))]

    def _is_same(self) -> Sql:
        return s.equal(layout.cell(layout.where(statistic="checksum"), "text"), s.text(self._table.checksum))


class Live(Sealed):
    """Every number from the model's table, in a query that follows any change that keeps its shape."""

    is_live = True

    def __init__(self, pipeline: Pipeline, fitted: Fitted, table: ModelTable) -> None:
        super().__init__(pipeline, fitted, table)
        self._scalars: dict[str, Sql] = {}
        self._lists: dict[str, Sql] = {}
        self._listed: dict[str, set[str]] = {}
        self._asked: dict[tuple[Key, str | None], Sql] = {}

    def number(self, key: Key, class_: str | None = None) -> Sql:
        if (key, class_) not in self._asked:
            chosen = layout.where(statistic=key.statistic, feature=key.feature, feature2=key.feature2, class_=class_)
            if key.feature2 not in (None, key.feature):  # A refit may have the columns in another order.
                swapped = layout.where(
                    statistic=key.statistic, feature=key.feature2, feature2=key.feature, class_=class_
                )
                chosen = s.either(chosen, swapped)
            words = [part for part in (*key, class_) if part is not None]
            self._asked[key, class_] = self._add(self._scalars, layout.cell(chosen), *words)
        return self._asked[key, class_]

    def vector(self, key: Key) -> list[Sql]:
        return [self.number(key, text) for text in self.fitted.classes.texts]

    def search(self, key: Key, level: Sql, hold: Callable[[Sql], Sql]) -> list[Sql]:
        texts, call = self.fitted.classes.texts, self.dialect.call
        place = hold(call("position", self._list(key, texts[0], "levels"), level))
        return [s.or_zero(call("element", self._list(key, text, "numbers"), place)) for text in texts]

    def bin(self, feature: Feature, value: Sql) -> Sql:
        passed = self.dialect.call("edges_passed", self._list(Key("edge", feature.name), None, "numbers"), value)
        return s.case((s.not_null(value), s.cast(passed, "VARCHAR")))

    def positive(self) -> Sql:
        if len(self.fitted.classes) > 2:
            return super().positive()
        given = layout.cell(layout.where(statistic="option", level="positive"), "text")
        is_first = s.equal(given, s.text(self.fitted.classes.texts[0]))
        return self._add(self._scalars, s.subtract(s.integer(1), s.flag(is_first)), "positive")

    def joins(self, step: str, values: Iterable[Sql]) -> list[exp.Join]:
        # Every joined column takes time, used or not. Operations are text by now, so that is where names are sought.
        used = {name for value in values for name in re.findall(r"\w+", self.dialect.render(value))}
        scalars, lists = ({n: cell for n, cell in own.items() if n in used} for own in (self._scalars, self._lists))
        scalar_rows = s.either(s.is_null(s.column("level")), layout.where(statistic="option"))
        joins = self._one_row(f"{step}_parameters", scalars, s.table(self._model), scalar_rows)
        return joins + (self._one_row(f"{step}_lists", lists, s.table(self._list_step), None) if lists else [])

    @cached_property
    def _list_step(self) -> str:
        key = [s.column(name) for name in ("statistic", "feature", "class")]
        lists = (
            s.named(self.dialect.call("collect", s.column(column), s.column("level")), name)
            for column, name in (("level", "levels"), ("value", "numbers"))
        )
        wanted = (
            s.every(layout.where(statistic=name), s.one_of(s.column("feature"), map(s.text, sorted(features))))
            for name, features in self._listed.items()
        )
        query = s.select(*key, *lists, source=s.table(self._model), where=s.either(*wanted), group=key)
        return self.pipeline.aside("model_lists", query)

    def _is_same(self) -> Sql:
        return s.every(
            s.equal(layout.cell(layout.where(statistic="shape"), "text"), s.text(self.fitted.shape)),
            s.equal(layout.cell(layout.where(statistic="format")), s.integer(layout.FORMAT)),
        )

    def _list(self, key: Key, class_: str | None, column: str) -> Sql:
        self._listed.setdefault(key.statistic, set()).add(str(key.feature))
        chosen = layout.where(statistic=key.statistic, feature=key.feature, class_=class_)
        return self._add(self._lists, layout.cell(chosen, column), plain(str(key.feature)), column)

    def _add(self, columns: dict[str, Sql], value: Sql, *words: str) -> Sql:
        name = self.pipeline.names.like(*words)
        columns[name] = value
        return s.column(name)

    def _one_row(self, name: str, columns: dict[str, Sql], source: Sql, where: Sql | None) -> list[exp.Join]:
        named = [s.named(value, column) for column, value in columns.items()]
        most = self.dialect.most_columns
        queries = (s.select(*named[i : i + most], source=source, where=where) for i in range(0, len(named), most))
        return [s.join(s.table(self.pipeline.aside(name, query))) for query in queries]


def stored(pipeline: Pipeline, fitted: Fitted, table: ModelTable) -> Parameters:
    """Parameters for a query that outlasts this version of the model."""
    return (Live if fitted.is_counted else Sealed)(pipeline, fitted, table)
