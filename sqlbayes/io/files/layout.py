"""Where the table starts and ends among the lines of a file or a sheet, and what its columns are called."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from sqlbayes.errors import Error, counted, listed, quoted
from sqlbayes.io.files.shapes import FIGURES, GAPS, Shape, shape_of, tidy
from sqlbayes.io.files.table import Field

HEAD_RECORDS = 100
"""How many records that hold something are enough to judge by."""

_COLUMNS_JUDGED = 40
_ROWS_JUDGED = 12
_LONGEST_PREAMBLE = 20
_RULE = re.compile("[-–—]+")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_NOTE = re.compile(r"(sources?|notes?|remarks?):|(exported|generated|printed)(:| (on|at|by|from)\b)|[*#©]+ ", re.I)
_SPARE_COLUMNS = 20  # Read even if the first rows leave them empty. A spreadsheet may export thousands.


class Record(NamedTuple):
    line: int
    """Where it starts, from 1."""
    cells: list[str]


def filled(records: Iterable[Record]) -> Iterator[Record]:
    """The records that hold something, with tidy cells."""
    return (Record(line, [tidy(c) for c in cells]) for line, cells in records if tidy("".join(cells)))


def extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last that holds something."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1]), 0)


def _gap_between(above: Record, below: Record) -> bool:
    return below.line > above.line + 1 + sum(cell.count("\n") for cell in above.cells)


@dataclass(frozen=True)
class Head:
    """The first records that hold something. There is at least one."""

    records: list[Record]
    names: Sequence[str] | None = None
    """The user's names for the columns of a file that has no header."""

    @property
    def header(self) -> Record:
        if self.names is None:
            return self.records[self._start]
        return Record(self.body[0].line - 1, [tidy(name) for name in self.names])

    @property
    def body(self) -> list[Record]:
        return self.records[self._start + (self.names is None) :]

    def check(self, origin: str) -> list[str]:
        """Refuse a line of names that would be read as a row, and give a warning for lines that are skipped."""
        if self.names is None:
            self._refuse_second_header(origin)
        elif self._looks_like_names(self.body[0]) and self.body[0].cells != self.header.cells:
            raise Error(
                f"The option columns is for a file without a header, but line {self.body[0].line} of {origin} "
                f"looks like one: {listed(self.body[0].cells, most=3)}. Leave the option out, or remove the line."
            )
        if not self._start:
            return []
        title = next(filter(None, self.records[0].cells))
        return [
            f"Skipped {counted(self._start, 'line')} above the {'first row' if self.names else 'header'} of {origin}, "
            f"which is on line {self.records[self._start].line}. The first starts with {quoted(title)}."
        ]

    def signs_of_no_header(self) -> int:
        """How many hold: the header has numbers above numbers; it has a word that recurs in its column."""
        if self.names or self._looks_like_names(self.header):
            return 0
        names = [name.lower() for name in self.header.cells]
        rows = [cells for row in self.body if (cells := [cell.lower() for cell in row.cells]) != names]
        words = [at for at, name in enumerate(self.header.cells) if name and at not in self._figure_columns]
        recurs = any(cells[at : at + 1] == [names[at]] for at in words for cells in rows)
        return self._looks_like_data(self.header) + recurs

    @cached_property
    def _lower_half(self) -> list[Record]:
        """Records that are surely rows of the table, unless it has hardly any."""
        return self.records[len(self.records) // 2 :]

    @cached_property
    def _used_columns(self) -> list[int]:
        width = Counter(len(record.cells) for record in self._lower_half).most_common(1)[0][0]
        rows = [record.cells for record in self._lower_half if len(record.cells) == width]
        return [column for column in range(width) if any(cells[column] for cells in rows)]

    @cached_property
    def _figure_columns(self) -> list[int]:
        """Columns of numbers or dates, in which a name stands out."""
        rows = self._lower_half[-_ROWS_JUDGED:]
        columns = self._used_columns[:_COLUMNS_JUDGED]
        found = {column: {shape_of(_cell(row, column)) for row in rows} - GAPS for column in columns}
        return [column for column, shapes in found.items() if shapes and shapes <= FIGURES]

    def _shapes_over_figures(self, record: Record) -> set[Shape]:
        return {shape_of(_cell(record, column)) for column in self._figure_columns} - GAPS

    def _looks_like_names(self, record: Record) -> bool:
        shapes = self._shapes_over_figures(record)
        return bool(shapes) and not shapes & FIGURES

    def _looks_like_data(self, record: Record) -> bool:
        shapes = self._shapes_over_figures(record)
        return bool(shapes) and shapes <= FIGURES

    def _spans_table(self, record: Record) -> bool:
        """Whether it could name every column. Exports often leave the first, an index, unnamed."""
        columns = self._used_columns
        return all(_cell(record, column) for column in columns[1:] or columns)

    def _spans_all_but_spare_columns(self, record: Record) -> bool:
        rows, used = self._lower_half, self._used_columns
        busy = [at for at in used if sum(bool(_cell(row, at)) for row in rows) > max(1, len(rows) / 5)]
        return len(busy) > 1 and len(record.cells) > used[-1] and all(record.cells[at] for at in busy)

    def _gap_above(self, index: int) -> bool:
        return _gap_between(self.records[index - 1], self.records[index])

    @cached_property
    def _start(self) -> int:
        """The index of the header, or of the first row if the user gave the names."""
        records = self.records
        if self.names is not None:
            first = next((index for index, record in enumerate(records) if extent(record.cells) > 1), 0)
            are_titles = all(len(cells) == 1 and shape_of(cells[0]) is Shape.WORD for _, cells in records[:first])
            return first if are_titles or self._gap_above(first) else 0
        first = next((index for index, record in enumerate(records) if self._spans_table(record)), 0)
        if not (self._looks_like_names(records[first]) or (first < _LONGEST_PREAMBLE and self._gap_above(first))):
            first = next((index for index in range(first) if self._spans_all_but_spare_columns(records[index])), first)
        if (below := self._header_below(first)) is not None:
            return below
        if first == 0 or self._looks_like_names(records[first]):
            return first
        # The first full record may be a row, under a header that leaves columns unnamed or is too short.
        start = max((index for index in range(1, first + 1) if self._gap_above(index)), default=0)
        partial = (index for index in range(start, first) if self._is_partial_header(index, records[first]))
        return next(partial, first)

    def _header_below(self, first: int) -> int | None:
        """The real header, if the first full record is a note on the export or a row of group names."""
        for index in range(first + 1, len(self.records) - 1):
            above, record = self.records[index - 1], self.records[index]
            if self._looks_like_data(above) and not above.cells[0].endswith(":"):
                return None
            if self._spans_table(record) and self._looks_like_names(record):
                names = [cell for cell in above.cells if cell]
                groups = index == first + 1 and len(set(names)) < len(set(filter(None, record.cells)))
                if groups or self._gap_above(index):
                    return index
        return None

    def _is_partial_header(self, index: int, first_full: Record) -> bool:
        names = sum(map(bool, self.records[index].cells))
        if all(shape_of(cell) in FIGURES | GAPS for cell in first_full.cells[:_COLUMNS_JUDGED]):
            return names > 1 or self.records[index + 1] is first_full
        return names > 1 and (self._looks_like_data(first_full) or 2 * names > len(self._used_columns))

    def _refuse_second_header(self, origin: str) -> None:
        """A row of units would turn columns of numbers into text, and a rule would count as a row."""
        if len(self.body) < 2 or self.body[0].cells == self.header.cells:
            return
        second, *rows = self.body
        marks = {
            column: cell
            for column in self._figure_columns
            if _may_be_unit(cell := _cell(second, column)) and not any(_may_be_unit(_cell(row, column)) for row in rows)
        }
        words = {mark for mark in marks.values() if not _RULE.fullmatch(mark)}
        rest = [cell for column, cell in enumerate(second.cells) if column not in marks]
        alone = bool(rest) and all(not cell or _RULE.fullmatch(cell) for cell in rest)
        unit_like = len(words) > 1 or any(map(_BRACKETED.fullmatch, words))
        if marks and (alone or (unit_like and self._looks_like_names(second))):
            raise Error(
                f"Line {second.line} of {origin} has {listed(marks.values(), most=3)} above numbers, "
                "like a row of units or a second header. Leave one row of names above the data."
            )


def name_fields(written: Sequence[str], origin: str) -> tuple[list[Field], list[str]]:
    """A distinct name for each column, and a warning for each that had to change."""
    names = [tidy(name) for name in written]
    reserved, taken = {name.lower() for name in names}, set()
    fields, warnings = [], []
    for position, name in enumerate(names, 1):
        stem = unique = name or f"column_{position}"
        copy = 1
        while unique.lower() in taken or (unique != name and unique.lower() in reserved):
            copy += 1
            unique = f"{stem}_{copy}"
        taken.add(unique.lower())
        fields.append(Field(unique, key=unique, unnamed=not name))
        if name and unique != name:
            warnings.append(f"{origin} repeats the name {quoted(name)}. Column {position} is now {quoted(unique)}.")
    return fields, warnings


def _may_be_unit(cell: str) -> bool:
    return shape_of(cell) is Shape.WORD or bool(_RULE.fullmatch(cell))


def _cell(record: Record, column: int) -> str:
    return record.cells[column] if column < len(record.cells) else ""


def count_notes(records: Sequence[Record], head: Head) -> int:
    """How many of the last records are notes."""
    start = len(records) if head.body else 0
    while start and _is_unlike_rows(records[start - 1], head):
        start -= 1
    first = (index for index in range(start, len(records)) if start and _opens_notes(records[: index + 1], head))
    return len(records) - next(first, len(records))


def _is_unlike_rows(record: Record, head: Head) -> bool:
    text, *rest = filter(None, record.cells)
    named = extent(head.header.cells)
    if len(record.cells) < named or extent(record.cells) > len(head.header.cells) or (not rest and named > 1):
        return True
    return bool(_NOTE.match(text)) or text.endswith(":") or _is_phrase_among_figures(record, head)


def _opens_notes(records: Sequence[Record], head: Head) -> bool:
    """Whether the last record stands apart from the rows, and so is no row that is broken or has gaps."""
    *above, record = records
    text, *rest = filter(None, record.cells)
    named = extent(head.header.cells)
    is_short, is_phrase = len(record.cells) < named, " " in text and shape_of(text) is Shape.WORD
    is_marked = bool(_NOTE.match(text)) or _is_phrase_among_figures(record, head)
    is_only_phrase = is_phrase and not any(" " in row.cells[0] for row in above)
    is_double_spaced = len(above) > 1 and _gap_between(above[-2], above[-1])
    if _gap_between(above[-1], record) and not is_double_spaced:
        if rest:
            return is_marked or text.endswith(":") or (is_short and is_phrase)
        return is_marked or is_only_phrase or (shape_of(text) is Shape.WORD and (is_short or (is_phrase and named > 2)))
    return named > 1 and not rest and (is_marked or (is_short and is_only_phrase))


def _is_phrase_among_figures(record: Record, head: Head) -> bool:
    cell = record.cells[0]
    return " " in cell and shape_of(cell) is Shape.WORD and shape_of(head.body[0].cells[0]) in FIGURES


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
