"""CSV, TSV and their kin: read in place if DuckDB can, and else through a plain copy."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest

from sqlbayes.errors import Error
from sqlbayes.io.files.calls import Option
from sqlbayes.io.files.content import DUCKDB_LONGEST_LINE, UserFile
from sqlbayes.io.files.grid import Grid, csv_table, plain_copy
from sqlbayes.io.files.header import HEAD_RECORDS, Head
from sqlbayes.io.files.notes import count_notes
from sqlbayes.io.files.raw import REJECTION, RawTable, Workspace
from sqlbayes.io.files.records import BadQuote, Dialect, Quoting, Record, extent, filled
from sqlbayes.io.files.shapes import GAPS, NUMBERS, shape_of
from sqlbayes.query import syntax as sql

# Of two that fit equally well the earlier wins, since a comma is the likeliest to be part of a value.
_SEPARATORS = "\t;|,"
_RARE_SEPARATORS = "\x01\x1f^~¦:# "
_ONE_COLUMN = "\x1f"  # A separator that no value holds.
_DECLARATION = re.compile(r'"?sep=([^"\\\r\n])"?[,;\s]*', re.IGNORECASE)


def read(files: Sequence[UserFile], workspace: Workspace) -> Iterator[RawTable]:
    if all(file.suits_duckdb() for file in files):
        with suppress(Error, BadQuote, *REJECTION):  # The slower way reads the file, or says what is wrong.
            if table := _in_place([_Text(file, "utf-8") for file in files], workspace):
                yield table
    texts = [_Text(file, file.encoding()) for file in files]
    separators = {text.dialect.separator for text in texts}
    table = plain_copy([text.whole_grid() for text in texts], workspace)
    yield replace(table, separator=separators.pop() if len(separators) == 1 else None)


def _in_place(texts: Sequence["_Text"], workspace: Workspace) -> RawTable | None:
    """The files themselves, if one call of DuckDB's reader suits them all."""
    grids = [text.grid(text.dialect) for text in texts]
    options, separator = texts[0].duckdb_options(grids[0]), texts[0].dialect.separator
    for text, grid in zip(texts, grids, strict=True):
        if separator == " " or (text.duckdb_options(grid), grid.fields) != (options, grids[0].fields):
            return None
        if not (text.ends_with_rows(grid) and _starts_alike(grid, text.file, options, workspace)):
            return None
    table = csv_table(grids, [text.file.path for text in texts], options, workspace)
    return replace(table, in_place=True, separator=separator)


def _starts_alike(grid: Grid, file: UserFile, options: dict[str, Option], workspace: Workspace) -> bool:
    """Whether DuckDB finds the same first rows. Odd quotes and line ends can mislead it."""
    source, body = csv_table([grid], [file.path], options, workspace).source({}), grid.head.body
    rows = workspace.rows(sql.select(sql.STAR, source=source, limit=grid.head.records[-1].line))
    found = islice(filled(Record(0, [cell or "" for cell in row]) for row in rows), len(body) or 1)
    return all(a and b and a.cells[: len(grid.fields)] == b.cells for a, b in zip_longest(body, found))


class _Text:
    """A delimited file in a known encoding."""

    def __init__(self, file: UserFile, encoding: str) -> None:
        self.file, self._encoding = file, encoding
        self._declaration = _DECLARATION.fullmatch(next(file.lines(encoding), ""))
        self.dialect = self._dialect(self._declaration[1] if self._declaration else self._likeliest_separator())

    def grid(self, dialect: Dialect, width: int = 0) -> Grid:
        return Grid(str(self.file), lambda: dialect.records(self._lines()), self.file.options.columns, width)

    def whole_grid(self) -> Grid:
        """The grid by the first way of quoting that holds for the whole file."""
        lines: list[int] = []
        for dialect in _quotings(self.dialect):
            try:
                return self.grid(dialect, max((extent(r.cells) for r in dialect.records(self._lines())), default=0))
            except BadQuote as failure:
                lines += failure.args
        raise Error(
            f"Line {max(lines)} of {self.file} opens a quote that does not close at the end of a cell. "
            'Close it, and write a quote inside a quoted cell twice: "a 5"" nail".'
        )

    def duckdb_options(self, grid: Grid) -> dict[str, Option]:
        quote, has_header = "'" if self.dialect.single_quotes else '"', grid.head.names is None
        skip = {"skip": titles} if (titles := grid.head.header.line - has_header) else {}
        options: dict[str, Option] = {"delim": self.dialect.separator, "header": has_header, **skip}
        return {**options, "compression": str(self.file.duckdb_compression), "quote": quote, "escape": quote}

    def ends_with_rows(self, grid: Grid) -> bool:
        """DuckDB would take a padded note for a row, and may drop an overlong last line without a word."""
        lines, records = self.file.last_lines, []
        with suppress(BadQuote):  # The lines may start inside a quoted cell.
            records = list(filled(self.dialect.records(line.decode(errors="replace") for line in lines)))
        return len(lines[-1]) < DUCKDB_LONGEST_LINE and not count_notes(records, grid.head)

    def _lines(self) -> Iterator[str]:
        lines = self.file.lines(self._encoding)
        if self._declaration:
            next(lines)
            yield "\n"
        yield from lines

    def _likeliest_separator(self) -> str:
        start = "".join(islice(filter(str.strip, self._lines()), HEAD_RECORDS))
        if not start.strip(_SEPARATORS + " \r\n"):
            return start[:1] or _ONE_COLUMN
        heads = {mark: self._head(self._dialect(mark)) for mark in _SEPARATORS if mark in start}
        if fits := {mark: _fit(head) for mark, head in heads.items() if head and _is_table(head)}:
            return max(fits, key=fits.__getitem__)
        return next((mark for mark in _RARE_SEPARATORS if mark in start and self._is_evident(mark)), _ONE_COLUMN)

    def _dialect(self, separator: str) -> Dialect:
        double, single = Dialect(separator), Dialect(separator, single_quotes=True)
        head = self._head(double)
        return single if head and _favours_single_quotes(head) and self._head(single) != head else double

    def _head(self, dialect: Dialect) -> Head | None:
        """The first records, as far as any way of quoting can read them."""
        longest: list[Record] = []
        for variant in _quotings(dialect):
            records: list[Record] = []
            with suppress(BadQuote):
                records.extend(islice(filled(variant.records(self._lines())), HEAD_RECORDS))
                return Head(records) if records else None
            longest = max(longest, records, key=len)
        return Head(longest) if longest else None

    def _is_evident(self, separator: str) -> bool:
        """Whether a character that is common inside values can only be this file's separator."""
        head = self._head(self._dialect(separator))
        if not head or head.header is not head.records[0] or extent(head.header.cells) < 2:
            return False
        if _fit(head) < 0.8 * len(head.records):
            return False
        if separator != " " or self.file.suffix != ".csv":
            return True
        # In a .csv file, words with spaces between them are more likely to be one column of names.
        columns = zip(*(row.cells for row in head.body), strict=False)
        return any(set(map(shape_of, cells)) <= NUMBERS | GAPS for cells in columns)


def _quotings(dialect: Dialect) -> list[Dialect]:
    # Many programs write tab-separated text without quoting, so a quote there may be only a character.
    unquoted = [Quoting.NONE] if dialect.separator in ("\t", _ONE_COLUMN) else []
    return [dialect._replace(quoting=quoting) for quoting in (Quoting.DOUBLED, Quoting.BACKSLASH, *unquoted)]


def _favours_single_quotes(head: Head) -> bool:
    """Whether they are the rule in some column, unlike a quotation among sentences."""
    return any(
        sum(cell.startswith("'") for cell in cells) > sum(" " in cell and cell == cell.strip("'") for cell in cells[1:])
        for cells in zip_longest(*(record.cells for record in head.records), fillvalue="")
    )


def _is_table(head: Head) -> bool:
    """False for one column of sentences, of which only some hold the separator."""
    return len(head.header.cells) > 1 and (head.header is head.records[0] or _fit(head) > 0)


def _fit(head: Head) -> int:
    """How well a separator explains the records: those that match the header count for it, others against."""
    named, width = extent(head.header.cells), len(head.header.cells)
    return 1 + sum(1 if len(cells) >= named and extent(cells) <= width else -2 for _, cells in head.body)
