"""PostgreSQL, with no extension. It raises where others give zero or NULL, so values are checked first."""

from sqlglot import exp
from sqlglot.generator import Generator

from sqlbayes.query.dialects import letters, times
from sqlbayes.query.dialects.base import STANDARD, Dialect

_CAPITALS, _SMALL = letters.capitals()
# LOWER follows the collation, so it is trusted with ASCII alone. TRANSLATE is slow, so only text that needs
# it gets there.
_LOWER = f"""CASE WHEN OCTET_LENGTH({{1}}) > LENGTH({{1}}) AND {{1}} COLLATE "C" ~ '[{_CAPITALS}]'
THEN TRANSLATE(LOWER({{0}} COLLATE "C"), '{_CAPITALS}', '{_SMALL}') ELSE LOWER({{0}} COLLATE "C") END"""
_WORDS = f"""STRING_TO_ARRAY(REGEXP_REPLACE({_LOWER}, '[^ {letters.word_characters()}]+', ' ', 'g'), ' ')"""
_PHRASES = """ARRAY(SELECT UNNEST((ARRAY["_a", "_a" || ' ' || "_b", "_a" || ' ' || "_b" || ' ' || "_c"])[:{1}])
FROM ARRAY_REMOVE({0}, '') AS "_words", UNNEST("_words", "_words"[2:], "_words"[3:]) AS "_runs" ("_a", "_b", "_c"))"""

_NUMERIC_TYPES = ", ".join(f"'{name}'::REGTYPE" for name in ("float8", "int8", "int4", "numeric", "float4", "int2"))
_DIGITS = "^[[:space:]]*[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)"
_PARSE_NUMBER = f"""CASE
WHEN LENGTH({{0}}) < 200 AND {{0}} COLLATE "C" ~* '{_DIGITS}(e[+-]?[0-9][0-9]?)?[[:space:]]*$'
OR {{0}} COLLATE "C" ~* '^[[:space:]]*[+-]?(inf|infinity|nan)[[:space:]]*$' THEN CAST({{0}} AS FLOAT8)
WHEN LENGTH({{0}}) < 2000 AND {{0}} COLLATE "C" ~* '{_DIGITS}(e[+-]?[0-9]{{{{1,4}}}})?[[:space:]]*$' THEN CASE
WHEN ABS(CAST({{0}} AS NUMERIC)) < 5e-324 THEN 0
WHEN ABS(CAST({{0}} AS NUMERIC)) <= 1.7976931348623157e308 THEN CAST({{0}} AS FLOAT8)
ELSE SIGN(CAST({{0}} AS NUMERIC)) * CAST('Infinity' AS FLOAT8) END END"""

# Adding and subtracting 1e-100 turns what is far smaller into zero, and leaves ordinary numbers as they are.
_NOT_TINY = "({0} + 1e-100::FLOAT8 - 1e-100::FLOAT8)"
_ITEMS = 'UNNEST({0}) WITH ORDINALITY AS "_items" ("_item_", "_at_")'

_ISO = "(TO_JSONB({}) ->> 0)"  # Unlike a cast, it follows no DateStyle.
_ZONED_TIME = "(CAST({0} AS TIMESTAMPTZ) AT TIME ZONE 'UTC')"
_IN_UTC = _ISO.format(_ZONED_TIME)
_SPAN = "{0}::TEXT::INTERVAL"
_HOURS = f"({_SPAN} - DATE_TRUNC('day', {_SPAN}))"
_LONG_INTERVAL = (
    "".join(f"EXTRACT({unit.upper()} FROM {_SPAN}) || ' {unit}s ' || " for unit in ("year", "month", "day"))
    + f"CASE WHEN {_HOURS} < '0' THEN '-' ELSE '' END || "
    + f"RTRIM(RTRIM(TO_CHAR(GREATEST({_HOURS}, -{_HOURS}), 'HH24:MI:SS.US'), '0'), '.')"
)


def _if_type(name: str, text: str) -> str:
    return times.if_type(f"PG_TYPEOF({{0}}) = '{name}'::REGTYPE", text, "TEXT")


def _replace_all(text: str, pattern: str, new: str) -> str:
    escaped = new.replace("\\", "\\\\")
    return f"""REGEXP_REPLACE({text} COLLATE "C", '{pattern}', E'{escaped}', 'g')"""


def _shortest(float_type: str, written: str) -> str:
    """A float's text. Where a cast would round it, it is `written` from "_digits_", the fewest that are exact."""
    digits = "REGEXP_REPLACE(TO_CHAR({0}, '9.' || REPEAT('9', \"_n_\") || 'EEEE'), ' |[.]?0*(?=e)', '', 'g')"
    return (
        "CASE WHEN CURRENT_SETTING('extra_float_digits')::INT > 0 OR ABS({0}) >= 'Infinity' THEN CAST({0} AS TEXT) "
        f'ELSE (SELECT {written} FROM GENERATE_SERIES(1, 16) AS "_n_", {digits} AS "_digits_" '
        f'WHERE "_digits_"::{float_type} = {{0}} ORDER BY "_n_" LIMIT 1) END'
    )


_DOUBLE_TEXT = _shortest(
    "FLOAT8", 'CASE WHEN ABS({0}) >= 1e-4 AND ABS({0}) < 1e16 THEN "_digits_"::NUMERIC::TEXT ELSE "_digits_" END'
)


def _literal(generator: Generator, literal: exp.Literal) -> str | None:
    """With an E, a backslash means the same whatever standard_conforming_strings says."""
    return "E" + generator.literal_sql(literal).replace("\\", "\\\\") if "\\" in literal.this else None


POSTGRES = Dialect(
    "postgres",
    {
        **STANDARD,
        "exp": "CASE WHEN {0} < -600 THEN 0 ELSE EXP({0}) END",
        "not_tiny": _NOT_TINY,
        "square": f"({_NOT_TINY} * {_NOT_TINY})",
        "by_code_point": '{0} COLLATE "C"',
        "exact_text": '(CAST({0} AS TEXT) COLLATE "C")',  # Any value as text that equals only itself.
        "infinity": "'Infinity'::FLOAT8",
        "nan": "'NaN'::FLOAT8",
        "without_nan": "NULLIF({0}, 'NaN'::FLOAT8)",
        # A cast alone would read 0x10 as 16, and fail on other text. The test of the type spares numbers the pattern.
        "any_number": (
            f"CASE WHEN PG_TYPEOF({{0}}) IN ({_NUMERIC_TYPES}) "
            """OR CAST({0} AS TEXT) COLLATE "C" ~* '^[[:space:]]*[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?"""
            "|inf|infinity|nan)[[:space:]]*$' THEN CAST({0} AS FLOAT8) END"
        ),
        "parse_number": _PARSE_NUMBER.replace("\n", " "),
        "fraction_text": (
            "CASE WHEN ABS({0}) >= 1e15 AND ABS({0}) < 1e16 "
            f"THEN CAST(ROUND(CAST({_DOUBLE_TEXT} AS NUMERIC), 1) AS TEXT) ELSE {_DOUBLE_TEXT} END"
        ),
        # The double with the digits of a 32-bit float, and NULL for any other type.
        "single_number": "CASE WHEN PG_TYPEOF({0}) = 'real'::REGTYPE THEN CAST(CAST({0} AS TEXT) AS FLOAT8) END",
        "single_text": _shortest("FLOAT4", '"_digits_"'),  # Of a 32-bit float.
        "whole_part": "SPLIT_PART({0}, '.', 1)",
        "date_text": _if_type("date", _ISO.format("{0}")),
        "timestamp_text": _if_type("timestamp", f"REPLACE({_ISO.format('{0}')}, 'T', ' ')"),
        "zoned_text": _if_type("timestamptz", rf"REGEXP_REPLACE({_IN_UTC}, 'T([^ ]+)', E' \\1+00')"),
        **dict.fromkeys(
            ("interval_text", "months_text"), _if_type("interval", times.short_interval(_LONG_INTERVAL, ", 'g'"))
        ),
        "matches": '({0} COLLATE "C" ~ {1})',
        "utc_now": """TO_CHAR(NOW() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')""",
        "shuffle": "HASHTEXTEXTENDED(CAST(ROW({0}) AS TEXT), 0)",
        # Plain SQL cannot raise, but a cast can. CONCAT keeps the planner from trying it ahead of time.
        "fail": "CAST(CONCAT('sqlbayes: ', {0}) AS BOOLEAN)",
        "zoned_time": _ZONED_TIME,
        "any_time": (
            f"CASE WHEN PG_TYPEOF({{0}}) = 'timestamptz'::REGTYPE THEN {_ZONED_TIME} "
            "WHEN PG_TYPEOF({0}) IN ('date'::REGTYPE, 'timestamp'::REGTYPE) THEN CAST({0} AS TIMESTAMP) ELSE {1} END"
        ),
        "minutes_before": "(CAST({0} AS TIMESTAMP) - MAKE_INTERVAL(mins => {1}))",
        **dict.fromkeys(
            ("epoch", "zoned_epoch"),
            "CASE WHEN ISFINITE({0}) THEN CAST(EXTRACT(EPOCH FROM {0}) * 1000000 AS BIGINT) END",
        ),
        "from_epoch": "(TIMESTAMP '1970-01-01' + {0} * INTERVAL '1 microsecond')",
        "add_months": "({0} + {1} * INTERVAL '1 month')",
        "hour": "CAST(DATE_PART('hour', {0}) AS BIGINT)",
        "weekday": "CAST(DATE_PART('isodow', {0}) AS BIGINT)",
        "month": "CAST(DATE_PART('month', {0}) AS BIGINT)",
        "has_unspaced": f"""(OCTET_LENGTH({{0}}) > LENGTH({{0}}) AND {{0}} COLLATE "C" ~ '{letters.UNSPACED}')""",
        "paired": letters.paired(_replace_all, letters.UNSPACED),
        "composed": "CASE WHEN OCTET_LENGTH({0}) > LENGTH({0}) THEN NORMALIZE({0}) ELSE {0} END",
        "one_case": '(LOWER({0} COLLATE "default") COLLATE "C")',
        "unpadded": "BTRIM({0}, ' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160))",
        "word_list": _WORDS.replace("\n", " "),
        "phrases": _PHRASES.replace("\n", " "),
        "list_text": """SUBSTRING((TO_JSONB({0}) #>> '{{}}') COLLATE "C" FROM '^ *[[].*] *$')""",
        "elements": "ARRAY(SELECT JSONB_ARRAY_ELEMENTS_TEXT(CAST({0} AS JSONB)))",
        "each_item": "UNNEST({0})",
        "each_distinct": "UNNEST(ARRAY(SELECT DISTINCT UNNEST({0})))",
        "unpivot": 'GENERATE_SERIES(0, {0} - 1) AS "position", UNNEST(ARRAY[{1}]) AS "value"',
        "unpivot_pairs": (
            'GENERATE_SERIES(0, {0} - 1) AS "position", UNNEST(ARRAY[{1}]) AS "value", UNNEST(ARRAY[{2}]) AS "other"'
        ),
        "sample": (
            'SELECT * FROM (SELECT *, ROW_NUMBER() OVER () AS "_sampled" FROM {0}) AS "numbered" '
            'WHERE HASHINT8("_sampled") < CAST({1} / 100 * 4294967296 - 2147483648 AS BIGINT)'
        ),
        # A filter is never pushed past a column that a set-returning function gives.
        "barrier": "UNNEST(ARRAY[TRUE])",
        "hash_without": "MD5(CAST(TO_JSONB({0}.*) - {1} - LOWER({1}) AS TEXT))",
        "whole_row": "COALESCE({0}.*)",  # The row of the table {0} as one value, and that as columns again.
        "unpacked": "({0}).*",
        "array": "ARRAY[{0}]",
        "inner": '(SELECT SUM("_a_" * "_b_") FROM UNNEST({0}, {1}) AS "_pairs_"("_a_", "_b_"))',
        "collect": "ARRAY_AGG({0} ORDER BY {1})",
        "element": "({0})[{1}]",
        "position": "ARRAY_POSITION(CAST({0} AS TEXT[]), CAST({1} AS TEXT))",
        "edges_passed": "COALESCE(WIDTH_BUCKET({1}, {0}), 0)",
        # `index` aggregates texts {0} and their places {1}. `places` finds each of a list {0} in that index {1},
        # with the text {2} put before it. `sum_at` adds up the items of the list {0} at those places {1}.
        "index": "JSONB_OBJECT_AGG({0}, {1})",
        "places": 'ARRAY(SELECT CAST({1} ->> ({2} || "_item_" COLLATE "C") AS INT) FROM UNNEST({0}) AS "_item_")',
        "sum_at": '(SELECT SUM(({0})["_at_"]) FROM UNNEST({1}) AS "_at_")',
        "distinct": "ARRAY(SELECT DISTINCT UNNEST({0}))",
        "least_of": f'(SELECT MIN("_item_") FROM {_ITEMS})',
        "greatest_of": f'(SELECT MAX("_item_") FROM {_ITEMS})',
        "first_at_most": f'(SELECT MIN("_at_") FROM {_ITEMS} WHERE "_item_" <= {{1}})',
        "least_except": f'(SELECT MIN("_item_") FROM {_ITEMS} WHERE "_at_" <> {{1}})',
        "slice_sum": f'(SELECT SUM("_item_") FROM {_ITEMS} WHERE "_at_" BETWEEN {{1}} AND {{2}})',
        # An array of records cannot be taken apart, so `each` reads the step itself.
        "fold": "COUNT(*)",
        "each": 'ARRAY(SELECT {2} FROM {1} AS "_line_" ORDER BY "_line_"."place")',
    },
    double="{}::FLOAT8",
    fence=True,
    hints_materialized=True,
    indexes_constants=True,
    qualifies_columns=False,
    max_columns=1_000,
    longest_name=63,
    unquoted=lambda name: name.encode().lower().decode(),  # Only ASCII letters are folded.
    spellings={exp.Literal: _literal},
)
