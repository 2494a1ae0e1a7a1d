"""What bayes_fit makes of awkward tables: the same types, words and notes as Python."""

import random
import warnings

import pytest
from pandas.testing import assert_frame_equal

import sqlbayes

# Each is a value of row i, given a uniform u. Columns mix two of the texts, at a share near a rule's threshold.
TEXTS = [
    "NULL",
    "' '",
    "'NA'",
    "'nan'",
    "i",
    "i * 3",
    "i % 2",
    "'0' || i % 7",
    "' ' || round(u, 2)",
    "i % 5 || 'e2'",
    "'１２'",
    "md5(i::VARCHAR)",
    "'two w' || i",
    "'a note on w' || i",
    "'É É w' || i % 40",
    "concat_ws(chr(160), 'no', 'break', i)",
    "['true', 'false'][1 + i % 2]",
]
OTHERS = [
    "i",
    "i * 3",
    "i % 2",
    "(i % 2)::DOUBLE",
    "(i % 2)::DECIMAL(4, 0)",
    "i::DECIMAL(8, 1)",
    "i::BIGNUM",
    "1000000000000000000 + i",
    "(1::UHUGEINT << 127) + (i % 3)::UHUGEINT",
    "u < 0.5",
    "u::FLOAT",
    "'NaN'::DOUBLE",
    "NULL::INTEGER",
    "NULL::BOOLEAN",
    "md5(i::VARCHAR)::UUID",
    "(i % 3)::VARCHAR::ENUM('0', '1', '2')",
    "DATE '2024-01-01' + (i % 3)::INTEGER",
    "to_days((i % 3)::INTEGER)",
]
UNUSABLE = ["[i]", "{'a': i}", "to_json(i % 3)", "encode('a')", "[DATE '2024-01-01']"]
NAMES = ["x{}", "x{}ID", "id {}", "x{}_no", "x{}"]
LABELS = ["i % 2", "(i % 3)::UTINYINT", "(i % 2)::BIGNUM", "make_timestamp(i % 2 * 1000000)::TIMESTAMP_MS"]


def awkward_table(sql, seed):
    """The names of the columns that a model can use."""
    chance, size = random.Random(seed), [104, 160, 104, 300][seed % 4]
    mixtures = [
        f"CASE WHEN u < {chance.choice([0, 0.01, 0.49, 0.52])} THEN ({rare})::VARCHAR ELSE ({usual})::VARCHAR END"
        for usual in TEXTS
        for rare in chance.sample(TEXTS, 3)
    ]
    columns = {chance.choice(NAMES).format(n): value for n, value in enumerate([*mixtures, *OTHERS, *UNUSABLE])}
    listed = ", ".join(f'{value} AS "{name}"' for name, value in columns.items())
    sql(f"""
        CREATE TABLE t AS SELECT CASE WHEN i > 0 THEN {LABELS[seed % 4]} END AS y, least(i // 3, 1.5) AS w, {listed}
        FROM (SELECT i, md5_number_upper(concat({seed}, ' ', i)) / 2 ** 64 AS u FROM range({size}) AS numbers(i))
    """)
    return list(columns)[: -len(UNUSABLE)]


def assert_same_model(sql, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sqlbayes.DataWarning)
        sqlbayes.connect(sql.connection).fit("t", "y", name="by_python", **options)
    sql.fit(", ".join(["'t', 'y'", *(f"{name} := {value!r}" for name, value in options.items())]))
    notes = "SELECT statistic, feature, text FROM {} WHERE statistic IN ('target', 'type', 'left_out', 'source')"
    assert set(sql(notes.format("m"))) == set(sql(notes.format("by_python")))
    rows = "FROM {} WHERE statistic NOT IN ('fitted_at', 'checksum') ORDER BY ALL"
    assert_frame_equal(*(sql.frame(rows.format(name)) for name in ("m", "by_python")), rtol=1e-7, check_dtype=False)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_an_awkward_table_gives_pythons_model(sql, seed):
    usable = awkward_table(sql, seed)
    options = [{}, {"weight": "w", "vocabulary": 5}, {"features": usable}, {"exclude": usable[::9], "vocabulary": 30}]
    assert_same_model(sql, **options[seed % 4])


def test_phrases_that_come_late_make_a_column_text(sql):
    sql("CREATE TABLE t AS SELECT i % 2 AS y, if(i < 10000, 'none', 'a note on w' || i) AS x FROM range(20002) AS r(i)")
    assert_same_model(sql, vocabulary=6)
    assert sql("SELECT text FROM m WHERE statistic = 'type'") == [("text",)]


def test_a_phrase_in_a_given_vocabulary_is_a_word_that_never_occurs(sql):
    sql.table("t", "y, x", "(0, 'call now'), (1, 'free')")
    assert_same_model(sql, types={"x": "text"}, vocabulary=["Call now", "free"])
    found = sql("SELECT exp(value) FROM m WHERE statistic = 'log_probability' AND level = 'call now' ORDER BY class")
    assert [p for (p,) in found] == pytest.approx([1 / 2, 1 / 3])


def test_fractions_that_come_late_are_values(sql):
    sql("CREATE TABLE t AS SELECT i % 2 AS y, i / 7 AS x, if(i >= 150, i / 3, NULL) AS late FROM range(200) AS r(i)")
    sql.fit("'t', 'y'")
    assert dict(sql("SELECT feature, text FROM m WHERE statistic = 'type'")) == {"x": "gaussian", "late": "gaussian"}


def test_each_column_that_is_left_out_has_its_reason(sql):
    sql("""
        CREATE TABLE t AS
        SELECT i % 2 AS y, 1 AS w, i % 3 AS x, i, current_date AS day, [i] AS tags, ' ' AS blank, [i] AS unwanted
        FROM range(100) AS numbers(i)
    """)
    sql.fit("'t', 'y', weight := 'w', exclude := 'unwanted'")
    assert dict(sql("SELECT feature, text FROM m WHERE statistic = 'left_out'")) == {
        "i": "identifiers",
        "day": "dates or times",
        "tags": "nested or binary values",
        "blank": "no values",
        "unwanted": "excluded",
    }


def test_the_source_is_stored_without_its_secrets(sql):
    query = (
        "FROM shirts WHERE colour NOT IN ('postgres://ann:{0}@db/shop', 'https://{0}@host/a.csv',"
        " 's3://b/a.csv?s3_secret_access_key={0}&region=eu', 'dbname=shop password={0} port=1')"
    )
    sql.fit(f"$${query.format('hunter2')}$$, 'y'")
    assert sql("SELECT text FROM m WHERE statistic = 'source'") == [(query.format("***"),)]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("weight := 'huge'", 'weights in "huge" are too large'), ("types := {huge: 'poisson'}", "counts too large")],
)
def test_a_sum_that_overflows_is_refused(sql, arguments, expected):
    assert expected in sql.refusal(f"bayes_fit('SELECT *, 1e308 AS huge FROM shirts', 'y', {arguments})")


@pytest.mark.slow
def test_a_column_that_gives_the_label_away_is_noted(sql):
    sql("CREATE TABLE t AS SELECT i % 3 = 0 AS y, if(y, 'r' || i % 2, NULL) AS why, i % 5 AS x FROM range(200) AS r(i)")
    sql.fit("'t', 'y', kind := 'blend'")
    assert sql("SELECT feature FROM bayes_describe('m') WHERE note ILIKE '%leak%'") == [("why",)]
