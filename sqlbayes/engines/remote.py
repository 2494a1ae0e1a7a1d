"""What the engines on other machines share: results that arrive as Arrow, and secrets to keep."""

from collections.abc import Callable, Iterable
from contextlib import closing

import pandas as pd
from duckdb import DuckDBPyRelation

from sqlbayes.engines import lossless
from sqlbayes.engines.base import Engine
from sqlbayes.engines.duckdb import DuckDB
from sqlbayes.engines.secrets import without_secrets
from sqlbayes.errors import printable
from sqlbayes.query import syntax as s

_LONGEST_MESSAGE = 1_500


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
