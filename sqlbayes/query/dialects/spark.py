"""Spark SQL, with no UDF. Each operation gives the same with ANSI mode on or off."""

from sqlglot import exp
from sqlglot.generator import Generator

from sqlbayes.errors import Error, quoted
from sqlbayes.query.dialects import letters, times
from sqlbayes.query.dialects.base import AS_BUILT, STANDARD, Dialect

_TEXT = letters.CONTEXT_FREE.format("{0}")
_WORDS = rf"SPLIT(LOWER({_TEXT}), '[^\\pL\\pM\\pN]+')"

# Java writes 1.0E-4 and 1.0E20 where Python writes 0.0001 and 1e+20.
_FRACTION_TEXT = (
    "CASE WHEN ABS({0}) >= 1e-4D AND ABS({0}) < 1e16D "
    "THEN REGEXP_REPLACE(CAST(CAST({0} AS DECIMAL(38, 21)) AS STRING), '(?<=[0-9])0{{1,20}}$', '') "
    "ELSE REGEXP_REPLACE(REGEXP_REPLACE(REGEXP_REPLACE(CAST({0} AS STRING), "
    "'([.]0)?E', 'e'), 'e([0-9])', 'e+$1'), 'e-([0-9])$', 'e-0$1') END"
)
# A cast alone would read 5d, 5f and 0x5p0 as 5, as Java does, and skip control characters.
_IS_MISREAD = r"CAST({0} AS STRING) RLIKE '[0-9.][dDfF]|[xX]|[\\x00-\\x08\\x0e-\\x1f\\x7f]'"
_IN_UTC = "TIMESTAMPADD(MICROSECOND, UNIX_MICROS(CAST({0} AS TIMESTAMP_LTZ)), TIMESTAMP_NTZ '1970-01-01')"
_ZONED_TEXT = times.if_type("TYPEOF({0}) = 'timestamp'", f"CAST({_IN_UTC} AS STRING) || '+00'", "STRING")
_PHRASES = (
    "FLATTEN(TRANSFORM(ARRAY(ARRAY_REMOVE({0}, '')), `_ws` -> FLATTEN(TRANSFORM(`_ws`, (`_w`, `_at`) -> SLICE(ARRAY("
    "`_w`, `_w` || ' ' || GET(`_ws`, `_at` + 1), `_w` || ' ' || GET(`_ws`, `_at` + 1) || ' ' || GET(`_ws`, `_at` + 2)"
    "), 1, {1})))))"
)
# TO_JSON takes no text, so any value is wrapped and taken out again. Text then loses its quotes.
_JSON = "GET_JSON_OBJECT(TO_JSON(NAMED_STRUCT('v', {0})), '$.v')"
_ELEMENTS = "FROM_JSON({0}, 'ARRAY<STRING>')"


def _interval_text(fields: str, long_form: str) -> str:
    """Spark writes `INTERVAL '-1 02:00:00' DAY TO SECOND` and `INTERVAL '-1-2' YEAR TO MONTH`."""
    own = f"CAST(CAST({{0}} AS INTERVAL {fields}) AS STRING)"
    parts = f"REGEXP_REPLACE({own}, '^INTERVAL .(-?)([0-9]+).([0-9:.]+).*', '{long_form}')"
    return times.if_type("TYPEOF({0}) LIKE 'interval%'", times.short_interval(parts), "STRING")


def _replace_all(text: str, pattern: str, new: str) -> str:
    pattern, new = pattern.replace("\\", "\\\\"), new.replace("\\", "$")
    return f"REGEXP_REPLACE({text}, '{pattern}', '{new}')"


def _literal(generator: Generator, literal: exp.Literal) -> str | None:
    """Spark fills in `${name}` from its settings and the environment, even between quotes."""
    return generator.literal_sql(literal).replace("${", r"$\{") if "${" in literal.this else None


def _identifier(_: Generator, identifier: exp.Identifier) -> None:
    if "${" in identifier.name:
        raise Error(
            f"Spark would read the ${{…}} in the name {quoted(identifier.name)} as a variable. "
            "Rename that column or table."
        )


SPARK = Dialect(
    "spark",
    {
        **STANDARD,
        "row_number": "ROW_NUMBER() OVER (ORDER BY MONOTONICALLY_INCREASING_ID())",
        "exact_text": "CAST({0} AS STRING)",
        # A step is run anew for each use, and may give its rows in another order. So they are numbered by
        # their values {0}, as text, in which a NULL counts too.
        "row_number_by": "ROW_NUMBER() OVER (ORDER BY XXHASH64(TO_JSON(STRUCT({0}))))",
        "row_key": "MONOTONICALLY_INCREASING_ID()",  # Distinct numbers with gaps, which take no sort.
        "end_stage": "COALESCE(1000000)",  # It moves no row, and merges no partitions below that number.
        "without_nan": "NANVL({0}, NULL)",
        "parse_number": (
            f"CASE WHEN {{0}} RLIKE '(?i)^ *[+-]nan *$' THEN CAST('NaN' AS DOUBLE) "
            f"WHEN NOT {_IS_MISREAD} THEN TRY_CAST({{0}} AS DOUBLE) END"
        ),
        "any_number": (
            f"CASE WHEN TYPEOF({{0}}) NOT LIKE 'string%' OR NOT {_IS_MISREAD} THEN TRY_CAST({{0}} AS DOUBLE) END"
        ),
        "single_number": "CASE WHEN TYPEOF({0}) = 'float' THEN TRY_CAST(CAST({0} AS STRING) AS DOUBLE) END",
        "whole_part": "SPLIT_PART({0}, '.', 1)",
        "padded_text": "RTRIM(CAST({0} AS STRING))",
        "zoned_text": _ZONED_TEXT,
        "interval_text": _interval_text("DAY TO SECOND", "$1$2 days $1$3"),
        "months_text": _interval_text("YEAR TO MONTH", "$1$2 years $1$3 months 00:00:00"),
        "with_column": STANDARD["with_column"].replace('"', "`"),
        "hash_without": (
            "XXHASH64(MAP_ENTRIES(MAP_FILTER(FROM_JSON(TO_JSON(STRUCT(*)), 'MAP<STRING, STRING>'), "
            "(`_name_`, `_value_`) -> LOWER(`_name_`) <> LOWER({1}))))"
        ),
        "all_except": "* EXCEPT ({0})",
        "fraction_text": _FRACTION_TEXT,
        "matches": r"({0} RLIKE REPLACE({1}, '$', '\\z'))",  # Java's $ also matches before a last line break.
        "shuffle": "XXHASH64({0})",
        "random": "RAND()",
        "utc_now": f"DATE_FORMAT({_IN_UTC.format('NOW()')}, 'yyyy-MM-dd\\'T\\'HH:mm:ss\\'Z\\'')",
        # The rows of the step {0} as a source, by way of a scalar subquery, which is run only once.
        "held_rows": "(SELECT INLINE((SELECT COLLECT_LIST(STRUCT({1})) FROM {0})))",
        "held_cell": "col{0}",
        "fail": "CAST(RAISE_ERROR({0}) AS BOOLEAN)",
        "zoned_time": _IN_UTC,
        "time_text": _ZONED_TEXT,
        "has_hour": "(CAST({0} AS STRING) LIKE '%:%')",
        "minutes_before": "TIMESTAMPADD(MINUTE, -{1}, TRY_CAST({0} AS TIMESTAMP_NTZ))",
        "epoch": "TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST({0} AS TIMESTAMP_NTZ))",
        "zoned_epoch": "UNIX_MICROS({0})",
        "from_epoch": "TIMESTAMPADD(MICROSECOND, {0}, TIMESTAMP_NTZ '1970-01-01')",
        "add_months": "TIMESTAMPADD(MONTH, CAST({1} AS INT), {0})",
        "hour": "CAST(HOUR({0}) AS BIGINT)",
        "weekday": "CAST(WEEKDAY({0}) + 1 AS BIGINT)",
        "month": "CAST(MONTH({0}) AS BIGINT)",
        "has_unspaced": f"(OCTET_LENGTH({{0}}) > LENGTH({{0}}) AND {{0}} RLIKE r'{letters.ESCAPED_UNSPACED}')",
        "paired": letters.paired(_replace_all, letters.ESCAPED_UNSPACED),
        "unpadded": r"REGEXP_REPLACE({0}, '^[\\s\\pZ]+|[\\s\\pZ]+\\z', '')",
        "word_list": _WORDS,
        "phrases": _PHRASES,
        "list_text": f"TO_JSON({_ELEMENTS.format(_JSON)})",
        "elements": _ELEMENTS,
        "each_item": "EXPLODE({0})",
        "each_distinct": "EXPLODE(ARRAY_DISTINCT({0}))",
        "unpivot": "POSEXPLODE(ARRAY({1})) AS (`position`, `value`)",
        "unpivot_pairs": (
            "INLINE(ARRAYS_ZIP(SEQUENCE(0, {0} - 1), ARRAY({1}), ARRAY({2}))) AS (`position`, `value`, `other`)"
        ),
        "sample": "SELECT * FROM (SELECT * FROM {0}) TABLESAMPLE ({1} PERCENT) REPEATABLE (0)",
        "array": "ARRAY({0})",
        "inner": "AGGREGATE(ZIP_WITH({0}, {1}, (`_a_`, `_b_`) -> `_a_` * `_b_`), 0D, (`_a_`, `_b_`) -> `_a_` + `_b_`)",
        "collect": "TRANSFORM(ARRAY_SORT(COLLECT_LIST(STRUCT({1} AS `k`, {0} AS `v`))), `_x_` -> `_x_`.`v`)",
        "element": "GET({0}, CAST({1} AS INT) - 1)",
        "position": "NULLIF(ARRAY_POSITION({0}, {1}), 0)",
        "edges_passed": "COALESCE(ARRAY_SIZE(FILTER({0}, `_x_` -> `_x_` <= {1})), 0)",
        "least_of": "ARRAY_MIN({0})",
        "greatest_of": "ARRAY_MAX({0})",
        "first_at_most": "NULLIF(ARRAY_POSITION(TRANSFORM({0}, `_x_` -> `_x_` <= {1}), TRUE), 0)",
        "least_except": "ARRAY_MIN(FILTER({0}, (`_x_`, `_at_`) -> `_at_` + 1 <> {1}))",
        "slice_sum": "AGGREGATE(SLICE({0}, {1}, {2} - {1} + 1), 0D, (`_sum_`, `_x_`) -> `_sum_` + `_x_`)",
        "fold": "ARRAY_SORT(COLLECT_LIST(STRUCT({0})))",
        "each": "TRANSFORM({0}, `_line_` -> {2})",
    },
    double="{}D",
    # Spark makes one Java method of adjoining steps, and Java only interprets a method of over 8,000 bytes.
    longest_stage=4_500,
    max_columns=2_000,
    max_scans=1,
    unfit_in_names=r"\0|\$(?=\{)",
    spellings={**AS_BUILT, exp.Literal: _literal, exp.Identifier: _identifier},
)
