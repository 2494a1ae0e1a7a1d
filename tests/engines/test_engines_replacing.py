"""A result replaces what its name reaches, where that is, and never what it reads."""

import duckdb
import pytest
from engine_cases import PAIRS

import sqlbayes

PRICES = {"action": ["go"], "actual": ["*"], "cost": [1.0]}


@pytest.fixture(scope="module")
def layered(site, there):
    """A model, beside two tables that each have two layers of views."""
    site.run("CREATE SCHEMA layers")
    for name, columns in {"rows_0": {"c": ["u", "v"]}, "costs_0": PRICES}.items():
        site.put(name, columns)
    for name in ("rows", "costs"):
        site.run(f"CREATE VIEW layers.{name}_1 AS WITH spare AS (SELECT * FROM {name}_0) SELECT * FROM spare")
        site.run(f"CREATE VIEW {name}_2 AS SELECT * FROM layers.{name}_1")
    yield there.fit(PAIRS, "y")
    # The engine outlives this fixture, which a worker may set up again.
    site.run("DROP DATABASE layers" if site.dialect == "clickhouse" else "DROP SCHEMA layers CASCADE")
    for view in ("rows_2", "costs_2"):
        site.run(f"DROP VIEW IF EXISTS {view}")


@pytest.mark.parametrize("source", ["rows_2", "SELECT c FROM rows_2 AS rows_0"])
def test_what_is_behind_views_is_never_replaced(site, layered, source):
    result = layered.predict(source, costs="costs_2", keep=[])
    home = {"duckdb": "main", "postgres": "public", "spark": "default", "clickhouse": "default"}[site.dialect]
    for table in ("rows_0", f"{home}.{'rows_0' if site.dialect == 'clickhouse' else 'ROWS_0'}", "costs_0"):
        with pytest.raises(sqlbayes.Error, match="is an input of this result"):
            result.to_table(table, replace=True)
    for view in ("layers.rows_1", "rows_2", "layers.costs_1"):
        with pytest.raises(sqlbayes.Error, match="is an input of this result"):
            result.to_view(view, replace=True)
    assert sorted(site.query("SELECT * FROM rows_2").c) == ["u", "v"]


@pytest.mark.slow
def test_a_table_that_only_shares_a_name_or_that_the_query_names_is_replaced(site, layered):
    for name in ("spare", "c", "layers.rows_2"):
        layered.predict("rows_2").to_table(site.put(name, {"old": [1]}), replace=True)
        assert sorted(site.query(f"SELECT * FROM {name}").prediction) == ["a", "b"]
    layered.predict("SELECT c FROM spare WHERE c = 'v'").to_table("spare", replace=True)
    assert list(site.query("SELECT * FROM spare").prediction) == ["b"]


@pytest.mark.parametrize("source", ["SELECT c FROM rows_2", "SELECT 'u' AS c FROM costs_0"])
def test_a_cost_table_that_a_query_names_is_never_replaced(layered, source):
    with pytest.raises(sqlbayes.Error, match="is an input of this result"):
        layered.predict(source, costs="SELECT * FROM costs_0").to_table("costs_0", replace=True)


def test_a_replaced_view_keeps_its_comment(site, layered):
    commenting, comment = {
        "duckdb": ("COMMENT ON VIEW noted IS 'calls'", "SELECT comment FROM duckdb_views() WHERE view_name = 'noted'"),
        "postgres": ("COMMENT ON VIEW noted IS 'calls'", "SELECT obj_description('noted'::REGCLASS)"),
        "spark": ("ALTER VIEW noted SET TBLPROPERTIES (note = 'calls')", "SHOW TBLPROPERTIES noted (note)"),
        "clickhouse": (
            "ALTER TABLE noted MODIFY COMMENT 'calls'",
            "SELECT comment FROM system.tables WHERE name = 'noted'",
        ),
    }[site.dialect]
    layered.predict("rows_0").to_view("noted")
    site.run(commenting)
    layered.predict("rows_0", keep=[]).to_view("noted", replace=True)
    assert site.query(comment).iloc[0, -1] == "calls"
    assert "c" not in site.query("SELECT * FROM noted")
    site.run("DROP VIEW noted")


def test_the_source_of_cross_validated_predictions_is_never_replaced(con, db):
    con.execute("CREATE TABLE t AS SELECT i // 20 AS y, i // 3 AS x FROM range(40) AS r(i); CREATE VIEW v AS FROM t")
    with pytest.raises(sqlbayes.Error, match="is an input of this result"):
        db.cross_validate("v", "y", folds=2).predictions.to_table("t", replace=True)


@pytest.mark.parametrize(
    "behind", ["query_table('days')", "query('FROM days')", "all_days()", "(PIVOT days ON line IN (0))"]
)
def test_duckdbs_own_ways_to_read_a_table(con, model, behind):
    con.execute(f"CREATE MACRO all_days() AS TABLE FROM days; CREATE VIEW v AS FROM {behind}")
    for source in ("v", con.table("v")):
        with pytest.raises(sqlbayes.Error, match="is an input of this result"):
            model.predict(source).to_table("days", replace=True)


@pytest.mark.parametrize("reading", ["'{}/days.csv'", "read_csv('{}/*.csv')"])
def test_a_file_behind_views_is_never_overwritten(con, model, tmp_path, reading):
    (tmp_path / "days.csv").write_text("id,sky\n1,sun\n")
    con.execute(f"CREATE VIEW filed AS FROM {reading.format(tmp_path)}; CREATE VIEW v AS FROM filed")
    with pytest.raises(sqlbayes.Error, match="never overwritten"):
        model.predict("v").to_file(tmp_path / "days.csv")
    assert (tmp_path / "days.csv").read_text() == "id,sky\n1,sun\n"


@pytest.mark.parametrize("reader", ["query", "glob", "nested query", "relation", "other connection", "costs"])
def test_a_file_that_a_query_or_a_relation_reads_is_never_overwritten(con, model, tmp_path, reader):
    (path := tmp_path / "days.csv").write_text(content := "sky,action,actual,cost\nsun,go,*,1\n")
    other = duckdb.connect()
    source = {
        "query": f"SELECT sky FROM '{path}'",
        "glob": f"SELECT sky FROM read_csv(['{tmp_path}/*.csv'])",
        "nested query": f"FROM query('FROM ''{path}'' SELECT sky')",
        "relation": con.read_csv(str(path)).select("sky"),
        "other connection": other.read_csv(str(path)).select("sky"),
        "costs": "days",
    }[reader]
    costs = con.read_csv(str(path)).select("action, actual, cost") if reader == "costs" else None
    with pytest.raises(sqlbayes.Error, match="never overwritten"):
        model.predict(source, costs=costs).to_file(path)
    assert path.read_text() == content


def test_a_search_path_into_an_attached_database(con, db, weather):
    def places():
        tables = "SELECT database_name, schema_name, table_name FROM duckdb_tables()"
        macros = "SELECT database_name, schema_name, function_name FROM duckdb_functions() WHERE NOT internal"
        return sorted(con.execute(f"{tables} UNION ALL {macros}").fetchall())

    con.execute("ATTACH ':memory:' AS far; CREATE SCHEMA far.ml; CREATE SCHEMA late")
    con.execute("CREATE TABLE far.ml.scored AS SELECT 1 AS old; CREATE TABLE late.scored AS SELECT 1 AS old")
    db.fit(weather, "y", name="far.ml.m")
    con.execute("SET search_path = 'main,far.ml,late'")
    before = places()
    for name in ("m", "ml.m"):
        db.fit(weather, "y", name=name, replace=True, smoothing=0.5).predict(weather).to_table("scored", replace=True)
    assert places() == before
    assert con.execute("SELECT (SELECT count(*) FROM far.ml.scored), old FROM late.scored").fetchall() == [(7, 1)]
    sunny = con.execute("SELECT p_walk FROM m_predict('weather') WHERE sky = 'sun'").fetchall()[0][0]
    assert sunny == pytest.approx(4 * 3.5 / 5.5 / (4 * 3.5 / 5.5 + 3 * 0.5 / 4.5))

    db.drop("m")
    db.fit(weather, "y", name="ml.m")
    assert places() == before


@pytest.mark.parametrize("site", ["postgres"], indirect=True)
class TestPostgres:
    def test_a_later_schema_of_the_search_path(self, site, there):
        site.run("CREATE SCHEMA late; CREATE TABLE late.moved AS SELECT 1 AS old; CREATE VIEW late.shown AS SELECT 1")
        there.fit(PAIRS, "y", name="late.resident")
        with site.connection.transaction(force_rollback=True):
            site.run("SET LOCAL search_path = public, late")
            result = there.fit(PAIRS, "y", name="resident", replace=True).predict(PAIRS)
            for _ in ("with other columns", "with the same"):
                result.to_table("moved", replace=True)
                result.to_view("shown", replace=True)
            named = "SELECT relnamespace::REGNAMESPACE AS home FROM pg_class WHERE relname ~ '^(moved|shown|resident)$'"
            assert list(site.query(named).home) == ["late"] * 3
            assert len(site.query("SELECT prediction FROM late.moved UNION ALL SELECT prediction FROM late.shown")) == 4

    def test_materialized_views(self, site, there, layered):
        site.run("CREATE MATERIALIZED VIEW frozen AS SELECT * FROM rows_2; CREATE MATERIALIZED VIEW older AS SELECT 1")
        with pytest.raises(sqlbayes.Error, match="is an input of this result"):
            layered.predict("frozen").to_table("rows_0", replace=True)
        layered.predict("frozen").to_view("older", replace=True)
        assert sorted(site.query("SELECT * FROM older").prediction) == ["a", "b"]
        there.fit(PAIRS, "y", name="original")
        site.run("CREATE MATERIALIZED VIEW snapshot AS SELECT * FROM original")
        there.drop("snapshot")
        assert site.query("SELECT to_regclass('snapshot') AS found").found[0] is None

    def test_partitions(self, site, layered):
        site.run("CREATE TABLE whole (c TEXT) PARTITION BY LIST (c); CREATE TABLE slice PARTITION OF whole DEFAULT")
        for source, name in (("whole", "slice"), ("slice", "whole")):
            with pytest.raises(sqlbayes.Error, match="is an input of this result"):
                layered.predict(source).to_table(name, replace=True)

    @pytest.mark.parametrize("keep", [None, ["id"]], ids=["same columns", "other columns"])
    @pytest.mark.parametrize("kind", ["view", "table"])
    def test_row_level_security_survives_a_replace(self, site, there, kind, keep):
        with site.connection.transaction(force_rollback=True):
            site.run("CREATE ROLE clerk; CREATE TABLE secured AS SELECT id, 'u' AS c FROM generate_series(1, 80) AS id")
            model = there.fit(PAIRS, "y")
            getattr(model.predict("secured"), f"to_{kind}")("for_clerk")
            guarded = "secured" if kind == "view" else "for_clerk"
            site.run(f"ALTER TABLE {guarded} ENABLE ROW LEVEL SECURITY; GRANT SELECT ON secured, for_clerk TO clerk")
            site.run(f"CREATE POLICY few ON {guarded} TO clerk USING (id <= 10)")
            site.run(f"CREATE POLICY nothing ON {guarded} USING (FALSE)")
            if kind == "view":
                site.run("ALTER VIEW for_clerk SET (security_invoker)")
            getattr(model.predict("secured", keep=keep), f"to_{kind}")("for_clerk", replace=True)
            if kind == "table":
                with pytest.raises(sqlbayes.Error, match=r"was not replaced.*CREATE POLICY few"):
                    model.predict("secured", keep=[]).to_table("for_clerk", replace=True)
            site.run("SET LOCAL ROLE clerk")
            assert len(site.query("SELECT * FROM for_clerk")) == 10

    @pytest.mark.parametrize("published", ["TABLE announced", "ALL TABLES"])
    def test_a_published_model_can_be_changed(self, site, there, published):
        with site.connection.transaction(force_rollback=True):
            model = there.fit(PAIRS, "y", name="announced")
            site.run(f"ALTER TABLE announced REPLICA IDENTITY DEFAULT; CREATE PUBLICATION changes FOR {published}")
            assert model.update(PAIRS).version == 1
            assert there.fit(PAIRS, "y", name="announced", replace=True).version == 0


@pytest.mark.parametrize("site", ["postgres", "spark", "clickhouse"], indirect=True)
def test_a_server_that_is_too_old_is_refused(site, monkeypatch):
    monkeypatch.setattr(f"sqlbayes.engines.{site.dialect}.OLDEST_RELEASE", (99, 1))
    with pytest.raises(sqlbayes.Error, match=r"needs \w+ 99\.1 or later, and this is \d+"):
        sqlbayes.connect(site.connection)


@pytest.mark.parametrize("source", ["{}", "FROM '{}'", "filed"])
def test_what_a_model_was_fitted_on_is_never_overwritten(con, db, tmp_path, source):
    (path := tmp_path / "past.csv").write_text(content := "y,c\na,u\nb,v\n")
    con.execute(f"CREATE VIEW filed AS FROM '{path}'")
    db.fit(source.format(path), "y", name="m")
    model = db.model("m")
    for write in (model.predict(PAIRS).to_file, model.save, lambda path: model.report(PAIRS, path)):
        with pytest.raises(sqlbayes.Error, match="never overwritten"):
            write(path)
    assert path.read_text() == content


def test_what_a_model_has_read_is_kept_from_any_working_folder(con, db, tmp_path, monkeypatch):
    paths = [tmp_path / name for name in ("past.csv", "later.csv", "related.csv")]
    for path in paths:
        path.write_text("y,c\na,u\nb,v\n")
    monkeypatch.chdir(tmp_path)
    model, of_relation = db.fit("past.csv", "y").update("later.csv"), db.fit(con.read_csv("related.csv"), "y")
    monkeypatch.chdir(tmp_path.parent)
    for own, path in zip((model, model, of_relation), paths, strict=True):
        with pytest.raises(sqlbayes.Error, match="never overwritten"):
            own.predict(PAIRS).to_file(path)


def test_a_training_table_is_replaced_only_by_a_query_that_names_it(con, model):
    with pytest.raises(sqlbayes.Error, match="is an input of this result or of its model"):
        model.predict("days").to_table("weather", replace=True)
    model.predict("FROM weather").to_table("weather", replace=True)
    assert "prediction" in con.table("weather").columns
