"""The drift of each feature from the training rows."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from textbook import OPTIONS, random_table


def test_drift_by_hand(db, weather):
    before, after = np.array([3, 3, 1]) / 7, np.array([1, 1, 2]) / 4
    found = db.fit(weather, "y").drift("SELECT unnest(['sun', 'rain', 'fog', 'fog']) AS sky")
    assert found.iloc[0].tolist() == ["sky", approx(((after - before) * np.log(after / before)).sum()), "major"]


def test_drift_finds_each_kind_of_change(db):
    model, later = db.fit(random_table(0, 12_000), "y", **OPTIONS), random_table(1, 2000)
    assert model.drift(later).psi.max() < 0.05
    changes = {"u": later.u + 2, "events": later.events * 3, "size": 0.0, "note": "ant", "flag": None, "v": np.nan}
    found = model.drift(later.assign(**changes))
    assert set(found[found.psi > 0.25].feature) == set(changes)


@pytest.mark.slow
def test_drift_follows_updates_and_merges(db):
    low, high = (random_table(seed, 3000, gaps=0)[["y", "u"]] for seed in (0, 1))
    high = high.assign(u=high.u + 2)
    both = pd.concat([low, high])
    assert db.fit(low, "y").drift(both).psi.item() > 0.25
    assert db.merge([db.fit(low, "y"), db.fit(high, "y")]).drift(both).psi.item() < 0.05
    updated = db.fit(low, "y").update(high)
    assert updated.drift(both).psi.item() < 0.01
    assert updated.forget(high).drift(low).psi.item() < 0.01


def test_the_sample_of_a_large_table_is_fair_to_sorted_and_periodic_columns(db, con):
    con.execute("CREATE TABLE t AS SELECT i % 2 AS y, i / 7 AS rising, i % 200 / 7 AS wave FROM range(600000) AS r(i)")
    assert db.fit("t", "y").drift("t").psi.max() < 0.02


def psi(before, after):
    before, after = (np.maximum(np.divide(rows, np.sum(rows)), 1e-4) for rows in (before, after))
    return ((after - before) * np.log(after / before)).sum()


def test_against_reference_rows_by_hand(db, weather):
    """Each sky has a score of its own, so the score moves as the sky does."""
    then, now = (pd.DataFrame({"sky": np.repeat(["sun", "rain", "fog"], rows)}) for rows in ([5, 3, 2], [1, 1, 8]))
    found = db.fit(weather, "y").drift(now, against=then).set_index("feature").psi
    assert found.to_dict() == approx(dict.fromkeys(["sky", "(score)"], psi([5, 3, 2], [1, 1, 8])))


def test_numbers_and_scores_are_counted_in_the_deciles_of_the_reference_rows(db):
    train, then, now = (random_table(seed, 500, ("a", "b"), gaps=0)[["y", "u", "v"]] for seed in range(3))
    model, now = db.fit(train, "y"), now.assign(u=now.u + 1)
    found = model.drift(now, against=then).set_index("feature").psi
    for feature, column in {"u": "u", "(score)": "log_odds"}.items():
        before, after = (model.predict(rows).df()[column] for rows in (then, now))
        edges = np.sort(before)[50::50]
        assert found[feature] == approx(psi([50] * 10, np.bincount(np.digitize(after, edges), minlength=10)))


def test_of_many_classes_the_score_shifts_with_the_prediction(db):
    rows = pd.DataFrame({"y": list("abc") * 4, "x": list("uvw") * 4})
    found = db.fit(rows, "y").drift(rows.assign(x="u"), against=rows).set_index("feature").psi
    assert found["(score)"] == approx(psi([1, 1, 1], [1, 0, 0]))


@pytest.mark.parametrize("against", [False, True])
def test_times_sets_and_phrases_in_a_model_with_segments(db, against):
    sent, tags = pd.to_datetime(["2024-01-01 09:00", "2024-01-01 17:00"] * 4), [["c++"], ["c", "c++"]] * 4
    rows = pd.DataFrame({"y": list("ab") * 4, "shop": list("ppqq") * 2, "sent": sent, "tags": tags, "body": "so good"})
    model = db.fit(rows, "y", by="shop", types={"sent": "time", "tags": "set", "body": "text"}, ngrams=2)
    later = rows[::2].assign(body="good so")
    found = model.drift(later, against=rows if against else None).set_index("feature").psi
    expected = {"sent.hour": psi([1, 1], [1, 0]), "tags": psi([2, 1], [1, 0]), "body": psi([1, 1, 1, 0], [1, 1, 0, 1])}
    assert found[list(expected)].to_dict() == approx(expected) and found["sent.month"] == 0


@pytest.fixture(params=["python", "macro"])
def shift_of(request, db, con):
    """The verdict on the column x of some later rows, against the model or against the rows that it was fitted on."""
    if request.param == "macro":
        db.install()

    def shift(before, after, against=False, **options):
        for name, values in {"before": before, "after": after}.items():
            rows = pd.DataFrame({"x": values, "y": np.resize(["a", "b"], len(values))})  # noqa: F841
            con.execute(f"CREATE OR REPLACE TABLE {name} AS FROM rows")
        model, reference = db.fit("before", "y", name="m", replace=True, **options), "before" if against else None
        if request.param == "python":
            return model.drift("after", against=reference).set_index("feature")["shift"]["x"]
        return con.execute("FROM bayes_drift('m', 'after', against := ?) WHERE feature = 'x'", [reference]).df()[
            "shift"
        ][0]

    return shift


SPREAD = np.random.default_rng(0).normal(size=400)


@pytest.mark.parametrize("against", [False, True])
@pytest.mark.parametrize(
    ("before", "value", "moved"),
    [
        (np.full(400, 5.0), 5, 500),
        (np.full(400, 5.0), 5, 4),
        (np.repeat([1.0, 2, 3, 4, 5], [100, 100, 100, 70, 30]), 5, 500),
        (np.minimum(SPREAD + 4.5, 5), 5, 6),
        (np.maximum(SPREAD, 0), 0, -1),
    ],
    ids=["constant", "constant down", "rare top value", "cap", "floor"],
)
def test_a_value_that_moves_past_the_outer_bins(shift_of, before, value, moved, against):
    assert shift_of(before, np.where(before == value, moved, before), against) == "major"


def test_the_top_count_moves(shift_of):
    counts = np.arange(400) % 6
    assert shift_of(counts, np.where(counts == 5, 500, counts), types={"x": "poisson"}) == "major"


def test_a_heavy_tail_and_a_few_outliers_are_no_drift(shift_of):
    before, after = np.random.default_rng(1).pareto(1, (2, 2000))
    assert shift_of(before, after) == "stable"
    assert shift_of(np.full(400, 0.1), np.append(np.full(396, 0.1), [500] * 4)) == "stable"


def test_a_level_in_another_case_or_with_spaces_is_no_drift(shift_of):
    before = np.resize(["red", "green", "blue"], 300)
    assert shift_of(before, np.resize(["RED", " green ", "blue"], 300)) == "stable"
    assert shift_of(before, np.resize(["pink", "green", "blue"], 300)) == "major"
