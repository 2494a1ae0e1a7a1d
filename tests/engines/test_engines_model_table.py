"""Queries that read a model's table, run on each dialect's engine or emulator after a refit, against `predict`."""

import numpy as np
import pytest
from engine_cases import EVERY_TYPE, PAIRS, PLANS_LOOK_ALIKE, assert_same

import sqlbayes
from sqlbayes.query.dialects import NAMES

pytestmark = PLANS_LOOK_ALIKE


def rows_of(home, name):
    found = home.connection.sql(f"FROM {name}")
    return dict(zip(found.columns, map(list, zip(*found.fetchall(), strict=True)), strict=True))


def skip_spark(target):
    if target.dialect == "spark":
        pytest.skip("Spark takes too long to plan this")


@pytest.fixture
def assert_follows(target, home, here):
    """Exports a model of some rows, and runs that query on the table of a model of others."""

    def check(first, later, label, table="fresh", **options):
        pilot = here.fit(first, label, **options)
        query = pilot.export(f"SELECT * FROM {table}", dialect=target.dialect, model_table="nightly", keep=["id"])
        model = here.fit(later, label, name="refitted", replace=True, **options)
        target.put("nightly", rows_of(home, "refitted"))
        expected = model.predict(table, keep=["id"]).df()
        assert not pilot.parameters().equals(model.parameters())
        assert_same(target.query(query).set_axis(expected.columns, axis=1), expected)
        return pilot, model

    return check


def crossed(first, second, size=240):
    """Rows whose class depends on two columns together, and on neither alone."""
    random = np.random.default_rng(0)
    columns = {name: random.integers(0, 2, size) for name in "abc"}
    return {
        "id": list(range(size)),
        "y": (columns[first] ^ columns[second]).tolist(),
        "a": [("u", "v")[k] for k in columns["a"]],
        "b": (columns["b"] + random.integers(0, 3, size) / 4).tolist(),
        "c": (columns["c"] * 10.5).tolist(),
    }


def pairs_of(model):
    return {"".join(sorted(name.split(" × "))) for name in model.parameters().feature.dropna() if " × " in name}


@pytest.mark.slow
def test_every_column_type_follows_new_levels_words_and_edges(assert_follows):
    first = "SELECT * FROM labelled WHERE dose <> 12345678.5 AND level <> 'Basic' AND body NOT LIKE '%x2%'"
    assert_follows(first, "labelled", "y", **EVERY_TYPE)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["lda", "qda", "logistic"])
def test_every_kind_follows_a_refit(target, assert_follows, kind):
    skip_spark(target)
    assert_follows("SELECT * FROM labelled WHERE part = 0", "labelled", "y", kind=kind, features=["z", "far", "level"])


@pytest.mark.slow
def test_a_scorecard_follows_other_pairs(target, home, assert_follows):
    first, later = (home.put(f"crossed_{pair}", crossed(*pair)) for pair in ("ab", "bc"))
    table = home.put("cases", crossed("a", "b", size=20))
    target.put(table, crossed("a", "b", size=20))
    models = assert_follows(first, later, "y", table, kind="scorecard", exclude=["id"], pairs=1)
    assert list(map(pairs_of, models)) == [{"ab"}, {"bc"}]


@pytest.mark.slow
def test_a_view_of_a_scorecard_follows_other_pairs(site, home, here, there, carried):
    def card(pair):
        model = here.fit(home.put("crossed", crossed(*pair)), "y", kind="scorecard", exclude=["id"], pairs=1)
        assert pairs_of(model) == {pair}
        return model

    table = site.put("viewed", crossed("a", "b", size=20))
    carried(card("ab"), there, name="paired").predict(table, keep=["id"]).to_view("by_pairs")
    later = card("bc")
    carried(later, there, name="paired", replace=True)
    expected = later.predict(home.put(table, crossed("a", "b", size=20)), keep=["id"]).df()
    assert_same(site.query("SELECT * FROM by_pairs"), expected)


@pytest.mark.slow
def test_more_columns_than_an_engine_joins_follow_a_refit(target, home, assert_follows):
    skip_spark(target)
    rows = {"id": [0, 1, 2, 3], "y": list("aabb")} | {f"c{j}": ["u", "uv"[j % 2], "v", "w"] for j in range(66)}
    home.put(target.put("broad", rows), rows)
    assert_follows("SELECT * FROM broad WHERE id < 3", "broad", "y", "broad", exclude=["id"], smoothing=30)


def test_another_shape_or_a_lost_row_fails(target, home, here):
    target.put("single", {"c": ["u"]})
    model = here.fit(PAIRS, "y", name="guarded", replace=True)
    query = model.export("single", dialect=target.dialect, model_table="watched")
    whole = rows_of(home, "guarded")
    target.put("watched", whole)
    assert target.query(query).rename(columns=str.lower).p_a.tolist() == pytest.approx([2 / 3])

    lost = whole["statistic"].index("log_probability")
    target.put("watched", {name: cells[:lost] + cells[lost + 1 :] for name, cells in whole.items()})
    with pytest.raises(Exception, match="is damaged"):
        target.query(query)
    here.fit(f"{PAIRS} UNION ALL SELECT 'z', 'u'", "y", name="guarded", replace=True)
    target.put("watched", rows_of(home, "guarded"))
    with pytest.raises(Exception, match=r"has changed since.*Export the query again"):
        target.query(query)


def many_levels(count):
    return f"""SELECT i % 2 AS y, 'level ' || i // 4 AS c, i // 4 + 0.5 AS dose, 'say w' || i // 4 AS body
        FROM range({4 * count}) AS r(i)"""


@pytest.fixture(scope="module")
def small_and_large(here):
    return [
        here.fit(many_levels(n), "y", kind="naive_bayes", types={"dose": "categorical", "body": "text"})
        for n in (3, 2_000)
    ]


@pytest.mark.parametrize("dialect", NAMES)
def test_the_query_is_the_same_whatever_the_levels_and_words(small_and_large, dialect):
    small, large = (model.export("t", dialect=dialect, model_table="ml.m") for model in small_and_large)
    assert small == large


@pytest.mark.slow
def test_a_query_past_a_limit_warns(small_and_large):
    with pytest.warns(sqlbayes.DataWarning, match="bigquery allows 256,000 in a view.*model_table"):
        assert len(small_and_large[1].export("t", dialect="bigquery")) > 256_000
