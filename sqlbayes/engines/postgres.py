"""PostgreSQL, through psycopg 3. Each call is a transaction of its own, or a savepoint in the caller's."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import psycopg
import pyarrow as pa
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

from sqlbayes.engines import postgres_catalog as catalog
from sqlbayes.engines import postgres_types
from sqlbayes.engines.base import Kind, Lease, T
from sqlbayes.engines.remote import Remote, one_line
from sqlbayes.errors import Error, quoted, warn
from sqlbayes.model import layout
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.postgres import POSTGRES
from sqlbayes.query.naming import Name, shown
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.syntax import Query

_SETTINGS = {
    "jit": "off",  # Compiling a long expression takes far longer than running it.
    "enable_nestloop": "off",  # The planner takes most of our steps for one row.
    "extra_float_digits": "1",
    "client_encoding": "UTF8",
    "DateStyle": "ISO",
}
_REMEDIES = {
    "42501": "Ask for that privilege, or use a schema of your own.",
    "25006": "The connection is read-only. Connect with write access to change it; a model needs no name.",
    "2BP01": "Drop what depends on it first, or choose another name.",
    "40001": "Another transaction changed it first. Roll back, and try again.",
    "40P01": "Roll back, and try again.",
    "22003": "A value is too large or too small to compute with. Rescale its column, or make it NULL.",
    "54011": "Use fewer columns or classes, or score a query that selects fewer.",
    "54000": "Use fewer columns or classes, or keep fewer.",
    "57014": "Raise statement_timeout, if that ended it.",
}
OLDEST_RELEASE = (12,)
_KEYWORDS = {"v": "VIEW", "m": "MATERIALIZED VIEW", "f": "FOREIGN TABLE"}
_LOST_WITH_THE_SESSION = ("42P01", "26000", "42P05")
_POOLER_HINT = (
    "This connection goes through a pooler, where temporary tables, prepared statements and SET may last for one "
    "transaction only. Use lasting tables with their schemas, stay in one transaction, or connect past the pooler."
)


def connect(database: object, *, read_only: bool) -> Postgres:
    if isinstance(database, psycopg.Connection):
        return Postgres(database, own=False)
    if not isinstance(database, str):
        raise Error(f"Cannot use a {type(database).__name__}. Give a psycopg.Connection, or a postgresql:// URL.")
    connection = _open(re.sub(r"^\w+://", "postgresql://", database))
    if isinstance(connection, str):  # Raised here, the error has no chain that could show the URL.
        raise Error(f"Cannot connect to PostgreSQL: {connection}")
    connection.read_only = read_only or None
    return Postgres(connection, own=True)


def _open(url: str) -> psycopg.Connection[Any] | str:
    """A connection, or why there is none."""
    is_url = url.startswith("postgresql://")
    unreadable = (
        "the URL cannot be read. Write it as postgresql://user:password@host:5432/database, "
        "and percent-encode any of @ : / ? # % and spaces within a part."
        if is_url
        else "the connection string cannot be read. Write it as host=host dbname=database user=user, "
        "and put a value that has spaces in single quotes."
    )
    try:
        parts = {key: str(value) for key, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, ValueError):
        return unreadable
    if is_url and any("@" in parts.get(key, "") for key in ("host", "port", "dbname")):
        return unreadable  # Part of the password was taken for something that a message would name.
    try:
        return psycopg.connect(url, autocommit=True, fallback_application_name="sqlbayes")
    except psycopg.Error as failure:
        cause = one_line(str(failure), (value for key, value in parts.items() if "password" in key))
        return f"{cause.rstrip('.')}. Check the address, and that the server is running."


class Postgres(Remote):
    dialect = POSTGRES
    has_transactions = True

    def __init__(self, connection: psycopg.Connection[Any], *, own: bool) -> None:
        super().__init__()
        self._connection = connection
        self._own = own
        self._turn = threading.RLock()  # Threads share the connection, and so would share a transaction.
        self._inside = self._in_callers_transaction = self._is_pooled = False
        self.require_release("PostgreSQL", connection.info.parameter_status("server_version") or "", OLDEST_RELEASE)

    # Transactions

    @contextmanager
    def _cursor(self, **settings: str) -> Iterator[psycopg.Cursor[tuple[Any, ...]]]:
        """A cursor under our settings. A failure undoes only what was done through it."""
        with self._turn, psycopg.Cursor(self._connection, row_factory=tuple_row) as cursor:
            if self._inside:
                yield cursor
                return
            status = self._connection.info.transaction_status
            if status == TransactionStatus.INERROR:
                raise Error("The connection's transaction has failed. Roll it back, and try again.")
            with self._connection.transaction():
                if status == TransactionStatus.IDLE:
                    # What is read after waiting for a lock must include what its holder wrote.
                    cursor.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED", prepare=False)
                before, process = _set_locally(cursor, _SETTINGS | settings)
                self._is_pooled = process != self._connection.info.backend_pid  # A pooler makes up its own.
                self._inside, self._in_callers_transaction = True, status != TransactionStatus.IDLE
                try:
                    yield cursor
                finally:
                    self._inside = False
                if status != TransactionStatus.IDLE:  # Local settings outlive a savepoint.
                    _set_locally(cursor, before)

    def _atomically(self, name: Name, work: Callable[[], T]) -> T:
        key = POSTGRES.render(s.text(f"sqlbayes {name[-1]}"))
        with self.explaining(), self._cursor():
            self.execute(f"SELECT pg_advisory_xact_lock(hashtextextended({key}, 0))")
            return work()

    # Running

    def _execute(self, sql: str) -> None:
        with self._cursor() as cursor:
            cursor.execute(sql.encode(), prepare=False)

    def _fetch(self, sql: str) -> tuple[list[psycopg.Column], list[tuple[Any, ...]]]:
        with self._cursor() as cursor:
            cursor.execute(sql.encode(), prepare=False)
            return cursor.description or [], cursor.fetchall()

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self._fetch(sql)[1]

    def _arrow(self, sql: str) -> pa.Table:
        with self._cursor() as cursor:
            table = postgres_types.fetch(cursor, sql)
            is_usual = self._connection.info.parameter_status("IntervalStyle") == "postgres"
            if is_usual or not any(map(postgres_types.has_intervals, cursor.description or ())):
                return table
        # It is not one of our settings, as it also changes how a user's query reads intervals.
        with self._cursor(IntervalStyle="postgres") as cursor:
            return postgres_types.fetch(cursor, sql)

    def _columns(self, sql: str) -> tuple[Column, ...]:
        fields, _ = self._fetch(sql)
        if not fields:
            return ()
        kinds = ", ".join({str(field.type_code) for field in fields})
        categories = dict(self._rows(f"SELECT oid, typcategory::TEXT FROM pg_type WHERE oid IN ({kinds})"))
        names = [f"c{place}" for place in range(len(fields))]
        tests = ", ".join(f"""pg_collation_for({name}::TEXT) = '"default"'""" for name in names)
        (ordinary,) = self._rows(
            f"SELECT {tests} FROM (SELECT) AS one LEFT JOIN ({sql}) AS no_rows ({', '.join(names)}) ON FALSE"
        )
        return tuple(
            postgres_types.column(field, categories[field.type_code], collated=not is_ordinary)
            for field, is_ordinary in zip(fields, ordinary, strict=True)
        )

    def _explained(self, failure: Exception) -> BaseException | None:
        if not isinstance(failure, psycopg.Error):
            return None
        message = failure.diag.message_primary or str(failure)
        if ours := re.search(r"sqlbayes: (.*\.)", message, re.DOTALL):
            return Error(one_line(ours[1]))
        detail = failure.diag.message_detail
        remedy = "Connect again." if self._connection.closed else _REMEDIES.get(failure.sqlstate or "", "")
        if self._is_pooled and failure.sqlstate in _LOST_WITH_THE_SESSION:
            remedy = _POOLER_HINT
        return Error(one_line(f"PostgreSQL says: {message}{f' ({detail})' if detail else ''}. {remedy}"))

    def _disconnect(self) -> None:
        if self._own:
            self._connection.close()

    # The catalog

    def _oid(self, name: Name) -> str:
        return f"to_regclass({POSTGRES.render(s.text(self.spelled(name)))})"

    def _entry(self, name: Name) -> tuple[Name, str] | None:
        """The full name, and what statements call such a relation."""
        found = self.rows(
            f"SELECT n.nspname, c.relname, c.relkind FROM {catalog.RELATIONS} AND c.oid = {self._oid(name)}"
        )
        return next((((schema, own), _KEYWORDS.get(kind, "TABLE")) for schema, own, kind in found), None)

    def kind_of(self, name: Name) -> Kind | None:
        entry = self._entry(name)
        return None if entry is None else "VIEW" if entry[1].endswith("VIEW") else "TABLE"

    def located(self, name: Name) -> Name | None:
        entry = self._entry(name)
        return entry[0] if entry else None

    def read_through(self, name: Name) -> set[Name]:
        return set(self._about(name, catalog.READ_THROUGH))

    def views_over(self, name: Name) -> list[Name]:
        return sorted(self._about(name, catalog.VIEWS_OVER))

    def definition(self, view: Name) -> str:
        return str(self._about(view, "SELECT pg_get_viewdef({0})")[0][0])

    def _about(self, name: Name, query: str) -> list[tuple[Any, ...]]:
        return self.rows(query.format(self._oid(name)))

    def tables(self, with_columns: tuple[str, ...] = ()) -> list[Name]:
        wanted = POSTGRES.render(POSTGRES.call("array", [s.text(name) for name in with_columns]))
        found = self.rows(
            f"SELECT n.nspname, c.relname, pg_table_is_visible(c.oid) FROM {catalog.RELATIONS} "
            "AND n.nspname NOT IN ('pg_catalog', 'information_schema') "
            "AND NOT pg_is_other_temp_schema(n.oid) "
            "AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') "
            f"AND ARRAY(SELECT attname::TEXT FROM pg_attribute WHERE attrelid = c.oid) @> {wanted}::TEXT[]"
        )
        return sorted(
            (own,) if visible else (schema, own) for schema, own, visible in found if own not in self._temporary
        )

    # Writing

    def make_schema(self, name: Name) -> None:
        # Even with IF NOT EXISTS, creating a schema takes a privilege on the whole database.
        if len(name) > 1 and not self.rows(
            f"SELECT FROM pg_namespace WHERE nspname = {POSTGRES.render(s.text(name[-2]))}"
        ):
            super().make_schema(name[-2:])

    def write_model(self, name: Name, rows: pd.DataFrame) -> None:
        table, is_new = self.spelled(name), self.kind_of(name) is None
        if is_new:
            self.make_schema(name)
            self.execute(f"CREATE TABLE {table} ({_definitions(layout.COLUMNS)})")
        # A model's rows have no key, and a published table refuses DELETE unless whole rows identify them.
        if is_new or self._about(name, catalog.PUBLISHED_WITHOUT_IDENTITY):
            self.execute(f"ALTER TABLE {table} REPLICA IDENTITY FULL")
        self.execute(f"DELETE FROM {table}")  # Unlike TRUNCATE, this lets readers go on with the old rows.
        self._copy(name, rows)

    def create(self, kind: Kind, name: Name, query: Query) -> None:
        """A table or view that keeps its columns is changed in place, so the views over it stay."""
        self.make_schema(name)
        name, existing = self._entry(name) or (name, None)
        target, sql = self.spelled(name), POSTGRES.render(query)
        if not existing:
            self.execute(f"CREATE {kind} {target} AS {sql}")
            return
        draft = (*name[:-1], self.temporary_name())
        self.execute(f"CREATE {kind} {self.spelled(draft)} AS {sql}")
        if existing == "MATERIALIZED VIEW" or self._heading(draft) != self._heading(name):
            self._swap(kind, draft, name)
            return
        if kind == "VIEW":
            options = self._about(name, catalog.OPTIONS)  # CREATE OR REPLACE resets them, even security_invoker.
            self.execute(f"CREATE OR REPLACE VIEW {target} AS {sql}")
            for (statement,) in options:
                self.execute(statement)
        else:
            self.execute(f"TRUNCATE {target}; INSERT INTO {target} SELECT * FROM {self.spelled(draft)}")
        self.drop(draft, kind)

    def _swap(self, kind: Kind, draft: Name, name: Name) -> None:
        """Put the draft in the place of a table or view, with the same options, policies, grants and comments."""
        columns = {column for column, *_ in self._heading(draft)}
        kept = [*self._about(name, catalog.OPTIONS), *self._about(name, catalog.ACCESS_AND_COMMENT)]
        kept += [(sql,) for column, sql in self._about(name, catalog.COLUMN_ACCESS_AND_COMMENTS) if column in columns]
        self.drop(name, kind)
        self.execute(f"ALTER {kind} {self.spelled(draft)} RENAME TO {self.spelled(name[-1:])}")
        for (statement,) in [*self._about(name, catalog.REVOCATIONS), *kept]:
            try:
                self.execute(statement)
            except Error as failure:
                raise Error(
                    f"{quoted(shown(name))} was not replaced, as the new {kind.lower()} cannot take this from the "
                    f"old: {one_line(statement)}. Change that first, or choose another name. {failure}"
                ) from failure

    def drop(self, name: Name, kind: Kind = "TABLE") -> None:
        if entry := self._entry(name):
            self.execute(f"DROP {entry[1]} IF EXISTS {self.spelled(entry[0])}")

    def _heading(self, name: Name) -> list[tuple[Any, ...]]:
        return self._about(name, catalog.HEADING)

    def _can_hold(self) -> bool:
        """Whether a temporary table can be made, and found again. On a standby, every transaction is read-only."""
        ((allowed, read_only),) = self.rows(
            "SELECT has_database_privilege(current_database(), 'TEMP'), current_setting('transaction_read_only')"
        )
        # A pooler may give each transaction another session, where the table could be neither read nor dropped.
        return bool(allowed and read_only == "off") and (self._in_callers_transaction or not self._is_pooled)

    def _temporary_table(self, columns: str = "", rows: str = "") -> tuple[str, Lease]:
        name = self.temporary_name()
        self.execute(f"CREATE TEMPORARY TABLE {name} {columns} {'ON COMMIT DROP' if self._is_pooled else ''} {rows}")
        return name, self.lease(name, lambda: self.drop((name,)))

    def hold(self, relation: Relation) -> Relation:
        if not self._can_hold():
            if relation.read_once and self._is_pooled:
                warn(
                    f"Behind a pooler, {relation.description} is run for each pass, and may give other rows each "
                    "time. Store its rows in a table, or connect past the pooler."
                )
            return relation
        name, lease = self._temporary_table(rows=f"AS {POSTGRES.render(s.select(s.STAR, source=relation.named()))}")
        self.execute(f"ANALYZE {name}")
        return relation.held_in(name, lease)

    def hold_frame(self, frame: pd.DataFrame) -> Relation | None:
        if not self._can_hold():
            return None
        types = {str(key): "DOUBLE" if kind.kind == "f" else "VARCHAR" for key, kind in frame.dtypes.items()}
        name, lease = self._temporary_table(columns=f"({_definitions(types)})")
        self._copy((name,), frame)
        return Relation(s.table(name), (), durable=False, leases=(lease,))

    def _copy(self, name: Name, frame: pd.DataFrame) -> None:
        names = ", ".join(self.spelled([column]) for column in frame.columns)
        columns = (pa.array(frame[column], from_pandas=True).to_pylist() for column in frame.columns)
        with (
            self._running(f"COPY {self.spelled(name)} ({names}) FROM STDIN") as sql,
            self._cursor() as cursor,
            cursor.copy(sql.encode()) as copy,
        ):
            for row in zip(*columns, strict=True):
                copy.write_row(row)
        self.execute(f"ANALYZE {self.spelled(name)}")


def _set_locally(cursor: psycopg.Cursor[tuple[Any, ...]], settings: dict[str, str]) -> tuple[dict[str, str], int]:
    """Set these until the transaction ends. Give what they were, and the id of the server's process."""
    calls = ", ".join(["current_setting(%s), set_config(%s, %s, true)"] * len(settings))
    arguments = [part for name, value in settings.items() for part in (name, name, value)]
    ((process, *found),) = cursor.execute(
        f"SELECT pg_backend_pid(), {calls}".encode(), arguments, prepare=False
    ).fetchall()
    return dict(zip(settings, found[::2], strict=True)), process


def _definitions(types: dict[str, str]) -> str:
    own = {"VARCHAR": "TEXT", "DOUBLE": "DOUBLE PRECISION"}
    return ", ".join(f"{POSTGRES.render(s.identifier(name))} {own[kind]}" for name, kind in types.items())
