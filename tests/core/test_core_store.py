"""Models as tables: naming, macros, transactions, damage, changes and the frozen format."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from pytest import approx
from textbook import predicted

import sqlbayes

FROZEN = Path(__file__).parent / "format_1"


def catalog(con):
    tables = con.sql("SELECT name FROM (SHOW ALL TABLES)").fetchall()
    return sorted(tables + con.sql("SELECT function_name FROM duckdb_functions() WHERE NOT internal").fetchall())


@pytest.mark.parametrize("name", ["naive_bayes", "calibrated", "lda", "qda", "logistic", "scorecard"])
def test_format_1_opens_and_scores_the_same(db, con, name):
    rows, expected = FROZEN / "rows.parquet", pd.read_csv(FROZEN / "expected.csv").filter(like=name + "_")
    assert predicted(db.load(FROZEN / f"{name}.parquet"), rows) == approx(expected.to_numpy(), abs=1e-12)
    con.read_parquet(str(FROZEN / f"{name}.parquet")).create("copied")
    assert predicted(db.model("copied"), rows) == approx(expected.to_numpy(), abs=1e-12)


def test_saving_what_was_loaded_keeps_every_row(db, con, tmp_path):
    for path in FROZEN.glob("*.parquet"):
        if path.stem != "rows":
            db.load(path).save(tmp_path / "again.parquet")
            assert set(con.read_parquet(str(tmp_path / "again.parquet")).fetchall()) == set(
                con.read_parquet(str(path)).fetchall()
            )


def test_a_model_and_its_macro_come_and_go_together(db, con, weather):
    db.fit(con.table(weather).df(), "y", name='ml."My model"')
    assert catalog(con) == [("My model",), ("My model_predict",), ("weather",)]
    assert db.models().iloc[0].to_dict().items() >= {"name": 'ml."My model"', "rows": 7, "classes": 2}.items()
    db.drop(db.models().name[0])
    assert catalog(con) == [("weather",)]


def test_a_macro_of_someone_else_is_left_alone(db, con, weather):
    con.execute("CREATE MACRO m_predict(x) AS TABLE SELECT x AS mine")
    with pytest.warns(sqlbayes.DataWarning, match="m_predict"):
        db.fit(weather, "y", name="m")
    db.drop("m")
    assert con.sql("FROM m_predict(1)").fetchall() == [(1,)]


def test_the_macro_works_read_only_renamed_and_attached(tmp_path, con, weather):
    with sqlbayes.connect(tmp_path / "shop.duckdb") as db:
        db.fit(con.table(weather).df().rename(columns={"sky": "source"}), "y", name="m")
    call, expected = "SELECT p_walk FROM {}m_predict('SELECT ''sun'' AS source'{})", [(approx(32 / 39),)]
    con.execute(f"ATTACH '{tmp_path / 'shop.duckdb'}' (READ_ONLY)")
    assert con.sql(call.format("shop.", "")).fetchall() == expected
    con.execute(f"DETACH shop; ATTACH '{tmp_path / 'shop.duckdb'}' AS other (READ_ONLY)")
    assert con.sql(call.format("other.", ", model := 'other.m'")).fetchall() == expected
    con.execute("DETACH other")
    with duckdb.connect((tmp_path / "shop.duckdb").rename(tmp_path / "copy.duckdb"), read_only=True) as dashboard:
        assert dashboard.sql(call.format("", "")).fetchall() == expected


def test_a_change_goes_to_the_table_that_the_name_reaches(db, con, weather):
    db.fit(weather, "y", name="ml.m")
    con.execute("CREATE TEMP TABLE copied AS FROM ml.m; SET search_path = 'main,ml'")
    for name in ("copied", "m"):
        db.model(name).update(weather)
    assert db.models().version.tolist() == [1, 1]
    assert con.sql("SELECT count(*) FROM duckdb_tables()").fetchall() == [(3,)]


def test_the_callers_transaction_decides(db, con, weather):
    con.execute("BEGIN")
    db.fit(weather, "y", name="m").update(weather).predict(weather).to_table("scored")
    con.execute("ROLLBACK")
    assert catalog(con) == [("weather",)]


def test_read_only_refuses_lasting_changes(con, weather):
    db = sqlbayes.connect(con, read_only=True)
    with pytest.raises(sqlbayes.Error, match="read-only"):
        db.fit(weather, "y", name="m")
    with pytest.raises(sqlbayes.Error, match="read-only"):
        db.fit(weather, "y").predict(weather).to_table("scored")


def test_closing_leaves_no_litter_and_ends_the_results(con, weather):
    with sqlbayes.connect(con) as db:
        judged = db.cross_validate(con.table(weather).df(), "y", folds=3)
    assert catalog(con) == [("weather",)]
    with pytest.raises(sqlbayes.Error, match="closed"):
        judged.predictions.df()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ("UPDATE m SET value = 9 WHERE statistic = 'count' AND level = 'sun'", "damaged"),
        ("UPDATE m SET text = 'INTEGER); DROP TABLE weather; --' WHERE statistic = 'target'", "damaged"),
        ("DELETE FROM m WHERE level = 'fog'", "damaged"),
        ("DELETE FROM m", "damaged"),
        ("INSERT INTO m FROM m", "damaged"),
        ("UPDATE m SET value = 2 WHERE statistic = 'format'", "Upgrade"),
    ],
)
def test_a_damaged_model_is_refused_and_can_be_replaced(db, con, weather, edit, cause):
    model = db.fit(weather, "y", name="m")
    con.execute(edit)
    for use in (lambda: db.model("m"), lambda: model.predict(weather)):
        with pytest.raises(sqlbayes.Error, match=f"'m'.*{cause}"):
            use()
    with pytest.raises(duckdb.Error, match="'m'"):
        con.sql("SELECT count(*) FROM m_predict('weather')").fetchall()
    assert db.fit(weather, "y", name="m", replace=True).version == 0


def test_a_truncated_file_is_refused(db, tmp_path):
    (tmp_path / "cut.parquet").write_bytes((FROZEN / "lda.parquet").read_bytes()[:900])
    with pytest.raises(sqlbayes.Error, match=r"cut\.parquet"):
        db.load(tmp_path / "cut.parquet")
    with pytest.raises(sqlbayes.Error, match="not a model"):
        db.load(FROZEN / "rows.parquet")


def test_concurrent_updates_all_count_and_a_batch_counts_once(db, con, weather):
    db.fit(weather, "y", name="m")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda batch: sqlbayes.connect(con.cursor()).model("m").update(weather, batch=batch), "abca"))
    assert db.models().iloc[0][["rows", "version"]].tolist() == [28, 3]


@pytest.mark.parametrize("rows", ["'walk' AS y, 'fog' AS sky", "'swim' AS y, 'sun' AS sky", "'walk' AS y, NULL AS sky"])
def test_what_was_never_learned_cannot_be_forgotten(db, weather, rows):
    with pytest.raises(sqlbayes.Error, match="forget"):
        db.fit(weather, "y", name="m").forget(f"SELECT {rows}")
    assert db.model("m").version == 0


def test_forgetting_an_outlier_warns_of_lost_precision(db, make):
    model = db.fit(make("t(y, x)", "('a',1::DOUBLE), ('a',2), ('a',1e9), ('b',3), ('b',5)"), "y")
    with pytest.warns(sqlbayes.DataWarning, match="precision.*'x'"):
        model.forget("SELECT 'a' AS y, 1e9 AS x")


def test_an_update_matches_levels_by_value(db, make):
    model = db.fit(make("t(y, x)", "('1','Yes'), ('2','No')"), "y").update("SELECT 1.0 AS y, true AS x")
    assert model.classes == ["1", "2"]
    assert predicted(model, "SELECT 'Yes' AS x")[0, 0] == approx(9 / 11)


def test_a_calibration_outlasts_an_update_but_takes_no_new_class(db, weather):
    model = db.fit("SELECT weather.* FROM weather, range(5)", "y", calibrate=True)
    before = model.parameters().query("parameter == 'temperature'").value.item()
    assert model.update(weather).parameters().query("parameter == 'temperature'").value.item() == before
    with pytest.raises(sqlbayes.Error, match="swim"):
        model.update("SELECT 'swim' AS y, 'sun' AS sky")
    with pytest.raises(sqlbayes.Error, match="calibrat"):
        db.merge([model, model])


def test_merge_names_what_differs(db, weather):
    with pytest.raises(sqlbayes.Error, match="smoothing"):
        db.merge([db.fit(weather, "y"), db.fit(weather, "y", smoothing=2)])
    binned = (
        db.fit(f"SELECT i % 2 AS y, i * {k} AS x FROM range(20) AS r(i)", "y", types={"x": "binned"}) for k in (1, 2)
    )
    with pytest.raises(sqlbayes.Error, match="edges of 'x'"):
        db.merge(list(binned))
