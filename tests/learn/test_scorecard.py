"""The scorecard on simulated rows, whose true probabilities are known, and beside gradient boosting."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

import sqlbayes


def simulated(log_odds, rows=4_000, seed=0, columns="abc"):
    """Rows of uniform columns with a label, and each one's true probability."""
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.uniform(-1, 1, (rows, len(columns))), columns=list(columns))
    truth = 1 / (1 + np.exp(-log_odds(x)))
    return x.assign(y=random.random(rows) < truth), truth


def excess_loss(db, log_odds, widen=lambda rows: rows, **options):
    """How much the held-out log loss is above that of the true probabilities."""
    (train, _), (test, truth) = simulated(log_odds), simulated(log_odds, seed=1)
    model = db.fit(widen(train), "y", kind="scorecard", **options)
    return log_loss(test.y, model.predict(widen(test)).df().p_true) - log_loss(test.y, truth)


def test_it_learns_curves_and_steps(db):
    assert excess_loss(db, lambda x: 2 * np.sin(4 * x.a) + 2 * (x.b > 0.3) - 1) < 0.015


@pytest.mark.slow
def test_copies_of_a_column_are_not_counted_twice(db):
    assert excess_loss(db, lambda x: 2 * x.a, lambda rows: rows.assign(d=rows.a, e=-rows.a, f=rows.a**3)) < 0.01


@pytest.mark.slow
def test_pairs_learn_what_no_column_shows_alone(db):
    def saddle(x):
        return 5 * x.a * x.b

    assert excess_loss(db, saddle) < 0.025
    assert excess_loss(db, saddle, pairs=0) > 0.1


def test_pairs_is_the_most_there_may_be(db):
    rows, _ = simulated(lambda x: 6 * x.a * x.b + 3 * x.b * x.c)
    terms = db.fit(rows, "y", kind="scorecard", pairs=1).explain(rows[:1]).df().term
    assert list(terms) == ["(prior)", "a", "b", "c", "a × b"]


def test_a_view_and_the_macro_keep_a_columns_table_apart_from_its_pairs():
    rows, _ = simulated(lambda x: 5 * x.a * x.b + x.a + x.b, rows=1_000, columns="ab")
    connection = duckdb.connect()
    connection.from_df(rows).create("points")
    model = sqlbayes.connect(connection).fit("points", "y", kind="scorecard", name="saddle")
    model.predict("points").to_view("scored")
    expected = model.predict(rows).df().sort_values("a").log_odds
    for source in ("scored", "saddle_predict('points')"):
        assert list(connection.sql(f"FROM {source} ORDER BY a").df().log_odds) == approx(list(expected))


def test_a_column_of_rare_levels_cannot_remember_the_labels(db):
    random = np.random.default_rng(2)

    def with_noise(rows):
        return rows.assign(code=[f"c{n}" for n in random.integers(2_000, size=len(rows))])

    assert excess_loss(db, lambda x: 2 * x.a, with_noise) < 0.01


@pytest.mark.slow
def test_many_columns_of_noise_do_little_harm(db):
    random = np.random.default_rng(2)

    def with_noise(rows):
        return rows.join(pd.DataFrame(random.integers(8, size=(len(rows), 60))).add_prefix("noise"))

    assert excess_loss(db, lambda x: 2 * x.a, with_noise) < 0.01


@pytest.mark.parametrize("weight", [2**-10, 2**10])
def test_survey_weights_of_one_size_change_nothing(db, weight):
    rows, _ = simulated(lambda x: x.a, rows=500, columns="a")
    with pytest.warns(sqlbayes.DataWarning, match="survey weights.*effective sample of 500"):
        model = db.fit(rows.assign(w=weight), "y", kind="scorecard", weight="w", positive=True)
    expected = db.fit(rows, "y", kind="scorecard").predict(rows).df().log_odds
    assert list(model.predict(rows).df().log_odds) == approx(list(expected), abs=1e-6)
    assert model.points()["rows"].sum() == approx(500 * weight)


@pytest.mark.slow
def test_weights_from_a_sample_suit_the_whole_table_and_its_rare_class(db):
    rows, truth = simulated(lambda x: 2 * x.a * x.b + x.a - 4, rows=220_000, columns="ab")
    found = db.fit(rows, "y", kind="scorecard").predict(rows).df().p_true
    assert found.mean() == approx(rows.y.mean(), rel=0.01)
    assert np.abs(found - truth).mean() < 0.1 * truth.mean()


def test_a_clean_threshold_is_found_exactly(db):
    rows = pd.DataFrame({"x": np.arange(5_000) / 10})
    rows["y"] = rows.x >= 123.4
    assert db.fit(rows, "y", kind="scorecard").predict(rows).df().p_true.to_numpy() == approx(1.0 * rows.y, abs=1e-4)


def test_null_is_a_bin_of_its_own_and_no_level_can_pass_for_it(db):
    rows = pd.DataFrame({"x": ["(missing)", "(missing)", None, None], "y": [0, 1, 0, 1], "n": [900, 100, 200, 800]})
    model = db.fit(rows, "y", kind="scorecard", weight="n")
    assert list(model.predict(rows).df().p_1) == approx([0.1, 0.1, 0.8, 0.8], abs=0.01)


@pytest.mark.slow
def test_text_joins_the_other_columns(db, messages):
    train, test = messages[:400], messages[400:]
    model = db.fit(train.assign(hour=np.arange(400) % 24), "spam", kind="scorecard")
    bayes = db.fit(train, "spam").evaluate(test).metrics["log_loss"]  # The words were drawn by its own model.
    assert model.evaluate(test.assign(hour=3)).metrics["log_loss"] < 1.25 * bayes


@pytest.mark.slow
@pytest.mark.parametrize("load", [datasets.load_breast_cancer, datasets.load_iris])
def test_it_keeps_up_with_gradient_boosting(db, load):
    x, y = load(return_X_y=True, as_frame=True)
    boosted = HistGradientBoostingClassifier(early_stopping=True, random_state=0).fit(x[::2], y[::2])
    found = db.fit(x.assign(y=y)[::2], "y", kind="scorecard").evaluate(x.assign(y=y)[1::2]).metrics["log_loss"]
    assert found < 1.05 * log_loss(y[1::2], boosted.predict_proba(x[1::2]))


class TestPoints:
    @staticmethod
    def line(card, feature, value):
        """The points of a value, as a clerk would look them up."""
        own = card[card.feature == feature].set_index("bin").points
        if pd.isna(value):
            return own["(missing)"]
        if feature not in ("age", "income"):
            return own[str(value).lower()]
        return next(p for name, p in own.items() if value < float(name[1:-1].split(", ")[1]))

    @pytest.mark.parametrize(("positive", "calibrate"), [("bad", False), ("good", False), ("bad", True)])
    def test_they_add_up_to_the_scaled_odds(self, db, loans, positive, calibrate):
        model = db.fit(loans, "status", kind="scorecard", positive=positive, pairs=0, calibrate=calibrate)
        card, some = model.points(base=500, odds=20, double=40), loans[:40]
        totals = [sum(self.line(card, name, row[name]) for name in model.features) for _, row in some.iterrows()]
        p = model.predict(some).df()[f"p_{positive}"]
        assert totals == approx(list(500 + 40 * np.log2((1 - p) / p / 20)))

    def test_woe_and_information_value_are_the_textbooks(self, db):
        rows = pd.DataFrame({"home": ["own"] * 2 + ["rent"] * 2, "y": ["good", "bad"] * 2, "n": [600, 50, 200, 150]})
        model = db.fit(rows, "y", kind="scorecard", positive="bad", weight="n")
        card = model.points()
        assert card[["bin", "rows"]].to_numpy().tolist() == [["own", 650], ["rent", 350]]
        assert list(card.woe) == approx([np.log(0.75 / 0.25), np.log(0.25 / 0.75)])
        assert f"{2 * 0.5 * np.log(3):.3f}" in repr(model)

    def test_given_edges_are_the_bins(self, db, loans):
        card = db.fit(loans, "status", kind="scorecard", positive="bad", bins={"age": [30, 50]}).points()
        assert list(card[card.feature == "age"].bin) == ["(-inf, 30)", "[30, 50)", "[50, inf)"]

    def test_every_table_holds_every_row(self, db):
        rows, _ = simulated(lambda x: 5 * x.a * x.b, columns="ab")
        card = db.fit(rows, "y", kind="scorecard", positive=True).points()
        assert card.groupby("feature").rows.sum().to_dict() == {"a": 4_000, "b": 4_000, "a × b": 4_000}

    @pytest.mark.parametrize(
        ("options", "scale", "message"),
        [
            ({"kind": "scorecard"}, {}, "positive"),
            ({"kind": "naive_bayes", "positive": "bad"}, {}, "kind='scorecard'"),
            ({"kind": "scorecard", "positive": "bad"}, {"odds": 0}, "odds must be greater than 0"),
            ({"kind": "scorecard", "positive": "bad"}, {"double": "x"}, "double must be a finite number"),
        ],
    )
    def test_mistakes(self, db, loans, options, scale, message):
        with pytest.raises(sqlbayes.Error, match=message):
            db.fit(loans, "status", features=["region"], **options).points(**scale)
