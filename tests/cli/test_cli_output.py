"""A pipe gets every value as it is. A terminal gets a table that no value can steer."""

import csv
import io
import json
import shlex

import pandas as pd
import pytest

AWKWARD = ['say "NaN", \\', "two\nlines", "\x1b]0;title\x07", "[bold]Infinity[/bold]", "007", "東京"]
MANY = shlex.quote("SELECT range AS n, 'sun' AS sky FROM range(30000)")


@pytest.fixture
def awkward():
    pd.DataFrame({"note\x1b[2J": AWKWARD, "sky": "sun"}).to_parquet("awkward.parquet")
    return "awkward.parquet"


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_a_pipe_gets_text_unchanged(call, awkward):
    heading, *rows = csv.reader(io.StringIO(call(f"predict play {awkward}")))
    assert [heading[0], *(row[0] for row in rows)] == ["note\x1b[2J", *AWKWARD]
    records = strict_json(call(f"predict play {awkward} --format json"))
    assert [record["note\x1b[2J"] for record in records] == AWKWARD


def test_a_formula_stays_text_unless_it_is_asked_for(call):
    line = """predict play "SELECT '=1+1' AS note, 'sun' AS sky" """
    assert "\n'=1+1,sun" in call(line) and "\n=1+1,sun" in call(f"{line} --raw")


def test_a_pipe_gets_numbers_in_full(call):
    query = "SELECT 9007199254740993 AS big, 1.10 AS price, NULL::INT AS gap, 'sun' AS sky"
    assert "\n9007199254740993,1.10,,sun," in call(f'predict play "{query}"')


def test_json_has_null_for_what_is_no_number(call):
    query = "SELECT 'inf'::DOUBLE AS x, ['-inf'::DOUBLE, 'nan'::DOUBLE, 1] AS xs, 'sun' AS sky FROM range(2000)"
    records = strict_json(call(f'predict play "{query}" --format json'))
    assert [(record["x"], record["xs"]) for record in records] == [(None, [None, None, 1])] * 2000
    one_class = "SELECT 'sun' AS sky, 'yes' AS play"
    assert strict_json(call(f'evaluate play "{one_class}" --format json'))["auc"] is None


@pytest.mark.slow
def test_appending_keeps_what_the_file_held(start, folder):
    (folder / "log.csv").write_text("earlier\n")
    with (folder / "log.csv").open("a") as log:
        assert start(f"predict play {MANY}", stdout=log).wait() == 0
    lines = (folder / "log.csv").read_text().splitlines()
    assert lines[0] == "earlier" and len(lines) == 30002


@pytest.mark.slow
def test_a_terminal_gets_the_first_rows_and_the_answers(screen):
    shown = screen(f"predict play {MANY} --costs costs.csv --limit 3").read()
    table = shown[: shown.index("This is only a part")].splitlines()
    assert sum(line.split()[:1] == ["2"] for line in table) == 1 and max(map(len, table[:-1])) <= 60
    assert {"action", "prediction", "0.7826"} <= set(shown.split())


@pytest.mark.slow
@pytest.mark.parametrize("words", ["--limit 9", "--format csv", "--sql"])
def test_no_value_steers_a_terminal(screen, awkward, words):
    shown = screen(f"predict play {awkward} {words}").read()
    assert r"note\x1b[2J" in shown
    assert "\x1b[2J" not in shown and "\x1b]0" not in shown and "\x07" not in shown
    assert words == "--sql" or "[bold]Infinity[/bold]" in shown


def test_no_message_steers_a_terminal(screen):
    shown = screen("models '[bold]\x1b[2J'").read()
    assert r"[bold]\x1b[2J" in shown and "\x1b[2J" not in shown
