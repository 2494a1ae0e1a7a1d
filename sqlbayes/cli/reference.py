"""The manual's page on the command line: `python -m sqlbayes.cli.reference > docs/cli.md`."""

import inspect
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from sqlbayes.cli.app import PANELS, command_tree

_INTRODUCTION = """\
# The command line

Each command is the twin of a Python call, and takes its options. `python -m sqlbayes` is the same program.
This page is generated from the commands by `python -m sqlbayes.cli.reference > docs/cli.md`.

## For every command

`--db PATH_OR_URL` names a DuckDB file, or a `postgresql://` or `sc://` URL. The default is `$SQLBAYES_DB`,
or else `sqlbayes.duckdb`. Only `fit`, `load` and `install` create a database file. A command that only reads
opens it read-only, so several can run at once. No message shows a password, but other users of a machine can
see a command's arguments, so keep a URL that has one in `$SQLBAYES_DB`.

A `SOURCE` is a table, a view, a `SELECT` statement, or on DuckDB a [file or glob](inputs.md).

| Where | What goes there |
|---|---|
| a terminal | a table of the first rows, and of the columns that fit; control characters are spelled out |
| a pipe or a redirection | every row as CSV in UTF-8, with text unchanged and numbers in full |
| with `--format json` | an array of rows, or one object for a summary; infinity and NaN are `null` |
| standard error | warnings, errors, and on a terminal a progress bar |

Rows stream as the database computes them, so a run that fails may have printed some. A file that `--out`
names appears whole or not at all.

| Exit status | Meaning |
|---|---|
| 0 | done |
| 1 | a mistake in the data or the options, a locked database or a full disk |
| 2 | a command or an option that does not exist or is missing, or a value of the wrong form |
| 130, 143 | stopped by Ctrl-C or by SIGTERM |
| 141 | the pipe's reader left early, as `head` does; nothing is printed |
"""
_SHARED_PANELS = ("Fitting", "Costs", "Columns", "Output")


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar)
    return " ".join(filter(None, [parameter.opts[0], parameter.metavar]))


def _table(parameters: Iterable[Any]) -> Iterator[str]:
    yield from ("| Option | Meaning |", "|---|---|")
    for parameter in parameters:
        default = getattr(parameter.default, "value", parameter.default)
        has_default = default is not None and default is not False
        suffix = f" Default: `{default}`." if parameter.show_default and has_default else ""
        meaning = parameter.help.replace("{", "`{", 1).replace("}}", "}}`").replace("|", r"\|")
        yield f"| `{_spelling(parameter)}` | {meaning}{suffix} |"
    yield ""


def _link(panel: str) -> str:
    return f"[{panel.lower()}](#options-for-{panel.lower()})"


def _command(name: str, command: Any) -> Iterator[str]:
    usage = " ".join(["sqlbayes", name, *(_spelling(p) for p in command.params if p.required)])
    description, _, example = inspect.cleandoc(command.help).partition("\n\nExample: ")
    yield from (f"### `{usage}`", "", description, "")
    if example:
        yield from ("```text", example, "```", "")
    options = [p for p in command.params if p.param_type_name == "option" and p.name != "db"]
    if own := [p for p in options if p.rich_help_panel not in _SHARED_PANELS]:
        yield from _table(own)
    panels = dict.fromkeys(p.rich_help_panel for p in options)
    links = [_link(panel) for panel in _SHARED_PANELS if panel in panels and panel != "Output"]
    if links:
        yield from (f"It also takes the options for {' and '.join(links)}.", "")
    if flags := [f"`{p.opts[0]}`" for p in options if p.rich_help_panel == "Output"]:
        yield from (f"For its {_link('Output')}: {', '.join(flags)}.", "")


def page() -> str:
    commands, lines = command_tree().commands, [_INTRODUCTION]
    for panel in PANELS:
        lines += [f"## {panel}", ""]
        for name, command in commands.items():
            lines += _command(name, command) if command.rich_help_panel == panel else ()
    everything = [parameter for command in commands.values() for parameter in command.params]
    for panel in _SHARED_PANELS:
        members = {p.name: p for p in everything if p.rich_help_panel == panel}
        lines += [f"## Options for {panel.lower()}", "", *_table(members.values())]
    return "\n".join(lines)


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
