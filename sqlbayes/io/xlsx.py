"""A result as an xlsx workbook, in which text stays text: no cell is ever a formula."""

import datetime
import re
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

from sqlbayes.engines import DuckDB
from sqlbayes.errors import Error, quoted, require
from sqlbayes.io.lossless import column_types
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Query

_MAX_ROWS = 1_048_575
_MAX_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
_EXACT_DIGITS = 15
# A sheet counts days from 1900, wrongly until that March, and keeps milliseconds.
_FIRST_DAY = "1900-03-01"
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)? ?((?:[01]\d|2[0-3]):\d\d:\d\d)?(?:\.(\d{1,3}))?")
# XML cannot hold control characters. A spreadsheet reads `_x001B_` as one, so that form is escaped too.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}[_\x00-\x1f\ufffe\uffff])")


def limited(query: Query) -> Query:
    """No more rows than it takes to see that there are too many."""
    return query.limit(_MAX_ROWS + 1, copy=False)


def write(engine: DuckDB, query: Query, path: Path) -> None:
    """The query is `limited`."""
    openpyxl = require("openpyxl", "xlsx", "Writing a workbook")
    types = column_types(engine, query)
    # Each value comes as text, since Python's types would round or clamp some.
    texts = (s.cast(s.column(name), "VARCHAR") for name in types)
    rows = engine.rows(s.select(*texts, source=s.subquery(query, "result")))
    if len(rows) > _MAX_ROWS or len(types) > _MAX_COLUMNS:
        raise Error(
            f"A sheet holds {_MAX_ROWS:,} rows of {_MAX_COLUMNS:,} columns, and this result has more. "
            "Write CSV or Parquet."
        )
    values = [list(map(_storable, row, types.values())) for row in rows]
    values.insert(0, [(_escaped(name), "s") for name in types])
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("result")

    def cell(value: Any, data_type: str | None) -> Any:
        if data_type is None:
            return value
        typed = openpyxl.cell.WriteOnlyCell(sheet, value)
        typed.data_type = data_type
        return typed

    for row in values:
        sheet.append([cell(*value) for value in row])
    book.save(path)


def _storable(text: str | None, kind: str) -> tuple[Any, str | None]:
    """The value as a cell can hold it without loss, or else its text; and the cell's type, unless that is plain."""
    if text is None or kind == "BOOLEAN":
        return text and text == "true", None
    if kind in ("FLOAT", "DOUBLE") and (float(text) == 0 or sys.float_info.min <= abs(float(text)) < float("inf")):
        return text, "n"  # openpyxl would write only 16 of a double's 17 digits.
    if re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|DECIMAL\([\d,]+\)", kind):
        digits = text.rstrip("0") if "." in text else text
        if len(Decimal(digits).as_tuple().digits) <= _EXACT_DIGITS:
            return text, "n"
    if kind.startswith(("DATE", "TIME")) and (moment := _MOMENT.fullmatch(text)):
        day, clock, fraction = moment.groups()
        time = datetime.time.fromisoformat(f"{clock or '00:00:00'}.{fraction or '':0<3}")
        if not day:
            return time, None
        if day >= _FIRST_DAY:
            date = datetime.date.fromisoformat(day)
            return datetime.datetime.combine(date, time) if clock else date, None
    return _escaped(text), "s"


def _escaped(text: str) -> str:
    escaped = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(escaped) > _LONGEST_TEXT:
        raise Error(
            f"A cell holds {_LONGEST_TEXT:,} characters, and {quoted(text)} has more. "
            "Write CSV or Parquet, or leave it out with keep."
        )
    return escaped
