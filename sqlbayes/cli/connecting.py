"""Opening the database for one command, with no more rights than the command needs."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from typer import Option

import sqlbayes
from sqlbayes import Error
from sqlbayes.cli import terminal

_DEFAULT = "sqlbayes.duckdb"
_ADDRESSES = "A DuckDB file, a postgresql://, sc:// or clickhouse:// URL, or a PostgreSQL connection string."


@dataclass
class Connection:
    """In each method, `activity` labels the progress bar."""

    db: Annotated[str, Option(metavar="ADDRESS", envvar="SQLBAYES_DB", help=_ADDRESSES)] = _DEFAULT
    out: str | None = field(default=None, init=False)
    """The file that the command will write, which must be none of its `inputs`."""
    inputs: list[str | None] = field(default_factory=list, init=False)

    @contextmanager
    def model(self, name: str, activity: str, *, write: bool = False) -> Iterator[sqlbayes.Model]:
        with self.holding(name, activity, write=write) as database:
            model = database.model(name)
            if self.out:
                database.check_output(self.out, [model.source])
            yield model

    @contextmanager
    def holding(self, model: str, activity: str, *, write: bool) -> Iterator[sqlbayes.Database]:
        """A database that must be there already, as it should hold this model."""
        try:
            if write and not self._is_file():  # A connection that can write would create the file.
                sqlbayes.connect(self.db, read_only=True).close()
            database = sqlbayes.connect(self.db, read_only=not write)
        except FileNotFoundError as failure:
            raise Error(
                f"There is no model '{model}', as the database '{self.db}' does not exist. "
                "Name another with --db, or make one with sqlbayes fit."
            ) from failure
        with database, self._working(activity, database):
            yield database

    @contextmanager
    def or_empty(self, activity: str) -> Iterator[sqlbayes.Database]:
        """For a command that may need nothing but files: where there is no database, an empty one stands in."""
        try:
            database = sqlbayes.connect(self.db, read_only=True)
        except FileNotFoundError:
            if self.db != _DEFAULT:
                terminal.tell(f"The database '{self.db}' does not exist, so it counts as empty.", "Warning")
            database = sqlbayes.connect(read_only=True)
        with database, self._working(activity, database):
            yield database

    @contextmanager
    def or_new(self, activity: str) -> Iterator[sqlbayes.Database]:
        """A database that is created if need be, and removed again if the command fails to put a model in it."""
        connect = sqlbayes.connect  # Imported first, so that no other process has time to create the file.
        is_new, database, is_empty = not self._is_file(), None, False
        try:
            with connect(self.db) as database, self._working(activity, database):
                try:
                    yield database
                except BaseException:
                    with suppress(Error):
                        is_empty = is_new and self._is_file() and database.models().empty
                    raise
        except Error as failure:
            # Opening may fail after making the file. But one that is locked was just made by another process.
            is_empty |= database is None and "is locked" not in str(failure)
            raise
        finally:
            for suffix in ("", ".wal") if is_new and is_empty else ():
                with suppress(OSError):
                    Path(f"{os.path.expanduser(self.db)}{suffix}").unlink()  # noqa: PTH111

    def _working(self, activity: str, database: sqlbayes.Database) -> AbstractContextManager[None]:
        if self.out:
            database.check_output(self.out, self.inputs)
        return terminal.progress_bar(activity, database)

    def _is_file(self) -> bool:
        # Unlike Path.exists, it takes a string of any length.
        return os.path.lexists(os.path.expanduser(self.db))  # noqa: PTH111
