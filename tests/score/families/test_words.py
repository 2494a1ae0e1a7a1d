"""Phrases, and the words of scripts without spaces."""

import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

import sqlbayes
from sqlbayes.fit import specifying

TEXT = {"body": "text"}
TICKETS = pd.DataFrame({"body": ["我要退款 now", "无法登录，急", "退款 请"], "y": ["bill", "tech", "bill"]})


def by_the_rule(text):
    runs = re.findall("[一-鿿ぁ-ゖ]+|[a-z0-9]+", text.lower())
    return [w for run in runs for w in ([run] if run.isascii() else [run[i : i + 2] for i in range(len(run) - 1 or 1)])]


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    pieces = ["not ", "Good ", "bad", ", ", "<", ">", " 7 ", "退", "款", "は", "。"]
    texts = ["".join(random.choice(pieces, n)) for n in random.integers(0, 9, 60)]
    return pd.DataFrame({"body": texts, "y": np.arange(60) % 2})


@pytest.fixture
def released(db, monkeypatch):
    """Fits as the release did in which a run of letters was a word in every script."""

    def fit(rows, **options):
        specify = specifying.specify
        with monkeypatch.context() as patch:
            patch.setattr(specifying, "specify", lambda *given: replace(specify(*given), word_rule=1))
            return db.fit(rows, "y", types=TEXT, **options)

    return fit


def words(model):
    return set(model.parameters().level.dropna())


@pytest.mark.parametrize(
    ("options", "peer"),
    [
        ({"types": TEXT, "ngrams": 1}, MultinomialNB()),
        ({"types": TEXT, "ngrams": 3}, MultinomialNB()),
        ({"types": {"body": "word_presence"}, "ngrams": 2}, BernoulliNB()),
        ({"types": TEXT, "ngrams": 2, "kind": "logistic"}, LogisticRegression(tol=1e-10)),
    ],
)
def test_against_scikit_learn(db, con, rows, options, peer):
    x = CountVectorizer(tokenizer=by_the_rule, token_pattern=None, ngram_range=(1, options["ngrams"])).fit(rows.body)
    expected = peer.fit(x.transform(rows.body), rows.y).predict_proba(x.transform(rows.body))[:, 1]
    con.from_df(rows).create("t")
    model = db.fit(rows, "y", name="m", **options)
    assert list(model.predict(rows).df().p_1) == approx(expected, abs=1e-5)
    assert sorted(con.sql("FROM m_predict('t')").df().p_1) == approx(sorted(expected), abs=1e-5)
    evidence = model.explain(rows).df().groupby("row").evidence.sum()
    assert list(1 / (1 + np.exp(-evidence))) == approx(expected, abs=1e-5)
    assert model.drift(rows).psi[0] == approx(0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("iPhone15を買った", {"iphone15", "を買", "買っ", "った"}),
        ("コーヒー・茶", {"コー", "ーヒ", "ヒー", "茶"}),
        ("ไม่ดี", {"ไม", "ม่", "่ด", "ดี"}),
        ("ລາວ ខ្មែ မြန", {"ລາ", "າວ", "ខ្", "្ម", "មែ", "မြ", "ြန"}),
        ("𠮷野家", {"𠮷野", "野家"}),
        ("환불해 주세요", {"환불해", "주세요"}),
    ],
)
def test_the_words_of_a_script(db, text, expected):
    assert words(db.fit(pd.DataFrame({"body": text, "y": [0, 1]}), "y", types=TEXT)) == expected


@pytest.mark.slow
def test_phrases_add_up(db, rows):
    whole, first, second = (db.fit(part, "y", types=TEXT, ngrams=2) for part in (rows, rows[:30], rows[30:]))
    expected, earlier = whole.parameters(), first.parameters()
    pd.testing.assert_frame_equal(db.merge([first, second]).parameters(), expected)
    pd.testing.assert_frame_equal(first.update(rows[30:]).parameters(), expected)
    pd.testing.assert_frame_equal(whole.forget(rows[30:]).parameters(), earlier)
    with pytest.raises(sqlbayes.Error, match=r"differ in.*ngrams"):
        db.merge([second, db.fit(rows, "y", types=TEXT)])


def test_a_scorecard_learns_a_phrase(db):
    rows = pd.DataFrame({"body": ["good not bad", "bad not good"] * 40, "y": [1, 0] * 40})
    assert db.fit(rows, "y", kind="scorecard", types=TEXT, ngrams=2).evaluate(rows).metrics["log_loss"] < 0.1


def test_a_stored_model_keeps_its_rule(db, released):
    released(TICKETS[:2], name="old")
    assert words(db.model("old").update(TICKETS[2:])) == {"我要退款", "now", "无法登录", "急", "退款", "请"}
    assert "我要退款" in set(db.copy("old", "twin").explain(TICKETS).df().value)


@pytest.mark.slow
def test_a_view_follows_the_rule_and_the_phrases_of_a_refit(db, con, released):
    con.from_df(TICKETS).create("t")
    released(TICKETS, name="m").predict("t").to_view("v")
    for refit in (
        lambda **named: db.fit(TICKETS, "y", types=TEXT, ngrams=2, **named),
        lambda **n: released(TICKETS, **n),
    ):
        expected = refit(name="m", replace=True).predict("t").df().log_odds
        assert sorted(con.sql("FROM v").df().log_odds) == approx(sorted(expected))


def test_the_rules_merge_only_where_they_agree(db, released):
    plain = pd.DataFrame({"body": ["refund now", "no login"], "y": ["bill", "tech"]})
    merged = db.merge([released(plain), db.fit(plain, "y", types=TEXT)])
    assert "我要" in words(merged.update(TICKETS))
    with pytest.raises(sqlbayes.Error, match="rule for words"):
        db.merge([released(TICKETS), db.fit(plain, "y", types=TEXT)])


def test_ngrams_without_a_text_is_named(db, weather):
    with pytest.warns(sqlbayes.DataWarning, match="ngrams has no effect"):
        db.fit(weather, "y", ngrams=2)


def test_on_sqlite_the_work_grows_in_step_with_the_texts_and_their_words(db, con):
    """A join in the wrong order would split each text again for every word of the model."""

    def instructions(size):
        rows = pd.DataFrame({"body": [f"w{i} v{i} same" for i in range(size)], "y": ["a", "b"] * (size // 2)})
        model, counted = db.fit(rows, "y", types={"body": "text"}, name="m", replace=True), []
        with closing(sqlite3.connect(":memory:")) as there:
            rows.to_sql("texts", there, index=False)
            con.table("m").df().to_sql("stored", there, index=False)
            there.set_progress_handler(lambda: counted.append(1), 100)
            there.execute(model.export("texts", dialect="sqlite", model_table="stored")).fetchall()
        return len(counted)

    assert instructions(40) < 6 * instructions(10)
