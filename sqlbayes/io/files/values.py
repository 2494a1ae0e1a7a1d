"""What the values of a file mean: each column's type, chosen from all its cells, and the query that reads them so.

The query checks every cell against the spellings that it was written for. So a view of a file that has since changed
fails, and never rounds or misreads a value.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlglot import exp

from sqlbayes.errors import Error, quoted, warn
from sqlbayes.io.files.shapes import (
    CURRENCY,
    DATES,
    DIGIT_CODES,
    GROUP_MARKS,
    NUMBERS,
    PATTERNS,
    Shape,
    Survey,
    matches,
    repeats_header,
    survey_columns,
)
from sqlbayes.io.files.table import Declared, RawTable, Want, Workspace
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql

_MOSTLY = 0.75  # A column with this share of numbers was surely meant to hold nothing else,
_FEW_LEVELS = 20  # unless it has this few values, and its words recur as levels do.
_ROUNDING = 1e-4

_PLAIN = {Shape.INTEGER, Shape.EITHER_POINT, Shape.DECIMAL, Shape.EXPONENT} | DIGIT_CODES
_WHOLE = {Shape.INTEGER, Shape.DRESSED_INTEGER, Shape.COMMA_GROUPS, Shape.POINT_GROUPS}
# For each decimal mark: the shapes that prove it, those that it would make fractions, and its ordinary fractions.
_PROOF = {".": {Shape.DECIMAL, Shape.DECIMAL_POINT, Shape.COMMA_GROUPS}, ",": {Shape.DECIMAL_COMMA, Shape.POINT_GROUPS}}
_EITHER = {".": {Shape.EITHER_POINT, Shape.DRESSED_EITHER_POINT}, ",": {Shape.EITHER_COMMA}}
_FRACTIONS = {".": {Shape.DECIMAL, Shape.DECIMAL_POINT}, ",": {Shape.DECIMAL_COMMA}}
_OTHER = {".": ",", ",": "."}

_DAY_ORDERS = (
    ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"],
    ["%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y"],
    ["%m/%d/%Y", "%m-%d-%Y"],  # Nobody writes the month first with points.
)
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def typed_query(table: RawTable, workspace: Workspace) -> exp.Select:
    """The table's observations, without repeats of its header, its total or its empty rows."""
    columns = survey_columns(table, workspace)
    for warning in table.warnings:
        warn(warning)
    if columns and Shape.HEADER in columns[0].examples:
        warn(f"Skipped each line that repeats the header, such as {_header_line(table)}.")
        table = _without(table, repeats_header(table))
    if (is_total := _Values(table, columns, workspace).total_row()) is not None:
        table = _without(table, is_total)
        columns = survey_columns(table, workspace)
    if table.has_empty_rows and all(Shape.EMPTY in column.examples for column in columns):
        table = _without(table, s.is_null(s.coalesce(*(column.cell for column in columns))))

    meanings = _Values(table, columns, workspace)
    values = {field.name: s.column(field.key) for field in table.fields}
    for column in columns:
        name, is_empty = column.field.name, column.examples.keys() <= {Shape.EMPTY, Shape.HEADER}
        if column.field.unnamed and is_empty and workspace.hints[name] is Want.ANYTHING:
            del values[name]
        else:
            values[name] = meanings.of(column)
    outputs = [value if value == s.column(name) else s.named(value, name) for name, value in values.items()]
    return s.select(*outputs, source=table.source)


def _header_line(table: RawTable) -> str:
    field = next(field for field in table.fields if field.key in table.header)
    return table.locate(field.name, table.header[field.key])


def _without(table: RawTable, rows: Sql) -> RawTable:
    kept = s.select(s.STAR, source=table.source, where=s.negation(s.coalesce(rows, s.FALSE)))
    return replace(table, source=s.subquery(kept))


class _Values:
    """Reads each column in the light of the whole table."""

    def __init__(self, table: RawTable, columns: Sequence[Survey], workspace: Workspace) -> None:
        self._table, self._columns, self._workspace = table, columns, workspace
        self._marks = {mark for column in columns if column.shapes <= NUMBERS for mark in _proven_marks(column)}

    def of(self, column: Survey) -> Sql:
        want, shapes = self._workspace.hints[column.field.name], column.shapes
        if want is Want.NUMBER:
            if not shapes <= NUMBERS | DIGIT_CODES:
                raise Error(f"{self._stray_value(column)} The column must hold numbers: correct or empty that cell.")
            if len(_proven_marks(column)) > 1:
                raise Error(f"{self._mixed_marks(column)} Use one mark throughout.")
            return _number(column, self._decimal_mark(column))
        if want is Want.TEXT or not shapes:
            return column.cell
        if shapes == {Shape.BOOLEAN}:
            return _checked(column, s.cast(column.cell, "BOOLEAN"))
        if want is Want.ANYTHING and shapes <= DATES:
            return self._dates(column)
        if column.field.declared is Declared.STRINGS:
            return column.cell
        if want is Want.CODE:
            return _number(column, ".") if shapes == {Shape.INTEGER} else column.cell
        # Among fractions, a very long integer is a large number and no code.
        if shapes <= NUMBERS or (Shape.DECIMAL in shapes and shapes <= NUMBERS | {Shape.LONG}):
            if len(_proven_marks(column)) < 2:
                return _number(column, self._decimal_mark(column))
            warn(f"{self._mixed_marks(column)} It was read as text. Use one mark throughout.")
        elif _is_mostly_numbers(column) and not self._holds_levels(column):
            warn(
                f"{self._stray_value(column)} So the column was read as text, in which each value is a level. "
                "If it is a measurement, make that cell a number or leave it blank."
            )
        return column.cell

    def total_row(self) -> Sql | None:
        """A condition for the one row that is labelled as a total and holds the sums of the others."""
        label = next((column for column in self._columns if Shape.TOTAL in column.shapes), None)
        amounts = [column for column in self._columns if column.shapes and column.shapes <= NUMBERS]
        if label is None or not amounts:
            return None
        is_total = s.coalesce(matches(label.cell, PATTERNS[Shape.TOTAL]), s.FALSE)
        sums = [
            s.total(s.function("TRY", _number(column, self._likeliest_mark(column), checked=False)))
            for column in amounts
        ]
        by_label = s.select(is_total, s.count(), *sums, source=self._table.source, group=[s.integer(1)])
        groups = {labelled: rest for labelled, *rest in self._workspace.rows(by_label)}
        (totals, *claimed), (others, *actual) = groups[True], groups.get(False, [0])
        if totals > 1 or others < 2:
            return None
        agree = [math.isclose(a, b or 0, rel_tol=_ROUNDING) for a, b in zip(claimed, actual, strict=True) if a]
        row = f"the row {self._example(label, {Shape.TOTAL})}"
        if agree and 2 * sum(agree) >= len(agree):  # Some columns may hold averages.
            warn(f"Skipped {row}: it sums the other rows.")
            return is_total
        warn(f"Kept {row}, since it does not sum the other rows. If it is a summary, remove it.")
        return None

    def _example(self, column: Survey, shapes: Collection[Shape]) -> str:
        """Such as `'1,5' on line 7 of 'sales.csv'`."""
        value = column.example(shapes)
        return f"{quoted(value)} on {self._table.locate(column.field.name, value)}"

    def _stray_value(self, column: Survey) -> str:
        example = self._example(column, column.shapes - NUMBERS - DIGIT_CODES)
        return f"Column {quoted(column.field.name)} has {example}, which is not a number."

    def _mixed_marks(self, column: Survey) -> str:
        point, comma = (self._example(column, _PROOF[mark]) for mark in ".,")
        return f"Column {quoted(column.field.name)} mixes decimal marks: {point}, and {comma}."

    def _holds_levels(self, column: Survey) -> bool:
        """Whether the column is a short list of choices, such as 0, 1, 2 and 3+, and no measurement with a slip."""
        stray = s.equal(column.cell, s.text(column.example(column.shapes - NUMBERS)))
        counts = s.select(s.count_distinct(column.cell), s.total(s.flag(stray)), source=self._table.source)
        [(levels, uses)] = self._workspace.rows(counts)
        return bool(levels <= _FEW_LEVELS and uses > 1)

    def _likeliest_mark(self, column: Survey) -> str:
        """What 1.234 and 1,234 mean is settled by the column, else by the other columns, else by the separator."""
        for proven in (_proven_marks(column), self._marks):
            if len(proven) == 1:
                return min(proven)
        return "," if self._table.separator == ";" and column.shapes & _EITHER[","] else "."

    def _decimal_mark(self, column: Survey) -> str:
        """The likeliest mark, unless it would be a mere guess."""
        unclear = {mark for mark, shapes in _EITHER.items() if column.shapes & shapes}
        if not unclear or _proven_marks(column):
            return min(_proven_marks(column), default=".")
        name, mark, separator = quoted(column.field.name), self._likeliest_mark(column), self._table.separator
        if separator == ",":
            # The separator speaks for a decimal point, so other columns cannot turn 1.234 into 1234.
            is_settled = mark == "." or unclear == {","}
        else:
            is_settled = len(self._marks) == 1 or (separator == ";" and unclear == {","})
        if is_settled:
            return mark
        # Thousands would almost surely come with some smaller number, which has no mark.
        if unclear == {"."} and separator not in (",", ";") and not column.shapes & _WHOLE:
            example = quoted(column.example(_EITHER["."]))
            warn(f"Column {name} has only values such as {example}, which were read as fractions.")
            return "."
        raise Error(
            f"Column {name} has {self._example(column, _EITHER[min(unclear)])}, and nothing shows whether "
            f"{quoted(min(unclear))} marks decimals or thousands. Write thousands without a mark, "
            "or give one value a fourth decimal."
        )

    def _dates(self, column: Survey) -> Sql:
        """The column as dates or timestamps, or as text if that would take a guess."""
        cell, shapes = column.cell, column.shapes
        if shapes == {Shape.DATE}:
            return _checked(column, s.cast(cell, "DATE"), s.function("CONTAINS", cell, s.text(":")))
        if shapes <= {Shape.DATE, Shape.TIMESTAMP}:
            return _checked(column, s.cast(cell, "TIMESTAMP"), _is_none_of(column, {Shape.DATE, Shape.TIMESTAMP}))
        if shapes == {Shape.ZONED}:
            in_utc = s.function("TIMEZONE", s.text("UTC"), s.cast(cell, "TIMESTAMPTZ"))
            return _checked(column, in_utc, _is_none_of(column, shapes))
        if Shape.LOCAL_DATE not in shapes:
            return cell
        orders = [[day + time for time in _TIMES for day in days] for days in _DAY_ORDERS]
        summary = s.select(
            s.function("BOOL_OR", s.function("CONTAINS", cell, s.text(":"))),
            *(s.function("BOOL_AND", s.not_null(s.function("TRY_STRPTIME", cell, exp.convert(o)))) for o in orders),
            source=self._table.source,
            where=s.negation(matches(cell, PATTERNS[Shape.MISSING])),
        )
        [(has_times, *fits)] = self._workspace.rows(summary)
        if sum(fits) == 1:
            formats = [form for form in orders[fits.index(True)] if has_times or ":" not in form]
            return _checked(
                column, s.cast(s.function("STRPTIME", cell, exp.convert(formats)), "TIMESTAMP" if has_times else "DATE")
            )
        warn(
            f"Column {quoted(column.field.name)} has dates such as {quoted(column.examples[Shape.LOCAL_DATE])}, "
            "which no single order of day and month explains beyond doubt. It was read as text. "
            "Write dates as 2024-01-31."
        )
        return cell


def _proven_marks(column: Survey) -> set[str]:
    return {mark for mark, proof in _PROOF.items() if column.shapes & proof}


def _is_mostly_numbers(column: Survey) -> bool:
    numeric = sum(column.early[shape] for shape in NUMBERS)
    values = sum(column.early[shape] for shape in column.shapes)
    return not column.shapes & DIGIT_CODES and numeric > 0 and numeric >= _MOSTLY * values


def _number(column: Survey, mark: str, *, checked: bool = True) -> Sql:
    """The column as numbers, for this decimal mark."""
    text, shapes = column.cell, column.shapes
    is_whole, is_plain = bool(shapes) and shapes <= _WHOLE | _EITHER[_OTHER[mark]], mark == "." and shapes <= _PLAIN
    if not is_plain:
        for pattern, new in ((f"[{CURRENCY}{GROUP_MARKS}{_OTHER[mark]}]", ""), (r"^\((.*)\)$|^(.*)-$", r"-\1\2")):
            text = s.function("REGEXP_REPLACE", text, s.text(pattern), s.text(new), s.text("g"))
        for written, plain in (("−", "-"), (",", "."), ("%", "e-2")):
            text = s.function("REPLACE", text, s.text(written), s.text(plain))
    value = s.cast(text, "BIGINT" if is_whole else "DOUBLE")
    if not checked or (is_plain and not is_whole):  # The cast itself refuses every other spelling.
        return _checked(column, value)
    if is_plain:  # The cast would round 1.5 and 1e-3. This test is much quicker than a pattern.
        return _checked(column, value, s.either(*(exp.Like(this=text, expression=s.text(p)) for p in ("%.%", "_%-%"))))
    expected = shapes | {Shape.INTEGER, Shape.LONG} | (set() if is_whole else _FRACTIONS[mark])
    return _checked(column, value, _is_none_of(column, expected))


def _is_none_of(column: Survey, shapes: Collection[Shape]) -> Sql:
    return s.negation(matches(column.cell, "|".join(PATTERNS[shape] for shape in sorted(shapes))))


def _checked(column: Survey, value: Sql, would_misread: Sql | None = None) -> Sql:
    """The value, NULL for a spelling of missing, and an error for a cell that the value would misread."""
    branches: list[tuple[Sql, Sql]] = []
    if Shape.MISSING in column.examples:
        branches.append((matches(column.cell, PATTERNS[Shape.MISSING]), s.NULL))
    if would_misread is not None:
        change = f"The file has changed: its column {quoted(column.field.name)} now holds "
        complaint = s.concat(s.text(change), column.cell, s.text(". Make the view or the result again."))
        branches.append((would_misread, s.function("ERROR", complaint)))
    return s.case(*branches, otherwise=value)
