"""Snowflake. It is a target of `export` only."""

import re

from sqlglot import exp
from sqlglot.generator import Generator

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import letters, times
from sqlbayes.query.dialects.base import AS_BUILT, STANDARD, Dialect, Limit, shortest_text

# Its patterns have no classes of Unicode.
_WORDS = f"REGEXP_SUBSTR_ALL(LOWER({letters.CONTEXT_FREE.format('{0}')}), '[{letters.word_characters()}]+')"
# A cast to VARCHAR may round a double, so its digits are read from a decimal.
_DECIMALS = [f"RTRIM(CAST(CAST({{0}} AS NUMBER(38, {scale})) AS VARCHAR), '0')" for scale in (3, 6, 9, 12, 15, 17, 21)]


def _replace_all(text: str, pattern: str, new: str) -> str:
    escaped = new.replace("\\", "\\\\")
    return f"REGEXP_REPLACE({text}, '{pattern}', '{escaped}')"


_TWOS, _THREES = letters.runs(_replace_all, "REGEXP_SUBSTR_ALL({0}, {1})", "ARRAY_TO_STRING({0}, ' ')")


def _time_text(time: str, suffix: str = "") -> str:
    """A timestamp as DuckDB writes it. A cast would follow the session's format, which by default ends in `.000`."""
    padded = f"TO_CHAR({time}, 'YYYY-MM-DD HH24:MI:SS.FF6')"
    text = _replace_all(_replace_all(padded, "[.]0+$", ""), "([.][0-9]*[1-9])0+$", r"\1")
    return times.if_type(_IS_NO_TEXT, text + suffix, "VARCHAR")


# A VARIANT may be cast to any type, so these compile whatever the column's type is.
_IS_NO_TEXT = "TYPEOF(TO_VARIANT({0})) <> 'VARCHAR'"
_LOCAL_TIME = "CAST(TO_VARIANT({0}) AS TIMESTAMP_NTZ)"
_UTC_TIME = "CAST(CONVERT_TIMEZONE('UTC', CAST(TO_VARIANT({0}) AS TIMESTAMP_TZ)) AS TIMESTAMP_NTZ)"
_DATE_TEXT = "TO_CHAR(CAST(TO_VARIANT({0}) AS DATE), 'YYYY-MM-DD')"


def _in_capitals(name: exp.Identifier) -> exp.Identifier:
    """A column's name as Snowflake stores it if it needs no quotes, so that a user's query needs none either."""
    return s.identifier(name.name.upper()) if re.fullmatch(r"[A-Za-z_][\w$]*", name.name, re.ASCII) else name


def _column(generator: Generator, column: exp.Column) -> str | None:
    if not isinstance(column.this, exp.Identifier):
        return None
    return generator.sql(exp.Column(**column.args | {"this": _in_capitals(column.this)}))


def _alias(generator: Generator, alias: exp.Alias) -> str:
    return f"{generator.sql(alias, 'this')} AS {generator.sql(_in_capitals(alias.args['alias']))}"


def _heading(generator: Generator, heading: exp.TableAlias) -> str | None:
    names = ", ".join(generator.sql(_in_capitals(name)) for name in heading.columns)
    return f"{generator.sql(heading, 'this')}({names})" if names else None


SNOWFLAKE = Dialect(
    "snowflake",
    {
        **STANDARD,
        "infinity": "'inf'::DOUBLE",
        "nan": "NULL",
        "row_number": "ROW_NUMBER() OVER (ORDER BY NULL)",
        "any_number": (  # Through a VARIANT, as a BOOLEAN has no cast to DOUBLE.
            "CASE WHEN TRY_CAST(CAST({0} AS VARCHAR) AS DOUBLE) IS NOT NULL "
            "OR CAST({0} AS VARCHAR) IN ('true', 'false') THEN CAST(TO_VARIANT({0}) AS DOUBLE) END"
        ),
        "fraction_text": (
            "CASE WHEN ABS({0}) < 1e-4 OR ABS({0}) >= 1e16 THEN CAST({0} AS VARCHAR) "
            f"ELSE {shortest_text(_DECIMALS, 'DOUBLE', 'BIGINT', 'VARCHAR')} END"
        ),
        "date_text": times.if_type(_IS_NO_TEXT, _DATE_TEXT, "VARCHAR"),
        "timestamp_text": _time_text(_LOCAL_TIME),
        "zoned_text": _time_text(_UTC_TIME, " || '+00'"),
        "parse_number": "TRY_CAST({0} AS DOUBLE)",
        "exact_text": "COLLATE(CAST({0} AS VARCHAR), '')",
        "without_nan": "NULLIF({0}, 'NaN'::DOUBLE)",
        "random": "(ABS(MOD(HASH(UUID_STRING()), 1000000000)) / 1000000000::DOUBLE)",
        "utc_now": "TO_CHAR(SYSDATE(), 'YYYY-MM-DD') || 'T' || TO_CHAR(SYSDATE(), 'HH24:MI:SS') || 'Z'",
        "is_whole": "REGEXP_LIKE({0}, '-?[1-9][0-9]*')",
        "fail": "CAST('sqlbayes: ' || {0} AS BOOLEAN)",  # Plain SQL cannot raise, but a cast can.
        "is_iso_time": "REGEXP_LIKE({0}, {1})",
        "trim_start": "REGEXP_REPLACE({0}, '^[' || {1} || ']+', '')",
        "minutes_before": "DATEADD(MINUTE, -{1}, TRY_CAST({0} AS TIMESTAMP_NTZ))",
        "epoch": "DATE_PART(EPOCH_MICROSECOND, CAST({0} AS TIMESTAMP_NTZ))",
        "zoned_epoch": "DATE_PART(EPOCH_MICROSECOND, {0})",
        "from_epoch": "DATEADD(MICROSECOND, {0}, CAST('1970-01-01' AS TIMESTAMP_NTZ))",
        "add_months": "DATEADD(MONTH, {1}, {0})",
        "hour": "HOUR({0})",
        "weekday": "DAYOFWEEKISO({0})",
        "month": "MONTH({0})",
        "has_unspaced": f"(REGEXP_COUNT({{0}}, '{letters.UNSPACED}') > 0)",
        "paired": letters.paired(_replace_all, letters.UNSPACED),
        "word_list": _WORDS,
        "phrases": f"ARRAY_CAT({{0}}, IFF({{1}} > 2, ARRAY_CAT({_TWOS}, {_THREES}), {_TWOS}))",
        "list_text": "IFF(IS_ARRAY(TRY_PARSE_JSON(CAST({0} AS VARCHAR))), CAST({0} AS VARCHAR), NULL)",
        "elements": "CAST(PARSE_JSON({0}) AS ARRAY)",
        "each_item": "LATERAL FLATTEN(INPUT => {0})",
        "each_distinct": "LATERAL FLATTEN(INPUT => ARRAY_DISTINCT({0}))",
        "hash_without": "HASH(OBJECT_DELETE(OBJECT_CONSTRUCT(*), {1}, UPPER({1})))",
        "all_except": "* EXCLUDE ({0})",
    },
    double="'{}'::DOUBLE",
    longest_name=255,
    limits=(Limit(200_000, "rows", "in one VALUES"), Limit(1_000_000, "bytes", "in a query that it can retry")),
    joins_words=True,
    capital_columns=True,
    unquoted=str.upper,
    spellings={**AS_BUILT, exp.Column: _column, exp.Alias: _alias, exp.TableAlias: _heading},
)
