"""`kind="auto"`: what competes, how it is judged, and what is inferred for it."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import sqlbayes
from sqlbayes.fit import racing

BLEND_ONLY = {"smoothing": 0.5}


def race(con, name="m"):
    """By candidate, from the winner down: its log loss and its note."""
    lines = con.sql(f"SELECT level, value, text FROM {name} WHERE statistic = 'race' ORDER BY feature2::INT")
    return {name: (loss, note) for name, loss, note in lines.fetchall()}


def clouds(size=300, stretch=1.0):
    """Two classes that differ in their means, or in their spread. The columns are all but copies."""
    random = np.random.default_rng(0)
    y = np.arange(size) % 2
    x = random.normal(y * (stretch == 1), np.where(y, stretch, 1))
    return pd.DataFrame({"x": x, "z": x + random.normal(0, 0.1, size), "y": y})


@pytest.mark.slow
def test_the_winner_is_fitted_on_all_rows(db, con):
    rows = clouds(stretch=5)
    model = db.fit(rows, "y", kind="auto", name="m")
    standings = race(con)
    assert set(standings) == {"blend", "scorecard"} and model.kind == min(standings, key=standings.get)
    pd.testing.assert_frame_equal(model.parameters(), db.fit(rows, "y", kind=model.kind).parameters())
    assert standings[model.kind][1] == "chosen: the least on 300 held-out rows"
    assert "held-out rows" in str(db.model("m"))
    assert standings["blend"][0] == approx(db.cross_validate(rows, "y", kind="blend").metrics["log_loss"])


@pytest.mark.slow
def test_an_interaction_needs_the_scorecard(db):
    random = np.random.default_rng(0)
    a, b = random.choice(["u", "v"], (2, 3_000))
    rows = pd.DataFrame({"a": a, "b": b, "y": random.random(3_000) < np.where(a == b, 0.8, 0.2)})
    assert db.fit(rows, "y", kind="auto").kind == "scorecard"


@pytest.mark.parametrize(("options", "kind"), [(BLEND_ONLY, "blend"), ({"pairs": 0}, "scorecard")])
def test_an_option_of_one_kind_settles_the_race(db, con, options, kind):
    db.fit(clouds(), "y", kind="auto", name="m", **options)
    assert race(con) == {kind: (None, "chosen: no other kind takes these options")}


def test_only_the_blend_has_segments(db):
    rows = clouds().assign(region=["north", "north", "south", "south"] * 75)
    rows.loc[rows.region == "south", "y"] = 1 - rows.y
    model = db.fit(rows, "y", kind="auto", by="region")
    assert model.kind == "blend" and model.evaluate(rows).metrics["log_loss"] < 0.9 * math.log(2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"l2": 2}, "Neither the blend nor the scorecard takes l2"),
        ({"by": "z", "pairs": 0}, "takes pairs and by"),
        ({"positive": 7}, "positive"),
        ({"weight": "x", "frequencies": True}, "is negative"),
    ],
)
def test_bad_input_is_refused_before_the_race(db, options, message):
    with pytest.raises(sqlbayes.Error, match=message):
        db.fit(clouds(), "y", kind="auto", name="m", **options)
    assert db.models().empty


@pytest.mark.slow
def test_a_large_table_is_raced_on_a_sample(db, con, monkeypatch):
    monkeypatch.setattr(racing, "_SAMPLE", 1_000)
    rows = clouds(20_000, stretch=5).assign(ticket=np.arange(20_000) + 5)
    with pytest.warns(sqlbayes.DataWarning, match="Left out 'ticket'") as caught:
        model = db.fit(rows, "y", kind="auto", name="m")
    assert len(caught) == 1
    assert db.models().rows[0] == 20_000 and "of a sample" in race(con)[model.kind][1]


@pytest.mark.slow
def test_times_sets_and_short_texts_are_inferred(db, tmp_path):
    n = np.arange(120)
    at = pd.Timestamp("2024-01-01") + pd.to_timedelta(n * 7, "h")
    rows = pd.DataFrame(
        {
            "sent": at,
            "written": at.strftime("%Y-%m-%dT%H:%M:%SZ"),
            "tags": [["a", "b"][: i % 3] for i in n],
            "json": ['["a", "b"]', "[]"] * 60,
            "title": [f"{('red', 'blue')[i % 2]} item{i}" for i in n],
            "zh": [f"我要退款{chr(0x4E00 + i)}" for i in n],
            "city": ["New York", "San Jose", "Rio de Janeiro"] * 40,
            "y": n % 2,
        }
    )
    expected = {"sent": "time", "written": "time", "tags": "set", "json": "set", "title": "text", "zh": "text"}
    rows.drop(columns="tags").to_csv(tmp_path / "rows.csv", index=False)
    assert db.fit(rows, "y", kind="auto", pairs=0).features == expected | {"city": "categorical"}
    del expected["tags"]
    assert db.fit(tmp_path / "rows.csv", "y", kind="auto", pairs=0, exclude=["city"]).features == expected


def test_a_time_whose_parts_are_there_already_is_left_out(db):
    rows = clouds(20).assign(**{"at": pd.date_range("2024-01-01", periods=20), "at.hour": 3.5})
    with pytest.warns(sqlbayes.DataWarning, match="Left out 'at'"):
        assert list(db.fit(rows, "y", kind="auto", pairs=0).features) == ["x", "z", "at.hour"]


@pytest.mark.filterwarnings("ignore::sqlbayes.DataWarning")
@pytest.mark.parametrize("labels", ["ab", "aab", "aabbc", "a" * 30 + "b", "ab" * 10 + "c"])
def test_tiny_tables_rare_classes_and_useless_columns(db, labels):
    n = np.arange(len(labels))
    rows = pd.DataFrame({"x": n % 2 + n / 50, "same": 1.5, "none": None, "name": [f"n{i}" for i in n], "y": [*labels]})
    model = db.fit(rows, "y", kind="auto", **BLEND_ONLY if len(labels) > 3 else {})
    assert list(model.classes) == sorted(set(labels))
    assert model.predict(rows).df().filter(like="p_").sum(axis=1).to_numpy() == approx(1)


@pytest.mark.slow
def test_cross_validation_races_within_each_fold(db):
    rows = clouds(120, stretch=5).assign(month=np.arange(120) // 60)
    found = db.cross_validate(rows, "y", kind="auto", folds="month", forward=True).predictions.df()
    expected = db.fit(rows[rows.month == 0], "y", kind="auto", exclude=["month"]).predict(rows[rows.month == 1])
    assert list(found.log_odds) == approx(list(expected.df().log_odds))
