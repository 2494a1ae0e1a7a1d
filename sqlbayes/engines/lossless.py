"""A DuckDB result as a frame or an Arrow table. A column comes as text if its usual type would alter a value."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import pandas as pd
from duckdb import DuckDBPyRelation, list_type

from sqlbayes.errors import require
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.duckdb import DUCKDB

if TYPE_CHECKING:
    import pyarrow as pa

_ALWAYS = "TRUE"
_WIDE_DECIMAL = r"DECIMAL\((1[6-9]|[23]\d),\d+\)"
_NEAREST_DOUBLE = "CAST(CAST({x} AS VARCHAR) AS DOUBLE)"  # A direct cast may miss it by a bit.
_THERE_AND_BACK = f"TRY_CAST(CAST({_NEAREST_DOUBLE} AS VARCHAR) AS {{type}})"

# By a pattern of types: the condition that a value {x} of such a {type} does not fit.
_ANYWHERE = {
    r"UHUGEINT|BIGNUM|VARINT|BIT|TIME WITH TIME ZONE|TIME_NS": _ALWAYS,
    r"DATE|TIMESTAMP.*": "NOT ISFINITE({x}) OR EPOCH({x}) NOT BETWEEN -62135596800 AND 253402300800",  # Years 1-9999.
    r"TIME": "HOUR({x}) = 24",
}
_IN_ARROW = {**_ANYWHERE, r"HUGEINT": "TRY_CAST({x} AS DECIMAL(38, 0)) IS NULL", r"INTERVAL": "ABS(HOUR({x})) > 2.5e6"}
_IN_PYTHON = {**_ANYWHERE, r"INTERVAL": "YEAR({x}) <> 0 OR MONTH({x}) <> 0 OR ABS(EPOCH({x})) > 9e9"}
_IN_NUMPY = {
    **_IN_PYTHON,
    r"HUGEINT": "{x} NOT BETWEEN -9007199254740992 AND 9007199254740992",
    _WIDE_DECIMAL: f"IF({{is_short}}, FALSE, {_THERE_AND_BACK} IS DISTINCT FROM {{x}})",
}


def frame(rows: DuckDBPyRelation) -> pd.DataFrame:
    """A column of numbers that doubles do not hold has Python's `int` or `Decimal`."""
    flagged, as_text = _fetch(rows, _IN_NUMPY, DuckDBPyRelation.df, lambda flags: flags.any())
    found: pd.DataFrame = flagged.drop(columns=flagged.columns[len(rows.columns) :])
    for name, kind in as_text.items():
        if re.fullmatch(r"U?HUGEINT|BIGNUM|VARINT|DECIMAL\([\d,]+\)", kind):
            number = Decimal if kind.startswith("DECIMAL") else int
            found[name] = pd.Series([None if pd.isna(text) else number(text) for text in found[name]], dtype=object)
    return found


def arrow(rows: DuckDBPyRelation) -> pa.Table:
    to_table = require("pyarrow", "arrow", "An Arrow table").table
    found, _ = _fetch(rows, _IN_ARROW, to_table, lambda flags: flags.to_numpy().any())
    return found.select(range(len(rows.columns)))


def _fetch(
    rows: DuckDBPyRelation, misfits: Mapping[str, str], read: Callable[[Any], Any], is_raised: Callable[[Any], bool]
) -> tuple[Any, dict[str, str]]:
    """The rows with a flag beside each column that may not fit, and the types of the columns that came as text.

    Nearly always no flag is raised. Otherwise the query runs again, with those columns as text.
    """
    types = dict(zip(rows.columns, rows.types, strict=True))
    quoted = {name: DUCKDB.render(s.identifier(name)) for name in types}
    tests = {name: test for name in types if (test := _misfit(quoted[name], types[name], misfits))}
    if not tests:
        return read(rows), {}
    as_text = {name: str(types[name]) for name, test in tests.items() if _ALWAYS in test.replace(quoted[name], "")}
    while True:
        flags = {f"sqlbayes misfit {place}": name for place, name in enumerate(tests) if name not in as_text}
        values = quoted | {name: f"CAST({quoted[name]} AS VARCHAR)" for name in as_text}
        for name in flags.values():
            values[name] = _if_it_fits(quoted[name], types[name], tests[name], misfits)
        columns = [f"{value} AS {quoted[name]}" for name, value in values.items()]
        columns += [f'COALESCE({tests[name]}, FALSE) AS "{flag}"' for flag, name in flags.items()]
        found = read(rows.project(", ".join(columns)))
        raised = {name: str(types[name]) for flag, name in flags.items() if is_raised(found[flag])}
        if not raised:
            return found, as_text
        as_text |= raised


def _misfit(value: str, kind: Any, misfits: Mapping[str, str]) -> str | None:
    """The condition that the value, or one nested in it, does not fit; None if all of its type do."""
    if kind.id in ("list", "array"):
        item = f"item{len(value)}"  # Unlike the name of any list around it.
        test = _misfit(item, kind.children[0][1], misfits)
        return test and f"LIST_BOOL_OR(LIST_TRANSFORM({value}, lambda {item}: {test}))"
    if kind.id in ("struct", "map"):
        rules = _IN_PYTHON if misfits is _IN_NUMPY else misfits  # Their numbers become Python's own.
        parts = (
            _misfit(f"STRUCT_EXTRACT_AT({value}, {place})", child, rules)
            if kind.id == "struct"
            else _misfit(f"MAP_{role.upper()}S({value})", list_type(child), rules)
            for place, (role, child) in enumerate(kind.children, 1)
        )
        return " OR ".join(filter(None, parts)) or None
    test = next((test for pattern, test in misfits.items() if re.fullmatch(pattern, str(kind))), None)
    return test and f"({value} IS NOT NULL AND ({test.format(x=value, type=kind, is_short=_is_short(value, kind))}))"


def _is_short(value: str, kind: Any) -> str:
    """The condition that a decimal has at most 15 digits, which spares it the casts through text."""
    scale = dict(kind.children)["scale"] if kind.id == "decimal" else 16
    return f"(ABS({value}) < {10 ** (15 - scale)})" if scale <= 15 else "FALSE"


def _if_it_fits(value: str, kind: Any, misfit: str, misfits: Mapping[str, str]) -> str:
    """The value, or NULL where fetching it might fail."""
    if misfits is _IN_NUMPY and re.fullmatch(_WIDE_DECIMAL, str(kind)):
        return f"IF({_is_short(value, kind)}, CAST({value} AS DOUBLE), {_NEAREST_DOUBLE.format(x=value)})"
    return value if re.search(r"\[\d", str(kind)) else f"IF({misfit}, NULL, {value})"  # IF takes no fixed array.
