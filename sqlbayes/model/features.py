"""A feature: a source column, a transform of it, and the type that says how it is modelled."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from sqlbayes.query import syntax as s
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation, Storage, storage_of
from sqlbayes.query.syntax import Sql


class Reads(Enum):
    """What a model sees in a column."""

    LEVELS = auto()
    BOOLEANS = auto()
    BINS = auto()
    NUMBERS = auto()
    WORDS = auto()
    DISTINCT_WORDS = auto()
    ELEMENTS = auto()
    """Those of a list, which passes from step to step as its text in JSON."""


@dataclass(frozen=True)
class Transform:
    """A value that is computed from a column, such as a timestamp's hour."""

    name: str
    type: str
    """Of the result: `BIGINT`, `DOUBLE`, `BOOLEAN` or `VARCHAR`."""
    sql: Callable[[Reader, Column], Sql]
    applies: Callable[[Reader, Column], Sql] | None = None
    """A condition on a value. If none of a column's meets it, the column does not get this feature."""


@dataclass(frozen=True)
class Parser:
    """How a column type reads values that may have come as text."""

    what: str
    example: str
    is_native: Callable[[Column], bool]
    """Whether the column's own type allows no other values."""
    sql: Callable[[Reader, Column], Sql]
    """NULL for a value that it cannot read."""


@dataclass(frozen=True, eq=False)
class ColumnType:
    name: str
    reads: Reads
    family: type[Any]
    """The `Family` that counts its features, and scores them unless the kind has one of its own."""
    transforms: tuple[Transform, ...] = ()
    """Each makes a feature of the column. Without any, the column itself is the feature."""
    parser: Parser | None = None

    @property
    def options(self) -> tuple[str, ...]:
        """Those that it reads, among the options that only some columns need."""
        own = {Reads.BINS: ["bins"], Reads.WORDS: ["ngrams"], Reads.DISTINCT_WORDS: ["ngrams"]}
        return (*self.family.options, *own.get(self.reads, []))


@dataclass(frozen=True)
class Computed(Column):
    """The result of a transform, which reads like any other column."""

    value: Sql = field(default=s.NULL, compare=False)

    @property
    def sql(self) -> Sql:
        return self.value


def copied_to(name: str, column: Column) -> Column:
    """The column of a later step that this one's values were copied to."""
    return Column.typed(name, column.type) if isinstance(column, Computed) else replace(column, name=name)


class Scale(NamedTuple):
    """How a blend standardises a number for its blocks: clamped to `low` and `high`, less `centre`."""

    low: float
    centre: float
    high: float

    @property
    def per_unit(self) -> float:
        """What the result is multiplied by, so that its range is 3."""
        return 3 / (self.high - self.low) if self.high > self.low else 0.0


@dataclass(frozen=True)
class Feature:
    column: str
    type: ColumnType
    transform: Transform | None = None
    origin: str | None = None
    """For levels, whether they came from a `number`, a `boolean` or `text`."""
    edges: tuple[float, ...] = ()
    scale: Scale | None = None

    @property
    def name(self) -> str:
        return self.column if self.transform is None else f"{self.column}.{self.transform.name}"

    @property
    def distribution(self) -> str:
        return str(self.type.family.distribution)

    @property
    def is_number(self) -> bool:
        return self.type.reads in (Reads.NUMBERS, Reads.BINS)

    @property
    def is_text(self) -> bool:
        """Whether a value is a bag of words, as a set is too."""
        return self.is_phrased or self.type.reads is Reads.ELEMENTS

    @property
    def is_phrased(self) -> bool:
        """Whether its words are found by the model's `word_rule` and `ngrams`."""
        return self.type.reads in (Reads.WORDS, Reads.DISTINCT_WORDS)

    @property
    def is_level(self) -> bool:
        return self.type.reads in (Reads.LEVELS, Reads.BOOLEANS)

    @property
    def is_binned(self) -> bool:
        return self.type.reads is Reads.BINS

    @property
    def level_origin(self) -> str:
        """What its levels are matched as."""
        return self.origin or "boolean"

    def read(self, reader: Reader, source: Relation) -> Column:
        """The feature's values in a source."""
        column = source.column(self.column, "model's column")
        if self.transform is None:
            parser = self.type.parser
            return (
                Computed(column.name, Storage.TEXT, value=s.grouped(parser.sql(reader, column))) if parser else column
            )
        storage = storage_of(self.transform.type) or Storage.OTHER
        return Computed(self.name, storage, self.transform.type, value=s.grouped(self.transform.sql(reader, column)))

    def faults(self, reader: Reader, source: Relation) -> Iterator[tuple[Column, Sql, str]]:
        """If the source may hold what the type cannot read: that as text, the condition, and a complaint about `{}`."""
        column, parser = source.column(self.column, "model's column"), self.type.parser
        if parser and not parser.is_native(column):
            text = Computed(column.name, Storage.TEXT, value=reader.any_text(column))
            is_unread = s.every(s.is_null(parser.sql(reader, column)), reader.says_something(text.sql))
            yield text, is_unread, f"holds {{}}, which is no {parser.what}. Cast it, or write it as {parser.example}."
