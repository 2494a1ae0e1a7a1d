"""Costs and actions, by every route: written in, joined live, in a view and in the model's own macro."""

import duckdb
import pandas as pd
import pytest
from pytest import approx

import sqlbayes


@pytest.fixture(params=["frame", "table", "view", "macro"])
def decide(request, con, model):
    def run(source="days", **options):
        if request.param == "macro":
            arguments = "".join(f", {name} := {value!r}" for name, value in options.items())
            return con.sql(f"FROM m_predict('{source}', costs := 'c'{arguments}) ORDER BY id").df()
        result = model.predict(source, costs=con.table("c").df() if request.param == "frame" else "c", **options)
        if request.param == "view":
            result.to_view("v", replace=True)
        return (con.table("v") if request.param == "view" else result).df().sort_values("id")

    return run


HEADING = "c(action, actual, cost, times)"


def test_least_expected_cost_and_the_saving(decide, make):
    make("c(action, stay, walk)", "('open',9,0), ('shut',0,5), ('half',3,3)")
    rows = decide(reject_cost=2, reject_action="ask")
    assert list(rows.action) == ["open", "ask", "shut"]
    assert list(rows.expected_cost) == approx([9 * 7 / 39, 2, 5 * 4 / 11])
    assert list(rows.saving) == approx([2 - 9 * 7 / 39, 5 * 16 / 37 - 2, 2 - 5 * 4 / 11])


def test_costs_that_scale_with_the_row(decide, make):
    make(HEADING, "('open','*',4,NULL), ('open','walk',4,NULL), ('open','walk',-1,'Guests'), ('shut','*',0,NULL)")
    rows = decide()
    assert list(rows.action[:2]) == ["open", "shut"]
    assert list(rows.saving[:2]) == approx([10 * 32 / 39 - 4, 4 - 2 * 16 / 37])
    assert rows.iloc[2][["action", "expected_cost", "saving"]].isna().all() and rows.prediction.iloc[2] == "stay"


def test_ties_go_to_the_first_action_and_never_to_reject(decide, make):
    make(HEADING, "('b','*',0.3,NULL), ('B','*',0.3,NULL), ('a','*',0.3,NULL)")
    rows = decide(reject_cost=0.3)
    assert set(rows.action) == {"B"} and list(rows.saving) == approx([0, 0, 0])


def test_a_lone_action_has_no_saving(decide, make):
    make(HEADING, "('go','*',1,NULL)")
    assert decide().saving.isna().all()


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        ("('go','walk',1,NULL)", "go.*stay"),
        ("('go','*',1,NULL), ('go','*',2,NULL)", "more than one"),
        ("('go','*',NULL,NULL)", "go.*missing"),
        ("('go','*',1,NULL), ('go','wlak',1,NULL)", "wlak"),
        ("('go','*',1,'gusts')", "gusts"),
        ("('go','*',1,'sky')", "sky"),
        ("('go','*',5,NULL), ('go','walk',1,'guests')", "go.*walk.*own"),
        ("(NULL,'*',1,NULL)", "no action"),
        ("('reject','*',1,NULL)", "reject_action"),
    ],
)
def test_bad_costs_are_named_when_given_and_when_edited(con, model, make, lines, named):
    con.execute("CREATE TABLE c AS SELECT 'go' AS action, '*' AS actual, 1.0 AS cost, NULL::VARCHAR AS times")
    model.predict("days", costs="c", reject_cost=1).to_view("v")
    con.execute(f"DELETE FROM c; INSERT INTO c VALUES {lines}")
    with pytest.raises(sqlbayes.Error, match=named):
        model.predict("days", costs="c", reject_cost=1)
    for source in ("v", "m_predict('days', costs := 'c', reject_cost := 1)"):
        with pytest.raises(duckdb.Error, match=named):
            con.sql(f"SELECT count(*) FROM {source}").fetchall()


def test_a_view_follows_new_actions_and_multipliers(con, model):
    con.execute("CREATE TABLE c AS SELECT 'go' AS action, '*' AS actual, 5.0 AS cost, NULL::VARCHAR AS times")
    model.predict("days", costs="c").to_view("v")
    con.execute("INSERT INTO c VALUES ('cater', '*', 1, 'guests')")
    assert con.sql("SELECT action FROM v ORDER BY id").fetchall() == [("go",), ("cater",), (None,)]


def test_reject_alone_is_under_zero_one_loss(con, model):
    by_macro = con.sql("FROM m_predict('days', reject_cost := 0.4) ORDER BY id").df()
    for rows in (model.predict("days", reject_cost=0.4).df().sort_values("id"), by_macro):
        assert list(rows.action) == ["walk", "reject", "stay"]
        assert list(rows.saving) == approx([0.4 - 7 / 39, 16 / 37 - 0.4, 0.4 - 4 / 11])


def test_a_note_beside_wide_costs_is_ignored(model):
    costs = pd.DataFrame({"Action": ["go"], "WALK": [0], "Stay": [39], "Remarks": ["as agreed"]})
    with pytest.warns(sqlbayes.DataWarning, match="Remarks"):
        assert model.predict("SELECT 'sun' AS sky", costs=costs).df().expected_cost.item() == approx(7)


def test_capitals_name_a_class_true_in_costs(db, make):
    model = db.fit(make("t(y, x)", "('true', 'u'), ('false', 'v')"), "y")
    decided = model.predict("SELECT 'u' AS x", costs={"go": {"TRUE": 3, "FALSE": 0}}).df()
    assert decided.expected_cost.item() == approx(2)


def test_a_group_by_over_many_actions_and_classes_can_be_planned(db, con):
    """If DuckDB inlined each step into the next, this plan would not fit in memory."""
    con.execute("CREATE TABLE t AS SELECT i % 12 AS y, 'level ' || i % 5 AS x FROM range(120) AS r(i)")
    query = db.fit("t", "y").export("t", dialect="duckdb", reject_cost=0.5)
    assert con.sql(f"SELECT action, count(saving) FROM ({query}) GROUP BY action").fetchall() == [("reject", 120)]
