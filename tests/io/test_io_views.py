"""A view of a file reads it as it is now, by name, or fails."""

import duckdb
import pytest


@pytest.fixture
def view(db, con, tmp_path):
    """Saves a file, makes a view of it or of a glob, and gives a function that reads the view after a change."""
    model = db.fit("FROM (VALUES ('u', 1.0, 5), ('u', 3, 6), ('v', 5, 7), ('v', 7, 9)) AS t(y, a, b)", "y", kind="lda")

    def make(content, name="0.csv", source=None):
        (tmp_path / name).write_text(content)
        model.predict(tmp_path / (source or name)).to_view("v")

        def read(changed, new_name=name):
            (tmp_path / new_name).write_text(changed)
            return con.execute(
                "SELECT * EXCLUDE (prediction, confidence, log_odds, p_u, p_v) FROM v ORDER BY a"
            ).fetchall()

        return read

    return make


def test_columns_are_found_by_name(view):
    assert view("a,b\n1.5,2\n")("b,new,a\n4,x,3.5\n") == [(3.5, 4)]


def test_new_values_in_the_same_spelling_are_read(view):
    assert view("a;b\n1,5;2\n")("a;b\n1.234,5;-7\n2;\n") == [(2, None), (1234.5, -7)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a,b\n1,2\n", "a,b\n1.5,2\n"),
        ("a;b\n1,5;2\n", "a;b\n1.5;2\n"),
        ("a;b\n1.5;2\n", "a;b\n1,5;2\n"),
        ('a,b\n"1,234.5",2\n', 'a,b\n"1,5",2\n'),
        ("a,b\nNA,2\n1.5,3\n", "a,b\nNA,2\nmany,3\n"),
        ("a,b\n1,2\n", "a;b\n1;2\n"),
        ("a,b\n1,2\n", "a,c\n1,2\n"),
        ("Title\na,b\n1,2\n", "a,b\n1,2\n3,4\n"),
        ("a,b,day\n1,2,31/01/2024\n", "a,b,day\n1,2,01/31/2024\n"),
        ("a,b,day\n1,2,2024-01-31\n", "a,b,day\n1,2,2024-01-31 09:30\n"),
    ],
)
@pytest.mark.filterwarnings("ignore:Skipped 1 line above")
def test_what_would_be_misread_fails(view, before, after):
    read = view(before)
    assert read(before)
    with pytest.raises(duckdb.Error):
        read(after)


def test_a_glob_finds_new_files_and_their_columns(view):
    read = view("a,b\n0,50\n", source="*.csv")
    for number in range(1, 13):
        rows = read(f"b,a\n50,{number}\n" if number % 2 == 0 else f"a,b\n{number},50\n", f"{number:03}.csv")
    assert rows == [(number, 50) for number in range(13)]
    with pytest.raises(duckdb.Error):
        read("a,c\n1,2\n", "late.csv")


def test_json_fails_on_a_lost_key_or_a_new_fraction(view):
    read = view('{"a": 1, "b": 2}', "0.jsonl", source="*.jsonl")
    assert read('{"b": 4, "a": 3}', "1.jsonl") == [(1, 2), (3, 4)]
    with pytest.raises(duckdb.Error, match=r"'a' now holds 3\.5"):
        read('{"b": 4, "a": 3.5}', "1.jsonl")
    read('{"a": 3}', "1.jsonl")
    with pytest.raises(duckdb.Error, match="lacks one of the keys"):
        read('{"a": 1, "B2": 2}')


def test_a_glob_of_parquet_finds_new_files(con, model, tmp_path):
    con.execute(f"COPY days TO '{tmp_path}/1.parquet'")
    model.predict(tmp_path / "*.parquet").to_view("v")
    con.execute(f"COPY days TO '{tmp_path}/2.parquet'")
    assert con.execute("SELECT count(*) FROM v").fetchall() == [(6,)]
