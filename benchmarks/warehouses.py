"""The workloads on PostgreSQL, ClickHouse and Spark, each started for it on this machine."""

import io
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import data
import duckdb
import numpy as np
import pandas as pd
import peers
from bench import COSTS
from harness import Comparison, Settings, agreement, timed
from pyarrow import csv

import sqlbayes

sys.path.append(str(Path(__file__).parents[1] / "tests" / "engines"))
from engine_servers import postgres_server, spark_session

CHECKED_ROWS = 1_000
SMOOTHING = 1e-9  # MLlib smooths one-hot columns as one block, so the two sides agree only near zero.


@contextmanager
def postgres_table(query: str) -> Iterator[Any]:
    """A connection to a new server, whose table `t` has the rows of this DuckDB query."""
    import psycopg

    with postgres_server() as url, psycopg.connect(url, autocommit=True) as connection:
        rows = duckdb.sql(query)
        types = (str(kind).replace("DOUBLE", "FLOAT8") for kind in rows.types)
        connection.execute(f"CREATE TABLE t ({', '.join(map(' '.join, zip(rows.columns, types, strict=True)))})")
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            rows.write_csv(file.name)
            with connection.cursor().copy("COPY t FROM STDIN (FORMAT CSV, HEADER)") as copy:
                copy.write(Path(file.name).read_bytes())
        connection.execute("VACUUM ANALYZE t")
        yield connection


def copied_out(connection: Any, where: str = "") -> pd.DataFrame:
    """The rows of `t`, by COPY into Arrow's reader, which is far faster than a cursor."""
    text = io.BytesIO()
    with connection.cursor().copy(f"COPY (SELECT * FROM t {where}) TO STDOUT (FORMAT CSV, HEADER)") as copy:
        text.writelines(copy)
    text.seek(0)
    return csv.read_csv(text).to_pandas()


def postgres(settings: Settings) -> Iterator[Comparison]:
    with postgres_table(data.table(settings.rows(1_000_000))) as connection:
        fetch = partial(copied_out, connection)
        yield _beside_fetching(settings, sqlbayes.connect(connection), fetch, "PostgreSQL", "COPY out")


def one_key(settings: Settings) -> Iterator[Comparison]:
    with postgres_table(data.table(settings.rows(300_000))) as connection:
        connection.execute("CREATE UNIQUE INDEX ON t (id)")
        connection.execute(COSTS)
        model = sqlbayes.connect(connection).fit("t", "y", exclude=["id"], name="m")
        model.predict("t", keep=["id"], costs="costs").to_view("decisions")

        def read(query: str) -> Callable[[], object]:
            return lambda: connection.execute(query, prepare=False).fetchall()

        one, every = timed(
            settings,
            read("SELECT action, expected_cost FROM decisions WHERE id = 7"),
            read("SELECT action, SUM(expected_cost) FROM decisions GROUP BY action"),
        )
        yield Comparison("PostgreSQL: one key through a view with costs", one, "all 300,000 rows", every)


def clickhouse(settings: Settings) -> Iterator[Comparison]:
    from chdb.session import Session

    with tempfile.TemporaryDirectory() as folder, Session(f"{folder}/house") as session:
        duckdb.sql(data.table(settings.rows(5_000_000))).write_parquet(f"{folder}/t.parquet")
        session.query(f"CREATE TABLE t ENGINE = MergeTree ORDER BY tuple() AS SELECT * FROM file('{folder}/t.parquet')")

        def fetch(where: str) -> pd.DataFrame:
            return session.query(f"SELECT * FROM t {where}", "ArrowTable").to_pandas()

        yield _beside_fetching(settings, sqlbayes.connect(session), fetch, "ClickHouse", "Arrow out")


def _beside_fetching(
    settings: Settings, db: sqlbayes.Database, fetch: Callable[[str], pd.DataFrame], engine: str, way: str
) -> Comparison:
    """A fit of the table `t` in the engine, beside fetching its rows and fitting scikit-learn."""
    made: dict[str, Any] = {}
    ours, theirs = timed(
        settings,
        lambda: made.update(ours=db.fit("t", "y", exclude=["id"], kind="naive_bayes")),
        lambda: made.update(peer=peers.FrameNB(fetch(""))),
    )
    first = f"WHERE id < {CHECKED_ROWS}"
    scored = made["ours"].predict(f"SELECT * FROM t {first}", keep=["id"]).df()
    difference = agreement(_probabilities(scored), made["peer"].predict(fetch(f"{first} ORDER BY id")))
    return Comparison(f"{engine}: `fit`", ours, f"{way}, scikit-learn", theirs, difference)


def spark(settings: Settings) -> Iterator[Comparison]:
    with (
        spark_session("local[*]", **{"spark.driver.memory": "6g"}) as session,
        tempfile.TemporaryDirectory() as folder,
    ):
        duckdb.sql(data.table(settings.rows(2_000_000))).write_parquet(f"{folder}/t.parquet")
        session.read.parquet(f"{folder}/t.parquet").write.saveAsTable("t")
        db = sqlbayes.connect(session)

        def in_sql() -> None:
            model = db.fit("t", "y", exclude=["id"], kind="naive_bayes", smoothing=SMOOTHING)
            model.predict("t", keep=["id"]).to_table("ours", replace=True)

        def by_mllib() -> None:
            _mllib_scores(session.table("t")).write.saveAsTable("theirs", mode="overwrite")

        ours, theirs = timed(settings, in_sql, by_mllib)
        sides = (session.table(name).where(f"id < {CHECKED_ROWS}").toArrow() for name in ("ours", "theirs"))
        difference = agreement(*(_probabilities(side.to_pandas()) for side in sides))
        yield Comparison("Spark: `fit`, and score to a table", ours, "MLlib", theirs, difference)


def _mllib_scores(rows: Any) -> Any:
    """MLlib's NaiveBayes takes one type of column, so the posteriors of two are multiplied."""
    from pyspark.ml import Pipeline, feature
    from pyspark.ml.classification import NaiveBayes
    from pyspark.ml.functions import vector_to_array

    levelled, numeric = ([name for name in rows.columns if name[0] == first] for first in "cx")
    codes, flags = ([f"{name}_{role}" for name in levelled] for role in ("code", "flags"))
    unused = {"predictionCol": "", "rawPredictionCol": "", "smoothing": SMOOTHING}
    stages = [
        feature.StringIndexer(inputCols=["y", *levelled], outputCols=["label", *codes], stringOrderType="alphabetAsc"),
        feature.OneHotEncoder(inputCols=codes, outputCols=flags, dropLast=False),
        feature.VectorAssembler(inputCols=flags, outputCol="levels"),
        feature.VectorAssembler(inputCols=numeric, outputCol="numbers"),
        NaiveBayes(featuresCol="levels", probabilityCol="by_levels", **unused),
        NaiveBayes(featuresCol="numbers", probabilityCol="by_numbers", modelType="gaussian", **unused),
    ]
    model = Pipeline(stages=stages).fit(rows)
    priors = np.exp(model.stages[-1].pi.toArray()).tolist()
    both = model.transform(rows).select("id", *(vector_to_array(n).alias(n) for n in ("by_levels", "by_numbers")))
    odds = [both["by_levels"][k] * both["by_numbers"][k] / prior for k, prior in enumerate(priors)]
    return both.select("id", *((value / sum(odds)).alias(f"p_{k}") for k, value in enumerate(odds)))


def _probabilities(scored: pd.DataFrame) -> np.ndarray:
    return scored.sort_values("id").filter(regex="^p_").to_numpy()
