"""DuckDB, whose table also says what each operation means."""

from sqlbayes.query.dialects import letters, times
from sqlbayes.query.dialects.base import STANDARD, Dialect

# Splitting at spaces is several times as fast as extracting each word with a pattern.
_WORDS = r"STRING_SPLIT(REGEXP_REPLACE(LOWER({0}), '[^\p{{L}}\p{{M}}\p{{N}} ]+', ' ', 'g'), ' ')"
# A cast alone would read 1_000 and +-1 as numbers.
_IS_MISREAD = "REGEXP_MATCHES(CAST({0} AS VARCHAR), '_|[+]-')"
# Unlike AT TIME ZONE, this follows no calendar. It is NULL for infinity.
_ZONED_TIME = "MAKE_TIMESTAMP(EPOCH_US(TRY_CAST({0} AS TIMESTAMPTZ)))"
_IN_UTC = f"CAST({_ZONED_TIME} AS VARCHAR) || '+00'"
_PHRASES = (
    "FLATTEN(LIST_TRANSFORM([LIST_FILTER({0}, lambda w: w <> '')], lambda ws: FLATTEN(LIST_TRANSFORM("
    "LIST_ZIP(ws, ws[2:], ws[3:]), lambda z: [z[1], z[1] || ' ' || z[2], z[1] || ' ' || z[2] || ' ' || z[3]][:{1}]))))"
)
# A cast reads the lists that Python and DuckDB print, but not the escapes of JSON.
_LIST_TEXT = (
    "CAST(TO_JSON(CASE WHEN TYPEOF({0}) SIMILAR TO '(DOUBLE|FLOAT|DECIMAL).*]' "
    "THEN LIST_TRANSFORM(TRY_CAST({0} AS VARCHAR[]), lambda z: REGEXP_REPLACE(z, '[.]0+$', '')) "
    "WHEN TYPEOF({0}) NOT LIKE '%]' AND JSON_VALID(CAST({0} AS VARCHAR)) "
    """THEN FROM_JSON(CAST({0} AS VARCHAR), '["VARCHAR"]') ELSE TRY_CAST({0} AS VARCHAR[]) END) AS VARCHAR)"""
)


def _replace_all(text: str, pattern: str, new: str) -> str:
    return f"REGEXP_REPLACE({text}, '{pattern}', '{new}', 'g')"


DUCKDB = Dialect(
    "duckdb",
    {
        **STANDARD,
        # Values
        "without_nan": "CASE WHEN ISNAN({0}) THEN NULL ELSE {0} END",
        "parse_number": f"CASE WHEN NOT {_IS_MISREAD} THEN TRY_CAST({{0}} AS DOUBLE) END",  # Of text, or NULL.
        "any_number": f"CASE WHEN TYPEOF({{0}}) <> 'VARCHAR' OR NOT {_IS_MISREAD} THEN TRY_CAST({{0}} AS DOUBLE) END",
        # Optional. DuckDB 1.4's own cast of a wide decimal misses the nearest double.
        "nearest_number": "COALESCE(TRY_CAST(CAST({0} AS VARCHAR) AS DOUBLE), TRY_CAST({0} AS DOUBLE))",
        "whole_part": "SPLIT_PART({0}, '.', 1)",  # Of a number's text.
        # Optional, as is the text of each other `Form`. Each also takes text, and gives that back.
        "zoned_text": times.if_type(
            "TYPEOF({0}) = 'TIMESTAMP WITH TIME ZONE'", f"COALESCE({_IN_UTC}, CAST({{0}} AS VARCHAR))", "VARCHAR"
        ),
        "by_code_point": '{0} COLLATE "C"',
        "fraction_text": "CAST({0} AS VARCHAR)",  # The shortest exact form of a double, as Python's repr.
        "matches": "REGEXP_MATCHES({0}, {1})",  # Whether the pattern occurs anywhere in the text.
        "digest": "MD5_NUMBER({0})",
        "shuffle": "HASH({0})",  # A repeatable scramble of a list of values.
        "fail": "ERROR({0})",  # A condition that raises its text as an error.
        "quantiles": "QUANTILE_DISC({0}, {1})",  # Optional. A list, for a list of shares.
        "utc_now": "STRFTIME(MAKE_TIMESTAMP(EPOCH_US(NOW())), '%Y-%m-%dT%H:%M:%SZ')",
        "type_name": "TYPEOF({0})",
        # Times
        "zoned_time": _ZONED_TIME,  # In UTC, as a timestamp without a zone.
        "any_time": (  # Optional. The same of a date or timestamp of any type, and {1} of another value.
            f"CASE WHEN TYPEOF({{0}}) = 'TIMESTAMP WITH TIME ZONE' THEN {_ZONED_TIME} "
            "WHEN TYPEOF({0}) SIMILAR TO 'DATE|TIMESTAMP(_.?S)?' THEN TRY_CAST({0} AS TIMESTAMP) ELSE {1} END"
        ),
        "has_hour": "(TYPEOF({0}) LIKE 'TIMESTAMP%' OR CAST({0} AS VARCHAR) LIKE '%:%')",
        "minutes_before": "(TRY_CAST({0} AS TIMESTAMP) - TO_MINUTES({1}))",  # Of text such as 2024-01-31 09:30:00.
        # Microseconds since 1970, as a BIGINT: of a date or a timestamp without a zone, and of one with a zone.
        **dict.fromkeys(("epoch", "zoned_epoch"), "EPOCH_US({0})"),
        "from_epoch": "MAKE_TIMESTAMP({0})",  # A timestamp without a zone.
        "add_months": "({0} + TO_MONTHS(CAST({1} AS INT)))",  # A day that the month lacks becomes its last.
        "hour": "HOUR({0})",
        "weekday": "ISODOW({0})",  # 1 is Monday.
        "month": "MONTH({0})",
        # Words
        "has_unspaced": f"(STRLEN({{0}}) > LENGTH({{0}}) AND REGEXP_MATCHES({{0}}, '{letters.ESCAPED_UNSPACED}'))",
        # The text with the overlapping pairs of each run in a script without spaces, set apart by spaces.
        "paired": letters.paired(_replace_all, letters.ESCAPED_UNSPACED),
        "composed": "NFC_NORMALIZE({0})",
        "one_case": "LOWER({0})",
        "unpadded": r"REGEXP_REPLACE({0}, '^[\s\pZ]+|[\s\pZ]+$', '', 'g')",
        "word_list": _WORDS,  # It may hold empty strings. {1} has the same letters, and is quicker to compute.
        "phrases": _PHRASES,  # The runs of up to {1} words of such a list, perhaps among NULLs.
        "list_text": _LIST_TEXT,  # A list, or the text of one, as JSON. NULL for any other value.
        "elements": """FROM_JSON({0}, '["VARCHAR"]')""",  # Of that JSON, as a list of texts.
        # Rows. These stand alone in a select list, and give a row per item.
        "each_item": 'UNNEST({0}) COLLATE "C"',
        "each_distinct": 'UNNEST(LIST_DISTINCT({0})) COLLATE "C"',
        "each_and_null": 'UNNEST(LIST_APPEND({0}, NULL)) COLLATE "C"',  # So an empty or NULL list keeps its row.
        "unpivot": 'UNNEST(RANGE({0})) AS "position", UNNEST([{1}]) AS "value"',  # Of {0} values, from 0.
        "unpivot_pairs": 'UNNEST(RANGE({0})) AS "position", UNNEST([{1}]) AS "value", UNNEST([{2}]) AS "other"',
        # A query of about {1} percent of the rows of {0}, a table or subquery with an alias.
        "sample": "SELECT * FROM {0} USING SAMPLE {1} PERCENT (BERNOULLI, 0)",
        "unique": "UUID()",  # Optional. It tells equal rows apart and, unlike their numbers, lets a filter pass.
        # A hash of a row of the table {0}, without the column that it may have of the name {1} (as text) or {2}.
        "hash_without": "HASH(UNPACK(COLUMNS(lambda name: LOWER(name) <> LOWER({1}))))",
        "all_except": "* EXCLUDE ({0})",
        # Lists, whose positions count from 1.
        "array": "[{0}]",
        "parse_numbers": "CAST({0} AS DOUBLE[])",  # Optional: one text is planned much faster than many literals.
        "inner": "LIST_DOT_PRODUCT({0}, {1})",  # Optional. The sum of the products; NULL or 0 if {1} is absent.
        # Optional, with the next. zᵀAz for a list z and a square matrix A, which is a list of its rows.
        "quadratic": "LIST_DOT_PRODUCT({0}, LIST_TRANSFORM({1}, lambda _row_: LIST_DOT_PRODUCT(_row_, {0})))",
        "triangle": (  # The matrix of {1} rows whose lower triangle is the list {0}. The rest is zero.
            "LIST_TRANSFORM(RANGE(1, {1} + 1), lambda _row_: "
            "LIST_RESIZE(COALESCE({0}, [])[_row_ * (_row_ - 1) // 2 + 1:_row_ * (_row_ + 1) // 2], {1}, 0))"
        ),
        "dot": "LIST_DOT_PRODUCT({0}, {1})",  # Optional, with the next four. No item may be NULL.
        "each_square": "LIST_TRANSFORM({0}, lambda z: z * z)",
        "each_finite": "LIST_TRANSFORM({0}, lambda z: CAST(ISFINITE(z) AS DOUBLE))",
        "each_clamped": (  # To plus or minus its item of {1}; zero where it is not finite.
            "LIST_TRANSFORM({0}, lambda z, i: CASE WHEN ABS(z) <= ({1})[i] THEN z "
            "WHEN ISFINITE(z) THEN SIGN(z) * ({1})[i] ELSE 0 END)"
        ),
        # The sum of known · (height + quadratic · (z − gap)²), over five lists in that order.
        "sum_of_parabolas": (
            "LIST_SUM(LIST_TRANSFORM({3}, lambda z, i: {0}[i] * ({1}[i] + {2}[i] * POW(z - {4}[i], 2))))"
        ),
        "collect": "LIST({0} ORDER BY {1} ASC)",  # An aggregate; NULL or empty over no rows.
        "element": "{0}[{1}]",  # NULL at a NULL position.
        "position": "LIST_POSITION({0}, {1})",  # NULL when absent.
        # How many of some ascending edges are at most {1}. Among dozens, a binary search is thrice as fast.
        "edges_passed": (
            "CASE WHEN LEN({0}) BETWEEN 24 AND 127 THEN LIST_REDUCE([0, 64, 32, 16, 8, 4, 2, 1], "
            "lambda _at_, _step_: IF({0}[_at_ + _step_] <= {1}, _at_ + _step_, _at_)) "
            "ELSE COALESCE(LEN(LIST_FILTER({0}, lambda _edge_: _edge_ <= {1})), 0) END"
        ),
        "distinct": "LIST_DISTINCT({0})",
        "least_of": "LIST_MIN({0})",
        "greatest_of": "LIST_MAX({0})",  # NaN, if there is one.
        "first_at_most": "LIST_POSITION(LIST_TRANSFORM({0}, lambda risk: risk <= {1}), TRUE)",
        "least_except": "LIST_MIN(LIST_FILTER({0}, lambda risk, place: place <> {1}))",
        "slice_sum": "LIST_SUM({0}[{1}:{2}])",
        # `fold` aggregates the columns {0} of a small step, read under the alias "_line_", in order of "place".
        # `each` lists the value {2} for every line of that fold {0}, which came from the step {1}.
        "fold": 'LIST("_line_" ORDER BY "_line_"."place" ASC)',
        "each": 'LIST_TRANSFORM({0}, lambda "_line_": {2})',
        # The sum that seals a model's table: of the columns {0}, over the rows that meet {1}.
        "checksum": "CAST(SUM(CAST('0x' || MD5(CONCAT_WS(CHR(31), {0}))[:15] AS BIGINT)) FILTER (WHERE {1}) AS TEXT)",
    },
    exact_collation="C",
    needs_exponent=True,
    guards_slowly=True,
    hints_materialized=True,
    indexes_constants=True,
    keeps_order=True,
    qualifies_columns=False,
    max_aggregates=300,
    widest_unpivot=20,
)
