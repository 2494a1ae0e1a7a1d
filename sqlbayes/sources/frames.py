"""pandas, Polars and Arrow frames, and DuckDB relations, as relations that DuckDB reads in place."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from sqlbayes.engines import DuckDB
from sqlbayes.errors import Error, listed, require
from sqlbayes.relation import Relation


def refuse_repeats(columns: Iterable[object]) -> None:
    """DuckDB would rename a column that repeats another in any letter case, and the wrong one might be read."""
    names = [str(column) for column in columns]
    uses = Counter(name.lower() for name in names)
    if alike := [name for name in names if uses[name.lower()] > 1]:
        raise Error(f"The columns {listed(alike)} have one name, if letter case is ignored. Rename or drop one.")


def frame_relation(engine: DuckDB, frame: Any) -> Relation:
    if isinstance(frame, duckdb.DuckDBPyRelation):
        refuse_repeats(frame.columns)
        try:
            return replace(engine.register(frame), description="the relation", read_once=True)
        except Error:  # It belongs to another connection.
            with engine.explaining():
                frame = require("pyarrow", "arrow", "A relation of another connection").table(frame)
    index, levelled = None, frozenset[str]()
    if isinstance(frame, pd.DataFrame):
        refuse_repeats(frame.columns)
        index, frame = frame.index, _readable(frame)
        levelled = frozenset(name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.CategoricalDtype))
    else:
        frame = _arrow_table(frame)
        refuse_repeats(frame.column_names)
    held = engine.register(frame)
    return replace(held, description="the frame", ordered=True, read_once=True, index=index, levelled=levelled)


def _readable(frame: pd.DataFrame) -> pd.DataFrame:
    """A shallow copy in which DuckDB can read every column."""
    if frame.columns.empty:
        raise Error("The frame has no columns. Give one that has.")
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1).reset_index(drop=True)
    unknown = (pd.IntervalDtype, pd.PeriodDtype)
    for name, dtype in frame.dtypes.items():
        column = frame[name]
        if isinstance(dtype, pd.CategoricalDtype) and isinstance(dtype.categories.dtype, unknown):
            frame[name] = column.cat.rename_categories(str)
        elif isinstance(dtype, unknown):
            frame[name] = column.astype(str).where(column.notna())
        elif isinstance(dtype, np.dtype) and column.to_numpy().strides[0] < 0:
            frame[name] = column.to_numpy().copy()  # DuckDB 1.4 fails on values that run backwards in memory.
    return frame


def _arrow_table(frame: Any) -> Any:
    frame = frame.collect() if type(frame).__name__ == "LazyFrame" else frame
    if not hasattr(frame, "__arrow_c_stream__") or type(frame).__name__ in ("Series", "ChunkedArray"):
        raise Error(
            f"A source cannot be a {type(frame).__name__}. Give a table's name, a SELECT statement, a file's "
            "path, or a pandas, Polars or Arrow frame."
        )
    arrow = require("pyarrow", "arrow", "A Polars or Arrow frame")
    return frame.to_arrow() if hasattr(frame, "to_arrow") else arrow.table(frame)
