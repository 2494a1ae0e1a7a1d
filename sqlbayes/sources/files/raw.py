"""What the readers of all formats share: the table that they hand over, and the means to build it."""

import glob
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, TypeAlias

import duckdb
from sqlglot import exp

from sqlbayes import syntax as sql
from sqlbayes.syntax import Sql

Option: TypeAlias = bool | int | str | Mapping[str, str]

# How DuckDB rejects a file's content. Its message may quote bytes that Python then cannot decode.
REJECTION = (duckdb.InvalidInputException, duckdb.IOException, duckdb.NotImplementedException, UnicodeDecodeError)


class Want(Enum):
    NUMBER = auto()
    TEXT = auto()
    CODE = auto()
    ANYTHING = auto()


class Hints:
    """What the caller wants of some columns."""

    def __init__(self, *, numbers: Collection[str], texts: Collection[str], codes: Collection[str]) -> None:
        groups = {Want.CODE: codes, Want.TEXT: texts, Want.NUMBER: numbers}
        self._wants = {name.strip().casefold(): want for want, names in groups.items() for name in names}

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


class Storage(Enum):
    """What the file itself says of a column's type."""

    CELLS = auto()  # nothing
    STRINGS = auto()  # text, which is read as numbers only on request
    TYPED = auto()  # all that there is to say


@dataclass(frozen=True)
class Field:
    name: str
    key: str
    """Its name in the table's source."""
    storage: Storage = Storage.CELLS
    unnamed: bool = False


@dataclass(frozen=True)
class RawTable:
    fields: list[Field]
    source: Callable[[Mapping[str, str]], Sql]
    """The table for a FROM clause. Its cells are text, except in the columns for which a type is given."""
    locate: Callable[[str, str], str]
    """Where a column first has a value, as a message puts it: `line 7 of 'sales.csv'`."""
    in_place: bool
    separator: str | None = ","
    """What stands between cells, which hints at the decimal mark."""
    parses_types: bool = True
    """Whether `source` heeds the types that it is given."""
    has_empty_rows: bool = False
    """Whether a row without values is only a gap in the layout."""
    warnings: list[str] = field(default_factory=list)


def table_function(name: str, paths: Iterable[Path], **options: Option) -> Sql:
    """A call of one of DuckDB's readers on exactly these files."""
    files = [sql.text(glob.escape(str(path))) for path in paths]
    settings = [
        exp.EQ(this=exp.Var(this=option), expression=_literal(value))
        for option, value in {"hive_partitioning": False, **options}.items()
    ]
    return exp.Table(this=sql.function(name, files[0] if len(files) == 1 else array(files), *settings))


def array(items: Iterable[Sql]) -> Sql:
    return exp.Array(expressions=list(items))


def try_cast(text: Sql, type_name: str) -> Sql:
    # DuckDB 2.0 moves the TRY_CAST of a bare column into its CSV reader, where it fails like a CAST.
    if isinstance(text, exp.Column):
        text = sql.function("NULLIF", text, sql.text(""))
    return exp.TryCast(**sql.cast(text, type_name).args)


def _literal(value: Option) -> Sql:
    if isinstance(value, bool):
        return sql.TRUE if value else sql.FALSE
    if isinstance(value, int):
        return sql.integer(value)
    if isinstance(value, str):
        return sql.text(value)
    pairs = [exp.PropertyEQ(this=sql.text(key), expression=sql.text(item)) for key, item in value.items()]
    return exp.Struct(expressions=pairs)
