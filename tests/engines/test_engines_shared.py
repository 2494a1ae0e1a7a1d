"""What every engine promises in a database that others use too."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from engine_cases import COSTS, FEW, PAIRS, PLANS_LOOK_ALIKE, assert_same

import sqlbayes

pytestmark = PLANS_LOOK_ALIKE


@pytest.mark.slow
def test_a_view_follows_its_model_and_its_costs(site, here, there):
    def expected(source):
        model = here.fit(source, "y", **FEW)
        return model.predict("fresh", costs="prices", keep=["id"], reject_cost=0.9).df()

    half = "SELECT * FROM labelled WHERE part = 0"
    model = there.fit(half, "y", name="followed", **FEW)
    model.predict("fresh", costs=site.put("terms", COSTS), keep=["id"], reject_cost=0.9).to_view("calls")
    assert_same(site.query("SELECT * FROM calls"), expected(half))
    there.fit("labelled", "y", name="followed", replace=True, **FEW)
    assert_same(site.query("SELECT * FROM calls"), expected("labelled"))

    site.run("INSERT INTO terms VALUES ('gift', '*', -100, NULL)")
    assert set(site.query("SELECT action FROM calls").action.dropna()) == {"gift"}
    site.run("INSERT INTO terms VALUES ('gift', 'nobody', 1, NULL)")
    with pytest.raises(Exception, match=r"nobody.* is not a class"):
        site.query("SELECT * FROM calls")


def test_a_view_fails_once_its_model_has_another_shape(site, there):
    model = there.fit(PAIRS, "y", name="reshaped")
    model.predict("SELECT 'u' AS c").to_view("stale")
    with pytest.warns(sqlbayes.DataWarning, match="new class"):
        model.update("SELECT 'z' AS y, 'u' AS c")
    for query in ("SELECT prediction FROM stale", "SELECT c FROM stale"):
        with pytest.raises(Exception, match="has changed since"):
            site.query(query)


def test_a_multiplier_may_be_named_like_a_part_of_the_query(site, there):
    costs = site.put("ranked", {"action": ["go"], "actual": ["*"], "cost": [2.0], "times": ["rank"]})
    found = there.fit(PAIRS, "y").predict("SELECT 'u' AS c, 7 AS rank, 1 AS line", costs=costs).df()
    assert found.expected_cost[0] == pytest.approx(14)


@pytest.mark.slow
def test_a_binned_column_may_be_named_like_a_variable_of_the_query(site, there, here, carried):
    names = ["x", "at", "step", "item", "edge"]
    random = np.random.default_rng(0)
    rows = {"id": list(range(90)), "y": random.choice(["a", "b"], 90).tolist()}
    rows |= {name: random.uniform(0, 30, 90).tolist() for name in names}
    bins = {name: list(range(1, 30)) for name in names}
    fitted = here.fit(pd.DataFrame(rows), "y", features=names, types=dict.fromkeys(names, "binned"), bins=bins)
    carried(fitted, there, name="variables").predict(site.put("like_variables", rows)).to_view("by_variables")
    assert_same(site.query("SELECT * FROM by_variables"), fitted.predict(pd.DataFrame(rows)).df())


def test_models_are_listed_and_dropped_and_tables_are_safe(site, there):
    there.fit(PAIRS, "y", name="ml.listed")
    assert "ml.listed" in set(there.models().name)
    with pytest.raises(sqlbayes.Error, match="never replaced"):
        there.fit(PAIRS, "y", name="fresh", replace=True)
    there.drop("ml.listed")
    with pytest.raises(sqlbayes.Error, match="There is no model"):
        there.model("ml.listed")


def test_a_table_is_replaced_only_when_asked(site, there):
    model = there.fit(PAIRS, "y")
    model.predict("SELECT 'u' AS c").to_table("written")
    with pytest.raises(sqlbayes.Error, match="exists already"):
        model.predict("SELECT 'v' AS c").to_table("written")
    model.predict("SELECT 'v' AS c, 1 AS more").to_table("written", replace=True)
    assert list(site.query("SELECT prediction FROM written").prediction) == ["b"]


@pytest.mark.slow
def test_concurrent_updates_all_count(site, there, request):
    there.fit(PAIRS, "y", name="busy")
    another = {
        "duckdb": lambda: site.connection.cursor(),
        "postgres": lambda: request.getfixturevalue("postgres_url"),
        "spark": lambda: site.connection.newSession(),
        "clickhouse": lambda: site.another_session(),
    }[site.dialect]

    def update(connection):
        with sqlbayes.connect(connection) as db:
            db.model("busy").update(PAIRS)

    with ThreadPoolExecutor() as pool:
        list(pool.map(update, [another() for _ in range(3)]))
    assert there.model("busy").version == 3
    assert site.query("SELECT SUM(value) AS n FROM busy WHERE statistic = 'count' AND feature IS NULL").n[0] == 8


def test_read_only_changes_nothing_and_still_fits(site):
    with sqlbayes.connect(site.connection, read_only=True) as db:
        assert db.fit(PAIRS, "y").classes == ["a", "b"]
        with pytest.raises(sqlbayes.Error, match="read-only"):
            db.fit(PAIRS, "y", name="refused")
