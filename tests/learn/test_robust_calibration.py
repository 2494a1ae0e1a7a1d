"""Wild values must not flatten a calibration."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB


def wild_rows(classes, wild):
    random, y = np.random.default_rng(6), np.arange(2000) % classes
    x = pd.DataFrame({"x": random.normal(2.0 * y), "z": random.normal(0, 1 + 0.1 * y)})
    x.loc[0, "z"] = wild
    return x, y


@pytest.mark.parametrize(("classes", "wild"), [(2, 50), (2, 999), (2, 1e7), (3, 999), (5, 1e4)])
def test_one_wild_value_costs_no_more_than_in_scikit_learn(db, classes, wild):
    x, y = wild_rows(classes, wild)
    peer = CalibratedClassifierCV(GaussianNB(var_smoothing=0), ensemble=False).fit(x[:1000], y[:1000])
    rows = x.assign(y=y)
    found = db.fit(rows[:1000], "y", calibrate=True).evaluate(rows[1000:]).metrics["log_loss"]
    assert found <= log_loss(y[1000:], peer.predict_proba(x[1000:]))
    assert found < 0.9 * np.log(classes)


def test_nor_does_it_beside_an_impossible_class(db):
    x, y = wild_rows(3, 999)
    rows = x.assign(y=y)
    model = db.fit(rows[:1000], "y", calibrate=True, priors={0: 0.5, 1: 0.5, 2: 0})
    assert model.evaluate(rows[1000:].query("y < 2")).metrics["log_loss"] < 0.5
