"""What the readers of all formats share: the table that they hand over, and the means to build it."""

import uuid
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb

from sqlbayes.query import syntax as sql
from sqlbayes.query.syntax import Sql

# How DuckDB rejects a file's content. Its message may quote bytes that Python then cannot decode.
REJECTION = (duckdb.InvalidInputException, duckdb.IOException, duckdb.NotImplementedException, UnicodeDecodeError)


class Want(Enum):
    NUMBER = auto()
    TEXT = auto()
    CODE = auto()
    ANYTHING = auto()


@dataclass(frozen=True)
class Hints:
    """How to read some columns of a file, which has no types of its own. Names match in any letter case."""

    numbers: Collection[str] = ()
    texts: Collection[str] = ()
    codes: Collection[str] = ()
    """Text, unless every value is a plain integer."""

    @cached_property
    def _wants(self) -> dict[str, Want]:
        groups = {Want.CODE: self.codes, Want.TEXT: self.texts, Want.NUMBER: self.numbers}
        return {name.strip().casefold(): want for want, names in groups.items() for name in names}

    def __getitem__(self, name: str) -> Want:
        return self._wants.get(name.casefold(), Want.ANYTHING)


@dataclass(frozen=True)
class Workspace:
    cursor: duckdb.DuckDBPyConnection
    scratch: Callable[[], Path]
    hints: Hints

    def rows(self, query: sql.Query) -> list[tuple[Any, ...]]:
        return self.cursor.execute(query.sql("duckdb")).fetchall()

    def new_path(self, suffix: str) -> Path:
        return self.scratch() / f"{uuid.uuid4().hex}{suffix}"


class Declared(Enum):
    """What the file itself says of a column's type."""

    CELLS = auto()  # nothing
    STRINGS = auto()  # text, which is read as numbers only on request
    TYPED = auto()  # all that there is to say


@dataclass(frozen=True)
class Field:
    name: str
    key: str
    """Its name in the table's source."""
    declared: Declared = Declared.CELLS
    unnamed: bool = False


@dataclass(frozen=True)
class RawTable:
    fields: list[Field]
    source: Callable[[Mapping[str, str]], Sql]
    """The table for a FROM clause. Its cells are text, except in the columns for which a type is given."""
    locate: Callable[[str, str], str]
    """Where a column first has a value, as a message puts it: `line 7 of 'sales.csv'`."""
    in_place: bool = False
    separator: str | None = ","
    """What stands between cells, which hints at the decimal mark."""
    parses_types: bool = True
    """Whether `source` heeds the types that it is given."""
    has_empty_rows: bool = False
    """Whether a row without values is only a gap in the layout."""
    header: Mapping[str, str] = field(default_factory=dict)
    """The text of the header in each named column, by which a repeat of it is known."""
    remark: str = ""
    """What a message about a column that is absent should add."""
    warnings: list[str] = field(default_factory=list)

    def without(self, rows: Sql) -> "RawTable":
        """The table less the rows that meet a condition."""
        kept = sql.select(sql.STAR, source=self.source({}), where=sql.negation(sql.coalesce(rows, sql.FALSE)))
        return replace(self, source=lambda _: sql.subquery(kept), parses_types=False)
