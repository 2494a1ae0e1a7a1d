"""The macros against the Python package: two implementations of one format."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx

import sqlbayes

KEY = ["statistic", "feature", "level", "feature2", "level2", "class"]

# Each is a column of a random table, in terms of its row i, its class k, a uniform u and a normal z.
COLUMNS = {
    "flag": "u < 0.3 + k / 5",
    "bit": "(u < 0.6 - k / 5)::INTEGER",
    "colour": "['red', 'Red', '', 'grün', 'it''s'][1 + floor(u * (3 + k))::INTEGER]",
    "size": "['S', 'M', 'L'][1 + floor(u * 3)::INTEGER]::ENUM('S', 'M', 'L')",
    "height": "CASE WHEN u < 0.02 THEN 'NaN'::DOUBLE ELSE 1e4 + z * (1 + k) + k END",
    "single": "(z + k)::FLOAT",
    "price": "(z * 10 + k)::DECIMAL(8, 2)",
    "visits": "floor(u * (4 + k))::INTEGER",
    "clicks": "floor(u * 9)::BIGINT",
    "views": "floor(u * (6 - k))",
    "grade": "(floor(u * 4) / 2)::DOUBLE",
    "typed": "CASE WHEN u < 0.03 THEN ' ' ELSE round(z + k, 2)::VARCHAR END",
    "postcode": "'0' || floor(u * 4)::INTEGER",
    "body": "concat_ws(' ', 'Dear', 'w' || floor(u * 20 + k * 5), 'É' || floor(z * 3), 'w' || floor(z + 9))",
    "subject": "'re: s' || floor(u * 5 + k)::INTEGER",
    "same": "0.1::DOUBLE",
    "day": "DATE '2020-01-01' + floor(u * 3)::INTEGER",
    "nothing": "NULL::DOUBLE",
    "nest": "[k]",
    "orderNo": "i * 7",
    "token": "md5(i::VARCHAR)",
}
TYPES = {
    "visits": "poisson",
    "clicks": "multinomial",
    "views": "multinomial",
    "grade": "categorical",
    "price": "binned",
    "subject": "word_presence",
    "day": "categorical",
}
FITS = [
    ("['a', 'B', 'é'][k + 1]", {}),
    ("k = 1", {"types": TYPES, "smoothing": 0.5, "weight": "w", "positive": "no", "vocabulary": 12, "bins": 4}),
    ("k + 8", {"types": TYPES, "smoothing": 0, "unbiased": True, "priors": "uniform"}),
    ("k / 2", {"kind": "lda", "weight": "w", "unbiased": True, "bins": {"price": [-1.5, 4]}}),
    ("k % 2", {"kind": "qda", "types": TYPES, "shrinkage": 0.2, "priors": {"0": 0.3, "1": 0.7}}),
]


def random_table(sql, name, label, seed, size=200):
    chance = np.random.default_rng(seed)
    k = chance.integers(3, size=size)
    columns = {}
    for column, formula in {"y": label, **COLUMNS}.items():
        draws = {"i": range(size), "k": k, "u": chance.random(size), "z": chance.normal(size=size)}
        sql.store(f"{name}_{column}", pd.DataFrame(draws).assign(gap=chance.random(size) < 0.03))
        columns[column] = f'(SELECT CASE WHEN NOT gap THEN {formula} END AS "{column}" FROM {name}_{column})'
    sql(f"CREATE TABLE {name} AS FROM {' POSITIONAL JOIN '.join(columns.values())}")
    sql(f"CREATE OR REPLACE TABLE {name} AS SELECT *, rowid % 4 / 2 AS w, rowid + 1 AS id FROM {name}")


def model_rows(sql, name):
    # A scatter of zero is not stored, but one side may hold the trace that rounding leaves of it.
    return sql.frame(f"""
        FROM {name}
        WHERE statistic NOT IN ('fitted_at', 'checksum') AND NOT (statistic = 'scatter' AND abs(value) < 1e-20)
        ORDER BY {", ".join(KEY)}
    """)


def assert_same(found, expected, within=1e-9):
    assert_frame_equal(found, expected, rtol=1e-9, atol=within, check_dtype=False)


# The random tables have columns and rows to leave out, levels that look alike, and models that fit them poorly.
expects_untidy_rows = pytest.mark.filterwarnings(
    "ignore:Left out|The costs leave out|.*differ only by case|The model is overconfident:sqlbayes.DataWarning"
)


@pytest.mark.slow
@expects_untidy_rows
@pytest.mark.filterwarnings("ignore:.*worse than its priors|The base rate has shifted")
@pytest.mark.parametrize("seed", range(len(FITS)))
def test_both_write_the_same_rows_and_score_each_others(sql, seed):
    label, options = FITS[seed]
    random_table(sql, "t", label, seed)
    random_table(sql, "holdout", label, seed + 100)
    db = sqlbayes.connect(sql.connection)
    db.fit("t", "y", name="by_python", **options)
    sql.fit(", ".join(["'t', 'y'", *(f"{name} := {value!r}" for name, value in options.items())]), "by_sql")
    assert_same(model_rows(sql, "by_sql"), model_rows(sql, "by_python"))

    # Without smoothing, word_presence cancels a stand-in of 10⁷ for ln 0, which costs two digits.
    within = 1e-7 if options.get("smoothing") == 0 else 1e-9
    model = db.model("by_sql")
    sql("""
        CREATE TABLE c AS FROM (VALUES
            ('wait', '*', 0.2, NULL), ('wait', '*', 0.01, 'visits'), ('act', '*', 0, NULL)
        ) AS v(action, actual, cost, times)
        UNION ALL SELECT 'act', class, 1, NULL FROM by_sql WHERE statistic = 'class' AND value = 1
    """)
    outputs = ["id", "confidence", "log_odds", "action", "expected_cost", "saving"]
    deciding = "'by_python', 'holdout', costs := 'c', reject_cost := 0.225"
    expected = model.predict("holdout", costs="c", reject_cost=0.225).df()
    assert_same(
        sql.frame(f"SELECT {', '.join(outputs)} FROM bayes_predict({deciding})"),
        expected[outputs].sort_values("id", ignore_index=True),
        within,
    )

    metrics = model.evaluate("holdout", costs="c", reject_cost=0.225).metrics
    found = sql.frame(f"FROM bayes_evaluate({deciding})").iloc[0].to_dict()
    assert {name: found[name] for name in metrics} == approx(metrics, abs=within)

    # Where every rival is ruled out, none of them is the runner-up.
    sql.store("contested", expected.loc[np.isfinite(expected.log_odds), ["id"]])
    lines = "SELECT id, term, value, evidence FROM {} JOIN contested USING (id) ORDER BY ALL"
    assert_same(
        sql.frame(lines.format("bayes_explain('by_python', 'holdout', keep := ['id'])")),
        sql.frame(lines.format(f"({model.explain('holdout', keep=['id']).sql})")),
        within,
    )


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Nothing in the column 'three':sqlbayes.DataWarning")
def test_true_and_false_match_in_any_case_when_they_are_the_only_levels(sql):
    sql.table(
        "t",
        "y, two, mixed, three",
        "('true', 'true', 'True', 'true'), ('true', 'true', 'True', 'TRUE'), ('false', 'false', 'FALSE', 'false')",
    )
    sql.table("saved", "y, two, mixed, three", "('TRUE', 'TRUE', 'true', 'True'), ('False', 'yes', 'false', 'other')")
    with pytest.warns(sqlbayes.DataWarning, match="differ only by case"):
        model = sqlbayes.connect(sql.connection).fit("t", "y", name="spelled")
    expected = np.log([2 * (3 / 4 / (1 / 3)) ** 2, 2 * (1 / 4) / (2 / 3)])
    assert list(model.predict("saved").df().log_odds) == approx(expected)
    assert list(sql.frame("FROM bayes_predict('spelled', 'saved')").log_odds) == approx(expected)
    assert model.evaluate("saved").metrics["accuracy"] == 1
    assert sql("SELECT rows, accuracy FROM bayes_evaluate('spelled', 'saved')") == [(2, 1)]


def test_top_may_hide_every_term(sql):
    found = sql.frame("SELECT row, term, evidence FROM bayes_explain('m', 'fresh', top := 0)")
    expected = sqlbayes.connect(sql.connection).model("m").explain("fresh", top=0).df()
    assert list(found.term) == ["(prior)", "(other)"] * 3
    assert_same(found, expected[list(found)])


@pytest.mark.slow
@expects_untidy_rows
def test_a_calibrated_model_is_scored_and_explained(sql):
    random_table(sql, "t", "k = 1", seed=0)
    features = ["flag", "colour", "height", "body"]
    model = sqlbayes.connect(sql.connection).fit("t", "y", name="tempered", features=features, calibrate=True)
    expected = model.predict("t").df().sort_values("id").log_odds.to_numpy()
    assert sql.frame("FROM bayes_predict('tempered', 't')").log_odds.to_numpy() == approx(expected)
    sums = sql.frame("SELECT sum(evidence) AS total FROM bayes_explain('tempered', 't') GROUP BY row ORDER BY row")
    assert sums.total.to_numpy() == approx(expected)
