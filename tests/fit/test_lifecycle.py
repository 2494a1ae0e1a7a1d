"""Update, forget and merge."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx
from textbook import predicted

import sqlbayes


@pytest.mark.slow
def test_concurrent_updates_all_count_and_a_batch_counts_once(db, con, weather):
    db.fit(weather, "y", name="m")
    with pytest.warns(sqlbayes.DataWarning, match="Skipped the batch 'a'"), ThreadPoolExecutor(4) as pool:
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
