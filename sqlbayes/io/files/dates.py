"""Dates that are not written the ISO way, which are read only if one order of their parts fits them all."""

from sqlbayes.errors import quoted, warn
from sqlbayes.io.files.calls import array
from sqlbayes.io.files.raw import Workspace
from sqlbayes.io.files.shapes import PATTERNS, Shape, matches
from sqlbayes.io.files.survey import Survey
from sqlbayes.query import syntax as sql
from sqlbayes.query.syntax import Sql

_UNAMBIGUOUS = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"]
_DAY_FIRST = ["%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y"]
_MONTH_FIRST = ["%m/%d/%Y", "%m-%d-%Y"]  # Nobody writes the month first with points.
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def local_date(column: Survey, source: Sql, workspace: Workspace) -> Sql | None:
    """The column as dates or timestamps, unless that would take a guess."""
    cell = column.cell
    choices = [_parsed(cell, days) for days in (_UNAMBIGUOUS, _DAY_FIRST, _MONTH_FIRST)]
    summary = sql.select(
        sql.function("BOOL_OR", sql.function("CONTAINS", cell, sql.text(":"))),
        *(sql.function("BOOL_AND", sql.not_null(choice)) for choice in choices),
        source=source,
        where=sql.negation(matches(cell, PATTERNS[Shape.MISSING])),
    )
    [(has_times, *fits)] = workspace.rows(summary)
    fitting = [choice for choice, fit in zip(choices, fits, strict=True) if fit]
    if len(fitting) == 1:
        return fitting[0] if has_times else sql.cast(fitting[0], "DATE")
    warn(
        f"Column {quoted(column.field.name)} has dates such as {quoted(column.examples[Shape.LOCAL_DATE])}, "
        "which no single order of day and month explains beyond doubt. It was read as text. "
        "Write dates as 2024-01-31."
    )
    return None


def _parsed(cell: Sql, days: list[str]) -> Sql:
    return sql.function("TRY_STRPTIME", cell, array(sql.text(day + time) for time in _TIMES for day in days))
