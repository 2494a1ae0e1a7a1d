"""However a run ends, it says so at most once, and leaves nothing half done."""

import os
import re
import shlex
import signal
import socket
from pathlib import Path

import duckdb
import pytest

ENDLESS = shlex.quote("SELECT 'sun' AS sky, range % 2 AS play FROM range(1_000_000_000_000)")
PATIENCE = 60


def complaint(process, status=1):
    """The one line that the process left on standard error."""
    output, errors = process.communicate(timeout=PATIENCE)
    assert (process.returncode, output or "") == (status, ""), errors
    (line,) = errors.splitlines()
    return line


@pytest.mark.slow
def test_a_mistake_is_one_line_in_the_command_lines_terms(start):
    assert re.search(r"Set replace.* --reject-cost 5", complaint(start("fit days.csv --target play --name play")))
    assert "See sqlbayes predict --help." in complaint(start("predict play days.csv --cost x"), status=2)


@pytest.mark.slow
def test_warnings_go_to_standard_error(start):
    output, errors = start("""predict play "SELECT 'snow' AS sky" """).communicate(timeout=PATIENCE)
    assert len(output.splitlines()) == 2
    assert errors.startswith("Warning: ") and "sky" in errors and len(errors.splitlines()) == 1


@pytest.mark.slow
def test_no_failure_leaves_a_new_database(start, folder):
    before = set(folder.iterdir())
    assert "Did you mean 'play'?" in complaint(start("fit days.csv --target paly --name m --db new.duckdb"))
    assert "'new.duckdb' does not exist" in complaint(start("drop play --db new.duckdb"))
    assert set(folder.iterdir()) == before


@pytest.mark.slow
def test_readers_share_a_database_that_a_writer_cannot_have(start):
    with duckdb.connect("sqlbayes.duckdb", read_only=True):
        assert start("predict play days.csv").wait(PATIENCE) == 0
        assert "locked by another process" in complaint(start("drop play"))


@pytest.mark.slow
def test_rows_stream_until_the_pipe_closes(start):
    process = start(f"predict play {ENDLESS}")
    assert process.stdout.readline().startswith("sky,play,prediction")
    process.stdout.close()
    assert (process.wait(PATIENCE), process.stderr.read()) == (141, "")


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="This system has no device that is always full.")
def test_a_full_disk_under_standard_output(start):
    with Path("/dev/full").open("w") as full:
        assert "No space left" in complaint(start(f"predict play {ENDLESS}", stdout=full))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "room"),
    [(f"predict play {ENDLESS} --out o.csv", 100_000), ("fit days.csv --target play --name m --db new.duckdb", 1_000)],
)
def test_a_file_that_cannot_grow_is_not_left(start, folder, line, room):
    resource, before = pytest.importorskip("resource"), set(folder.iterdir())
    process = start(line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "disk is full" in complaint(process)
    assert set(folder.iterdir()) == before


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_long_fit_shows_progress_and_can_be_stopped(screen, folder, number):
    before = set(folder.iterdir())
    terminal = screen(f"fit {ENDLESS} --target play --name m --db new.duckdb")
    assert "Fitting" in terminal.read(until="Fitting")
    terminal.process.send_signal(number)
    assert terminal.process.wait(PATIENCE) == 128 + number
    shown = terminal.read()
    assert shown.endswith("Stopped.\r\n") and "Traceback" not in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")  # The cursor is back.
    assert set(folder.iterdir()) == before


@pytest.mark.slow
def test_ctrl_c_stops_a_stream_that_nobody_reads(start):
    process = start(f"predict play {ENDLESS}")
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert (process.wait(PATIENCE), process.stderr.read()) == (130, "Stopped.\n")


@pytest.mark.slow
def test_a_password_is_never_shown(start, folder):
    before = set(folder.iterdir())
    with socket.socket() as deaf:  # Our own port, where nothing listens.
        deaf.bind(("127.0.0.1", 0))
        url = f"postgresql://ann:tulip%zz@127.0.0.1:{deaf.getsockname()[1]}/shop"
        environment = os.environ | {"SQLBAYES_DB": url}
        assert "tulip" not in complaint(start("models", env=environment))
        assert "tulip" not in complaint(start(f"models {url}"), status=2)
        assert "tulip" not in complaint(start("models ann:tulip@db/shop"), status=2)
        keywords = f"host=127.0.0.1 port={deaf.getsockname()[1]} dbname=shop password=tulip"
        for command in ("install", "drop play"):
            line = complaint(start(f"{command} --db '{keywords}'"))
            assert "tulip" not in line and ("PostgreSQL" in line or "psycopg" in line)
        assert "tulip" not in complaint(start("install --db shop.duckdb?token=tulip"))
        assert "tulip" not in "".join(start("fit --help", env=environment).communicate())
    assert set(folder.iterdir()) == before
