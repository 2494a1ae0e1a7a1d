"""Excel workbooks, through a plain copy of the sheet that holds the table."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

from sqlbayes.errors import Error, listed, printable, quoted, require, suggestion
from sqlbayes.io.files.content import UserFile
from sqlbayes.io.files.delimited import plain_copy
from sqlbayes.io.files.layout import HEAD_RECORDS, Grid, Head, Record, extent, filled
from sqlbayes.io.files.shapes import STORED
from sqlbayes.io.files.table import Hints, RawTable, Want, Workspace

_EXACT_INTEGERS = 2**53
_FORMULA_WITHOUT_RESULT = re.compile(
    rb'<c r="([A-Z]+[0-9]+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_")


def read(files: Sequence[UserFile], workspace: Workspace) -> Iterator[RawTable]:
    yield replace(plain_copy([_grid(file, workspace.hints) for file in files], workspace), separator=None)


def _grid(file: UserFile, hints: Hints) -> Grid:
    with file.open() as stream, _parsing(file):
        openpyxl = require("openpyxl", "xlsx", "Reading a workbook")
        content = io.BytesIO(stream.read())
        uncalculated = _uncalculated_cell(content)
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        title, *others = _candidates(file, book, hints)
        records = _widened(_records(book[title]))
    grid = Grid(f"sheet {quoted(title)} of {file}", lambda: records, file.options.columns, _width(records))
    if uncalculated:
        grid.warnings.append(
            f"{file} has formulas that were never calculated, such as in cell {uncalculated}. They count as "
            "empty. Open and save it in a spreadsheet program."
        )
    if others:
        grid.warnings.append(
            f"Read {grid.origin}, and not {listed(others)}. "
            f"To choose, name a sheet, as in sqlbayes.File(path, sheet={others[0]!r})."
        )
    return grid


def _candidates(file: UserFile, book: Any, hints: Hints) -> list[str]:
    """The named sheet; or else the visible ones that hold a table, by how many of the wanted columns they have."""
    if (name := file.options.sheet) is not None:
        titles = [sheet.title for sheet in book.worksheets]
        if named := [title for title in titles if title.lower() == str(name).lower()]:
            return named
        raise Error(f"There is no sheet {quoted(name)} in {file}. {suggestion(name, titles)}")
    visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    starts = {sheet.title: _widened(islice(filled(_records(sheet)), HEAD_RECORDS)) for sheet in visible}
    heads = {title: Head(records) for title, records in starts.items() if records}
    if not heads:
        raise Error(f"{file} is empty: no visible sheet holds a value. Export it again.")
    tables = [title for title, head in heads.items() if _width(head.body) > 1] or list(heads)
    return sorted(tables, key=lambda title: -sum(hints[n] is not Want.ANYTHING for n in heads[title].header.cells))


def _uncalculated_cell(content: io.BytesIO) -> str | None:
    """A formula without a stored result, which openpyxl cannot tell from an empty cell."""
    with zipfile.ZipFile(content) as archive:
        sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
        found = (_FORMULA_WITHOUT_RESULT.search(xml) for xml in sheets if b"</f>" in xml)
        return next((cell[1].decode() for cell in found if cell), None)


def _records(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # Some programs record a size that is too small.
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = list(map(_text, row))
        yield Record(number, cells[: extent(cells)])


def _width(records: Iterable[Record]) -> int:
    return max((extent(record.cells) for record in records), default=0)


def _widened(records: Iterable[Record]) -> list[Record]:
    held = [record for record in records if record.cells]
    width = _width(held)
    return [Record(line, cells + [""] * (width - len(cells))) for line, cells in held]


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower() + STORED
    if isinstance(value, float) and not (value.is_integer() and abs(value) < _EXACT_INTEGERS):
        return repr(value) + STORED
    if isinstance(value, int | float):
        # A format such as 00000 is how a sheet shows a postcode.
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 1
        return f"{int(value):0{digits}}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), str(value))


@contextmanager
def _parsing(file: UserFile) -> Iterator[None]:
    """Silences openpyxl's remarks on styles, and explains its failures, which have no common type."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (Error, MemoryError):
        raise
    except Exception as error:
        raise Error(f"{file} is not a valid workbook ({printable(error)}). Save it again as xlsx.") from error
