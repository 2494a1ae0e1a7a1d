"""Processes that are killed or interrupted while they write."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import duckdb
import killed_writer
import pytest

import sqlbayes

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

ROWS = 2_000
ENDLESS_WRITER = """
import sys, sqlbayes
result = sqlbayes.connect(sys.argv[1]).model("m").predict("SELECT 'v1' AS c, sin(i) AS x FROM range(1e12::BIGINT) r(i)")
print("ready", flush=True)
result.to_file(sys.argv[1] + ".csv") if sys.argv[2] == "to_file" else result.to_table("scored", replace=True)
"""


@contextmanager
def running(script, *arguments):
    """A Python process that has printed `ready`. It is killed when the block ends."""
    command = [sys.executable, "-c", script, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            process.kill()


@pytest.fixture
def path(tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as con:
        con.execute(f"CREATE TABLE t AS SELECT i % 2 AS y, 'v' || i % 9 AS c, i / 7 AS x FROM range({ROWS}) AS r(i)")
        result = sqlbayes.connect(con).fit("t", "y", name="m").predict("t")
        result.to_table("scored")
        result.to_file(tmp_path / "shop.duckdb.csv")
    return tmp_path / "shop.duckdb"


def checked_state(path):
    """The state of the database, after checking that the model, its macro and both outputs are whole."""
    with duckdb.connect(path) as con:
        db = sqlbayes.connect(con)
        assert db.models()["rows"].tolist() == [ROWS * (db.model("m").version + 1)]
        assert con.sql("SELECT name FROM (SHOW ALL TABLES) ORDER BY name").fetchall() == [("m",), ("scored",), ("t",)]
        for source in ("scored", "m_predict('t')", f"'{path}.csv'"):
            assert con.sql(f"SELECT count(confidence) FROM {source}").fetchall() == [(ROWS,)]
        return killed_writer.state(con)


@pytest.mark.slow
@pytest.mark.parametrize(("step", "changes"), [("fit", 2), ("update", 1), ("to_table", 1)])
def test_a_kill_after_each_change_of_a_write_leaves_the_old_state(path, step, changes):
    """The writer is killed only once it sees its own change, so a kill that came too late would leave that change."""

    def exit_code(killed_after):
        return subprocess.call([sys.executable, killed_writer.__file__, path, step, str(killed_after)])

    old = checked_state(path)
    for change in range(1, changes + 1):
        assert exit_code(change) == -signal.SIGKILL
        assert checked_state(path) == old
    assert exit_code(changes + 1) == 0
    assert checked_state(path) != old


@pytest.mark.slow
@pytest.mark.parametrize("step", ["to_table", "to_file"])
def test_a_kill_while_rows_are_being_written_leaves_the_old_state(path, step):
    """The kill comes after a megabyte has reached the disk, and the source is too long for the write to end."""

    def size():
        return sum(file.stat().st_size for file in path.parent.iterdir())

    old, old_size = checked_state(path), size()
    with running(ENDLESS_WRITER, path, step) as process:
        deadline = time.monotonic() + 120
        while size() < old_size + 2**20:
            assert process.poll() is None and time.monotonic() < deadline, "Nothing was written."
            time.sleep(0.01)
    assert process.returncode == -signal.SIGKILL
    assert checked_state(path) == old


@pytest.mark.slow
def test_ctrl_c_stops_a_long_query_and_the_connection_goes_on():
    script = """
import sqlbayes
db = sqlbayes.connect()
try:
    print("ready", flush=True)
    db.fit("SELECT i % 2 AS y, i / 3 AS x FROM range(1e12::BIGINT) AS r(i)", "y", name="m", types={"x": "gaussian"})
except KeyboardInterrupt:
    print(len(db.models()))
"""
    with running(script) as process:
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[0] == "0\n"


def test_a_locked_database_is_one_clear_error(path):
    holder = "import duckdb, signal, sys; con = duckdb.connect(sys.argv[1]); print('ready', flush=True); signal.pause()"
    with running(holder, path), pytest.raises(sqlbayes.Error, match="locked by another process"):
        sqlbayes.connect(path)
