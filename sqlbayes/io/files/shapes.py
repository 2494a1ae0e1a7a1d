"""The ways in which a cell may be written, and which of them each column has, found in one pass in SQL.

The patterns are ones that both Python and DuckDB understand.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from dataclasses import field as attribute
from enum import IntEnum, auto

from sqlglot import exp

from sqlbayes.io.files.table import Declared, Field, RawTable, Workspace
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql

STORED = "\u200b"
"""Ends a cell that a workbook stored as a fraction or a boolean, not as text. Trimmed like a space."""

_SPACES = f" \t\r\n\x0b\x0c\x1a\xa0\u2002\u2003\u2007\u2009\u202f\u3000\ufeff{STORED}"
_PADDING = "".join(f"\\x{{{ord(space):x}}}" for space in _SPACES) + r"\x00"

_FIRST_ROWS = 2048
_FIRST_CELLS = 100_000


class Shape(IntEnum):
    EMPTY = auto()
    INTEGER = auto()  # -12
    EITHER_POINT = auto()  # 1.234
    DECIMAL = auto()  # 12.5
    EXPONENT = auto()  # 1e-05, inf
    MISSING = auto()  # N/A
    DATE = auto()
    TIMESTAMP = auto()
    ZONED = auto()
    LONG = auto()  # an integer too long for BIGINT
    ZERO_PADDED = auto()  # 01234, or a phone number such as +4930123456
    DRESSED_INTEGER = auto()  # $12, (12), 1 234
    DRESSED_EITHER_POINT = auto()  # $1.234
    EITHER_COMMA = auto()  # 1,234
    COMMA_GROUPS = auto()  # 1,234,567
    POINT_GROUPS = auto()  # 1.234.567
    PERCENT = auto()  # 12%
    DECIMAL_POINT = auto()  # 1,234.5
    DECIMAL_COMMA = auto()  # 1.234,5
    LOCAL_DATE = auto()  # 31/01/2024
    TOTAL = auto()  # the label of a row of sums
    BOOLEAN = auto()  # only as a workbook stores it
    HEADER = auto()  # any cell of a row that repeats the header
    WORD = auto()  # anything else


CURRENCY = "$€£¥₹₩₽₺"
GROUP_MARKS = " \xa0\u2009\u202f'’"

_WHOLE = "(?:0|[1-9][0-9]*)"
_SHORT = "(?:0|[1-9][0-9]{0,17})"
_LEAD = "[1-9][0-9]{0,2}"
_POWER = "(?:[eE][-+]?[0-9]{1,3})"
_SPACED = f"{_LEAD}(?:[{GROUP_MARKS}][0-9]{{3}}){{1,5}}"
_LAKHS = "[1-9][0-9]?(?:,[0-9]{2}){1,6},[0-9]{3}"
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = r"[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?"
_GAP = "[ \xa0\u202f]?"


def _dressed(digits: str, units: str = "") -> str:
    """The digits with a sign in any of its spellings, and perhaps a currency or another unit."""
    before, after = f"(?:[{CURRENCY}]{_GAP})?", f"(?:{_GAP}[{CURRENCY}{units}])?"
    body = f"(?:{digits}){after}"
    return rf"(?:[-+−]{before}|{before}[-+−]?){body}|{before}(?:{body}-|\({before}{body}\))"


def _fraction(mark: str, groups: str) -> str:
    digits = f"(?:{_WHOLE}|{_SPACED}|{groups})?{mark}[0-9]+"
    return f"{_dressed(digits, '%')}|[-+−]?{_WHOLE}{mark}[0-9]+[eE][-+−]?[0-9]{{1,3}}"


# The first pattern that matches the whole of a trimmed cell gives its shape.
PATTERNS = {
    Shape.INTEGER: "0|-?[1-9][0-9]{0,17}",
    Shape.EITHER_POINT: rf"-?{_LEAD}\.[0-9]{{3}}",
    Shape.DECIMAL: rf"-?(?:{_WHOLE}\.[0-9]*|\.[0-9]+){_POWER}?",
    Shape.EXPONENT: f"[-+]?(?:{_WHOLE}{_POWER}|(?i:inf|infinity))",
    Shape.MISSING: (
        r"(?i:n/?a|n\.a\.?|-?nan|nat|null|none|nil|missing|<na>|\(null\)|\(blank\)|\\n|-+|[–—?.]"
        r"|#(?:n/a|na|nv|div/0!|value!|ref!|name\?|num!|null!))"
    ),
    Shape.DATE: _DAY,
    Shape.TIMESTAMP: _DAY + _TIME,
    Shape.ZONED: f"{_DAY}{_TIME}(?:Z|[-+][0-9]{{2}}(?::?[0-9]{{2}})?)",
    Shape.LONG: "-?[1-9][0-9]{18,}",
    Shape.ZERO_PADDED: r"[-+]?0[0-9]+(?:\.[0-9]+)?|\+[0-9]{9,}",
    Shape.DRESSED_INTEGER: _dressed(f"{_SHORT}|{_SPACED}"),
    Shape.DRESSED_EITHER_POINT: _dressed(rf"{_LEAD}\.[0-9]{{3}}"),
    Shape.EITHER_COMMA: _dressed(f"{_LEAD},[0-9]{{3}}"),
    Shape.COMMA_GROUPS: _dressed(f"{_LEAD}(?:,[0-9]{{3}}){{2,5}}|{_LAKHS}"),
    Shape.POINT_GROUPS: _dressed(rf"{_LEAD}(?:\.[0-9]{{3}}){{2,5}}"),
    Shape.PERCENT: f"[-+−]?{_WHOLE}{_GAP}%",
    Shape.DECIMAL_POINT: _fraction(r"\.", f"{_LEAD}(?:,[0-9]{{3}})+|{_LAKHS}"),
    Shape.DECIMAL_COMMA: _fraction(",", rf"{_LEAD}(?:\.[0-9]{{3}})+"),
    Shape.LOCAL_DATE: (
        "(?:[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}"
        "|(?:[0-9]{1,2}[-/. ](?:[0-9]{1,2}|[A-Za-z]{3,9})|[A-Za-z]{3,9} [0-9]{1,2},?)[-/. ][0-9]{4})"
        "(?: [0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: [AP]M)?)?"
    ),
    Shape.TOTAL: "(?i:(?:grand )?totals?|sum|summe|gesamt|totale|totaal|somme|suma):?",
}

NUMBERS = frozenset(
    {Shape.INTEGER, Shape.EITHER_POINT, Shape.DECIMAL, Shape.EXPONENT}
    | {shape for shape in Shape if Shape.DRESSED_INTEGER <= shape <= Shape.DECIMAL_COMMA}
)
DIGIT_CODES = frozenset({Shape.LONG, Shape.ZERO_PADDED})
DATES = frozenset({Shape.DATE, Shape.TIMESTAMP, Shape.ZONED, Shape.LOCAL_DATE})
FIGURES = NUMBERS | DIGIT_CODES | DATES
GAPS = frozenset({Shape.EMPTY, Shape.MISSING})


def tidy(cell: str) -> str:
    """The cell without NULs or spaces around it, and with each accent joined to its letter."""
    return unicodedata.normalize("NFC", cell.replace("\0", "").strip(_SPACES))


def tidied(cell: Sql) -> Sql:
    """`tidy` in SQL, with NULL for a cell that holds nothing."""
    edges = s.text(f"^[{_PADDING}]+|[{_PADDING}]+$|\\x00")
    trimmed = s.function("REGEXP_REPLACE", cell, edges, s.text(""), s.text("g"))
    return s.function("NULLIF", s.function("NFC_NORMALIZE", trimmed), s.text(""))


def is_tidy(cell: Sql) -> Sql:
    """Whether `tidied` would leave the cell as it is. Much quicker than to try."""
    unpadded = matches(cell, rf"[^{_PADDING}](?:[^\x00]*[^{_PADDING}])?")
    return s.every(unpadded, s.equal(s.function("NFC_NORMALIZE", cell), cell))


def matches(cell: Sql, pattern: str) -> Sql:
    return s.function("REGEXP_FULL_MATCH", cell, s.text(pattern))


def shape_of(cell: str) -> Shape:
    """The shape of a tidy cell."""
    if not cell:
        return Shape.EMPTY
    return next((shape for shape, pattern in PATTERNS.items() if re.fullmatch(pattern, cell)), Shape.WORD)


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
