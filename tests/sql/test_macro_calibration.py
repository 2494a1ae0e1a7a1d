"""bayes_fit(calibrate := true), against known truths and Python's fit."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import sqlbayes


def copies(classes, size=2000):
    """Four copies of one column, so that naive Bayes counts its evidence four times."""
    random = np.random.default_rng(0)
    y = np.minimum(random.integers(classes + 1, size=size), classes - 1)
    x = random.normal(y * 1.0)
    return pd.DataFrame({"y": y, "a": x, "b": x, "c": x, "d": x})


def values(sql, statistic, model="m"):
    return np.array(sql(f"SELECT value FROM {model} WHERE statistic = '{statistic}' ORDER BY class")).ravel()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "classes", "temperature"),
    [("naive_bayes", 2, 0.25), ("naive_bayes", 3, 0.25), ("logistic", 3, 1), ("scorecard", 2, 1)],
)
def test_the_temperature_undoes_double_counting(sql, kind, classes, temperature):
    rows = copies(classes)
    sql.store("t", rows)
    sql.fit(f"'t', 'y', kind := '{kind}', calibrate := true")
    assert values(sql, "temperature") == approx([temperature], rel=0.1)
    means = np.mean([p for (p,) in sql("SELECT map_values(probabilities) FROM bayes_predict('m', 't')")], axis=0)
    assert means == approx(np.bincount(rows.y) / len(rows), abs=0.005)
    assert not values(sql, "unconverged").size


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["lda", "logistic"])
def test_it_is_pythons_up_to_the_folds_and_keeps_given_priors(sql, kind):
    sql.store("t", copies(2)[["y", "a"]].assign(w=np.arange(2000) % 3))
    sql.fit(f"'t', 'y', kind := '{kind}', calibrate := true, priors := 'uniform', weight := 'w'")
    db = sqlbayes.connect(sql.connection)
    db.fit("t", "y", kind=kind, calibrate=True, priors="uniform", weight="w", name="twin")
    for statistic in ("temperature", "calibration", "intercept"):
        assert values(sql, statistic) == approx(values(sql, statistic, "twin"), abs=0.03)
    assert db.model("m").predict("SELECT 0.5 AS a").df().p_1.item() == approx(0.5, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(("classes", "priors"), [(2, None), (3, None), (3, {"0": 0.5, "1": 0.5, "2": 0})])
def test_a_wild_value_does_not_flatten_it(sql, classes, priors):
    random, y = np.random.default_rng(6), np.arange(2000) % classes
    rows = pd.DataFrame({"x": random.normal(2.0 * y), "z": random.normal(0, 1 + 0.1 * y), "y": y})
    rows.loc[0, "z"] = 999
    sql.store("early", rows[:1000])
    sql.store("late", rows[1000:].query("y < 2"))
    sql.fit(f"'early', 'y', calibrate := true, priors := {priors or 'NULL'}")
    assert sql("SELECT log_loss FROM bayes_evaluate('m', 'late')")[0][0] < 0.65  # Flat, it is ln 2 or more.


@pytest.mark.slow
def test_scores_that_mislead_are_cooled_to_the_shares(sql):
    """Each level has a row of either class, so without one row it points to the other class."""
    sql("CREATE TABLE t AS SELECT i % 2 AS y, 'v' || i // 2 AS level FROM range(92) AS r(i)")
    sql.fit("'t', 'y', calibrate := true")
    assert values(sql, "temperature") == approx([1e-6], abs=1e-8)
    assert values(sql, "intercept") == approx([0, 0], abs=1e-4)


@pytest.mark.slow
def test_separable_rows_and_an_impossible_class_stay_finite(sql):
    sql("CREATE TABLE t AS SELECT i % 3 AS y, i % 3 * 100 + i / 30 AS x FROM range(30) AS r(i)")
    sql.fit("'t', 'y', calibrate := true, priors := {'0': 0.5, '1': 0.5, '2': 0}")
    assert sql("SELECT DISTINCT y, prediction::INT FROM bayes_predict('m', 't') ORDER BY y") == [(0, 0), (1, 1), (2, 1)]
