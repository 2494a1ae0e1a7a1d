"""What the engines on other machines share: results that arrive as Arrow, and secrets to keep.

On one without transactions, a table is written as a draft, under a lock in the catalog.
"""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager

import pandas as pd
from duckdb import DuckDBPyRelation

from sqlbayes.engines import lossless
from sqlbayes.engines.base import Engine, Kind
from sqlbayes.engines.duckdb import DuckDB
from sqlbayes.engines.secrets import without_secrets
from sqlbayes.errors import Error, printable, quoted
from sqlbayes.query import syntax as s
from sqlbayes.query.naming import Name, shown

_LONGEST_MESSAGE = 1_500

LOCK, DRAFT = "__sqlbayes_lock", "__sqlbayes_new"
"""The endings of the names that stand beside a table while it is changed."""
LOCK_SECONDS = 120.0
PAUSE_SECONDS = 0.2
_NO_VIEWS = r"(?i)MISSING_CATALOG_ABILITY|not support|unsupported"


class Remote(Engine):
    def __init__(self) -> None:
        super().__init__()
        self._local = DuckDB.open()

    def _frame(self, sql: str) -> pd.DataFrame:
        return self._converted(sql, DuckDBPyRelation.df)

    def _exact_frame(self, sql: str) -> pd.DataFrame:
        return self._converted(sql, lossless.frame)

    def _converted(self, sql: str, to_frame: Callable[[DuckDBPyRelation], pd.DataFrame]) -> pd.DataFrame:
        """By way of a local DuckDB, so that a frame has the same dtypes on every engine."""
        table = self._arrow(sql)
        numbered = table.rename_columns([f"c{place}" for place in range(table.num_columns)])
        with closing(self._local.connection.cursor()) as cursor:
            rows = to_frame(cursor.from_arrow(numbered))
        return rows.set_axis(table.column_names, axis="columns")

    def close(self) -> None:
        super().close()
        self._local.close()

    def spelled(self, name: Iterable[str]) -> str:
        return self.dialect.render(s.table(*name))


def one_line(message: str, secrets: Iterable[str] = ()) -> str:
    """A driver's message, short, printable and without the secrets."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        message = message.replace(secret, "***")
    return without_secrets(printable(" ".join(message.split())))[:_LONGEST_MESSAGE]


def beside(name: Name, ending: str) -> Name:
    return (*name[:-1], name[-1] + ending)


@contextmanager
def locked(engine: Remote, name: Name) -> Iterator[None]:
    """Of those who create a view or table of one name at once, the catalog lets one succeed."""
    lock, deadline = beside(name, LOCK), time.monotonic() + LOCK_SECONDS
    while not (kind := _take(engine, lock)):
        if time.monotonic() > deadline:
            raise Error(
                f"Another job is changing {quoted(shown(name))}. Try again when it ends. "
                f"If it was killed, remove its lock: DROP {engine.kind_of(lock) or 'VIEW'} {engine.spelled(lock)}"
            )
        time.sleep(PAUSE_SECONDS)
    try:
        yield
    finally:
        engine.execute(f"DROP {kind} IF EXISTS {engine.spelled(lock)}")


def _take(engine: Remote, lock: Name, kind: Kind = "VIEW") -> Kind | None:
    """The kind of the lock, or None if another job holds it. It is a table only in a catalog that has no views."""
    content = "AS SELECT 1 AS held" if kind == "VIEW" else "(held INT)"
    try:
        engine.execute(f"CREATE {kind} {engine.spelled(lock)} {content}")
    except Error as failure:
        if "ALREADY_EXISTS" in str(failure) or engine.located(lock):
            return None
        if kind == "VIEW" and re.search(_NO_VIEWS, str(failure)):
            return _take(engine, lock, "TABLE")
        raise
    return kind
