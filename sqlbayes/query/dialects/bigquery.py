"""BigQuery. It is a target of `export` only."""

from sqlbayes.query.dialects import letters
from sqlbayes.query.dialects.base import AS_BUILT, STANDARD, Dialect, Limit, escaped_names, shortest_text

_TEXT = letters.CONTEXT_FREE.format("{0}")
_WORDS = rf"AS STRUCT `value` FROM UNNEST(REGEXP_EXTRACT_ALL(LOWER({_TEXT}), r'[\pL\pM\pN]+')) AS `value`"
_ITEMS = "AS STRUCT `value` FROM UNNEST({0}) AS `value`"
_IN_UTC = "IF(TYPEOF({0}) = 'TIMESTAMP', STRING(CAST({0} AS TIMESTAMP), 'UTC'), CAST({0} AS STRING))"
# A cast pads a fraction of a second to 3 or 6 digits, where DuckDB writes no zeros at its end.
_TIME_TEXT = rf"REGEXP_REPLACE({_IN_UTC}, r'(:\d\d\.\d*[1-9])0+(\+00)?$', r'\1\2')"
_JSON = "IF(TYPEOF({0}) = 'STRING', JSON_VALUE(TO_JSON_STRING({0})), TO_JSON_STRING({0}))"


def _replace_all(text: str, pattern: str, new: str) -> str:
    return f"REGEXP_REPLACE({text}, r'{pattern}', r'{new}')"


_TWOS, _THREES = letters.runs(_replace_all, "REGEXP_EXTRACT_ALL({0}, {1})", "ARRAY_TO_STRING({0}, ' ')")

BIGQUERY = Dialect(
    "bigquery",
    {
        **STANDARD,
        "infinity": "CAST('inf' AS FLOAT64)",
        "nan": "NULL",
        "any_number": (  # Through its text, as a BOOL has no cast to FLOAT64. A cast alone would read 0x10 as 16.
            "CASE WHEN TYPEOF({0}) = 'BOOL' THEN CASE CAST({0} AS STRING) WHEN 'true' THEN 1 WHEN 'false' THEN 0 END "
            "WHEN LOWER(CAST({0} AS STRING)) NOT LIKE '%x%' THEN SAFE_CAST(CAST({0} AS STRING) AS FLOAT64) END"
        ),
        "fraction_text": shortest_text(
            (f"FORMAT('%.{digits}g', {{0}})" for digits in (15, 16, 17)), "FLOAT64", "INT64", "STRING"
        ),
        **dict.fromkeys(("timestamp_text", "zoned_text"), _TIME_TEXT),
        "exact_text": "CAST(CAST(CAST({0} AS STRING) AS BYTES) AS STRING)",  # Bytes have no collation.
        "without_nan": "IF(IS_NAN({0}), NULL, {0})",
        "random": "RAND()",
        "utc_now": "FORMAT_TIMESTAMP('%Y-%m-%dT%H:%M:%SZ', CURRENT_TIMESTAMP(), 'UTC')",
        "matches": "REGEXP_CONTAINS({0}, {1})",
        "fail": "ERROR({0})",
        "with_column": "SELECT * FROM {0} FULL UNION ALL BY NAME SELECT '' AS {1} FROM (SELECT 1) WHERE FALSE",
        "time_text": "CAST({0} AS STRING)",
        "has_hour": "(CAST({0} AS STRING) LIKE '%:%')",
        "trim_start": "LTRIM({0}, {1})",
        "minutes_before": "DATETIME_SUB(SAFE_CAST({0} AS DATETIME), INTERVAL {1} MINUTE)",
        "epoch": "UNIX_MICROS(TIMESTAMP(CAST({0} AS DATETIME), 'UTC'))",
        "zoned_epoch": "UNIX_MICROS({0})",
        "from_epoch": "DATETIME(TIMESTAMP_MICROS({0}), 'UTC')",
        "add_months": "DATETIME_ADD({0}, INTERVAL {1} MONTH)",
        "today": "CURRENT_DATE()",
        "now": "CURRENT_TIMESTAMP()",
        "hour": "EXTRACT(HOUR FROM {0})",
        "weekday": "(MOD(EXTRACT(DAYOFWEEK FROM {0}) + 5, 7) + 1)",
        "month": "EXTRACT(MONTH FROM {0})",
        "has_unspaced": f"REGEXP_CONTAINS({{0}}, r'{letters.ESCAPED_UNSPACED}')",
        "paired": letters.paired(_replace_all, letters.ESCAPED_UNSPACED),
        "composed": "NORMALIZE({0})",
        "word_list": rf"REGEXP_EXTRACT_ALL(LOWER({_TEXT}), r'[\pL\pM\pN]+')",
        "phrases": f"ARRAY_CONCAT({{0}}, {_TWOS}, IF({{1}} > 2, {_THREES}, []))",
        "list_text": f"IF(JSON_VALUE_ARRAY({_JSON}) IS NULL, NULL, {_JSON})",
        "elements": "JSON_VALUE_ARRAY({0})",
        "each_item": f"UNNEST(ARRAY(SELECT {_ITEMS}))",
        "each_distinct": f"UNNEST(ARRAY(SELECT DISTINCT {_ITEMS}))",
        "hash_without": """MD5(TO_JSON_STRING(JSON_REMOVE(TO_JSON({0}), '$."' || {1} || '"')))""",
        "all_except": "* EXCEPT ({0})",
        "array": "[{0}]",
        "inner": "(SELECT SUM(`_a_` * ({1})[SAFE_OFFSET(`_at_`)]) FROM UNNEST({0}) AS `_a_` WITH OFFSET AS `_at_`)",
        "collect": "ARRAY_AGG({0} ORDER BY {1})",
        "only_list": "ARRAY_CONCAT_AGG(IF({1}, {0}, NULL))",  # Arrays have no MAX.
        "element": "({0})[SAFE_ORDINAL({1})]",
        "position": "(SELECT MIN(`_at_`) + 1 FROM UNNEST({0}) AS `_item_` WITH OFFSET AS `_at_` WHERE `_item_` = {1})",
        "edges_passed": "COALESCE(RANGE_BUCKET({1}, {0}), 0)",
    },
    longest_name=300,
    limits=(Limit(1_000_000, "characters", "in a query"), Limit(256_000, "characters", "in a view")),
    unfit_in_names=r"""[\0-\x1f!"$()*,./;?@\[\\\]^`{}~]""",
    joins_words=True,
    keeps_recursive_steps=True,
    tables_hide_columns=True,
    spellings={**AS_BUILT, **escaped_names("`", {"`": r"\`", "\n": r"\n", "\r": r"\r"})},
)
