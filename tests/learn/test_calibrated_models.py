"""What calibration does to the probabilities."""

import numpy as np
import pandas as pd
from pytest import approx
from textbook import row


def test_calibration_is_logistic_regression_on_out_of_fold_scores(db):
    random = np.random.default_rng(0)
    y = random.random(4000) < 0.3
    x = random.normal(y * 1.0)
    copies = pd.DataFrame({"y": y, "a": x, "b": x, "c": x, "d": x})
    model = db.fit(copies, "y", calibrate=True)
    # Four copies count the evidence four times, so the truth is a quarter of it.
    assert model.parameters().query("parameter == 'temperature'").value.item() == approx(0.25, rel=0.05)
    assert model.predict(copies).df().p_true.mean() == approx(y.mean(), abs=0.005)
    uniform = db.fit(copies, "y", calibrate=True, priors="uniform")
    assert row(uniform, "0.5 AS a, 0.5 AS b, 0.5 AS c, 0.5 AS d").p_true == approx(0.5, abs=0.02)


def test_calibration_of_separable_rows_stays_finite(db):
    rows = pd.DataFrame({"y": list("abc") * 10, "x": np.arange(30) % 3 * 100 + np.arange(30) / 30})
    assert list(db.fit(rows, "y", calibrate=True).predict(rows).df().prediction) == list(rows.y)
