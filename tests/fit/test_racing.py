"""`kind="auto"`: what competes, how it is judged, and what is inferred for it."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import sqlbayes
from sqlbayes.fit import trials

# Options that leave only the counted kinds, which are quick: for numbers, and for levels or words.
COUNTED, SMOOTHED = {"unbiased": True, "calibrate": False}, {"smoothing": 0.5, "calibrate": False}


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


def test_the_winner_is_fitted_on_all_rows(db, con):
    rows = clouds(stretch=5)
    model = db.fit(rows, "y", kind="auto", name="m", **COUNTED)
    assert model.kind == "qda"
    pd.testing.assert_frame_equal(model.parameters(), db.fit(rows, "y", kind="qda", **COUNTED).parameters())
    assert list(race(con)) == ["qda", "naive_bayes", "lda"]
    assert race(con)["qda"][1] == "chosen: the least on 300 held-out rows"
    assert "held-out rows" in str(db.model("m"))


@pytest.mark.filterwarnings("ignore:The model is overconfident")
@pytest.mark.parametrize("weight", [None, "w"])
def test_a_small_table_is_judged_as_by_cross_validation(db, con, weight):
    rows = clouds(200).assign(w=np.arange(200) % 7)
    db.fit(rows, "y", kind="auto", name="m", weight=weight, **COUNTED)
    for kind, (loss, _) in race(con).items():
        assert loss == approx(db.cross_validate(rows, "y", kind=kind, weight=weight, **COUNTED).metrics["log_loss"])


@pytest.mark.slow
def test_every_kind_competes_and_a_zigzag_needs_the_scorecard(db, con):
    random = np.random.default_rng(0)
    x = random.uniform(0, 6, 900)
    rows = pd.DataFrame({"x": x, "y": random.random(900) < np.where(x // 1 % 2, 0.9, 0.1)})
    assert db.fit(rows, "y", kind="auto", name="m").kind == "scorecard"
    counted = [kind + calibrated for kind in ("naive_bayes", "lda", "qda") for calibrated in ("", ", calibrate=True")]
    assert set(race(con)) == {"scorecard", "logistic", *counted}


@pytest.mark.parametrize(("options", "kind"), [({"l2": 3}, "logistic"), ({"pairs": 0}, "scorecard")])
def test_an_option_of_one_kind_settles_the_race(db, con, options, kind):
    db.fit(clouds(), "y", kind="auto", name="m", **options)
    assert race(con) == {kind: (None, "chosen: no other kind takes these options")}


def test_segments_are_raced_as_segments(db, con):
    rows = clouds().assign(region=["north", "north", "south", "south"] * 75)
    rows.loc[rows.region == "south", "y"] = 1 - rows.y
    db.fit(rows, "y", kind="auto", by="region", name="m")
    assert set(race(con)) == {"naive_bayes", "lda", "qda"}
    assert race(con)["lda"][0] < 0.9 * math.log(2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"l2": 2, "pairs": 0}, "No kind takes l2 and pairs together"),
        ({"by": "z", "pairs": 0}, "No kind takes pairs and by together"),
        ({"by": "z", "calibrate": True}, "by cannot be used with calibrate"),
        ({"positive": 7}, "positive"),
        ({"weight": "x"}, "is negative"),
    ],
)
def test_bad_input_is_refused_before_the_race(db, options, message):
    with pytest.raises(sqlbayes.Error, match=message):
        db.fit(clouds(), "y", kind="auto", name="m", **options)
    assert db.models().empty


def test_a_large_table_is_raced_on_a_sample(db, con, monkeypatch):
    monkeypatch.setattr(trials, "_SAMPLE", 1_000)
    rows = clouds(20_000, stretch=5).assign(ticket=np.arange(20_000) + 5)
    with pytest.warns(sqlbayes.DataWarning, match="Left out 'ticket'") as caught:
        model = db.fit(rows, "y", kind="auto", name="m", **COUNTED)
    assert len(caught) == 1
    assert (model.kind, db.models().rows[0]) == ("qda", 20_000)
    assert "of a sample of" in race(con)["qda"][1]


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
    assert db.fit(rows, "y", kind="auto", ngrams=1, l2=2).features == expected | {"city": "categorical"}
    del expected["tags"]
    assert db.fit(tmp_path / "rows.csv", "y", kind="auto", ngrams=1, l2=2, exclude=["city"]).features == expected


def test_a_time_whose_parts_are_there_already_is_left_out(db):
    rows = clouds(20).assign(**{"at": pd.Timestamp("2024-01-01"), "at.hour": 3.5})
    with pytest.warns(sqlbayes.DataWarning, match="Left out 'at'"):
        assert list(db.fit(rows, "y", kind="auto", l2=2).features) == ["x", "z", "at.hour"]


def test_phrases_are_tried_unless_ngrams_is_given(db, con):
    rows = pd.DataFrame(
        {"body": [f"{text} {i}" for i in range(30) for text in ("good not bad", "bad not good")], "y": [1, 0] * 30}
    )
    model = db.fit(rows, "y", kind="auto", name="m", **SMOOTHED)
    assert list(race(con)) == ["naive_bayes, ngrams=2", "naive_bayes"]
    assert model.evaluate(rows).metrics["accuracy"] == 1
    db.fit(rows, "y", kind="auto", name="m", replace=True, ngrams=1, **SMOOTHED)
    assert list(race(con)) == ["naive_bayes"]


@pytest.mark.filterwarnings("ignore::sqlbayes.DataWarning")
@pytest.mark.parametrize("labels", ["ab", "aab", "aabbc", "a" * 30 + "b", "ab" * 10 + "c"])
def test_tiny_tables_rare_classes_and_useless_columns(db, labels):
    n = np.arange(len(labels))
    rows = pd.DataFrame({"x": n % 2 + n / 50, "same": 1.5, "none": None, "name": [f"n{i}" for i in n], "y": [*labels]})
    model = db.fit(rows, "y", kind="auto", **SMOOTHED if len(labels) > 3 else {})
    assert list(model.classes) == sorted(set(labels))
    assert model.predict(rows).df().filter(like="p_").sum(axis=1).to_numpy() == approx(1)


def test_a_lone_row_of_a_class_is_not_held_against_the_candidates(db, con):
    rows = pd.DataFrame({"c": [*"uv" * 20, "w"], "y": [*"ab" * 20, "c"]})
    db.fit(rows, "y", kind="auto", name="m", **SMOOTHED)
    loss, note = race(con)["naive_bayes"]
    assert loss < 0.1 and "on 40 held-out rows" in note


def test_a_refit_rebuilds_the_views(db, con):
    con.from_df(clouds(stretch=5)).create("t")
    db.fit("t", "y", features=["x"], name="m").predict("t").to_view("v")
    model = db.fit("t", "y", kind="auto", name="m", replace=True, **COUNTED)
    pd.testing.assert_frame_equal(con.sql("FROM v").df(), model.predict("t").df(), check_dtype=False)


def test_cross_validation_races_within_each_fold(db):
    rows = clouds(120, stretch=5).assign(month=np.arange(120) // 40)
    found = db.cross_validate(rows, "y", kind="auto", folds="month", forward=True, **COUNTED).predictions.df()
    steps = (
        db.fit(rows[rows.month < m], "y", kind="auto", exclude=["month"], **COUNTED).predict(rows[rows.month == m])
        for m in (1, 2)
    )
    assert list(found.log_odds) == approx([odds for step in steps for odds in step.df().log_odds])
    assert set(db.compare(rows, "y", kinds=["auto", "lda"], folds=2, **COUNTED).kind) == {"auto", "lda"}
