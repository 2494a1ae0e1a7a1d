"""The commands, gathered into one program."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

import sqlbayes
from sqlbayes.cli import arguments, events, judging, managing, scoring

Command = Callable[..., None]

_PANELS: dict[str, list[Command]] = {
    "Fit and decide": [managing.fit, scoring.predict, scoring.explain],
    "From event logs": [events.snapshots, events.history],
    "Run elsewhere": [scoring.export, scoring.export_fit, scoring.export_dbt],
    "Judge": [judging.evaluate, judging.report, judging.cross_validate, judging.compare, judging.drift],
    "Keep current": [managing.update, managing.forget, managing.merge, managing.copy],
    "Inspect": [managing.models, managing.describe, managing.parameters, managing.coefficients, managing.points],
    "Manage": [managing.save, managing.load, managing.drop, managing.install],
}
# The parameters that may name a file that a command reads.
_INPUTS = ("source", "costs", "against", "vocabulary")


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Those of a function or a dataclass, with their annotations evaluated."""
    return list(inspect.signature(function, eval_str=True).parameters.values())


def _flattened(command: Command) -> Command:
    """The command as Typer needs it: a dataclass gives way to its fields, and `**fit_options` to their flags."""
    own = _parameters(command)
    groups: dict[str, Any] = {p.name: p.annotation for p in own if dataclasses.is_dataclass(p.annotation)}
    flat: list[inspect.Parameter] = []
    for parameter in own:
        if parameter.kind is parameter.VAR_KEYWORD:
            flat += arguments.parameters(but="kind" if command is judging.compare else None)
        else:
            flat += _parameters(parameter.annotation) if parameter.name in groups else [parameter]

    @functools.wraps(command)
    def call(**given: Any) -> None:
        out, inputs = given.get("out"), [given.get(name) for name in _INPUTS]
        gathered = {
            name: group(**{member.name: given.pop(member.name) for member in _parameters(group)})
            for name, group in groups.items()
        }
        gathered["db"].out, gathered["db"].inputs = out, inputs
        command(**arguments.read(given), **gathered)

    call.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    call.__annotations__ = {p.name: p.annotation for p in flat}
    return call


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"sqlbayes {sqlbayes.__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn a labelled table into least-cost decisions, inside the database that holds it.

    First: sqlbayes fit customers.csv --target churned --name churn

    Then: sqlbayes predict churn prospects.csv --costs costs.csv
    """


def command_tree() -> Any:
    app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})
    app.callback()(_program)
    for panel, commands in _PANELS.items():
        for command in commands:
            app.command(rich_help_panel=panel)(_flattened(command))
    return typer.main.get_command(app)
