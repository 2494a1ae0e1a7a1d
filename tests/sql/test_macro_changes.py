"""bayes_update, bayes_forget and bayes_merge, against paper arithmetic, a refit and Python."""

import math
import warnings

import duckdb
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx

import sqlbayes

# The rows from 200 bring a class, a level and words of their own.
ROWS = """
CREATE TABLE t AS
SELECT i, CASE WHEN u[1] > 0.03 THEN ['b', 'A', 'é'][k + 1] END AS y, i % 4 / 2 AS w,
    CASE WHEN u[2] > 0.05 THEN ['red', 'blue', 'NA', 'new'][1 + floor(u[2] * (3 + (i >= 200)::INT))::INT] END AS colour,
    u[3] < 0.3 + k / 5 AS flag, floor(u[4] * 4) / 2 AS grade,
    CASE WHEN u[5] > 0.05 THEN 1e4 + u[5] * (1 + k) END AS height, u[5] + u[6] + k AS width, 0.1::DOUBLE AS same,
    floor(u[7] * (4 + k)) AS visits, floor(u[8] * 9) AS clicks, floor(u[9] * (6 - k)) AS views, u[10] * 9 + k AS price,
    concat_ws(' ', 'Dear', 'w' || floor(u[11] * 20 + i / 20), 'É' || floor(u[12] * 3 + k)) AS body,
    're: s' || floor(u[13] * 5 + k) AS subject
FROM (
    SELECT i, i // 4 % (2 + (i >= 200)::INT) AS k,
        list_transform(range(13), lambda j: md5_number_upper(concat_ws(' ', {seed}, i, j)) / 2 ** 64) AS u
    FROM range(300) AS numbers(i));
CREATE VIEW early AS FROM t WHERE i < 200;
CREATE VIEW late AS FROM t WHERE i >= 200;
"""
TYPES = {
    "grade": "categorical",
    "visits": "poisson",
    "clicks": "multinomial",
    "views": "multinomial",
    "body": "text",
    "subject": "word_presence",
}
COMMON = {"exclude": ["i"], "types": TYPES, "bins": {"price": [2.5, 6]}}
OPTIONS = [
    {"vocabulary": 12, "smoothing": 0.5, "weight": "w"},
    {"kind": "lda", "unbiased": True, "vocabulary": ["dear", "w3", "é1"], "priors": "uniform"},
    {"kind": "qda", "shrinkage": 0.2, "weight": "w"},
]
UNREPEATABLE = ["fitted_at", "checksum"]


@pytest.fixture
def db(sql):
    """Python's side. Its remarks on the awkward rows are beside the point here."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sqlbayes.DataWarning)
        yield sqlbayes.connect(sql.connection)


def spelled(options):
    return ", ".join(f"{name} := {value!r}" for name, value in options.items())


def assert_same_rows(sql, found, expected, but=()):
    """A scatter that is all rounding may be stored on one side only."""
    rows = "FROM {} WHERE statistic NOT IN {} AND NOT (statistic = 'scatter' AND abs(value) < 1e-12) ORDER BY ALL"
    frames = (sql.frame(rows.format(name, [*UNREPEATABLE, *but])) for name in (found, expected))
    assert_frame_equal(*frames, rtol=1e-7, atol=1e-9, check_dtype=False)


def values(sql, statistic, model="m"):
    return dict(
        sql(f"SELECT concat_ws(' ', feature, level, class), value FROM {model} WHERE statistic = '{statistic}'")
    )


def change(sql, call, name="m"):
    sql(f"CREATE OR REPLACE TABLE {name} AS FROM bayes_{call}")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(len(OPTIONS)))
def test_a_change_equals_pythons_and_a_refit(sql, db, seed):
    sql(ROWS.format(seed=seed))
    options = COMMON | OPTIONS[seed]
    early, late, whole = (db.fit(rows, "y", name=f"of_{rows}", **options) for rows in ("early", "late", "t"))
    sql.fit(f"'early', 'y', {spelled(options)}", "by_sql")
    history = ["version", "source", "batch", "histogram", "rounding"]

    change(sql, "merge('by_sql', 'of_late')")
    db.merge([early, late], name="both_parts")
    assert_same_rows(sql, "m", "both_parts")
    assert_same_rows(sql, "m", "of_t", but=history)

    change(sql, "update('by_sql', 'late', batch := 'second')")
    early.update("late", batch="second")
    assert_same_rows(sql, "m", "of_early")
    assert_same_rows(sql, "m", "of_t", but=history)

    change(sql, "forget('of_t', 'late')")
    whole.forget("late")
    assert_same_rows(sql, "m", "of_t")
    assert_same_rows(sql, "m", "by_sql", but=history)
    assert db.model("m").classes == ["A", "b"]


@pytest.mark.slow
def test_an_update_by_hand_and_a_batch_that_counts_once(sql):
    sql.table("more", "y, colour, size", "('toss', 'pink', 'L'), (NULL, 'red', 'S')")
    change(sql, "update('m', 'more', batch := 7)")
    assert values(sql, "prior") == approx({"keep": 1 / 2, "toss": 1 / 2})
    assert values(sql, "log_probability")["colour pink toss"] == approx(math.log((1 + 1) / (3 + 4)))
    assert [values(sql, name) for name in ("version", "unlabelled", "batch")] == [{"": 1}, {"": 1}, {"7": 1}]

    before = sql("FROM m ORDER BY ALL")
    change(sql, "update('m', 'SELECT 1 AS unrelated', batch := '7')")
    assert sql("FROM m ORDER BY ALL") == before


@pytest.mark.slow
def test_no_rows_change_only_the_version(sql):
    change(sql, "update('m', 'FROM shirts WHERE false')", "later")
    assert_same_rows(sql, "later", "m", but=["version"])


@pytest.mark.slow
def test_values_of_another_storage_take_the_models_spelling(sql, db):
    sql.table("t", "y, answer, code, amount, flag", "('No', 'Yes', '01', 1, true), ('Yes', 'No', '2.0', 2.5, false)")
    sql.table("more", "Y, answer, code, amount, flag", "(true, true, 1, '1.0', 'Y'), (false, false, 3, ' ', 'no')")
    model = db.fit("t", "y", name="by_python", types=dict.fromkeys(["code", "amount", "flag"], "categorical"))
    change(sql, "update('by_python', 'more')")
    counts = values(sql, "count")
    assert {"answer Yes Yes", "answer No No", "code 01 Yes", "code 3 No", "amount 1 Yes", "flag true Yes"} < set(counts)
    assert (counts["Yes"], counts["No"]) == (2, 2)
    model.update("more")
    assert_same_rows(sql, "m", "by_python")
    sql.table("more", "y, answer, code, amount, flag", "('No', 'No', '01', 'some', true)")
    assert '"amount" in the model are numbers, and "some"' in sql.refusal("bayes_update('m', 'more')")


@pytest.mark.parametrize(
    ("label", "expected"),
    [("127", "TINYINT"), ("'128'", "BIGINT"), ("2::HUGEINT << 70", "DECIMAL(38,0)"), ("0.5", "DOUBLE")],
)
def test_the_type_of_the_label_widens(sql, db, label, expected):
    sql.table("t", "y, x", "(9::TINYINT, 'a'), (10::TINYINT, 'b')")
    db.fit("t", "y", name="narrow")
    sql.table("more", "y, x", f"({label}, 'a')")
    change(sql, "update('narrow', 'more')")
    assert sql("SELECT text FROM m WHERE statistic = 'target'") == [(expected,)]
    assert db.model("m").classes == sorted([9, 10, sql(f"SELECT ({label})::DOUBLE")[0][0]], key=float)


@pytest.mark.slow
def test_a_calibration_is_kept_and_covers_no_new_class(sql, db):
    sql(ROWS.format(seed=0))
    model = db.fit("early", "y", name="tempered", features=["colour", "width"], calibrate=True)
    assert 'new class "é", which a calibration' in sql.refusal("bayes_update('tempered', 'late')")
    assert 'calibrated model "tempered"' in sql.refusal("bayes_merge('m', 'tempered')")
    change(sql, "update('tempered', 'FROM early LIMIT 30')")
    assert values(sql, "calibration") == values(sql, "calibration", "tempered")
    model.update("FROM early LIMIT 30")
    assert_same_rows(sql, "m", "tempered")


@pytest.mark.slow
def test_a_file_is_read_by_the_models_types(sql, db, tmp_path):
    sql.table("t", "y, country, x", "('a', 'NA', 1), ('a', '12', 3), ('b', 'DE', 5), ('b', 'DE', 6)")
    db.fit("t", "y", name="before")
    path = tmp_path / "more.csv"
    path.write_text("y,country,x\na,NA,NA\na,12,8\n")
    change(sql, f"update('before', '{path}')")
    assert (values(sql, "count")["country NA a"], values(sql, "mean")["x a"]) == (2, approx(4))
    path.write_text("y,country,x\na,DE,NA\nb,DE,?\n")
    change(sql, f"update('m', '{path}')")
    assert (values(sql, "count")["a"], values(sql, "count")["x a"]) == (5, 3)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("update('shirts', 'shirts')", '"shirts" is not a model'),
        ("merge('m', 'shirts')", '"shirts" is not a model'),
        ("update('m', NULL)", "source is NULL"),
        ("update('m', 'fresh')", 'lacks the model\'s target "y"'),
        ("update('m', 'SELECT y, colour FROM shirts')", 'lacks the model\'s feature "size"'),
        ("forget('m', 'SELECT y, colour, [size] AS size FROM shirts')", 'Column "size" holds VARCHAR[]'),
        ("forget('m', 'FROM shirts, range(2)')", 'more of the rows for the class "keep"'),
        ("forget('m', $$SELECT 'toss' AS y, 'red' AS colour, 'L' AS size$$)", '"red" in the column "colour"'),
        ("forget('m', $$SELECT 'toss' AS y, NULL AS colour, 'L' AS size$$)", 'missing values in the column "colour"'),
        ("forget('m', $$FROM shirts WHERE y = 'toss'$$)", 'would have only the class "keep"'),
        ("forget('m', 'shirts')", "would have no class"),
    ],
)
def test_a_mistake_is_named(sql, call, expected):
    assert expected in sql.refusal(f"bayes_{call}")


@pytest.mark.parametrize(
    ("options", "call", "row", "expected"),
    [
        ({"kind": "logistic"}, "update", "0, 1, 1, 1", 'update the logistic model "given"'),
        ({"priors": {0: 0.5, 1: 0.5}}, "update", "2, 1, 1, 1", 'new class "2", which given priors'),
        ({}, "update", "'maybe', 1, 1, 1", 'holds "maybe", which cannot be a class'),
        ({}, "update", "0, 'tall', 1, 1", 'holds "tall", which is not a number'),
        ({}, "update", "0, 1e200, 1, 1", "too large to square"),
        ({"weight": "w"}, "update", "0, 1, 1, -1", 'The weight "w" must be'),
        ({"kind": "qda"}, "update", "2, 1, 1, 1", 'class "2" is singular'),
        ({"kind": "lda"}, "forget", "0, 1000, 1, 1", 'such values in the column "x"'),
    ],
)
def test_rows_that_a_model_cannot_take_are_refused(sql, db, options, call, row, expected):
    sql("CREATE TABLE t AS SELECT i % 2 AS y, sqrt(i) AS x, sin(i) AS z, 1 AS w FROM range(12) AS numbers(i)")
    db.fit("t", "y", name="given", features=["x", "z"], **options)
    sql.table("more", "y, x, z, w", f"({row})")
    assert expected in sql.refusal(f"bayes_{call}('given', 'more')")


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ({"source": "SELECT y::VARCHAR AS y, x, z FROM t"}, 'their target ("y" of number, "y" of text)'),
        ({"kind": "lda"}, "the option kind"),
        ({"smoothing": 2}, "the option smoothing"),
        ({"exclude": ["z"]}, 'their features ("z")'),
        ({"types": {"z": "poisson"}}, 'the type of "z"'),
        ({"bins": {"x": [3]}}, 'the bin edges of "x"'),
    ],
)
def test_models_that_differ_do_not_merge(sql, db, other, expected):
    sql("CREATE TABLE t AS SELECT i % 2 AS y, sqrt(i) AS x, i * i AS z FROM range(12) AS numbers(i)")
    request = {"source": "t", "target": "y", "bins": {"x": [2]}}
    db.fit(name="one", **request)
    db.fit(name="two", **request | other)
    assert f"differ in {expected}." in sql.refusal("bayes_merge('one', 'two')")


def test_the_order_of_the_features_does_not_matter_to_a_merge(sql, db):
    sql("CREATE TABLE t AS SELECT i % 2 AS y, sqrt(i) AS x, sin(i) AS z FROM range(20) AS numbers(i)")
    db.fit("FROM t LIMIT 10", "y", name="one", kind="qda")
    db.fit("SELECT z, y, x FROM t OFFSET 10", "y", name="two", kind="qda")
    change(sql, "merge('one', 'two')")
    found = sql("SELECT class, value FROM m WHERE statistic = 'scatter' AND (feature, feature2) = ('x', 'z')")
    assert dict(found) == approx(dict(sql("SELECT y::VARCHAR, regr_sxy(x, z) FROM t GROUP BY y")))


@pytest.mark.slow
def test_they_work_from_a_read_only_attached_database(macro_script, tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        connection.execute(macro_script)
        connection.execute("CREATE TABLE counts AS SELECT i % 2 AS y, i AS x FROM range(10) AS numbers(i)")
        connection.execute("CREATE TABLE model AS FROM bayes_fit('counts', 'y', kind := 'naive_bayes')")
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{tmp_path / 'shop.duckdb'}' AS tools (READ_ONLY)")
        for call, expected in [
            ("update('tools.model', 'tools.counts')", 20),
            ("forget('tools.model', 'FROM tools.counts WHERE x < 4')", 6),
            ("merge('tools.model', 'tools.model')", 20),
        ]:
            rows = f"SELECT sum(value) FROM tools.bayes_{call} WHERE statistic = 'count' AND feature IS NULL"
            assert connection.sql(rows).fetchall() == [(expected,)]
        assert connection.sql("SELECT rows FROM tools.bayes_cross_validate('tools.counts', 'y')").fetchall() == [(10,)]
