"""A folder with a small model in it, and three ways to run a command there."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest

import sqlbayes
from sqlbayes.cli.app import command_tree

# With Laplace's rule, P(yes | sun) = (3/5 · 3/5) / (3/5 · 3/5 + 2/5 · 1/4) = 18/23, and P(yes | rain) = 4/9.
DAYS = "sky,play\nsun,yes\nsun,yes\nrain,yes\nrain,no\nrain,no\n"


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template")
    (path / "days.csv").write_text(DAYS)
    (path / "costs.csv").write_text("action,no,yes\ngo,10,0\nstay,0,5\n")
    with sqlbayes.connect(path / "sqlbayes.duckdb") as db:
        db.fit(path / "days.csv", "play", kind="naive_bayes", name="play")
    return path


@pytest.fixture(autouse=True)
def folder(template, tmp_path, monkeypatch):
    shutil.copytree(template, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name in ("SQLBAYES_DB", "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def call(capfd):
    """Run a command in this process, which is quick, and give its standard output."""

    def call(line):
        command_tree().main(shlex.split(line), standalone_mode=False)
        return capfd.readouterr().out

    return call


@pytest.fixture
def start():
    """Start the real program."""
    started = []

    def start(line, **options):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        command = [sys.executable, "-m", "sqlbayes", *shlex.split(line)]
        started.append(subprocess.Popen(command, **(streams | options)))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


class Screen:
    """A real terminal, 60 columns wide."""

    def __init__(self, start, line):
        self._reader, writer = os.openpty()
        self._seen = b""
        environment = os.environ | {"TERM": "xterm", "COLUMNS": "60", "PYTHONUTF8": "1"}
        self.process = start(line, stdout=writer, stderr=writer, env=environment)
        os.close(writer)

    def read(self, until=None):
        """All that was written, up to some text or else to the end."""
        while until is None or until.encode() not in self._seen:
            try:
                more = os.read(self._reader, 4096)
            except OSError:  # How Linux reports the end.
                break
            if not more:
                break
            self._seen += more
        return self._seen.decode(errors="replace")


@pytest.fixture
def screen(start):
    if not hasattr(os, "openpty"):
        pytest.skip("This system has no terminals.")
    return lambda line: Screen(start, line)
