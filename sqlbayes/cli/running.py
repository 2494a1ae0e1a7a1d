"""One run of the command line. However it ends, the user gets at most one message about it."""

import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from sqlbayes.cli.signals import Stopper
from sqlbayes.errors import Error

_FAILED, _MISUSED = 1, 2
_PIPE_CLOSED = 141  # As a shell reports a program that SIGPIPE ended.


def main() -> int:
    """Run the command in `sys.argv`, and give its exit status."""
    stopper = Stopper(lambda: _complain("Stopped."))
    try:
        return _run(sys.argv[1:] or ["--help"])
    except (Exception, KeyboardInterrupt) as failure:
        _discard_output()
        # A library may have turned the interruption into an error of its own.
        return _explain(failure) if stopper.received is None else stopper.conclude(stopper.received)


def _run(words: Sequence[str]) -> int:
    import typer

    from sqlbayes.cli import terminal
    from sqlbayes.cli.app import command_tree

    def show_warning(message: Warning | str, *where: Any) -> None:
        terminal.tell(str(message), "Warning")

    warnings.showwarning = show_warning  # type: ignore[assignment]
    for word in words:
        if any("\ud800" <= letter <= "\udfff" for letter in word):
            raise Error("An argument is not valid UTF-8. Retype it, or rename the file that it names.")
    commands = command_tree()
    try:
        with commands.make_context("sqlbayes", list(words)) as context:
            commands.invoke(context)
    except typer.Exit as done:
        return done.exit_code
    return 0


def _explain(failure: BaseException) -> int:
    if isinstance(failure, BrokenPipeError):
        return _PIPE_CLOSED  # The reader has all that it wants, as with `| head`.
    # Typer's class for these has moved from release to release.
    if usage := getattr(failure, "format_message", None):
        path = getattr(getattr(failure, "ctx", None), "command_path", "sqlbayes")
        sentence = usage().rstrip()
        _complain(f"{sentence}{'' if sentence.endswith(('.', '?')) else '.'} See {path} --help.", "Error")
        return _MISUSED
    if isinstance(failure, MemoryError):
        _complain("There is not enough memory. Use fewer columns, or a larger machine.", "Error")
    elif isinstance(failure, Error | OSError):
        _complain(str(failure), "Error")
    else:
        raise failure
    return _FAILED


def _complain(message: str, label: str = "") -> None:
    from sqlbayes.cli import terminal

    terminal.end_progress_bar()
    terminal.tell(message, label)


def _discard_output() -> None:
    """Keep Python from failing once more at exit, over output that it cannot flush."""
    if sys.stdout:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
