"""Running files of sql/steps over small frames, on a private DuckDB, whichever engine holds the rows."""

import logging
from collections.abc import Iterable, Sequence

import pandas as pd

from sqlbayes.model import frames
from sqlbayes.query import step_files
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.duckdb import DUCKDB


def texts(values: Iterable[str | None]) -> pd.Series:
    """A column that is read as text even if it is empty."""
    return pd.Series(list(values), dtype=object)


def run(files: Sequence[str], step: str, **inputs: pd.DataFrame) -> pd.DataFrame:
    """The rows of one of the files' steps. `inputs` are the steps that the files expect from their caller."""
    with frames.embedded().cursor() as cursor:
        given = []
        for name, frame in inputs.items():
            cursor.register(f"given_{name}", frame)
            # DuckDB guesses the type of a column of objects, and has no guess for one that is all NULL.
            columns = (
                s.named(s.cast(s.column(str(key)), "VARCHAR"), str(key)) if kind.kind == "O" else s.column(str(key))
                for key, kind in frame.dtypes.items()
            )
            given.append(f"{name} AS ({DUCKDB.render(s.select(*columns, source=s.table(f'given_{name}')))})")
        statement = "WITH " + ",\n".join([*given, *map(step_files.text, files)]) + f"\nFROM {step}"
        logging.getLogger("sqlbayes").debug("%s", statement)
        return pd.DataFrame(cursor.execute(statement).df())
