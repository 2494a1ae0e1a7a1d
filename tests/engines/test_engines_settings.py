"""No answer depends on a collation, or on the settings of who fits a model or reads its view."""

import duckdb
import pandas as pd
import pytest
from engine_cases import assert_same
from engine_sites import DuckDBSite
from pytest import approx

import sqlbayes

# Half of the doses arrive only with the update.
pytestmark = pytest.mark.filterwarnings("ignore:.* that differ only by case", "ignore:.*'dose' were not seen")

LOOKALIKES = ["e", "E", "é"]
ROWS = {
    "id": list(range(60)),
    "y": [LOOKALIKES[i % 3] for i in range(60)],
    "part": [i // 3 % 2 for i in range(60)],
    "c": [LOOKALIKES[(i + (i % 7 == 0) + (i % 11 == 0)) % 3] for i in range(60)],
    "x": [None if i == 4 else i % 3 + i * 7 % 13 / 4 for i in range(60)],
    "age": [i * 5 % 17 + 2 * (i % 3) for i in range(60)],
    "dose": [[0.1 + 0.2, 0.3, 1 / 3, 1e-5 / 3][(i % 3 + i % 2) % 4] for i in range(60)],
    "body": [f"{['rose', 'rosé', 'cafe'][i % 3]} {['café', 'rose', 'rosé', 'cafe'][i % 4]}" for i in range(60)],
}
OPTIONS = {"exclude": ["id", "part"], "types": {"body": "text", "dose": "categorical"}, "bins": {"age": [5, 10, 15]}}
COSTS = {
    "action": ["go", "go", "Go", "Go", "gó", "gó", "gO"],
    "actual": ["*", "e", "*", "E", "*", "é", "*"],
    "cost": [3.0, 0.0, 2.0, 0.0, 1.0, 0.0, 1.0],
}
SETTINGS = {
    "duckdb": [
        "default_collation = 'nocase.noaccent'",
        "default_collation = 'de'",
        "default_order = 'desc'; SET default_null_order = 'nulls_first'",
        "integer_division = true; SET ieee_floating_point_ops = false",
        "preserve_insertion_order = false; SET preserve_identifier_case = false",
        "scalar_subquery_error_on_multiple_rows = false; SET disable_timestamptz_casts = true",
        "TimeZone = 'Asia/Kolkata'; SET Calendar = 'japanese'",
    ],
    "postgres": [
        "DateStyle = 'SQL, DMY'; SET IntervalStyle = 'iso_8601'; SET TimeZone = 'Asia/Kolkata'",
        "extra_float_digits = -3; SET standard_conforming_strings = off; SET transform_null_equals = on; "
        "SET array_nulls = off; SET quote_all_identifiers = on",
    ],
}
SPARK_SETTINGS = {
    "spark.sql.ansi.enabled": "false",
    "spark.sql.caseSensitive": "true",
    "spark.sql.session.timeZone": "Asia/Kolkata",
    "spark.sql.timestampType": "TIMESTAMP_NTZ",
    "spark.sql.groupByOrdinal": "false",
    "spark.sql.groupByAliases": "false",
}


def stored_answers(site):
    """What the views, and on DuckDB the model's own macro, give this reader."""
    found = {name: site.query(f"SELECT * FROM {name}") for name in ("decided", "explained")}
    macro = "FROM alike_predict('alikes', costs := 'alike_costs')"
    return found | {
        "macro": site.query(macro)[list(found["decided"])] if site.dialect == "duckdb" else found["decided"]
    }


def answers(site):
    """Frames from each of the core calls."""
    counted = OPTIONS | {"kind": "naive_bayes"}
    with sqlbayes.connect(site.connection) as db:
        model = db.fit("SELECT * FROM alikes WHERE part = 0", "y", name="alike", replace=True, **counted)
        decided = model.predict("alikes", costs="alike_costs", keep=["id"])
        explained = model.explain("alikes", keep=["id"], top=3)
        decided.to_view("decided", replace=True)
        explained.to_view("explained", replace=True)
        model.update("SELECT * FROM alikes WHERE part = 1")
        judged = [
            model.evaluate("alikes", costs="alike_costs"),
            db.cross_validate("alikes", "y", folds="part", **counted),
        ]
        return stored_answers(site) | {
            "parameters": model.parameters(),
            "predict": decided.df(),
            "learned": db.fit("alikes", "y", kind="logistic", **OPTIONS).predict("alikes", keep=["id"]).df(),
            "metrics": pd.DataFrame([each.metrics for each in judged]),
        }


def assert_same_answers(found, expected):
    for name, rows in found.items():
        shown = [column for column in rows if name != "explained" or column not in ("row", "value")]
        keys = [key for key in ("id", "parameter", "feature", "level", "class", "term", "evidence") if key in shown]
        assert_same(rows[shown], expected[name][shown], by=keys, tolerance=1e-9 if name != "learned" else 1e-6)


def stocked(site):
    site.put("alikes", ROWS)
    site.put("alike_costs", COSTS)
    return site


def collated(site, loose):
    """Every text column of both tables takes the collation."""
    for name, columns in {"alikes": ROWS, "alike_costs": COSTS}.items():
        site.put(f"plain_{name}", columns)
        values = (f"{loose.format(c)} AS {c}" if isinstance(v[0], str) else c for c, v in columns.items())
        site.run(f"DROP TABLE IF EXISTS {name}{' CASCADE' if site.dialect == 'postgres' else ''}")
        site.run(f"CREATE TABLE {name} AS SELECT {', '.join(values)} FROM plain_{name}")
    return site


@pytest.fixture(scope="module")
def expected():
    with duckdb.connect() as connection:
        return answers(stocked(DuckDBSite(connection)))


@pytest.fixture
def own(request):
    """A connection whose settings no other test sees."""
    if request.param == "duckdb":
        with duckdb.connect() as connection:
            yield DuckDBSite(connection)
        return
    site = request.getfixturevalue("postgres")
    yield site
    site.run("RESET ALL")


@pytest.mark.slow
@pytest.mark.parametrize(("own", "setting"), [(n, s) for n, each in SETTINGS.items() for s in each], indirect=["own"])
def test_the_core_under_a_setting(own, setting, expected):
    stocked(own).run(f"SET {setting}")
    found = answers(own)
    if own.dialect == "postgres":  # The setting rounds what the reader is sent.
        own.run("CREATE TEMP TABLE seen AS SELECT * FROM decided; RESET ALL")
        found |= stored_answers(own) | {"decided": own.query("SELECT * FROM seen")}
        own.run("DROP TABLE seen")
    assert_same_answers(found, expected)


@pytest.mark.slow
def test_the_core_under_sparks_settings(spark, expected):
    session = spark.connection.newSession()
    for name, value in SPARK_SETTINGS.items():
        session.conf.set(name, value)
    assert_same_answers(answers(collated(type(spark)(session), "{} COLLATE UNICODE_CI_AI")), expected)
    session.conf.set("spark.sql.parser.escapedStringLiterals", "true")
    with pytest.warns(sqlbayes.DataWarning, match="escapedStringLiterals.* Set it to false"):
        sqlbayes.connect(session)


@pytest.mark.slow
def test_a_later_reader_of_views_and_macros_has_settings_of_their_own(tmp_path, expected):
    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        answers(stocked(DuckDBSite(connection)))
    for setting in SETTINGS["duckdb"]:
        with duckdb.connect(tmp_path / "shop.duckdb") as connection:
            connection.execute(f"SET {setting}")
            assert_same_answers(stored_answers(DuckDBSite(connection)), expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("own", "loose"),
    [("duckdb", "{} COLLATE NOCASE.NOACCENT"), ("postgres", "{} COLLATE loose"), ("postgres", "{}::CITEXT")],
    indirect=["own"],
)
def test_the_core_on_collated_columns(own, loose, expected):
    if own.dialect == "postgres":
        own.run("CREATE EXTENSION IF NOT EXISTS citext")
        own.run(
            "CREATE COLLATION IF NOT EXISTS loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
        )
    assert_same_answers(answers(collated(own, loose)), expected)


def test_random_folds_follow_no_collation():
    def log_loss(setting):
        with duckdb.connect() as connection, sqlbayes.connect(connection) as db:
            stocked(DuckDBSite(connection)).run(f"SET default_collation = '{setting}'")
            return db.cross_validate("alikes", "y", folds=3, features=["c", "x"]).metrics["log_loss"]

    assert log_loss("nocase.noaccent") == approx(log_loss(""), abs=1e-12)


@pytest.mark.parametrize(
    ("target", "loose"),
    [
        ("duckdb", "{} COLLATE NOCASE"),
        ("sqlite", "{} COLLATE NOCASE"),
        ("postgres", "{}::CITEXT"),
        ("spark", "{} COLLATE UTF8_LCASE"),
    ],
    indirect=["target"],
)
def test_an_export_compares_exactly(target, loose, here):
    if target.dialect == "postgres":
        target.run("CREATE EXTENSION IF NOT EXISTS citext")
    model = here.fit("FROM (VALUES ('a', 'u'), ('A', 'U')) AS t(y, c)", "y")
    tables = {
        "cased": {"c": ["u", "U"]},
        "cased_costs": {"action": ["go", "go", "Go", "Go"], "actual": ["a", "A"] * 2, "cost": [0.0, 3.0, 6.0, 0.0]},
    }
    for name, columns in tables.items():
        values = (f"{loose.format(c)} AS {c}" if c != "cost" else c for c in columns)
        target.run(f"CREATE VIEW {name} AS SELECT {', '.join(values)} FROM {target.put(f'plain_{name}', columns)}")
    found = target.query(model.export("cased", dialect=target.dialect, costs="cased_costs")).sort_values("c")
    assert list(found.prediction) == ["A", "a"]
    assert list(found.confidence) == approx([2 / 3, 2 / 3])
    assert list(found.expected_cost) == approx([2, 1])
    assert list(found.saving) == approx([0, 3])
