"""Labelled rows: a source, and the columns in it that say a row's class, weight, fold and segment."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sqlbayes.model.features import Feature
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.query.syntax import Sql

LABEL, FOLD, WEIGHT = s.column("label"), s.column("fold"), s.column("weight")
SEGMENT = s.column("segment_value")


@dataclass(frozen=True)
class Labelled:
    """The rows of a source that have a label and a positive weight."""

    dialect: Dialect
    source: Relation
    target: Column
    weight_column: Column | None = None
    fold: Sql | None = None
    """In cross-validation, an integer that says which fold a row is in."""
    origin: str | None = None
    """What the classes came from, if not from this column."""
    by: Feature | None = None
    """The column of segments, which are counted apart."""

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.dialect)

    @property
    def weight(self) -> Sql | None:
        return self.reader.number(self.weight_column) if self.weight_column else None

    @property
    def has_label(self) -> Sql:
        fraction = self.target.storage is Storage.FRACTION
        return s.not_null(self.reader.known_number(self.target) if fraction else self.target.sql)

    @property
    def condition(self) -> Sql:
        weighed = [] if self.weight is None else [s.compare(self.weight, ">", s.integer(0))]
        return s.every(self.has_label, *weighed)

    def read(self, feature: Feature) -> Column:
        return feature.read(self.reader, self.source)

    def faults(self, feature: Feature) -> Iterable[tuple[Column, Sql, str]]:
        return feature.faults(self.reader, self.source)

    def where(self, condition: Sql) -> "Labelled":
        return replace(self, source=self.source.derived(s.select(s.STAR, source=self.source.named(), where=condition)))

    def rows(self, limit: int | None = None) -> Sql:
        """A subquery with the source's columns."""
        return s.subquery(s.select(s.STAR, source=self.source.named(), where=self.condition, limit=limit), "labelled")

    def class_text(self, label: Sql | None = None) -> Sql:
        """The text of a row's class; `label` is a column that the target was copied to."""
        return self.reader.level(self.target if label is None else replace(self.target, name=label.name), self.origin)

    def class_position(self, classes: Sequence[str]) -> Sql:
        return s.case(*((s.text(text), s.integer(k)) for k, text in enumerate(classes)), of=self.class_text())

    def segment_text(self, copy: Sql | None = None) -> Sql:
        """The text of a row's segment; `copy` is a column that its value was copied to."""
        assert self.by
        column = self.read(self.by)
        return self.reader.level(column if copy is None else replace(column, name=copy.name), self.by.origin)

    @property
    def group_values(self) -> list[Sql]:
        """What fills the columns of `groups`."""
        segment = [self.reader.grouping(self.read(self.by))] if self.by else []
        return [*([] if self.fold is None else [self.fold]), self.reader.grouping(self.target), *segment]

    @property
    def groups(self) -> list[Sql]:
        return [*([] if self.fold is None else [FOLD]), LABEL, *([SEGMENT] if self.by else [])]

    @property
    def carried(self) -> list[Sql]:
        """The columns of `groups`, and any `weight`."""
        named = [s.named(value, column.name) for value, column in zip(self.group_values, self.groups, strict=True)]
        return named if self.weight is None else [*named, s.named(self.weight, WEIGHT.name)]

    def narrowed(self, *values: Sql) -> Sql:
        """A subquery of `carried` and the values."""
        query = s.select(*self.carried, *values, source=self.source.named(), where=self.condition)
        return s.subquery(query, "labelled")

    @property
    def heading(self) -> list[Sql]:
        """`fold`, `class` and perhaps `segment`, for a query that is grouped by `groups`."""
        values = {"fold": s.integer(0) if self.fold is None else FOLD, "class": self.class_text(LABEL)}
        values |= {"segment": self.segment_text(SEGMENT)} if self.by else {}
        return [s.named(value, name) for name, value in values.items()]

    def total(self, value: Sql) -> Sql:
        """The weighted sum of a value of `narrowed` rows."""
        return s.total(value if self.weight is None else s.multiply(WEIGHT, value))

    def count(self, value: Sql | None = None) -> Sql:
        """The weight of the `narrowed` rows, or of those that have the value."""
        if self.weight is None:
            return s.count(s.STAR if value is None else value)
        return s.total(WEIGHT if value is None else s.case((s.not_null(value), WEIGHT)))
