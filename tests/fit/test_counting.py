"""Counts, bins and vocabularies."""

import numpy as np
import pandas as pd
import pytest

import sqlbayes


def test_quantile_bins_keep_a_dominant_value_apart(db):
    rows = pd.DataFrame({"x": [0] * 16 + [1, 2, 3, 4], "y": ["a", "b"] * 10})
    levels = db.fit(rows, "y", types={"x": "binned"}).parameters().dropna(subset="level").level.unique()
    assert list(levels) == ["(-inf, 1)", "[1, 3)", "[3, inf)"]


def test_a_large_table_is_counted_as_a_plain_group_by_counts_it(db, con):
    con.execute("""
        CREATE TABLE t AS SELECT i % 3 AS y, 'v' || i % 997 AS wide, nullif(i % 7, 3) AS code, i % 5 = 0 AS flag,
            CASE WHEN i > 200000 THEN 'late' || i % 11 END AS late, i % 4 AS w FROM range(210000) AS r(i)
    """)
    db.fit("t", "y", name="m", weight="w", types={"code": "categorical"})
    for name in ("wide", "code", "flag", "late"):
        plain = f"SELECT {name}::VARCHAR, y::VARCHAR, sum(w) FROM t WHERE {name} IS NOT NULL AND w > 0 GROUP BY ALL"
        stored = f"SELECT level, class, value FROM m WHERE statistic = 'count' AND feature = '{name}'"
        assert set(con.sql(stored).fetchall()) == set(con.sql(plain).fetchall())


def test_the_vocabulary_is_ranked_by_rows_then_by_word(db, make):
    make("t(y, s)", "('a','zoo zoo zoo zoo pear'), ('a','pear fig'), ('b','apple')")
    words = db.fit("t", "y", types={"s": "text"}, vocabulary=3).parameters().level.dropna()
    assert set(words) == {"pear", "apple", "fig"}


@pytest.mark.parametrize("kind", ["gaussian", "poisson", "binned"])
def test_infinity_is_refused_at_fit(db, make, kind):
    with pytest.raises(sqlbayes.Error, match=r"'x'.*infinite"):
        db.fit(make("t(y, x)", "('a','inf'::DOUBLE), ('b',1)"), "y", types={"x": kind})


def test_levels_that_differ_by_case_get_a_warning(db, make):
    with pytest.warns(sqlbayes.DataWarning, match="'Red', 'red '"):
        db.fit(make("t(y, x)", "('a','Red'), ('b','red ')"), "y")


def test_levels_that_differ_by_the_kind_of_space_get_a_warning(db, make):
    with pytest.warns(sqlbayes.DataWarning, match="only by case or spaces"):
        db.fit(make("t(y, x)", "('a', 'New York'), ('b', 'New\xa0York')"), "y")


def test_any_kind_of_space_gets_that_warning_among_thousands_of_levels(db):
    levels = [*(f"v{i}" for i in range(2_100)), "v0\u3000"] * 3
    with pytest.warns(sqlbayes.DataWarning, match="only by case or spaces"):
        db.fit(pd.DataFrame({"y": np.arange(len(levels)) % 2, "x": levels}), "y", types={"x": "categorical"})
