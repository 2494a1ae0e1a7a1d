"""A column's type follows from all of its values, and from what the caller wants of it."""

from datetime import date, datetime
from math import inf

import pytest

from sqlbayes.errors import DataWarning, Error


def column(*cells, separator=","):
    return f"y{separator}x\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "-2", ""], "BIGINT", [1, -2, None]),
        (["9223372036854775807", "1"], "BIGINT", [2**63 - 1, 1]),
        (["1", "2.5", ".5", "1e-3", "-inf"], "DOUBLE", [1, 2.5, 0.5, 0.001, -inf]),
        (["1", "NA", "n/a", "NULL", "NaN", "-", "?", "#N/A", "."], "BIGINT", [1] + [None] * 8),
        (["1.5", "nan", "-nan", "#DIV/0!", " ", "."], "DOUBLE", [1.5] + [None] * 5),
        (["1,234.5", "12", "None", "#DIV/0!"], "DOUBLE", [1234.5, 12, None, None]),
        (["1.234,5", "1.200", "0,5"], "DOUBLE", [1234.5, 1200, 0.5]),
        (["1,234", "12,34,567", "5"], "BIGINT", [1234, 1234567, 5]),
        (["1\u202f234,5", "1'000"], "DOUBLE", [1234.5, 1000]),
        (["−5", "(6)", "7-", "+8"], "BIGINT", [-5, -6, -7, 8]),
        (["$1,200.50", "-$3", "($4.25)", "$ (5)"], "DOUBLE", [1200.5, -3, -4.25, -5]),
        (["12%", "0.5 %"], "DOUBLE", [0.12, 0.005]),
        (["1.5", "100000000000000000000"], "DOUBLE", [1.5, 1e20]),
        (["2024-01-31", "NA"], "DATE", [date(2024, 1, 31), None]),
        (["2024-01-31", "2024-01-31T09:30"], "TIMESTAMP", [datetime(2024, 1, 31), datetime(2024, 1, 31, 9, 30)]),
        (["2024-01-31T09:30:00+02:00"], "TIMESTAMP", [datetime(2024, 1, 31, 7, 30)]),
        (["31/01/2024", "1/2/2024"], "DATE", [date(2024, 1, 31), date(2024, 2, 1)]),
        (["01/31/2024", "1/2/2024"], "DATE", [date(2024, 1, 31), date(2024, 1, 2)]),
        (["2 Jan 2024", "2024/01/03"], "DATE", [date(2024, 1, 2), date(2024, 1, 3)]),
        (["01.02.2024 09:30"], "TIMESTAMP", [datetime(2024, 2, 1, 9, 30)]),
    ],
)
def test_values(read, cells, kind, values):
    table = read(column(*cells))
    assert (table.types["x"], table["x"]) == (kind, values)


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "20000"],
        ["9223372036854775808", "1"],
        ["+4930123456"],
        ["yes", "No"],
        ["true", "false"],
        ["NA", "ZA"],
        ["NA", "NA"],
        ["1.10", "1.1", "2.x"],
        ["1_000", "0x1f"],
    ],
)
def test_text_stays_as_written(read, cells):
    assert read(column(*cells))["x"] == cells


@pytest.mark.parametrize(
    ("cells", "warning"),
    [
        (["1.5", "2,5"], "mixes decimal marks"),
        (["01/02/2024", "03/04/2024"], "day and month"),
        (["2024-02-30"], "day and month"),
        ([*["1"] * 5000, "x"], "'x' on line 5002"),
    ],
)
def test_doubtful_values_stay_as_written(read, cells, warning):
    assert read(column(*cells), warns=warning)["x"] == cells


@pytest.mark.parametrize(("last", "value"), [("2.5", 2.5), ("007", "007"), ("NA", None), ("$4", 4)])
def test_the_last_value_counts_as_much_as_the_first(read, last, value):
    assert read(column(*["1"] * 5000, last))["x"][-1] == value


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("y,x\na,1.234\n", [1.234]),
        ('y,x\na,"1,234"\n', [1234]),
        ("y;x\na;1,234\n", [1.234]),
        ("y;x\n0,5;1.234\n", [1234]),
        ("y;x\n0.5;1.234\n", [1.234]),
        ("y\tx\n0.5\t1,234\n", [1234]),
        ('y,x\n"0,5","1,234"\n', [1.234]),
    ],
)
def test_the_rest_of_the_file_settles_a_mark(read, content, values):
    assert read(content)["x"] == values


@pytest.mark.parametrize(
    "content", ["y;x\na;5\nb;1.234\n", "y\tx\na\t5\nb\t1,234\n", "y|x\na|5\nb|1.234\n", 'y,x\n"0,5",5\n1,1.234\n']
)
def test_a_mark_that_nothing_settles_is_refused(read, content):
    with pytest.raises(Error, match=r"'x' has '1.234' on line 3 .* decimals or thousands"):
        read(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (column(1, 2, "about 3", 4), "'about 3' on line 4"),
        (column("1.234", "5.678", separator="\t"), "read as fractions"),
    ],
)
def test_a_doubtful_column_gets_a_warning(read, content, message):
    with pytest.warns(DataWarning, match=message):
        read(content)


def test_hints(read):
    content = "A,b,c,d,e,f\n007,1,1,1.10,01,NA\n8,2,-2,1.1,2,\n"
    table = read(content, numbers=["a", "F", "absent"], texts=["B"], codes=["c", "d", "e"])
    assert table.rows == [(7, "1", 1, "1.10", "01", None), (8, "2", -2, "1.1", "2", None)]
    assert table.types["f"] == "DOUBLE"


def test_a_word_among_required_numbers_is_named(read):
    with pytest.raises(Error, match="'x' has 'many' on line 5004"):
        read("Title\n\n" + column(*[1] * 5000, " many"), numbers=["X"], warns="above the header")


def test_a_level_among_numbers_is_no_slip(read):
    cells = ["0", "1", "0", "2", "3+"] * 20
    assert read(column(*cells))["x"] == cells
