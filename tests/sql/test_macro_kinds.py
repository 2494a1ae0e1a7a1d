"""Models of every kind that Python fitted, in the macros that use a model. Python's answers are the expected ones."""

import warnings

import duckdb
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx

import sqlbayes

# u(n) is a repeatable uniform draw. The label depends on two interactions, so that a scorecard takes pairs.
ROWS = """
CREATE MACRO u(i, n) AS ('0x' || md5(i || ':' || n)[:8])::BIGINT / 2 ** 32;
CREATE TABLE everyone AS
SELECT i AS id,
    if(u(i, 1) < 0.05, NULL, round(u(i, 2) * 10 - 3, 2)) AS x,
    1.7e9 + floor(u(i, 3) * 40) / 4 AS stamp,
    if(u(i, 4) < 0.1, NULL, ['a', 'A', 'é', '(missing)'][1 + floor(u(i, 5) * 4)::INTEGER]) AS shop,
    if(u(i, 6) < 0.1, NULL, u(i, 7) < 0.4) AS flag,
    floor(u(i, 8) * 5)::INTEGER AS visits, floor(u(i, 9) * 3)::INTEGER AS clicks, floor(u(i, 10) * 3) / 2 AS grade,
    if(u(i, 11) < 0.05, NULL, u(i, 12) * 50) AS price, floor(u(i, 16) * 4)::INTEGER AS views,
    if(u(i, 13) < 0.05, NULL, concat_ws(' ', 'w' || visits, 'w' || clicks, 'Dear')) AS body, 's' || clicks AS subject,
    1 + i % 2 AS w,
    (coalesce(x > 2, false) = coalesce(shop = 'a', false))::INTEGER * 2
        + ((visits > 1) = coalesce(flag, true))::INTEGER + 2 * u(i, 14) + clicks / 4 AS risk,
    if(risk > 2.6, 'bad', 'good') AS two, (risk > 2)::INTEGER + (risk > 3.3)::INTEGER AS three
FROM range(1300) AS r(i);
CREATE TABLE train AS FROM everyone WHERE id < 1200;
CREATE TABLE fresh AS
SELECT * REPLACE (
    CASE id % 10 WHEN 0 THEN 'inf'::DOUBLE WHEN 1 THEN 'NaN'::DOUBLE WHEN 2 THEN 99 ELSE x END AS x,
    if(id % 7 = 0, 'new', shop) AS shop, if(id % 9 = 0, NULL, visits - id % 2) AS visits,
    grade::VARCHAR AS grade, flag::INTEGER AS flag)
FROM everyone WHERE id >= 1200;
"""
TYPES = {
    "visits": "poisson",
    "clicks": "multinomial",
    "views": "multinomial",
    "grade": "categorical",
    "price": "binned",
    "body": "text",
    "subject": "word_presence",
}
FITS = {
    "card": ("two", {"kind": "scorecard", "positive": "bad"}),
    "calibrated_card": ("two", {"kind": "scorecard", "positive": "good", "calibrate": True, "weight": "w"}),
    "card_of_three": ("three", {"kind": "scorecard"}),
    "logistic": ("two", {"kind": "logistic", "weight": "w"}),
    "calibrated_logistic": ("three", {"kind": "logistic", "calibrate": True}),
    "naive": ("three", {"calibrate": True, "weight": "w"}),
    "pooled": ("two", {"kind": "lda"}),
}


@pytest.fixture(scope="module")
def connection(macro_script):
    with duckdb.connect() as connection:
        connection.execute(macro_script + ROWS)
        yield connection


@pytest.fixture(scope="module")
def fitted(connection):
    """A function that gives the model of a name in FITS, which is fitted when it is first asked for."""
    db, models = sqlbayes.connect(connection), {}

    def fit(name):
        if name not in models:
            target, options = FITS[name]
            with warnings.catch_warnings():
                warnings.filterwarnings(
                    "ignore", ".*(differ only by case|with a missing number|survey)", sqlbayes.DataWarning
                )
                features = ["x", "stamp", "shop", "flag", *TYPES]
                models[name] = db.fit("train", target, name=name, features=features, types=TYPES, **options)
        return models[name]

    return fit


def assert_same(found, expected):
    assert_frame_equal(found, expected[list(found)], rtol=1e-9, atol=1e-9, check_dtype=False)


@pytest.mark.slow
def test_the_cards_have_pairs(connection, fitted):
    for name in ("card", "card_of_three"):
        fitted(name)
        assert connection.sql(f"FROM {name} WHERE statistic = 'weight' AND feature2 IS NOT NULL").fetchall()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*(not seen in training|never seen|overconfident):sqlbayes.DataWarning")
@pytest.mark.parametrize("name", FITS)
@pytest.mark.filterwarnings("ignore:.*worse than its priors")
def test_predictions_evidence_and_metrics(connection, fitted, name):
    model = fitted(name)
    found = connection.sql(f"SELECT id, confidence, log_odds FROM bayes_predict('{name}', 'fresh')").df()
    assert_same(found, model.predict("fresh").df().sort_values("id", ignore_index=True))

    lines = "SELECT id, term, value, evidence FROM {} ORDER BY id, term, value"
    assert_same(
        connection.sql(lines.format(f"bayes_explain('{name}', 'fresh', keep := 'id')")).df(),
        connection.sql(lines.format(f"({model.explain('fresh', keep=['id']).sql})")).df(),
    )

    metrics = model.evaluate("fresh").metrics
    found = connection.sql(f"FROM bayes_evaluate('{name}', 'fresh')").df().iloc[0].to_dict()
    assert {key: found[key] for key in metrics} == approx(metrics, abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["card", "calibrated_card"])
def test_points(connection, fitted, name):
    expected = fitted(name).points(base=500, odds=10, double=40)
    found = connection.sql(f"FROM bayes_points('{name}', base := 500, odds := 10, double := 40)").df()
    assert list(found) == ["feature", "bin", "rows", "woe", "points", "low", "high"]
    assert_same(found[list(expected)], expected)

    # The bounds are those in the name, to the last digit.
    ranges = found[found.bin.str.match(r"[\[(][-\d]") & ~found.feature.str.contains("×")]
    printed = [[float(edge) for edge in text[1:-1].split(", ")] for text in ranges.bin]
    assert printed == ranges[["low", "high"]].to_numpy().tolist()
    assert found.drop(ranges.index)[["low", "high"]].isna().all(axis=None)


@pytest.mark.parametrize("name", ["card", "logistic", "naive", "pooled"])
def test_drift(connection, fitted, name):
    expected = fitted(name).drift("fresh")
    found = connection.sql(f"FROM bayes_drift('{name}', 'fresh')").df()
    assert list(found.psi) == approx(list(expected.psi), abs=1e-9)
    assert_same(*(frame.sort_values("feature", ignore_index=True) for frame in (found, expected)))


@pytest.mark.parametrize("name", ["card", "card_of_three", "calibrated_logistic", "naive", "pooled"])
def test_information_values(connection, fitted, name):
    lines = [line.split() for line in str(fitted(name)).splitlines()]
    printed = {words[0]: float(words[2]) for words in lines if words and words[0] in fitted(name).features}
    found = connection.sql(f"SELECT feature, information_value FROM bayes_describe('{name}')").df().dropna()
    assert list(found.feature) == list(printed)
    assert dict(found.to_numpy()) == approx(printed, abs=5e-4)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("card_of_three", "", "two classes"),
        ("card", ", odds := 0", "odds must"),
        ("card", ", base := 'x'", "base must"),
    ],
)
def test_points_that_cannot_be_given(connection, fitted, name, arguments, cause):
    fitted(name)
    with pytest.raises(duckdb.Error, match=f"sqlbayes: .*{cause}"):
        connection.sql(f"SELECT count(*) FROM bayes_points('{name}'{arguments})").fetchall()
