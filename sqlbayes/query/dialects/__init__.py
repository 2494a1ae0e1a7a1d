"""What differs between the engines' SQL, as tables. A dialect needs no connection."""

from importlib import import_module

from sqlbayes.errors import Error, quoted, suggestion
from sqlbayes.query.dialects.base import Dialect, verbatim

__all__ = ["NAMES", "Dialect", "dialect_named", "verbatim"]

NAMES = ("duckdb", "postgres", "spark", "sqlite", "clickhouse", "snowflake", "bigquery")
_ALIASES = {"databricks": "spark"}


def dialect_named(name: str) -> Dialect:
    name = _ALIASES.get(str(name), name)
    if name not in NAMES:
        raise Error(f"There is no dialect {quoted(name)}. {suggestion(name, [*NAMES, *_ALIASES])}")
    dialect: Dialect = getattr(import_module(f"{__name__}.{name}"), name.upper())
    return dialect
