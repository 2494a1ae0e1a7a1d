"""The parsers, against Python's own writers and against noise."""

import csv
import io
import json
from contextlib import suppress

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sqlbayes.errors import Error
from sqlbayes.io.files.delimited import BadQuote, Dialect
from sqlbayes.io.files.shapes import is_tidy, tidied, tidy
from sqlbayes.query import syntax as sql


def fuzz(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


# No run of these characters in Windows-1252 is also valid UTF-8, which no reader could tell apart.
AWKWARD = st.text("ab1 ,;\t|\"'\\\n\réü", max_size=6)
CELLS = AWKWARD.filter(lambda text: not text.strip().startswith("'"))  # Such a cell may be in single quotes.
SEPARATORS = st.sampled_from(",;\t|")
LINE_ENDS = st.sampled_from(["\n", "\r\n", "\r"])
NOISE = st.lists(st.sampled_from([*'ab1.,,;\t"\n\n\n\r -\0é', "Total", "NA", "sep=", "1,234"]), max_size=30).map(
    "".join
)


def written(rows, separator, line_end):
    lines = []
    for row in rows:
        # The writer quotes a cell only for the characters of its own line end.
        csv.writer(line := io.StringIO(), delimiter=separator, lineterminator="\r\n").writerow(row)
        lines.append(line.getvalue()[:-2] + line_end)
    return "".join(lines)


@fuzz(300)
@given(st.lists(st.lists(AWKWARD, min_size=1, max_size=4), max_size=5), SEPARATORS, LINE_ENDS)
def test_records_are_what_the_csv_module_wrote(rows, separator, line_end):
    lines = io.StringIO(written(rows, separator, line_end), newline="")
    records = Dialect(separator).records(lines)
    assert [[cell.strip() for cell in r.cells] for r in records] == [[c.strip() for c in row] for row in rows]


@fuzz(300)
@given(NOISE, st.sampled_from(", \x1f"), st.sampled_from(["standard", "padded", "backslash", "none"]))
def test_noise_gives_records_in_order_or_a_bad_quote(text, separator, quoting):
    with suppress(BadQuote):
        lines = [record.line for record in Dialect(separator, quoting=quoting).records(io.StringIO(text, newline=""))]
        assert lines == sorted(set(lines))


@pytest.mark.slow
@fuzz(60)
@given(
    st.lists(st.tuples(CELLS, st.integers(-(2**63), 2**63 - 1), CELLS), min_size=1, max_size=6),
    SEPARATORS,
    LINE_ENDS,
    st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([[], [["Sales"], []]]),
)
def test_a_table_survives_any_way_of_saving_it(read, rows, separator, line_end, encoding, titles):
    content = written([*titles, ("a", "n", "b"), *rows], separator, line_end).encode(encoding)
    is_guessed = encoding == "cp1252" and not content.isascii()
    table = read(content, texts=["a", "b"], warns="above the header|Windows-1252" if titles or is_guessed else None)
    assert table.rows == [(a.strip() or None, n, b.strip() or None) for a, n, b in rows]


@fuzz(25)
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=5), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_survive_any_pair_of_marks(read, cents, marks):
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert read(written([("y", "x"), *(("a", cell) for cell in cells)], ";", "\n"))["x"] == [c / 100 for c in cents]


@fuzz(60)
@pytest.mark.filterwarnings("ignore::sqlbayes.DataWarning")  # Noise may deserve any warning.
@given(NOISE.map(str.encode) | st.binary(max_size=30))
def test_noise_gives_a_table_or_an_error(read, content):
    with suppress(Error):
        read(content)


@fuzz(30)
@given(
    st.lists(
        st.recursive(
            st.none() | st.booleans() | st.integers() | st.floats() | AWKWARD,
            lambda inner: st.lists(inner, max_size=2) | st.dictionaries(AWKWARD, inner, max_size=3),
            max_leaves=4,
        ).flatmap(lambda value: st.sampled_from([{"x": value}, {"x": value, "y": 1}, value])),
        max_size=3,
    )
)
def test_any_json_gives_a_table_or_an_error(read, values):
    with suppress(Error):
        read("\n".join(map(json.dumps, values)), "t.jsonl")


@fuzz(50)
@given(st.text("a \t\n\0\xa0\u200b\u0308\u212b", min_size=1, max_size=4))
def test_python_and_sql_tidy_alike(cell):
    query = sql.select(tidied(sql.text(cell)), is_tidy(sql.text(cell)))
    assert duckdb.execute(query.sql("duckdb")).fetchall() == [(tidy(cell) or None, tidy(cell) == cell)]
