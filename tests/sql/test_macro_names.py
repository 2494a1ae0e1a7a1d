"""Names and values stay data, wherever the macros and the tables live."""

import re

import duckdb
import pandas as pd
import pytest
from pytest import approx


@pytest.mark.slow
def test_a_column_may_have_any_name_that_the_script_uses(sql, macro_script):
    names = sorted(set(re.findall(r"\b[a-z][a-z_0-9]*\b", macro_script)) - {"y", "colour", "size"})
    rows = sql.frame("FROM shirts")
    sql.store("t", pd.concat([rows, pd.DataFrame(1.5, index=rows.index, columns=names)], axis=1))
    sql.fit("'t', 'y', features := ['colour', 'size', 'source', 'text', 'row_id']")
    assert sql("SELECT new_confidence, source FROM bayes_predict('m', 't', prefix := 'new_')")[1] == (
        approx(2 / 3),
        1.5,
    )
    assert sql("SELECT DISTINCT top, model FROM bayes_explain('m', 't', keep := ['top', 'model'])") == [(1.5, 1.5)]
    assert sql("SELECT accuracy FROM bayes_evaluate('m', 't')") == [(1,)]


@pytest.mark.slow
def test_awkward_columns_values_and_tables(sql):
    sql('CREATE SCHEMA "my schema"')
    sql("""
        CREATE TABLE "my schema"."a""b.c" AS
        SELECT replace(y, 'keep', 'it''s {}; --') AS "the label's",
            replace(colour, 'red', '') AS "x"".y", size AS "1"
        FROM shirts
    """)
    source = """'memory."my schema"."a""b.c"'"""
    sql.fit(f"{source}, 'THE LABEL''S'", name="classes")
    found = sql.frame(f"""FROM bayes_predict('classes', {source}, keep := ['x".y'], prefix := '"')""")
    assert list(found.columns[:2]) == ['x".y', '"prediction']
    assert list(found.iloc[1, :3]) == ["", "it's {}; --", approx(2 / 3)]


@pytest.mark.slow
def test_the_macros_work_from_an_attached_read_only_file(sql, macro_script, tmp_path):
    with duckdb.connect(tmp_path / "library.duckdb") as library:
        library.execute(macro_script)
    for name in ["fit", "predict", "explain", "evaluate"]:
        sql(f"DROP MACRO TABLE bayes_{name}")
    sql(f"ATTACH '{tmp_path / 'library.duckdb'}' AS tools (READ_ONLY)")
    sql("CREATE TABLE again AS FROM tools.bayes_fit('shirts', 'y', kind := 'naive_bayes')")
    assert sql("SELECT confidence FROM tools.bayes_predict('again', 'fresh')")[0] == (approx(2 / 3),)
    assert sql("SELECT count(*) FROM tools.bayes_explain('again', 'fresh')") == [(9,)]
    assert sql("SELECT accuracy FROM tools.bayes_evaluate('again', 'shirts')") == [(1,)]
