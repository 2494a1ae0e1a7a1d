"""CSV, TSV and their kin: read in place if DuckDB can, and else through a plain copy."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from sqlbayes.errors import Error
from sqlbayes.sources.files.decoding import UTF_8, find_encoding, read_lines, starts_as_utf8
from sqlbayes.sources.files.grid import Grid, Part, plain_copy, stack
from sqlbayes.sources.files.header import HEAD_RECORDS, Head, extent, filled
from sqlbayes.sources.files.packing import UserFile
from sqlbayes.sources.files.raw import Option, RawTable, Workspace
from sqlbayes.sources.files.records import ONE_COLUMN, BadQuote, Dialect, Quoting, Record
from sqlbayes.sources.files.shapes import NUMBERS, shape_of

# Of two that fit equally well the earlier wins, since a comma is the likeliest to be part of a value.
_SEPARATORS = "\t;|,"
_RARE_SEPARATORS = "\x01\x1f^~¦:# "
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)


def read(files: Sequence[UserFile], workspace: Workspace) -> Iterator[RawTable]:
    if all(file.duckdb_can_unpack and starts_as_utf8(file) for file in files):
        with suppress(Error, BadQuote):  # The slower way below reads the file, or says what is wrong.
            texts = [_Text(file, UTF_8) for file in files]
            if all(parts := [text.in_place() for text in texts]):
                yield stack(list(filter(None, parts)), in_place=True, separator=_shared_separator(texts))
    texts = [_Text(file, find_encoding(file)) for file in files]
    copies = [text.copy(workspace) for text in texts]
    yield stack(copies, in_place=False, separator=_shared_separator(texts))


def _shared_separator(texts: Sequence["_Text"]) -> str | None:
    separators = {text.dialect.separator for text in texts}
    return separators.pop() if len(separators) == 1 else None


class _Text:
    """A delimited file in a known encoding."""

    def __init__(self, file: UserFile, encoding: str) -> None:
        self._file, self._encoding = file, encoding
        self._declaration = _DECLARATION.fullmatch(next(read_lines(file, encoding), ""))
        self.dialect = Dialect(self._declaration[1]) if self._declaration else self._likeliest_dialect()

    def in_place(self) -> Part | None:
        """The file itself, unless its start shows something that DuckDB would misread."""
        separator = self.dialect.separator
        if separator == " " or not separator.isascii():
            return None
        grid = self._grid(self.dialect)
        header = grid.head.header
        lines = list(islice(read_lines(self._file, self._encoding), header.line + HEAD_RECORDS))
        *titles, names = top = lines[: header.line]
        if (
            len({line[len(line.rstrip("\r\n")) :] for line in top}) > 1
            or names.count('"') % 2
            or any('"' in title for title in titles)
            or any(re.search(rf'(^|{re.escape(separator)})[^\S{re.escape(separator)}]+"', s) for s in lines)
        ):
            return None
        options: dict[str, Option] = {"delim": "," if separator == ONE_COLUMN else separator, "header": True}
        if titles:
            options["skip"] = len(titles)
        return Part(grid, self._file.path, {**options, "compression": self._file.compression})

    def copy(self, workspace: Workspace) -> Part:
        failures = []
        for dialect in self._quotings(self.dialect.separator):
            try:
                return plain_copy(self._grid(dialect), workspace)
            except BadQuote as failure:
                failures.append(failure)
            except Error:
                if not failures:
                    raise
        raise Error(
            f"Line {failures[0].line} of {self._file} opens a quote that does not close at the end of a cell. "
            'Close it, and write a quote inside a quoted cell twice: "a 5"" nail".'
        )

    def _lines(self) -> Iterator[str]:
        lines = read_lines(self._file, self._encoding)
        if self._declaration:
            next(lines)
            yield "\n"
        yield from lines

    def _grid(self, dialect: Dialect) -> Grid:
        head = list(islice(filled(dialect.records(self._lines())), HEAD_RECORDS))
        if not head:
            raise Error(f"{self._file} is empty. Export it again.")
        return Grid(str(self._file), Head(head), lambda: dialect.records(self._lines()))

    @staticmethod
    def _quotings(separator: str) -> list[Dialect]:
        # Many programs write tab-separated text without quoting, so a quote there may be only a character.
        unquoted = [Quoting.NONE] if separator in ("\t", ONE_COLUMN) else []
        return [Dialect(separator, quoting) for quoting in (Quoting.DOUBLED, Quoting.BACKSLASH, *unquoted)]

    def _likeliest_dialect(self) -> Dialect:
        start = "".join(islice(filter(str.strip, self._lines()), HEAD_RECORDS))
        heads = {mark: self._head(mark) for mark in _SEPARATORS if mark in start}
        fits = {mark: _fit(head) for mark, head in heads.items() if head and len(head.header.cells) > 1}
        if fits:
            return Dialect(max(fits, key=fits.__getitem__))
        rare = (mark for mark in _RARE_SEPARATORS if mark in start and self._is_evident(mark))
        return Dialect(next(rare, ONE_COLUMN))

    def _head(self, separator: str) -> Head | None:
        """The first records, as far as any way of quoting can read them."""
        longest: list[Record] = []
        for dialect in self._quotings(separator):
            records: list[Record] = []
            with suppress(BadQuote):
                records.extend(islice(filled(dialect.records(self._lines())), HEAD_RECORDS))
                return Head(records) if records else None
            longest = max(longest, records, key=len)
        return Head(longest) if longest else None

    def _is_evident(self, separator: str) -> bool:
        """Whether a character that is common inside values can only be this file's separator."""
        head = self._head(separator)
        if not head or head.header is not head.records[0] or head.width < 2:
            return False
        if _fit(head) < 0.8 * len(head.records):
            return False
        if separator != " " or self._file.suffix != ".csv":
            return True
        return bool(head.body) and all(any(shape_of(c) in NUMBERS for c in row.cells) for row in head.body)


def _fit(head: Head) -> int:
    """How well a separator explains the records: those that match the header count for it, others against."""
    named, width = extent(head.header.cells), head.width
    return 1 + sum(1 if len(cells) >= named and extent(cells) <= width else -2 for _, cells in head.body)
