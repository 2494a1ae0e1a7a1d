"""What bayes_describe tells of a fit, as SQL cannot warn."""

import math

import pytest
from pytest import approx

ROWS = """
CREATE TABLE t AS
SELECT i AS id, DATE '2024-01-01' + i::INTEGER AS day, NULL::INTEGER AS blank, 1 AS secret, 2 AS w, 7 AS flat,
    nullif(i % 9, 0) + 0.5 AS x, 2 * x AS twice, ['red', 'Red', 'blue'][1 + i % 3] AS colour,
    if(i = 5, 'unknown', (i % 30)::VARCHAR) AS age, i / 7 AS amount, if(i < 4, NULL, i % 2) AS y
FROM range(120) AS r(i)
"""


def notes(sql):
    return dict(sql("SELECT feature, coalesce(note, '') FROM bayes_describe('m')"))


def test_the_information_value_of_a_level(sql):
    # With one more row of each size, S has 3/5 of keep and 1/4 of toss.
    size = (3 / 5 - 1 / 4) * math.log(3 / 5 / (1 / 4)) + (2 / 5 - 3 / 4) * math.log(2 / 5 / (3 / 4))
    colour = sum((a - b) * math.log(a / b) for a, b in [(3 / 6, 1 / 5), (2 / 6, 2 / 5), (1 / 6, 2 / 5)])
    assert sql("FROM bayes_describe('m')") == [
        ("size", "categorical", approx(size), None),
        ("colour", "categorical", approx(colour), None),
        ("y", "target", None, None),
    ]


@pytest.mark.slow
def test_every_column_has_its_note(sql):
    sql(ROWS)
    sql.fit("'t', 'y', kind := 'lda', exclude := ['secret'], weight := 'w', bins := 3")
    found = notes(sql)
    expected = {
        "id": "identifiers",
        "day": "dates or times",
        "blank": "no values",
        "secret": "Excluded",
        "flat": "constant",
        "twice": "determined by",
        "colour": '"Red", "red"',
        "age": 'numbers but for "unknown"',
    }
    assert {name: words for name, words in expected.items() if words not in found[name]} == {}
    assert (found["x"], found["amount"], found["w"]) == ("", "", "")
    assert all(words in found["y"] for words in ["8 rows with no label", "option bins"])
    assert set(found) == set(sql.frame("FROM t LIMIT 0"))


def test_a_continuous_target(sql):
    sql(ROWS)
    sql.fit("'t', 'amount', features := ['x']")
    assert "120 classes" in notes(sql)["amount"]


@pytest.mark.slow
def test_a_blend_shows_its_evidence_as_weighted(sql):
    """Naive Bayes would count the column and its copy in full, and the blend shares the evidence between them."""
    sql("""
        CREATE TABLE t AS
        SELECT i // 4 AS customer_id, hash(i) % 2 = 0 AS y, (hash(i, 1) % 4 = 0) <> y AS clue, clue AS copy,
            'level ' || hash(i, 2) % 300 AS noise, 7.5 AS flat
        FROM range(4000) AS r(i)
    """)
    sql.fit("'t', 'y', kind := 'blend'")
    found = sql.frame("FROM bayes_describe('m')").set_index("feature")
    alone = (3 / 4 - 1 / 4) * math.log(3) * 2
    assert found.information_value[["clue", "copy"]].sum() == approx(alone, rel=0.15)
    assert "ignores" in found.note["noise"] and "constant" in found.note["flat"]
    assert found.type["customer_id"] == "entity" and "one fold" in found.note["customer_id"]
    assert found.note.isna()["y"]
