"""Results on standard output, and messages and a progress bar on standard error. No value can steer a terminal."""

from __future__ import annotations

import io
import os
import stat
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from typing import TextIO, cast

from rich.columns import Columns
from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

import sqlbayes
from sqlbayes.errors import printable

_QUIET_SECONDS = 1.0
_STYLES = {"Error": "bold red", "Warning": "bold yellow"}

_console = Console(stderr=True)
_running_bar = ExitStack()


def is_screen() -> bool:
    return bool(sys.stdout and sys.stdout.isatty())


class _StandardOutput(io.TextIOBase):
    """A pipe or a file gets the text unchanged, in UTF-8. A terminal gets control characters spelled out."""

    def write(self, text: str) -> int:
        if sys.stdout is None:
            raise BrokenPipeError
        if not stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
            end_progress_bar()
        if is_screen():
            data = "\n".join(map(printable, text.split("\n"))).encode(sys.stdout.encoding, "backslashreplace")
        else:
            data = text.encode()
        try:
            while data:  # Unbuffered, a write may take only a part.
                data = data[sys.stdout.buffer.write(data) :]
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            raise
        except OSError as failure:
            message = f"Cannot write the results: {failure.strerror}. Free some space, or send them elsewhere."
            raise sqlbayes.Error(message) from failure
        return len(text)


OUTPUT = cast(TextIO, _StandardOutput())


def write_line(text: str) -> None:
    OUTPUT.write(f"{text}\n")


def tell(message: str, label: str = "") -> None:
    """Show a line, without any password that it repeats. As `Text`, it is never read as markup."""
    from sqlbayes.engines.secrets import without_secrets

    for argument in [*sys.argv[1:], os.environ.get("SQLBAYES_DB", "")]:
        message = message.replace(argument, without_secrets(argument))
    shown = printable(without_secrets(message))
    with suppress(OSError):  # There is nowhere else to say it.
        _console.print(Text.assemble((f"{label}: ", _STYLES[label]) if label else "", shown), soft_wrap=True)


@contextmanager
def progress_bar(activity: str, database: sqlbayes.Database) -> Iterator[None]:
    """On a terminal, show how much of the running query is done. Quick work shows nothing."""
    start = time.monotonic()

    def draw() -> Columns:
        share, elapsed = min(database.progress or 0, 0.99), timedelta(seconds=int(time.monotonic() - start))
        bar = ProgressBar(total=1 if share else None, completed=share, width=30)
        return Columns([activity, bar, f"{share:.0%} {elapsed}" if share else str(elapsed)])

    with _running_bar:
        if sys.stderr and sys.stderr.isatty():
            live = Live(console=_console, transient=True, redirect_stdout=False, get_renderable=draw)
            delay = threading.Timer(_QUIET_SECONDS, live.start)
            delay.start()
            for step in (live.stop, delay.join, delay.cancel):  # They run last to first.
                _running_bar.callback(step)
        yield


def end_progress_bar() -> None:
    """Clear the bar before results reach the same screen."""
    _running_bar.close()
