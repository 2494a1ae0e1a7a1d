"""Each command does what its Python twin does."""

import ast
import dataclasses
import inspect
import io
import json
import math
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import sqlbayes
from sqlbayes.cli import arguments
from sqlbayes.cli.app import command_tree

ROOT = Path(__file__).parents[2]
COMMANDS = command_tree().commands
SUN, RAIN = 18 / 23, 4 / 9


def read(text):
    return pd.read_csv(io.StringIO(text))


def test_every_public_call_has_a_command_with_all_its_options():
    fit_options = {option.name for option in sqlbayes.FIT_OPTIONS}
    for owner in (sqlbayes.Database, sqlbayes.Model):
        for name, twin in inspect.getmembers(owner, inspect.isfunction):
            if name.startswith("_") or name in ("close", "model", "check_output"):
                continue
            parameters = inspect.signature(twin).parameters
            wanted = {key for key, p in parameters.items() if p.kind is p.KEYWORD_ONLY or key == "target"}
            if "source" in parameters:
                wanted |= set(inspect.signature(sqlbayes.File).parameters) - {"path"}
            if "fit_options" in parameters:
                wanted |= fit_options - ({"kind"} if name == "compare" else set())
            flags = {flag for parameter in COMMANDS[name.replace("_", "-")].params for flag in parameter.opts}
            assert {f"--{key.replace('_', '-')}" for key in wanted} <= flags, name


def test_a_default_that_a_command_repeats_is_the_librarys():
    for name, command in COMMANDS.items():
        twin = getattr(sqlbayes.Model, name, None) or getattr(sqlbayes.Database, name.replace("-", "_"), None)
        keywords = inspect.signature(twin).parameters if twin else {}
        for option in command.params:
            if option.name in keywords and option.default is not None and not option.required:
                assert str(option.default) == str(keywords[option.name].default), (name, option.name)


def test_a_new_option_gets_its_flag(monkeypatch):
    new = dataclasses.replace(sqlbayes.FIT_OPTIONS[0], name="max_depth", default=3, takes="whole number")
    monkeypatch.setattr(arguments, "FIT_OPTIONS", (*sqlbayes.FIT_OPTIONS, new))
    monkeypatch.setattr(sqlbayes.Database, "cross_validate", lambda *_, **given: sys.exit(given["max_depth"]))
    program = command_tree()
    with pytest.raises(SystemExit, match=r"^7$"):
        program.main(["cross-validate", "days.csv", "--target", "play", "--max-depth", "7"], standalone_mode=False)


def test_only_the_public_library_is_used():
    def is_private(name):
        return name.startswith("_") and not name.endswith("__")

    for path in (ROOT / "sqlbayes" / "cli").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Attribute) and (owner := ast.unparse(node.value)) not in ("self", "super()", "os"):
                assert not is_private(node.attr), (path.name, node.attr)
                assert owner != "sqlbayes" or node.attr in (*sqlbayes.__all__, "__version__"), (path.name, node.attr)
            elif isinstance(node, ast.ImportFrom) and node.module == "sqlbayes":
                assert {alias.name for alias in node.names} <= set(sqlbayes.__all__), path.name


@pytest.mark.slow
def test_the_manual_runs_and_shows_every_command(folder, capfd):
    shutil.copytree(ROOT / "examples" / "data", folder, dirs_exist_ok=True)
    (folder / "sqlbayes.duckdb").unlink()
    page = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")
    lines = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.DOTALL | re.MULTILINE)).splitlines()
    typed = [shlex.split(line, comments=True)[1:] for line in lines]
    for words in typed:
        command_tree().main(words, standalone_mode=False)
    assert {words[0] for words in typed} == set(COMMANDS)
    assert "Warning" not in capfd.readouterr().err
    assert set(pd.read_csv("calls.csv").action) == {"call", "leave"}


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sqlbayes", "--help"], capture_output=True, encoding="utf-8"
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "cross-validate" in done.stdout and "typer" in loaded
    assert not loaded & {"pandas", "numpy", "duckdb", "sqlglot"}


@pytest.mark.parametrize("costs", ["costs.csv", """'{"go": {"no": 10, "yes": 0}, "stay": {"no": 0, "yes": 5}}'"""])
def test_decisions(call, costs):
    rows = read(call(f"predict play days.csv --costs {costs} --reject-cost 2.2 --reject-action ask --keep sky"))
    assert list(rows.p_yes) == pytest.approx([SUN] * 2 + [RAIN] * 3)
    assert list(rows.action) == ["go"] * 2 + ["ask"] * 3  # 50/23 is under 2.2, and 20/9 is over it.
    assert "play" not in rows


def test_other_base_rates(call):
    """Under equal priors, the odds of playing under sun are (3/5) / (1/4)."""
    for priors in ("--priors uniform", "--priors yes=0.5 --priors no=0.5"):
        assert read(call(f"predict play days.csv {priors}")).p_yes[0] == pytest.approx(12 / 17)
    assert {"metric", "low", "high"} <= set(read(call("evaluate play days.csv --priors uniform --show intervals")))


def test_from_an_event_log_to_a_view_and_to_another_dialect(call, folder):
    (folder / "orders.csv").write_text("who,day,dollars\nann,2024-01-05,10\nann,2024-01-21,5\nbo,2024-01-30,7\n")
    events = "--events orders.csv=day --key who --db new.duckdb"
    call(f"snapshots {events} --outcome orders --within '10 days' --every 10d --label buys --view asked")
    call(f"history asked {events} --at as_of --window 14 --view features")
    with duckdb.connect("new.duckdb") as connection:
        connection.execute("CREATE TABLE orders AS FROM 'orders.csv'")
        found = connection.execute("SELECT buys, orders_dollars_sum_14d FROM features ORDER BY who, as_of").fetchall()
    assert found == [(False, 10), (True, 0), (None, 5), (None, 7)]
    assert "UNIX_MICROS" in call(
        "history asked --events orders=day --key who --at as_of --db new.duckdb --dialect bigquery"
    )


def test_exported_training_feeds_exported_scoring(call):
    call("export-fit play week --dialect duckdb --out train.sql")
    scoring = call("export play week --dialect duckdb --model-table fitted")
    with duckdb.connect() as elsewhere:
        elsewhere.execute("CREATE TABLE week AS FROM (VALUES ('sun', 'no'), ('rain', 'yes')) AS v(sky, play)")
        elsewhere.execute(f"CREATE TABLE fitted AS {Path('train.sql').read_text(encoding='utf-8')}")
        found = elsewhere.execute(f"SELECT sky, p_yes FROM ({scoring})").fetchall()
    assert dict(found) == pytest.approx({"sun": 1 / 3, "rain": 2 / 3})


def test_results_as_a_file_a_table_a_view_and_a_query(call):
    for destination in ("--out o.parquet", "--table t", "--table t --replace"):
        assert call(f"predict play days.csv {destination}") == ""
    call("predict play 'SELECT sky FROM t' --view v")
    query = call("predict play v --keep sky --sql")
    exported = call("export play t --dialect duckdb --keep sky")
    with duckdb.connect("sqlbayes.duckdb") as connection:
        for source in ("'o.parquet'", "t", "v", f"({query})", f"({exported})"):
            assert connection.execute(f"SELECT max(p_yes) FROM {source}").fetchall() == [(pytest.approx(SUN),)]


def test_fit_options_are_read_from_text(call, folder):
    (folder / "mixed.csv").write_text("y,a=b,note\n0,1,red fox\n0,2,red hen\n1,3,blue fox\n1,9,blue jay\n")
    (folder / "words.txt").write_text("red\nblue\n")
    call(
        "fit mixed.csv --target y --name m --bins a=b=2.5,5 --type note=text --vocabulary words.txt "
        "--priors 0=0.25 --priors 1=0.75 --positive 0 --smoothing 0.5"
    )
    assert json.loads(call("describe m --format json"))["features"] == {"a=b": "binned", "note": "text"}
    # The prior, then bins of 2.5/3.5 and 0.5/3.5, then "red" at 2.5/3 and 0.5/3.
    assert read(call("predict m mixed.csv")).log_odds[0] == pytest.approx(math.log(1 / 3 * 5 * 5))


@pytest.mark.parametrize("columns", ["--columns 'sky, play'", "--columns sky --columns play", "--columns 'sky\nplay'"])
def test_flags_describe_a_file(call, folder, columns):
    (folder / "czech.data").write_text("déšť,ne\ndéšť,ne\nžár,ano\nžár,ano\n", encoding="cp1250")
    source = f"czech.data --encoding cp1250 {columns}"
    call(f"fit {source} --target play --name m")
    rows = read(call(f"predict m {source}"))
    assert list(rows.sky) == ["déšť", "déšť", "žár", "žár"]
    assert list(rows.p_ano) == pytest.approx([1 / 4, 1 / 4, 3 / 4, 3 / 4])


def test_a_flag_chooses_the_sheet(call):
    with pd.ExcelWriter("book.xlsx") as book:
        for sheet, sky in (("first", "sun"), ("second", "rain")):
            pd.DataFrame({"n": [1], "sky": [sky]}).to_excel(book, sheet_name=sheet, index=False)
    assert list(read(call("predict play book.xlsx --sheet second")).p_yes) == pytest.approx([RAIN])


def test_no_output_replaces_the_training_file(call):
    call("fit days.csv --target play --name m --kind naive_bayes")
    for line in ("parameters m", "export m t --dialect duckdb", """predict m "SELECT 'sun' AS sky" """):
        with pytest.raises(sqlbayes.Error, match="never overwritten"):
            call(f"{line} --out days.csv")


def test_an_export_replaces_a_file_and_keeps_its_permissions(call, folder):
    (folder / "q.sql").touch(0o600)
    before = set(folder.iterdir())
    call("export play t --dialect duckdb --out q.sql")
    assert (folder / "q.sql").read_text(encoding="utf-8") == call("export play t --dialect duckdb")
    assert (folder / "q.sql").stat().st_mode & 0o777 == 0o600 and set(folder.iterdir()) == before


@pytest.mark.parametrize(
    ("words", "flag"),
    [("--limit 2", "--limit"), ("--limit 2 --out o.csv", "--limit"), ("--replace --sql", "--replace")],
)
def test_a_flag_without_effect_is_named(capfd, words, flag):
    command_tree().main(["predict", "play", "days.csv", *words.split()], standalone_mode=False)
    assert f"Warning: {flag} has no effect" in capfd.readouterr().err


@pytest.mark.slow
def test_a_models_life(call):
    call("save play play.parquet")
    call("update play days.csv --batch monday")
    with pytest.warns(sqlbayes.DataWarning, match="Skipped the batch 'monday'"):
        call("update play days.csv --batch monday")
    assert read(call("models")).rows[0] == 10
    for line in (
        "load play.parquet --name copy",
        "forget play days.csv",
        "merge play copy --name both",
        "drop copy",
    ):
        call(line)
    assert {m["name"]: m["rows"] for m in json.loads(call("models --format json"))} == {"both": 10, "play": 5}


@pytest.mark.slow
def test_judging(call):
    metrics = json.loads(call("evaluate play days.csv --costs costs.csv --format json"))
    assert (metrics["accuracy"], metrics["mean_cost"]) == (0.8, 1)
    assert list(read(call("evaluate play days.csv --show confusion")).rows) == [2, 0, 1, 2]
    assert list(read(call("drift play days.csv")).psi) == [0]
    evidence = read(call("explain play days.csv --for-class no --against-class yes"))
    assert evidence[evidence.row == 1].evidence.sum() == pytest.approx(math.log(5 / 18))
    call("report play days.csv --out r.html")
    assert "right for 80.0% of the rows" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_inspecting(call):
    assert list(read(call("parameters play")).query("parameter == 'prior'").value) == [0.4, 0.6]
    assert read(call("coefficients play")).set_index("term").coefficient["sky=sun"] == pytest.approx(math.log(2.4))
    assert "naive_bayes model of play" in call("describe play --format table")
    call("fit days.csv --target play --name card --kind scorecard --positive no")
    assert {"bin", "woe", "points"} <= set(read(call("points card --base 500")))


@pytest.mark.slow
def test_validation_needs_no_database(call, folder):
    (folder / "sqlbayes.duckdb").unlink()
    (folder / "split.csv").write_text("x,y,part\n" + "".join(f"{i + 0.5},{i < 6},{i % 2}\n" for i in range(12)))
    assert read(call("cross-validate split.csv --target y --folds part --exclude part")).rows[0] == 12
    ranking = read(call("compare split.csv --target y --folds 2 --feature x --kind lda --kind qda"))
    assert set(ranking.kind) == {"lda", "qda"}
    assert call("models --format json").split() == ["[", "]"]
    assert not (folder / "sqlbayes.duckdb").exists()


def test_install_in_the_database_that_the_environment_names(call, monkeypatch):
    monkeypatch.setenv("SQLBAYES_DB", "other.duckdb")
    call("install")
    with duckdb.connect("other.duckdb") as connection:
        assert connection.execute("FROM duckdb_functions() WHERE function_name = 'bayes_fit'").fetchall()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit days.csv --target play --name m --type sky", "COLUMN=TYPE, not 'sky'"),
        ("fit days.csv --target play --name m --type sky=text --type sky=poisson", "'sky' twice"),
        ("fit days.csv --target play --name m --bins many", "bins must be"),
        ("fit days.csv --target play --name m --vocabulary absent.txt", "'absent.txt' is neither"),
        ("predict play days.csv --costs {go}", "not valid JSON"),
        ("""predict play days.csv --costs '{"go": {"*": 1}, "go": {"*": 2}}'""", "'go' twice"),
        ("predict play days.csv --out o.csv --view v", "--out and --view cannot"),
        ("evaluate play days.csv --out days.csv", "never overwritten"),
        ("drift play d*.csv --out days.csv", "never overwritten"),
        ("export play t --dialect duckdb --costs costs.csv --out costs.csv", "never overwritten"),
        ("report play days.csv --out sqlbayes.duckdb", "never overwritten"),
        ("export play t --dialect duckdb --out sqlbayes.duckdb", "never overwritten"),
        ("export play t --dialect duckdb --out .", "it is a folder"),
        ("export play t --dialect duckdb --out absent/q.sql", "Cannot write the file 'absent/q.sql'"),
        ("predict play play --sheet one", "There is no file 'play'"),
        ("""evaluate play days.csv --costs "FROM 'costs.csv'" --out costs.csv""", "never overwritten"),
        ("snapshots --events t --key k --outcome t --within 1d --every 1d", "SOURCE=TIME_COLUMN, not 't'"),
        ("history t --events t=at --key k --at at --dialect spark --view v", "--view and --dialect cannot"),
    ],
)
def test_mistakes_are_named(call, line, message):
    with pytest.raises(sqlbayes.Error, match=message):
        call(line)
