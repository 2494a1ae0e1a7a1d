"""`by`: each segment against a fit on its own rows."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx

import sqlbayes

FEATURES = {"features": ["x", "z", "colour"]}
KEY = ["feature", "level", "class", "parameter"]


@pytest.fixture(scope="module")
def shops():
    """The shop `east` lacks a class, and some rows have no shop."""
    random = np.random.default_rng(0)
    shop = random.choice(["north", "it's", "east", None], 400)
    k = random.integers(np.where(shop == "east", 2, 3))
    numbers = {"x": random.normal(k * np.where(shop == "north", 1, -1)), "z": random.normal(k, 1 + k)}
    colour = np.array(["red", "blue", "green", "grey"])[random.integers(2 + k)]
    return pd.DataFrame({"id": range(400), "shop": shop, "y": np.array(list("abc"))[k], **numbers, "colour": colour})


def chances(scored):
    return scored.sort_values("id").reindex(columns=["p_a", "p_b", "p_c"], fill_value=0).to_numpy()


def in_order(table, key):
    return table.sort_values(key, ignore_index=True).astype(dict.fromkeys(key, str))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["naive_bayes", "lda", "qda"])
def test_every_door_scores_a_row_by_its_own_segment(db, con, shops, kind):
    con.from_df(shops).create("t")
    model, pooled = (
        db.fit("t", "y", kind=kind, by="shop", name="m", **FEATURES),
        db.fit("t", "y", kind=kind, **FEATURES),
    )
    parts = [db.fit(rows, "y", kind=kind, **FEATURES).predict(rows).df() for _, rows in shops.groupby("shop")]
    expected = np.nan_to_num(chances(pd.concat([*parts, pooled.predict(shops[shops.shop.isna()]).df()])))
    assert chances(model.predict(shops).df()) == approx(expected) and db.models().rows.tolist() == [400]
    exports = (model.export("t", dialect="duckdb", model_table=table) for table in (None, "m"))
    for query in (model.predict("t").sql, "FROM m_predict('t')", *exports):
        assert chances(con.sql(query).df()) == approx(expected)
    assert model.explain(shops).df().groupby("row").evidence.sum().tolist() == approx(
        model.predict(shops).df().log_odds.tolist()
    )
    unseen = shops.assign(shop="new")
    assert chances(model.predict(unseen).df()) == approx(chances(pooled.predict(unseen).df()))


@pytest.mark.slow
@pytest.mark.parametrize(("method", "key"), [("parameters", KEY), ("coefficients", ["class", "term"])])
def test_parameters_come_by_segment(db, shops, method, key):
    found = getattr(db.fit(shops, "y", kind="lda", by="shop", **FEATURES), method)()
    for name, rows in [(None, shops), *shops.groupby("shop")]:
        own = found[found.segment.isna() if name is None else found.segment == name].drop(columns="segment")
        expected = getattr(db.fit(rows, "y", kind="lda", **FEATURES), method)()
        assert_frame_equal(in_order(own, key), in_order(expected, key), check_dtype=False)


@pytest.mark.filterwarnings("ignore::sqlbayes.DataWarning")
def test_a_segment_has_the_bins_and_answers_that_its_rows_lack(db, shops):
    is_east = shops.shop == "east"
    rows = shops.assign(flag=(shops.z > 1) & ~is_east, colour=shops.colour.mask(is_east), none=None)
    types = {"flag": "bernoulli", "colour": "categorical", "none": "categorical", "z": "binned"}
    options = {"features": list(types), "types": types, "bins": {"z": [0, 2, 50]}}
    model, new = db.fit(rows, "y", by="shop", **options), rows.assign(flag=True, z=rows.z * 20)
    for name, own in rows.groupby("shop"):
        expected = chances(db.fit(own, "y", **options).predict(new).df())
        assert chances(model.predict(new.assign(shop=name)).df()) == approx(expected)


@pytest.mark.slow
def test_update_forget_and_merge_equal_a_refit(db, shops):
    def fit(rows):
        return db.fit(rows, "y", by="shop", **FEATURES)

    def scores(model):
        return chances(model.predict(shops).df())

    early, late = shops[shops.shop != "east"][:200], shops.drop(shops[shops.shop != "east"][:200].index)
    whole = scores(fit(shops))
    assert scores(fit(early).update(late)) == approx(whole)
    assert scores(db.merge([fit(early), fit(late)])) == approx(whole)
    assert scores(fit(shops).forget(late)) == approx(scores(fit(early)))


def test_a_segment_of_one_class_is_scored_by_all_rows(db, shops):
    rows = shops.assign(shop=shops.shop.mask(shops.id < 1, "tiny"))
    with pytest.warns(sqlbayes.DataWarning, match="1 segment of 'shop' too small to fit: 'tiny'"):
        model = db.fit(rows, "y", by="shop", **FEATURES)
    expected = db.fit(rows, "y", **FEATURES).predict(rows[:1]).df()
    assert chances(model.predict(rows[:1]).df()) == approx(chances(expected))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "i"}, "more than 10,000 values"),
        ({"by": "s", "kind": "logistic"}, "by cannot be used with a logistic"),
        ({"by": "s", "calibrate": True}, "by cannot be used with calibrate"),
        ({"by": "shop"}, "'shop'"),
    ],
)
def test_what_cannot_work_is_refused_and_nothing_is_stored(db, options, message):
    with pytest.raises(sqlbayes.Error, match=message):
        db.fit(
            "SELECT i, i % 2 AS y, i % 3 AS s, i % 7 AS x FROM range(10001) r(i)",
            "y",
            features=["x"],
            name="m",
            **options,
        )
    assert db.models().empty
