"""Work on a model's rows that a private DuckDB does, whichever engine holds the model."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import duckdb
import pandas as pd

from sqlbayes.errors import Error, quoted
from sqlbayes.model import layout
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.duckdb import DUCKDB
from sqlbayes.query.syntax import Query, Sql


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
