"""Work on a model's rows that a private DuckDB does, whichever engine holds the model: sql/steps, seals and Parquet."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import cast

import duckdb
import pandas as pd
from duckdb import DuckDBPyConnection

from sqlbayes.errors import Error, quoted
from sqlbayes.model import layout
from sqlbayes.query import steps
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.base import verbatim
from sqlbayes.query.dialects.duckdb import DUCKDB
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query, Sql

_MAX_WRITTEN_ROWS = 50  # More are quicker to pass as a frame.
_TYPES = {"b": "BOOLEAN", "i": "BIGINT", "u": "BIGINT", "f": "DOUBLE"}


@cache
def embedded() -> duckdb.DuckDBPyConnection:
    """A database in memory, which threads share through cursors."""
    return duckdb.connect()


def register(cursor: duckdb.DuckDBPyConnection, name: str, rows: pd.DataFrame) -> None:
    """Through Arrow, where pandas holds texts that way, so that they need not become Python objects."""
    has_arrow = any(getattr(dtype, "storage", None) == "pyarrow" for dtype in rows.dtypes)
    cursor.register(name, import_module("pyarrow").Table.from_pandas(rows, preserve_index=False) if has_arrow else rows)


def fetched(connection: duckdb.DuckDBPyConnection, query: str) -> pd.DataFrame:
    """Without Arrow, each text becomes a Python object, which takes as long as counting does."""
    if not find_spec("pyarrow"):
        return pd.DataFrame(connection.execute(query).df())
    return pd.DataFrame(import_module("pyarrow").table(connection.sql(query)).to_pandas())


def typed_columns() -> list[Sql]:
    """The table's columns, cast to their types, as a frame's column of nothing but NULL has none."""
    return [s.named(s.cast(s.column(name), type_name), name) for name, type_name in layout.COLUMNS.items()]


@contextmanager
def _reading(rows: pd.DataFrame) -> Iterator[tuple[duckdb.DuckDBPyConnection, Query]]:
    """A cursor, and a query of the rows on it."""
    with embedded().cursor() as cursor:
        register(cursor, "given", rows)
        yield cursor, s.select(*typed_columns(), source=s.table("given"))


def checksum(rows: pd.DataFrame) -> str:
    with _reading(rows) as (cursor, table):
        query = s.select(layout.checksum(DUCKDB), source=s.subquery(table))
        return str(cursor.execute(DUCKDB.render(query)).fetchall()[0][0])


def write_parquet(rows: pd.DataFrame, path: Path) -> None:
    with _reading(rows) as (cursor, table):
        try:
            cursor.sql(DUCKDB.render(table)).write_parquet(str(path))
        except duckdb.IOException as failure:
            raise OSError(str(failure)) from failure


def read_parquet(path: Path, limit: int | None = None) -> pd.DataFrame:
    if not path.is_file():
        raise Error(f"There is no file {quoted(path)}. Check the path.")
    literal = "".join(f"[{c}]" if c in "[*?" else c for c in str(path))  # DuckDB reads a path as a glob.
    with embedded().cursor() as cursor:
        try:
            rows = cursor.read_parquet(literal, hive_partitioning=False)
            return pd.DataFrame((rows if limit is None else rows.limit(limit)).df())
        except duckdb.Error as failure:
            raise Error(
                f"The file {quoted(path)} is not a saved model, or was cut short: it cannot be read as Parquet. "
                "Save the model again."
            ) from failure


class EmbeddedSteps(Steps):
    """Steps whose files stay text, as parsing them would take longer than running them. No name may repeat."""

    def __init__(self, cursor: DuckDBPyConnection) -> None:
        super().__init__(DUCKDB)
        self._cursor = cursor

    def include(self, file: str, *, once: Sequence[str] = (), **integers: int) -> None:
        for name, body in steps.file_steps(file):
            self.add(name, cast(Query, verbatim(body)), columns=["*"])

    def alias(self, name: str, step: str) -> None:
        self.add(name, s.select(s.STAR, source=s.table(step)))

    def values(self, name: str, types: Mapping[str, str], rows: Sequence[Sequence[object]], comment: str = "") -> str:
        if len(rows) <= _MAX_WRITTEN_ROWS:
            return super().values(name, types, rows, comment)
        return self.frame(name, pd.DataFrame(rows, columns=list(types), dtype=object), types)

    def frame(self, name: str, rows: pd.DataFrame, types: Mapping[str, str]) -> str:
        register(self._cursor, f"given_{name}_frame", rows)
        typed = (s.named(s.cast(s.column(column), kind), column) for column, kind in types.items())
        return self.add(name, s.select(*typed, source=s.table(f"given_{name}_frame")))

    def union(self, name: str, steps: Sequence[str], types: Mapping[str, str], comment: str | None = None) -> None:
        nothing = (s.named(s.cast(s.NULL, kind), column) for column, kind in types.items())
        parts = [s.select(*nothing, where=s.FALSE), *(s.select(s.STAR, source=s.table(step)) for step in steps)]
        self.add(name, s.union_all(parts, by_name=True))

    def rows(self, step: str) -> pd.DataFrame:
        statement = DUCKDB.render(self.finish(s.select(s.STAR, source=s.table(step))))
        logging.getLogger("sqlbayes").debug("%s", statement)
        return fetched(self._cursor, statement)


def texts(values: Iterable[str | None]) -> pd.Series:
    """A column that is read as text even if it is empty."""
    return pd.Series(list(values), dtype=object)


def run(files: Sequence[str], step: str, **inputs: pd.DataFrame) -> pd.DataFrame:
    """The rows of one of the files' steps. `inputs` are the steps that the files expect from their caller."""
    with embedded().cursor() as cursor:
        steps = EmbeddedSteps(cursor)
        for name, frame in inputs.items():
            steps.frame(name, frame, {str(key): _TYPES.get(own.kind, "VARCHAR") for key, own in frame.dtypes.items()})
        for file in files:
            steps.include(file)
        return steps.rows(step)
