"""A value is the same level or number on every engine, under any settings, and however the query was made."""

import math

import duckdb
import pandas as pd
import pytest
from pytest import approx

import sqlbayes

SETTINGS = {
    "duckdb": ("SET TimeZone = 'Asia/Kolkata'", "RESET TimeZone"),
    "postgres": (
        "SET TimeZone = 'Asia/Kolkata'; SET DateStyle = German; SET IntervalStyle = sql_standard; "
        "SET extra_float_digits = -2",
        "RESET ALL",
    ),
    "spark": ("SET TIME ZONE 'Asia/Kolkata'", "RESET spark.sql.session.timeZone"),
    "clickhouse": ("SET session_timezone = 'Asia/Kolkata'", "SET session_timezone = DEFAULT"),
}
SPARK_TYPES = {"TIMESTAMPTZ": "TIMESTAMP", "TIMESTAMP": "TIMESTAMP_NTZ", "FLOAT8": "DOUBLE", "FLOAT4": "FLOAT"}
# By type: two values as they are typed in, and their levels.
LEVELS = {
    "DATE": {"2024-01-02": "2024-01-02", "2024-02-01": "2024-02-01"},
    "TIMESTAMP": {"2024-01-02 03:04:05.60": "2024-01-02 03:04:05.6", "2024-01-02": "2024-01-02 00:00:00"},
    "TIMESTAMPTZ": {
        "2024-01-02 03:04:05.5+02:00": "2024-01-02 01:04:05.5+00",
        "2024-07-01 00:00:00+05:30": "2024-06-30 18:30:00+00",
    },
    "FLOAT4": {"0.1": "0.1", "1.2345678": "1.2345678"},
    "FLOAT8": {"0.30000000000000004": "0.30000000000000004", "1.2345678901234567e-7": "1.2345678901234566e-07"},
    "DECIMAL(38, 18)": {"1.14": "1.14", "1234567890123456789": "1234567890123456789"},
    "CHAR(4)": {"a": "a", "b c": "b c"},
}
INTERVALS = {
    "days": {"INTERVAL '1' DAY + INTERVAL '2' HOUR": "1 day 02:00:00", "INTERVAL '-10' DAY": "-10 days"},
    "hours": {"INTERVAL '-90' MINUTE": "-01:30:00", "INTERVAL '0' HOUR": "00:00:00"},
    "months": {"INTERVAL '13' MONTH": "1 year 1 month", "INTERVAL '-11' MONTH": "-11 months"},
}
CLICKHOUSE_LEVELS = {
    "of_instant": {
        "toDateTime64('2024-01-02 03:04:05.5', 3, 'Etc/GMT-2')": "2024-01-02 01:04:05.5+00",
        "toDateTime64('2024-07-01 00:00:00', 3, 'Asia/Kolkata')": "2024-06-30 18:30:00+00",
    },
    "of_enum": {f"CAST('{level}' AS Enum('u', 'v'))": level for level in "uv"},
    "of_fixed": {f"toFixedString('{level}', 4)": level for level in ("a", "b c")},
    "of_coded": {f"toLowCardinality('{level}')": level for level in "uv"},
    "of_unsigned": {f"toUInt64('{level}')": level for level in ("0", str(2**64 - 1))},
    "of_date": {f"toDate('{typed}')": level for typed, level in LEVELS["DATE"].items()},
    "of_single": {f"toFloat32({typed})": level for typed, level in LEVELS["FLOAT4"].items()},
    "of_double": LEVELS["FLOAT8"],
    "of_decimal": {f"toDecimal128('{typed}', 18)": level for typed, level in LEVELS["DECIMAL(38, 18)"].items()},
}
NUMBERS = {" 1.5 ": 1.5, "\t2\n": 2, "+2": 2, ".5": 0.5, "3.": 3, "1e1": 10, "1E+1": 10, "007": 7, "-0": 0}
NOT_FINITE = ["Infinity", "-inf", "NaN", "+nan", "", " "]
NO_NUMBERS = ["1_000", "0x10", "1d", "1f", "+-1", "1,5", "1 0", "１", "\xa01", "\x011"]


def columns_of(site):
    """By a column's name: SQL for each of its two values, and their levels."""
    if site.dialect == "clickhouse":
        return CLICKHOUSE_LEVELS
    spelled = SPARK_TYPES if site.dialect == "spark" else {}
    return INTERVALS | {
        f"of_{kind.partition('(')[0].lower()}": {
            f"CAST('{typed}' AS {spelled.get(kind, kind)})": level for typed, level in pair.items()
        }
        for kind, pair in LEVELS.items()
    }


@pytest.fixture
def unusual(site):
    """Changes the session's settings when it is called."""
    change, undo = SETTINGS[site.dialect]
    yield lambda: site.run(change)
    site.run(undo)


@pytest.fixture(scope="module")
def typed(site):
    columns = columns_of(site)
    rows = [
        ", ".join([f"'{label}' AS y", *(f"{list(pair)[k]} AS {name}" for name, pair in columns.items())])
        for k, label in enumerate("ab")
    ]
    site.run(f"CREATE TABLE every_kind AS SELECT {rows[0]} UNION ALL SELECT {rows[1]}")
    if site.dialect == "spark":  # Only a declared column is padded.
        site.run("CREATE TABLE padded (y STRING, pad CHAR(4)) USING parquet")
        site.run("INSERT INTO padded VALUES ('a', 'a'), ('b', 'b c')")
    return {name: set(pair.values()) for name, pair in columns.items()}


def levels_of(model):
    return model.parameters().dropna(subset="level").groupby("feature")["level"].agg(set).to_dict()


@pytest.mark.slow
def test_each_type_has_one_text(site, there, typed, unusual):
    options = {"features": list(typed), "types": dict.fromkeys(typed, "categorical")}
    model = there.fit("every_kind", "y", name="kinds", **options)
    assert levels_of(model) == typed
    model.predict("every_kind", keep=["y"]).to_view("kinds_scored")
    unseen = model.export("later_kinds", dialect=site.dialect, keep=["y"])
    site.run("CREATE VIEW later_kinds AS SELECT * FROM every_kind")

    unusual()
    assert levels_of(there.fit("every_kind", "y", **options)) == typed
    macro = ["FROM kinds_predict('every_kind')"] if site.dialect == "duckdb" else []
    for query in ("SELECT * FROM kinds_scored", unseen, *macro):
        evidence = len(typed) * math.log(2)  # Each level is twice as likely in its own class.
        assert list(site.query(query).sort_values("y").log_odds) == approx([-evidence, evidence])


@pytest.mark.parametrize("site", ["spark"], indirect=True)
def test_padding_is_no_part_of_a_level(there, typed):
    assert levels_of(there.fit("padded", "y")) == {"pad": {"a", "b c"}}


@pytest.mark.parametrize("site", ["duckdb", "postgres"], indirect=True)
def test_equal_intervals_that_are_written_apart_are_counted_apart(there):
    rows = "SELECT * FROM (VALUES ('a', INTERVAL '1 day'), ('a', INTERVAL '24 hours'), ('b', INTERVAL '1.5 s')) t(y, x)"
    assert levels_of(there.fit(rows, "y", features=["x"])) == {"x": {"1 day", "24:00:00", "00:00:01.5"}}


@pytest.mark.slow
@pytest.mark.parametrize("site", ["duckdb", "postgres", "spark"], indirect=True)
def test_levels_that_were_stored_as_the_engine_casts_them_still_match(site, there, typed, unusual):
    unusual()
    names = ["of_timestamptz", "days", "months"]
    casts = ", ".join(f"CAST({name} AS {'STRING' if site.dialect == 'spark' else 'TEXT'}) AS {name}" for name in names)
    rows = (
        f"SELECT y, {casts}, CAST(of_decimal AS {'FLOAT8' if site.dialect == 'postgres' else 'DOUBLE'}) AS of_decimal"
    )
    names.append("of_decimal")
    model = there.fit(f"{rows} FROM every_kind", "y", types=dict.fromkeys(names, "categorical"))
    assert list(model.predict("every_kind", keep=[]).df().log_odds.abs()) == approx([4 * math.log(2)] * 2)
    model.update("every_kind")
    assert list(model.predict("every_kind", keep=[]).df().log_odds.abs()) == approx([4 * math.log(3)] * 2)


@pytest.fixture(scope="module")
def ruler(here):
    """A model whose log odds are x, and 0 without it."""
    return here.fit(pd.DataFrame({"y": list("aabb"), "x": [-1.5, 0.5, -0.5, 1.5]}), "y", kind="naive_bayes")


def spelled(site, texts):
    return site.put("spellings", {"id": list(range(len(texts))), "x": texts})


def assert_read(rows, others):
    assert list(rows.rename(columns=str.lower).sort_values("id").log_odds) == approx(
        [*NUMBERS.values(), *[0] * len(others)], abs=1e-6
    )


def test_text_is_a_number_only_in_the_plain_spellings(site, there, ruler, carried):
    model, others = carried(ruler, there, name="ruler"), [*NOT_FINITE, *NO_NUMBERS]
    with pytest.warns(sqlbayes.DataWarning, match=f"no number in {len(NO_NUMBERS)} rows"):
        assert_read(model.predict(spelled(site, [*NUMBERS, *others])).df(), others)
    if site.dialect == "duckdb":
        with pytest.raises(duckdb.Error, match="'x' holds text with a digit"):  # A macro has no way to warn.
            site.query("FROM ruler_predict('spellings')")


def test_an_export_reads_the_same_spellings(target, ruler):
    if target.dialect == "snowflake":
        pytest.skip("the emulator casts a VARIANT as strict JSON, which has no 007")
    others = [*NOT_FINITE, *NO_NUMBERS]
    assert_read(target.query(ruler.export(spelled(target, [*NUMBERS, *others]), dialect=target.dialect)), others)
