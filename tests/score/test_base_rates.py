"""Other base rates, with no refit. The weather model's likelihoods of sun are 4/7 for a walk and 1/6 for a stay."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import sqlbayes

RATES = {"stay": 0.9, "walk": 0.1}
WALK_IN_SUN = 0.1 * 4 / 7 / (0.1 * 4 / 7 + 0.9 / 6)


@pytest.fixture(params=["result", "view", "export", "export of its table", "macro"])
def walk_in_sun(request, con, model):
    def probability(priors):
        if request.param == "result":
            return model.predict("days", priors=priors).df().set_index("id").p_walk[1]
        if request.param == "view":
            model.predict("days", priors=priors).to_view("v", replace=True)
        table = "m" if "table" in request.param else None
        query = {"view": "FROM v", "macro": f"FROM m_predict('days', priors := {priors!r})"}.get(request.param)
        query = query or model.export("days", dialect="duckdb", priors=priors, model_table=table)
        return con.sql(f"SELECT p_walk FROM ({query}) WHERE id = 1").fetchall()[0][0]

    return probability


def test_bayes_rule_by_every_route(walk_in_sun):
    assert walk_in_sun(RATES) == approx(WALK_IN_SUN)
    assert walk_in_sun("uniform") == approx(4 / 7 / (4 / 7 + 1 / 6))
    assert walk_in_sun({"stay": 1, "walk": 0}) == 0


@pytest.mark.parametrize("priors", [{"stay": 1}, {"stay": 0.5, "wlak": 0.5}, {"stay": 0.5, "walk": 0.6}, "equal"])
def test_rates_that_are_not_one_per_class(model, con, priors):
    with pytest.raises(sqlbayes.Error, match="priors"):
        model.predict("days", priors=priors)
    with pytest.raises(duckdb.Error, match="priors must"):
        con.sql(f"FROM m_predict('days', priors := {priors!r})").fetchall()


def test_a_view_keeps_its_rates_when_a_refit_changes_the_priors(db, con, model):
    model.predict("days", priors=RATES).to_view("v")
    db.fit("weather", "y", name="m", priors="uniform", replace=True)
    assert con.sql("SELECT p_walk FROM v WHERE id = 1").fetchall()[0][0] == approx(WALK_IN_SUN)


def test_segments_keep_their_differences(db):
    rows = pd.DataFrame({"shop": list("aaaabbbb"), "x": "same", "y": list("nnnpnppp")})
    found = db.fit(rows, "y", by="shop").predict(rows[::4], priors={"n": 0.8, "p": 0.2}).df()
    assert np.exp(found.log_odds).tolist() == approx([1 / 3 / 4, 3 / 4])


def test_evaluate_weights_each_class_to_its_rate(model):
    """Under these rates the model always predicts a stay, which is right for nine rows in ten."""
    judged = model.evaluate("weather", priors=RATES, costs={"open": {"stay": 1, "walk": -2}, "shut": {"*": 0}})
    assert (judged.metrics["rows"], judged.metrics["accuracy"]) == approx((7, 0.9))
    assert judged.metrics["single_action"] == "shut" and judged.per_class.rows.tolist() == approx([6.3, 0.7])


def test_a_shifted_base_rate_gets_a_warning_that_priors_ends(model):
    rows = "SELECT weather.* FROM weather, range(100) AS r(i) WHERE y = 'walk' OR i < 10"
    with pytest.warns(sqlbayes.DataWarning, match="base rate has shifted: 'walk' is 93.0%.*priors"):
        model.evaluate(rows)
    model.evaluate(rows, priors={"stay": 0.07, "walk": 0.93})
    model.evaluate("SELECT weather.* FROM weather, range(100)")
