"""CSV, TSV and their kin. DuckDB reads them in place if it can. Otherwise the `csv` module makes it a plain copy.

The dialect is the one under which `csv` finds the best table in the first lines. The sniffers of DuckDB and of `csv`
both choose a wrong separator for ordinary files, as a test shows.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, pairwise, zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

from sqlbayes.errors import Error, listed
from sqlbayes.io.files.content import DUCKDB_LONGEST_LINE, UserFile
from sqlbayes.io.files.layout import HEAD_RECORDS, Grid, Head, Record, count_notes, extent, filled
from sqlbayes.io.files.shapes import FIGURES, GAPS, NUMBERS, shape_of
from sqlbayes.io.files.table import REJECTION, Field, RawTable, Want, Workspace, struct
from sqlbayes.query import syntax as s

# The limit belongs to the process, so it is only ever raised.
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))

# Of two that fit equally well the earlier wins, since a comma is the likeliest to be part of a value.
_SEPARATORS = "\t;|,"
_RARE_SEPARATORS = "\x01\x1f^~¦:# "
_ONE_COLUMN = "\x1f"  # A separator that no value holds.
_DECLARATION = re.compile(r'"?sep=([^"\\\r\n])"?[,;\s]*', re.IGNORECASE)
_NAMES_COMPARED = 20
_NO_HEADER = "seems to have no header (name its columns, as in sqlbayes.File(path, columns=['age', 'plan']))"


class BadQuote(Exception):
    """A quoted cell does not end where a cell should. The argument is its line."""


class Dialect(NamedTuple):
    separator: str
    """A space stands for any run of spaces."""
    single_quotes: bool = False
    quoting: Literal["standard", "padded", "backslash", "none"] = "standard"

    def fallbacks(self) -> Iterator["Dialect"]:
        """This dialect, and those to try if `csv` refuses the file's quotes."""
        yield from (self, self._replace(quoting="padded"), self._replace(quoting="backslash"))
        if self.separator in ("\t", _ONE_COLUMN):  # Many programs write such text without any quoting.
            yield self._replace(quoting="none")

    def records(self, lines: Iterable[str]) -> Iterator[Record]:
        """Every record, empty ones too."""
        reader = csv.reader(
            map(self._prepared, lines),
            delimiter=self.separator,
            quoting=csv.QUOTE_NONE if self.quoting == "none" else csv.QUOTE_MINIMAL,
            escapechar="\\" if self.quoting == "backslash" else None,
            skipinitialspace=True,
            strict=True,
        )
        start = 1
        try:
            for cells in reader:
                yield Record(start, cells)
                start = reader.line_num + 1
        except csv.Error as failure:
            raise BadQuote(start) from failure

    def _prepared(self, line: str) -> str:
        """The line without what `csv` has no option for: padding around quotes, and a mix of both kinds."""
        if self.quoting != "none" and ('"' in line or self.single_quotes):
            mark = re.escape(self.separator)
            start, end, padding = f"(?<![^{mark}])", f"(?![^{mark}\r\n])", f"[^\\S\r\n{mark}]+"
            if self.single_quotes:
                cell = rf"""{start} *(?:("(?:[^"]|"")*")|'((?:[^'\\]|\\.|''|\b'\b)*)') *{end}"""
                line = re.sub(cell, lambda found: found[1] or _double_quoted(found[2]), line)
            line = re.sub(f'{start}{padding}(?="[^"])', "", line)
            if self.quoting != "standard":
                line = re.sub(f'(?<="){padding}{end}', "", line)
        if self.quoting == "backslash":  # `csv` would drop the one in C:\temp.
            line = re.sub(r'\\(["\\])?', lambda found: found[0] if found[1] else "\\\\", line)
        return re.sub(r" +(?=[\r\n]*\Z)", "", line) if self.separator == " " else line


def _double_quoted(content: str) -> str:
    return '"' + re.sub(r"""\\(['"\\%])|'(')""", r"\1\2", content).replace('"', '""') + '"'


def read(files: Sequence[UserFile], workspace: Workspace) -> Iterator[RawTable]:
    if all(file.suits_duckdb() for file in files):
        with suppress(Error, BadQuote, *REJECTION):  # The slower way reads the file, or says what is wrong.
            if table := _in_place([_Text(file, "utf-8") for file in files], workspace):
                yield table
    texts = [_Text(file, file.encoding()) for file in files]
    separators = {text.dialect.separator for text in texts}
    table = plain_copy([text.whole_grid() for text in texts], workspace)
    yield replace(table, separator=separators.pop() if len(separators) == 1 else None)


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
    options = {"delim": ",", "quote": '"', "escape": '"', "skip": 1, "header": False}
    if (size := 4 * longest) > DUCKDB_LONGEST_LINE:  # A character takes up to four bytes.
        options |= {"max_line_size": size, "buffer_size": 4 * size}
    return _table(grids, [path], options, workspace)


def _in_place(texts: Sequence["_Text"], workspace: Workspace) -> RawTable | None:
    """The files themselves, if one call of DuckDB's reader suits them all."""
    grids = [text.grid(text.dialect) for text in texts]
    options, separator = texts[0].duckdb_options(grids[0]), texts[0].dialect.separator
    for text, grid in zip(texts, grids, strict=True):
        if separator == " " or (text.duckdb_options(grid), set(grid.fields)) != (options, set(grids[0].fields)):
            return None
        if not (text.ends_with_rows(grid) and _starts_alike(grid, text.file, options, workspace)):
            return None
    return replace(_table(grids, workspace.paths, options, workspace), in_place=True, separator=separator)


def _starts_alike(grid: Grid, file: UserFile, options: Mapping[str, object], workspace: Workspace) -> bool:
    """Whether DuckDB finds the same first rows. Odd quotes and line ends can mislead it."""
    source, body = _table([grid], [file.path], options, workspace).source, grid.head.body
    rows = workspace.rows(s.select(s.STAR, source=source, limit=grid.head.records[-1].line))
    found = islice(filled(Record(0, [cell or "" for cell in row]) for row in rows), len(body) or 1)
    return all(a and b and a.cells[: len(grid.fields)] == b.cells for a, b in zip_longest(body, found))


def _table(
    grids: Sequence[Grid], paths: Sequence[Path], options: Mapping[str, object], workspace: Workspace
) -> RawTable:
    """The grids as a call of DuckDB's CSV reader on these paths."""
    fields, first = _shared_fields(grids), grids[0]
    if options["header"]:  # DuckDB reads the names each time, so a view follows columns that move.
        source = workspace.reader("READ_CSV", paths, **options, all_varchar=True, comment="", sample_size=1)
        if len(keys := workspace.types(source)) != len(fields):
            raise Error(f"DuckDB finds other columns in {first.origin}.")
        fields = [replace(field, key=key) for field, key in zip(fields, keys, strict=True)]
    else:
        columns = struct({field.key: "VARCHAR" for field in fields})
        source = workspace.reader("READ_CSV", paths, **options, auto_detect=False, columns=columns)

    def locate(name: str, value: str) -> str:
        return next(filter(None, (grid.find(name, value) for grid in grids)), first.origin)

    warnings = [warning for grid in grids for warning in grid.warnings]
    signs = first.head.signs_of_no_header()
    is_known = any(workspace.hints[field.name] is not Want.ANYTHING for field in fields)
    if signs > 1 and is_known:
        warnings.append(f"{first.origin} {_NO_HEADER}. Its line {first.head.header.line} was read as the names.")
    remark = f", which {_NO_HEADER}" if signs and not is_known else ""
    names = [(field.key, name) for field, name in zip(fields, first.head.header.cells, strict=False) if name]
    # In a single column of words, a word that equals the name may well be a value.
    can_repeat = len(names) > 1 or any(shape_of(row.cells[0]) in FIGURES for row in first.head.body[:1])
    header = dict(names[:_NAMES_COMPARED]) if can_repeat and not remark else {}
    return RawTable(fields, source, locate, has_empty_rows=True, header=header, remark=remark, warnings=warnings)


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


class _Text:
    """A delimited file in a known encoding."""

    def __init__(self, file: UserFile, encoding: str) -> None:
        self.file, self._encoding = file, encoding
        self._declaration = _DECLARATION.fullmatch(next(file.lines(encoding), ""))
        self.dialect = self._dialect(self._declaration[1] if self._declaration else self._likeliest_separator())

    def grid(self, dialect: Dialect, width: int = 0) -> Grid:
        grid = Grid(str(self.file), lambda: self._records(dialect), self.file.options.columns, width)
        if self._has_row_names(list(islice(filled(dialect.records(self._lines())), HEAD_RECORDS)), dialect):
            grid.warnings.append(
                f"Each row of {self.file} has one cell more than the header, as R writes a table. "
                "The first was read as the row's name, 'column_1'."
            )
        return grid

    def whole_grid(self) -> Grid:
        """The grid by the first way of quoting that holds for the whole file."""
        lines: list[int] = []
        for dialect in self.dialect.fallbacks():
            try:
                return self.grid(dialect, max((extent(r.cells) for r in self._records(dialect)), default=0))
            except BadQuote as failure:
                lines += failure.args
        raise Error(
            f"Line {max(lines)} of {self.file} opens a quote that does not close at the end of a cell. "
            'Close it, and write a quote inside a quoted cell twice: "a 5"" nail".'
        )

    def duckdb_options(self, grid: Grid) -> dict[str, object]:
        quote, has_header = "'" if self.dialect.single_quotes else '"', grid.head.names is None
        layout = {"delim": self.dialect.separator, "header": has_header, "skip": grid.head.header.line - has_header}
        return {**layout, "compression": self.file.duckdb_compression, "quote": quote, "escape": quote}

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

    def _records(self, dialect: Dialect) -> Iterator[Record]:
        """The records that hold something. A header above row names gains an empty name for them."""
        records, first = (r for r in dialect.records(self._lines()) if any(r.cells)), list[Record]()
        try:
            first.extend(islice(records, HEAD_RECORDS))
        except BadQuote:
            yield from first
            raise
        if self._has_row_names(first, dialect):
            first[0] = Record(first[0].line, ["", *first[0].cells])
        yield from chain(first, records)

    def _has_row_names(self, records: Sequence[Record], dialect: Dialect) -> bool:
        """Whether each row starts with its own name, for which the header has no cell, as in R's write.table."""
        names, *rows = [cells for _, cells in records] or [[]]
        if self.file.options.columns or {len(row) for row in rows} != {len(names) + 1} or not all(names):
            return False
        if len({row[0] for row in rows} - {""}) < len(rows) or not any(row[-1] for row in rows):
            return False
        # A title above a header also has fewer cells. But that header is no row of numbers.
        if not rows[0][0].isdecimal() and (len(names) == 1 or not FIGURES & set(map(shape_of, rows[0][1:]))):
            return False
        if next(islice(self._lines(), records[1].line - 1, None)).startswith('"'):
            return True
        # Without quotes, the extra cell may be the decimals of 1,5.
        may_be_split = all(any(a[-1:].isdecimal() and b.isdecimal() for a, b in pairwise(row)) for row in rows)
        return len(names) > 1 and not (dialect.separator == "," and may_be_split)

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
        for variant in dialect.fallbacks():
            records: list[Record] = []
            with suppress(BadQuote):
                records.extend(islice(filled(self._records(variant)), HEAD_RECORDS))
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
