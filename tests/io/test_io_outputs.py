"""What a result's file holds, and what it may replace."""

import csv
import datetime
import io
import json
import os
import random
import struct

import openpyxl
import pytest
from openpyxl.utils.escape import unescape

import sqlbayes


@pytest.fixture
def model(db):
    return db.fit("FROM (VALUES ('a', 'sun'), ('b', 'rain')) AS v(y, sky)", "y")


def test_json_has_null_for_non_numbers_at_any_depth(model, tmp_path):
    query = r"""
        SELECT 'sun' AS sky, ['-inf'::DOUBLE, -1] AS list, NULL::DOUBLE[] AS gap, 'NaN'::BLOB AS blob,
            {'NaN': 'nan'::FLOAT, 'said': ['"NaN', '\', '東 -Infinity']} AS struct
    """
    model.predict(query).to_file(tmp_path / "out.json")
    (row,) = json.loads((tmp_path / "out.json").read_text(encoding="utf-8"), parse_constant=pytest.fail)
    assert (row["list"], row["gap"], row["blob"]) == ([None, -1], None, "NaN")
    assert row["struct"] == {"NaN": None, "said": ['"NaN', "\\", "東 -Infinity"]}


# A value in SQL, and its text.
EXTREMES = {
    "0.12345678901234567890::DECIMAL(38, 20)": "0.12345678901234567890",
    "1234567890123456789::HUGEINT": "1234567890123456789",
    f"{2**127 - 1}::HUGEINT": str(2**127 - 1),
    "[12345678901234567890123::HUGEINT]": "[12345678901234567890123]",
    "[0.12345678901234567890::DECIMAL(38, 20)]": "[0.12345678901234567890]",
    "'[1.00000000000000000001]'::JSON": "[1.00000000000000000001]",
    "5e-324": "5e-324",
    "DATE '1850-01-01'": "1850-01-01",
    "'infinity'::TIMESTAMP": "infinity",
    "TIMESTAMP '2024-01-01 01:02:03.123456'": "2024-01-01 01:02:03.123456",
    "'2024-01-01 01:02:03.123456789'::TIMESTAMP_NS": "2024-01-01 01:02:03.123456789",
    "TIME '24:00:00'": "24:00:00",
    "TIMETZ '01:02:03+02'": "01:02:03+02",
    "INTERVAL '1 month 4 microseconds'": "1 month 00:00:00.000004",
    "-INTERVAL 1 DAY": "-1 day",
    "INTERVAL 2000 HOUR": "2000:00:00",
    r"'\x00\xFFa'::BLOB": r"\x00\xFFa",
    "'a' || chr(13) || 'b' || chr(13) || chr(10) || 'c'": "a\rb\r\nc",
}


def first_row(path, con):
    if path.suffix == ".xlsx":
        values = [cell.value for cell in openpyxl.load_workbook(path).active[2]]
        return [unescape(value) if isinstance(value, str) else value for value in values]
    if path.suffix == ".parquet":
        return con.execute("SELECT COLUMNS(*)::VARCHAR FROM read_parquet(?)", [str(path)]).fetchall()[0]
    with path.open(encoding="utf-8", newline="") as text:
        if path.suffix == ".csv":
            return list(csv.reader(text))[1]
        found = json.load(text, parse_float=str, parse_int=str)
    row = found[0] if path.suffix == ".json" else found
    return [f"[{value[0]}]" if isinstance(value, list) else value for value in row.values()]


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".csv", ".jsonl", ".json"])
def test_a_value_that_passes_through_loses_nothing(model, con, tmp_path, suffix):
    values = ", ".join(f"{value} AS v{place}" for place, value in enumerate(EXTREMES))
    model.predict(f"SELECT {values}, 'sun' AS sky").to_file(path := tmp_path / f"out{suffix}")
    assert list(first_row(path, con)[: len(EXTREMES)]) == list(EXTREMES.values())


def test_ordinary_values_keep_their_types(model, con, tmp_path):
    query = """
        SELECT 7::HUGEINT AS n, INTERVAL 3 DAY AS wait, 1.50 AS price, true AS ok, 'nan'::DOUBLE AS gap,
            TIMESTAMP '2024-01-31 09:30:00.25' AS sent, TIME '09:30:00' AS clock, 'sun' AS sky
    """
    for name in ("out.xlsx", "out.parquet"):
        model.predict(query).to_file(tmp_path / name)
    sent = datetime.datetime(2024, 1, 31, 9, 30, 0, 250_000)
    assert first_row(tmp_path / "out.xlsx", con)[:7] == [7, "3 days", 1.5, True, "nan", sent, datetime.time(9, 30)]
    assert con.read_parquet(str(tmp_path / "out.parquet")).select("n, wait").fetchall() == [(7, datetime.timedelta(3))]


def test_a_workbook_holds_every_digit_of_a_double(model, con, tmp_path):
    chance = random.Random(0)
    doubles = [struct.unpack("d", struct.pack("Q", chance.randrange(2**53, 2**62)))[0] for _ in range(200)]
    con.execute("CREATE TABLE t AS SELECT unnest(?::DOUBLE[]) AS x, 'sun' AS sky", [doubles])
    model.predict("t").to_file(tmp_path / "out.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][1:]] == doubles


def test_text_comes_back_from_a_workbook(model, con, scan, tmp_path):
    texts = ["a\rb", "a\x1bb", "a_x000D_b", "a_x005F\rb", "=1+1"]
    con.execute("CREATE TABLE t AS SELECT unnest(?) AS x, 'sun' AS sky", [texts])
    model.predict("t").to_file(tmp_path / "out.xlsx")
    assert scan(tmp_path / "out.xlsx")["x"] == texts


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="This system has no named pipes.")
def test_a_pipe_is_never_replaced_by_a_file(model, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(sqlbayes.Error, match="a pipe or a device"):
        model.save(tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()


def test_a_name_that_the_disk_refuses_is_an_error(model, tmp_path):
    with pytest.raises(sqlbayes.Error, match="Cannot write the file"):
        model.save(tmp_path / ("a" * 300))
    assert not list(tmp_path.iterdir())


FORMULAS = ["=1+1", "@SUM(A1)", "+LOG10(5)", "-2+3+cmd|' /C calc'!A0", "+Sheet1!A1", "-é\n(1)"]
HARMLESS = ["-5", "+49 (30) 1234", "-", "@ann", "- a note", "a=b", "(=1)"]


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("form", ["csv", "tsv"])
def test_a_spreadsheet_is_given_no_formula(model, con, tmp_path, form, raw):
    texts = """SELECT unnest(?) AS "=name", '=a'::ENUM('=a') AS level, -1.5 AS "-x", 'sun' AS sky"""
    con.execute(f"CREATE TABLE t AS {texts}", [FORMULAS + HARMLESS])
    model.predict("t").to_file(path := tmp_path / f"out.{form}", raw=raw)
    model.predict("t").to_stream(stream := io.StringIO(), form, raw=raw)
    assert stream.getvalue() == path.read_text(encoding="utf-8")
    names, *rows = csv.reader(io.StringIO(stream.getvalue()), delimiter="," if form == "csv" else "\t")
    mark = "" if raw else "'"
    assert (names[:3], rows[0][1:3]) == ([f"{mark}=name", "level", "-x"], [f"{mark}=a", "-1.5"])
    assert [row[0] for row in rows] == [mark + text for text in FORMULAS] + HARMLESS
