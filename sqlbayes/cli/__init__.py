"""The command line: a twin of each Python call. However a run ends, the user gets at most one message about it.

Help must come at once, so pandas, DuckDB and sqlglot are imported only inside the functions that work.
"""

import os
import signal
import sys
import warnings
from collections.abc import Sequence

from sqlbayes import Error

_FAILED, _MISUSED = 1, 2
_SIGNALLED = 128  # A shell reports this plus the number of the signal that ended a program.
_PIPE_CLOSED = _SIGNALLED + 13
_AS_FLAGS = " (At the command line, an option such as reject_cost=5 is written --reject-cost 5.)"


def main() -> int:
    """Run the command in `sys.argv`, and give its exit status."""
    received: list[int] = []

    def stop(number: int, frame: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)  # If a driver does not let go, a second one ends the process.
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, stop)
    try:
        return _run(sys.argv[1:] or ["--help"])
    except (Exception, KeyboardInterrupt) as failure:
        if sys.stdout:  # Or Python would fail once more at exit, over output that it cannot flush.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not received:
            return _explain(failure)
        _complain("Stopped.")  # A library may have turned the interruption into an error of its own.
        return _SIGNALLED + received[0]


def _run(words: Sequence[str]) -> int:
    import typer  # Only now, so that Ctrl-C during the import is handled too.

    from sqlbayes.cli import terminal
    from sqlbayes.cli.app import command_tree

    if any("\ud800" <= letter <= "\udfff" for word in words for letter in word):
        raise Error("An argument is not valid UTF-8. Retype it, or rename the file that it names.")
    warnings.showwarning = lambda message, *where, **more: terminal.tell(str(message), "Warning")
    program = command_tree()
    try:
        with program.make_context("sqlbayes", list(words)) as context:
            program.invoke(context)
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
        message = str(failure)
        names_option = "--" not in message and any(sign in message for sign in ("='", "={", "=[", "=True", "Set "))
        _complain(message + (_AS_FLAGS if names_option else ""), "Error")
    else:
        raise failure
    return _FAILED


def _complain(message: str, label: str = "") -> None:
    from sqlbayes.cli import terminal

    terminal.end_progress_bar()
    terminal.tell(message, label)
