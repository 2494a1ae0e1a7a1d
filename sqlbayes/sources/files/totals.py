"""A spreadsheet's row of totals, which is no observation."""

import math
from collections.abc import Sequence

from sqlbayes import syntax as sql
from sqlbayes.errors import quoted, warn
from sqlbayes.sources.files.census import Census
from sqlbayes.sources.files.figures import number, proven_marks
from sqlbayes.sources.files.raw import RawTable, Workspace
from sqlbayes.sources.files.shapes import NUMBERS, PATTERNS, Shape, matches
from sqlbayes.syntax import Sql


def without_totals(table: RawTable, columns: Sequence[Census], workspace: Workspace) -> Sql | None:
    """A condition that drops the one row that is labelled as a total and holds the sum of the others."""
    label = next((column for column in columns if Shape.TOTAL in column.shapes), None)
    amounts = [
        sql.cast(number(column, min(proven_marks(column), default=mark)), "DOUBLE")
        for column in columns
        if column.shapes and column.shapes <= NUMBERS
        for mark in (".," if column.shapes & {Shape.EITHER_POINT, Shape.EITHER_COMMA} else ".")
    ]
    if label is None or not amounts:
        return None
    is_total = sql.coalesce(matches(label.cell, PATTERNS[Shape.TOTAL]), sql.FALSE)
    sums = sql.select(
        is_total, sql.count(), *map(sql.total, amounts), source=table.source({}), group=[sql.integer(1)]
    )
    groups = {labelled: rest for labelled, *rest in workspace.rows(sums)}
    (totals, *claimed), (others, *actual) = groups[True], groups.get(False, [0])
    if totals > 1 or others < 2:
        return None
    if not any(a and b and math.isclose(a, b, rel_tol=1e-4) for a, b in zip(claimed, actual, strict=True)):
        return None
    word = label.examples[Shape.TOTAL]
    warn(f"Skipped the row {quoted(word)} on {table.locate(label.field.name, word)}: it sums the other rows.")
    return sql.negation(is_total)
