"""A promotion rebuilds a model's views in the same step, or changes nothing."""

import threading

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import sqlbayes

_RANDOM = np.random.default_rng(0)
_X, _Z = _RANDOM.normal(size=(2, 60)).round(3)
ROWS = {
    "id": list(range(60)),
    "x": _X.tolist(),
    "z": _Z.tolist(),
    "y": np.where(_X + _Z + _RANDOM.normal(size=60) > 0, "a", "b").tolist(),
    "three": np.array(["a", "b", "c"])[np.digitize(_X + _Z, [-1, 1])].tolist(),
}
COSTS = {"act": {"*": 1}, "wait": {"*": 0, "a": 3}}
with_transactions = pytest.mark.parametrize("site", ["duckdb", "postgres"], indirect=True)


@pytest.fixture
def stage(site, there):
    """In the schema `stage`: a model `live` of x, challengers of other shapes, and the rows."""
    site.run("CREATE SCHEMA stage")
    site.run(f"CREATE TABLE stage.t AS SELECT * FROM {site.put('promoted_rows', ROWS)}")
    there.fit("stage.t", "y", features=["x"], name="stage.live")
    there.fit("stage.t", "y", kind="lda", features=["x", "z"], name="stage.wider")
    yield there
    site.run("DROP DATABASE stage" if site.dialect == "clickhouse" else "DROP SCHEMA stage CASCADE")


def read(site, name="stage.v"):
    return site.query(f"SELECT * FROM {name} ORDER BY id")


def assert_same(found, result):
    expected = result.df().sort_values("id", ignore_index=True)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def three_classes(db):
    return db.fit("SELECT x, z, three AS y FROM stage.t", "y")


@with_transactions
def test_views_keep_their_options_through_a_promotion_and_a_rollback(site, stage):
    options = {"costs": COSTS, "keep": ["id"], "prefix": "it's ", "scores": True, "reject_cost": 0.9, "top": 2}
    options |= {"capacity": {"act": np.int64(4)}, "per": "three"}
    stage.model("stage.live").predict("stage.t", **options).to_view("stage.v")
    stage.model("stage.live").explain("SELECT * FROM stage.t WHERE y <> '\\'", keep=["id"], top=1).to_view("stage.why")
    stage.copy("stage.live", "stage.yesterday")
    for name in ("stage.wider", "stage.yesterday"):
        sqlbayes.connect(site.connection).copy(name, "stage.live", replace=True)
        assert_same(read(site), stage.model(name).predict("stage.t", **options))
        lines, expected = read(site, "stage.why"), stage.model(name).explain("stage.t", keep=["id"], top=1).df()
        assert sorted(zip(lines.id, lines.term, strict=True)) == sorted(zip(expected.id, expected.term, strict=True))
        assert sorted(lines.evidence) == approx(sorted(expected.evidence))


@with_transactions
@pytest.mark.parametrize("call", ["fit", "load", "merge"])
def test_every_way_to_replace_a_model_rebuilds_its_views(site, stage, carried, call):
    stage.model("stage.live").predict("stage.t").to_view("stage.v")
    where = {"name": "stage.live", "replace": True}
    if call == "fit":
        stage.fit("stage.t", "y", kind="lda", features=["x", "z"], **where)
    elif call == "load":
        carried(stage.model("stage.wider"), stage, **where)
    else:
        halves = (f"SELECT x, z, y FROM stage.t WHERE id % 2 = {half}" for half in (0, 1))
        stage.merge([stage.fit(half, "y", kind="lda") for half in halves], **where)
    assert_same(read(site), stage.model("stage.wider").predict("stage.t"))


@with_transactions
def test_a_refit_that_would_break_an_exported_view_changes_nothing(site, stage):
    live = stage.model("stage.live")
    site.run(f"CREATE VIEW stage.v AS {live.export('stage.t', dialect=site.dialect, model_table='stage.live')}")
    before = read(site)
    with pytest.raises(sqlbayes.Error, match=rf"stage\.v'.*to_view.*kind='{live.kind}'"):
        stage.fit("stage.t", "y", kind="lda", features=["x"], name="stage.live", replace=True)
    assert read(site).equals(before)


def test_a_model_of_another_target_never_goes_under_views(site, stage):
    stage.model("stage.live").predict("stage.t").to_view("stage.v")
    other = stage.fit("SELECT x, y AS fraud FROM stage.t", "fraud")
    with pytest.raises(sqlbayes.Error, match=r"predicts 'y'.*predicts 'fraud'.*stage\.v'"):
        stage.copy(other, "stage.live", replace=True)
    assert stage.model("stage.live").target == "y"
    site.run("DROP VIEW stage.v")
    assert stage.copy(other, "stage.live", replace=True).target == "fraud"


def test_a_view_of_a_models_macro_also_holds_its_target(con, db, model):
    con.execute("CREATE VIEW v AS FROM m_predict('days')")
    with pytest.raises(sqlbayes.Error, match=r"predicts 'y'.*predicts 'other'.*v'"):
        db.fit("SELECT y AS other, sky FROM weather", "other", name="m", replace=True)


@with_transactions
def test_other_classes_change_the_columns_unless_a_view_depends_on_them(site, stage):
    stage.model("stage.live").predict("stage.t", costs=COSTS).to_view("stage.v")
    site.run("CREATE VIEW stage.above AS SELECT id, p_a FROM stage.v")
    site.run("ALTER TABLE stage.t ADD COLUMN later INTEGER")
    stage.copy("stage.wider", "stage.live", replace=True)
    expected = stage.model("stage.wider").predict("stage.t").df().sort_values("id").p_a.tolist()
    assert read(site, "stage.above").p_a.tolist() == approx(expected)

    with pytest.raises(sqlbayes.Error, match=r"stage\.v'.*stage\.above' depends on it"):
        stage.copy(three_classes(stage), "stage.live", replace=True)
    assert read(site, "stage.above").p_a.tolist() == approx(expected)
    site.run("DROP VIEW stage.above")
    promoted = stage.copy(three_classes(stage), "stage.live", replace=True)
    assert_same(read(site), promoted.predict("stage.t", costs=COSTS, keep=list(ROWS)))


@with_transactions
def test_each_view_that_cannot_be_rebuilt_is_named_and_nothing_changes(site, stage):
    live = stage.model("stage.live")
    live.predict("stage.t").to_view("stage.v")
    live.predict("SELECT id, x FROM stage.t").to_view("stage.narrow")
    site.run(f"CREATE VIEW stage.unrecorded AS {live.predict('stage.t').sql}")
    live.predict("stage.t").to_view("stage.edited")
    definition = stage._engine.definition(("stage", "edited")).rstrip(";")
    site.run(f"CREATE OR REPLACE VIEW stage.edited AS SELECT * FROM ({definition}) AS own WHERE id < 5")

    with pytest.raises(sqlbayes.Error, match=r"edited', '.*unrecorded'\. It has no record.*narrow'\. .*'z' is not in"):
        stage.copy("stage.wider", "stage.live", replace=True)
    assert stage.model("stage.live").kind == "naive_bayes"
    assert_same(read(site), live.predict("stage.t"))

    # A model of the same shape needs no rebuilding, so those views are no obstacle.
    refitted = stage.copy(stage.fit("SELECT x, y FROM stage.t WHERE id < 30", "y"), "stage.live", replace=True)
    assert_same(read(site, "stage.unrecorded"), refitted.predict("stage.t"))


@with_transactions
def test_only_the_views_that_are_still_the_models_own_are_rebuilt(site, stage):
    live = stage.model("stage.live")
    for name in ("v", "replaced", "dropped", "moved"):
        live.predict("stage.t").to_view(f"stage.{name}")
    site.run("DROP VIEW stage.replaced; DROP VIEW stage.dropped; ALTER VIEW stage.v RENAME TO renamed")
    site.run("CREATE VIEW stage.replaced AS SELECT 7 AS id, count(*) > 0 AS filled FROM stage.live")
    other = stage.copy(live, "stage.other")
    other.predict("stage.t").to_view("stage.moved", replace=True)
    promoted = stage.copy("stage.wider", "stage.live", replace=True)
    assert_same(read(site, "stage.renamed"), promoted.predict("stage.t"))
    assert_same(read(site, "stage.moved"), other.predict("stage.t"))
    assert read(site, "stage.replaced").id.tolist() == [7]
    assert site.query("SELECT * FROM information_schema.tables WHERE table_name = 'dropped'").empty


@with_transactions
def test_a_view_keeps_its_own_tables_under_another_search_path(site, stage):
    site.run("SET search_path = 'stage'")
    try:
        site.run("CREATE TABLE prices AS SELECT 'act' AS action, '*' AS actual, 2.5 AS cost")
        site.run("INSERT INTO prices VALUES ('wait', '*', 3)")
        stage.model("live").predict("t", costs="prices").to_view("v")
    finally:
        site.run("RESET search_path")
    site.run("CREATE TEMPORARY TABLE t AS SELECT * FROM stage.t WHERE id < 3")
    try:
        promoted = stage.copy("stage.wider", "stage.live", replace=True)
    finally:
        site.run("DROP TABLE t")
    site.run("UPDATE stage.prices SET cost = 4 WHERE action = 'act'")
    assert_same(read(site), promoted.predict("stage.t", costs={"act": {"*": 4}, "wait": {"*": 3}}))


@pytest.mark.slow
@pytest.mark.parametrize("site", ["clickhouse", "spark"], indirect=True)
def test_without_transactions_a_view_rules_out_another_shape(site, stage):
    stage.model("stage.live").predict("stage.t").to_view("stage.v")
    with pytest.raises(sqlbayes.Error, match=r"stage\.v'.*has no transactions"):
        stage.copy("stage.wider", "stage.live", replace=True)
    promoted = stage.copy(stage.fit("SELECT x, y FROM stage.t WHERE id < 30", "y"), "stage.live", replace=True)
    assert_same(read(site), promoted.predict("stage.t"))
    site.run("DROP VIEW stage.v")
    assert stage.copy("stage.wider", "stage.live", replace=True).kind == "lda"


@pytest.mark.parametrize("site", ["postgres"], indirect=True)
def test_a_view_keeps_its_owner_grants_options_and_comments(site, stage):
    stage.model("stage.live").predict("stage.t").to_view("stage.v")
    site.run(
        "CREATE ROLE promoted_owner; CREATE ROLE promoted_reader; CREATE ROLE promoted_stranger;"
        "ALTER VIEW stage.v OWNER TO promoted_owner; ALTER VIEW stage.v SET (security_barrier);"
        "GRANT SELECT ON stage.v TO promoted_reader WITH GRANT OPTION; GRANT SELECT (p_a) ON stage.v TO PUBLIC;"
        "COMMENT ON VIEW stage.v IS 'today''s'; COMMENT ON COLUMN stage.v.p_a IS 'risk';"
        "ALTER DEFAULT PRIVILEGES IN SCHEMA stage GRANT SELECT ON TABLES TO promoted_stranger"
    )
    facts = (
        "SELECT relowner, relacl::TEXT, reloptions::TEXT, obj_description(c.oid), attacl::TEXT, "
        "col_description(c.oid, attnum) FROM pg_class c JOIN pg_attribute ON attrelid = c.oid "
        "WHERE c.oid = 'stage.v'::REGCLASS AND attname = 'p_a'"
    )
    before = site.query(facts).values.tolist()
    for challenger in ("stage.wider", three_classes(stage)):
        stage.copy(challenger, "stage.live", replace=True)
        assert site.query(facts).values.tolist() == before


@pytest.mark.slow
@with_transactions
def test_a_reader_sees_one_model_or_the_other(site, stage, request):
    stage.model("stage.live").predict("stage.t").to_view("stage.v")
    stage.copy("stage.live", "stage.yesterday")
    names = ["stage.wider", "stage.yesterday"]
    sums = {round(stage.model(name).predict("stage.t").df().p_a.sum(), 6) for name in names}
    if site.dialect == "duckdb":
        reader = site.connection.cursor()
    else:
        reader = type(site.connection).connect(request.getfixturevalue("postgres_url"), autocommit=True)
    writer = threading.Thread(target=lambda: [stage.copy(name, "stage.live", replace=True) for name in names * 2])
    with reader:
        writer.start()
        seen = set()
        while writer.is_alive() or not seen:
            seen.add(round(reader.execute("SELECT sum(p_a) FROM stage.v").fetchone()[0], 6))
    assert seen <= sums
