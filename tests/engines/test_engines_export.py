"""Exported queries, run on each dialect's engine or emulator, against `predict`."""

import datetime

import pytest
import sqlglot
from engine_cases import EVERY_TYPE, FEW, PAIRS, PLANS_LOOK_ALIKE, assert_same, fresh, gaps_left_out
from engine_sites import local_site
from pytest import approx

import sqlbayes

pytestmark = PLANS_LOOK_ALIKE
OUTPUTS = ["id", "prediction", "confidence", "log_odds", "action", "expected_cost", "saving"]
MATRIX = {"call": {"*": 1, "it's": -2}, "Wait": {"*": 0, "b\\": 3}}


@pytest.fixture(scope="module")
def empty():
    """A database that has none of the tables."""
    with sqlbayes.connect() as db:
        yield db


def run(target, model, table="fresh", **options):
    rows = target.query(model.export(table, dialect=target.dialect, **options))
    return rows.rename(columns=lambda name: name.lower() if name.isupper() else name)


def assert_same_decisions(found, expected):
    assert len(found.columns) == len(expected.columns)
    assert_same(found[OUTPUTS], expected[OUTPUTS])


def test_a_sum_on_paper(target, empty):
    rows = "SELECT * FROM (VALUES ('a', 1.0), ('a', 3), ('b', 5), ('b', 7)) AS t(y, x)"
    found = run(target, empty.fit(rows, "y"), target.put("one", {"note": ["kept"], "x": [3]}), scores=True)
    assert list(found) == [
        "note",
        "x",
        "prediction",
        "confidence",
        "log_odds",
        "p_a",
        "p_b",
        "score_a",
        "score_b",
    ]
    assert found.log_odds[0] == approx(-4, abs=1e-12)  # ((3 − 2)² − (3 − 6)²) / 2


@pytest.mark.slow
def test_every_column_type_with_costs_written_in(target, here, empty, carried):
    model = here.fit("labelled", "y", **EVERY_TYPE)
    found = run(target, carried(model, empty), costs=MATRIX, reject_cost=0.1)
    assert list(found)[: len(fresh())] == list(fresh())
    assert_same_decisions(found, model.predict("fresh", costs=MATRIX, reject_cost=0.1).df())


@pytest.mark.parametrize("kind", ["lda", "qda", "logistic", "scorecard"])
@pytest.mark.slow
def test_every_kind(target, here, kind):
    with gaps_left_out(kind):
        model = here.fit("labelled", "two", kind=kind, calibrate=kind == "lda", **FEW)
    options = {"keep": ["id"], "reject_cost": 0.2, "scores": True}
    assert_same(run(target, model, **options), model.predict("fresh", **options).df())


@pytest.mark.parametrize("known", [True, False], ids=["known", "unknown"])
def test_a_cost_table_is_joined(target, here, empty, carried, known):
    model = here.fit("labelled", "y", **FEW)
    found = run(target, model if known else carried(model, empty), costs="prices", reject_cost=0.9)
    expected = model.predict("fresh", costs="prices", reject_cost=0.9).df()
    assert set(expected.action.dropna()) == {"call", "Wait", "reject"}
    assert_same_decisions(found, expected)


def test_a_cost_table_needs_no_times_and_is_checked_when_the_query_runs(target, here):
    model = here.fit("labelled", "code", features=["z"])
    lines = {"action": ["a", "a", "b"], "actual": ["*", "12.0", "*"], "cost": [1, 0, 1]}
    target.put("tariff", lines)
    expected = model.predict("fresh", costs={"a": {"*": 1, 12: 0}, "b": {"*": 1}}, keep=["id"]).df()
    assert_same_decisions(run(target, model, costs="tariff", keep=["id"]), expected)
    target.put("tariff", lines | {"actual": ["*", "12", "0"]})
    with pytest.raises(Exception, match="have no line"):
        run(target, model, costs="tariff")
    target.put("tariff", {name: [] for name in lines})
    with pytest.raises(Exception, match="have no lines"):
        run(target, model, costs="tariff")


def test_columns_may_have_other_types_there(target, home, here):
    train = {"y": ["a", "a", "b"], "n": [1, 1, 2], "ok": [True, True, False], "said": ["yes", "yes", "no"]}
    model = here.fit(home.put("typed", train), "y", types={"n": "categorical"})
    table = target.put("retyped", {"n": [1.0], "ok": ["Yes"], "said": ["true"]})
    assert run(target, model, table).p_a[0] == approx(2 * 0.75**3 / (2 * 0.75**3 + (1 / 3) ** 3))


@pytest.mark.slow
def test_more_columns_than_an_engine_joins(target, home, here):
    rows = {"id": [0, 1, 2], "y": ["a", "a", "b"]} | {f"c{j}": ["u", "uv"[j % 2], "v"] for j in range(70)}
    model = here.fit(home.put("wide", rows), "y", exclude=["id"], smoothing=30)
    assert_same(run(target, model, target.put("wide", rows), keep=["id"]), model.predict("wide", keep=["id"]).df())


def test_a_query_and_a_wide_cost_table(target, home, here):
    wide = {"action": ["go", "stay"], "0": [0.0, 1.0], "1": [3.0, 0.0]}
    model = here.fit("labelled", "part", features=["z"])
    options = {"costs": home.put("by_class", wide), "keep": ["id"]}
    target.put("by_class", wide)
    target.put("only_there", {"id": [1, 2], "z": [0.5, 2.0]})
    found = run(target, model, "SELECT * FROM only_there WHERE id = 2", **options)
    assert_same_decisions(found, model.predict("SELECT 2 AS id, 2.0 AS z", **options).df())


def test_a_missing_column_fails(target, here):
    with pytest.raises(Exception, match=r"(?i)level"):
        run(target, here.fit("labelled", "y", **FEW), target.put("lacking", {"x": [1.0], "z": [1.0]}))


def test_a_date_is_predicted_as_its_text_on_sqlite(empty):
    rows = "SELECT * FROM (VALUES (TIMESTAMP '2024-05-01', 'u'), (TIMESTAMP '2024-06-01', 'v')) AS t(y, c)"
    with local_site("sqlite") as lite:
        found = run(lite, empty.fit(rows, "y"), lite.put("t", {"c": ["v"]}))
    assert found.prediction[0] == str(datetime.datetime(2024, 6, 1))


def test_mistakes_are_named(here):
    model = here.fit("labelled", "y", **EVERY_TYPE)
    with pytest.raises(sqlbayes.Error, match="model_table takes the name of a table"):
        model.export("fresh", dialect="sqlite", model_table="model.parquet")
    with pytest.raises(sqlbayes.Error, match="Did you mean 'postgres'"):
        model.export("fresh", dialect="postgresql")
    with pytest.raises(sqlbayes.Error, match="no file or frame"):
        model.export("rows.csv", dialect="sqlite")
    with pytest.raises(sqlbayes.Error, match="would clash"):
        model.export("elsewhere", dialect="sqlite", keep=["confidence"])


def test_a_boolean_may_stand_for_a_number(target, empty):
    model = empty.fit("SELECT * FROM (VALUES ('a', -1.0), ('a', 1), ('b', 1), ('b', 3)) AS t(y, x)", "y")
    if target.dialect == "postgres":
        pytest.skip("PostgreSQL has no cast from a boolean to a double")
    found = run(target, model, target.put("flags", {"x": [True, False]}))
    assert sorted(found.log_odds) == approx([-2, 0], abs=1e-8)  # (x² − (x − 2)²) / 2


def test_snowflake_columns_are_in_capitals_unless_they_need_quotes(here):
    model = here.fit("labelled", "y", **FEW)
    query = model.export('"Fresh"', dialect="snowflake", costs="tariff", model_table="ml.churn")
    assert {"PREDICTION", "EXPECTED_COST", "p_it's"} <= set(sqlglot.parse_one(query, "snowflake").named_selects)
    assert '"Fresh"' in query and '"ML"."CHURN"' in query
    columns = {column.name for column in sqlglot.parse_one(query, "snowflake").find_all(sqlglot.exp.Column)}
    assert {"STATISTIC", "ACTUAL", "LEVEL"} <= columns
    assert not {name for name in columns if name.islower() and not name.startswith("_same")}


def test_databricks_is_sparks_dialect(here):
    model = here.fit(PAIRS, "y")
    assert model.export("new", dialect="databricks") == model.export("new", dialect="spark")


@pytest.mark.parametrize("target", ["snowflake", "bigquery"], indirect=True)
@pytest.mark.parametrize("zone", ["", "+02:00"])
def test_a_timestamp_is_its_level(target, here, zone):
    def rows(kind):
        times = {"a": "2024-01-02 03:04:05.6", "b": "2024-01-02 03:04:00"}
        return " UNION ALL ".join(f"SELECT '{y}' AS y, CAST('{at}{zone}' AS {kind}) AS c" for y, at in times.items())

    kinds = {"snowflake": ("TIMESTAMP_NTZ", "TIMESTAMP_TZ"), "bigquery": ("DATETIME", "TIMESTAMP")}[target.dialect]
    model = here.fit(rows("TIMESTAMPTZ" if zone else "TIMESTAMP"), "y", kind="naive_bayes", types={"c": "categorical"})
    found = target.query(model.export(rows(kinds[bool(zone)]), dialect=target.dialect, keep=["y"]))
    assert list(found.rename(columns=str.lower).confidence) == pytest.approx([2 / 3, 2 / 3])
