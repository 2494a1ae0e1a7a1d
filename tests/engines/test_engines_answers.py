"""One suite on every engine: the same calls give the same answers as on a DuckDB beside it."""

import math

import pandas as pd
import pytest
from engine_cases import COSTS, EVERY_TYPE, FEW, PAIRS, PLANS_LOOK_ALIKE, assert_same, gaps_left_out, labelled
from pytest import approx

import sqlbayes

pytestmark = PLANS_LOOK_ALIKE
PARAMETER = ("parameter", "feature", "level", "class")


@pytest.fixture(scope="module")
def pair(here, there):
    """A model with a column of every type, fitted on both sides."""
    options = EVERY_TYPE | {"kind": "naive_bayes"}
    return [db.fit("labelled", "y", name="every_type", replace=True, **options) for db in (there, here)]


@pytest.fixture(scope="module")
def small(here, there):
    options = FEW | {"kind": "naive_bayes", "weight": "w"}
    return [db.fit("labelled", "y", name="small", replace=True, **options) for db in (there, here)]


def test_a_sum_on_paper(site, there):
    rows = site.put("points", {"y": ["a", "a", "b", "b"], "x": [1, 3, 5, 7]})
    found = there.fit(rows, "y").predict("SELECT 3 AS x").df()
    assert found.p_a[0] == approx(1 / (1 + math.exp(-4)), abs=1e-12)


@pytest.mark.slow
def test_every_column_type_is_counted_alike(pair):
    assert pair[0].features == pair[1].features
    assert_same(*(model.parameters() for model in pair), by=PARAMETER)


@pytest.mark.slow
def test_predictions_and_their_dtypes(pair):
    found, expected = (m.predict("fresh", costs=pd.DataFrame(COSTS), scores=True).df() for m in pair)
    assert_same(found, expected)
    assert list(found.dtypes) == list(expected.dtypes)


@pytest.mark.slow
def test_a_view_of_every_column_type(site, pair):
    pair[0].predict("fresh", keep=["id"], reject_cost=0.1).to_view("all_scored", replace=True)
    expected = pair[1].predict("fresh", keep=["id"], reject_cost=0.1).df()
    assert_same(site.query("SELECT * FROM all_scored"), expected, tolerance=1e-9)


@pytest.mark.slow
def test_explanations(pair):
    found, expected = (m.explain("SELECT * FROM fresh WHERE id > 8", keep=["id"], top=4).df() for m in pair)
    assert sorted(set(found.row)) == list(range(1, 22))
    # Engines print numbers in their own ways, and number the rows in their own order.
    assert_same(*(rows.drop(columns=["row", "value"]) for rows in (found, expected)), by=("id", "term", "evidence"))


def test_evaluation(small):
    found, expected = (model.evaluate("labelled", costs="prices", reject_cost=0.9) for model in small)
    assert found.metrics == approx(expected.metrics, abs=1e-9)
    for name in ("confusion", "per_class", "calibration", "reject_curve"):
        assert_same(getattr(found, name), getattr(expected, name), by=())


@pytest.mark.slow
def test_drift(pair):
    assert_same(*(model.drift("fresh") for model in pair), by=("feature",))


def test_drift_leaves_out_rows_whose_weight_is_no_frequency(there):
    model = there.fit(f"SELECT *, 1 AS w FROM ({PAIRS}) AS pairs", "y", weight="w")
    rows = "SELECT 'u' AS c, 3 AS w UNION ALL SELECT 'v', 1 UNION ALL SELECT 'v', -5 UNION ALL SELECT 'v', NULL"
    with pytest.warns(sqlbayes.DataWarning, match="Left out 2 rows"):
        assert model.drift(rows).psi.item() == approx(math.log(3 / 2) / 4 + math.log(2) / 4)
    with pytest.raises(sqlbayes.Error, match="above 0 in no row"):
        model.drift("SELECT 'u' AS c, 0 AS w")


@pytest.mark.slow
def test_a_report(small, tmp_path):
    small[0].report("labelled", tmp_path / "report.html", costs="prices")
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", ["lda", "qda", "logistic", "scorecard"])
@pytest.mark.slow
def test_every_kind(here, there, kind):
    with gaps_left_out(kind):
        models = [db.fit("labelled", "two", kind=kind, **FEW) for db in (there, here)]
    assert_same(*(model.predict("fresh", keep=["id"]).df() for model in models))


def test_cross_validation(here, there):
    found, expected = (db.cross_validate("labelled", "y", folds="part", **FEW) for db in (there, here))
    assert found.metrics == approx(expected.metrics, abs=1e-9)
    assert_same(found.predictions.df(), expected.predictions.df())


def test_calibration_tempers_a_column_that_is_counted_twice(there):
    """Each engine shuffles rows into folds in its own way, so only the effect is compared."""
    rows = "SELECT y, x, x AS again FROM labelled"
    plain, tempered = (there.fit(rows, "y", calibrate=calibrate) for calibrate in (False, True))
    sure, modest = (model.predict(rows).df().confidence.mean() for model in (plain, tempered))
    assert modest < sure - 0.05


@pytest.mark.slow
def test_updating_forgetting_and_merging_equal_a_refit(here, there):
    first, second = (f"SELECT * FROM labelled WHERE part = {part}" for part in (0, 1))
    model = there.fit(first, "y", name="growing", replace=True, **FEW).update(second)
    assert_same(model.parameters(), here.fit("labelled", "y", **FEW).parameters(), by=PARAMETER)
    assert_same(model.forget(first).parameters(), here.fit(second, "y", **FEW).parameters(), by=PARAMETER)
    merged = there.merge(["growing", here.fit(first, "y", **FEW)])
    assert_same(merged.parameters(), here.fit("labelled", "y", **FEW).parameters(), by=PARAMETER)


@pytest.mark.slow
def test_a_model_travels_both_ways(here, there, pair, carried):
    assert_same(carried(pair[0], here).parameters(), pair[0].parameters(), by=PARAMETER, tolerance=0)
    carried(pair[1], there, name="arrived", replace=True)
    assert_same(there.model("arrived").parameters(), pair[1].parameters(), by=PARAMETER, tolerance=0)


@pytest.mark.slow
def test_a_blend_scores_alike_on_another_engine(here, there, carried):
    """Each engine deals the folds for its weights in its own way, so two fits would differ a little."""
    model = there.fit("labelled", "y", kind="blend", **FEW)
    assert_same(model.predict("fresh").df(), carried(model, here).predict("fresh").df())


@pytest.mark.slow
def test_more_columns_than_an_engine_joins(site, home, here, there, carried):
    rows = {"id": [0, 1, 2], "y": ["a", "a", "b"]} | {f"c{j}": ["u", "uv"[j % 2], "v"] for j in range(12)}
    crowded = {f"c{j}": ["u", "w", None] for j in range(12, 52)}
    model = here.fit(home.put("wide", rows | crowded), "y", exclude=["id"], smoothing=9)
    found = carried(model, there).predict(site.put("wide", rows | crowded), keep=["id"])
    assert_same(found.df(), model.predict("wide", keep=["id"]).df())


def test_extreme_numbers_in_text_are_read_alike(site, home, here, there, carried):
    texts = ["1e-400", "1e400", "-1e308", "9" * 300]
    rows = {"id": list(range(len(texts))), "z": texts}
    model = here.fit("labelled", "y", features=["z"])
    found = carried(model, there).predict(site.put("spelled", rows)).df()
    assert_same(found, model.predict(home.put("spelled", rows)).df())


@pytest.mark.slow
def test_a_large_table_gets_a_histogram_and_nothing_more_is_fetched(site, there, monkeypatch):
    fetched = []

    def watch(name):
        method = getattr(there._engine, name)

        def watched(query):
            rows = method(query)
            fetched.append(len(rows))
            return rows

        monkeypatch.setattr(there._engine, name, watched)

    for name in ("rows", "frame", "arrow"):
        watch(name)
    site.put("sized", labelled(900))
    totals = []
    for copies in (15, 50):
        source = f"SELECT a.y, a.z + b.id / 1e3 AS z, a.level FROM sized a JOIN sized b ON b.id < {copies}"
        fetched.clear()
        there.fit(source, "y").predict(source).to_table(f"scored_{copies}")
        totals.append(sum(fetched))
    # Tied values can merge two quantile bins, so the totals may differ by a few rows.
    assert max(totals) < min(totals[0] + 5, 200)
    assert site.query("SELECT COUNT(*) AS n FROM scored_50").n[0] == 900 * 50


def test_rows_go_to_a_file(small, tmp_path):
    small[0].predict("fresh", keep=["id"]).to_file(tmp_path / "scored.parquet")
    assert_same(pd.read_parquet(tmp_path / "scored.parquet"), small[1].predict("fresh", keep=["id"]).df())


def test_mistakes_are_named(site, there):
    with pytest.raises(sqlbayes.Error, match="Did you mean 'labelled'"):
        there.fit("labeled", "y")
    with pytest.raises(sqlbayes.Error, match="nonesuch"):
        there.fit("SELECT nonesuch FROM labelled", "y")
    for value in (math.inf, 1e200):
        with pytest.raises(sqlbayes.Error, match="too large"):
            there.fit(site.put("huge", {"y": ["a", "b"], "x": [1e-200, value]}), "y")
