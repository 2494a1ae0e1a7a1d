"""logistic and scorecard as bayes_fit fits them, against scikit-learn, Python's fit and known truths."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import sqlbayes

EVERY_TYPE = {"visits": "poisson", "body": "text", "tags": "word_presence"}
EVERY_OPTION = "weight := 'w', bins := {age: [30, 50]}, types := " + str(EVERY_TYPE)


def draw(random, scores):
    return (scores + random.gumbel(size=scores.shape)).argmax(axis=1)


def mixed_rows(classes, size=300):
    """A column of each type, with gaps, a level that is spelled like a gap, and fractional weights."""
    random = np.random.default_rng(classes)
    y = random.integers(classes, size=size)
    words = np.array(["ant", "bee", "cat", "dog", "eel"])
    rows = pd.DataFrame(
        {
            "x": 1e6 + random.normal(y),
            "visits": random.poisson(1 + y),
            "age": random.normal(40 + 5 * y, 10),
            "flag": pd.array(random.random(size) < 0.3 + 0.2 * y, dtype="boolean"),
            "shop": np.array(["(missing)", "north", "North", "south"])[(y + random.binomial(4, 0.4, size)) % 4],
            "body": [" ".join(words[random.integers(3 + k, size=4)]) for k in y],
            "tags": [" ".join(words[random.integers(k, 5, size=2)]) for k in y],
        }
    )
    return rows.mask(random.random(rows.shape) < 0.1).assign(same=7.5, w=random.uniform(0.2, 3, size), y=y)


def probabilities(sql, source, model="m"):
    return np.array([p for (p,) in sql(f"SELECT map_values(probabilities) FROM bayes_predict('{model}', '{source}')")])


def stored(sql, statistic, columns="value"):
    return sql(f"SELECT {columns} FROM m WHERE statistic = '{statistic}' ORDER BY ALL")


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_is_scikit_learns_on_every_type(sql, classes):
    rows = mixed_rows(classes)
    sql.store("t", rows)
    sql.fit(f"'t', 'y', kind := 'logistic', l2 := 2, {EVERY_OPTION}")

    columns = []
    for name in ("x", "visits", "flag"):
        values = rows[name].astype(float)
        known, weights = values.dropna(), rows.w[values.notna()]
        mean = np.average(known, weights=weights)
        deviation = np.average((known - mean) ** 2, weights=weights) ** 0.5
        columns += [((values - mean) / deviation).fillna(0), values.isna()]
    columns += [pd.get_dummies(v, dummy_na=True) for v in (rows.shop, pd.cut(rows.age, [-np.inf, 30, 50, np.inf]))]
    for name in ("body", "tags"):
        columns.append(CountVectorizer(binary=name == "tags").fit_transform(rows[name].fillna("")).toarray())
    x = np.column_stack(columns).astype(float)
    peer = LogisticRegression(C=0.5, tol=1e-12, solver="newton-cholesky").fit(x, rows.y, sample_weight=rows.w)

    assert np.log(probabilities(sql, "t")) == approx(peer.predict_log_proba(x), abs=1e-5)
    assert not stored(sql, "unconverged")


@pytest.mark.slow
@pytest.mark.parametrize(("classes", "l2", "priors"), [(2, 1, {"0": 0.9, "1": 0.1}), (3, 0, "uniform")])
def test_logistic_writes_the_rows_that_python_writes(sql, classes, l2, priors):
    sql.store("t", mixed_rows(classes).drop(columns=["body", "tags"]))
    sql.fit(f"'t', 'y', kind := 'logistic', l2 := {l2}, priors := {priors!r}, weight := 'w', bins := {{age: [40]}}")
    with pytest.warns(sqlbayes.DataWarning, match="differ only by case"):
        sqlbayes.connect(sql.connection).fit(
            "t", "y", kind="logistic", l2=l2, priors=priors, weight="w", bins={"age": [40]}, name="twin"
        )
    # A constant column's scatter may be rounding on one side, and so a row more.
    numbers = "SELECT * EXCLUDE (text) FROM {} WHERE value IS NOT NULL AND statistic NOT IN ('scatter', 'checksum')"
    ours, pythons = ({row[:-1]: row[-1] for row in sql(numbers.format(name))} for name in ("m", "twin"))
    assert ours == approx(pythons, rel=1e-6, abs=1e-5)


@pytest.mark.slow
def test_without_a_penalty_a_level_has_its_own_odds(sql):
    sql.table("t", "y, shop, n", "(0, 'a', 30), (1, 'a', 10), (0, 'b', 5), (1, 'b', 20)")
    sql.fit("'t', 'y', kind := 'logistic', l2 := 0, weight := 'n'")
    assert probabilities(sql, "t")[:, 1] == approx([0.25, 0.25, 0.8, 0.8], abs=1e-7)


@pytest.mark.parametrize(
    ("columns", "culprit"),
    [("x, shop, x > 50", 'the column "x"'), ("shop, shop = 'rare' OR noise", '"rare" in the column "shop"')],
)
def test_without_a_penalty_separated_classes_have_no_best_fit(sql, columns, culprit):
    sql(f"""CREATE TABLE t AS SELECT {columns} AS y FROM (
        SELECT i % 100 + 0.5 AS x, CASE WHEN i < 3 THEN 'rare' ELSE (i % 2)::VARCHAR END AS shop, i % 7 < 3 AS noise
        FROM range(500) AS r(i))""")
    assert f"no best fit: {culprit} separates" in sql.refusal("bayes_fit('t', 'y', kind := 'logistic', l2 := 0)")


@pytest.mark.slow
def test_a_fit_that_runs_out_of_rounds_says_so(sql, macro_script):
    sql(macro_script.replace("1000 AS max_rounds", "3 AS max_rounds"))
    sql.fit("'shirts', 'y', kind := 'logistic'")
    assert stored(sql, "unconverged") == [(3,)]
    assert list(probabilities(sql, "shirts").argmax(axis=1)[:3]) == [0, 0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 3])
def test_a_scorecard_nears_the_true_loss(sql, classes):
    """A curve, a step, levels and a telling gap, beside columns of noise. A straight line is far off."""
    random, size = np.random.default_rng(0), 6000
    x, shop, is_gap = random.normal(size=(size, 6)), random.integers(8, size=size), random.random(size) < 0.1
    curve = np.where(is_gap, 2, x[:, 0] ** 2 - 1)
    scores = np.column_stack([np.zeros(size), curve + 3 * (x[:, 1] > 0.4) - 1, shop % 3 - np.abs(x[:, 2])])[:, :classes]
    y = draw(random, scores)
    x[is_gap, 0] = np.nan
    rows = pd.DataFrame(x).add_prefix("x").assign(shop=[f"s{k}" for k in shop], y=y)
    sql.store("early", rows[:3000])
    sql.store("late", rows[3000:])
    sql.fit("'early', 'y', kind := 'scorecard'")

    truth = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    assert log_loss(y[3000:], probabilities(sql, "late")) < 1.04 * log_loss(y[3000:], truth[3000:])
    assert not stored(sql, "unconverged")


@pytest.mark.slow
def test_a_scorecard_finds_the_thresholds_of_a_rule(sql):
    sql("""CREATE TABLE t AS SELECT i % 1000 / 10 AS mark, i % 7 AS day,
        CASE WHEN mark < 41.3 THEN 'fail' WHEN mark < 87.7 THEN 'pass' ELSE 'merit' END AS y
        FROM range(2000) AS r(i)""")
    sql.fit("'t', 'y', kind := 'scorecard'")
    assert {("mark", 41.25), ("mark", 87.65)} <= set(stored(sql, "edge", "feature, value"))
    assert sql("SELECT log_loss FROM bayes_evaluate('m', 't')")[0][0] < 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 3])
def test_python_opens_a_scorecard_of_every_type(sql, classes):
    rows = mixed_rows(classes)
    sql.store("t", rows)
    sql.fit(f"'t', 'y', kind := 'scorecard', {EVERY_OPTION}")

    scored = sqlbayes.connect(sql.connection).model("m").predict("t").df()
    found = scored.set_index("w").loc[rows.w].filter(regex="^p_").to_numpy()
    assert found == approx(probabilities(sql, "t"))
    # A free intercept makes each class's probabilities add up to its rows.
    assert rows.w @ found == approx(rows.groupby("y").w.sum().to_numpy(), rel=0.02)

    assert sql("SELECT value FROM m WHERE statistic = 'edge' AND feature = 'age' ORDER BY level") == [(30,), (50,)]
    bins = pd.cut(rows.age, [-np.inf, 30, 50, np.inf], labels=["0", "1", "2"]).astype(object).fillna("(missing)")
    counted = sql(
        "SELECT level, class::INT, value FROM m WHERE statistic = 'bin_rows' AND feature = 'age' AND value > 0"
    )
    assert {row[:2]: row[2] for row in counted} == approx(rows.groupby([bins, "y"]).w.sum().to_dict())
    assert {("shop", "(missing)"), ("shop", "((missing))")} <= set(stored(sql, "weight", "feature, level"))
    zero = "value) FILTER (class = '0'" if classes == 2 else "value"
    sums = sql(f"SELECT sum({zero}) FROM m WHERE statistic IN ('weight', 'intercept') GROUP BY feature, level")
    assert np.array(sums) == approx(0, abs=1e-9)


@pytest.mark.slow
def test_a_weight_of_a_scorecards_row_is_a_frequency(sql):
    sql.store("t", mixed_rows(2)[["x", "shop", "y"]].assign(n=np.arange(300) % 4))
    sql("CREATE TABLE copies AS SELECT x, shop, y FROM t, range(3) AS r(i) WHERE i < n")
    sql.fit("'t', 'y', kind := 'scorecard', weight := 'n', frequencies := true")
    sql.fit("'copies', 'y', kind := 'scorecard'", name="twin")
    assert probabilities(sql, "t") == approx(probabilities(sql, "t", "twin"), abs=1e-6)


# A calibration reads the priors, whose last digit follows the order in which the weights were added.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "error"), [("kind := 'scorecard'", 0), ("kind := 'logistic', calibrate := true", 1e-12)]
)
def test_threads_and_settings_do_not_change_the_fit(sql, options, error):
    sql.store("t", mixed_rows(3, size=5000)[["x", "shop", "flag", "w", "y"]])
    fitted = f"""FROM bayes_fit('t', 'y', weight := 'w', {options})
        WHERE statistic IN ('weight', 'coefficient', 'intercept', 'edge', 'temperature')"""
    sql("SET threads = 1")
    expected = {tuple(key): value for *key, value, _ in sql(fitted)}
    sql("""SET threads = 4; SET default_order = 'desc'; SET default_null_order = 'nulls_first';
        SET default_collation = 'nocase'; SET integer_division = true; SET ieee_floating_point_ops = false""")
    assert {tuple(key): value for *key, value, _ in sql(fitted)} == approx(expected, rel=0, abs=error)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["logistic", "scorecard"])
def test_columns_that_tell_nothing_leave_the_shares(sql, kind):
    sql("CREATE TABLE t AS SELECT i % 4 = 0 AS y, 2.5 AS same, NULL::DOUBLE AS gap, '?' AS body FROM range(8) AS r(i)")
    sql.fit(f"'t', 'y', kind := '{kind}', types := {{gap: 'gaussian', body: 'text'}}")
    assert probabilities(sql, "t")[:, 1] == approx(0.25)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'shirts', 'y', kind := 'scorecard', bins := 5", "bins is for binned columns"),
        ("'shirts', 'y', kind := 'scorecard', pairs := 5", "no pairs of columns"),
        ("'shirts', 'y', kind := 'scorecard', l2 := 5", "l2 does nothing in scorecard"),
        ("'shirts', 'y', kind := 'logistic', smoothing := 5", "smoothing does nothing in logistic"),
        ("'shirts', 'y', kind := 'logistic', vocabulary := 5", "vocabulary is for columns of words"),
        ("'SELECT i % 201 AS y, i % 3 AS x FROM range(402) AS r(i)', 'y', kind := 'logistic'", "at most 200 classes"),
        ("'SELECT i = 0 AS y, i AS x FROM range(9) AS r(i)', 'y', kind := 'logistic', calibrate := true", "its folds"),
        ("'SELECT i = 0 AS y, 1e308 / i * 2 AS x FROM range(9) AS r(i)', 'y', kind := 'scorecard'", "an infinity"),
    ],
)
def test_refusals_name_their_cause(sql, arguments, message):
    assert message in sql.refusal(f"bayes_fit({arguments})")


@pytest.mark.slow
def test_fitting_works_read_only_and_attached(macro_script, tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        connection.execute(macro_script + "CREATE TABLE t AS SELECT i % 3 = 0 AS y, i % 3 AS x FROM range(30) AS r(i)")
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{tmp_path / 'shop.duckdb'}' AS other (READ_ONLY)")
        edges = connection.sql("""SELECT value FROM other.bayes_fit('other.t', 'y', kind := 'scorecard',
            calibrate := true) WHERE statistic = 'edge' ORDER BY level""")
        assert edges.fetchall() == [(0.5,), (1.5,)]
