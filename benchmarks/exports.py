"""Exported training and scoring, against a connected fit and an export with its parameters written in."""

from collections.abc import Iterator
from typing import Any

import data
import duckdb
import numpy as np
from bench import Bench
from harness import Comparison, Settings, agreement, timed
from warehouses import CHECKED_ROWS, postgres_table

import sqlbayes

ROWS, POSTGRES_ROWS, PILOT_ROWS = 1_000_000, 300_000, 20_000


def exports(settings: Settings) -> Iterator[Comparison]:
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE t AS {data.table(settings.rows(ROWS))}")
        yield from _compared(settings, connection, "duckdb", "DuckDB")


def exports_on_postgres(settings: Settings) -> Iterator[Comparison]:
    with postgres_table(data.table(settings.rows(POSTGRES_ROWS))) as connection:
        connection.execute("SET jit = off")
        yield from _compared(settings, connection, "postgres", "PostgreSQL")


def many_levels(settings: Settings) -> Iterator[Comparison]:
    levels = settings.rows(500_000)
    rows = f"SELECT id, 'k' || HASH(id) % 2 AS y, 'v' || id % {levels} AS c0 FROM RANGE({3 * levels}) AS r(id)"
    bench = Bench(settings, rows)
    model = bench.fit()
    export, fit = timed(settings, lambda: model.export("t", dialect="postgres"), bench.fit)
    yield Comparison("`export` of 500,000 levels", export, "their `fit`", fit)


def _compared(settings: Settings, connection: Any, dialect: str, title: str) -> Iterator[Comparison]:
    def store(name: str, query: str) -> None:
        connection.execute(f"DROP TABLE IF EXISTS {name}")
        connection.execute(f"CREATE TABLE {name} AS {query}")

    def confidences(name: str) -> np.ndarray:
        return np.array(
            connection.execute(f"SELECT confidence FROM {name} WHERE id < {CHECKED_ROWS} ORDER BY id").fetchall()
        )

    # The pilot is fitted elsewhere, so its queries do not know the types of the table's columns.
    pilot = sqlbayes.connect().fit(data.table(PILOT_ROWS), "y", exclude=["id"])
    training, db = pilot.export_fit("t", dialect=dialect), sqlbayes.connect(connection)
    ours, theirs = timed(
        settings,
        lambda: store("exported", training),
        lambda: db.fit("t", "y", exclude=["id"], kind="naive_bayes", name="connected", replace=True),
    )
    connection.execute("ANALYZE exported")
    model = db.model("connected")
    written = model.export("t", dialect=dialect, keep=["id"])
    reading = model.export("t", dialect=dialect, keep=["id"], model_table="exported")
    read, written_in = timed(settings, lambda: store("by_table", reading), lambda: store("written_in", written))
    difference = agreement(confidences("by_table"), confidences("written_in"))
    yield Comparison(f"{title}: `export_fit`", ours, "a connected `fit`", theirs, difference)
    yield Comparison(f"{title}: scoring from `model_table`", read, "written in", written_in, difference)
