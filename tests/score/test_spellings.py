"""A level matches in another letter case, with outer spaces or in another Unicode form, at every door."""

import sqlite3
import unicodedata

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx

CITIES = ["Zürich", "São Paulo", "Οδός", "rome"]
RESPELLINGS = [str.upper, lambda city: f" {city}\t", lambda city: unicodedata.normalize("NFD", city)]


def trips(size=400, others=0):
    random = np.random.default_rng(0)
    city, side = random.integers(4, size=size), random.integers(2, size=size)
    rows = pd.DataFrame({"id": range(size), "city": np.array(CITIES)[city], "side": np.array(["Left", "Right"])[side]})
    noise = {f"c{j}": random.choice(["u", "v"], size) for j in range(others)}
    return rows.assign(**noise, y=random.random(size) < np.where((city < 2) == side, 0.2 * city + 0.3, 0.1))


def odds(rows):
    return list(rows.df().sort_values("id").log_odds)


@pytest.mark.parametrize(
    ("options", "others"),
    [
        ({"kind": "naive_bayes"}, 0),
        ({"kind": "blend"}, 0),
        ({"kind": "scorecard"}, 0),
        ({"kind": "naive_bayes", "by": "side"}, 0),
        pytest.param({"kind": "naive_bayes"}, 50, marks=pytest.mark.slow),
    ],
)
def test_a_respelled_level_scores_as_the_level(db, con, options, others):
    rows = trips(others=others)
    model = db.fit(rows, "y", exclude=["id"], name="m", **options)
    expected = odds(model.predict(rows))
    cities = [RESPELLINGS[i % 3](city) for i, city in enumerate(rows.city)]
    con.from_df(rows.assign(city=cities, side=rows.side.str.lower())).create("u")
    model.predict("u").to_view("v")
    assert odds(model.predict("u")) == approx(expected)
    for query in ("FROM v", "FROM m_predict('u')", model.export("u", dialect="duckdb")):
        assert odds(con.sql(query)) == approx(expected), query[:20]


def test_sqlite_matches_within_ascii(db):
    rows, house = trips(), sqlite3.connect(":memory:")
    model = db.fit(rows, "y", exclude=["id"])
    rows.assign(side=rows.side.str.upper() + " ").to_sql("u", house)
    found = pd.read_sql(model.export("u", dialect="sqlite"), house).sort_values("id")
    assert list(found.log_odds) == approx(odds(model.predict(rows)))


@pytest.mark.filterwarnings("ignore::sqlbayes.DataWarning")
def test_a_value_that_is_like_two_levels_matches_neither(db, make):
    model = db.fit(make("t(c, y)", "('us', 'a'), ('us', 'a'), ('US', 'b'), ('US', 'b')"), "y")
    assert odds(model.predict(make("u(id, c)", "(1, 'us'), (2, 'US'), (3, 'Us')"))) == approx(np.log([1 / 3, 3, 1]))


def test_a_view_of_numbers_follows_a_level_that_comes_padded(db, con, make):
    model = db.fit(make("t(shop, y)", "('1', 'a'), ('2', 'b')"), "y", types={"shop": "categorical"}, name="m")
    model.predict(make("u(id, shop)", "(1, 1), (2, 3)")).to_view("v")
    query = model.export("u", dialect="duckdb", model_table="m")
    model.update(make("more(shop, y)", "('03', 'b'), ('03', 'b')"))
    # Of the 3 rows of b and the 1 of a, under three levels: 3 · (1 / 6) / (2 / 4), and 3 · (3 / 6) / (1 / 4).
    assert odds(con.sql("FROM v")) == odds(con.sql(query)) == approx(np.log([1, 6]))


def test_codes_that_become_text_rebuild_a_view_and_fail_an_export(db, con, make):
    options = {"types": {"shop": "categorical"}, "name": "m"}
    model = db.fit(make("t(shop, y)", "(0, 'a'), (1, 'b')"), "y", **options)
    model.predict(make("u(id, shop)", "(1, '0'), (2, '1b')")).to_view("v")
    query = model.export("u", dialect="duckdb", model_table="m")
    db.fit(make("t(shop, y)", "('0', 'a'), ('1b', 'b')"), "y", replace=True, **options)
    assert odds(con.sql("FROM v")) == approx(np.log([1 / 2, 2]))
    with pytest.raises(Exception, match="has changed"):
        con.sql(query).fetchall()


@pytest.mark.parametrize(
    ("learned", "met"), [("λογαριασμος", "ΛΟΓΑΡΙΑΣΜΟΣ"), ("r\u00e9sili\u00e9", "re\u0301silie\u0301")]
)
def test_a_respelled_word_is_the_same_word(db, learned, met):
    model = db.fit(pd.DataFrame({"body": [learned, "other"], "y": ["a", "b"]}), "y", types={"body": "text"})
    assert odds(model.predict(pd.DataFrame({"id": [1], "body": [met]}))) == approx([np.log(1 / 2)])


def test_a_models_macro_refuses_a_misspelled_number_and_takes_a_mark_as_a_gap(db, con):
    db.fit(pd.DataFrame({"x": [1.0, 2.5, 4.0, 6.5], "y": list("aabb")}), "y", name="m")
    gaps = con.sql("""SELECT p_a FROM m_predict($$FROM (VALUES ('NA'), ('#DIV/0!')) AS t(x)$$)""").fetchall()
    assert gaps == [(approx(0.5),)] * 2
    with pytest.raises(duckdb.Error, match="'x' holds text with a digit"):
        con.sql("""FROM m_predict($$SELECT '100,37' AS x$$)""").fetchall()
