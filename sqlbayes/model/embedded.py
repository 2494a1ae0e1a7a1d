"""Running the files of sql/steps over small frames on the embedded DuckDB, whichever engine holds the rows."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

import pandas as pd
from duckdb import DuckDBPyConnection

from sqlbayes.model import frames
from sqlbayes.query import step_files
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.base import verbatim
from sqlbayes.query.dialects.duckdb import DUCKDB
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query

_MAX_WRITTEN_ROWS = 50  # More are quicker to pass as a frame.
_TYPES = {"b": "BOOLEAN", "i": "BIGINT", "u": "BIGINT", "f": "DOUBLE"}


class EmbeddedSteps(Steps):
    """Steps whose files stay text, as parsing them would take longer than running them. No name may repeat."""

    def __init__(self, cursor: DuckDBPyConnection) -> None:
        super().__init__(DUCKDB)
        self._cursor = cursor

    def include(self, file: str, *, once: Sequence[str] = (), **integers: int) -> None:
        for name, body in step_files.bodies(file):
            self.add(name, cast(Query, verbatim(body)), columns=["*"])

    def alias(self, name: str, step: str) -> None:
        self.add(name, s.select(s.STAR, source=s.table(step)))

    def values(self, name: str, types: Mapping[str, str], rows: Sequence[Sequence[object]], comment: str = "") -> str:
        if len(rows) <= _MAX_WRITTEN_ROWS:
            return super().values(name, types, rows, comment)
        return self.frame(name, pd.DataFrame(rows, columns=list(types), dtype=object), types)

    def frame(self, name: str, rows: pd.DataFrame, types: Mapping[str, str]) -> str:
        frames.register(self._cursor, f"given_{name}_frame", rows)
        typed = (s.named(s.cast(s.column(column), kind), column) for column, kind in types.items())
        return self.add(name, s.select(*typed, source=s.table(f"given_{name}_frame")))

    def union(self, name: str, steps: Sequence[str], types: Mapping[str, str], comment: str | None = None) -> None:
        nothing = (s.named(s.cast(s.NULL, kind), column) for column, kind in types.items())
        parts = [s.select(*nothing, where=s.FALSE), *(s.select(s.STAR, source=s.table(step)) for step in steps)]
        self.add(name, s.union_all(parts, by_name=True))

    def rows(self, step: str) -> pd.DataFrame:
        statement = DUCKDB.render(self.finish(s.select(s.STAR, source=s.table(step))))
        logging.getLogger("sqlbayes").debug("%s", statement)
        return frames.fetched(self._cursor, statement)


def texts(values: Iterable[str | None]) -> pd.Series:
    """A column that is read as text even if it is empty."""
    return pd.Series(list(values), dtype=object)


def run(files: Sequence[str], step: str, **inputs: pd.DataFrame) -> pd.DataFrame:
    """The rows of one of the files' steps. `inputs` are the steps that the files expect from their caller."""
    with frames.embedded().cursor() as cursor:
        steps = EmbeddedSteps(cursor)
        for name, frame in inputs.items():
            steps.frame(name, frame, {str(key): _TYPES.get(own.kind, "VARCHAR") for key, own in frame.dtypes.items()})
        for file in files:
            steps.include(file)
        return steps.rows(step)
