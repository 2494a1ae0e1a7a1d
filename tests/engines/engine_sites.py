"""Each engine as its own users reach it, without sqlbayes: `put` makes a table, and `query` gives a frame."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

KINDS = {bool: "bool", int: "int", float: "float", str: "str"}
ARROW = {"bool": pa.bool_(), "int": pa.int64(), "float": pa.float64(), "str": pa.string()}


def table_of(columns):
    """The `types` and `rows` of a dict of lists, in which None is NULL and NaN stays NaN."""
    types = {n: next((KINDS[type(v)] for v in vs if v is not None), "str") for n, vs in columns.items()}
    return {"types": types, "rows": [list(row) for row in zip(*columns.values(), strict=True)]}


def arrow_of(columns):
    return pa.table(columns, pa.schema({n: ARROW[kind] for n, kind in table_of(columns)["types"].items()}))


def _create(name, columns, spellings):
    kinds = dict(zip(ARROW, spellings, strict=True))
    heading = (f'"{column}" {kinds[kind]}' for column, kind in table_of(columns)["types"].items())
    return f"CREATE TABLE {name} ({', '.join(heading)})"


class Site:
    def __init__(self, connection):
        self.connection = connection

    def run(self, sql):
        self.connection.execute(sql)

    def view(self, name, sql):
        self.run(f"DROP VIEW IF EXISTS {name}")
        self.run(f"CREATE VIEW {name} AS {sql}")

    def query(self, sql):
        cursor = self.connection.execute(sql)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


class DuckDBSite(Site):
    dialect = "duckdb"

    def put(self, name, columns):
        self.run(f"DROP TABLE IF EXISTS {name}")
        self.connection.from_arrow(arrow_of(columns)).create(name)
        return name


class PostgresSite(Site):
    dialect = "postgres"

    def put(self, name, columns):
        if self.connection.execute("SELECT to_regclass(%s)", [name]).fetchone()[0]:
            self.run(f"DROP TABLE {name} CASCADE")
        self.run(_create(name, columns, ("BOOLEAN", "BIGINT", "FLOAT8", "TEXT")))
        with self.connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
            for row in table_of(columns)["rows"]:
                copy.write_row(row)
        return name


class SparkSite(Site):
    dialect = "spark"

    def put(self, name, columns):
        self.connection.createDataFrame(arrow_of(columns)).coalesce(2).write.saveAsTable(name, mode="overwrite")
        return name

    def run(self, sql):
        self.connection.sql(sql)

    def query(self, sql):
        return self.connection.sql(sql).toArrow().to_pandas()


class SQLiteSite(Site):
    dialect = "sqlite"

    def put(self, name, columns):
        self.run(f"DROP TABLE IF EXISTS {name}")
        self.run(_create(name, columns, ("INTEGER", "INTEGER", "REAL", "TEXT")))
        holes = ", ".join("?" * len(columns))
        self.connection.executemany(f"INSERT INTO {name} VALUES ({holes})", table_of(columns)["rows"])
        return name


class ClickHouseSite(Site):
    dialect = "clickhouse"

    def put(self, name, columns):
        kinds = [f"Nullable({kind})" for kind in ("Bool", "Int64", "Float64", "String")]
        self.run(f"DROP TABLE IF EXISTS {name}")
        self.run(_create(name, columns, kinds) + " ENGINE = Memory")
        if rows := "\n".join(map(json.dumps, table_of(columns)["rows"])):
            self.run(f"INSERT INTO {name} SETTINGS precise_float_parsing = 1 FORMAT JSONCompactEachRow {rows}")
        return name

    def another_session(self):
        pytest.importorskip("chdb", "4", reason="an older chdb has one session at a time")
        return type(self.connection)()

    def run(self, sql):
        self.connection.query(sql.replace("CREATE SCHEMA", "CREATE DATABASE"))

    def query(self, sql):
        return self.connection.query(sql, "ArrowTable").to_pandas()


class EmulatedSite:
    def __init__(self, dialect, process):
        self.dialect, self._process, self._tables, self._views = dialect, process, {}, {}

    def put(self, name, columns):
        self._tables[name] = table_of(columns)
        return name

    def view(self, name, sql):
        """An emulator has only tables, so the view is a step around each query that names it."""
        self._views[name] = sql

    def query(self, sql):
        if steps := [f"{name} AS ({view})" for name, view in self._views.items() if name in sql.lower()]:
            sql = f"WITH {', '.join(steps)} SELECT * FROM (\n{sql}\n) AS result"
        tables = {name: table for name, table in self._tables.items() if name in sql.lower()}
        print(json.dumps({"tables": tables, "sql": sql}), file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return pd.DataFrame(answer["rows"], columns=answer["columns"])


@contextmanager
def local_site(dialect):
    """One of the engines that need no server."""
    if dialect == "duckdb":
        with duckdb.connect() as connection:
            yield DuckDBSite(connection)
    elif dialect == "sqlite":
        with closing(sqlite3.connect(":memory:")) as connection:
            yield SQLiteSite(connection)
    elif dialect == "clickhouse":
        from chdb.session import Session

        with closing(Session()) as session:
            session.query("SET default_table_engine = 'Memory'")  # The tests' own tables then need no key.
            yield ClickHouseSite(session)
    else:
        python = os.environ.get("SQLBAYES_EMULATORS_PYTHON", sys.executable)
        command = [python, Path(__file__).with_name("engine_emulators.py"), dialect]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            yield EmulatedSite(dialect, process)
