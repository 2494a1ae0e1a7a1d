"""A spreadsheet's row of totals, which is no observation."""

import math
from collections.abc import Sequence

from sqlbayes.errors import quoted, warn
from sqlbayes.io.files.numbers import DecimalMarks, number
from sqlbayes.io.files.raw import RawTable, Workspace
from sqlbayes.io.files.shapes import NUMBERS, PATTERNS, Shape, matches
from sqlbayes.io.files.survey import Survey
from sqlbayes.query import syntax as sql
from sqlbayes.query.syntax import Sql

_ROUNDING = 1e-4


def total_row(table: RawTable, columns: Sequence[Survey], workspace: Workspace) -> Sql | None:
    """A condition for the one row that is labelled as a total and holds the sums of the others."""
    label = next((column for column in columns if Shape.TOTAL in column.shapes), None)
    amounts = [column for column in columns if column.shapes and column.shapes <= NUMBERS]
    if label is None or not amounts:
        return None
    marks = DecimalMarks(table, columns)
    is_total = sql.coalesce(matches(label.cell, PATTERNS[Shape.TOTAL]), sql.FALSE)
    sums = [sql.total(number(column, marks.likeliest(column))) for column in amounts]
    by_label = sql.select(is_total, sql.count(), *sums, source=table.source({}), group=[sql.integer(1)])
    groups = {labelled: rest for labelled, *rest in workspace.rows(by_label)}
    (totals, *claimed), (others, *actual) = groups[True], groups.get(False, [0])
    if totals > 1 or others < 2:
        return None
    agree = [math.isclose(a, b or 0, rel_tol=_ROUNDING) for a, b in zip(claimed, actual, strict=True) if a]
    word = label.examples[Shape.TOTAL]
    row = f"the row {quoted(word)} on {table.locate(label.field.name, word)}"
    if agree and 2 * sum(agree) >= len(agree):  # Some columns may hold averages.
        warn(f"Skipped {row}: it sums the other rows.")
        return is_total
    warn(f"Kept {row}, since it does not sum the other rows. If it is a summary, remove it.")
    return None
