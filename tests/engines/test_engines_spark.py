"""What is Spark's own: its settings, its catalog, changes without transactions, Connect and executors."""

import subprocess
import sys
import traceback
from pathlib import Path

import pytest
from engine_cases import FEW, PAIRS, PLANS_LOOK_ALIKE, assert_same
from engine_servers import free_port

import sqlbayes

pytestmark = [PLANS_LOOK_ALIKE, pytest.mark.slow]
ON_EXECUTORS = """
import sqlbayes
from engine_servers import QUICK_START, spark_session

with spark_session("local-cluster[2,1,1024]", **QUICK_START) as session:
    rows = "SELECT id % 2 AS y, id % 2 * 4 + id % 4 DIV 2 * 2 + 1 AS x FROM RANGE(0, 400, 1, 4)"
    sqlbayes.connect(session).fit(rows, "y", kind="naive_bayes").predict("SELECT 3 AS x").to_table("scored")
    print(session.table("scored").first().log_odds)
"""


@pytest.fixture
def db(spark):
    with sqlbayes.connect(spark.connection) as db:
        yield db


@pytest.fixture
def engine(spark, monkeypatch):
    """The engine's module, made impatient."""
    from sqlbayes.engines import remote
    from sqlbayes.engines import spark as module

    monkeypatch.setattr(remote, "LOCK_SECONDS", 0)
    monkeypatch.setattr(module, "SWAP_SECONDS", 0)
    return module


@pytest.mark.filterwarnings("ignore:.*worse than its priors")
def test_through_spark_connect(spark, spark_port, here):
    url = f"sc://127.0.0.1:{spark_port}"
    with sqlbayes.connect(url), sqlbayes.connect(url) as db:  # The first is Spark's active session.
        model, expected = (each.fit("labelled", "y", name="remote", **FEW) for each in (db, here))
        assert_same(model.predict("fresh").df(), expected.predict("fresh").df())
        assert model.evaluate("fresh").metrics == pytest.approx(expected.evaluate("fresh").metrics)
        with pytest.raises(sqlbayes.Error, match="nonesuch"):
            db.fit("SELECT nonesuch", "y")


def test_a_token_never_shows(spark):
    for url in (f"sc://127.0.0.1:{free_port()}/;token=hunter2", "sc://127.0.0.1/x;token=hunter2"):
        with pytest.raises(sqlbayes.Error, match="Cannot connect") as caught:
            sqlbayes.connect(url)
        assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_on_separate_executors(spark):
    """Each class has the values 1 and 3, or 5 and 7, so at 3 the log odds are ((3 − 2)² − (3 − 6)²) / 2."""
    command = [sys.executable, "-c", ON_EXECUTORS]
    run = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
    assert float(run.stdout.split()[-1]) == pytest.approx(-4)


@pytest.mark.filterwarnings("ignore:.* that differ only by case")
def test_without_ansi_mode_and_with_collations(spark):
    session = spark.connection.newSession()
    session.conf.set("spark.sql.ansi.enabled", "false")
    before = dict(session.conf.getAll)
    rows = "SELECT y COLLATE UTF8_LCASE AS y, c COLLATE UTF8_LCASE AS c, d FROM VALUES ('a', 'u', 1e-7D), ('A', 'U', 0.5D) t(y, c, d)"  # noqa: E501
    with sqlbayes.connect(session) as db:
        model = db.fit(rows, "y", types={"d": "categorical"})
        assert set(model.parameters().level.dropna()) == {"u", "U", "1e-07", "0.5"}
        assert list(model.predict(rows).df().confidence) == pytest.approx([0.8, 0.8])
    assert dict(session.conf.getAll) == before
    assert not session.sql("SHOW VIEWS").where("isTemporary").collect()


@pytest.mark.filterwarnings("ignore:The target 'y' has classes that differ only by case")
def test_names(db):
    with pytest.raises(sqlbayes.Error, match="Use only A to Z"):
        db.fit(PAIRS, "y", name='"my model"')
    db.fit(PAIRS, "y", name="Mixed")
    assert db.model("MIXED").classes == ["a", "b"]
    assert list(db.fit("SELECT * FROM VALUES ('a', 1), ('A', 2) t(y, x)", "y").predict("SELECT 1 x").df())[-2:] == [
        "p_A",
        "p_a_2",
    ]


def test_a_class_is_not_taken_for_a_variable(spark, db):
    rows = spark.put("dollars", {"y": ["${env:HOME}", "b"], "c": ["u", "v"]})
    found = db.fit(rows, "y").predict("SELECT 'u' AS c").df()
    assert (found.prediction[0], found["p__{env:HOME}"][0]) == ("${env:HOME}", pytest.approx(2 / 3))


def test_a_failed_write_leaves_the_old_table(spark, db):
    model = db.fit("labelled", "y", features=["z"])
    model.predict("SELECT 1 AS z").to_table("kept")
    with pytest.raises(sqlbayes.Error, match="disk on fire"):
        model.predict("SELECT CAST(RAISE_ERROR('disk on fire') AS INT) AS z").to_table("kept", replace=True)
    assert list(spark.query("SELECT z FROM kept").z) == [1]
    assert list(spark.query("SHOW TABLES LIKE 'kept*'").tableName) == ["kept"]


def test_a_job_that_was_killed_in_the_middle_of_a_swap(spark, db, engine):
    model = db.fit(PAIRS, "y", name="swapped")
    spark.run(f"CREATE VIEW swapped{engine.LOCK} AS SELECT 1 AS held")
    spark.run(f"CREATE TABLE swapped{engine.DRAFT} AS SELECT * FROM swapped")
    spark.run(f"ALTER TABLE swapped RENAME TO swapped{engine.BACKUP}")
    with pytest.warns(sqlbayes.DataWarning, match="back as it was"):
        assert db.model("swapped").classes == ["a", "b"]
    with pytest.raises(sqlbayes.Error, match="remove its lock") as caught:
        model.update(PAIRS)
    spark.run(str(caught.value).rpartition(": ")[2])
    assert model.update(PAIRS).version == 1


@pytest.mark.parametrize("external", [False, True])
@pytest.mark.parametrize("form", ["USING orc\nPARTITIONED BY (c)", "USING orc"])
def test_a_replaced_table_keeps_its_format_partitioning_and_location(spark, db, tmp_path, form, external):
    name, location = f"stored_{external:d}_{len(form)}", f"LOCATION '{tmp_path}/files'" if external else ""
    spark.run(f"CREATE TABLE {name} {form} {location} AS SELECT 1 AS old, 'gone' AS c")
    db.fit(PAIRS, "y").predict("SELECT 'u' AS c UNION ALL SELECT 'v'").to_table(name, replace=True)
    assert list(spark.query(f"SELECT prediction FROM {name} ORDER BY c").prediction) == ["a", "b"]
    assert form in spark.query(f"SHOW CREATE TABLE {name}").iloc[0, 0]
    if external:
        assert sorted(spark.query(f"SELECT c FROM orc.`{tmp_path}/files`").c) == ["u", "v"]
    assert len(spark.query(f"SHOW TABLES LIKE '{name}*'")) == 1


def test_rows_that_lack_the_partitions_column_replace_with_a_warning(spark, db):
    spark.run("CREATE TABLE by_day USING parquet PARTITIONED BY (day) AS SELECT 1 AS old, 2 AS day")
    with pytest.warns(sqlbayes.DataWarning, match="do not suit the format or partitioning"):
        db.fit(PAIRS, "y").predict("SELECT 'v' AS c").to_table("by_day", replace=True)
    assert list(spark.query("SELECT prediction FROM by_day").prediction) == ["b"]


def test_a_catalog_without_views(spark, db, tmp_path):
    spark.connection._jvm.System.setProperty("derby.stream.error.file", str(tmp_path / "derby.log"))
    catalog = "org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog"
    for key, value in {"": catalog, ".url": "jdbc:derby:memory:plain;create=true"}.items():
        spark.connection.conf.set(f"spark.sql.catalog.plain{key}", value)
    spark.run("CREATE SCHEMA plain.ML")
    db.fit(PAIRS, "y").predict("SELECT 'v' AS c").to_table("plain.ML.SCORED")
    assert list(spark.query("SELECT * FROM plain.ML.SCORED").prediction) == ["b"]
    assert list(spark.query("SHOW TABLES IN plain.ML").tableName) == ["SCORED"]


def test_a_table_with_a_history_is_never_dropped(spark, db, monkeypatch):
    """Parquet stands in for Delta, and really refuses CREATE OR REPLACE TABLE with an AnalysisException."""
    monkeypatch.setattr("sqlbayes.engines.spark._TRANSACTIONAL", ("parquet",))
    spark.run("CREATE TABLE versioned USING parquet AS SELECT 1 AS old")
    with pytest.raises(sqlbayes.Error, match="Spark says"):
        db.fit(PAIRS, "y").predict("SELECT 'v' AS c").to_table("versioned", replace=True)
    assert list(spark.query("SELECT * FROM versioned").old) == [1]


def test_a_list_of_views_may_have_more_columns_as_on_databricks(spark, db, monkeypatch):
    db.fit(PAIRS, "y", name="bricks").predict(PAIRS).to_view("of_bricks")
    rows = db._engine._rows

    def wider(sql):
        return [(*row, False) for row in rows(sql)] if sql.startswith("SHOW VIEWS") else rows(sql)

    monkeypatch.setattr(db._engine, "_rows", wider)
    with pytest.raises(sqlbayes.Error, match="of_bricks"):
        db.fit(PAIRS, "c", name="bricks", replace=True)
