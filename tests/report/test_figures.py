"""The numbers behind the charts, against arithmetic and pandas."""

import math

import numpy as np
import pandas as pd
import pytest

import sqlbayes
from sqlbayes.report import distributions, headline, page, regions, tables


@pytest.fixture
def data_of(monkeypatch, tmp_path):
    """What `Model.report` gathers for the page, which is not drawn."""

    def gather(model, source, **options):
        gathered = []
        monkeypatch.setattr(page, "render", lambda data: gathered.append(data) or "")
        model.report(source, tmp_path / "report.html", **options)
        return gathered[0]

    return gather


def decided(data):
    """The coordinates of the grid's points, and the action at each."""
    found = regions.regions(data)
    sides = (np.linspace(*scale.edges[[0, -1]], len(found.chosen)) for scale in (found.x, found.y))
    return *np.meshgrid(*sides), np.array(found.actions)[found.chosen]


@pytest.mark.parametrize("kind", ["naive_bayes", "lda", "qda"])
def test_the_reject_band_lies_where_the_odds_are_under_four_to_one(db, data_of, mirrored, kind):
    x, y, actions = decided(data_of(db.fit(mirrored, "label", kind=kind), mirrored, reject_cost=0.2))
    expected = np.where(abs(2 * x + y) < math.log(4), "reject", np.where(2 * x + y > 0, "b", "a"))
    assert (actions == expected).all()


def test_a_multiplier_is_held_at_its_mean(db, data_of, mirrored):
    costs = pd.DataFrame(
        [("act", "*", 1, None), ("wait", "a", 0, None), ("wait", "b", 1, "amount")],
        columns=["action", "actual", "cost", "times"],
    )
    data = data_of(db.fit(mirrored, "label"), mirrored.assign(amount=[1, 7] * 4), costs=costs)
    x, y, actions = decided(data)
    assert ((actions == "act") == (2 * x + y > math.log(1 / 3))).all()  # 1 < 4 · P(b)
    assert tables.costs(data).rows == [["act", "1", "1"], ["wait", "0", "1 × amount"]]


def test_distributions_are_the_weighted_rows_of_each_class(db, data_of):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "y": random.integers(0, 2, 300) == 1,
            "x": np.where(random.random(300) < 0.1, np.nan, random.random(300)),
            "c": random.choice(["u", "v", None], 300),
            "w": random.integers(0, 4, 300),
        }
    )
    with pytest.warns(sqlbayes.DataWarning, match="not seen in training.*'new'"):
        data = data_of(db.fit(rows, "y", weight="w"), rows.replace({"c": {"v": "new"}}))
    x, c = distributions.distributions(data, data.fitted.spec.features, bins=7)
    assert c.levels == ["u", "(other)", "(missing)"]
    for place, (_, own) in enumerate(rows.groupby("y")):
        assert list(x.rows[place]) == list(np.histogram(own.x, x.edges, weights=own.w)[0])
        assert list(c.rows[place]) == list(own.groupby("c", dropna=False).w.sum())


def test_an_outlier_does_not_flatten_a_histogram(db, data_of):
    rows = pd.DataFrame({"y": ["a", "b"] * 50, "x": np.linspace(0, 1, 100)})
    data = data_of(db.fit(rows, "y"), rows.replace({"x": {1.0: 1e300}}))
    (x,) = distributions.distributions(data, data.fitted.spec.features, bins=10)
    assert x.edges[-1] < 3 and x.rows.sum() == 100 and x.rows[1, -1] == 1


def test_words_by_their_log_odds(db, data_of):
    rows = pd.DataFrame({"y": ["ham", "spam"], "body": ["see you now", "win win now"]})
    data = data_of(db.fit(rows, "y", types={"body": "text"}), rows)
    ham, spam = tables.strongest(data, data.fitted.spec.features[0]).values()
    assert ham == pytest.approx({"see": math.log(2), "you": math.log(2)})
    assert spam == pytest.approx({"win": math.log(3)})


@pytest.mark.parametrize(
    ("act", "wait", "verdict", "saved"),
    [
        # It acts where 2x + y > 0: on three of the four b, and one of the four a.
        ({"a": 4, "b": 0}, {"a": 0, "b": 4}, "saves 1 a row (95% interval: ", "8"),
        ({"a": 4, "b": -4}, {"a": 0, "b": 0}, "against choosing “act” every time", "8"),
        ({"a": 0, "b": 0}, {"a": 1, "b": 1}, "costs the same as choosing “act”", "0"),
    ],
)
def test_the_verdict(db, data_of, mirrored, act, wait, verdict, saved):
    data = data_of(db.fit(mirrored, "label"), mirrored, costs={"act": act, "wait": wait})
    assert verdict in headline.verdict(data)
    assert headline.cards(data)[0].figure == saved


def test_a_loss_is_called_one(db, data_of, mirrored):
    swapped = mirrored.assign(label=mirrored.label[::-1].to_numpy())
    with pytest.warns(sqlbayes.DataWarning, match="overconfident"):
        data = data_of(db.fit(mirrored, "label"), swapped, reject_cost=0.5)
    assert "loses 0.25 a row" in headline.verdict(data) and headline.cards(data)[0].title == "Lost"


def test_confusion_has_a_line_for_an_unseen_class(db, data_of, mirrored):
    rows = pd.concat([mirrored, pd.DataFrame({"label": ["c"], "x": [9.0], "y": [0.0]})])
    with pytest.warns(sqlbayes.DataWarning, match="never seen the class 'c'"):
        lines = tables.confusion(data_of(db.fit(mirrored, "label"), rows)).lines
    counts = {name: [cell.rows for cell in cells] for name, cells in lines}
    assert counts == {"a": [3, 1], "b": [1, 3], "(other)": [0, 1]}
