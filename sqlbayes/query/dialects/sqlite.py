"""SQLite 3.35 or later, with its mathematical functions. It is a target of `export` only."""

from sqlglot import exp
from sqlglot.generator import Generator

from sqlbayes.query.dialects import letters
from sqlbayes.query.dialects.base import STANDARD, Dialect, Limit, shortest_text

# With no regular expressions, the text is walked a character at a time. `word` is done when `next` is no part
# of one, and so empty.
_GIVEN = "`given` (`whole`) AS MATERIALIZED (SELECT {0})"
_CHARACTER, _BEFORE, _AFTER = (f"SUBSTR(`whole`, `at`{step}, 1)" for step in ("", " - 1", " + 1"))
_CAPITALS, _SMALL = letters.capitals()
_WORDS = f"""(WITH RECURSIVE {_GIVEN}, `walk` (`at`, `word`, `next`) AS (SELECT 1, '', '' UNION ALL
SELECT `at` + 1, IIF(`next` = '', '', `word` || `next`), CASE
WHEN UNICODE({_CHARACTER}) < 128 THEN IIF({_CHARACTER} GLOB '[0-9A-Za-z]', LOWER({_CHARACTER}), '')
WHEN {_CHARACTER} NOT GLOB '[{letters.word_characters()}]' THEN ''
ELSE SUBSTR({_CHARACTER} || '{_SMALL}', INSTR('{_CAPITALS}', {_CHARACTER}) + 1, 1) END
FROM `walk`, `given` WHERE `at` <= LENGTH(`whole`) + 1)
SELECT JSON_GROUP_ARRAY(`word`) FROM `walk` WHERE `next` = '' AND `word` <> '')""".replace("\n", " ")
_PAIRED = f"""(WITH RECURSIVE {_GIVEN}, `walk` (`at`, `done`) AS (SELECT 1, '' UNION ALL
SELECT `at` + 1, `done` || CASE WHEN {_CHARACTER} NOT GLOB '{letters.UNSPACED}' THEN {_CHARACTER}
WHEN {_AFTER} GLOB '{letters.UNSPACED}' THEN ' ' || {_CHARACTER} || {_AFTER} || ' '
WHEN {_BEFORE} GLOB '{letters.UNSPACED}' THEN '' ELSE ' ' || {_CHARACTER} || ' ' END
FROM `walk`, `given` WHERE `at` <= LENGTH(`whole`))
SELECT `done` FROM `walk`, `given` WHERE `at` > LENGTH(`whole`))""".replace("\n", " ")
# A list is its text in JSON.
_PHRASES = """(SELECT JSON_GROUP_ARRAY(CASE `size` WHEN 1 THEN `a` WHEN 2 THEN `a` || ' ' || `b`
ELSE `a` || ' ' || `b` || ' ' || `c` END) FROM (SELECT `value` AS `a`, LEAD(`value`) OVER (ORDER BY `key`) AS `b`,
LEAD(`value`, 2) OVER (ORDER BY `key`) AS `c` FROM JSON_EACH({0})),
(SELECT `column1` AS `size` FROM (VALUES (1), (2), (3))) WHERE `size` <= {1})""".replace("\n", " ")
_IS_ISO_TIME = """(DATE(SUBSTR({0}, 1, 10)) = {0} OR {0} GLOB '????-??-??[T ][0-2][0-9]:[0-5][0-9]*'
AND (LTRIM(SUBSTR({0}, 17), '0123456789:. ') IN ('', 'Z', 'UTC')
OR RTRIM(LTRIM(SUBSTR({0}, 17), '0123456789:. '), '0123456789:') IN ('+', '-')))""".replace("\n", " ")

_AFFINITIES = {"INTEGER": exp.DataType.INTEGER_TYPES, "REAL": exp.DataType.REAL_TYPES}


def _cast(generator: Generator, cast: exp.Cast) -> str:
    """SQLite would make a number of a date, and 0 of the text `true`."""
    value = generator.sql(cast, "this")
    if cast.to.is_type("boolean"):
        return f"({value} = 'true')"
    affinity = next((name for name, types in _AFFINITIES.items() if cast.to.this in types), "TEXT")
    return f"CAST({value} AS {affinity})"


def _values(generator: Generator, values: exp.Values) -> str:
    """A union, as sqlglot would write, takes only 500 rows."""
    heading = values.args["alias"]
    names = (f"column{n} AS {generator.sql(name)}" for n, name in enumerate(heading.columns, 1))
    return f"(SELECT {', '.join(names)} FROM (VALUES {generator.expressions(values)}))"


def _select(generator: Generator, select: exp.Select) -> str | None:
    """An OFFSET needs a LIMIT, which only recent releases of sqlglot add."""
    if select.args.get("offset") and not select.args.get("limit"):
        return generator.sql(exp.Select(**select.args | {"limit": exp.Limit(expression=exp.Var(this="-1"))}))
    return None


SQLITE = Dialect(
    "sqlite",
    {
        **STANDARD,
        "greatest": "MAX({0})",
        "least": "MIN({0})",
        "by_code_point": "{0} COLLATE BINARY",
        "exact_text": "CAST({0} AS TEXT) COLLATE BINARY",
        "same": "{0} IS {1}",
        "digest": "{0} COLLATE BINARY",
        "infinity": "9e999",
        "nan": "NULL",
        "any_number": "CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",
        "fraction_text": shortest_text(
            (f"REPLACE(PRINTF('%!.{digits}g', {{0}}), '.0e', 'e')" for digits in (15, 16, 17)),
            "REAL",
            "INTEGER",
            "TEXT",
        ),
        "without_nan": "{0}",
        "random": "(RANDOM() / 18446744073709551616.0 + 0.5)",
        "utc_now": "STRFTIME('%Y-%m-%dT%H:%M:%SZ', 'now')",
        "is_whole": "CAST(CAST({0} AS INTEGER) AS TEXT) = {0}",
        "fail": "JSON_EXTRACT('0', 'sqlbayes: ' || {0})",  # The error shows the path that is none.
        "is_iso_time": _IS_ISO_TIME,  # Optional, in place of `matches` with the pattern {1}.
        "trim_start": "LTRIM({0}, {1})",
        "minutes_before": "DATETIME({0}, -{1} || ' minutes')",
        # A time is ISO text, of which SQLite reads milliseconds.
        **dict.fromkeys(
            ("epoch", "zoned_epoch"), "(CAST(ROUND((JULIANDAY({0}) - 2440587.5) * 86400000) AS INTEGER) * 1000)"
        ),
        "from_epoch": "STRFTIME('%Y-%m-%d %H:%M:%f', {0} / 1e6, 'unixepoch')",
        "add_months": (  # Its own would carry 31 February over into March.
            "(MIN(DATE({0}, {1} || ' months'), DATE({0}, 'start of month', ({1} + 1) || ' months', '-1 day')) "
            "|| SUBSTR({0}, 11))"
        ),
        "date_of": "DATE({0})",
        "hour": "CAST(STRFTIME('%H', {0}) AS INTEGER)",
        "weekday": "((STRFTIME('%w', {0}) + 6) % 7 + 1)",
        "month": "CAST(STRFTIME('%m', {0}) AS INTEGER)",
        "has_unspaced": f"({{0}} GLOB '*{letters.UNSPACED}*')",
        "paired": _PAIRED,
        "one_case": "LOWER({0})",
        "unpadded": "TRIM({0}, CHAR(9, 10, 13, 32, 160))",
        "word_list": _WORDS,
        "phrases": _PHRASES,
        "list_text": "CASE WHEN JSON_VALID({0}) AND LTRIM({0}) LIKE '[%' THEN {0} END",
        "elements": "{0}",
        "each_item": "JSON_EACH({0})",
        "each_distinct": "JSON_EACH((SELECT JSON_GROUP_ARRAY(DISTINCT CAST(`value` AS TEXT)) FROM JSON_EACH({0})))",
    },
    fence=True,
    hints_materialized=True,
    keeps_order=True,
    qualifies_columns=False,
    max_columns=2_000,
    max_joins=12,  # It joins 64 tables. A scorecard's pairs take 32, and a column of text two.
    limits=(Limit(1_000_000_000, "bytes", "in a statement"),),
    joins_words=True,
    name_quote="`",  # In double quotes, the name of a missing column would be taken for text.
    spellings={exp.Cast: _cast, exp.Values: _values, exp.Select: _select},
)
