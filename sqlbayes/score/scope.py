"""The scope of a log-sum: a row's inputs, and the steps and joins that its terms ask for."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TypeVar, cast

from sqlglot import exp

from sqlbayes.model.features import Feature
from sqlbayes.model.statistics import Key
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Lookup
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.syntax import Sql
from sqlbayes.score.parameters import Parameters

_STAGES = ("numbers", "inputs", "prepared", "derived", "terms", "over_terms", "measurements")
"""The steps before the scores. Each may read those before it, and is left out if it adds nothing."""

_Built = TypeVar("_Built")

Scores = list[Sql]
"""A value for each class."""


@dataclass(frozen=True, eq=False)
class Term:
    """A line of an explanation: its name, what it adds to each class, and the columns whose values it shows."""

    name: str
    scores: Scores
    feature: Feature | None = None
    feature2: Feature | None = None
    heading: tuple[Sql, Sql] | None = None
    """The line's name and value, where only the running query knows them. A NULL name means no line."""
    looks_up: bool = True
    """False if it reads no grid, though others of its family do."""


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
        self.joins: list[exp.Join] = []
        """Those of the step of scores."""
        self.early_lookups: list[Lookup] = []
        """Those that the step of scores has no room for."""
        self.first_steps: list[Callable[[], object]] = []
        self.last_steps: list[Callable[[], list[exp.Join]]] = []
        """What adds steps of its own, before or after the `_STAGES`. The latter give joins for the step of scores."""
        self._stages: dict[str, dict[str, Sql]] = {stage: {} for stage in _STAGES}
        self._built: dict[Hashable, object] = {}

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

    def once(self, name: Hashable, build: Callable[[], _Built]) -> _Built:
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
        number, key = self.number(feature), Key("edge", feature.name)
        return self.prepared(lambda: self.parameters.bin(key, feature.edges, number), feature.name, "bin")

    def level(self, feature: Feature) -> Sql:
        """The column as the text of a level that was counted, or the number of its bin."""
        if feature.is_binned:
            return self.bin(feature)
        return self.input(lambda: self.read_level(feature), feature.name, "level")

    def read_level(self, feature: Feature) -> Sql:
        return self.parameters.reader.level(self.column(feature), feature.level_origin, self.fitted.levels(feature))

    def loosely(self, feature: Feature) -> Callable[[Sql], Sql]:
        """What gives a level's text without its letter case, outer spaces and Unicode form."""
        return partial(self.reader.loosely, origin=self.parameters.spelling(feature, self.column(feature)))

    def text(self, feature: Feature) -> Sql:
        return self.input(lambda: self.reader.text(self.column(feature)), feature.name, "text")

    def close(self, columns: Mapping[str, Sql]) -> list[Sql]:
        """Write the steps up to `scores`, which adds these columns."""
        if by := self.fitted.spec.by:
            loosely = self.loosely(by) if by.origin == "text" else None
            self.parameters.find_segment(self._segment or self.read_level(by), loosely)
        for add_steps in self.first_steps:
            add_steps()
        lookups = {"inputs": ("matches", self.parameters.input_lookups), "derived": ("lookups", self.early_lookups)}
        for step, values in self._stages.items():
            self.pipeline.extend(step, values, self.parameters.joins(step, values.values()))
            if step in lookups:
                self.pipeline.look_up(*lookups[step])
        sums = [join for add_steps in self.last_steps for join in add_steps()]
        constants = [*self.parameters.joins("scores", columns.values()), *self.parameters.checks()]
        return self.pipeline.extend("scores", columns, [*self.joins, *sums, *constants])

    def _stage(self, stage: str, build: Callable[[], Sql], name: tuple[str, ...]) -> Sql:
        def computed() -> Sql:
            value = build()
            if stage == "prepared" and len(self._stages[stage]) > self.dialect.max_columns // 2:
                return value  # The step has no room for another column.
            column = self.pipeline.names.like(*name)
            self._stages[stage][column] = value
            return s.column(column)

        return self.once((stage, name), computed)
