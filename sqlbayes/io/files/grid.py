"""Tables of cells under a header, from delimited text or a sheet, as DuckDB's CSV reader takes them."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from sqlbayes.errors import Error, counted, listed, quoted
from sqlbayes.io.files.calls import Option, table_function
from sqlbayes.io.files.content import DUCKDB_LONGEST_LINE
from sqlbayes.io.files.header import HEAD_RECORDS, Head, name_fields
from sqlbayes.io.files.notes import count_notes
from sqlbayes.io.files.raw import Field, RawTable, Want, Workspace
from sqlbayes.io.files.records import Record, extent, filled
from sqlbayes.io.files.shapes import FIGURES, shape_of, tidy
from sqlbayes.query.syntax import Sql

_NAMES_COMPARED = 20
_SPARE_COLUMNS = 20  # Read even if the first rows leave them empty. A spreadsheet may export thousands.
_NO_HEADER = "seems to have no header (name its columns, as in sqlbayes.File(path, columns=['age', 'plan']))"


class Grid:
    """The records of one file or sheet. `width` counts the columns that the records beyond the first ones fill."""

    def __init__(
        self, origin: str, records: Callable[[], Iterable[Record]], names: Sequence[str] | None, width: int = 0
    ) -> None:
        self.origin, self._records = origin, records
        first = list(islice(filled(records()), HEAD_RECORDS))
        if not first:
            raise Error(f"{origin} is empty. Export it again.")
        self.head = Head(first, names)
        if len(first) < HEAD_RECORDS and (notes := count_notes(self.head.body, self.head)):
            self.head = Head(first[:-notes], names)
        header = self.head.header
        width = max(width, *(extent(record.cells) for record in (header, *self.head.body)))
        spare = min(width + _SPARE_COLUMNS, *(len(record.cells) for record in (header, *self.head.body)))
        self.fields, self.warnings = name_fields(header.cells[: max(width, spare)], origin)
        self.warnings += self.head.check(origin)

    def rows(self) -> Iterator[Record]:
        """The records between the header and any notes that hold something, each with a cell per field."""
        header, width = self.head.header, len(self.fields)
        named = extent(header.cells)
        for line, cells in self._above_notes(r for r in self._records() if r.line > header.line):
            if len(cells) < named or (len(cells) > width and tidy("".join(cells[width:]))):
                raise Error(self._ragged(line, len(cells)))
            yield Record(line, cells[:width] + [""] * (width - len(cells)))

    def _above_notes(self, records: Iterable[Record]) -> Iterator[Record]:
        last = deque[Record]()
        for record in records:
            if tidy("".join(record.cells)):
                last.append(record)
            if len(last) > HEAD_RECORDS:
                yield last.popleft()
        notes = count_notes(list(filled(last)), self.head)
        yield from islice(last, len(last) - notes)
        if notes:
            line, cells = last[-notes]
            self.warnings.append(
                f"Skipped {counted(notes, 'line')} of notes below the table in {self.origin}, from line {line}. "
                f"The first starts with {quoted(next(filter(None, cells)))}."
            )

    def find(self, name: str, value: str) -> str | None:
        for position, field in enumerate(self.fields):
            if field.name.lower() == name.lower():
                lines = (line for line, cells in self.rows() if tidy(cells[position]) == value)
                return next((f"line {line} of {self.origin}" for line in lines), None)
        return None

    def _ragged(self, line: int, cells: int) -> str:
        width, found = len(self.head.header.cells), f"Line {line} of {self.origin} has {counted(cells, 'cell')}"
        if self.head.names:
            return f"{found}, but the option columns has {counted(width, 'name')}. Give one name to each cell."
        fix = "Quote a value that holds the separator, name the extra column" if cells > width else "Complete it"
        return f"{found}, but the header on line {self.head.header.line} has {width}. {fix}, or remove the line."


def csv_table(
    grids: Sequence[Grid], paths: Sequence[Path], options: Mapping[str, Option], workspace: Workspace
) -> RawTable:
    """The grids as a call of DuckDB's CSV reader on these paths, with nothing left for it to guess."""
    fields, first = _shared_fields(grids), grids[0]

    def source(types: Mapping[str, str]) -> Sql:
        columns = {field.key: types.get(field.key, "VARCHAR") for field in fields}
        return table_function("READ_CSV", paths, **options, auto_detect=False, columns=columns)

    def locate(name: str, value: str) -> str:
        return next(filter(None, (grid.find(name, value) for grid in grids)), first.origin)

    warnings = [warning for grid in grids for warning in grid.warnings]
    signs = first.head.signs_of_no_header()
    is_known = any(workspace.hints[field.name] is not Want.ANYTHING for field in fields)
    if signs > 1 and is_known:
        warnings.append(f"{first.origin} {_NO_HEADER}. Its line {first.head.header.line} was read as the names.")
    remark = f", which {_NO_HEADER}" if signs and not is_known else ""
    names = [(field.key, name) for field, name in zip(first.fields, first.head.header.cells, strict=False) if name]
    # In a single column of words, a word that equals the name may well be a value.
    can_repeat = len(names) > 1 or any(shape_of(row.cells[0]) in FIGURES for row in first.head.body[:1])
    header = dict(names[:_NAMES_COMPARED]) if can_repeat and not remark else {}
    return RawTable(fields, source, locate, has_empty_rows=True, header=header, remark=remark, warnings=warnings)


def plain_copy(grids: Sequence[Grid], workspace: Workspace) -> RawTable:
    """The grids' rows as one file of standard CSV in UTF-8, with their columns matched by name."""
    fields, path, longest = _shared_fields(grids), workspace.new_path(".csv"), 0
    with path.open("w", encoding="utf-8", newline="") as copy:
        writer = csv.writer(copy, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerow(["header"])  # DuckDB takes the first line end that it meets for the file's, even in a cell.
        for grid in grids:
            own = {field.name.lower(): position for position, field in enumerate(grid.fields)}
            positions = [own.get(field.name.lower()) for field in fields]
            for _, cells in grid.rows():
                longest = max(longest, writer.writerow(["" if at is None else cells[at] for at in positions]))
    options: dict[str, Option] = {"delim": ",", "quote": '"', "escape": '"', "skip": 1, "header": False}
    if (size := 4 * longest) > DUCKDB_LONGEST_LINE:  # A character takes up to four bytes.
        options |= {"max_line_size": size, "buffer_size": 4 * size}
    return csv_table(grids, [path], options, workspace)


def _shared_fields(grids: Sequence[Grid]) -> list[Field]:
    def names(grid: Grid) -> set[str]:
        return {field.name.lower() for field in grid.fields if not field.unnamed}

    first, fields = grids[0], dict[str, Field]()
    for grid in grids:
        if odd := sorted(names(grid) ^ names(first)):
            raise Error(
                f"{first.origin} and {grid.origin} have different columns: only one has {listed(odd)}. "
                "Give them the same columns, or narrow the pattern."
            )
        for field in grid.fields:
            fields.setdefault(field.name.lower(), field)
    return list(fields.values())
