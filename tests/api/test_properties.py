"""What must hold of any table."""

import duckdb
import numpy as np
import pandas as pd
import pytest
import textbook
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from textbook import EDGES, OPTIONS, TYPES, may_leave_out_rows, predicted, random_table

import sqlbayes

quick = settings(max_examples=8, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 10**6)
kinds = st.sampled_from(["naive_bayes", "lda", "qda"])
TRAPS = ["'", '"', "a;--", "\\", "%s", "{0}", "${x}", "a\nb", " a", "NULL", "*", "level", "_top", "source", "__x", "é"]
awkward = st.one_of(
    st.sampled_from(TRAPS), st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=6)
)


def distinct(size):
    return st.lists(awkward, min_size=size, max_size=size, unique_by=str.lower)


@pytest.mark.filterwarnings("ignore:About .* were not seen in training.* It holds 'unseen'")
@pytest.mark.slow
@settings(quick, max_examples=20)
@given(seeds, distinct(3), distinct(4), distinct(len(TYPES) + 1))
def test_awkward_names_and_values_give_the_textbook_answer(seed, classes, levels, names):
    train, fresh = (
        random_table(seed, 60, classes, levels),
        random_table(seed + 1, 12, classes, [*levels[:3], "unseen"]),
    )
    renamed = dict(zip(train.columns, names, strict=True))
    types = {renamed[name]: kind for name, kind in TYPES.items()}
    with duckdb.connect() as con, sqlbayes.connect(con) as db:
        model = db.fit(
            train.rename(columns=renamed), renamed["y"], types=types, bins={renamed["size"]: EDGES}, name="m"
        )
        result = db.model("m").predict(fresh.rename(columns=renamed), keep=[])
        found, live = result.df(), con.execute(result.sql).df()
    expected = textbook.probabilities(train, fresh)
    assert model.classes == sorted(classes)
    assert found.iloc[:, 3:].to_numpy() == approx(expected, abs=1e-10)
    assert live.iloc[:, 3:].to_numpy() == approx(expected, abs=1e-10)


@pytest.mark.slow
@may_leave_out_rows
@quick
@given(seeds, kinds, st.lists(st.floats(), min_size=6, max_size=6))
def test_any_numbers_give_probabilities_and_lose_no_row(seed, kind, wild):
    train = random_table(seed)
    fresh = train[:6].assign(u=wild, v=wild[::-1], events=wild, size=wild, m1=wild)
    with sqlbayes.connect() as db:
        p = predicted(db.fit(train, "y", kind=kind, **OPTIONS), fresh)
    assert p.shape == (6, 3) and (p >= 0).all()
    assert p.sum(axis=1) == approx(1)


@pytest.mark.slow
@may_leave_out_rows
@quick
@given(seeds, kinds, st.sampled_from([1e-60, 1e-9, 1e9, 1e60]))
def test_order_and_units_change_nothing(seed, kind, unit):
    train = random_table(seed)
    scaled = train.assign(u=train.u * unit, v=(train.v + 1e5) * 7)
    shuffled = scaled.sample(frac=1, random_state=seed).iloc[:, ::-1]
    with sqlbayes.connect() as db:
        expected = predicted(db.fit(train, "y", kind=kind, **OPTIONS), train)
        assert predicted(db.fit(shuffled, "y", kind=kind, **OPTIONS), scaled) == approx(expected, abs=1e-8)


@pytest.mark.slow
@may_leave_out_rows
@quick
@given(seeds, kinds, st.integers(40, 110))
def test_any_split_adds_up_to_one_fit_and_forget_undoes_update(seed, kind, cut):
    rows = random_table(seed, 150).sample(frac=1, random_state=seed).assign(w=np.arange(150) % 4 / 2)
    early, late = rows[:cut], rows[cut:]
    options = {"kind": kind, "weight": "w", "vocabulary": 6, **OPTIONS}
    if kind != "naive_bayes":
        options["shrinkage"] = 0.1
    with sqlbayes.connect() as db:
        whole, first = (predicted(db.fit(part, "y", **options), rows) for part in (rows, early))
        model = db.fit(early, "y", name="m", **options)
        merged = db.merge([model, db.fit(late.iloc[:, ::-1], "y", **options)])
        assert predicted(merged, rows) == approx(whole, abs=1e-9)
        model.update(late)
        assert predicted(db.model("m"), rows) == approx(whole, abs=1e-9)
        assert predicted(db.model("m").forget(late), rows) == approx(first, abs=1e-9)


@pytest.mark.slow
@may_leave_out_rows
@quick
@given(seeds, kinds, st.sampled_from([None, 0, 3]), st.booleans())
def test_evidence_sums_to_the_log_odds(seed, kind, top, two):
    rows = random_table(seed, classes=("a", "b") if two else ("a", "b", "c"))
    with sqlbayes.connect() as db:
        model = db.fit(rows, "y", kind=kind, **OPTIONS)
        scored = model.predict(rows, scores=True).df()
        usual = model.explain(rows, top=top).df().groupby("row").evidence.sum()
        chosen = model.explain(rows, for_class="a", against_class="b").df().groupby("row").evidence.sum()
    assert usual.to_numpy() == approx(scored.log_odds.to_numpy(), abs=1e-8)
    assert chosen.to_numpy() == approx((scored.score_a - scored.score_b).to_numpy(), abs=1e-8)


@pytest.mark.slow
@may_leave_out_rows
@pytest.mark.parametrize("kind", ["naive_bayes", "lda", "qda"])
def test_a_weight_is_a_repeated_row(db, kind):
    rows = random_table(3).assign(w=np.arange(80) % 4)
    repeated = rows.loc[rows.index.repeat(rows.w)].drop(columns="w")
    options = {"kind": kind, "types": TYPES, "bins": 4, "unbiased": True}
    weighted, plain = db.fit(rows, "y", weight="w", **options), db.fit(repeated, "y", **options)
    assert predicted(weighted, rows) == approx(predicted(plain, rows), abs=1e-10)
    assert weighted.evaluate(rows).metrics == approx(plain.evaluate(repeated).metrics)
    pd.testing.assert_frame_equal(weighted.drift(rows), plain.drift(repeated))
