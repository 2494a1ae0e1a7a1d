"""Files as people save them, turned into one typed DuckDB query.

A reader per format finds the table in a file, and gives it as a `RawTable` whose cells are still text.
`values` then chooses each column's type from all of its values.
"""

import os
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb
from sqlglot import exp

from sqlbayes.engines.secrets import without_secrets
from sqlbayes.errors import Error, printable
from sqlbayes.io.file import checked, quoted_path, refuse_options
from sqlbayes.io.files import delimited, json_records, parquet, workbook
from sqlbayes.io.files.content import Format, UserFile
from sqlbayes.io.files.paths import find_files, is_file, pattern_of
from sqlbayes.io.files.table import REJECTION, Hints, RawTable, Workspace
from sqlbayes.io.files.values import typed_query

__all__ = ["VIEW_CHECK", "FileScan", "Hints", "is_file", "scan_file"]

VIEW_CHECK = "view_check"
"""The key in a query's `meta` of a condition that a view of it must test, as the files may change."""

# Each yields ways to read the files, the cheapest first. The next is tried if DuckDB rejects one.
_READERS: dict[Format, Callable[[Sequence[UserFile], Workspace], Iterator[RawTable]]] = {
    Format.DELIMITED: delimited.read,
    Format.JSON: json_records.read,
    Format.PARQUET: parquet.read,
    Format.WORKBOOK: workbook.read,
}
_OPTIONS = {
    Format.DELIMITED: ("encoding", "columns"),
    Format.JSON: ("encoding",),
    Format.PARQUET: (),
    Format.WORKBOOK: ("columns", "sheet"),
}


@dataclass(frozen=True)
class FileScan:
    query: exp.Select
    """Typed columns under trimmed names, with the rows in file order."""
    paths: tuple[Path, ...]
    """The user's files, as absolute paths."""
    in_place: bool
    """Whether the query reads the files under the user's own path or glob, so that a lasting view may hold it."""
    parsed: bool
    """Whether each run of the query parses text, which makes a second run costly."""
    description: str


def scan_file(
    connection: duckdb.DuckDBPyConnection, path: str | os.PathLike[str], hints: Hints, scratch: Callable[[], Path]
) -> FileScan:
    """The query that reads a file, or the files that match a glob. `scratch` gives a folder for converted copies."""
    # A cursor has its own transaction, so a statement that fails on it cannot abort the caller's.
    with _explaining_failures(path), closing(connection.cursor()) as cursor:
        with suppress(duckdb.Error):  # The settings may be locked.
            cursor.execute("SET enable_progress_bar = false")
        paths, options = find_files(path), checked(path)
        files = [UserFile(found, options) for found in paths]
        form = _shared_format(files)
        refuse_options(path, f"{files[0]}, which is {form.value}", usable=_OPTIONS[form])
        pattern = pattern_of(path)
        # DuckDB's globs also match hidden and empty files, and list nested folders in another order.
        is_alike = [Path(found) for (found,) in cursor.execute("FROM GLOB(?)", [pattern]).fetchall()] == list(paths)
        workspace = Workspace(cursor, scratch, hints, list(paths), pattern if is_alike else None)
        query, table = _first_readable(_READERS[form](files, workspace), workspace)
    query.meta[VIEW_CHECK] = table.view_check
    description = f"the file {quoted_path(path)}{table.remark}"
    return FileScan(query, paths, table.in_place and is_alike, form is not Format.PARQUET, description)


def _shared_format(files: Sequence[UserFile]) -> Format:
    first = files[0]
    for file in files:
        if file.format is not first.format:
            raise Error(
                f"{first} is {first.format.value}, but {file} is {file.format.value}. "
                "Narrow the pattern to files of one format."
            )
    return first.format


def _first_readable(tables: Iterator[RawTable], workspace: Workspace) -> tuple[exp.Select, RawTable]:
    for table in tables:
        try:
            query = typed_query(table, workspace)
        except REJECTION as error:
            rejection = error
        else:
            return query, table
    raise rejection


@contextmanager
def _explaining_failures(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException:
        raise
    except (duckdb.Error, OSError, UnicodeError, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise Error(
            f"Cannot read {quoted_path(path)}: {printable(without_secrets(cause)).rstrip('.')}. "
            "Check that the file is complete and that you may read it."
        ) from None
