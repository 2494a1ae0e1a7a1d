"""The columns of a model's table, and SQL that reads cells of it. docs/model-table.md lists its rows."""

from dataclasses import replace
from functools import lru_cache

from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import KEY, Statistics
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.syntax import Sql

FORMAT = 2
"""The latest that this release reads."""
COLUMNS = dict.fromkeys(KEY, "VARCHAR") | {"value": "DOUBLE", "text": "VARCHAR"}

ROWS_ONLY = "rows"
"""The checksum's text where the engine that wrote the table could only count its rows."""

_MAX_CHECKED_CELLS = 50_000


@lru_cache(maxsize=4096)
def _has(column: str, text: str) -> Sql:
    return s.equal(s.column(column), s.text(text))


def where(**parts: str | None) -> Sql:
    """The rows that have these parts of the key. A part that is None may be anything."""
    return s.every(*(_has(column.rstrip("_"), text) for column, text in parts.items() if text is not None))


def cell(condition: Sql, column: str = "value") -> Sql:
    """An aggregate that gives the content of the one row that meets the condition."""
    return s.function("MAX", s.case((condition, s.column(column))))


def checksum(dialect: Dialect) -> Sql:
    """An aggregate over the rows of a model's table that gives the text of its checksum."""
    value = s.cast(s.add(s.column("value"), s.integer(0)), "VARCHAR")
    absent = s.function("CHR", s.integer(30))
    parts = [s.coalesce(value if name == "value" else s.column(name), absent) for name in COLUMNS]
    return dialect.call("checksum", parts, s.negation(where(statistic="checksum")))


def is_intact(dialect: Dialect, fitted: Fitted) -> Sql:
    """An aggregate: whether the table has as many rows as it was sealed with, and if that is quick, the same."""
    thorough = len(fitted.parameters.rows) <= _MAX_CHECKED_CELLS
    seal = where(statistic="checksum")
    checks = [s.equal(s.count(), s.add(cell(seal), s.integer(1)))]
    if thorough and dialect.can("checksum"):
        checks.append(s.one_of(cell(seal, "text"), [checksum(dialect), s.text(ROWS_ONLY)]))
    return s.every(*checks)


def shape_without_classes(fitted: Fitted) -> str:
    """What an exported training query writes once it finds other classes, as not every engine has MD5."""
    return replace(fitted, counts=Statistics.of((), {})).shape


def has_shape(fitted: Fitted) -> Sql:
    """An aggregate: whether the table has this model's kind, features, types and classes."""
    shape, is_class = cell(where(statistic="shape"), "text"), where(statistic="class")
    is_known = s.every(is_class, s.one_of(s.column("class"), map(s.text, fitted.classes.texts)))
    same_classes = (s.equal(s.total(s.flag(rows)), s.integer(len(fitted.classes))) for rows in (is_class, is_known))
    return s.either(
        s.equal(shape, s.text(fitted.shape)),
        s.every(s.equal(shape, s.text(shape_without_classes(fitted))), *same_classes),
    )


def reading(fitted: Fitted) -> list[str]:
    """What a query relies on besides the shape: how each column's levels are stored, and a blend's blocks."""
    spec = fitted.spec
    storages = [f"{feature.origin}:{feature.name}" for feature in spec.inputs if feature.origin]
    return sorted([*storages, *(f"block:{feature.name}" for feature in spec.standardised)])


_HOW_READ = s.case((where(statistic="storage"), s.column("text")), (where(statistic="centre"), s.text("block")))
READING = s.concat(_HOW_READ, s.text(":"), s.column("feature"))
"""In a row of the table, an entry of its `reading`, or NULL."""


def reads_alike(fitted: Fitted) -> list[Sql]:
    """Aggregates: whether the table has this model's `reading`."""
    expected = reading(fitted)
    known = [s.total(s.flag(s.one_of(READING, map(s.text, expected))))] if expected else []
    return [s.equal(size, s.integer(len(expected))) for size in (s.count(_HOW_READ), *known)]
