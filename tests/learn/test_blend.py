"""The default model: its formulas against numpy, its weights against scipy, and its safety on awkward tables."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, softmax
from scipy.stats import multivariate_normal

import sqlbayes

pytestmark = pytest.mark.defaults


def customers(size=1_500, seed=0, classes=2):
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=size)
    x = random.normal(0.6 * y, 1 + 0.3 * y)
    plan = np.where(random.random(size) < 0.25 + 0.4 * (y == 1), "basic", random.choice(["plus", "max"], size))
    rows = pd.DataFrame({"x": x, "z": x + random.normal(0.4 * y, 0.5), "plan": plan, "y": y})
    return rows.assign(plan=rows.plan.mask(random.random(size) < 0.1 + 0.1 * y))


def probabilities(model, rows):
    return model.predict(rows, keep=[]).df().filter(regex="^p_").to_numpy()


def stored(con, statistic, feature=None):
    query = "SELECT level, class, value FROM m WHERE statistic = ? AND feature IS NOT DISTINCT FROM ? ORDER BY ALL"
    return con.execute(query, [statistic, feature]).df()


def table_term(levels, y):
    """ln (observed + 1) / (expected + 1) for each row and class."""
    observed = pd.crosstab(levels, y)
    expected = np.outer(observed.sum(axis=1), observed.sum()) / len(y)
    return np.log((observed + 1) / (expected + 1)).loc[levels].to_numpy()


def block_terms(z, y, classes):
    means = [(z[y == k].sum(axis=0) + z.mean(axis=0)) / ((y == k).sum() + 1) for k in classes]
    scatters = [np.cov(z[y == k].T, bias=True) * (y == k).sum() for k in classes]
    pooled, ridge = sum(scatters) / len(z) + 1e-4 * np.eye(2), 1e-6 * np.eye(2)
    own = [(scatter + 4 * pooled) / ((y == k).sum() + 4) for k, scatter in zip(classes, scatters, strict=True)]
    for name, covariances in {"pooled": [pooled] * len(classes), "per class": own}.items():
        logs = np.transpose(
            [multivariate_normal(m, c + ridge).logpdf(z) for m, c in zip(means, covariances, strict=True)]
        )
        yield name, np.maximum(logs - logs.max(axis=1, keepdims=True), -10)


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 3])
def test_the_score_is_the_weighted_sum_of_the_documented_terms(db, con, classes):
    rows = customers(classes=classes)
    model, y = db.fit(rows, "y", name="m"), rows.y.to_numpy()
    assert (model.kind, model.features) == ("blend", {"x": "number", "z": "number", "plan": "categorical"})

    def weights(feature):
        return stored(con, "term_weight", feature).set_index("level").value

    scores = np.log(np.bincount(y) / len(y)) + stored(con, "bias").value.to_numpy()
    scores = scores + weights("plan")["table"] * table_term(rows.plan.fillna("gap").to_numpy(), y)
    standardised = []
    for name in "xz":
        bins = np.searchsorted(np.sort(stored(con, "edge", name).value), rows[name], side="right")
        assert np.ptp(np.bincount(bins)) <= 1 and bins.max() == 23
        for term, pools in {"table": bins, "8 bins": bins // 3, "3 bins": bins // 8}.items():
            scores += weights(name)[term] * table_term(pools, y)
        low, centre, high = (stored(con, part, name).value[0] for part in ("low", "centre", "high"))
        standardised.append((rows[name].clip(low, high) - centre) * 3 / (high - low))
    scores += sum(
        weights(None)[name] * term for name, term in block_terms(np.transpose(standardised), y, range(classes))
    )
    assert weights(None).sum() > 0.1
    assert probabilities(model, rows) == approx(softmax(scores, axis=1), abs=1e-9)


@pytest.mark.slow
def test_its_probabilities_are_near_the_true_ones_where_naive_bayes_is_not(db):
    random = np.random.default_rng(1)
    x = random.normal(size=60_000)
    rows = pd.DataFrame({f"x{j}": x + random.normal(0, 0.05, len(x)) for j in range(5)})
    rows["y"] = random.random(len(x)) < expit(x - 2)
    errors = {
        kind: np.abs(probabilities(db.fit(rows, "y", kind=kind), rows)[:, 1] - expit(x - 2)).mean()
        for kind in ("blend", "naive_bayes")
    }
    assert errors["blend"] < 0.01 < 0.1 < errors["naive_bayes"]


@pytest.mark.parametrize("seed", range(3))
def test_noise_gives_the_priors(db, seed):
    """With one column, equal rows are common, and must not confirm each other's noise."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"c": [f"v{n}" for n in random.integers(300, size=4_000)], "y": random.random(4_000) < 0.3})
    assert np.abs(probabilities(db.fit(rows, "y"), rows)[:, 1] - rows.y.mean()).mean() < 0.03


def test_cross_validation_does_not_flatter_equal_rows(db):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"c": [f"v{n}" for n in random.integers(300, size=6_000)], "y": random.random(6_000) < 0.5})
    with pytest.warns(sqlbayes.DataWarning, match="worse than its priors"):
        assert db.cross_validate(rows, "y", kind="naive_bayes").metrics["auc"] < 0.53


@pytest.mark.slow
def test_copies_of_a_column_add_nothing(db):
    rows = customers()
    copied = rows.assign(**{f"plan{j}": rows.plan for j in range(6)}, **{f"x{j}": rows.x for j in range(3)})
    assert probabilities(db.fit(copied, "y"), copied) == approx(probabilities(db.fit(rows, "y"), rows), abs=0.06)


@pytest.mark.slow
@pytest.mark.parametrize("wild", [1e4, -1e30])
def test_one_wild_value_spoils_nothing(db, wild):
    rows = customers()
    spoiled = rows.assign(x=rows.x.mask(rows.index == 0, wild))
    model = db.fit(spoiled, "y")
    later = customers(5_000, seed=1)
    assert model.evaluate(later).metrics["log_loss"] < db.fit(rows, "y").evaluate(later).metrics["log_loss"] + 0.005
    assert np.isfinite(model.predict(spoiled).df().log_odds).all()


@pytest.mark.parametrize(("size", "rare"), [(1_000, 1), (1_000, 4), pytest.param(80_000, 30, marks=pytest.mark.slow)])
def test_a_rare_class_keeps_its_share(db, size, rare):
    rows = customers(size)
    rows.loc[: rare - 1, "y"] = 2
    assert probabilities(db.fit(rows, "y"), rows)[:, 2].sum() == approx(rare, rel=0.35)


@pytest.mark.slow
def test_a_table_of_frequencies_means_what_it_says(db):
    rows = pd.DataFrame({"c": list("uuvvww"), "y": list("ababab"), "n": [9_000, 1_000, 5_000, 5_000, 200, 800]})
    counted = db.fit(rows, "y", weight="n")
    assert probabilities(counted, rows)[::2, 1] == approx([0.1, 0.5, 0.8], abs=0.01)
    repeated = db.fit(rows.loc[rows.index.repeat(rows.n // 10)], "y", exclude=["n"])
    assert probabilities(db.fit(rows.assign(n=rows.n // 10), "y", weight="n"), rows) == approx(
        probabilities(repeated, rows)
    )


def test_a_large_table_of_few_distinct_rows_is_sampled_evenly(db):
    query = "SELECT 'v' || i % 3 AS c, i // 3 % 10 < [1, 5, 8][i % 3 + 1] AS y FROM range(300000) AS r(i)"
    found = probabilities(db.fit(query, "y"), pd.DataFrame({"c": ["v0", "v1", "v2"]}))
    assert found[:, 1] == approx([0.1, 0.5, 0.8], abs=0.005)


@pytest.mark.parametrize("size", [600, pytest.param(50_000, marks=pytest.mark.slow)])
def test_the_order_of_rows_and_columns_changes_nothing(db, size):
    rows = customers(size)
    shuffled = rows.sort_values(["y", "x"])[["plan", "z", "y", "x"]]
    assert probabilities(db.fit(shuffled, "y"), rows[:500]) == approx(
        probabilities(db.fit(rows, "y"), rows[:500]), abs=1e-6
    )


@pytest.mark.slow
def test_survey_weights_are_trusted_as_their_effective_sample(db, con):
    rows = customers(500)
    with pytest.warns(sqlbayes.DataWarning, match="survey weights.*sample of 500"):
        model = db.fit(rows.assign(w=1_024), "y", weight="w", name="m")
    assert probabilities(model, rows) == approx(probabilities(db.fit(rows, "y"), rows), abs=1e-6)
    assert stored(con, "count").value.sum() == 500 * 1_024


@pytest.mark.slow
@pytest.mark.parametrize("by", [None, "region"])
def test_every_kind_of_term_explains_and_follows_in_a_view(db, con, by):
    rows = customers(600, classes=3)
    random = np.random.default_rng(5)
    rows = rows.assign(
        id=rows.index,
        region=np.where(rows.y == 2, "north", random.choice(["north", "south"], 600)),
        note=[f"word{k} and word{random.integers(4)} {i}" for i, k in enumerate(rows.y * (random.random(600) < 0.5))],
        tags=[[f"t{random.integers(k + 2)}"] for k in rows.y],
        calls=random.poisson(1 + rows.y),
        height=random.normal(rows.y),
        sent=pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(9_000, size=600), "h"),
    )
    con.from_df(rows).create("t")
    options = {"types": {"calls": "poisson", "height": "gaussian"}, "exclude": ["id"], "by": by, "name": "m"}
    db.fit("FROM t WHERE id < 400", "y", **options).predict("t").to_view("v")
    model = db.fit("SELECT z, * EXCLUDE (z) FROM t", "y", replace=True, **options)
    assert {model.features[name] for name in ("note", "tags", "sent")} == {"text", "set", "time"}
    scored = model.predict("t").df()
    assert scored.filter(regex="^p_").min(axis=None) > 0
    assert list(con.sql("SELECT log_odds FROM v ORDER BY id").df().log_odds) == approx(list(scored.log_odds))
    assert list(model.explain("t").df().groupby("row").evidence.sum()) == approx(list(scored.log_odds))


@pytest.mark.slow
def test_a_block_of_many_numbers_follows_in_a_view(db, con):
    random = np.random.default_rng(0)
    y = np.arange(900) % 3
    rows = pd.DataFrame(random.normal(0, 1 + 0.2 * y[:, None], (900, 20))).add_prefix("x").assign(y=y, id=range(900))
    con.from_df(rows).create("t")
    db.fit(rows[:400], "y", exclude=["id"], name="m").predict("t").to_view("v")
    model = db.fit(rows[rows.columns[::-1]], "y", exclude=["id"], name="m", replace=True)
    assert stored(con, "term_weight").set_index("level").value["per class"] > 0
    assert list(con.sql("SELECT log_odds FROM v ORDER BY id").df().log_odds) == approx(
        list(model.predict("t").df().log_odds)
    )


@pytest.mark.slow
def test_counts_add_up_and_the_weights_stay(db, con):
    rows = customers(2_000)
    model = db.fit(rows[:1_200], "y", name="m")
    before, weights = probabilities(model, rows), stored(con, "term_weight", "x")
    assert probabilities(model.update(rows[1_200:]), rows) != approx(before, abs=1e-3)
    pd.testing.assert_frame_equal(stored(con, "term_weight", "x"), weights)
    assert probabilities(model.forget(rows[1_200:]), rows) == approx(before, abs=1e-9)
    with pytest.raises(sqlbayes.Error, match=r"update.*naive_bayes"):
        db.merge([model, model])


@pytest.mark.slow
def test_a_small_start_is_outgrown(db):
    rows, later = customers(1_200), customers(3_000, seed=1)
    model = db.fit(rows[:40], "y")
    for start in range(40, 1_200, 290):
        model.update(rows[start : start + 290])
    grown, whole = (own.evaluate(later).metrics["log_loss"] for own in (model, db.fit(rows, "y")))
    assert grown < whole + 0.015


def test_a_named_type_is_the_columns_only_term(db):
    rows = customers()[["x", "y"]]
    assert len(np.unique(probabilities(db.fit(rows, "y", bins={"x": [0, 1]}), rows)[:, 1].round(12))) == 3


@pytest.mark.slow
def test_snapshot_dates_are_left_out_and_other_dates_are_times(db, con):
    rows = customers(300)
    days = pd.to_timedelta(rows.index % 10, "D")
    model = db.fit(
        rows.assign(as_of=pd.Timestamp("2024-01-01") + 7 * days, sent=pd.Timestamp("2024-01-01") + days), "y", name="m"
    )
    assert "as_of" not in model.features and model.features["sent"] == "time"
    assert con.sql("SELECT text FROM m WHERE statistic = 'left_out'").fetchall() == [("periods",)]


@pytest.mark.filterwarnings("ignore::sqlbayes.DataWarning")
@pytest.mark.parametrize("labels", ["ab", "aab", "aabbc", "a" * 30 + "b"])
@pytest.mark.parametrize("options", [{}, {"smoothing": 0}, {"by": "side"}, {"entity": "side"}])
def test_tiny_tables_and_useless_columns(db, labels, options):
    n = np.arange(len(labels))
    rows = pd.DataFrame({"x": n % 2 + n / 50, "same": 1.5, "none": np.nan, "side": "l", "y": [*labels]})
    found = probabilities(db.fit(rows, "y", features=["x", "same", "none"], **options), rows)
    assert found.sum(axis=1) == approx(1) and found.min() > 0


@pytest.mark.slow
def test_many_columns_of_noise_on_few_rows_give_the_priors(db):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.choice(list("abcd"), (2_300, 80))).add_prefix("c").assign(y=random.random(2_300) < 0.5)
    risk = probabilities(db.fit(rows[:200], "y"), rows[200:])[:, 1]
    assert -np.log(np.where(rows.y[200:], risk, 1 - risk)).mean() < np.log(2) + 0.02
