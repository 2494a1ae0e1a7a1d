"""A model is of format 2 only if it uses something that format 1 lacks."""

from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import sqlbayes
from sqlbayes import store
from sqlbayes.model import registry
from sqlbayes.model.embedded import checksum
from sqlbayes.model.features import ColumnType, Reads, Transform
from sqlbayes.query import syntax as s
from sqlbayes.score import families
from sqlbayes.score.families import naive_bayes

FROZEN = Path(__file__).parent / "format_2"
ROWS = pd.DataFrame({"id": range(60), "code": ["ax", "ay", "bx", "by", "bz"] * 12, "y": [0, 0, 1, 0] * 15})


def letter(name, function):
    return Transform(name, "VARCHAR", lambda reader, column: s.function(function, reader.text(column), s.integer(1)))


@pytest.fixture
def ends(monkeypatch):
    """A column type of two transforms, registered as any other is."""
    declared = ColumnType(
        "ends", Reads.LEVELS, naive_bayes.Categorical, (letter("first", "LEFT"), letter("last", "RIGHT"))
    )
    monkeypatch.setattr(naive_bayes, "ENDS", declared, raising=False)
    monkeypatch.setitem(registry.COLUMN_TYPES, "ends", "naive_bayes")
    yield {"features": ["code"], "types": {"code": "ends"}}
    families.column_type.cache_clear()


def format_of(con):
    return con.sql("SELECT value FROM m WHERE statistic = 'format'").fetchall()


@pytest.mark.parametrize("kind", ["naive_bayes", "logistic"])
def test_transforms_act_as_columns_of_their_own(db, con, ends, kind):
    con.from_df(ROWS).create("t")
    parts = ROWS.assign(first=ROWS.code.str[0], last=ROWS.code.str[1])
    expected = db.fit(parts, "y", kind=kind, features=["first", "last"]).predict(parts).df().log_odds.tolist()
    db.fit("t", "y", kind=kind, name="m", **ends)
    model = db.model("m")
    assert (format_of(con), model.features) == ([(2,)], {"code": "ends"})
    assert set(model.explain("t").df().term) == {"(prior)", "code.first", "code.last"}
    for query in (model.predict("t").sql, "FROM m_predict('t')", model.export("t", dialect="duckdb")):
        assert con.sql(query).df().sort_values("id").log_odds.tolist() == approx(expected)


@pytest.mark.parametrize("name", ["segments", "card", "auto", "blend"])
def test_a_frozen_model_opens_whole_and_gives_its_answers(db, con, name):
    model = db.load(FROZEN / f"{name}.parquet", name="m")
    expected = pd.read_csv(FROZEN / "expected.csv").query("model == @name").log_odds.tolist()
    assert model.predict(FROZEN / "rows.parquet").df().log_odds.tolist() == approx(expected, abs=1e-9)
    con.read_parquet(str(FROZEN / f"{name}.parquet")).create("frozen")
    assert con.sql("(FROM frozen EXCEPT FROM m) UNION ALL (FROM m EXCEPT FROM frozen)").fetchall() == []


def test_what_a_release_lacks_is_refused_by_name(db, con):
    rows, _ = store.encode(db.fit(ROWS, "y", exclude=["id"])._fitted)
    rows.loc[rows.statistic == "format", "value"] = 2
    rows.loc[rows.level == "l2", "level"] = "a_later_option"
    rows.loc[rows.statistic == "checksum", "text"] = checksum(rows)
    con.from_df(rows.astype({name: "string" for name in rows if name != "value"})).create("m")
    with pytest.raises(sqlbayes.Error, match=r"uses 'a_later_option'.*Upgrade"):
        db.model("m")


def test_notes_leave_a_model_in_format_1_and_outlast_an_update(db, con):
    con.from_df(ROWS).create("t")
    db.fit("t", "y", exclude=["id"], name="m")
    db.model("m").update("t")
    notes = con.sql("SELECT statistic, feature, text FROM m WHERE statistic IN ('source', 'left_out') ORDER BY 1")
    assert (format_of(con), notes.fetchall()) == ([(1,)], [("left_out", "id", "excluded"), ("source", None, "t")])


@pytest.mark.parametrize(("name", "source"), [("t.parquet", "{}"), ("t.csv", "{}"), ("t.parquet", "FROM '{}'")])
def test_save_never_overwrites_the_training_rows(db, con, tmp_path, name, source):
    path = tmp_path / name
    con.execute(f"COPY (SELECT i % 3 AS x, i % 2 AS y FROM range(9) r(i)) TO '{path}'")
    before = path.read_bytes()
    db.fit(source.format(path), "y", name="m")
    with pytest.raises(sqlbayes.Error, match="never overwritten"):
        db.model("m").save(path)
    assert path.read_bytes() == before
    for _ in range(2):
        db.model("m").save(tmp_path / "model.parquet")
    assert db.load(tmp_path / "model.parquet").classes == [0, 1]
