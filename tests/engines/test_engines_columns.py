"""Times, sets, phrases and scripts without spaces, and the race that infers them, on every engine and dialect."""

import json
import os

import numpy as np
import pandas as pd
import pytest
from engine_cases import assert_same
from engine_sites import arrow_of

import sqlbayes

pytestmark = pytest.mark.slow
OPTIONS = {"types": {"sent": "time", "day": "time", "tags": "set", "body": "text"}, "ngrams": 3, "exclude": ["id"]}
NATIVE = {
    "duckdb": "sent::TIMESTAMPTZ AS sent, day::DATE AS day, tags::JSON::VARCHAR[] AS tags",
    "postgres": "sent::TIMESTAMPTZ AS sent, day::DATE AS day, "
    "ARRAY(SELECT json_array_elements_text(tags::JSON)) AS tags",
    "spark": "CAST(sent AS TIMESTAMP) AS sent, CAST(day AS DATE) AS day, from_json(tags, 'ARRAY<STRING>') AS tags",
    "clickhouse": "parseDateTime64BestEffort(t.sent, 3, 'Asia/Tokyo') AS sent, toDate(t.day) AS day, "
    "JSONExtract(assumeNotNull(t.tags), 'Array(String)') AS tags",
}


def as_text(size=48):
    """Rows as an engine without such types would hold them."""
    random = np.random.default_rng(0)
    at = pd.Timestamp("2023-12-20") + pd.to_timedelta(random.integers(0, 40_000, size), "min")
    zones, tags = ["Z", "+05:30", "-08:00"], ["c++", "c", "C", 'it\'s "a, b"', "日本語"]
    pieces = ["not ", "Good ", "bad", ", ", "<", "退", "款", "は", "ดี", "𠮷"]

    def some(choices):
        return [[*map(str, random.choice(choices, n))] for n in random.integers(0, 6, size)]

    return {
        "id": list(range(size)),
        "y": ["a", "b"] * (size // 2),
        "sent": [None, *(f"{t:%Y-%m-%dT%H:%M:%S}{zones[i % 3]}" for i, t in enumerate(at[1:]))],
        "day": [*at[:-1].strftime("%Y-%m-%d"), None],
        "tags": list(map(json.dumps, some(tags))),
        "body": [None, *map("".join, some(pieces)[1:])],
    }


@pytest.fixture(scope="module")
def elsewhere():
    with sqlbayes.connect() as db:
        yield db


@pytest.fixture(scope="module")
def model(elsewhere):
    return elsewhere.fit(arrow_of(as_text()), "y", kind="naive_bayes", name="forms_model", **OPTIONS)


@pytest.fixture(scope="module")
def expected(model):
    return model.predict(arrow_of(as_text()), keep=["id"]).df()


@pytest.fixture(scope="module")
def native(site):
    rows = f"SELECT id, y, {NATIVE[site.dialect]}, body FROM {site.put('forms_text', as_text())} AS t"
    site.run(f"CREATE TABLE forms_native AS {rows}")
    yield "forms_native"
    site.run("DROP TABLE forms_native")


def test_an_engines_own_types(site, there, native, model, expected):
    found = there.fit(f"SELECT * FROM {native} WHERE id < 30", "y", name="forms_live", replace=True, **OPTIONS)
    found.predict(native, keep=["id"]).to_view("forms_view", replace=True)
    found.update(f"SELECT * FROM {native} WHERE id >= 30")
    assert_same(site.query("SELECT * FROM forms_view"), expected)
    site.run("DROP VIEW forms_view")
    assert found.drift(native).psi.max() < 1e-9
    if site.dialect != "spark":  # It is slow to plan these.
        assert_same(found.predict("forms_text", keep=["id"]).df(), expected)
        assert_same(site.query(model.export(native, dialect=site.dialect, keep=["id"])), expected)
        evidence = found.explain(native, keep=["id"]).df().groupby("id", as_index=False).evidence.sum()
        assert_same(evidence, expected[["id", "log_odds"]].set_axis(evidence.columns, axis=1))
    there.drop("forms_live")


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("kind", ["logistic", "auto"])
def test_a_learner_and_a_race(site, there, native, elsewhere, kind):
    if site.dialect == "spark" and not os.environ.get("SQLBAYES_LONG_PLANS"):
        pytest.skip("set SQLBAYES_LONG_PLANS=1 to try Spark, which is slow to plan so many queries")
    options = OPTIONS if kind == "logistic" else {"exclude": ["id"], "smoothing": 2, "calibrate": False}
    ours, theirs = (
        there.fit(native, "y", kind=kind, **options),
        elsewhere.fit(arrow_of(as_text()), "y", kind=kind, **options),
    )
    assert ours.features == theirs.features
    assert {"sent": "time", "day": "time", "tags": "set"}.items() <= ours.features.items()
    # A race deals rows to folds by their values, so only its model's reading of both forms can be compared.
    other = (
        theirs.predict(arrow_of(as_text()), keep=["id"])
        if kind == "logistic"
        else ours.predict("forms_text", keep=["id"])
    )
    found, expected = ours.predict(native, keep=["id"]).df(), other.df()
    assert_same(found, expected, tolerance=1e-5)


@pytest.mark.parametrize("stored", [False, True], ids=["written", "model_table"])
def test_an_export(target, elsewhere, model, expected, stored, tmp_path):
    table = target.put("forms_text", as_text())
    if stored:
        if target.dialect == "spark":
            pytest.skip("Spark takes too long to plan this")
        model.save(tmp_path / "model.parquet")
        rows = pd.read_parquet(tmp_path / "model.parquet").astype(object)
        target.put("forms_stored", rows.where(rows.notna(), None).to_dict("list"))
    query = model.export(table, dialect=target.dialect, keep=["id"], model_table="forms_stored" if stored else None)
    assert_same(target.query(query).rename(columns=str.lower), expected)


def test_an_exported_fit(target, elsewhere, expected, tmp_path):
    if target.dialect == "spark" and not os.environ.get("SQLBAYES_LONG_PLANS"):
        pytest.skip("set SQLBAYES_LONG_PLANS=1 to try Spark, which is slow to plan a training query")
    pilot = elsewhere.fit(arrow_of(as_text(10)), "y", **OPTIONS)
    rows = target.query(pilot.export_fit(target.put("forms_text", as_text()), dialect=target.dialect))
    rows = rows.rename(columns=str.lower)
    rows.astype(dict.fromkeys(rows, "string") | {"value": float}).to_parquet(tmp_path / "model.parquet")
    assert_same(elsewhere.load(tmp_path / "model.parquet").predict(arrow_of(as_text()), keep=["id"]).df(), expected)
