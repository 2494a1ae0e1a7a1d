"""DuckDB: the default engine, and the one that also reads files and frames."""

from __future__ import annotations

import os
import random
import re
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from glob import glob
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any, NamedTuple

import duckdb
import pandas as pd

from sqlbayes.engines import lossless
from sqlbayes.engines.base import Engine, Kind, T
from sqlbayes.engines.secrets import without_secrets
from sqlbayes.errors import Error, printable, quoted
from sqlbayes.model import embedded
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.duckdb import DUCKDB
from sqlbayes.query.naming import Name, parse_name, tables_in, texts_in
from sqlbayes.query.relation import Column, Form, Relation, Storage, storage_of
from sqlbayes.query.syntax import Query

if TYPE_CHECKING:
    import pyarrow as pa

_NEAREST_TYPES = {
    r"U(TINYINT|SMALLINT|INTEGER)": "BIGINT",
    r"UBIGINT|U?HUGEINT|BIGNUM|VARINT": "DECIMAL(38,0)",
    r"TIMESTAMP_(S|MS|NS)": "TIMESTAMP",
    r'ENUM\(.*\)|"?NULL"?': "VARCHAR",
}
_FLAT_LIST = r"(?!STRUCT|MAP|UNION|BLOB)[^\[]*\[\d*\]"
_FORMS = {"TIMESTAMP WITH TIME ZONE": Form.ZONED, "INTERVAL": Form.INTERVAL}
_REMEDIES = {
    r"Could not set lock|being used by another process": (
        "The database is locked by another process. Close that one, or let all of them connect read-only."
    ),
    r"No space left|disk is full|quota exceeded|File too large": "The disk is full. Free some space, and try again.",
    r"read-only mode": "The database is read-only, or does not exist. Connect with write access to change it.",
    r"Out of Memory": "DuckDB ran out of memory. Raise its memory_limit, or use fewer columns or threads.",
}
_EXTENSION_ADDRESS = r"(?i)(md|motherduck|ducklake|postgres|mysql):"
_VIEW_HEADING = r'^(?:"[^"]*"|[^"])*? AS '
_ATTEMPTS = 50
_TEMPORARY = ("temp", "main")
# Queries of the catalog, which is asked because a failed query would abort the caller's transaction.
_RELATIONS = (
    "SELECT database_name, schema_name, table_name AS name, 'TABLE' AS kind, NULL AS sql FROM duckdb_tables() "
    "UNION ALL SELECT database_name, schema_name, view_name, 'VIEW', sql FROM duckdb_views()"
)
_MACROS = (
    "SELECT database_name, schema_name, function_name AS name, NULL AS kind, macro_definition AS sql "
    "FROM duckdb_functions() WHERE NOT internal"
)
_COMMENTS = (
    "SELECT database_name, schema_name, table_name AS name, NULL AS column_name, comment FROM duckdb_tables() "
    "UNION ALL SELECT database_name, schema_name, view_name, NULL, comment FROM duckdb_views() "
    "UNION ALL SELECT database_name, schema_name, table_name, column_name, comment FROM duckdb_columns()"
)
_SCHEMAS = "SELECT database_name, schema_name, '' AS name, NULL AS kind, NULL AS sql FROM duckdb_schemas()"


class _Entry(NamedTuple):
    """A table, view or macro in the catalog."""

    name: Name
    kind: Kind | None
    definition: str | None


class _NoDatabaseFile(Error, FileNotFoundError):
    """A caller may catch this as Python's own error, and go on without the file."""


def _column(name: str, type_name: str) -> Column:
    if storage_of(type_name):
        return Column.typed(name, type_name)
    for pattern, nearest in _NEAREST_TYPES.items():
        if re.fullmatch(pattern, type_name, re.DOTALL):
            return Column.typed(name, nearest, plain=False)
    is_time = re.fullmatch(r"TIME[A-Z_ ]*|INTERVAL", type_name)
    storage, is_list = Storage.DATE if is_time else Storage.OTHER, bool(re.fullmatch(_FLAT_LIST, type_name))
    return Column(name, storage, plain=False, form=_FORMS.get(type_name), is_list=is_list)


def _explained(failure: Exception) -> BaseException | None:
    if isinstance(failure, duckdb.InterruptException) or isinstance(failure.__cause__, KeyboardInterrupt):
        return KeyboardInterrupt()
    if not isinstance(failure, duckdb.Error):
        return KeyboardInterrupt() if str(failure) == "Query interrupted" else None
    lines = re.split(r"\n+LINE \d+:", str(failure))[0].removeprefix("Invalid Input Error: ").splitlines()
    message = without_secrets(" ".join(printable(line.strip()) for line in lines if line.strip()))[:1500]
    remedy = next((remedy for pattern, remedy in _REMEDIES.items() if re.search(pattern, message)), None)
    return Error(f"{remedy} ({message})" if remedy else message)


class DuckDB(Engine):
    dialect = DUCKDB
    has_transactions = True

    def __init__(self, connection: duckdb.DuckDBPyConnection, *, own: bool) -> None:
        super().__init__()
        self.connection = connection
        self._own = own
        self._relations: dict[str, duckdb.DuckDBPyRelation] = {}
        """The user's own, by the names that they are registered under."""

    @classmethod
    def open(cls, path: str | os.PathLike[str] = ":memory:", *, read_only: bool = False) -> DuckDB:
        path = os.fspath(path)
        shown = without_secrets(path)
        if Path(path).suffix.lower() in (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".xlsx"):
            raise Error(f"{quoted(shown)} is a data file, not a database. Give it to fit or predict as the source.")
        if shown != path and not (re.match(_EXTENSION_ADDRESS, path) or os.path.isfile(path)):  # noqa: PTH113
            raise Error(
                f"{quoted(shown)} holds a password or a token, so it is not taken for a file's name. "
                "Write a server as postgresql://user@host/database, or as dbname=database host=host."
            )
        try:
            connection = duckdb.connect(path, read_only=read_only and path != ":memory:")
        except duckdb.Error as failure:
            cause = str(_explained(failure))
        else:
            connection.execute("SET enable_progress_bar_print = false; SET enable_progress_bar = true")
            return cls(connection, own=True)
        # Raised here, the error has no chain that could show a token.
        if read_only and "database does not exist" in cause:
            raise _NoDatabaseFile(
                f"The database {quoted(shown)} does not exist. "
                "Check its path, or connect with write access to create it."
            )
        raise Error(f"Cannot open the database {quoted(shown)}. {cause}")

    def _execute(self, sql: str) -> None:
        self.connection.execute(sql).fetchall()

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql).fetchall()

    def _frame(self, sql: str) -> pd.DataFrame:
        return self.connection.execute(sql).df()

    def long_frame(self, query: s.Sql) -> pd.DataFrame:
        with self._running(query) as sql:
            return embedded.fetched(self._free(), sql)

    def _exact_frame(self, sql: str) -> pd.DataFrame:
        return lossless.frame(self._free().sql(sql))

    def _arrow(self, sql: str) -> pa.Table:
        return lossless.arrow(self._free().sql(sql))

    def _free(self) -> duckdb.DuckDBPyConnection:
        """The connection, rid of a result that its owner has half read. Only `execute` would drop that itself."""
        self._execute("SELECT 1")
        return self.connection

    def _columns(self, sql: str) -> tuple[Column, ...]:
        return tuple(_column(name, type_name) for name, type_name, *_ in self._rows(f"DESCRIBE {sql}"))

    @contextmanager
    def explaining(self) -> Iterator[None]:
        # After Ctrl-C, DuckDB 2 waits for the tasks that are running, and only an interrupt cuts those short.
        with super().explaining(), on_signal(self.connection.interrupt):
            yield

    def _explained(self, failure: Exception) -> BaseException | None:
        explained = _explained(failure)
        if isinstance(explained, KeyboardInterrupt):
            self.connection.interrupt()  # Python has stopped waiting, but the query has not stopped.
        return explained

    def _disconnect(self) -> None:
        if self._own:
            self.connection.close()

    def kind_of(self, name: Name) -> Kind | None:
        return next((entry.kind for entry in self._reached(_RELATIONS, name)), None)

    def located(self, name: Name) -> Name | None:
        return next((entry.name for entry in self._reached(_RELATIONS, name)), None)

    def _reached(self, listing: str, name: Name) -> list[_Entry]:
        """The entries of a listing that the name may reach, the one that it does reach first."""
        *home, own = (f'lower({DUCKDB.render(s.text(part))}) COLLATE "C"' for part in name)
        database, schema = "lower(database_name)", "lower(schema_name)"
        place = "in_search_path(database_name, schema_name)"
        if len(home) == 2:
            place = f"{database} = {home[0]} AND {schema} = {home[1]}"
        elif home:
            place = (
                f"({schema} = {home[0]} AND ({place} OR database_name = current_database())) "
                f"OR ({database} = {home[0]} AND ({place} OR {schema} = 'main'))"
            )
        found = self.rows(f"SELECT * FROM ({listing}) WHERE lower(name) = {own} AND ({place})")
        entries = [_Entry(tuple(parts), kind, sql) for *parts, kind, sql in found]
        return sorted(entries, key=self._place_in_search_path) if len(entries) > 1 else entries

    def _place_in_search_path(self, entry: _Entry) -> int:
        ((path, current),) = self.rows("SELECT lower(current_setting('search_path')), lower(current_database())")
        places = [parse_name(text, DUCKDB) for text in re.findall(r'(?:"[^"]*"|[^,"])+', path)]
        order = [_TEMPORARY, *((current, *place)[-2:] for place in places), (current, "main")]
        own = tuple(part.lower() for part in entry.name[:2])
        return order.index(own) if own in order else len(order)

    def query_of(self, relation: Relation) -> str | None:
        if relation.table_name and (given := self._relations.get(relation.table_name[-1])) is not None:
            return given.sql_query()
        return super().query_of(relation)

    def read_through(self, name: Name) -> set[Name]:
        return {entry.name for entry in self._entries_behind([name]) if entry.kind}

    def views_over(self, name: Name) -> list[Name]:
        found = self.rows("SELECT database_name, schema_name, view_name, sql FROM duckdb_views() WHERE NOT internal")
        return self._naming(name, ((tuple(view), sql) for *view, sql in found if sql))

    def definition(self, view: Name) -> str:
        return re.sub(_VIEW_HEADING, "", str(self._reached(_RELATIONS, view)[0].definition))

    def files_behind(self, relation: Relation) -> list[Path]:
        views = self._entries_behind(self.tables_named_by(relation))
        return self.files_named_in(filter(None, [self.query_of(relation), *(view.definition for view in views)]))

    def files_named_in(self, queries: Iterable[str]) -> list[Path]:
        texts = {text for query in queries for text in texts_in(query, DUCKDB)}
        ((search_path,),) = self.rows("SELECT current_setting('file_search_path')")
        patterns = {
            os.path.join(folder, os.path.expanduser(text.removeprefix("file://")))  # noqa: PTH111, PTH118
            for text in texts
            for folder in {"", *search_path.split(",")}
        }
        # A text such as '/**' in a filter would otherwise list a whole disk.
        globs = (pattern for pattern in patterns if re.search(r"\w", pattern) or "**" not in pattern)
        found = {*patterns, *(path for pattern in globs for path in glob(pattern, recursive=True))}  # noqa: PTH207
        return [Path(path) for path in found if os.path.isfile(path)]  # noqa: PTH113

    def _entries_behind(self, names: list[Name]) -> set[_Entry]:
        seen: set[_Entry] = set()
        waiting = [[name] for name in set(names)]

        @cache
        def names_in(listing: str) -> set[str]:
            """Any word of a view may have to be tried, and a query for each would take minutes."""
            return {name.lower() for (name,) in self.rows(f"SELECT name FROM ({listing})")}

        while waiting:
            spellings = waiting.pop()
            listings = (own for own in (_RELATIONS, _MACROS) if spellings[0][-1].lower() in names_in(own))
            found = (self._reached(listing, own)[:1] for listing in listings for own in spellings)
            for entry in set(next(filter(None, found), [])) - seen:
                seen.add(entry)
                for own in set(tables_in(entry.definition, DUCKDB)) if entry.definition else ():
                    # A view looks in its own database and schema first.
                    waiting.append([(*entry.name[: 3 - len(own)], *own), own] if entry.kind else [own])
        return seen

    def tables(self, with_columns: tuple[str, ...] = ()) -> list[Name]:
        wanted = DUCKDB.render(DUCKDB.call("array", [s.text(name) for name in with_columns]))
        found = self.rows(
            "SELECT CASE WHEN in_search_path(database_name, schema_name) THEN [table_name] "
            "WHEN database_name = current_database() THEN [schema_name, table_name] "
            "ELSE [database_name, schema_name, table_name] END AS name FROM duckdb_columns() WHERE NOT internal "
            f"GROUP BY database_name, schema_name, table_name HAVING list_has_all(list(column_name), {wanted})"
        )
        return sorted({tuple(parts) for (parts,) in found if parts[-1] not in self._temporary})

    def _names_database(self, name: Name) -> bool:
        if len(name) != 2:
            return len(name) == 3
        return (name[0].lower(),) in self.rows("SELECT lower(database_name) FROM duckdb_databases()")

    def home_of(self, name: Name) -> str | None:
        """The database that a name reaches, unless the name says so itself."""
        if self._names_database(name):
            return None
        return (self.located(name) or self.rows("SELECT current_database()")[0])[0]

    def beside(self, name: Name, own: str) -> Name:
        """A name in the schema that holds a table, or that a new table would go to."""
        home = (self.located(name) or name)[:-1]
        return (*(name[:-1] if home == _TEMPORARY else home), own)

    def create(self, kind: Kind, name: Name, query: Query) -> None:
        old = self.located(name)
        comments = self._comments(old) if old else {}
        if old and old[:-1] == _TEMPORARY:
            self.execute(f"CREATE OR REPLACE TEMP {kind} {DUCKDB.render(s.table(name[-1]))} AS {DUCKDB.render(query)}")
        else:
            super().create(kind, (*(old or name)[:-1], name[-1]), query)
        if old and comments:
            table = DUCKDB.render(s.table(*old))
            columns = (column.name for column in self.columns(s.table(*old)))
            subjects = {None: f"{kind} {table}"} | {
                c: f"COLUMN {table}.{DUCKDB.render(s.identifier(c))}" for c in columns
            }
            for column in comments.keys() & subjects.keys():
                self.execute(f"COMMENT ON {subjects[column]} IS {DUCKDB.render(s.text(comments[column]))}")

    def _comments(self, full_name: Name) -> dict[str | None, str]:
        """The comments on a table or view, by the name of their column. Its own is under None."""
        place = ", ".join(DUCKDB.render(s.text(part)) for part in full_name)
        return dict(
            self.rows(
                f"SELECT column_name, comment FROM ({_COMMENTS}) "
                f"WHERE (database_name, schema_name, name) = ({place}) AND comment IS NOT NULL"
            )
        )

    def make_schema(self, name: Name) -> None:
        if len(name) > 1 and not self._reached(_SCHEMAS, (*name[:-1], "")):
            super().make_schema(name)

    def _atomically(self, name: Name, work: Callable[[], T]) -> T:
        if self.rows("SELECT txid_current()") == self.rows("SELECT txid_current()"):
            return work()  # The caller has a transaction open, and decides its fate.
        for _ in range(_ATTEMPTS):
            try:
                return self._transaction(work)
            except Error as failure:
                if not (isinstance(failure.__cause__, duckdb.TransactionException) and "onflict" in str(failure)):
                    raise
            time.sleep(random.random() / 5)
        return self._transaction(work)

    def _transaction(self, work: Callable[[], T]) -> T:
        self.execute("BEGIN")
        try:
            result = work()
            self.execute("COMMIT")
        except BaseException:
            with suppress(Error):  # A failed commit has rolled back already.
                self.execute("ROLLBACK")
            raise
        return result

    def write_model(self, name: Name, rows: pd.DataFrame) -> None:
        held = self.register(rows)
        self.create("TABLE", name, s.select(*embedded.typed_columns(), source=held.named()))

    def register(self, frame: object) -> Relation:
        """A frame or relation as a temporary view, whose columns are not yet described."""
        name = self.temporary_name()
        with self.explaining():
            self._free().register(name, frame)
        if isinstance(frame, duckdb.DuckDBPyRelation):
            self._relations[name] = frame
        return Relation(s.table(name), (), durable=False, leases=(self.lease(name, lambda: self._unregister(name)),))

    def _unregister(self, name: str) -> None:
        self._relations.pop(name, None)
        self._free().unregister(name)

    def row_key(self, relation: Relation) -> str | None:
        found = self._reached(_RELATIONS, relation.table_name) if relation.table_name else []
        if not found or found[0].kind != "TABLE" or relation.has("rowid"):
            return None
        native = self.rows("SELECT database_name FROM duckdb_databases() WHERE type = 'duckdb'")
        return "rowid" if found[0].name[:1] in native else None

    def hold_frame(self, frame: pd.DataFrame) -> Relation:
        return self.register(frame)

    def files(self) -> list[Path]:
        return [Path(path) for (path,) in self.rows("SELECT path FROM duckdb_databases()") if path]

    def macro_definitions(self, name: Name) -> list[str]:
        return [str(entry.definition) for entry in self._reached(_MACROS, name)]

    def progress(self) -> float | None:
        percent = self.connection.query_progress() if self._own and not self.closed else -1
        return percent / 100 if percent >= 0 else None


@contextmanager
def on_signal(interrupt: Callable[[], object]) -> Iterator[None]:
    """Within the block, a signal whose handler raises also calls `interrupt`."""
    is_main = threading.current_thread() is threading.main_thread()  # No other runs handlers.
    handlers = {
        int(number): handler
        for number in (signal.SIGINT, signal.SIGTERM)
        if is_main and callable(handler := signal.getsignal(number))
    }

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            handlers[number](number, frame)
        except BaseException:
            interrupt()
            raise

    try:
        for number in handlers:
            signal.signal(number, handle)
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
