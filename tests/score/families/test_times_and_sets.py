"""The types `time` and `set`, against the same columns taken apart by pandas."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.naive_bayes import BernoulliNB
from sklearn.preprocessing import MultiLabelBinarizer

import sqlbayes

TYPES = {"sent": "time", "tags": "set"}
WORDS = {"c++": "cpp", "c": "c", "C": "bigc", 'it\'s "a, b"': "odd", "日本語": "japanese"}


@pytest.fixture
def rows(con):
    random = np.random.default_rng(0)
    at = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 120_000, 200), "min"))
    tags = [[*map(str, random.choice(list(WORDS), n))] for n in random.integers(0, 4, 200)]
    y = random.random(200) < 0.1 + 0.4 * (at.dt.day_of_week > 4) + 0.4 * np.array(["c++" in own for own in tags])
    frame = pd.DataFrame({"sent": at, "tags": tags, "x": random.normal(y), "y": y})
    frame.loc[[3, 4], ["sent", "tags"]] = None
    con.register("frame", frame)
    con.execute("CREATE TABLE t AS SELECT * REPLACE (tags::VARCHAR[] AS tags) FROM frame")
    return frame


def odds(result):
    return list(result.df().log_odds)


def levels(model):
    found = model.parameters().dropna(subset="level")
    return {name: set(own.level) for name, own in found.groupby("feature")}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["naive_bayes", "lda", "qda", "logistic", "scorecard"])
def test_every_kind_sees_the_parts(db, con, rows, kind):
    at = rows.sent.dt
    apart = pd.DataFrame({"hour": at.hour, "weekday": at.day_of_week + 1, "month": at.month})
    types = dict.fromkeys(apart, "categorical") | {"tags": "word_presence"}
    apart = apart.assign(tags=rows.tags.map(lambda own: " ".join(map(WORDS.get, own)), "ignore"), x=rows.x, y=rows.y)
    expected = odds(db.fit(apart, "y", kind=kind, types=types).predict(apart))

    db.fit("t", "y", kind=kind, types=TYPES, name="m").predict("t").to_view("v")
    model = db.model("m")
    assert model.features == TYPES | {"x": "gaussian"}
    assert odds(model.predict(rows)) == approx(expected, abs=1e-5)
    for query in ("FROM v", "FROM m_predict('t')", model.export("t", dialect="duckdb", model_table="m")):
        assert sorted(odds(con.sql(query))) == approx(sorted(expected), abs=1e-5)
    assert list(model.explain(rows).df().groupby("row").evidence.sum()) == approx(expected, abs=1e-5)
    assert set(model.drift("t").feature) == {"sent.hour", "sent.weekday", "sent.month", "tags", "x"}
    assert "sent" in str(model)


@pytest.mark.slow
def test_counts_add_up(db, rows):
    whole, first, second = (db.fit(part, "y", types=TYPES) for part in (rows, rows[:90], rows[90:]))
    expected, earlier = odds(whole.predict(rows)), odds(first.predict(rows))
    assert odds(db.merge([first, second]).predict(rows)) == approx(expected)
    assert odds(first.update(rows[90:]).predict(rows)) == approx(expected)
    assert odds(whole.forget(rows[90:]).predict(rows)) == approx(earlier)


def test_drift_is_per_part(db, rows):
    psi = db.fit("t", "y", types=TYPES).drift("SELECT * REPLACE (sent + INTERVAL 140 DAY AS sent) FROM t")
    assert psi.feature[0] == "sent.month" and psi.psi[0] > 1
    assert list(psi.psi[1:]) == approx([0] * 4, abs=1e-9)


@pytest.mark.parametrize(
    ("value", "parts"),
    [
        ("TIMESTAMP '2024-03-31 23:59:59'", (23, 7, 3)),
        ("TIMESTAMP_NS '1969-12-29 00:30:00'", (0, 1, 12)),
        ("TIMESTAMPTZ '2024-03-31 23:30:00-02'", (1, 1, 4)),
        ("'2024-01-01T03:00:00.25+05:30'", (21, 7, 12)),
        ("'2024-01-01 03:00'", (3, 1, 1)),
        ("DATE '2024-02-29'", (None, 4, 2)),
        ("'2024-02-29'", (None, 4, 2)),
    ],
)
def test_the_parts_of_a_time(db, con, value, parts):
    con.execute("SET TimeZone = 'Asia/Tokyo'")
    model = db.fit(f"SELECT {value} AS t, range AS y FROM range(2)", "y", types={"t": "time"})
    named = zip(("t.hour", "t.weekday", "t.month"), parts, strict=True)
    assert levels(model) == {name: {str(part)} for name, part in named if part is not None}


def test_a_null_list_is_missing_and_an_empty_one_lacks_every_element(db, rows):
    known = rows.dropna()
    x = MultiLabelBinarizer().fit_transform(known.tags)
    model = db.fit(known[["tags", "y"]], "y", types={"tags": "set"})
    assert levels(model) == {"tags": set(WORDS)}
    assert list(model.predict(known).df().p_true) == approx(BernoulliNB().fit(x, known.y).predict_proba(x)[:, 1])
    assert model.predict("SELECT NULL::VARCHAR[] AS tags").df().p_true[0] == approx(known.y.mean())


@pytest.mark.parametrize(
    "tags", ["[7, 12, NULL, 7]", "[7.0, 12.0]", "[7, 12]::INT[2]", "'[7, 12]'", """'["7", "12"]'"""]
)
def test_a_list_of_numbers_or_its_text(db, tags):
    model = db.fit(f"SELECT {tags} AS tags, range AS y FROM range(2)", "y", types={"tags": "set"})
    assert levels(model) == {"tags": {"7", "12"}}


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_a_file_gives_the_same_model(db, con, rows, tmp_path, suffix):
    path = tmp_path / f"rows.{suffix}"
    con.execute(f"COPY t TO '{path}'")
    expected = odds(db.fit("t", "y", types=TYPES).predict(rows))
    assert odds(db.fit(path, "y", types=TYPES).predict(path)) == approx(expected)


@pytest.mark.parametrize(
    ("value", "kind", "message"),
    [
        ("'next week'", "time", "'next week', which is no date or timestamp"),
        ("'2024-02-30'", "time", "no date or timestamp"),
        ("1704067200", "time", "no date or timestamp"),
        ("TIME '09:30'", "time", "no date or timestamp"),
        ("'red, blue'", "set", "'red, blue', which is no list"),
        ("{'a': 1}", "set", "no list"),
        ("['a']", "categorical", "Give a list the type 'set'"),
    ],
)
def test_what_the_type_cannot_read_is_refused(db, value, kind, message):
    with pytest.raises(sqlbayes.Error, match=message):
        db.fit(f"SELECT {value} AS c, range AS y FROM range(2)", "y", types={"c": kind})


def test_scoring_warns_of_what_it_cannot_read(db, rows):
    model = db.fit("t", "y", types=TYPES)
    with pytest.warns(sqlbayes.DataWarning, match="'sent'|'tags'") as caught:
        found = odds(model.predict("SELECT '31/01/2024' AS sent, 'c++' AS tags, 0.5 AS x"))
    assert len(caught) == 2
    assert found == approx(odds(model.predict("SELECT NULL AS sent, NULL AS tags, 0.5 AS x")))


def test_without_a_type_they_are_left_out(db, rows):
    with pytest.warns(sqlbayes.DataWarning, match="the type '(time|set)'"):
        assert db.fit("t", "y").features == {"x": "gaussian"}
