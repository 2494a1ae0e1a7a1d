"""The SQL in the manual runs in DuckDB's own client, and prints what the manual shows."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def table_rows(text):
    """The cells of each row of the Markdown tables in a text, without their rules."""
    lines = [line for line in text.splitlines() if line.startswith("|") and re.search(r"\w", line)]
    return [[cell.strip() for cell in line.split("|")] for line in lines]


@pytest.mark.parametrize("page", ["sql-tutorial.md", "sql-reference.md"])
def test_page(page, checkout, scratch_checkout):
    client = shutil.which("duckdb", path=Path(sys.executable).parent)
    if client is None:
        pytest.skip("DuckDB's client is not installed: pip install duckdb-cli")
    text = (checkout / "docs" / page).read_text(encoding="utf-8")
    script = "".join(re.findall(r"```sql\n(.*?)```", text, re.DOTALL))
    shown = table_rows("".join(re.findall(r"```\n\n```text\n(.*?)```", text, re.DOTALL)))

    ran = subprocess.run(
        [client, "-bail", "-markdown", "shop.duckdb"],
        input=script,
        cwd=scratch_checkout,
        capture_output=True,
        encoding="utf-8",
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    printed = table_rows(ran.stdout)
    assert printed
    assert [row for row in shown if row not in printed] == []
