"""Chooses each column's type from all of its values, and writes the query that reads them so."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from sqlbayes.errors import Error, quoted, warn
from sqlbayes.io.files import numbers
from sqlbayes.io.files.calls import try_cast
from sqlbayes.io.files.dates import local_date
from sqlbayes.io.files.raw import Declared, RawTable, Want, Workspace
from sqlbayes.io.files.shapes import DATES, DIGIT_CODES, NUMBERS, Shape
from sqlbayes.io.files.survey import Survey, repeats_header, survey_columns
from sqlbayes.io.files.totals import total_row
from sqlbayes.query import syntax as sql
from sqlbayes.query.syntax import Sql

# A column with this share of numbers was surely meant to hold nothing else.
_MOSTLY = 0.75


class _Reading(NamedTuple):
    value: Sql
    """The column's value, from its text."""
    plain_type: str | None = None
    """The type as which DuckDB's reader would give the same by itself."""


def typed_query(table: RawTable, workspace: Workspace) -> exp.Select:
    columns = survey_columns(table, workspace)
    for warning in table.warnings:
        warn(warning)
    if columns and Shape.HEADER in columns[0].examples:
        warn(f"Skipped each line that repeats the header, such as {table.locate(*min(table.header.items()))}.")
        table = table.without(repeats_header(table))
    if (is_total := total_row(table, columns, workspace)) is not None:
        table = table.without(is_total)
        columns = survey_columns(table, workspace)
    if table.has_empty_rows and all(Shape.EMPTY in column.examples for column in columns):
        table = table.without(sql.is_null(sql.coalesce(*(column.cell for column in columns))))

    chooser = _Chooser(table, columns, workspace)
    values = {field.name: sql.column(field.key) for field in table.fields}
    types = {}
    for column in columns:
        field = column.field
        is_empty = column.examples.keys() <= {Shape.EMPTY, Shape.HEADER}
        if field.unnamed and is_empty and workspace.hints[field.name] is Want.ANYTHING:
            del values[field.name]
            continue
        value, plain_type = chooser.reading(column)
        is_plain = not column.untidy and Shape.MISSING not in column.examples
        if plain_type and is_plain and table.parses_types:
            types[field.key] = plain_type
        else:
            values[field.name] = value
    outputs = [value if value == sql.column(name) else sql.named(value, name) for name, value in values.items()]
    return sql.select(*outputs, source=table.source(types))


class _Chooser:
    def __init__(self, table: RawTable, columns: Sequence[Survey], workspace: Workspace) -> None:
        self._table, self._workspace = table, workspace
        self._marks = numbers.DecimalMarks(table, columns)

    def reading(self, column: Survey) -> _Reading:
        want, shapes = self._workspace.hints[column.field.name], column.shapes
        text = _Reading(column.cell)
        if want is Want.NUMBER:
            self._require_numbers(column)
            return self._numbers(column)
        if want is Want.TEXT or not shapes:
            return text
        if shapes == {Shape.BOOLEAN}:
            return _Reading(try_cast(column.cell, "BOOLEAN"))
        if want is Want.ANYTHING and shapes <= DATES:
            return self._dates(column) or text
        if column.field.declared is Declared.STRINGS:
            return text
        if want is Want.CODE:
            return self._numbers(column) if shapes == {Shape.INTEGER} else text
        # Among fractions, a very long integer is a large number and no code.
        if shapes <= NUMBERS or (Shape.DECIMAL in shapes and shapes <= NUMBERS | {Shape.LONG}):
            if len(numbers.proven_marks(column)) < 2:
                return self._numbers(column)
            warn(f"{numbers.mixed_marks(column, self._table)} It was read as text. Use one mark throughout.")
        elif _is_mostly_numbers(column):
            warn(f"{self._stray_value(column)} So the column was read as text. Correct or empty that cell.")
        return text

    def _require_numbers(self, column: Survey) -> None:
        if not column.shapes <= NUMBERS | DIGIT_CODES:
            raise Error(f"{self._stray_value(column)} The column must hold numbers: correct or empty that cell.")
        if len(numbers.proven_marks(column)) > 1:
            raise Error(f"{numbers.mixed_marks(column, self._table)} Use one mark throughout.")

    def _stray_value(self, column: Survey) -> str:
        name, value = column.field.name, column.example(column.shapes - NUMBERS - DIGIT_CODES)
        place = self._table.locate(name, value)
        return f"Column {quoted(name)} has {quoted(value)} on {place}, which is not a number."

    def _numbers(self, column: Survey) -> _Reading:
        mark = self._marks.of(column)
        is_plain = mark == "." and column.shapes <= numbers.PLAIN
        return _Reading(numbers.number(column, mark), numbers.number_type(column, mark) if is_plain else None)

    def _dates(self, column: Survey) -> _Reading | None:
        shapes = column.shapes
        if shapes <= {Shape.DATE, Shape.TIMESTAMP}:
            type_name = "TIMESTAMP" if Shape.TIMESTAMP in shapes else "DATE"
            return _Reading(try_cast(column.cell, type_name), type_name)
        if shapes == {Shape.ZONED}:
            return _Reading(sql.function("TIMEZONE", sql.text("UTC"), try_cast(column.cell, "TIMESTAMPTZ")))
        if Shape.LOCAL_DATE in shapes:
            value = local_date(column, self._table.source({}), self._workspace)
            return None if value is None else _Reading(value)
        return None


def _is_mostly_numbers(column: Survey) -> bool:
    numeric = sum(column.early[shape] for shape in NUMBERS)
    values = sum(column.early[shape] for shape in column.shapes)
    return not column.shapes & DIGIT_CODES and numeric > 0 and numeric >= _MOSTLY * values
