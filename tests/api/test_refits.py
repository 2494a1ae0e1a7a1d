"""A view, and a model's own macro, follow a refit of any kind that keeps the model's shape."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx


def rows(seed, interacting, *, gaps=False, classes=2):
    """The label follows from the two `interacting` columns together."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": random.normal(seed, 1, 500), "b": random.normal(0, 1, 500)})
    frame["c"] = random.choice(["u", "v", "(missing)" if gaps else "w"], 500)
    sides = {"a": frame.a > seed, "b": frame.b > 0, "c": frame.c == "u"}
    frame["y"] = np.where(
        random.random(500) < 0.2, random.integers(0, classes, 500), sides[interacting[0]] ^ sides[interacting[1]]
    )
    if gaps:
        frame.loc[frame.y.eq(1) & (random.random(500) < 0.3), ["a", "c"]] = None
    return frame.assign(id=range(500))


@pytest.mark.filterwarnings("ignore:About .* were not seen")
@pytest.mark.parametrize(
    ("kind", "classes"), [("logistic", 2), ("scorecard", 2), pytest.param("scorecard", 3, marks=pytest.mark.slow)]
)
def test_other_edges_pairs_and_gaps(db, con, kind, classes):
    con.from_df(rows(1, "bc", gaps=True, classes=classes)).create("t")
    first = db.fit(rows(0, "ab", classes=classes), "y", kind=kind, exclude=["id"], name="m")
    first.predict("t").to_view("scored")
    first.explain("t", keep=["id"]).to_view("explained")
    before = con.sql("SELECT log_odds FROM scored ORDER BY id").df().log_odds

    # The table alone is replaced, as `bayes_fit` would, so the macro is the first model's.
    refitted = db.fit("t", "y", kind=kind, exclude=["id"], name="new")
    con.execute("CREATE OR REPLACE TABLE m AS FROM new")
    expected = refitted.predict("t").df().sort_values("id").log_odds.tolist()
    assert before.tolist() != approx(expected, abs=0.1)
    for reader in ("scored", "m_predict('t')"):
        assert con.sql(f"SELECT log_odds FROM {reader} ORDER BY id").df().log_odds.tolist() == approx(expected)

    lines = refitted.explain("t", keep=["id"]).df().sort_values(["id", "term"])
    found = con.sql("FROM explained").df().sort_values(["id", "term"])
    assert (found.term.tolist(), found.value.fillna("").tolist()) == (
        lines.term.tolist(),
        lines.value.fillna("").tolist(),
    )
    assert found.evidence.tolist() == approx(lines.evidence.tolist())
    assert kind == "logistic" or "b × c" in set(found.term)


def test_another_shape_fails_with_a_message(db, con):
    con.from_df(rows(0, "ab")).create("t")
    db.fit("t", "y", kind="logistic", exclude=["id"], name="m").predict("t").to_view("scored")
    db.fit("t", "y", kind="logistic", features=["a"], name="narrow")
    con.execute("CREATE OR REPLACE TABLE m AS FROM narrow")
    with pytest.raises(duckdb.Error, match="has changed"):
        con.sql("SELECT count(*) FROM scored").fetchall()
