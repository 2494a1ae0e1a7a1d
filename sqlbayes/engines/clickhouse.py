"""ClickHouse, through clickhouse-connect or in this process as a chdb session.

It has no transactions. A table is replaced by writing a draft and exchanging the two names, which is atomic.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

import pandas as pd
import pyarrow as pa

from sqlbayes.engines.base import Kind, T
from sqlbayes.engines.remote import DRAFT, LOCK, Remote, beside, locked, one_line
from sqlbayes.errors import Error, quoted, require
from sqlbayes.model import layout
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.clickhouse import CLICKHOUSE
from sqlbayes.query.naming import Name, shown, tables_in
from sqlbayes.query.relation import Column, Form, Relation, Storage
from sqlbayes.query.syntax import Query

_PLAIN = {
    "Bool": "BOOLEAN",
    "Int8": "TINYINT",
    "Int16": "SMALLINT",
    "Int32": "INTEGER",
    "Int64": "BIGINT",
    "Float32": "FLOAT",
    "Float64": "DOUBLE",
    "String": "VARCHAR",
    "Date": "DATE",
    "Date32": "DATE",
}
_NEAREST = {
    r"UInt(8|16)": "INTEGER",
    r"UInt32": "BIGINT",
    r"U?Int\d+|Decimal\(\d+,0\)": "DECIMAL(38,0)",
    r"BFloat16": "FLOAT",
    r"Decimal.*": "DECIMAL(38,18)",
    r"(FixedString|Enum|UUID|IPv|Nothing).*": "VARCHAR",
}
# By a type that would reach Arrow as bare numbers or bytes, or not at all: what to fetch in its place.
_FETCHED_AS = {
    r"DateTime(\(.*)?": "toDateTime64({}, 0)",
    r"U?Int(128|256)|Decimal\((39|[4-7]\d),.*|BFloat16": "toString({})",
    r"(.*[(,])?\w*?(FixedString|Enum\d|UUID|IPv\d|Interval|JSON|Dynamic|Variant).*": "toString({})",
    r"Nothing": "CAST({} AS Nullable(String))",
}
_LONG_QUERY = 50_000
"""The length in bytes from which a query may pass one of the default limits on its size."""
_SIZE_LIMITS = dict.fromkeys(("max_query_size", "max_ast_elements", "max_expanded_ast_elements"), 2**31)
_SESSION_SECONDS = 3_600
OLDEST_RELEASE = (25, 8)
# The start of a replicated table's engine clause, up to its path in Keeper and the name of its replica.
_REPLICATED = re.compile(r"Replicated(\w*MergeTree)\('(?:[^'\\]|\\.)*', '(?:[^'\\]|\\.)*'(?:, )?")
# What stands between a view's list of columns and its query, if it says whose rights the query has.
_VIEW_SECURITY = re.compile(r"\) ((?:DEFINER = .+? )?SQL SECURITY \w+)(?: COMMENT '.*')? AS \(?$")
_SYSTEM = "('system', 'INFORMATION_SCHEMA', 'information_schema')"


class _Entry(NamedTuple):
    """A table or view, as `system.tables` describes it."""

    database: str
    """Empty for a temporary table."""
    engine: str
    engine_full: str
    as_select: str
    create_table_query: str
    comment: str


def connect(database: Any, *, read_only: bool) -> ClickHouse:
    if isinstance(database, str):
        client = _open(database)
        if isinstance(client, str):  # Raised here, the error has no chain that could show a password.
            raise Error(f"Cannot connect to ClickHouse: {client}")
        return ClickHouse(client, own=True)
    if type(database).__name__ == "Session":
        return Chdb(database, own=False)
    if hasattr(database, "raw_query") and "Async" not in type(database).__name__:
        return ClickHouse(database, own=False)
    raise Error(
        f"Cannot use a {type(database).__name__}. "
        "Give a clickhouse:// URL, a client from clickhouse_connect.get_client, or a chdb Session."
    )


def _open(url: str) -> Any:
    """A client, or as text why there is none."""
    driver = require("clickhouse_connect", "clickhouse", "Connecting to clickhouse")
    try:
        parts = urlsplit(url)
        is_readable = parts.hostname and parts.port != 0 and "@" not in parts.path + parts.query + parts.fragment
    except ValueError:
        is_readable = False
    if not is_readable:  # A part of the password might be taken for the host, and shown.
        return "the URL cannot be read. Write it as clickhouse://user:password@host:8123/database, percent-encoded."
    options = dict(parse_qsl(parts.query))
    secure = parts.scheme == "clickhouses" or options.pop("secure", "").lower() in ("1", "true")
    try:
        address = parts._replace(query="").geturl()
        return driver.get_client(dsn=address, secure=secure, generic_args=options)
    except Exception as failure:
        secrets = [parts.password or "", unquote(parts.password or ""), *(v for v in options.values() if len(v) > 5)]
        return f"{one_line(str(failure), secrets)} Check the URL, and that its port is the one for HTTP."


def _bare(kind: str) -> str:
    """A type without spaces, and without the wrappers that change none of its values."""
    wrapped = re.fullmatch(r"(?:Nullable|LowCardinality)\((.*)\)|SimpleAggregateFunction\(\w+, (.*)\)", kind, re.DOTALL)
    return _bare(wrapped[1] or wrapped[2]) if wrapped else re.sub(r"\s", "", kind)


def _matching(table: Mapping[str, str], kind: str) -> str | None:
    return next((value for pattern, value in table.items() if re.fullmatch(pattern, kind)), None)


def _column(name: str, kind: str) -> Column:
    if kind in _PLAIN or re.fullmatch(r"Decimal\(([12]?\d|3[0-8]),\d+\)", kind):
        return Column.typed(name, _PLAIN.get(kind, kind.upper()))
    if nearest := _matching(_NEAREST, kind):
        return Column.typed(name, nearest, plain=False)
    if kind.startswith(("Time", "Interval", "DateTime")):
        return Column(name, Storage.DATE, plain=False, form=Form.ZONED if kind.startswith("DateTime") else None)
    return Column(name, Storage.OTHER, plain=False, is_list=bool(re.match(r"Array\((?!Array|Tuple|Map)", kind)))


def _text(value: str) -> str:
    return CLICKHOUSE.render(s.text(value))


def _written(frame: pd.DataFrame, schema: pa.Schema | None = None) -> str:
    """A query of the frame's rows. They go as Arrow, since ClickHouse may round a number that it reads from text."""
    table, sink = pa.Table.from_pandas(frame, schema, preserve_index=False), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(table)
    heading = ", ".join(
        f"{CLICKHOUSE.render(s.identifier(field.name))} Nullable({_sent_as(field.type)})" for field in table.schema
    )
    return f"SELECT * FROM format(ArrowStream, {_text(heading)}, unhex('{sink.getvalue().to_pybytes().hex()}'))"


def _sent_as(kind: pa.DataType) -> str:
    return "Float64" if pa.types.is_floating(kind) else "Int64" if pa.types.is_integer(kind) else "String"


class ClickHouse(Remote):
    dialect = CLICKHOUSE

    def __init__(self, connection: Any, *, own: bool) -> None:
        super().__init__()
        self._connection = connection
        self._own = own
        self._session = self.temporary_name()
        self.require_release("ClickHouse", self.rows("SELECT version()")[0][0], OLDEST_RELEASE)

    # Running

    def _send(self, sql: str, form: str | None, settings: Mapping[str, object]) -> bytes:
        client = self._connection
        needs_session = self._own or not client.get_client_setting("session_id")  # Temporary tables live in one.
        if needs_session and "session_id" in client.valid_transport_settings:
            settings = {**settings, "session_id": self._session, "session_timeout": _SESSION_SECONDS}
        answer: bytes = client.raw_query(sql, settings=dict(settings), fmt=form)
        return answer

    def _run(self, sql: str, form: str | None = None) -> bytes:
        """A short query changes no setting, which some users may not do."""
        return self._send(sql, form, _SIZE_LIMITS if len(sql.encode()) > _LONG_QUERY else {})

    def _execute(self, sql: str) -> None:
        self._run(sql)

    def _fetch(self, sql: str) -> pa.Table:
        table = pa.ipc.open_file(self._run(sql, "Arrow")).read_all()
        return table.cast(pa.schema(field.with_nullable(True) for field in table.schema))

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        try:
            table = self._fetch(sql)  # Asking for the types first would plan the query twice.
        except Exception as failure:
            if "UNKNOWN_TYPE" not in str(failure):
                raise
            table = self._arrow(sql)
        return list(zip(*(column.to_pylist() for column in table.columns), strict=True))

    def _types(self, sql: str) -> list[tuple[str, str]]:
        return [(name, _bare(kind)) for name, kind, *_ in self._rows(f"DESCRIBE ({sql})")]

    def _arrow(self, sql: str) -> pa.Table:
        names = ((self.spelled([name]), _matching(_FETCHED_AS, kind)) for name, kind in self._types(sql))
        changes = ", ".join(f"{template.format(name)} AS {name}" for name, template in names if template)
        return self._fetch(f"SELECT * REPLACE ({changes}) FROM ({sql})" if changes else sql)

    def _columns(self, sql: str) -> tuple[Column, ...]:
        return tuple(_column(name, kind) for name, kind in self._types(sql))

    def _explained(self, failure: Exception) -> BaseException | None:
        text = str(failure)
        if "DB::Exception" not in text and type(failure).__module__.partition(".")[0] != "clickhouse_connect":
            return None
        if ours := re.search(r"Cannot parse string 'sqlbayes: (.*?)' as UInt8", text, re.DOTALL):
            return Error(one_line(re.sub(r"\\(['\\])", r"\1", ours[1])))
        message = re.split(
            r"\.? [Ii]n scope |: while executing |: While processing ", text.split("DB::Exception: ")[-1]
        )
        codes = re.findall(r"\([A-Z_]{6,}\)", text)[-1:] if len(message) > 1 else []
        return Error(f"ClickHouse says: {one_line(' '.join([message[0], *codes]))}")

    def _disconnect(self) -> None:
        if self._own:
            self._connection.close()

    # The catalog

    def _entry(self, name: Name) -> _Entry | None:
        """What the name reaches. A temporary table hides a lasting one."""
        if len(name) > 2:
            raise Error(f"ClickHouse has no catalogs, so {quoted(shown(name))} is no name. Write it as database.table.")
        homes = _text(name[0]) if len(name) > 1 else "'', currentDatabase()"
        found = self.rows(
            f"SELECT {', '.join(_Entry._fields)} FROM system.tables "
            f"WHERE database IN ({homes}) AND name = {_text(name[-1])} ORDER BY database"
        )
        return _Entry(*found[0]) if found else None

    def kind_of(self, name: Name) -> Kind | None:
        entry = self._entry(name)
        return None if entry is None else "VIEW" if entry.engine.endswith("View") else "TABLE"

    def located(self, name: Name) -> Name | None:
        entry = self._entry(name)
        return (entry.database, name[-1]) if entry else None

    def read_through(self, name: Name) -> set[Name]:
        found: set[Name] = set()
        waiting = [name]
        while waiting:
            name = waiting.pop()
            if len(name) < 3 and (entry := self._entry(name)) and (entry.database, name[-1]) not in found:
                found.add((entry.database, name[-1]))
                waiting += tables_in(entry.as_select, CLICKHOUSE) if entry.as_select else []
        return found

    def views_over(self, name: Name) -> list[Name]:
        found = self.rows(f"SELECT database, name, as_select FROM system.tables WHERE database NOT IN {_SYSTEM}")
        return self._naming(name, ((tuple(view), sql) for *view, sql in found))

    def definition(self, view: Name) -> str:
        entry = self._entry(view)
        return entry.as_select if entry else ""

    def tables(self, with_columns: tuple[str, ...] = ()) -> list[Name]:
        found = self.rows(
            "SELECT if(database = currentDatabase(), '', database), table FROM system.columns "
            f"WHERE database NOT IN {_SYSTEM} GROUP BY database, table "
            f"HAVING hasAll(groupArray(name), [{', '.join(map(_text, with_columns))}])"
        )
        ours = (LOCK, DRAFT, *self._temporary)
        return sorted((home, own) if home else (own,) for home, own in found if not own.endswith(ours))

    # Writing

    def _atomically(self, name: Name, work: Callable[[], T]) -> T:
        if (entry := self._entry(name)) and not entry.database:
            raise Error(f"{quoted(shown(name))} is a temporary table. Drop it, or choose another name.")
        self.make_schema(name)
        with locked(self, name):
            return work()

    def make_schema(self, name: Name) -> None:
        if len(name) > 1 and not self.rows(f"SELECT 1 FROM system.databases WHERE name = {_text(name[0])}"):
            self.execute(f"CREATE DATABASE IF NOT EXISTS {self.spelled(name[:1])}")

    def create(self, kind: Kind, name: Name, query: Query) -> None:
        sql, old = CLICKHOUSE.render(query), self._entry(name)
        if kind == "TABLE":
            self._replace(name, sql)
            return
        found = _VIEW_SECURITY.search(old.create_table_query.rpartition(old.as_select)[0]) if old else None
        security = found[1] if found else ""
        comment = f"COMMENT {_text(old.comment)}" if old and old.comment else ""
        self.execute(f"CREATE OR REPLACE VIEW {self.spelled(name)} {security} AS ({sql}) {comment}")

    def write_model(self, name: Name, rows: pd.DataFrame) -> None:
        kinds = {"VARCHAR": pa.string(), "DOUBLE": pa.float64()}
        self._replace(name, _written(rows, pa.schema({column: kinds[kind] for column, kind in layout.COLUMNS.items()})))

    def _replace(self, name: Name, sql: str) -> None:
        """A MergeTree keeps its keys and settings. Another engine's clause might make the draft write elsewhere."""
        old, draft = self._entry(name), beside(name, DRAFT)
        engine = old.engine_full if old and old.engine.endswith("MergeTree") else "MergeTree ORDER BY tuple()"
        # Its path in Keeper is the old table's alone, and an exchange would reach only this replica.
        if replicated := _REPLICATED.match(engine):
            engine = f"{replicated[1]}({engine[replicated.end() :]}"
        self.drop(draft)
        try:
            self.execute(f"CREATE TABLE {self.spelled(draft)} ENGINE = {engine} AS {sql}")
            if replicated:
                self._refill(name, draft)
                return
            if old and old.comment:
                self.execute(f"ALTER TABLE {self.spelled(draft)} MODIFY COMMENT {_text(old.comment)}")
            swap = "EXCHANGE TABLES {} AND {}" if old else "RENAME TABLE {} TO {}"
            self.execute(swap.format(self.spelled(draft), self.spelled(name)))
        finally:
            self.drop(draft)

    def _refill(self, name: Name, draft: Name) -> None:
        """Move the draft's rows into a replicated table, a partition at a time, so that every replica gets them."""
        table, rows = self.spelled(name), self.spelled(draft)
        if self._types(f"SELECT * FROM {table}") != self._types(f"SELECT * FROM {rows}"):
            raise Error(
                f"{quoted(shown(name))} is replicated, so it can only take rows with its own columns and types. "
                "Change its columns with ALTER TABLE, or choose another name."
            )
        old, new = (
            {part for (part,) in self.rows(f"SELECT DISTINCT _partition_id FROM {own}")} for own in (table, rows)
        )
        for partition in sorted(new):
            self.execute(f"ALTER TABLE {table} REPLACE PARTITION ID {_text(partition)} FROM {rows}")
        for partition in sorted(old - new):
            self.execute(f"ALTER TABLE {table} DROP PARTITION ID {_text(partition)}")

    def hold(self, relation: Relation) -> Relation:
        held = self._held(CLICKHOUSE.render(s.select(s.STAR, source=relation.named())))
        return relation.held_in(held.rows.name, *held.leases)

    def hold_frame(self, frame: pd.DataFrame) -> Relation:
        return self._held(_written(frame))

    def _held(self, sql: str) -> Relation:
        name = self.temporary_name()
        lease = self.lease(name, lambda: self.execute(f"DROP TEMPORARY TABLE IF EXISTS {name}"))
        self.execute(f"CREATE TEMPORARY TABLE {name} ENGINE = Memory AS {sql}")
        return Relation(s.table(name), (), durable=False, leases=(lease,))


class Chdb(ClickHouse):
    """A session takes no settings with a query, so they are set for it and then put back."""

    def _send(self, sql: str, form: str | None, settings: Mapping[str, object]) -> bytes:
        with self._set(settings):
            answer: bytes = self._connection.query(sql, form or "Null").bytes()
        return answer

    @contextmanager
    def _set(self, settings: Mapping[str, object]) -> Iterator[None]:
        if not settings:
            yield
            return
        names = ", ".join(map(_text, settings))
        before = self._rows(f"SELECT name, if(changed, value, 'DEFAULT') FROM system.settings WHERE name IN ({names})")
        self._execute("SET " + ", ".join(f"{name} = {value}" for name, value in settings.items()))
        try:
            yield
        finally:
            self._execute("SET " + ", ".join(f"{name} = {value}" for name, value in before))
