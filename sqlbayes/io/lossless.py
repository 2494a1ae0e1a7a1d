"""A result's columns, restated where DuckDB's writer of a format would change their values."""

import json
import re

from sqlglot import exp

from sqlbayes.engines import DuckDB
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Query, Sql

# In a type's name: a quoted name or label, or else a type that Parquet holds only in part.
_LOSSY_IN_PARQUET = re.compile(r"""("[^"]*"|'[^']*')|\b(?:U?HUGEINT|INTERVAL|TIME WITH TIME ZONE)(?=[,)\[]|$)""")
_NESTED = re.compile(r"^(JSON|STRUCT|MAP|UNION|VARIANT)|\]$")
# In JSON text: all that comes before the next non-number outside a string, and that non-number.
_UP_TO_NON_NUMBER = r'((?:"(?:[^"\\]|\\.)*"|[^"])*?)-?(?:Infinity|NaN)'
# What a spreadsheet would run: =1+1, @SUM(A1) or +cmd|…, but not -5 or +49 (30) 1234. {0} is a class of letters.
_FORMULA = r"(?s)^(=|[-+@].*{0}.*[(!|])"
_MAY_HOLD_FORMULA = re.compile(r"VARCHAR( COLLATE .*)?|BLOB|VARIANT|(ENUM|UNION)\(.*\)", re.DOTALL)


def column_types(engine: DuckDB, query: Query) -> dict[str, str]:
    """DuckDB's own name for the type of each column."""
    return {name: kind for name, kind, *_ in engine.rows(f"DESCRIBE {engine.dialect.render(query)}")}


def without_formulas(engine: DuckDB, query: Query) -> Query:
    """The result with a `'` before each text or name that a spreadsheet would take for a formula."""
    columns = []
    for name, kind in column_types(engine, query).items():
        value = s.column(name)
        if _MAY_HOLD_FORMULA.fullmatch(kind):
            text = s.cast(value, "VARCHAR")
            is_formula = s.function("REGEXP_MATCHES", text, s.text(_FORMULA.format(r"\pL")))
            value = s.case((is_formula, s.concat(s.text("'"), text)), otherwise=text)
        columns.append(s.named(value, f"'{name}" if re.match(_FORMULA.format(r"[^\W\d_]"), name) else name))
    return s.select(*columns, source=s.subquery(query, "result"))


def for_parquet(engine: DuckDB, query: Query) -> Query:
    """Parquet has no 128-bit integer, no zone on a time, and only short, positive intervals in milliseconds."""
    rows, types = s.subquery(query, "result"), column_types(engine, query)
    exact = {name: _parquet_type(engine, rows, s.column(name), kind) for name, kind in types.items()}
    if exact == types:
        return query
    casts = (s.named(exp.Cast(this=s.column(name), to=exp.Var(this=kind)), name) for name, kind in exact.items())
    return s.select(*casts, source=rows)


def _parquet_type(engine: DuckDB, rows: Sql, value: Sql, kind: str) -> str:
    def holds(*conditions: Sql) -> bool:
        return not engine.rows(s.select(s.TRUE, source=rows, where=s.negation(s.every(*conditions)), limit=1))

    def within(value: Sql, low: int, high: int) -> Sql:
        return exp.Between(this=value, low=s.cast(s.text(str(low)), kind), high=s.cast(s.text(str(high)), kind))

    if kind in ("HUGEINT", "UHUGEINT"):
        for wider, largest in (("DOUBLE", 2**53), ("DECIMAL(38,0)", 10**38 - 1)):
            if holds(within(value, 0 if kind == "UHUGEINT" else -largest, largest)):
                return wider
    # No minus sign, under 1,000 hours, and at most three decimals of a second.
    if kind == "INTERVAL" and holds(
        s.negation(s.function("REGEXP_MATCHES", s.cast(value, "VARCHAR"), s.text(r"-|\d{4}:|\.\d{4}")))
    ):
        return kind
    return _LOSSY_IN_PARQUET.sub(lambda found: found[1] or "VARCHAR", kind)


def for_json(engine: DuckDB, query: Query) -> tuple[Query, bool]:
    """The query, and whether it gives each row as JSON text, since DuckDB's writer rounds nested numbers."""
    rows, types = s.subquery(query, "result"), column_types(engine, query)
    if not any(map(_NESTED.search, types.values())):
        return s.select(*(s.named(_finite(name, kind), name) for name, kind in types.items()), source=rows), False
    pieces = []
    for place, (name, kind) in enumerate(types.items()):
        key = ("," if place else "{") + json.dumps(name, ensure_ascii=False) + ":"
        pieces += [s.text(key), s.coalesce(_json_text(name, kind), s.text("null"))]
    return s.select(s.concat(*pieces, s.text("}")), source=rows), True


def _json_text(name: str, kind: str) -> Sql:
    if kind == "JSON":  # As it was written, but on one line.
        text = s.function("TRANSLATE", s.cast(s.column(name), "VARCHAR"), s.text("\r\n"), s.text("  "))
    else:
        text = s.cast(s.function("TO_JSON", _finite(name, kind)), "VARCHAR")
    if not _NESTED.search(kind):
        return text
    # With a NaN appended, each match starts where the last one ended, and so never inside a string.
    padded = s.concat(text, s.text("NaN"))
    mended = s.function("REGEXP_REPLACE", padded, s.text(_UP_TO_NON_NUMBER), s.text(r"\1null"), s.text("g"))
    return s.function("LEFT", mended, s.integer(-len("null")))


def _finite(name: str, kind: str) -> Sql:
    """JSON has no infinity and no NaN, so they become null."""
    value = s.column(name)
    return s.case((s.function("ISFINITE", value), value)) if kind in ("FLOAT", "DOUBLE") else value
