"""pandas, Polars and Arrow frames, and DuckDB relations, as relations that DuckDB reads in place."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from sqlbayes.engines import DuckDB
from sqlbayes.errors import Error, listed, require
from sqlbayes.query.relation import Relation

# What pandas calls a column of objects whose type any one of its values shows.
_UNIFORM = ("string", "boolean", "floating", "bytes", "empty")


def frame_relation(engine: DuckDB, frame: Any) -> Relation:
    if isinstance(frame, duckdb.DuckDBPyRelation):
        refuse_repeats(frame.columns, "the relation")
        paths = tuple(engine.files_named_in([frame.sql_query()]))
        try:
            return replace(engine.register(frame), description="the relation", read_once=True, paths=paths)
        except Error:  # It belongs to another connection.
            with engine.explaining():
                frame = require("pyarrow", "arrow", "A relation of another connection").table(frame)
            return replace(_arrow_relation(engine, frame), description="the relation", ordered=True, paths=paths)
    relation = _pandas_relation(engine, frame) if isinstance(frame, pd.DataFrame) else _arrow_relation(engine, frame)
    return replace(relation, description="the frame", ordered=True)


def _pandas_relation(engine: DuckDB, frame: pd.DataFrame) -> Relation:
    refuse_repeats(frame.columns, "the frame")
    readable = _readable(frame)
    levelled = frozenset(str(name) for name, dtype in readable.dtypes.items() if isinstance(dtype, pd.CategoricalDtype))
    return replace(_typed_by_every_row(engine, readable), index=frame.index, levelled=levelled)


def _typed_by_every_row(engine: DuckDB, frame: pd.DataFrame) -> Relation:
    """DuckDB types Python objects by a sample and casts the rest, so that a 2.5 among integers would become 2."""
    objects = (frame[name] for name, dtype in frame.dtypes.items() if pd.api.types.is_object_dtype(dtype))
    if any(pd.api.types.infer_dtype(column) not in _UNIFORM for column in objects):
        [(sample, is_locked)] = engine.rows(
            "SELECT current_setting('pandas_analyze_sample'), current_setting('lock_configuration')"
        )
        if len(frame) > sample and not is_locked:
            engine.execute(f"SET pandas_analyze_sample = {len(frame)}")
            try:
                return engine.hold(engine.register(frame))  # A view would be typed anew by each query.
            finally:
                with suppress(Error):  # A failure may have aborted the caller's transaction.
                    engine.execute(f"SET pandas_analyze_sample = {sample}")
    return replace(engine.register(frame), read_once=True)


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
        elif isinstance(dtype, pd.SparseDtype):
            frame[name] = np.asarray(column)
        elif pd.api.types.is_object_dtype(dtype) and pd.api.types.infer_dtype(column) == "decimal":
            frame[name] = column.where(column.notna(), None).copy()  # A NaN would make DuckDB round all to FLOAT.
        elif isinstance(dtype, np.dtype) and column.to_numpy().strides[0] < 0:
            frame[name] = column.to_numpy().copy()  # DuckDB 1.4 fails on values that run backwards in memory.
    return frame


def _arrow_relation(engine: DuckDB, frame: Any) -> Relation:
    frame = frame.collect() if type(frame).__name__ == "LazyFrame" else frame
    if not hasattr(frame, "__arrow_c_stream__") or type(frame).__name__ in ("Series", "ChunkedArray"):
        raise Error(
            f"A source cannot be a {type(frame).__name__}. Give a table's name, a SELECT statement, a file's "
            "path, or a pandas, Polars or Arrow frame."
        )
    arrow = require("pyarrow", "arrow", "A Polars or Arrow frame")
    table = frame.to_arrow() if hasattr(frame, "to_arrow") else arrow.table(frame)
    refuse_repeats(table.column_names, "the frame")
    return replace(engine.register(table), read_once=True)


def refuse_repeats(columns: Iterable[object], description: str, *, ignore_case: bool = True) -> None:
    """DuckDB renames a column that repeats another in any letter case, so ask before it has read them."""
    names = [str(column) for column in columns]
    keys = [name.lower() for name in names] if ignore_case else names
    uses = Counter(keys)
    if alike := dict.fromkeys(name for name, key in zip(names, keys, strict=True) if uses[key] > 1):
        case = ", if letter case is ignored" if ignore_case else ""
        raise Error(f"There is more than one column {listed(alike)} in {description}{case}. Rename or drop one.")
