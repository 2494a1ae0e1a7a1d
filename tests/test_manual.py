"""The README, the docs' Python and the examples run as they stand."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def run(tmp_path):
    for folder in ("examples", "sql"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def call(*command, script=None):
        env = {**os.environ, "PATH": path}
        done = subprocess.run(command, input=script, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return call


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_in_the_docs(run, page):
    run("python", "-", script="\n".join(blocks(page, "python")))


def test_the_readme_in_sql_and_at_the_command_line(run):
    assert "call" in run("duckdb", "-bail", script="\n".join(blocks(PAGES[0], "sql")))
    (commands,) = (block for block in blocks(PAGES[0], "sh") if block.startswith("sqlbayes"))
    assert "mean_cost" in run("sh", "-e", script=commands)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.slow
def test_each_step_of_the_demo_lowers_the_cost(run, tmp_path):
    costs = [
        float(figure)
        for figure in re.findall(r"^ +(\d+\.\d\d)  ", run("python", "examples/screening.py", "r.html"), re.M)
    ]
    assert len(costs) == 4 and costs == sorted(costs, reverse=True)
    assert "second test" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_year_has_a_promotion_and_a_rollback_where_its_data_turns(run, tmp_path):
    months = re.findall(r"^2026-(\d\d) +(\d+) +\S+ +\S+ *(\w*)", run("python", "examples/twelve_months.py"), re.M)
    assert [calls for _, calls, _ in months] == ["500"] * 12
    assert {month: event for month, _, event in months if event} == {"05": "promoted", "09": "rolled"}
    assert "2026-12" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_text_filter(run):
    assert re.findall(r"(discard|deliver|review)$", run("python", "examples/text_filter.py"), re.M) == [
        "discard",
        "deliver",
        "review",
    ]


@pytest.mark.slow
def test_the_loans(run):
    shown = run("python", "examples/loans.py")
    lines = dict(re.findall(r"^(free card|one page) +(\d+)", shown, re.M))
    assert int(lines["one page"]) <= 21 < int(lines["free card"]) and "gives up 0.0" in shown
    before, after = (re.findall("lend|refuse", part) for part in shown.split("collateral"))
    assert (before, after) == (["refuse", "lend", "refuse", "refuse"], ["refuse", "lend", "lend", "refuse"])
