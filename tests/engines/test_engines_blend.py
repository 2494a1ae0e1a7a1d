"""The default model on every engine: fitted there, scored there, and retrained by an exported query."""

import warnings

import numpy as np
import pandas as pd
import pytest
from engine_cases import assert_same
from engine_sites import arrow_of
from pytest import approx

import sqlbayes

pytestmark = [pytest.mark.defaults, pytest.mark.slow]


def shoppers(size, seed=0, numbers=2):
    random = np.random.default_rng(seed)
    y = random.integers(3, size=size)
    measured = {f"x{j}": random.normal(0.5 * y * (j < 2), 1 + 0.4 * y).round(3).tolist() for j in range(numbers)}
    plans = np.where(random.random(size) < 0.2 + 0.3 * y, "Basic", random.choice(["Plus", "Max"], size))
    return {
        "id": list(range(size)),
        **measured,
        "plan": [plan if random.random() > 0.1 else None for plan in plans.tolist()],
        "side": random.choice(["l", "r"], size).tolist(),
        "y": [f"k{k}" for k in y],
    }


@pytest.fixture(scope="module")
def elsewhere():
    with sqlbayes.connect() as db:
        yield db


def odds(rows):
    return list(rows.rename(columns=str.lower).sort_values("id").log_odds)


def test_a_fit_in_place_is_as_good_and_its_view_follows(site, there, elsewhere, tmp_path):
    rows, later = shoppers(1_200), shoppers(1_500, seed=1)
    model = there.fit(site.put("shoppers", rows), "y", exclude=["id"], name="shopping", replace=True)
    model.save(tmp_path / "model.parquet")
    twin, own = elsewhere.load(tmp_path / "model.parquet"), elsewhere.fit(arrow_of(rows), "y", exclude=["id"])
    assert_same(*(m.parameters().query("parameter == 'prior'") for m in (twin, own)), by=("class",))
    losses = [m.evaluate(arrow_of(later)).metrics["log_loss"] for m in (twin, own)]
    assert losses[0] == approx(losses[1], abs=0.01)  # Each engine has its own hash, and so its own folds.

    shouted = later | {"plan": [plan and f"{plan.upper()} " for plan in later["plan"]]}
    scored = model.predict(site.put("later_shoppers", shouted), keep=["id"])
    scored.to_view("shoppers_scored", replace=True)
    expected = odds(twin.predict(arrow_of(later)).df())
    assert odds(scored.df()) == approx(expected, abs=1e-9)
    assert odds(site.query("SELECT * FROM shoppers_scored")) == approx(expected, abs=1e-9)


def test_segments_entities_words_and_a_small_start(site, there):
    if site.dialect == "spark":
        pytest.skip("Spark takes a minute for each fit")
    rows = shoppers(400)
    rows |= {"who": [i // 2 for i in rows["id"]], "note": [f"it is {y} {i % 7}" for i, y in enumerate(rows["y"])]}
    options = {"exclude": ["id"], "by": "side", "entity": "who", "types": {"note": "text"}}
    model = there.fit(site.put("remarked", rows), "y", **options).update("remarked")
    assert model.evaluate("remarked").metrics["accuracy"] > 0.95


@pytest.mark.parametrize("numbers", [2, 16])
def test_an_export_scores_alike_with_written_or_stored_parameters(target, elsewhere, tmp_path, numbers):
    if numbers > 2 and target.dialect in ("spark", "snowflake", "bigquery"):
        pytest.skip("slow to plan there")
    model, later = (
        elsewhere.fit(arrow_of(shoppers(900, numbers=numbers)), "y", exclude=["id"]),
        shoppers(30, 1, numbers),
    )
    model.save(tmp_path / "model.parquet")
    stored = pd.read_parquet(tmp_path / "model.parquet").astype(object)
    target.put("shopping_table", stored.where(stored.notna(), None).to_dict("list"))
    table, expected = target.put("few_shoppers", later), odds(model.predict(arrow_of(later)).df())
    for model_table in (None, "shopping_table"):
        query = model.export(table, dialect=target.dialect, keep=["id"], model_table=model_table)
        assert odds(target.query(query)) == approx(expected, abs=1e-9)


@pytest.mark.parametrize("by", [None, "side"])
def test_an_exported_query_recounts_as_update_does(target, elsewhere, tmp_path, by):
    if target.dialect == "spark" and by:
        pytest.skip("slow to plan there")
    rows = pd.DataFrame(shoppers(1_500))
    pilot = elsewhere.fit(rows[:1_100], "y", exclude=["id"], by=by)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        query = pilot.export_fit(target.put("all_shoppers", shoppers(1_500)), dialect=target.dialect)
    keeps_blocks = any("keeps its model of the numbers together" in str(warning.message) for warning in caught)
    assert keeps_blocks == (target.dialect not in ("duckdb", "postgres", "sqlite"))
    found = target.query(query).rename(columns=str.lower)
    found.astype({name: float if name == "value" else "string" for name in found}).to_parquet(tmp_path / "m.parquet")
    models = [elsewhere.load(tmp_path / "m.parquet"), pilot.update(rows[1_100:])]
    compared = (model.explain(rows[:50], for_class="k0", against_class="k1").df() for model in models)
    assert_same(
        *(own[(own.term != "(numbers together)") | (not keeps_blocks)] for own in compared),
        by=("row", "term"),
        tolerance=1e-8,
    )
