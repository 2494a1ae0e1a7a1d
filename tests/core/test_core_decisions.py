"""Costs and actions, by every route: written in, joined live, in a view and in the model's own macro."""

import json

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx
from textbook import OPTIONS, predicted, random_table

import sqlbayes

HEADING = "c(action, actual, cost, times)"


@pytest.fixture
def model(db, weather, make):
    make("days(id, sky, guests, line)", "(1,'sun',10,0), (2,'rain',2,0), (3,'fog',NULL,0)")
    return db.fit(weather, "y", name="m")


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


@pytest.mark.parametrize("kind", ["naive_bayes", "lda", "qda"])
def test_views_and_macros_follow_a_refit_with_other_options(db, con, kind):
    con.from_df(random_table(1, 120, ("a", "b")).assign(id=range(120))).create("t")
    options = {"kind": kind, "exclude": ["id"], "types": OPTIONS["types"]}
    model = db.fit("FROM t WHERE id < 60", "y", name="m", **options)
    model.predict("t").to_view("v")
    model.explain("t", keep=["id"]).to_view("why")
    db.fit(
        "SELECT * REPLACE (2 * u AS v) FROM t" if kind == "lda" else "t",
        "y",
        name="next",
        bins=4,
        positive="a",
        calibrate=True,
        smoothing=0.5,
        **options,
    )
    con.execute("CREATE OR REPLACE TABLE m AS FROM next")
    expected = db.model("next").predict("t").df().sort_values("id").log_odds.to_numpy()
    for source in ("v", "m_predict('t')", "(SELECT id, sum(evidence) AS log_odds FROM why GROUP BY id)"):
        assert con.sql(f"FROM {source} ORDER BY id").df().log_odds.to_numpy() == approx(expected)


def test_a_view_refuses_a_model_of_another_shape(db, con, model):
    model.predict("days").to_view("v")
    model.update("SELECT 'swim' AS y, 'sun' AS sky")
    with pytest.raises(duckdb.Error, match="'m' has changed"):
        con.sql("SELECT count(*) FROM v").fetchall()
    assert "p_swim" in con.sql("FROM m_predict('days')").columns


def test_hundreds_of_categorical_columns_agree_by_every_route(db, con):
    random = np.random.default_rng(0)
    frame = (
        pd.DataFrame(random.choice(["u", "v", "w"], (40, 70))).add_prefix("c").assign(y=["a", "b"] * 20, id=range(40))
    )
    con.from_df(frame).create("t")
    model = db.fit("t", "y", exclude=["id"], name="m")
    counts = {
        k: [((own[c].to_numpy() == frame[c].to_numpy()[:, None]).sum(axis=1) + 1) for c in model.features]
        for k, own in frame.groupby("y")
    }
    expected = np.log(counts["b"]).sum(axis=0) - np.log(counts["a"]).sum(axis=0)
    assert model.predict(frame).df().log_odds.to_numpy() == approx(expected)
    assert con.sql("FROM m_predict('t') ORDER BY id").df().log_odds.to_numpy() == approx(expected)


def test_names_that_differ_by_case_get_a_suffix(db, make):
    model = db.fit(make("t(y, x)", "('A','u'), ('a','v')"), "y")
    assert list(model.predict("t", keep=[]).df())[3:] == ["p_A", "p_a_2"]
    assert predicted(model, "SELECT 'u' AS x")[0] == approx([2 / 3, 1 / 3])


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.CSV.gz", "out.parquet", "out.jsonl", "out.json"])
def test_a_result_as_a_file(con, model, tmp_path, name):
    model.predict("days").to_file(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert con.sql(f"SELECT p_walk FROM '{tmp_path / name}' WHERE id = 1").fetchall() == [(approx(32 / 39),)]


def test_json_has_no_infinity(db, weather, tmp_path):
    db.fit(weather, "y", smoothing=0).predict("SELECT 'sun' AS sky").to_file(tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text())["log_odds"] is None


def test_a_workbook_holds_text_as_text(model, tmp_path):
    model.predict("SELECT 'sun' AS sky, '=1+1' AS \"=note\", '007' AS code, chr(7) AS bell").to_file(
        tmp_path / "out.xlsx"
    )
    heading, cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows()
    assert [(cell.value, cell.data_type) for cell in (heading[1], *cells[1:3])] == [
        ("=note", "s"),
        ("=1+1", "s"),
        ("007", "s"),
    ]


def test_a_failed_write_keeps_the_old_file(model, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    failing = "SELECT 'sun' AS sky, CASE WHEN i = 9000 THEN error('boom') END AS x FROM range(9001) AS r(i)"
    with pytest.raises(sqlbayes.Error, match="boom"):
        model.predict(failing).to_file(tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_no_output_replaces_an_input_or_a_model(model, tmp_path):
    (tmp_path / "costs.csv").write_text("action,actual,cost\ngo,*,1\n")
    result = model.predict("days", costs=tmp_path / "costs.csv")
    with pytest.raises(sqlbayes.Error, match="input"):
        result.to_file(tmp_path / "costs.csv")
    for name, cause in {"days": "input", "main.DAYS": "input", "m": "model"}.items():
        with pytest.raises(sqlbayes.Error, match=cause):
            result.to_table(name, replace=True)
    with pytest.raises(sqlbayes.Error, match="replace"):
        result.to_table("weather")
    with pytest.raises(sqlbayes.Error, match="to_table"):
        model.predict(pd.DataFrame({"sky": ["sun"]})).to_view("v")
    assert result.arrow().num_rows == 3


@pytest.mark.parametrize("kind", ["lda", "qda"])
def test_a_view_follows_a_refit_with_the_columns_in_another_order(db, con, kind):
    con.execute(
        "CREATE TABLE t AS SELECT i % 2 AS y, SIN(i) + i % 2 AS u, SIN(i) + COS(3 * i) AS v FROM range(40) r(i)"
    )
    model = db.fit("t", "y", kind=kind, name="m")
    model.predict("t").to_view("scored")
    model.explain("t").to_view("explained")
    queries = ["SELECT log_odds FROM scored ORDER BY u", "SELECT evidence FROM explained ORDER BY row, term"]
    before = [con.sql(query).df().to_numpy() for query in queries]
    db.fit("SELECT y, v, u FROM t", "y", kind=kind, name="m", replace=True)
    for query, expected in zip(queries, before, strict=True):
        assert con.sql(query).df().to_numpy() == approx(expected)
