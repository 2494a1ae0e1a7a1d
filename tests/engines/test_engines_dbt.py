"""The models that `export_dbt` writes, built by dbt itself."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import duckdb
import jinja2
import numpy as np
import pandas as pd
import pytest
from engine_servers import QUICK_START
from sklearn import metrics

import sqlbayes

ROOT = Path(__file__).parents[2]
NAMES = {"train": "labelled", "score": "fresh", "costs": "prices"}
# Jinja would act on each of these.
SKY, YES, NO = "sky {{ 1 }}", "{% yes %}", "{# no"
LABELLED = """
SELECT CASE WHEN n % 2 = 0 THEN 'sun' ELSE 'rain' END AS {sky},
    CASE WHEN (n % 2 = 0) <> (n % {{{{ var('odd_one', 7) }}}} < {{{{ var('odd_ones', 1) }}}})
    THEN {yes} ELSE {no} END AS y
FROM {{{{ ref('numbers') }}}}
"""
NOISE = ["--vars", "{odd_one: 4, odd_ones: 2}"]  # Half of each sky's labels are turned over.
# One process runs every command, as dbt and Spark are slow to start.
RUNNER = """
import json, sys
from dbt.cli.main import dbtRunner

answers = []
for command in json.loads(sys.argv[1]):
    done = dbtRunner().invoke(command)
    if command[0] == "show" and done.success:
        answers.append([dict(row) for row in done.result[0].agate_table])
    else:
        failures = [str(result.message) for result in done.result or () if result.status in ("error", "fail")]
        answers.append(" ".join([*failures, str(done.exception or "")]).strip())
with open("answers.json", "w") as file:
    json.dump(answers, file, default=float)
"""


@pytest.fixture
def dbt(tmp_path):
    """Runs commands in `tmp_path`. Each gives its rows, or its errors as one text."""
    program = shutil.which("dbt")
    if program is None:
        give_up = pytest.fail if os.environ.get("SQLBAYES_ENGINES") == "all" else pytest.skip
        give_up('dbt is not installed: pip install ".[test-dbt]"')

    def run(*commands):
        python = Path(program).with_name("python")
        env = {**os.environ, "DO_NOT_TRACK": "1", "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": str(python)}
        done = subprocess.run(
            [python, "-c", RUNNER, json.dumps(commands)], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads((tmp_path / "answers.json").read_text())

    return run


def show(model):
    return ["show", "--inline", f"SELECT * FROM {{{{ ref('{model}') }}}}", "--limit", "-1"]


def start_project(folder, output):
    (folder / "dbt_project.yml").write_text("{name: shop, profile: shop, flags: {send_anonymous_usage_stats: false}}")
    (folder / "profiles.yml").write_text(json.dumps({"shop": {"target": "test", "outputs": {"test": output}}}))
    for name in ("models", "seeds"):
        (folder / name).mkdir()


@pytest.fixture
def pilot(db):
    return db.fit(pd.DataFrame({SKY: ["sun", "rain"] * 2, "y": [YES, NO] * 2}), "y", name="play")


@pytest.fixture(params=["duckdb", "postgres", "spark"])
def dialect(request, tmp_path):
    """Of a project with the models and seeds that `NAMES` names."""
    output = {"type": request.param, "schema": "from_dbt"}
    if request.param == "duckdb":
        output["path"] = "shop.duckdb"
    elif request.param == "postgres":
        url = urlsplit(request.getfixturevalue("postgres_url"))
        output |= {"host": url.hostname, "port": url.port, "user": url.username, "password": url.password}
        output["dbname"] = "postgres"
    elif os.environ.get("SQLBAYES_ENGINES") == "all":
        small = {"spark.master": "local[1]", "spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1"}
        small |= {"spark.sql.codegen.wholeStage": "false", "spark.sql.adaptive.enabled": "false"}
        output |= {"method": "session", "host": "localhost", "server_side_parameters": QUICK_START | small}
    else:
        pytest.skip("set SQLBAYES_ENGINES=all to try spark")
    start_project(tmp_path, output)

    def raw(text, quote="'"):
        return f"{{% raw %}}{quote}{text}{quote}{{% endraw %}}"

    sky, numbers = raw(SKY, "`" if request.param == "spark" else '"'), ", ".join(f"({n})" for n in range(280))
    models = {
        "numbers": f"SELECT * FROM (VALUES {numbers}) AS v(n)",
        "labelled": LABELLED.format(sky=sky, yes=raw(YES), no=raw(NO)),
        "fresh": f"SELECT 'sun' AS {sky} UNION ALL SELECT 'rain'",
        "prices": f"SELECT * FROM (VALUES ('go', {raw(YES)}, 0), ('go', {raw(NO)}, 3), ('stay', '*', 1)) "
        "AS v(action, actual, cost)",
    }
    for name, query in models.items():
        (tmp_path / "models" / f"{name}.sql").write_text(query)
    return request.param


def by_laplace(rows):
    """P(yes) for each sky."""
    counts = pd.crosstab(rows[SKY], rows.y)
    joint = (counts + 1) / (counts.sum() + 2) * counts.sum()
    return joint[YES] / joint.sum(axis=1)


@pytest.mark.slow
def test_only_a_candidate_that_passes_decides(dbt, dialect, pilot, tmp_path):
    pilot.export_dbt(tmp_path / "models" / "play", dialect=dialect, **NAMES)
    looks = map(show, ["play_split", "play_metrics", "play_decisions"])
    # Spark is slow, so it is spared all but one failure.
    retries = [] if dialect == "spark" else [["run"], ["run", "--full-refresh"], ["run", "--select", "play_model"]]
    failures = [[*command, *NOISE] for command in (["build", "--select", "labelled+"], *retries)]
    built, split, (measured,), before, *refusals, rescored, after = dbt(
        ["build"], *looks, *failures, ["run", "--select", "play_decisions"], show("play_decisions")
    )
    assert built == rescored == ""
    assert all("play_model stays as it was" in message and "play_min_gain" in message for message in refusals), refusals

    split = pd.DataFrame(split)
    seen, held_out = (split[split._bayes_held_out == side] for side in (0, 1))
    assert len(split) == 280 and 35 < len(held_out) < 77
    expected = by_laplace(seen)
    for decisions in map(pd.DataFrame, (before, after)):
        assert dict(zip(decisions[SKY], decisions[f"p_{YES}"], strict=True)) == pytest.approx(dict(expected))
        assert dict(zip(decisions[SKY], decisions.action, strict=True)) == {"sun": "go", "rain": "stay"}

    actual, p = held_out.y == YES, held_out[SKY].map(expected)
    assert all(measured[f"{name}_low"] < measured[name] < measured[f"{name}_high"] for name in ("log_loss", "auc"))
    assert {
        name: value for name, value in measured.items() if not name.endswith(("_low", "_high", "_at"))
    } == pytest.approx(
        {
            "held_out_rows": len(held_out),
            "accuracy": metrics.accuracy_score(actual, p > 0.5),
            "log_loss": metrics.log_loss(actual, p),
            "baseline_log_loss": metrics.log_loss(actual, np.full(len(p), (seen.y == YES).mean())),
            "brier": metrics.brier_score_loss(actual, p),
            "auc": metrics.roc_auc_score(actual, p),
        }
    )


@pytest.mark.slow
@pytest.mark.defaults
def test_the_default_is_retrained_and_stays_calibrated(dbt, dialect, db, tmp_path):
    if dialect == "spark":
        pytest.skip("one project is all that Spark has time for")
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(400, 2)), columns=["u", "v"]).assign(c=random.choice(["p", "q"], 400))
    rows["y"] = np.where(2 * rows.u + (rows.c == "p") + random.logistic(size=400) > 0, "up", "down")
    rows.to_csv(tmp_path / "seeds" / "rows_seen.csv", index=False)
    db.fit(rows, "y").export_dbt(tmp_path / "models", dialect=dialect, train="rows_seen", score="rows_seen")
    built, (measured,), decisions = dbt(["build", "--select", "rows_seen+"], show("y_metrics"), show("y_decisions"))
    assert built == "" and measured["log_loss_high"] < measured["baseline_log_loss"]
    decisions = pd.DataFrame(decisions)
    assert decisions.p_up.mean() == pytest.approx((rows.y == "up").mean(), abs=0.03)


@pytest.mark.slow
def test_weights_a_rare_class_and_stale_metrics(dbt, db, tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"y": [1, 2] * 60 + [3], "w": random.integers(1, 4, 121), "note": "a\r{{b}} {\r"})
    rows["x"] = rows.y + random.normal(0, 0.3, 121)
    start_project(tmp_path, {"type": "duckdb", "path": "shop.duckdb"})
    rows.to_parquet(tmp_path / "rows.parquet")
    (tmp_path / "models" / "labelled.sql").write_text("{{ config(materialized='ephemeral') }} FROM 'rows.parquet'")
    options = {"kind": "lda", "weight": "w", "types": {"note": "categorical"}}
    db.fit(rows, "y", **options).export_dbt(tmp_path / "models", dialect="duckdb", train="labelled", score="labelled")
    built, split, (measured,), _, stale = dbt(
        ["build", "--vars", "y_held_out: 0.9"],
        *map(show, ["y_split", "y_metrics"]),
        ["run", "--select", "y_split", "y_candidate"],
        ["run", "--select", "y_model"],
    )
    assert built == "" and "an earlier candidate" in stale
    split = pd.DataFrame(split)
    seen, held_out = (split[split._bayes_held_out == side][list(rows)] for side in (0, 1))
    assert set(seen.y) == {1, 2, 3} and len(held_out) > 95
    expected = db.fit(seen, "y", **options).evaluate(held_out).metrics
    assert measured["held_out_rows"] == held_out.w.sum()
    for name in ("accuracy", "log_loss", "brier", "auc"):
        assert measured[name] == pytest.approx(expected[name])


def test_the_split_and_the_metrics_in_every_dialect(target, here, tmp_path):
    """The text of two dbt models, run without dbt. Whole customers are held out, and judged as `evaluate` would."""
    if target.dialect == "sqlite":
        pytest.skip("SQLite has no hash")
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"who": np.arange(120) // 3, "y": random.choice(list("abc"), 120)})
    rows["x"] = rows.y.where(random.random(120) < 0.6, "a")
    model = here.fit(rows, "y", kind="naive_bayes", features=["x"], entity="who")
    model.export_dbt(tmp_path, dialect=target.dialect, train="visits", score="visits")

    def run(part):
        text = (tmp_path / f"y_{part}.sql").read_text(encoding="utf-8")
        names = {"config": lambda **_: "", "var": lambda _, default: 0.5, "ref": lambda name: name}
        return target.query(jinja2.Template(text).render(names)).rename(columns=str.lower)

    target.put("visits", rows.to_dict("list"))
    split = run("split")
    assert split.groupby("who")._bayes_held_out.nunique().max() == 1 and 30 < split._bayes_held_out.sum() < 90
    model.save(tmp_path / "model.parquet")
    table = pd.read_parquet(tmp_path / "model.parquet").astype(object)
    target.put("y_candidate", table.where(table.notna(), None).to_dict("list"))
    target.put("y_split", split.to_dict("list"))
    found, expected = run("metrics").iloc[0], model.evaluate(split.query("_bayes_held_out == 1")[list(rows)]).metrics
    for name in ("accuracy", "log_loss", "baseline_log_loss", "brier", "auc"):
        assert found[name] == pytest.approx(expected[name])
    assert found.auc_low < found.auc < found.auc_high


@pytest.mark.slow
@pytest.mark.usefixtures("dbt")
def test_the_manual(tmp_path):
    start_project(tmp_path, {"type": "duckdb", "path": "shop.duckdb"})
    for name in ("customers", "prospects"):
        shutil.copy(ROOT / "examples" / "data" / f"{name}.csv", tmp_path / "seeds")
    page = (ROOT / "docs" / "dbt.md").read_text(encoding="utf-8")
    (costs,) = re.findall(r"^```csv\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    (tmp_path / "seeds" / "retention_costs.csv").write_text(costs)
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    env = {**os.environ, "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    env["DO_NOT_TRACK"] = "1"
    done = subprocess.run(["sh", "-e"], input=script, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    with duckdb.connect(tmp_path / "shop.duckdb") as shop:
        # A call costs 40 and saves a leaver's three months of fees.
        query = "SELECT count(*), bool_and((action = 'call') = (p_yes * 3 * monthly_fee > 40)) FROM churn_decisions"
        assert shop.execute(query).fetchall() == [(2000, True)]
        assert sqlbayes.connect(shop).model("churn_model").kind == "blend"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_users_work_is_never_overwritten(pilot, tmp_path):
    paths = pilot.export_dbt(tmp_path, dialect="duckdb", **NAMES)
    assert sorted(paths) == sorted(tmp_path.iterdir())
    gate, decisions = tmp_path / "play_gate.sql", tmp_path / "play_decisions.sql"
    gate.write_text(gate.read_text().replace("0.01", "0.25"))
    pilot.export_dbt(tmp_path, dialect="duckdb", **NAMES | {"score": "others"})
    assert "0.25" in gate.read_text() and "ref('others')" in decisions.read_text(encoding="utf-8")

    for own in (decisions.read_bytes() + b"WHERE TRUE", b"SELECT 1", b"\xff", b""):
        decisions.write_bytes(own)
        before = contents(tmp_path)
        with pytest.raises(sqlbayes.Error, match=r"your own work in 'play_decisions\.sql' would be lost"):
            pilot.export_dbt(tmp_path, dialect="postgres", **NAMES)
        assert contents(tmp_path) == before


def test_a_failure_to_write_one_file_leaves_none(pilot, tmp_path):
    (tmp_path / "play_schema.yml").symlink_to(tmp_path / "absent" / "schema.yml")
    with pytest.raises(sqlbayes.Error, match="Cannot write the file"):
        pilot.export_dbt(tmp_path, dialect="duckdb", **NAMES)
    assert [path.name for path in tmp_path.iterdir()] == ["play_schema.yml"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": "sqlite"}, "SQLite has no hash"),
        ({"train": "rows.csv"}, "train takes the name of a dbt model or seed, not 'rows.csv'"),
        ({"score": "x') }}"}, "score takes the name"),
        ({"costs": {"go": {"*": 1}}}, "costs takes the name of a dbt model or seed, not a dict"),
        ({"score": "play_decisions"}, "which export_dbt writes itself"),
    ],
)
def test_what_cannot_work_is_refused(pilot, tmp_path, options, message):
    with pytest.raises(sqlbayes.Error, match=message):
        pilot.export_dbt(tmp_path / "play", **{"dialect": "duckdb"} | NAMES | options)
    assert not list(tmp_path.iterdir())


def test_a_learned_kind_is_refused(db, weather, tmp_path):
    with pytest.raises(sqlbayes.Error, match="export_dbt cannot train a logistic model"):
        db.fit(weather, "y", kind="logistic").export_dbt(tmp_path, dialect="duckdb", **NAMES)
