"""Which shapes the cells of each column have, found in one pass in SQL."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from dataclasses import field as attribute

from sqlglot import exp

from sqlbayes.io.files.shapes import GAPS, PATTERNS, STORED, Shape, is_tidy, matches, tidied
from sqlbayes.io.files.table import Declared, Field, RawTable, Workspace
from sqlbayes.query import syntax as s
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
        written = s.column(self.field.key)
        return tidied(written) if self.untidy else written

    def example(self, shapes: Collection[Shape]) -> str:
        return self.examples[min(self.examples.keys() & set(shapes))]


def survey_columns(table: RawTable, workspace: Workspace) -> list[Survey]:
    """Study the first rows cell by cell. Of the rest, study only those that show something new."""
    columns = [Survey(field) for field in table.fields if field.declared is not Declared.TYPED]
    if not columns:
        return columns
    is_header = repeats_header(table)
    row = [
        s.named(exp.array(*(s.column(c.field.key) for c in columns), copy=False), "cells"),
        s.named(is_header, "is_header"),
    ]
    limit = max(16, min(_FIRST_ROWS, _FIRST_CELLS // len(columns)))
    _tally(s.select(*row, source=table.source, limit=limit), columns, workspace, is_early=True)
    if columns[0].early.total() == limit:
        first_text = next((column for column in columns if Shape.WORD in column.shapes), None)
        familiar = [_is_familiar(column, may_label_total=column is first_text) for column in columns]
        is_new = s.either(s.negation(s.every(*familiar)), is_header)
        _tally(s.select(*row, source=table.source, where=is_new), columns, workspace, is_early=False)
    return columns


def repeats_header(table: RawTable) -> Sql:
    """Whether a row is the header again, as it is where files were joined end to end."""
    if not table.header:
        return s.FALSE
    cells = {s.function("LOWER", s.column(key)): name.lower() for key, name in table.header.items()}
    first, first_name = next(iter(cells.items()))
    # A byte-order mark before the first name leaves it its quotes.
    alike = [s.one_of(tidied(cell), map(s.text, (name, f'"{name}"'))) for cell, name in cells.items()]
    return s.case((s.function("CONTAINS", first, s.text(first_name)), s.every(*alike)), otherwise=s.FALSE)


def _tally(rows: s.Query, columns: Sequence[Survey], workspace: Workspace, *, is_early: bool) -> None:
    """Stack all cells in one column, so that the patterns are compiled once however wide the table is."""
    position, written, value, is_header = map(s.column, ("position", "written", "value", "is_header"))
    cells = s.select(
        s.named(s.function("UNNEST", s.function("RANGE", s.integer(len(columns)))), "position"),
        s.named(s.function("UNNEST", s.column("cells")), "written"),
        is_header,
        source=s.subquery(rows),
    )
    tidy = s.case((is_tidy(written), written), otherwise=tidied(written))
    values = s.select(s.STAR, s.named(tidy, "value"), source=s.subquery(cells))
    changed = s.every(s.not_null(written), s.coalesce(s.compare(value, "<>", written), s.TRUE))
    summary = s.select(
        position,
        s.named(s.case((is_header, s.integer(Shape.HEADER)), otherwise=_shape(written, value)), "shape"),
        s.count(),
        s.function("MIN", value),
        s.function("BOOL_OR", changed),
        source=s.subquery(values),
        group=[position, s.column("shape")],
    )
    for index, shape, count, example, untidy in workspace.rows(summary):
        columns[index].examples.setdefault(Shape(shape), example)
        columns[index].untidy |= untidy
        if is_early:
            columns[index].early[Shape(shape)] = count


def _shape(written: Sql, value: Sql) -> Sql:
    stored = s.function("ENDS_WITH", written, s.text(STORED))
    fits_bigint = s.every(_has_shape(value, Shape.LONG), _is_valid(value, "BIGINT"))
    tests = [
        (s.is_null(value), Shape.EMPTY),
        (s.every(stored, matches(value, "true|false")), Shape.BOOLEAN),
        (s.every(stored, _has_shape(value, Shape.EITHER_POINT)), Shape.DECIMAL),
    ]
    for shape in PATTERNS:
        if shape is Shape.LONG:
            tests.append((fits_bigint, Shape.INTEGER))
        tests.append((_has_shape(value, shape), shape))
    return s.case(*((test, s.integer(shape)) for test, shape in tests), otherwise=s.integer(Shape.WORD))


def _is_valid(text: Sql, type_name: str) -> Sql:
    # DuckDB 2.0 moves the TRY_CAST of a bare column into its CSV reader, where it fails like a CAST.
    return s.not_null(exp.TryCast(**s.cast(s.function("NULLIF", text, s.text("")), type_name).args))


def _has_shape(value: Sql, shape: Shape) -> Sql:
    written_so = matches(value, PATTERNS[shape])
    return s.every(written_so, _is_valid(value, _VALID_AS[shape])) if shape in _VALID_AS else written_so


def _is_familiar(column: Survey, *, may_label_total: bool) -> Sql:
    """A quick test that holds only for cells that cannot change how the column is read."""
    cell, seen = s.column(column.field.key), column.examples.keys()
    if Shape.WORD in seen:
        tests = [] if column.untidy else [is_tidy(cell)]
        if may_label_total:
            tests.append(s.negation(_has_shape(column.cell, Shape.TOTAL)))
        test = s.every(*tests)
    else:
        common_first = sorted(seen & PATTERNS.keys() - {Shape.LONG}, key=lambda shape: -column.early[shape])
        test = s.either(*(_has_shape(column.cell, shape) for shape in common_first))
    if_empty = s.TRUE if Shape.EMPTY in seen else s.FALSE
    return s.case((s.is_null(column.cell), if_empty), otherwise=test)
