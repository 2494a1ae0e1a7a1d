"""`dbt build` on the example project."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest


@pytest.fixture
def dbt():
    program = shutil.which("dbt", path=Path(sys.executable).parent) or shutil.which("dbt")
    if program is None:
        give_up = pytest.fail if os.environ.get("SQLBAYES_ENGINES") == "all" else pytest.skip
        give_up('dbt is not installed: pip install ".[dbt]"')
    return program


@pytest.mark.slow
def test_the_examples_view_follows_the_costs_and_only_a_good_model(dbt, scratch_checkout):
    project = scratch_checkout / "examples" / "dbt"
    built = subprocess.run([dbt, "build"], cwd=project, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr

    with duckdb.connect(project / "shop.duckdb") as shop:
        # A call costs 40 and saves a leaver's three months of fees.
        query = """
            SELECT count(*), bool_and((action = 'call') = (probability * 3 * monthly_fee > ?))
            FROM decisions
        """
        assert shop.execute(query, [40]).fetchall() == [(2000, True)]
        shop.execute("UPDATE retention_costs SET cost = 90 WHERE cost = 40")
        assert shop.execute(query, [90]).fetchall() == [(2000, True)]
        decided = shop.execute("FROM decisions ORDER BY id").fetchall()

    (project / "models" / "churn_candidate.sql").write_text(
        """FROM bayes_fit('{{ ref("customers") }}', 'churned', positive := 'yes', features := ['monthly_fee'])"""
    )
    for command in ("build", "run"):
        failed = subprocess.run(
            [dbt, command, "--select", "churn_candidate+"], cwd=project, capture_output=True, text=True
        )
        assert failed.returncode == 1 and "churn stays as it was: the AUC of the candidate is 0." in failed.stdout
        with duckdb.connect(project / "shop.duckdb") as shop:
            assert shop.execute("FROM decisions ORDER BY id").fetchall() == decided
