"""Standard error: messages, and a progress bar for work that lasts."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from sqlbayes.cli import wording

_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.1
_STYLES = {"Error": "bold red", "Warning": "bold yellow"}

_console = Console(stderr=True)
_bar_ends: list[Callable[[], None]] = []


def tell(message: str, label: str = "") -> None:
    """Show a line. As `Text`, it is never read as markup."""
    shown = wording.for_terminal(message, [*sys.argv[1:], os.environ.get("SQLBAYES_DB", "")])
    line = Text.assemble((f"{label}: ", _STYLES[label]) if label else "", shown)
    with suppress(OSError):  # There is nowhere else to say it.
        _console.print(line, soft_wrap=True)


@contextmanager
def progress_bar(activity: str, done: Callable[[], float | None]) -> Iterator[None]:
    """On a terminal, show how much of the running query is `done`. Quick work shows nothing."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    finished = threading.Event()
    columns = (TextColumn(activity), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=_console, transient=True, auto_refresh=False, redirect_stdout=False)
    # A bar that has a total cannot go back to pulsing, so each state has a bar of its own.
    measured, pulsing = bar.add_task("", total=1, visible=False), bar.add_task("", total=None)

    def draw() -> None:
        if finished.wait(_QUIET_SECONDS):
            return
        with bar:
            while not finished.wait(_REFRESH_SECONDS):
                share = done()
                bar.update(measured, completed=min(share or 0, 0.99), visible=bool(share))
                bar.update(pulsing, visible=not share, refresh=True)

    drawer = threading.Thread(target=draw, daemon=True)

    def end() -> None:
        finished.set()
        drawer.join()

    drawer.start()
    _bar_ends.append(end)
    try:
        yield
    finally:
        end()
        _bar_ends.remove(end)


def end_progress_bar() -> None:
    """Clear the bar before results reach the same screen."""
    for end in _bar_ends:
        end()
