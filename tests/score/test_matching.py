"""How the values of new rows are matched to the levels of a model."""

import pytest
from pytest import approx

import sqlbayes


@pytest.mark.parametrize(
    ("learned", "given"),
    [
        ("1, 2", ["1.0", "'1'", "'1.00'", "1::FLOAT", "true"]),
        ("0.1::DOUBLE, 2", ["0.1::FLOAT", "0.10", "'.1'"]),
        ("true, false", ["'Yes'", "1", "'TRUE'", "1.0::DOUBLE"]),
        ("'Yes', 'No'", ["true"]),
        ("'true', 'false'", ["true", "'TRUE'"]),
        ("'007', '010'", ["7", "'007'"]),
        ("9007199254740993, 9007199254740992", ["'9007199254740993'"]),
    ],
)
def test_levels_match_by_value(db, con, learned, given):
    source = f"SELECT unnest(['a', 'b']) AS y, unnest([{learned}]) AS x"
    model = db.fit(source, "y", types={"x": "categorical"}, name="m")
    for value in given:
        assert model.predict(f"SELECT {value} AS x").df().p_a.item() == approx(2 / 3), value
        by_macro = con.execute("SELECT p_a FROM m_predict(?)", [f"SELECT {value} AS x"]).fetchall()
        assert by_macro == [(approx(2 / 3),)], value


def test_an_unrecognised_column_gets_a_warning(db, weather, make):
    with pytest.warns(sqlbayes.DataWarning, match="'sky'.*'sunny'"):
        db.fit(weather, "y").predict("SELECT 'sunny' AS sky").df()
    model = db.fit(make("t(y, x)", "('a',1.5), ('a',2), ('b',3), ('b',5)"), "y")
    with pytest.warns(sqlbayes.DataWarning, match="'1,5'"):
        model.predict("SELECT '1,5' AS x").df()


@pytest.mark.parametrize(
    ("learned", "given"), [("'true', 'false'", "'TRUE'"), ("'1', '2'", "1.0::DOUBLE"), ("'007', '010'", "7")]
)
def test_an_export_for_a_table_elsewhere_matches_text_levels_by_value(db, con, learned, given):
    model = db.fit(f"SELECT unnest(['a', 'b']) AS y, unnest([{learned}]) AS x", "y", types={"x": "categorical"})
    query = model.export("later", dialect="duckdb")
    con.execute(f"CREATE TABLE later AS SELECT {given} AS x")
    assert con.sql(query).df().p_a.item() == approx(2 / 3)


@pytest.mark.parametrize("kind", ["logistic", "scorecard"])
def test_capitals_match_true_though_training_had_gaps(db, kind):
    rows = "SELECT i % 3 = 0 AS y, ['true', 'false', NULL][i % 3 + 1] AS x FROM range(300) AS r(i)"
    scored = db.fit(rows, "y", kind=kind).predict("SELECT unnest(['true', 'TRUE']) AS x").df()
    assert scored.p_true[0] == scored.p_true[1] > 0.8
