"""The order of a table's rows decides nothing."""

import pytest
from pytest import approx


@pytest.mark.slow
def test_a_tie_under_a_capacity_goes_by_neither_order_nor_label(sql):
    sql("CREATE TABLE t AS SELECT id, 'red' AS colour, 'L' AS size, id < 50 AS y FROM range(100) AS r(id)")
    sql.table("c", "action, keep, toss", "('call', 0, 0), ('wait', 1, 1)")
    called = """SELECT id FROM bayes_predict('m', '{}', costs := 'c', capacity := {{call: 20}})
        WHERE action = 'call' ORDER BY id"""
    winners = sql(called.format("t"))
    assert 4 < sum(id_ < 50 for (id_,) in winners) < 16
    assert sql(called.format("FROM t ORDER BY id DESC")) == winners
    assert sql(called.format("SELECT * EXCLUDE (y) FROM t")) == winners


@pytest.mark.slow
def test_a_scorecard_whose_bins_come_from_a_sample(sql):
    """Of 50 columns, the bins are cut on 10,000 rows."""
    columns = ", ".join(f"(hash(i, {j}) % 1000 / 10)::DOUBLE AS x{j}" for j in range(50))
    sql(f"CREATE TABLE t AS SELECT *, x0 + x1 > 100 AS y FROM (SELECT {columns} FROM range(12000) AS r(i))")
    edges = """SELECT list(value ORDER BY feature, value) FROM bayes_fit('{}', 'y', kind := 'scorecard')
        WHERE statistic = 'edge'"""
    assert sql(edges.format("FROM t ORDER BY y, x0"))[0][0] == approx(sql(edges.format("t"))[0][0])
