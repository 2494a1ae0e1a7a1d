"""The short cut that `update` takes gives what the SQL of `merge` does."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx


@pytest.mark.parametrize("kind", ["naive_bayes", "qda"])
@pytest.mark.parametrize("seed", range(3))
def test_an_update_equals_a_merge(db, kind, seed):
    random = np.random.default_rng(seed)
    y = random.integers(0, 3, 300)
    rows = pd.DataFrame(
        {"y": y, "x": random.normal(1e6 + y), "z": random.normal(0, 1 + y), "c": random.zipf(2, 300).astype(str)}
    )
    options = {"kind": kind, "types": {"c": "categorical"}}
    early, late = db.fit(rows[:200], "y", **options), db.fit(rows[200:], "y", **options)
    merged, updated = db.merge([early, late]).parameters(), early.update(rows[200:]).parameters()
    assert updated.drop(columns="value").equals(merged.drop(columns="value"))
    assert list(updated.value) == approx(list(merged.value), rel=1e-8)
