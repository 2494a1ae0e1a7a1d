"""DuckDB's own syntax for reading files, which `sqlbayes.syntax` leaves out as no other engine needs it."""

import glob
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from sqlglot import exp

from sqlbayes.query import syntax as sql
from sqlbayes.query.syntax import Sql

Option: TypeAlias = bool | int | str | Mapping[str, str]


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
