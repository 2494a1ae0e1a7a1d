"""However delimited text is saved, the same table comes out, or a message that names the line."""

import bz2
import csv
import gzip
import io
import lzma
import re
import sys
import zipfile
from contextlib import suppress
from functools import partial

import duckdb
import pytest

from sqlbayes.errors import DataWarning, Error

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

TEXT = "town,spend,stayed\nKöln,1200.5,yes\nLa Paz,,no\nGenève,-80.25,No\n"
ROWS = [("Köln", 1200.5, "yes"), ("La Paz", None, "no"), ("Genève", -80.25, "No")]
MANY = "y,x\n" + "a,1\nb,2\n" * 3000


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


IN_PLACE = {
    "clean": TEXT,
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    **{f"separator {mark!r}": TEXT.replace(",", mark) for mark in ";\t|^~:\x01"},
    "decimal comma": TEXT.replace(",", ";").replace(".", ","),
    "declared separator": "sep=;\n" + TEXT.replace(",", ";"),
    "spaces": TEXT.replace(",", " ,\xa0"),
    "combining accents": TEXT.replace("ö", "o\u0308"),
    "title": "Customers, third quarter\n\n" + TEXT,
    "title without a gap": "Customers\n" + TEXT,
    "padded title": "Customers,,\n,,\n" + TEXT,
    "titles with another separator": "Sales, north\nMay, 2024\n" + TEXT.replace(",", ";").replace(".", ","),
    "export details": "Source,CRM,\nRows,3,\n,,\n" + TEXT,
    "comments": "# made by hand\n# in May\n" + TEXT,
    "group names": "Who,,What\n" + TEXT,
    "repeated group names": "Who,What,What\n" + TEXT,
    "empty rows": "\n" + TEXT.replace("yes\n", "yes\n\n,,\n") + ",,\n\n",
    "empty last column": TEXT.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in TEXT.splitlines()),
    "totals": TEXT + "Total,1120.25,\n",
    "header again": TEXT.replace("La Paz", "\ufeffTown,spend,stayed\nLa Paz") + "town,spend,stayed\n",
    "single quotes": "'town','spend','stayed'\n'Köln','1200.5','yes'\n'La Paz',,'no'\n'Genève','-80.25','No'\n",
    "single quotes where needed": TEXT.replace("La Paz", "'La Paz'"),
    "gzip": gzip.compress(TEXT.encode()),
    "zstd": zstd.compress(TEXT.encode()),
}
COPIED = {
    **{name: TEXT.encode(name) for name in ("cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    "mixed line ends": TEXT.replace("yes\n", "yes\r\n"),
    "doubled cr": TEXT.replace("\n", "\r\r\n"),
    "line of spaces": TEXT.replace("yes\n", "yes\n  \n"),
    "padded quotes": TEXT.replace("yes", '  "yes" '),
    "quoted title": '"Customers\nin May"\n' + TEXT,
    "aligned": 'town  spend stayed\n Köln 1200.5 yes\n"La Paz" NA  no\nGenève -80.25 No \n',
    "end-of-file mark": TEXT + "\x1a",
    "notes": TEXT + "\nExported on Monday, 3 May, by Ann, in Köln\n2024-05-03\n",
    "padded notes": TEXT + ",,\nAll amounts in euros,,\nSource:,the branches,\n",
    "a note without a gap": TEXT + "* provisional\n",
    "bz2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode("cp1252")),
    "zip": zipped(**{"data/t.csv": TEXT, "__MACOSX/._t.csv": "x"}),
}
WARNINGS = {
    **{form: "above the header" for form in (*IN_PLACE, *COPIED) if re.search("title|details|comments|group", form)},
    **{form: "of notes below the table .* from line [56]" for form in COPIED if "note" in form},
    "totals": "Skipped the row 'Total' on line 5",
    "header again": "repeats the header, such as line",
    "cp1252": r"read as Windows-1252.*File\(path, encoding=",
    "xz": "read as Windows-1252",
}


@pytest.mark.parametrize("form", [*IN_PLACE, *COPIED])
def test_the_same_table_however_it_is_saved(read, form):
    table = read({**IN_PLACE, **COPIED}[form], warns=WARNINGS.get(form))
    assert (table.names, table.rows) == (["town", "spend", "stayed"], ROWS)
    assert table.scan.in_place or form in COPIED


@pytest.mark.filterwarnings("error")
def test_a_clean_file_is_one_plain_scan(read):
    query = read(TEXT).scan.query.sql("duckdb")
    assert query.startswith('SELECT "town", CAST("spend" AS DOUBLE) AS "spend", "stayed" FROM READ_CSV(')


@pytest.mark.filterwarnings("ignore::sqlbayes.DataWarning")
def test_the_libraries_sniffers_miss_ordinary_separators(read, con, tmp_path):
    """It is why the separator is our own choice. If a sniffer ever gets all of these right, use it."""
    files = {
        "Customers\na;b\n1,5;2,5\n3,5;4,5\n": ";",
        "a,b\n1,x\n  \n2,y\n* provisional\n": ",",
        "a,b\n1,x|y|z\n2,u|v|w\n": ",",
    }
    assert all(read(content).names == ["a", "b"] for content in files)

    def by_duckdb(content, options):
        (tmp_path / "t.csv").write_text(content)
        return con.execute(f"SELECT Delimiter FROM sniff_csv('{tmp_path}/t.csv' {options})").fetchone()[0]

    sniffers = [partial(by_duckdb, options=o) for o in ("", ", null_padding = true", ", ignore_errors = true")]
    for sniff in [*sniffers, lambda content: csv.Sniffer().sniff(content, ",;|").delimiter]:
        with suppress(csv.Error, duckdb.Error):
            assert list(map(sniff, files)) != list(files.values())


@pytest.mark.parametrize(
    "content",
    [
        '"size" "y"\n"1" 7 "a"\n"2" 8 "b"\n',
        '"size","y"\n"1",7,"a"\n"2",8,"b"\n',
        '"size";"y"\r\n"Mazda RX4";7;"a"\r\n"Valiant";8;"b"\r\n',
        "size\ty\n4\t7\ta\n9\t8\tb\n",
        "size,y\nMazda RX,7,a\nValiant,8,b\n",
    ],
)
def test_row_names_as_r_writes_them(read, content):
    table = read(content, warns="as R writes")
    assert (table.names, table["size"], table["y"]) == (["column_1", "size", "y"], [7, 8], ["a", "b"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (IN_PLACE["title"], "Skipped 1 line above the header"),
        (TEXT + "Total,7,\n", "Kept the row 'Total' on line 5"),
        ("20.5,a\n21.5,b\n22.5,a\n", "seems to have no header"),
        ("a,A\n1,2\n", "repeats the name 'A'"),
    ],
)
def test_what_is_skipped_or_guessed_is_said(read, content, message):
    with pytest.warns(DataWarning, match=message):
        read(content, codes=["a"])


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("action,0,1\ncall,20,20\nleave,0,100\n", ["action", "0", "1"], 2),
        ("action,No,Yes\ncall,20,20\n", ["action", "No", "Yes"], 1),
        ("action,actual,cost,times\nlend,bad,0.8,amount\nrefuse,*,0,\n", ["action", "actual", "cost", "times"], 2),
        (",a,b\n0,x,y\n1,z,w\n", ["column_1", "a", "b"], 2),
        ("a,,,b\n1,2,3,x\n4,5,6,y\n", ["a", "column_2", "column_3", "b"], 2),
        ("a,,c\nx,y,z\nu,v,w\n", ["a", "column_2", "c"], 2),
        ('\ufeff"a\nb","it\'s ""c"""\n1,2\n', ["a\nb", 'it\'s "c"'], 1),
        ("id,tags\n1,a|b\n2,c|d\n3,e|f\n", ["id", "tags"], 3),
        ("a,b", ["a", "b"], 0),
        ("x\n1\n\n2\n", ["x"], 2),
        ("x\n1,5\n2,5\n", ["x"], 2),
        ("full name\nAnn Lee\nBo Yang\n", ["full name"], 2),
        ("message\nhi, you\nso, no\nfine\nwell, well\nyes, sir\nso, so, so\n", ["message"], 6),
        ("BMI,ID3\n20,1\n", ["BMI", "ID3"], 1),
        ("text,spam\nhi,ham\nbuy,spam\n", ["text", "spam"], 2),
        ("town,n\nNew York,1\nRome,2\n\nLa Paz,\nSan Jose,NA\n", ["town", "n"], 4),
        ("town,n,m\nParis,1,2\nRome,2,3\nLa Paz,,\n", ["town", "n", "m"], 3),
        ("subject,y\nto do,a\nhi,b\n\n#1 fan,a\nRe: hi,b\n", ["subject", "y"], 4),
    ],
)
def test_the_header_is_found(read, content, names, rows):
    table = read(content)
    assert (table.names, len(table.rows)) == (names, rows)


@pytest.mark.parametrize(
    ("content", "names", "rows", "warning"),
    [
        ("Costs\naction,0,1\ncall,20,20\n", ["action", "0", "1"], 1, "above the header"),
        ("Made by:,Ann\nRows:,2\n\ny,x\na,1\nb,2\nc,3\n", ["y", "x"], 3, "above the header"),
        ("Heights, in cm\n\nx\n170\n180\n165\n", ["x"], 3, "above the header"),
        ("a,a,a_2,A\n1,2,3,4\n", ["a", "a_3", "a_2", "A_4"], 1, "repeats the name"),
        ("y,x\na,1\n\nb,oops\nc,2\nd,3\ne,4\n", ["y", "x"], 5, "'oops' on line 4"),
        (MANY + "(6000 rows)\n", ["y", "x"], 6000, "1 line of notes"),
        (MANY + ",\nSource: the branches,\n", ["y", "x"], 6000, "1 line of notes"),
        (('\ufeff"y","x"\n' + "a,b\n" * 3000) * 2, ["y", "x"], 6000, "repeats the header"),
        ("x\n1\n2\nx\n3\n", ["x"], 3, "repeats the header"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_the_table_is_found_among_other_lines(read, content, names, rows, warning):
    table = read(content, warns=warning)
    assert (table.names, len(table.rows)) == (names, rows)


@pytest.mark.parametrize("place", [0, 3, 60, 99, 250])
def test_a_few_rows_may_fill_unnamed_columns(read, place):
    lines = ["fine,about lunch,,,\n"] * 300
    lines[place] = "junk,a start,more,,end\n"
    table = read("kind,body,,,\n" + "".join(lines))
    assert (table.names, len(table.rows)) == (["kind", "body", "column_3", "column_5"], 300)
    assert table.rows[place] == ("junk", "a start", "more", "end")


def test_an_empty_unnamed_column_stays_if_the_model_needs_it(read):
    assert read("kind,body,,\na,b,,\n", texts=["column_3"]).names == ["kind", "body", "column_3"]


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ('y,x\na,5" nail\n', ['5" nail']),
        ('y,x\na,"say \\"hi\\", then go"\n', ['say "hi", then go']),
        ('y\tx\na\t"So it begins\nb\t"Yes" he said\n', ['"So it begins', '"Yes" he said']),
        ('y,x\r\na,"one\ntwo"\r\n', ["one\ntwo"]),
        ('y,x\na,"C:\\temp \\"old\\""\nb,\\N\n', ['C:\\temp "old"', "\\N"]),
        ('y,x,z\na,\t"one\ntwo"  ,b\n', ["one\ntwo"]),
        ("y,x\na,'so, so'\nb,'it''s'\n", ["so, so", "it's"]),
        ('"y","x"\na,\'O\\\'Neil, Jo\'\nb,"it\'s"\n', ["O'Neil, Jo", "it's"]),
        ("y,x\na,'Wonderful'\nb,it is fine\nc,so it goes\n", ["'Wonderful'", "it is fine", "so it goes"]),
        ("y,x\na,'90s\nb,'Tis\nc,6'\n", ["'90s", "'Tis", "6'"]),
    ],
)
def test_quotes(read, content, values):
    assert read(content)["x"] == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MANY + "a,1,surplus\n", "Line 6002 .* 3 cells"),
        (MANY + "a\n", "Line 6002 .* 1 cell,"),
        ('y,x\n"a\nb",1\nc,2,3\nd,4\ne,5\n', "Line 4 .* 3 cells"),
        ("y,x\na,1,5\nb,2,5\n", "Line 2 .* 3 cells"),
        (MANY + 'a,"1\nb,2\n', "Line 6002 .* opens a quote"),
        ('y,x\na,"1\nb,2\nc,"3"\n', "Line 2 .* opens a quote"),
        ("y,mass,height\n,kg,cm\na,70,180\nb,60,170\n", "Line 2 .* row of units"),
        ("y,x\n---,---\na,70\nb,60\n", "Line 2 .* second header"),
        ("% Iris\n\n@RELATION iris\n@attribute x numeric\n@data\n1\n", "is an ARFF file"),
        (b"", "is empty"),
        ("\n \n,,\n", "is empty"),
        (bytes(range(256)), "is not text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old or password-protected"),
        (gzip.compress(MANY.encode())[:-30], "is complete"),
        (zstd.compress(MANY.encode())[:-5], "is complete"),
        (zipped(a="x", b="y"), "holds 2 files"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_malformed_file_is_refused(read, content, message):
    with pytest.raises(Error, match=message):
        read(content)


@pytest.mark.parametrize("compress", [gzip.compress, zstd.compress])
def test_a_large_file_that_was_cut_short_is_refused(read, compress):
    packed = compress("".join(f"{i * 7919 % 100_003}\n" for i in range(200_000)).encode())
    with pytest.raises(Error, match="is complete"):
        read(packed[: len(packed) * 3 // 4])


def test_what_only_the_end_of_a_file_shows_is_heeded(read):
    late = "y,x\n" + f"{'a' * 100},1\n" * 3000 + "é,3\n"
    assert read(late.encode("cp1252"), warns="Windows-1252").rows[-1] == ("é", 3)
    assert read(late).rows[-1] == read(bz2.compress(late.encode())).rows[-1] == ("é", 3)
    assert read(MANY + " c ,3\n").rows[-1] == ("c", 3)
    assert len(read(MANY + ",\n").rows) == len(read(MANY + "Total,9000\n", warns="Skipped the row").rows) == 6000


@pytest.mark.slow
def test_thousands_of_columns(read):
    columns = range(2500)
    lines = [[f"c{i}" for i in columns], *([str(i + row) for i in columns] for row in range(3))]
    table = read("\n".join(map(",".join, lines)))
    assert table.rows[2] == tuple(range(2, 2502))


@pytest.mark.parametrize("size", [1_000_000, 5_000_000])
def test_megabytes_in_a_cell(read, size):
    long = "é" * size
    assert read(f'y,x\na,b\nb,"{long}"\nc,d\n')["x"] == ["b", long, "d"]
