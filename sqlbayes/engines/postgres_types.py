"""PostgreSQL's types, as a model sees them and as Arrow holds them."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeAlias

import psycopg
import pyarrow as pa
from psycopg.adapt import Transformer
from psycopg.pq import Format
from psycopg.types.string import TextLoader

from sqlbayes.query.relation import Column, Form, Storage

Cursor: TypeAlias = psycopg.Cursor[tuple[Any, ...]]

_TYPES = {
    "bool": ("BOOLEAN", pa.bool_()),
    "int2": ("SMALLINT", pa.int16()),
    "int4": ("INTEGER", pa.int32()),
    "int8": ("BIGINT", pa.int64()),
    "float4": ("FLOAT", pa.float32()),
    "float8": ("DOUBLE", pa.float64()),
    "text": ("VARCHAR", pa.string()),
    "varchar": ("VARCHAR", pa.string()),
    "uuid": ("UUID", pa.string()),
    "date": ("DATE", pa.date32()),
    "timestamp": ("TIMESTAMP", pa.timestamp("us")),
}
# By pg_type.typcategory: enums, network addresses and strings; dates and times; intervals.
_CATEGORIES = dict.fromkeys("EIS", Storage.TEXT) | dict.fromkeys("DT", Storage.DATE)
_FORMS = {"timestamptz": Form.ZONED, "interval": Form.INTERVAL}
_MAX_DIGITS = 38
_KNOWN = list(psycopg.postgres.types)
_AS_TEXT = {kind.oid for kind in _KNOWN if re.fullmatch(r"jsonb?|uuid|timetz|inet|cidr|record|.*range", kind.name)}
# Python cannot hold some values of these, such as infinity. They are fetched as text, and read a column at a time.
_MAY_NOT_FIT = {
    *(kind.oid for kind in _KNOWN if kind.name in ("date", "timestamp", "timestamptz", "time", "interval")),
    *(kind.array_oid for kind in _KNOWN if kind.array_oid),
}


def _type_name(field: psycopg.Column) -> str:
    """Empty for arrays, and for the types that a database defines."""
    known = psycopg.postgres.types.get(field.type_code)
    return known.name if known and known.oid == field.type_code else ""


def has_intervals(field: psycopg.Column) -> bool:
    interval = psycopg.postgres.types["interval"]
    return field.type_code in (interval.oid, interval.array_oid)


def _decimal(field: psycopg.Column) -> tuple[int, int] | None:
    """The precision and scale of a NUMERIC, if other engines have a decimal like it."""
    digits, scale = field.precision or 0, field.scale or 0
    return (digits, scale) if 0 <= scale <= digits and 0 < digits <= _MAX_DIGITS else None


def column(field: psycopg.Column, category: str, *, collated: bool) -> Column:
    name = _type_name(field)
    if name in _TYPES:
        return Column.typed(field.name, _TYPES[name][0], plain=not collated)
    if name == "numeric":
        if size := _decimal(field):
            return Column.typed(field.name, "DECIMAL({},{})".format(*size), plain=False)
        return Column(field.name, Storage.FRACTION, "DOUBLE", plain=False, form=Form.WIDE)
    storage = _CATEGORIES.get(category, Storage.OTHER)
    return Column(field.name, storage, plain=False, form=_FORMS.get(name), is_list=category == "A")


def fetch(cursor: Cursor, sql: str) -> pa.Table:
    """The query's rows. A column is the server's own text if Arrow has no type that holds all its values."""
    rows = _with_text_loaders(cursor, _AS_TEXT | _MAY_NOT_FIT).execute(sql.encode(), prepare=False).fetchall()
    loaders = Transformer(_with_text_loaders(psycopg.Cursor(cursor.connection), _AS_TEXT))
    fields = cursor.description or []
    arrays = [_array(field, [row[place] for row in rows], loaders) for place, field in enumerate(fields)]
    return pa.table(arrays, names=[field.name for field in fields])


def _with_text_loaders(cursor: Cursor, types: set[int]) -> Cursor:
    for oid in types:
        cursor.adapters.register_loader(oid, TextLoader)
    return cursor


def _array(field: psycopg.Column, values: list[Any], loaders: psycopg.abc.Transformer) -> pa.Array:
    name = _type_name(field)
    if name == "numeric":
        return _numbers(values, _decimal(field))
    if has_intervals(field) and any("mon" in text or "year" in text for text in values if text):
        return pa.array(values, pa.string())  # A month has no fixed length.
    with suppress(pa.ArrowException, psycopg.DataError, ArithmeticError, NotImplementedError, TypeError, ValueError):
        loaded = values
        if field.type_code in _MAY_NOT_FIT:
            load = loaders.get_loader(field.type_code, Format.TEXT).load
            loaded = [None if text is None else load(text.encode()) for text in values]
        array = pa.array(loaded, _TYPES[name][1] if name in _TYPES else None)
        if not (pa.types.is_null(array.type) or "decimal256" in str(array.type)):  # DuckDB reads neither.
            return array
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _numbers(values: list[Decimal | None], size: tuple[int, int] | None) -> pa.Array:
    """NUMERIC as its declared decimal, or else as the first that holds it of a double, a decimal and text."""
    known = [value for value in values if value is not None]
    is_finite = all(value.is_finite() for value in known)
    if size and is_finite:
        return pa.array(values, pa.decimal128(*size))
    if all(not value.is_finite() or Decimal(repr(float(value))) == value for value in known):
        return pa.array([None if value is None else float(value) for value in values], pa.float64())
    if is_finite:
        scale = max(0, *(-int(value.as_tuple().exponent) for value in known))
        if scale + max(0, *(value.adjusted() + 1 for value in known)) <= _MAX_DIGITS:
            return pa.array(values, pa.decimal128(_MAX_DIGITS, scale))
    return pa.array([None if value is None else f"{value:f}" for value in values], pa.string())
