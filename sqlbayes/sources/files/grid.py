"""Tables of cells under a header, from delimited text or a sheet, as DuckDB's CSV reader takes them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from sqlbayes import syntax as sql
from sqlbayes.errors import Error, counted, listed
from sqlbayes.sources.files.header import Head, extent
from sqlbayes.sources.files.raw import Field, Option, RawTable, Workspace, table_function
from sqlbayes.sources.files.records import Record
from sqlbayes.sources.files.shapes import tidy
from sqlbayes.syntax import Sql

_DUCKDB_LONGEST_LINE = 2_000_000


class Grid:
    """The records of one file or sheet."""

    def __init__(self, origin: str, head: Head, records: Callable[[], Iterator[Record]]) -> None:
        self.origin, self.head, self._records = origin, head, records
        self.fields, self.warnings = head.fields(origin)

    def rows(self) -> Iterator[Record]:
        """The records below the header that hold something, each with a cell per field."""
        header, width = self.head.header, len(self.fields)
        named = extent(header.cells)
        for line, cells in self._records():
            if line <= header.line or not tidy("".join(cells)):
                continue
            if len(cells) < named or (len(cells) > width and tidy("".join(cells[width:]))):
                raise Error(self._ragged(line, len(cells)))
            yield Record(line, cells[:width] + [""] * (width - len(cells)))

    def find(self, name: str, value: str) -> str | None:
        for position, field in enumerate(self.fields):
            if field.name.lower() == name.lower():
                lines = (line for line, cells in self.rows() if tidy(cells[position]) == value)
                return next((f"line {line} of {self.origin}" for line in lines), None)
        return None

    def _ragged(self, line: int, cells: int) -> str:
        width = len(self.fields)
        fix = "Put quotes around a value that holds the separator" if cells > width else "Complete the line"
        return (
            f"Line {line} of {self.origin} has {counted(cells, 'cell')}, but the header on line "
            f"{self.head.header.line} has {width}. {fix}, or remove the line."
        )


@dataclass(frozen=True)
class Part:
    """A file from which DuckDB can read a grid's rows."""

    grid: Grid
    path: Path
    options: Mapping[str, Option]


def plain_copy(grid: Grid, workspace: Workspace) -> Part:
    """The grid's rows as standard CSV in UTF-8."""
    path, longest = workspace.new_path(".csv"), 0
    with path.open("w", encoding="utf-8", newline="") as copy:
        # DuckDB takes the first line end that it meets for the file's, even one in a cell.
        copy.write("header\n")
        for _, cells in grid.rows():
            longest = max(longest, copy.write('"' + '","'.join(c.replace('"', '""') for c in cells) + '"\n'))
    options: dict[str, Option] = {"delim": ",", "skip": 1, "header": False}
    if (size := 4 * longest) > _DUCKDB_LONGEST_LINE:  # A character takes up to four bytes.
        options |= {"max_line_size": size, "buffer_size": 4 * size}
    return Part(grid, path, options)


def stack(parts: Sequence[Part], *, in_place: bool, separator: str | None) -> RawTable:
    """The parts one below the other, with their columns matched by name."""
    grids = [part.grid for part in parts]
    fields = _shared_fields(grids)

    def source(types: Mapping[str, str]) -> Sql:
        alike = groupby(parts, key=lambda part: (part.grid.fields, part.options))
        runs = [list(run) for _, run in alike]
        if len(runs) == 1:
            return _read_csv(runs[0], types)
        return sql.subquery(_union([_aligned(run, fields, types) for run in runs]), "files")

    def locate(name: str, value: str) -> str:
        return next(filter(None, (grid.find(name, value) for grid in grids)), grids[0].origin)

    warnings = [warning for grid in grids for warning in grid.warnings]
    return RawTable(fields, source, locate, in_place, separator, has_empty_rows=in_place, warnings=warnings)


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


def _read_csv(parts: Sequence[Part], types: Mapping[str, str]) -> Sql:
    by_name = {name.lower(): type_name for name, type_name in types.items()}
    columns = {field.key: by_name.get(field.key.lower(), "VARCHAR") for field in parts[0].grid.fields}
    paths = [part.path for part in parts]
    fixed: dict[str, Option] = {"auto_detect": False, "quote": '"', "escape": '"', "columns": columns}
    return table_function("READ_CSV", paths, **parts[0].options, **fixed)


def _aligned(parts: Sequence[Part], fields: Sequence[Field], types: Mapping[str, str]) -> sql.Query:
    own = {field.name.lower(): sql.column(field.key) for field in parts[0].grid.fields}
    columns = [sql.named(own.get(field.name.lower(), sql.NULL), field.key) for field in fields]
    return sql.select(*columns, source=_read_csv(parts, types))


def _union(queries: Sequence[sql.Query]) -> sql.Query:
    """UNION ALL as a balanced tree, since a chain of a thousand is too deep for DuckDB."""
    if len(queries) <= 2:
        return sql.union_all(queries)
    halves = queries[: len(queries) // 2], queries[len(queries) // 2 :]
    return sql.union_all([sql.select(sql.STAR, source=sql.subquery(_union(half))) for half in halves])
