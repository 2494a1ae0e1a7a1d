"""Times, sets, phrases, segments and decay in the macros, against Python and on paper."""

import pytest
from pandas.testing import assert_frame_equal
from pytest import approx

import sqlbayes

pytestmark = pytest.mark.filterwarnings("ignore:Left out|The model of all rows scores:sqlbayes.DataWarning")

# `tiny` has one class, and `few` too few rows for qda. Only the later rows have `new`.
TICKETS = """
CREATE MACRO draw(i, salt, size) AS (('0x' || md5(i || salt)[:6])::INTEGER % size);
CREATE TABLE tickets AS
SELECT i AS id, CASE WHEN i % 37 > 0 THEN ['a', 'b', 'c'][k + 1] END AS y, 1 + i % 3 / 2 AS w, 7 + i // 50 AS month,
    CASE WHEN i = 1 THEN 'tiny' WHEN i BETWEEN 2 AND 5 THEN 'few' WHEN i > 170 THEN 'new'
        ELSE ['north', 'it''s', '', NULL][1 + draw(i, 'r', 4)] END AS region,
    CASE WHEN i % 11 > 0 THEN TIMESTAMPTZ '2026-01-01 00:30:00+02' + to_hours(draw(i, 's', 90) * 24 + k) END AS sent,
    CASE WHEN i % 13 > 0 THEN (DATE '2026-01-01' + draw(i, 'd', 60 + k)::INTEGER)::VARCHAR ELSE '' END AS due,
    CASE WHEN i % 7 > 0 THEN ['c', 'c++', 'a, b', 'c', 'NULL', NULL][1 + k:draw(i, 't', 7)] END AS tags,
    concat_ws(' ', 'Not', ['good', '退款申请', 'bad!', 'ok好'][1 + draw(i, 'b', 2 + k)],
        'w' || draw(i, 'w', 3)) AS body,
    CASE WHEN i % 29 > 0 THEN draw(i, 'x', 1000) / 100 + k END AS x, draw(i, 'z', 1000) / 10 AS z,
    ['red', 'blue', 'green'][1 + draw(i, 'c', 1 + k)] AS colour
FROM (SELECT i, CASE WHEN i < 6 THEN i % 2 ELSE draw(i, 'k', 3) END AS k FROM range(200) AS rows(i));
CREATE VIEW early AS FROM tickets WHERE id < 150;
CREATE VIEW late AS FROM tickets WHERE id >= 150;
"""
TYPES = {"sent": "time", "due": "time", "tags": "set", "body": "text"}
EVERYTHING = {"exclude": ["id", "month"], "types": TYPES, "ngrams": 2, "weight": "w"}
SEGMENTED = EVERYTHING | {"by": "region"}


@pytest.fixture
def sql(sql):
    sql(TICKETS + "SET default_collation = 'nocase'")
    return sql


@pytest.fixture
def db(sql):
    return sqlbayes.connect(sql.connection)


def arguments(source, options):
    return ", ".join([f"'{source}', 'y'", *(f'"{name}" := {value!r}' for name, value in options.items())])


def assert_same_model(sql, found, expected, within=1e-9):
    rows = """
        FROM {} WHERE statistic NOT IN ('fitted_at', 'checksum', 'rounding')
            AND NOT (statistic IN ('scatter', 'mean') AND abs(value) < 1e-9)
        ORDER BY statistic, feature, level, feature2, level2, class
    """
    assert_frame_equal(
        sql.frame(rows.format(found)), sql.frame(rows.format(expected)), rtol=1e-9, atol=within, check_dtype=False
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"features": ["body"], "types": {"body": "word_presence"}},
        SEGMENTED | {"ngrams": 3, "vocabulary": 5, "types": TYPES | {"z": "binned"}},
        {"kind": "qda", "by": "region", "features": ["x", "z", "colour"]},
        {"kind": "lda", "by": "month", "features": ["x", "z"], "priors": {"a": 0.5, "b": 0.5, "c": 0}},
        EVERYTHING | {"kind": "logistic"},
    ],
)
def test_a_fit_writes_pythons_rows(sql, db, options):
    db.fit("tickets", "y", name="by_python", **options)
    sql.fit(arguments("tickets", options), "by_sql")
    assert_same_model(sql, "by_sql", "by_python", 1e-4 if options.get("kind") == "logistic" else 1e-9)
    assert db.model("by_sql").features == db.model("by_python").features


@pytest.mark.slow
def test_segments_are_updated_aged_and_merged_as_in_python(sql, db):
    model = db.fit("early", "y", name="by_python", **SEGMENTED)
    sql("CREATE OR REPLACE TABLE by_sql AS FROM bayes_update('by_python', 'late', decay := 0.5)")
    model.update("late", decay=0.5)
    assert_same_model(sql, "by_sql", "by_python")
    assert "updated with decay" in sql.refusal("bayes_forget('by_sql', 'late')")

    other = db.fit("late", "y", name="other", **SEGMENTED)
    db.merge([other, model], name="by_both")
    assert_same_model(sql, "bayes_merge('other', 'by_python')", "by_both")


@pytest.mark.slow
def test_forgetting_takes_a_segment_away(sql, db):
    options = {"kind": "lda", "by": "region", "features": ["x", "z", "colour"]}
    model = db.fit("tickets", "y", name="by_python", **options)
    sql("CREATE OR REPLACE TABLE by_sql AS FROM bayes_forget('by_python', 'late')")
    strangers = "(FROM tickets WHERE id = 6) AS t"
    assert 'in the segment "west"' in sql.refusal(
        f"bayes_forget('by_python', 'SELECT * REPLACE (''west'' AS region) FROM {strangers}')"
    )
    assert 'missing values in the column "region"' in sql.refusal(
        "bayes_forget('by_python', 'SELECT * REPLACE (NULL::VARCHAR AS region) FROM early')"
    )
    model.forget("late")
    assert_same_model(sql, "by_sql", "by_python")
    assert sql("SELECT count(*) FROM by_sql WHERE level2 = 'new'") == [(0,)]


@pytest.mark.slow
def test_a_card_within_limits_opens_in_python(sql, db):
    source = "SELECT * REPLACE (y = ''a'' AS y, CASE WHEN id % 9 = 0 THEN -999 ELSE z END AS z) FROM tickets"
    limits = {"max_bins": 3, "min_bin": 0.1, "monotone": {"X": "down"}, "special": {"z": [-999]}, "frequencies": True}
    sql.fit(arguments(source, EVERYTHING | limits | {"kind": "scorecard", "positive": True}), "card")
    card = db.model("card").points()
    amounts = card[(card.feature == "x") & card.low.notna()].sort_values("low")
    assert 1 < len(amounts) <= 3
    assert amounts.points.is_monotonic_increasing
    assert len(card[card.feature == "sent.weekday"].points.unique()) <= 4  # With the missing one.
    assert card[card.feature == "z"].bin.str.contains("-999").sum() == 1


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The model:sqlbayes.DataWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"folds": "week", "forward": True, "by": "region", "features": ["x", "colour"]},
        {"folds": "month", "by": "region", "kind": "qda", "features": ["x", "z"]},
    ],
)
def test_cross_validation_gives_pythons_metrics(sql, db, options):
    sql("CREATE TABLE weeks AS SELECT *, 'week ' || month AS week FROM tickets")
    found = sql.frame(f"FROM bayes_cross_validate({arguments('weeks', options)})").iloc[0].to_dict()
    expected = db.cross_validate("weeks", "y", **options).metrics
    assert {name: found[name] for name in expected} == approx(expected)


def assert_same_rows(found, expected):
    found, expected = (
        rows[list(found)].astype(object).where(rows.notna(), None).reset_index(drop=True) for rows in (found, expected)
    )
    assert_frame_equal(found, expected, rtol=1e-8, atol=1e-9, check_dtype=False)


@pytest.mark.slow
@pytest.mark.parametrize("options", [SEGMENTED, {"kind": "lda", "by": "region", "features": ["x", "z", "colour"]}])
def test_segments_times_and_sets_are_scored_as_in_python(sql, db, options):
    model = db.fit("early", "y", name="routing", **options)
    columns = "id, prediction, confidence, log_odds, prediction_2, confidence_3"
    found = sql.frame(f"SELECT {columns} FROM bayes_predict('routing', 'tickets', top := 3)")
    assert_same_rows(found, model.predict("tickets", top=3).df().sort_values("id"))
    lines = "SELECT id, term, evidence FROM {} WHERE id BETWEEN 6 AND 30 ORDER BY id, encode(term), evidence"
    expected = sql.frame(lines.format(f"({model.explain('tickets', keep=['id']).sql})"))
    assert_same_rows(sql.frame(lines.format("bayes_explain('routing', 'tickets', keep := 'id')")), expected)


@pytest.mark.slow
def test_a_capacity_on_paper(sql):
    # To act costs 1, and to wait 3 if the shirt is a keep: so a red L gains 1 by it, and a blue L 1/5.
    sql.table("c", "action, actual, cost", "('act', '*', 1), ('wait', 'keep', 3), ('wait', 'toss', 0)")
    sql.table("queue", "colour, size, day", "('blue', 'L', 1), ('red', 'L', 1), ('blue', 'L', 2)")
    call = "SELECT action, saving FROM bayes_predict('m', 'queue', costs := 'c', capacity := {{act: 1}}{})"
    assert sql(call.format("")) == [("wait", approx(-0.2)), ("act", approx(1)), ("wait", approx(-0.2))]
    assert sql(call.format(", per := 'day'"))[2] == ("act", approx(0.2))
    refused = "bayes_predict('m', 'queue', costs := 'c', capacity := {})"
    assert 'the action "call"' in sql.refusal(refused.format("{call: 1}"))
    assert "0 or more" in sql.refusal(refused.format("{act: -1}"))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The model:sqlbayes.DataWarning")
def test_metrics_by_group(sql, db):
    sql("CREATE TABLE two AS SELECT * REPLACE (y = 'a' AS y) FROM tickets")
    sql.table("c", "action, actual, cost", "('act', '*', 1), ('wait', 'true', 3), ('wait', 'false', 0)")
    model = db.fit("two", "y", name="urgent", features=["x", "colour"], weight="w")
    deciding = "costs := 'c', capacity := {act: 9}, per := 'month'"
    found = sql.frame(f"""FROM bayes_evaluate('urgent', 'two', "by" := 'month', {deciding})""")
    expected = model.evaluate("two", by="month", costs="c", capacity={"act": 9}, per="month").groups
    assert [shares["act"] for shares in found.pop("shares")] == approx(list(expected.share_act))
    assert_same_rows(found[[name for name in expected if name in found]], expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "asked"),
    [
        (SEGMENTED, {}),
        (EVERYTHING, {"by": "month", "against": "early"}),
        ({"kind": "lda", "features": ["x", "z", "colour"]}, {"by": "region"}),
    ],
)
def test_drift_is_pythons(sql, db, options, asked):
    model = db.fit("early", "y", name="routing", **options)
    named = "".join(f', "{name}" := {value!r}' for name, value in asked.items())
    assert_same_rows(sql.frame(f"FROM bayes_drift('routing', 'late'{named})"), model.drift("late", **asked))


@pytest.mark.slow
def test_the_reference_rows_of_drift_are_checked(sql):
    assert "against lacks the model's column" in sql.refusal("bayes_drift('m', 'fresh', against := 'SELECT 1 AS a')")
    assert "against has no rows" in sql.refusal("bayes_drift('m', 'fresh', against := 'FROM fresh LIMIT 0')")


@pytest.mark.slow
def test_points_reasons_and_cutoffs_are_pythons(sql, db):
    sql("CREATE TABLE two AS SELECT * REPLACE (y = 'a' AS y) FROM tickets")
    options = {"features": ["x", "z", "colour", "sent"], "types": {"sent": "time"}, "weight": "w", "positive": True}
    model = db.fit(
        "two", "y", name="card", kind="scorecard", max_bins=4, special={"z": [0.5]}, frequencies=True, **options
    )
    found = sql.frame(
        "SELECT id, points, reason_1, reason_2 FROM bayes_predict('card', 'two', points := true, reasons := 2)"
    )
    assert_same_rows(found, model.predict("two", points=True, reasons=2).df().sort_values("id"))
    assert_same_rows(sql.frame("FROM bayes_points('card')"), model.points())
    assert_same_rows(sql.frame("FROM bayes_cutoffs('card', 'two')"), model.evaluate("two").cutoffs)
    assert "Only a scorecard" in sql.refusal("bayes_cutoffs('m', 'shirts')")


@pytest.mark.slow
@pytest.mark.parametrize("options", [SEGMENTED, {"kind": "scorecard", "features": ["id", "x", "z", "colour", "due"]}])
def test_columns_are_described_in_the_order_of_the_summary(sql, db, options):
    shown = str(db.fit("tickets", "y", name="routing", **options))
    found = sql("SELECT feature, information_value FROM bayes_describe('routing') WHERE information_value IS NOT NULL")
    lines = [line.split() for line in shown.split("beyond chance")[1].strip().splitlines()]
    assert found == [(line[0], approx(float(line[2]), abs=1e-3)) for line in lines[: len(found)]]
