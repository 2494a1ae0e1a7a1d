"""What the readers of all formats share: the table of text cells that they hand over, and the means to build it."""

import glob
import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
from sqlglot import exp

from sqlbayes.query import syntax as s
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
    paths: Sequence[Path]
    """The user's files."""
    pattern: str | None
    """The path or glob under which DuckDB finds just those files, in their order, if there is one."""

    def rows(self, query: s.Query) -> list[tuple[Any, ...]]:
        return self.cursor.execute(query.sql("duckdb")).fetchall()

    def types(self, source: Sql) -> dict[str, str]:
        """DuckDB's name and type for each column."""
        described = self.cursor.execute(s.select(s.STAR, source=source, limit=0).sql("duckdb")).description
        return {name: str(kind) for name, kind, *_ in described}

    def new_path(self, suffix: str) -> Path:
        return self.scratch() / f"{uuid.uuid4().hex}{suffix}"

    def reader(self, function: str, paths: Sequence[Path], **options: object) -> Sql:
        """A call of one of DuckDB's readers. A glob stays a glob, so that a view finds the files that come later."""
        names = self.pattern if self.pattern and paths == self.paths else [glob.escape(str(path)) for path in paths]
        options = {"hive_partitioning": False, **options}
        settings = (s.equal(exp.Var(this=name), exp.convert(value)) for name, value in options.items())
        return exp.Table(this=s.function(function, exp.convert(names), *settings))


class Declared(Enum):
    """What the file itself says of a column's type."""

    CELLS = auto()  # Nothing, as in CSV.
    STRINGS = auto()  # That it is text, which is read as numbers only on request.
    TYPED = auto()  # Its full type, which is taken as it is.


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
    source: Sql
    """The table for a FROM clause. Its cells are text, except in typed fields."""
    locate: Callable[[str, str], str]
    """Where a column first has a value, as a message puts it: `line 7 of 'sales.csv'`."""
    in_place: bool = False
    separator: str | None = ","
    """What stands between cells, which hints at the decimal mark."""
    has_empty_rows: bool = False
    """Whether a row without values is only a gap in the layout."""
    header: Mapping[str, str] = field(default_factory=dict)
    """The text of the header in each named column, by which a repeat of it is known."""
    remark: str = ""
    """What a message about a column that is absent should add."""
    warnings: list[str] = field(default_factory=list)
    view_check: Sql | None = None
    """A condition that fails once the files lack a column, where DuckDB's reader would give NULL instead."""


def struct(items: Mapping[str, str]) -> Sql:
    """A value for the option `columns` of a reader."""
    return exp.Struct(expressions=[exp.PropertyEQ(this=s.text(k), expression=s.text(v)) for k, v in items.items()])
