"""ClickHouse 25.8 and later, under its default settings."""

from dataclasses import dataclass

from sqlglot import exp
from sqlglot.generator import Generator

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import letters
from sqlbayes.query.dialects.base import AS_BUILT, STANDARD, Dialect, Limit, escaped_names
from sqlbayes.query.dialects.clickhouse_scopes import PAIR, TRIPLE, with_standard_meaning
from sqlbayes.query.syntax import Sql

_TEXT = letters.CONTEXT_FREE.format("ifNull({0}, '')")
_WORDS = rf"extractAll(lowerUTF8({_TEXT}), '[\\pL\\pM\\pN]+')"
_HASH = "cityHash64(toString(tuple({0})))"  # As text, a NULL counts too.
# ClickHouse's JSON reader finds the nearest double, which its cast may miss.
_NEAREST = "JSONExtract(ifNull({0}, ''), 'Nullable(Float64)')"
# A cast alone would refuse spaces around a number, and read a lone point as 0.
_NUMBER = r"[+-]?(?:(?:[0-9]+\\.?[0-9]*|\\.[0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity|nan)"
_SPELLED = rf"extract(toString({{0}}), '(?i)^\\s*({_NUMBER})\\s*$')"
_PARSED = f"toFloat64OrNull({_SPELLED})"
# ClickHouse writes 2, 0.00001 and 1e21 where Python writes 2.0, 1e-05 and 1e+21.
_DIGITS = r"replaceRegexpAll(toString(abs({0})), '^[0.]+|\\.|0*(e.*)?$', '')"
_POWER = (
    "multiIf(toString({0}) LIKE '%e%', toInt64OrZero(extract(toString({0}), 'e(.*)')), "
    "abs({0}) < 1, -toInt64(length(extract(toString(abs({0})), '^0[.]0*')) - 1), "
    "toInt64(length(toString(abs({0})))) - 1)"
)
_FRACTION_TEXT = (
    r"if({0} = 0 OR (abs({0}) >= 1e-4 AND abs({0}) < 1e16), replaceRegexpOne(toString({0}), '^-?[0-9]+$', '\\0.0'), "
    rf"concat(if({{0}} < 0, '-', ''), replaceRegexpOne({_DIGITS}, '^(.)(.+)', '\\1.\\2'), "
    rf"if(abs({{0}}) < 1, 'e-', 'e+'), replaceRegexpOne(toString(abs({_POWER})), '^.$', '0\\0')))"
)
_SHORT_TIME = r"replaceRegexpOne(toString({}), '\\.0*$|(\\.[0-9]*[1-9])0*$', '\\1')"
_IS_TIME = "toTypeName({0}) LIKE '%DateTime%'"
_ZONED_TIME = "CAST({0} AS Nullable(DateTime64(6, 'UTC')))"
_ZONED_TEXT = f"if({_IS_TIME}, concat({_SHORT_TIME.format(_ZONED_TIME)}, '+00'), toString({{0}}))"
_JSON = "if(toTypeName({0}) LIKE 'Array%', toJSONString({0}), toString({0}))"
_UNSPACED = letters.ESCAPED_UNSPACED.replace("\\", "\\\\")

# Over no rows, the plain forms give zero or empty text.
_AGGREGATES = {"MIN": "minOrNull", "MAX": "maxOrNull", "SUM": "sumOrNull", "AVG": "avgOrNull"}


def _replace_all(text: str, pattern: str, new: str) -> str:
    pattern, new = (part.replace("\\", "\\\\") for part in (pattern, new))
    return f"replaceRegexpAll({text}, '{pattern}', '{new}')"


_TWOS, _THREES = letters.runs(_replace_all, "extractAll({0}, {1})", "arrayStringConcat({0}, ' ')")


def _values(generator: Generator, values: exp.Values) -> str:
    """The columns are nullable, as a left join would otherwise fill them with zeros and empty text."""
    heading = values.args["alias"]
    names = (f"toNullable(cell.{n}) AS {generator.sql(name)}" for n, name in enumerate(heading.columns, 1))
    rows = ", ".join(f"tuple{generator.sql(row)}" for row in values.expressions)
    return f"(SELECT {', '.join(names)} FROM (SELECT arrayJoin([{rows}]) AS cell))"


def _function(generator: Generator, call: exp.Anonymous) -> str | None:
    name = {**_AGGREGATES, "CHR": "char"}.get(call.name)
    return name and f"{name}({', '.join(map(generator.sql, call.expressions))})"


def _window(generator: Generator, window: exp.Window) -> str | None:
    """25.8 has no CUME_DIST."""
    if window.this.name != "CUME_DIST":
        return None
    counts = (
        exp.Window(**{**window.args, "this": s.count(), "order": order}) for order in (window.args["order"], None)
    )
    return f"({' / '.join(map(generator.sql, counts))})"


def _cast(generator: Generator, cast: exp.Cast) -> str | None:
    if cast.to.is_type("double") and isinstance(cast.this, exp.Cast) and cast.this.to.is_type("text", "varchar"):
        text = generator.sql(cast.this)
        return f"coalesce({_NEAREST.format(text)}, toFloat64OrNull({text}))"
    if cast.to.is_type("timestamp", "timestampntz"):
        return f"CAST({generator.sql(cast.this)} AS Nullable(DateTime64(6, 'UTC')))"
    return f"CAST({generator.sql(cast.this)} AS Nullable(Date32))" if cast.to.is_type("date") else None


@dataclass(frozen=True, eq=False)
class _ClickHouse(Dialect):
    def render(self, tree: Sql, *, pretty: bool = False) -> str:
        return super().render(with_standard_meaning(tree, super().render), pretty=pretty)


CLICKHOUSE = _ClickHouse(
    "clickhouse",
    {
        **STANDARD,
        "exp": "pow(e(), {0})",  # Its own exp is an approximation.
        "ln": "(log2({0}) * 0.6931471805599453)",  # So is its log.
        "lower": "lowerUTF8({0})",
        "infinity": "inf",
        "nan": "NULL",
        "without_nan": "if(isNaN({0}), NULL, {0})",
        "parse_number": f"coalesce({_NEAREST.format(_SPELLED)}, {_PARSED})",
        "any_number": f"if(toTypeName({{0}}) LIKE '%String%', {_PARSED}, CAST({{0}} AS Nullable(Float64)))",
        "single_number": f"if(toTypeName({{0}}) LIKE '%Float32%', {_NEAREST.format('toString({0})')}, NULL)",
        "type_name": "toTypeName({0})",
        "whole_part": "extract({0}, '^[^.]*')",
        "fraction_text": _FRACTION_TEXT,
        "timestamp_text": f"if({_IS_TIME}, {_SHORT_TIME.format('{0}')}, toString({{0}}))",
        "zoned_text": _ZONED_TEXT,
        "matches": "match({0}, {1})",
        "shuffle": f"toInt64(bitShiftRight({_HASH}, 1))",
        "random": "randCanonical()",
        "utc_now": "formatDateTime(now(), '%FT%TZ', 'UTC')",
        # The rows of the step {0} as a source, by way of a scalar subquery, which is run only once.
        "held_rows": "(SELECT arrayJoin((SELECT groupArray(tuple({1})) FROM {0})) AS cell)",
        "held_cell": "cell.{0}",
        "fail": "toUInt8(ifNull(concat('sqlbayes: ', {0}), '1')) = 1",  # throwIf takes only a constant.
        # A step is run anew for each use, and may give its rows in another order.
        "row_number_by": f"toInt64(ROW_NUMBER() OVER (ORDER BY {_HASH}))",
        "row_number": "toInt64(ROW_NUMBER() OVER ())",
        "zoned_time": _ZONED_TIME,
        "time_text": _ZONED_TEXT,
        "has_hour": "(toString({0}) LIKE '%:%')",
        "trim_start": "replaceRegexpOne({0}, concat('^[', {1}, ']+'), '')",
        "minutes_before": "subtractMinutes(toDateTime64OrNull({0}, 0, 'UTC'), {1})",
        "epoch": "toUnixTimestamp64Micro(toDateTime64({0}, 6, 'UTC'))",
        "zoned_epoch": f"toUnixTimestamp64Micro({_ZONED_TIME})",
        "from_epoch": "fromUnixTimestamp64Micro(toInt64({0}), 'UTC')",
        "add_months": "addMonths({0}, {1})",
        "date_of": "toDate32({0})",
        "today": "today()",
        "now": "now()",
        "hour": "toInt64(toHour({0}))",
        "weekday": "toInt64(toDayOfWeek({0}))",
        "month": "toInt64(toMonth({0}))",
        "has_unspaced": f"(length({{0}}) > lengthUTF8({{0}}) AND match({{0}}, '{_UNSPACED}'))",
        "paired": letters.paired(_replace_all, letters.ESCAPED_UNSPACED),
        "composed": "normalizeUTF8NFC({0})",
        "one_case": f"lowerUTF8({letters.CONTEXT_FREE.format('{0}')})",
        "unpadded": r"replaceRegexpAll({0}, '^[\\s\\pZ]+|[\\s\\pZ]+$', '')",
        "word_list": _WORDS,
        "phrases": f"arrayConcat({{0}}, {_TWOS}, if({{1}} > 2, {_THREES}, []))",
        "list_text": f"if(JSONType({_JSON}) = 'Array', {_JSON}, NULL)",
        "elements": "JSONExtract(ifNull({0}, '[]'), 'Array(String)')",
        "each_item": "arrayJoin({0})",
        "each_distinct": "arrayJoin(arrayDistinct({0}))",
        "unpivot": f"arrayJoin(arrayZip(range(toInt32({{0}})), [{{1}}])) AS {PAIR}",
        "unpivot_pairs": f"arrayJoin(arrayZip(range(toInt32({{0}})), [{{1}}], [{{2}}])) AS {TRIPLE}",
        "sample": "SELECT * FROM {0} WHERE intHash32(rowNumberInAllBlocks()) < {1} / 100 * 4294967296",
        "hash_without": "cityHash64(toString(tuple(* EXCEPT ({2}))))",
        "all_except": "* EXCEPT ({0})",
        # Of two columns of one name, the left one keeps it.
        "with_column": (
            'SELECT * FROM (SELECT *, 1 AS "_same" FROM {0}) AS "listed" '
            'LEFT JOIN (SELECT 1 AS "_same", \'\' AS {1}) AS "blank" USING ("_same")'
        ),
        "array": "[{0}]",
        "inner": "arraySum((_a_, _b_) -> ifNull(_a_ * _b_, 0), {0}, arrayResize({1}, length({0})))",
        "collect": "arrayMap(_item_ -> _item_.2, arraySort(groupArray(({1}, {0}))))",
        "only_list": "anyIf({0}, {1})",
        "element": "arrayElementOrNull({0}, {1})",
        "position": "if({1} IS NULL, NULL, nullIf(toInt64(indexOf({0}, {1})), 0))",
        "edges_passed": "toInt64(arrayCount(_item_ -> ifNull(_item_ <= {1}, 0), {0}))",
        "index": "arraySort(groupArray(ifNull({0}, '')))",  # The places are those of this order.
        "places": "arrayMap(_item_ -> transform(ifNull({2} || _item_, ''), {1}, arrayEnumerate({1}), 0), {0})",
        "sum_at": "arraySum(arrayMap(_at_ -> ifNull(arrayElement({0}, _at_), 0), {1}))",
        "distinct": "arrayDistinct({0})",
        "least_of": "arrayMin({0})",
        "greatest_of": "if(arrayExists(_item_ -> isNaN(_item_), {0}), nan, arrayMax({0}))",
        "first_at_most": "nullIf(toInt64(arrayFirstIndex(_item_ -> ifNull(_item_ <= {1}, 0), {0})), 0)",
        "least_except": (
            "arrayReduce('minOrNull', arrayFilter((_item_, _at_) -> ifNull(_at_ <> {1}, 0), {0}, arrayEnumerate({0})))"
        ),
        "slice_sum": "arraySum(arraySlice({0}, assumeNotNull({1}), assumeNotNull({2} - {1} + 1)))",
        "fold": "arraySort(groupArray(tuple({0})))",
        "field": '"_line_".{0}',  # A tuple's fields have numbers, and no names.
        "each": 'arrayMap("_line_" -> ifNull(toFloat64({2}), nan), {0})',  # A list cannot be NULL.
    },
    max_scans=1,
    lookup_prefix="_lookup_",
    spellings={
        **AS_BUILT,
        **escaped_names('"', {'"': '""'}),
        exp.Values: _values,
        exp.Anonymous: _function,
        exp.Window: _window,
        exp.Cast: _cast,
    },
    limits=(Limit(262_144, "bytes", "in a query, unless max_query_size is raised"),),
)
