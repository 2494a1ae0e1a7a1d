"""Which shapes the cells of each column have, found in one pass in SQL."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import field as attribute

from sqlbayes.io.files.calls import array, try_cast
from sqlbayes.io.files.raw import Declared, Field, RawTable, Workspace
from sqlbayes.io.files.shapes import GAPS, PATTERNS, STORED, Shape, is_tidy, matches, tidied
from sqlbayes.query import syntax as sql
from sqlbayes.query.syntax import Sql

_FIRST_ROWS = 2048
_FIRST_CELLS = 100_000
_VALID_AS = {Shape.DATE: "DATE", Shape.TIMESTAMP: "TIMESTAMP", Shape.ZONED: "TIMESTAMPTZ"}


@dataclass
class Survey:
    """What one column holds."""

    field: Field
    examples: dict[Shape, str] = attribute(default_factory=dict)
    """A value for each shape that bears on the column's type."""
    early: Counter[Shape] = attribute(default_factory=Counter)
    """How often each shape occurs in the first rows."""
    untidy: bool = False

    @property
    def shapes(self) -> set[Shape]:
        """Those of the cells that hold a value."""
        return self.examples.keys() - GAPS - {Shape.HEADER}

    @property
    def cell(self) -> Sql:
        """The column's tidy text."""
        written = sql.column(self.field.key)
        return tidied(written) if self.untidy else written

    def example(self, shapes: set[Shape] | frozenset[Shape]) -> str:
        return self.examples[min(self.examples.keys() & shapes)]


def survey_columns(table: RawTable, workspace: Workspace) -> list[Survey]:
    """Study the first rows cell by cell. Of the rest, study only those that show something new."""
    columns = [Survey(field) for field in table.fields if field.declared is not Declared.TYPED]
    if not columns:
        return columns
    is_header = repeats_header(table)
    row = [sql.named(array(sql.column(c.field.key) for c in columns), "cells"), sql.named(is_header, "is_header")]
    limit = max(16, min(_FIRST_ROWS, _FIRST_CELLS // len(columns)))
    _tally(sql.select(*row, source=table.source({}), limit=limit), columns, workspace, is_early=True)
    if columns[0].early.total() == limit:
        first_text = next((column for column in columns if Shape.WORD in column.shapes), None)
        familiar = [_is_familiar(column, may_label_total=column is first_text) for column in columns]
        is_new = sql.either(sql.negation(sql.every(*familiar)), is_header)
        _tally(sql.select(*row, source=table.source({}), where=is_new), columns, workspace, is_early=False)
    return columns


def repeats_header(table: RawTable) -> Sql:
    """Whether a row is the header again, as it is where files were joined end to end."""
    if not table.header:
        return sql.FALSE
    cells = {sql.function("LOWER", sql.column(key)): name.lower() for key, name in table.header.items()}
    first, first_name = next(iter(cells.items()))
    # A byte-order mark before the first name leaves it its quotes.
    alike = [sql.one_of(tidied(cell), map(sql.text, (name, f'"{name}"'))) for cell, name in cells.items()]
    return sql.case((sql.function("CONTAINS", first, sql.text(first_name)), sql.every(*alike)), otherwise=sql.FALSE)


def _tally(rows: sql.Query, columns: Sequence[Survey], workspace: Workspace, *, is_early: bool) -> None:
    """Stack all cells in one column, so that the patterns are compiled once however wide the table is."""
    position, written, value, is_header = map(sql.column, ("position", "written", "value", "is_header"))
    cells = sql.select(
        sql.named(sql.function("UNNEST", sql.function("RANGE", sql.integer(len(columns)))), "position"),
        sql.named(sql.function("UNNEST", sql.column("cells")), "written"),
        is_header,
        source=sql.subquery(rows),
    )
    tidy = sql.case((is_tidy(written), written), otherwise=tidied(written))
    values = sql.select(sql.STAR, sql.named(tidy, "value"), source=sql.subquery(cells))
    changed = sql.every(sql.not_null(written), sql.coalesce(sql.compare(value, "<>", written), sql.TRUE))
    summary = sql.select(
        position,
        sql.named(sql.case((is_header, sql.integer(Shape.HEADER)), otherwise=_shape(written, value)), "shape"),
        sql.count(),
        sql.function("MIN", value),
        sql.function("BOOL_OR", changed),
        source=sql.subquery(values),
        group=[position, sql.column("shape")],
    )
    for index, shape, count, example, untidy in workspace.rows(summary):
        columns[index].examples.setdefault(Shape(shape), example)
        columns[index].untidy |= untidy
        if is_early:
            columns[index].early[Shape(shape)] = count


def _shape(written: Sql, value: Sql) -> Sql:
    stored = sql.function("ENDS_WITH", written, sql.text(STORED))
    fits_bigint = sql.every(_has_shape(value, Shape.LONG), sql.not_null(try_cast(value, "BIGINT")))
    tests = [
        (sql.is_null(value), Shape.EMPTY),
        (sql.every(stored, matches(value, "true|false")), Shape.BOOLEAN),
        (sql.every(stored, _has_shape(value, Shape.EITHER_POINT)), Shape.DECIMAL),
    ]
    for shape in PATTERNS:
        if shape is Shape.LONG:
            tests.append((fits_bigint, Shape.INTEGER))
        tests.append((_has_shape(value, shape), shape))
    return sql.case(*((test, sql.integer(shape)) for test, shape in tests), otherwise=sql.integer(Shape.WORD))


def _has_shape(value: Sql, shape: Shape) -> Sql:
    written_so = matches(value, PATTERNS[shape])
    return sql.every(written_so, sql.not_null(try_cast(value, _VALID_AS[shape]))) if shape in _VALID_AS else written_so


def _is_familiar(column: Survey, *, may_label_total: bool) -> Sql:
    """A quick test that holds only for cells that cannot change how the column is read."""
    cell, seen = sql.column(column.field.key), column.examples.keys()
    if Shape.WORD in seen:
        tests = [] if column.untidy else [is_tidy(cell)]
        if may_label_total:
            tests.append(sql.negation(_has_shape(column.cell, Shape.TOTAL)))
        test = sql.every(*tests)
    else:
        common_first = sorted(seen & PATTERNS.keys() - {Shape.LONG}, key=lambda shape: -column.early[shape])
        test = sql.either(*(_has_shape(column.cell, shape) for shape in common_first))
    if_empty = sql.TRUE if Shape.EMPTY in seen else sql.FALSE
    return sql.case((sql.is_null(column.cell), if_empty), otherwise=test)
