"""bayes_cross_validate, against paper arithmetic and Python."""

import math
import warnings

import pytest
from pytest import approx

import sqlbayes

# Only the fold `q0` has the class 2 and the level `rare`. Some rows have no label, no weight or a gap.
ROWS = """
CREATE TABLE t AS
SELECT 'q' || i % 4 AS quarter, CASE WHEN u[1] > 0.03 THEN k END AS y, i % 3 / 2 AS w,
    CASE WHEN i % 40 = 0 THEN 'rare' WHEN u[2] > 0.05 THEN 'c' || floor(u[2] * (3 + k)) END AS colour,
    CASE WHEN u[3] > 0.05 THEN u[3] * (1 + k) END AS height, u[3] + u[4] + k / 2 AS width,
    floor(u[5] * (4 + k)) AS visits, u[6] * 9 + k AS price, 'w' || floor(u[7] * 20 + k) || ' v' || i % 9 AS body
FROM (
    SELECT i, CASE WHEN i % 16 = 4 THEN 2 ELSE i // 4 % 2 END AS k,
        list_transform(range(7), lambda j: md5_number_upper(concat_ws(' ', {seed}, i, j)) / 2 ** 64) AS u
    FROM range(240) AS numbers(i));
CREATE TABLE c AS FROM (VALUES ('act', '*', 0.1, 'price'), ('wait', '*', 1, NULL), ('wait', '0', 0, NULL))
    AS lines(action, actual, cost, times);
"""
OPTIONS = [
    {"types": {"body": "text", "visits": "poisson", "price": "binned"}, "vocabulary": 8, "bins": 3, "weight": "w"},
    {"kind": "lda", "types": {"body": "word_presence"}, "priors": {"0": 0.2, "1": 0.5, "2": 0.3}, "costs": "c"},
    {"kind": "qda", "shrinkage": 0.1, "exclude": ["body"], "smoothing": 0, "reject_cost": 0.3},
]


def metrics(sql, arguments):
    return sql.frame(f"FROM bayes_cross_validate({arguments})").iloc[0].to_dict()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(len(OPTIONS)))
def test_a_column_of_folds_gives_pythons_metrics(sql, seed):
    sql(ROWS.format(seed=seed))
    options = {"folds": "quarter", **OPTIONS[seed]}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sqlbayes.DataWarning)
        expected = sqlbayes.connect(sql.connection).cross_validate("t", "y", **options).metrics
    found = metrics(sql, "'t', 'y', " + ", ".join(f"{name} := {value!r}" for name, value in options.items()))
    assert {name: found[name] for name in expected} == approx(expected)


@pytest.mark.slow
def test_folds_are_stratified_and_no_row_is_scored_by_its_own_model(sql):
    """Every level is unseen out of its fold, so a row gets the priors: 3/4 and 1/4 if the folds are stratified."""
    sql("CREATE TABLE t AS SELECT i % 4 = 0 AS y, 'level ' || i AS x FROM range(40) AS numbers(i)")
    found = metrics(sql, "'t', 'y'")
    assert found["log_loss"] == approx(-0.75 * math.log(0.75) - 0.25 * math.log(0.25))
    assert (found["rows"], found["accuracy"], found["auc"]) == approx((40, 0.75, 0.5))


@pytest.mark.slow
def test_the_seed_decides_the_folds_and_the_order_of_the_rows_does_not(sql):
    sql(ROWS.format(seed=0))
    first = metrics(sql, "'t', 'y', folds := 3")
    reordered = metrics(sql, "'FROM t ORDER BY width', 'y', folds := 3")
    # An interval comes from random groups of rows, so its ends do move a little.
    assert all(reordered[n] == approx(first[n], nan_ok=True) for n in first if not n.endswith(("_low", "_high")))
    assert metrics(sql, "'t', 'y', folds := 3, seed := 1")["log_loss"] != approx(first["log_loss"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("'shirts', 'y', kind := 'scorecard'", "and not scorecard"),
        ("'shirts', 'y', calibrate := true", "cannot take calibrate"),
        ("'shirts', 'y', l2 := 2", "l2 does nothing in naive_bayes"),
        ("'shirts', 'y', pairs := 2", "pairs does nothing in naive_bayes"),
        ("'shirts', 'y', shrinkage := 0.5", "shrinkage does nothing in naive_bayes"),
        ("'shirts', 'y', folds := 1", "folds must be a whole number from 2 to 200"),
        ("'shirts', 'y', seed := -1", "seed must be a whole number"),
        ("'shirts', 'y', folds := 'size', seed := 1", "seed does nothing when folds names a column"),
        ("'shirts', 'y', folds := 'month'", 'no column "month", which folds names'),
        ("'shirts', 'y', folds := 'size', features := 'size'", "named in both folds and features"),
        ("'SELECT *, NULL AS q FROM shirts', 'y', folds := 'q'", '"q" needs a value in every labelled row'),
        ("'SELECT *, y AS q FROM shirts', 'y', folds := 'q'", "Without one of its folds"),
        ("'FROM shirts WHERE false', 'y'", "no rows with a label"),
    ],
)
def test_a_mistake_is_named(sql, arguments, expected):
    assert expected in sql.refusal(f"bayes_cross_validate({arguments})")


def periods(sql, names, type_="VARCHAR"):
    """The periods have 4, 8 and 16 rows, so the rows that are scored tell which came first."""
    sql(f"""CREATE TABLE t AS SELECT {names}[(i >= 4)::INT + (i >= 12)::INT + 1]::{type_} AS period,
        i % 2 AS x, i % 2 AS y FROM range(28) AS r(i)""")
    return "'t', 'y', kind := 'naive_bayes', folds := 'period', forward := true"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "type_"),
    [
        (["week 9", "week 10", "week 11"], "VARCHAR"),
        (["FY25 Q4", "FY26 Q1", "FY26 Q2"], "VARCHAR"),
        (["2025-9", "2025-12", "2026-1"], "VARCHAR"),
        (["spring", "autumn", "winter"], "ENUM('spring', 'summer', 'autumn', 'winter')"),
    ],
)
def test_forward_folds_follow_time(sql, names, type_):
    assert metrics(sql, periods(sql, names, type_))["rows"] == 24


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "type_"),
    [
        (["11/25", "12/25", "01/26"], "VARCHAR"),
        (["11/25", "12/25", "01/26"], "ENUM('01/26', '11/25', '12/25')"),
        (["Q3 FY25", "Q4 FY25", "Q1 FY26"], "VARCHAR"),
        (["spring", "autumn", "winter"], "VARCHAR"),
        ([112025, 122025, 12026], "INTEGER"),
    ],
)
def test_periods_of_unclear_order_are_refused(sql, names, type_):
    assert "cannot tell the order" in sql.refusal(f"bayes_cross_validate({periods(sql, names, type_)})")


@pytest.mark.slow
def test_a_gap_leaves_out_the_periods_just_before(sql):
    """Only the third period is scored, by the first."""
    call = periods(sql, [1, 2, 3], "INTEGER")
    found = metrics(sql, call + ", gap := 1")
    assert (found["rows"], found["log_loss"]) == approx((16, -math.log(3 / 4)))
    assert "too few periods" in sql.refusal(f"bayes_cross_validate({call}, gap := 2)")


# The label is noise, but each customer keeps it, and has a street of their own.
ORDER_LINES = """
CREATE TABLE t AS SELECT c AS customer_id, 10 * c + w // 2 AS order_id, hash(c, w) % 120 AS product_id,
    'street ' || c AS street, md5_number_upper(c::VARCHAR) % 3 = 0 AS y
FROM range(300) AS customers(c), range(6) AS weeks(w)
"""


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["blend", "naive_bayes"])
def test_a_customer_is_not_on_both_sides(sql, kind):
    sql(ORDER_LINES)
    call = f"'t', 'y', kind := '{kind}', types := {{street: 'categorical'}}"
    assert metrics(sql, call)["auc"] < 0.6
    assert metrics(sql, call + ", entity := false")["auc"] > 0.99


@pytest.mark.parametrize(("option", "entity"), [("", "customer_id"), (", entity := 'street'", "street")])
def test_the_model_remembers_its_entity(sql, option, entity):
    sql(ORDER_LINES)
    sql.fit(f"'SELECT *, 1 AS x FROM t', 'y' {option}")
    assert sql("SELECT text FROM m WHERE statistic = 'option' AND level = 'entity'") == [(entity,)]
    left_out = {name for (name,) in sql("SELECT feature FROM m WHERE text = 'identifiers'")}
    assert left_out == {"customer_id", "order_id", "product_id", entity}


@pytest.mark.slow
def test_equal_rows_do_not_vouch_for_each_other(sql):
    """Dealt evenly, the copies of a row would be in every fold, and noise would seem to predict."""
    sql("CREATE TABLE t AS SELECT 'v' || i % 200 AS x, md5_number_upper(i::VARCHAR) % 2 AS y FROM range(4000) AS r(i)")
    assert metrics(sql, "'t', 'y'")["auc"] < 0.54
