"""Spark, in this process or through Spark Connect.

Spark has no transactions. A table is replaced by writing a draft and renaming twice, so one version is whole
at every moment, and an entry in the catalog serves as a lock.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructField

from sqlbayes.engines.base import Kind, T
from sqlbayes.engines.remote import DRAFT, LOCK, PAUSE_SECONDS, Remote, beside, locked, one_line
from sqlbayes.errors import Error, quoted, require, warn
from sqlbayes.model import layout
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.spark import SPARK
from sqlbayes.query.naming import Name, shown
from sqlbayes.query.relation import Column, Form, Relation, Storage, storage_of
from sqlbayes.query.syntax import Query

_TRANSACTIONAL = ("delta", "iceberg")
# The options of any other source, such as JDBC, would make a draft write into the old table.
_FILES = ("parquet", "orc", "avro", "json", "csv")
_COLUMN_MAPPING = "'delta.columnMapping.mode' = 'name'"

BACKUP = "__sqlbayes_old"
"""Ends the name of a table between the two renames of a swap."""
SWAP_SECONDS = 5.0
OLDEST_RELEASE = (4,)
_TYPES = {"INT": "INTEGER", "STRING": "VARCHAR", "TIMESTAMP_NTZ": "TIMESTAMP"}
_FORMS = {
    r"TIMESTAMP$": Form.ZONED,
    r"INTERVAL (YEAR|MONTH)": Form.MONTHS,
    r"INTERVAL ": Form.INTERVAL,
    r"CHAR": Form.PADDED,
}
_NOT_IN_ARROW = r"(?:^|[<:,])(?:interval(?: year| month|$|[>,])|variant(?:$|[>,]))"
_IN_PLAN = r"(?:SubqueryAlias|Relation) ([\w`]+(?:\.[\w`]+)+)"
_MISREADING = ("spark.sql.parser.escapedStringLiterals", "spark.sql.parser.quotedRegexColumnNames")
_DRIVERS = ("pyspark", "py4j", "grpc")


@dataclass(frozen=True)
class TableFormat:
    clauses: str = ""
    """Of CREATE TABLE: the format, options, partitioning and properties."""
    is_transactional: bool = False
    """Whether CREATE OR REPLACE TABLE replaces it in one step."""
    location: str | None = None
    """Of an external table."""


def _described(engine: Remote, name: Name) -> tuple[list[str], dict[str, str]]:
    """The first column of the table's description, and the details at its end."""
    described = [(row[0].strip(), row[1]) for row in engine.rows(f"DESCRIBE TABLE EXTENDED {engine.spelled(name)}")]
    headings = [heading for heading, _ in described]
    return headings, dict(described[headings.index("# Detailed Table Information") :])


def has_moving_partitions(engine: Remote, name: Name) -> bool:
    """Whether the catalog lists folders of the table that a rename moves."""
    headings, details = _described(engine, name)
    is_files = details.get("Provider", "").lower() in _FILES
    return is_files and details.get("Type") == "MANAGED" and "# Partition Information" in headings


def format_of(engine: Remote, name: Name) -> TableFormat:
    headings, details = _described(engine, name)
    provider = details.get("Provider", "").lower()
    if provider not in (*_TRANSACTIONAL, *_FILES):
        return TableFormat()
    location = details.get("Location") if details.get("Type") == "EXTERNAL" else None
    return TableFormat(_clauses(engine, name, provider, headings), provider in _TRANSACTIONAL, location)


def _clauses(engine: Remote, name: Name, provider: str, headings: list[str]) -> str:
    with suppress(Error):  # Some releases of Delta Lake cannot show the statement.
        ((statement,),) = engine.rows(f"SHOW CREATE TABLE {engine.spelled(name)}")
        return re.sub(r"\nLOCATION '.*'", "", "USING " + statement.partition("\nUSING ")[2])
    if "# Partition Information" not in headings:
        return f"USING {provider}"
    first = headings.index("# Partition Information") + 2
    columns = (engine.spelled([column]) for column in headings[first : headings.index("", first)])
    return f"USING {provider} PARTITIONED BY ({', '.join(columns)})"


def with_column_mapping(clauses: str) -> str:
    """The clauses with the property under which Delta takes any character in a column's name."""
    before, found, after = clauses.partition("\nTBLPROPERTIES (")
    return f"{before}{found}{_COLUMN_MAPPING}, {after}" if found else f"{clauses} TBLPROPERTIES ({_COLUMN_MAPPING})"


def connect(database: object, *, read_only: bool) -> Spark:
    if not isinstance(database, str):
        if type(database).__name__.endswith("SparkSession"):
            return Spark(database, own=False)  # type: ignore[arg-type]
        raise Error(f"Cannot use a {type(database).__name__}. Give a SparkSession, or an sc:// URL.")
    session = _open(database)
    if isinstance(session, str):  # Raised here, the error has no chain that could show a token.
        raise Error(f"Cannot connect to Spark: {session} Check the URL, and that Spark Connect is running.")
    return Spark(session, own=True)


def _open(url: str) -> SparkSession | str:
    """A session, or why there is none."""
    client, sessions = (
        require(f"pyspark.sql.connect.{module}", "spark", "Spark Connect") for module in ("client", "session")
    )
    try:
        address = client.DefaultChannelBuilder(url)
    except (PySparkException, ValueError):
        return "the URL cannot be read. Write it as sc://host:15002, or sc://host:443/;token=TOKEN."
    try:
        # A session would try a wrong address for ten minutes.
        with closing(client.SparkConnectClient(address, retry_policy={"max_retries": 3})) as probe:
            probe.get_configs("spark.sql.ansi.enabled")
        session: SparkSession = sessions.SparkSession.builder.remote(url).create()
    except Exception as failure:
        return one_line(str(failure), re.findall(r"=([^;]+)", url))
    return session


def _column(field: StructField) -> Column:
    name = field.dataType.simpleString().upper()
    declared = str(field.metadata.get("__CHAR_VARCHAR_TYPE_STRING", name)).upper()
    form = next((form for pattern, form in _FORMS.items() if re.match(pattern, declared)), None)
    if form or name.startswith(("INTERVAL", "TIME(")):
        return Column(field.name, Storage.TEXT if form is Form.PADDED else Storage.DATE, plain=False, form=form)
    if storage_of(portable := _TYPES.get(name, name)):
        return Column.typed(field.name, portable)
    is_text = name.startswith(("STRING", "CHAR", "VARCHAR", "VOID"))
    is_list = bool(re.fullmatch(r"ARRAY<(?!BINARY)[^<]*>", name))
    return Column(field.name, Storage.TEXT if is_text else Storage.OTHER, plain=False, is_list=is_list)


class Spark(Remote):
    dialect = SPARK

    def __init__(self, session: SparkSession, *, own: bool) -> None:
        super().__init__()
        self._session = session
        self._own = own
        with self.explaining():
            self.require_release("Spark", session.version, OLDEST_RELEASE)
        for name in _MISREADING:
            with self.explaining(), suppress(AnalysisException):  # Serverless compute hides most settings.
                if str(session.conf.get(name)).lower() == "true":
                    warn(f"With {name}, Spark may misread the levels or names in sqlbayes' queries. Set it to false.")

    # Running

    def _execute(self, sql: str) -> None:
        self._session.sql(sql)  # A command runs at once.

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self._session.sql(sql).collect()]

    def _arrow(self, sql: str) -> pa.Table:
        rows = self._session.sql(sql)
        kinds = {f"c{place}": field.dataType.simpleString() for place, field in enumerate(rows.schema.fields)}
        values = [f"CAST({c} AS STRING)" if re.search(_NOT_IN_ARROW, kind) else c for c, kind in kinds.items()]
        if values == list(kinds):
            return rows.toArrow()
        return rows.toDF(*kinds).selectExpr(*values).toArrow().rename_columns(rows.columns)

    def _columns(self, sql: str) -> tuple[Column, ...]:
        return tuple(map(_column, self._session.sql(sql).schema.fields))

    def _explained(self, failure: Exception) -> BaseException | None:
        if type(failure).__module__.partition(".")[0] not in _DRIVERS:
            return None
        text = str(failure)
        if ours := re.search(r"\[USER_RAISED_EXCEPTION\] (.*?) SQLSTATE", text, re.DOTALL):
            return Error(one_line(ours[1]))
        cause = re.search(r"\[[A-Z_.]{6,}\] .*", text, re.DOTALL)
        message = re.split(r" SQLSTATE|\n\s*(?:at |JVM stacktrace|== SQL)", cause[0] if cause else text)[0]
        return Error(f"Spark says: {one_line(message)}")

    def _disconnect(self) -> None:
        if self._own:
            with suppress(PySparkException):
                self._session.stop()

    # The catalog

    def _exists(self, name: Name) -> bool:
        with self.explaining():
            return self._session.catalog.tableExists(self.spelled(name))

    def kind_of(self, name: Name) -> Kind | None:
        if not (self._exists(name) or self._reappears(name)):
            return None
        with self.explaining():
            table = self._session.catalog.getTable(self.spelled(name))
        return "VIEW" if table.isTemporary or table.tableType == "VIEW" else "TABLE"

    def located(self, name: Name) -> Name | None:
        if not self._exists(name):
            return None
        with self.explaining():
            table = self._session.catalog.getTable(self.spelled(name))
        return tuple(part.lower() for part in (table.catalog, *(table.namespace or ()), table.name) if part)

    def read_through(self, name: Name) -> set[Name]:
        if not (own := self.located(name)):
            return set()
        # The analysed plan names each view and table, also where a temporary view was made from a DataFrame.
        ((plan,),) = self.rows(f"EXPLAIN EXTENDED SELECT * FROM {self.spelled(name)}")
        return {own, *(tuple(found.replace("`", "").lower().split(".")) for found in re.findall(_IN_PLAN, plan))}

    def views_over(self, name: Name) -> list[Name]:
        catalogs = {(): "SHOW SCHEMAS"} | ({name[:1]: f"SHOW SCHEMAS IN {self.spelled(name[:1])}"} if name[2:] else {})
        schemas = [(*catalog, row[0]) for catalog, listing in catalogs.items() for row in self.rows(listing)]
        found: dict[Name, str] = {}
        for schema in schemas:
            with suppress(Error):  # It may be closed to this user, or in a catalog that has no views.
                for _, own, temporary, *_ in self.rows(f"SHOW VIEWS IN {self.spelled(schema)}"):  # Databricks adds one.
                    if not temporary and not own.endswith(LOCK):
                        found[(*schema, own)] = self.definition((*schema, own))
        return list({self.located(view): view for view in self._naming(name, found.items())}.values())

    def definition(self, view: Name) -> str:
        try:
            described = self.rows(f"DESCRIBE TABLE EXTENDED {self.spelled(view)}")
        except Error:  # It is broken, or closed to this user.
            return ""
        return str({row[0]: row[1] for row in described}.get("View Text", ""))

    def _reappears(self, name: Name) -> bool:
        """Wait for a swap that is between its two renames, or undo one that was cut short there."""
        backup, deadline = beside(name, BACKUP), time.monotonic() + SWAP_SECONDS
        while self._exists(backup) and not self._exists(name):
            if time.monotonic() < deadline:
                time.sleep(PAUSE_SECONDS)
            elif self.read_only:
                raise Error(
                    f"A change of {quoted(shown(name))} was cut short, and it now has the name "
                    f"{quoted(shown(backup))}. Connect with write access, which puts it back."
                )
            else:
                self._rename(backup, name)
                warn(f"A change of {quoted(shown(name))} was cut short. It is back as it was before.")
        return self._exists(name)

    def tables(self, with_columns: tuple[str, ...] = ()) -> list[Name]:
        with self.explaining():
            home = self._session.catalog.currentDatabase()
        found: set[Name] = set()
        for (schema,) in self.rows("SHOW SCHEMAS"):
            with suppress(Error):  # It may be closed to this user.
                for _, own, temporary, *_ in self.rows(f"SHOW TABLES IN {self.spelled([schema])}"):
                    if own not in self._temporary and not own.endswith((LOCK, DRAFT)):
                        own = own.removesuffix(BACKUP)
                        found.add((own,) if temporary or schema == home else (schema, own))
        return [name for name in sorted(found) if not with_columns or self._has(name, with_columns)]

    def _has(self, name: Name, columns: tuple[str, ...]) -> bool:
        try:
            self.kind_of(name)  # It puts back a table that is under its backup's name.
            return set(columns) <= {row[0] for row in self.rows(f"SHOW COLUMNS IN {self.spelled(name)}")}
        except Error:  # A broken view, or a table that is closed to this user.
            return False

    def refresh(self, name: Name) -> None:
        try:
            if self._exists(name):
                self.execute(f"REFRESH TABLE {self.spelled(name)}")
        except Error as failure:
            if "NOT_SUPPORTED_WITH_SERVERLESS" not in str(failure):  # Delta finds a table's latest version itself.
                raise

    # Writing

    def _atomically(self, name: Name, work: Callable[[], T]) -> T:
        if not all(re.fullmatch(r"\w+", part, re.ASCII) for part in name[-2:]):
            raise Error(
                f"Spark's catalog refuses the name {quoted(shown(name))}. Use only A to Z, digits and underscores."
            )
        self.make_schema(name)
        with locked(self, name):
            self.refresh(name)
            return work()

    def make_schema(self, name: Name) -> None:
        with self.explaining():
            if len(name) > 1 and not self._session.catalog.databaseExists(self.spelled(name[:-1])):
                super().make_schema(name)

    def create(self, kind: Kind, name: Name, query: Query) -> None:
        with self.explaining():
            if self._exists(name) and self._session.catalog.getTable(self.spelled(name)).isTemporary:
                raise Error(f"{quoted(shown(name))} is a temporary view. Drop it, or choose another name.")
        if kind == "VIEW":
            command = "ALTER" if self._exists(name) else "CREATE"  # CREATE OR REPLACE would drop grants and properties.
            self.execute(f"{command} VIEW {self.spelled(name)} AS {SPARK.render(query, pretty=True)}")
            return
        old, sql = format_of(self, name) if self._exists(name) else TableFormat(), SPARK.render(query)
        try:
            self._replace(name, sql, old)
        except Error as failure:
            # A Delta or Iceberg table is never dropped, as its history would go with it.
            if old.is_transactional or not (old.clauses and isinstance(failure.__cause__, AnalysisException)):
                raise
            self._replace(name, sql, TableFormat())
            warn(
                f"The new rows do not suit the format or partitioning of {quoted(shown(name))}, "
                f"so it is now a managed table in the default format. {failure}"
            )

    def _replace(self, name: Name, sql: str, kept: TableFormat) -> None:
        table, draft = self.spelled(name), self.spelled(beside(name, DRAFT))
        location = f" LOCATION {SPARK.render(s.text(kept.location))}" if kept.location else ""
        if kept.is_transactional:
            self._write(f"CREATE OR REPLACE TABLE {table}", kept.clauses + location, sql)
            return
        self.drop(beside(name, DRAFT))
        self._write(f"CREATE TABLE {draft}", kept.clauses, sql)
        self._swap(name)
        if location:  # The name reaches a whole copy while the files at its own location are overwritten.
            self.execute(f"CREATE TABLE {draft} LIKE {table}{location}")
            self.execute(f"INSERT OVERWRITE {draft} SELECT * FROM {table}")
            self._swap(name)

    def _write(self, command: str, clauses: str, sql: str) -> None:
        try:
            self.execute(f"{command} {clauses} AS {sql}")
        except Error as failure:
            if "DELTA_INVALID_CHARACTERS_IN_COLUMN_NAME" not in str(failure):
                raise
            self.execute(f"{command} {with_column_mapping(clauses)} AS {sql}")

    def _swap(self, name: Name) -> None:
        """Give the draft the table's name."""
        draft, backup = beside(name, DRAFT), beside(name, BACKUP)
        try:
            if self._exists(name):
                self.drop(backup)
                self._rename(name, backup)
            self._rename(draft, name)
        except BaseException:
            if self._exists(backup) and not self._exists(name):
                self._rename(backup, name)
            self.drop(draft)
            raise
        self.drop(backup)

    def _rename(self, old: Name, new: Name) -> None:
        # Apache Spark takes a catalog in the new name for part of its schema. Databricks needs it unless it is current.
        try:
            self.execute(f"ALTER TABLE {self.spelled(old)} RENAME TO {self.spelled(new[-2:])}")
        except Error:
            if len(new) < 3 or not self._exists(old):
                raise
            self.execute(f"ALTER TABLE {self.spelled(old)} RENAME TO {self.spelled(new)}")
        if has_moving_partitions(self, new):  # The catalog may have lost track of them.
            self.execute(f"MSCK REPAIR TABLE {self.spelled(new)} SYNC PARTITIONS")

    def drop(self, name: Name, kind: Kind = "TABLE") -> None:
        if kind == "TABLE" and not name[-1].endswith((DRAFT, BACKUP)):
            super().drop(beside(name, BACKUP))  # Left behind, it would be put back.
        super().drop(name, kind)

    def write_model(self, name: Name, rows: pd.DataFrame) -> None:
        kinds = {"VARCHAR": pa.string(), "DOUBLE": pa.float64()}
        schema = pa.schema({column: kinds[kind] for column, kind in layout.COLUMNS.items()})
        held = self._view(lambda: self._frame_of(rows, schema).coalesce(1))
        self.create("TABLE", name, s.select(s.STAR, source=held.named()))

    def hold(self, relation: Relation) -> Relation:
        with self._running(s.select(s.STAR, source=relation.named())) as sql:
            # A checkpoint, unlike a cache, never computes its rows again, which might give others.
            rows = self._session.sql(sql).localCheckpoint()
        # Spark Connect hands a checkpoint to the active session, which need not be this one.
        held = self._view(lambda: self._session.sql("SELECT * FROM {rows}", rows=rows))
        return relation.held_in(held.rows.name, *held.leases)

    def hold_frame(self, frame: pd.DataFrame) -> Relation:
        return self._view(lambda: self._frame_of(frame, None))

    def _frame_of(self, frame: pd.DataFrame, schema: pa.Schema | None) -> DataFrame:
        return self._session.createDataFrame(pa.Table.from_pandas(frame, schema, preserve_index=False))

    def _view(self, rows: Callable[[], DataFrame]) -> Relation:
        name = self.temporary_name()
        with self.explaining():
            rows().createTempView(name)
        lease = self.lease(name, lambda: self._session.catalog.dropTempView(name))
        return Relation(s.table(name), (), durable=False, leases=(lease,))
