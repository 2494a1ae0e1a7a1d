"""What is ClickHouse's own: its client, its scoping rules, its types and its limits."""

import datetime
import math
import traceback

import numpy as np
import pytest
from engine_cases import FEW, PAIRS, PLANS_LOOK_ALIKE, assert_same
from engine_servers import free_port
from pytest import approx

import sqlbayes

pytestmark = [PLANS_LOOK_ALIKE, pytest.mark.slow]
CHANGED = "SELECT name, value FROM system.settings WHERE changed ORDER BY name"


@pytest.fixture
def db(clickhouse):
    with sqlbayes.connect(clickhouse.connection) as db:
        yield db


@pytest.mark.filterwarnings("ignore:The model does worse")
def test_through_clickhouse_connect(clickhouse, here):
    pytest.importorskip("chdb", "4.1.7")
    import clickhouse_connect

    with clickhouse_connect.get_client(interface="chdb") as client:
        with sqlbayes.connect(client) as db:
            model, expected = (each.fit("labelled", "y", name="by_client", **FEW) for each in (db, here))
            assert_same(model.predict("fresh").df(), expected.predict("fresh").df())
            assert model.evaluate("fresh").metrics == approx(expected.evaluate("fresh").metrics)
            with pytest.raises(sqlbayes.Error, match=r"ClickHouse says: .*nonesuch"):
                db.fit("SELECT nonesuch", "y")
        assert client.command("SELECT count() FROM system.tables WHERE is_temporary") == 0


@pytest.mark.parametrize("password", ["hunter2", "hunter2/x", "hunter2#x", "hunter2%40x", "[hunter2"])
def test_a_password_never_shows(clickhouse, caplog, password):
    url = f"clickhouse://ann:{password}@127.0.0.1:{free_port()}/shop"
    with pytest.raises(sqlbayes.Error, match="Cannot connect") as caught:
        sqlbayes.connect(url)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_a_model_longer_than_a_query_may_be_leaves_the_settings(clickhouse, db):
    clickhouse.run("SET max_ast_elements = 60000")
    before = clickhouse.query(CHANGED)
    rows = "SELECT number % 2 AS y, hex(sipHash128(number)) AS c FROM numbers(8000)"
    with pytest.warns(sqlbayes.DataWarning, match="has 8,000 levels"):
        db.fit(rows, "y", types={"c": "categorical"}, name="long")
    assert list(db.model("long").predict(rows).df().confidence) == approx([2 / 3] * 8000)
    assert clickhouse.query(CHANGED).equals(before)
    clickhouse.run("SET max_ast_elements = DEFAULT")


def test_a_query_means_what_it_does_alone(db):
    """An alias hides its column, and a left join fills in a zero."""
    joined = "numbers(1) AS a LEFT JOIN (SELECT toUInt64(7) AS n) AS b ON a.number = b.n"
    rows = f"SELECT a.number + 1 AS number, number * 10 AS x, n FROM {joined}"
    found = db.fit(PAIRS, "y").predict(f"SELECT *, 'u' AS c FROM ({rows})").df()
    assert (found.x[0], found.n[0]) == (10, 0)


def test_columns_may_be_named_like_parts_of_the_query(clickhouse, home, here, db):
    random = np.random.default_rng(0)
    rows = {name: random.normal(size=30).tolist() for name in ("value", "position", "weight", "rows")}
    rows |= {name: random.choice(list("abc"), 30).tolist() for name in ("label", "class", "level", "fold")}
    found, expected = (d.fit(site.put("clashing", rows), "class") for d, site in ((db, clickhouse), (here, home)))
    assert_same(*(model.predict("clashing").df() for model in (found, expected)), by=("value",))


def test_an_unseen_level_adds_nothing_in_a_view_of_columns_without_nulls(clickhouse, db):
    clickhouse.run("CREATE TABLE strict AS SELECT arrayJoin(['', 'u', 'unseen']) AS c")
    rows = "SELECT number % 2 AS y, ['u', ''][y + 1] AS c FROM numbers(4)"
    db.fit(rows, "y", name="blank").predict("strict").to_view("strict_scored")
    found = clickhouse.query("SELECT log_odds FROM strict_scored ORDER BY c").log_odds
    assert list(found) == approx([math.log(3), -math.log(3), 0])


def test_a_fraction_is_the_level_that_python_writes(clickhouse, db):
    random = np.random.default_rng(0)
    values = [*(random.normal(size=60) * 10.0 ** random.integers(-9, 25, 60)).tolist(), 1e-5, 1e16, 1e15, -1e21, 1e-300]
    rows = " UNION ALL ".join(f"SELECT {y} AS y, arrayJoin({values}) AS x" for y in (0, 1))
    levels = db.fit(rows, "y", types={"x": "categorical"}).parameters().level.dropna()
    assert set(levels) == set(map(repr, values))


def test_kept_columns_arrive_as_their_values(db):
    key, big = "61f0c404-5cb3-11e7-907b-a6006ad3dba0", str(2**100)
    kept = f"toUUID('{key}') AS u, CAST('b' AS Enum('a', 'b')) AS e, toIPv4('10.0.0.1') AS ip, toInt128('{big}') AS i"
    rows = f"SELECT 'u' AS c, {kept}, toDateTime('2024-01-02 03:04:05', 'UTC') AS t, toDate('2024-01-02') AS d"
    (found,) = db.fit(PAIRS, "y").predict(rows).arrow().to_pylist()
    assert [found[name] for name in ("u", "e", "ip", "i")] == [key, "b", "10.0.0.1", big]
    assert found["t"] == datetime.datetime(2024, 1, 2, 3, 4, 5, tzinfo=datetime.UTC)
    assert found["d"] == datetime.date(2024, 1, 2)


def test_a_replaced_table_keeps_its_keys_and_a_failed_write_leaves_it(clickhouse, db):
    clickhouse.run("CREATE TABLE keyed (c String) ENGINE = MergeTree PARTITION BY c ORDER BY c")
    model = db.fit(PAIRS, "y")
    model.predict("SELECT 'v' AS c").to_table("keyed", replace=True)
    with pytest.raises(sqlbayes.Error, match="disk on fire"):
        model.predict("SELECT toString(throwIf(number = 0, 'disk on fire')) AS c FROM numbers(1)").to_table(
            "keyed", replace=True
        )
    assert list(clickhouse.query("SELECT prediction FROM keyed").prediction) == ["b"]
    listed = clickhouse.query("SELECT name, partition_key, sorting_key FROM system.tables WHERE name LIKE 'keyed%'")
    assert listed.to_numpy().tolist() == [["keyed", "c", "c"]]


def test_the_lock_of_a_killed_job(clickhouse, db, monkeypatch):
    monkeypatch.setattr("sqlbayes.engines.remote.LOCK_SECONDS", 0)
    model = db.fit(PAIRS, "y", name="held")
    clickhouse.run("CREATE VIEW held__sqlbayes_lock AS SELECT 1")
    with pytest.raises(sqlbayes.Error, match="remove its lock") as caught:
        model.update(PAIRS)
    clickhouse.run(str(caught.value).rpartition(": ")[2])
    assert model.update(PAIRS).version == 1


def test_a_replaced_view_keeps_its_security(clickhouse, db):
    clickhouse.run("CREATE VIEW guarded SQL SECURITY INVOKER AS (SELECT 1 AS old) COMMENT 'for clerks'")
    db.fit(PAIRS, "y").predict(PAIRS).to_view("guarded", replace=True)
    statement = clickhouse.query("SELECT create_table_query FROM system.tables WHERE name = 'guarded'").iloc[0, 0]
    assert "SQL SECURITY INVOKER" in statement and "'for clerks'" in statement and "prediction" in statement


def test_a_replicated_table_is_refilled_and_not_exchanged(clickhouse, db, monkeypatch):
    """chdb has no Keeper, so a plain table is described as a replicated one."""
    model, describe = db.fit(PAIRS, "y"), db._engine._entry
    old = model.predict("SELECT 'u' AS c UNION ALL SELECT 'gone'", keep=["c"]).sql
    clickhouse.run(f"CREATE TABLE copied ENGINE = MergeTree PARTITION BY c ORDER BY tuple() AS {old}")
    identity = "SELECT toString(uuid) FROM system.tables WHERE name = 'copied'"
    before = clickhouse.query(identity)

    def as_replicated(name):
        entry, clause = describe(name), "ReplicatedMergeTree('/tables/{shard}/copied', '{replica}')"
        return entry and entry._replace(engine_full=entry.engine_full.replace("MergeTree", clause))

    monkeypatch.setattr(db._engine, "_entry", as_replicated)
    model.predict("SELECT 'u' AS c UNION ALL SELECT 'v'").to_table("copied", replace=True)
    with pytest.raises(sqlbayes.Error, match="is replicated"):
        model.predict("SELECT 'u' AS c, 1 AS more").to_table("copied", replace=True)
    assert clickhouse.query("SELECT c, prediction FROM copied ORDER BY c").values.tolist() == [["u", "a"], ["v", "b"]]
    assert clickhouse.query(identity).equals(before)
