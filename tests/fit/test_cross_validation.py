"""Folds, cross-validation and the comparison of kinds."""

import pandas as pd
import pytest
from pytest import approx
from textbook import OPTIONS, may_leave_out_rows, predicted, random_table

import sqlbayes


@pytest.mark.slow
@may_leave_out_rows
@pytest.mark.parametrize("options", [{}, {"kind": "lda"}, {"kind": "qda"}, {"calibrate": True}])
def test_cross_validation_equals_refitting(db, options):
    rows, options = random_table(4, 150), {**OPTIONS, "vocabulary": 5, **options}
    pooled = db.cross_validate(rows, "y", folds=3, **options).predictions.df()
    for fold in range(3):
        own = pooled.fold == fold
        expected = predicted(db.fit(rows[~own], "y", **options), rows[own])
        assert pooled[own][["p_a", "p_b", "p_c"]].to_numpy() == approx(expected, abs=1e-7)


@pytest.mark.slow
def test_folds_are_stratified_and_repeatable(db):
    rows = pd.DataFrame({"y": ["a"] * 40 + ["b"] * 8, "x": [1.5] * 20 + list(range(28))})

    def dealt(source, seed):
        return db.cross_validate(source, "y", folds=4, seed=seed).predictions.df()

    first = dealt(rows, 0)
    assert first.groupby(["y", "fold"]).size().tolist() == [10] * 4 + [2] * 4
    assert first[:20].fold.nunique() > 1
    assert dealt(rows[::-1], 0).sort_index().fold[20:].equals(first.fold[20:])
    assert not dealt(rows, 1).fold.equals(first.fold)


@pytest.mark.filterwarnings("ignore:.*worse than its priors")
def test_a_class_of_one_row_is_wrong_in_its_own_fold(db):
    rows = pd.DataFrame({"y": list("ababababc"), "x": list("uvuvuvuvw")})
    assert db.cross_validate(rows, "y", folds=2).metrics["accuracy"] == approx(8 / 9)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*worse than its priors")
def test_compare_ranks_and_says_what_it_skipped(db):
    rows = random_table(0, 90, gaps=0)[["y", "u"]].assign(twice=lambda frame: 2 * frame.u)
    with pytest.warns(sqlbayes.DataWarning, match="Skipped qda.*singular"):
        ranked = db.compare(rows, "y", kinds=["naive_bayes", "gda", "qda"], reject_cost=0.3)
    assert set(ranked.kind) == {"naive_bayes", "lda"} and ranked.mean_cost.is_monotonic_increasing


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM t WHERE id % 7 = 0",
        "ALTER TABLE t ADD COLUMN rowid INTEGER DEFAULT 1",
        "ALTER TABLE t RENAME TO under; CREATE VIEW t AS FROM under",
        "CREATE TEMP VIEW t AS FROM memory.main.t WHERE id > 10",
        "BEGIN; INSERT INTO t SELECT id + 100, y, x + 0.5 FROM t",
    ],
)
@pytest.mark.filterwarnings("ignore:The model is overconfident")
def test_a_table_is_dealt_into_the_same_folds_as_a_query_of_it(db, con, change):
    con.execute("CREATE TABLE t AS SELECT i AS id, NULLIF(i % 4, 3) AS y, i % 4 + SIN(i) AS x FROM range(80) AS r(i)")
    con.execute(change)
    by_name, by_query = (
        db.cross_validate(source, "y", features=["x"], folds=3, seed=5).predictions.df().set_index("id").sort_index()
        for source in ("t", "SELECT * FROM t")
    )
    assert by_name.index.tolist() == [i for (i,) in con.sql("SELECT id FROM t WHERE y < 3 ORDER BY id").fetchall()]
    assert by_name.fold.tolist() == by_query.fold.tolist()
