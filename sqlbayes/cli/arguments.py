"""The arguments and options that several commands share, with a flag for each of `sqlbayes.FIT_OPTIONS`."""

import csv
import inspect
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Argument, Option

import sqlbayes
from sqlbayes import FIT_OPTIONS, Error

ModelName = Annotated[str, Argument(metavar="MODEL", help="The name of a stored model.")]
Target = Annotated[str, Option(metavar="COLUMN", help="The column of labels to predict.")]
NewName = Annotated[str, Option(metavar="MODEL", help="The table to store the model in.")]
Dialect = Annotated[
    str, Option("--dialect", metavar="DIALECT", help="The SQL to write, such as duckdb, postgres or spark.")
]
Replace = Annotated[bool, Option("--replace", help="Swap a model of that name, if there is one.")]


# These flags are given once per column, and so are singular too.
_SINGULARS = {"features": "--feature", "types": "--type"}


def in_panel(panel: str, help: str, metavar: str | None = None, *flags: str, **more: Any) -> Any:
    """An option that help lists under that heading."""
    return Option(*flags, metavar=metavar, help=help, rich_help_panel=panel, show_default=False, **more)


def number_or_text(written: str) -> float | str:
    """The library checks the value, and its message names the option."""
    try:
        return float(written)
    except ValueError:
        return written


def pairs(given: list[str], flag: str, form: str = "COLUMN=TYPE") -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in given:
        name, equals, value = pair.rpartition("=")
        if not equals:
            raise Error(f"{flag} takes {form}, not '{pair}'.")
        if found.setdefault(name, value) != value:
            raise Error(f"{flag} names '{name}' twice. Give it once.")
    return found


def read_priors(given: list[str] | None, flag: str = "--priors") -> Any:
    if not given or given in (["uniform"], ["learned"]):
        return given[0] if given else None
    found = pairs(given, flag, "uniform, or CLASS=PROBABILITY once per class")
    return {name: number_or_text(probability) for name, probability in found.items()}


_file, _cost, _column = (partial(in_panel, panel) for panel in ("A file as the source", "Costs", "Columns"))


@dataclass(frozen=True)
class Source:
    source: Annotated[str, Argument(metavar="SOURCE", help="A table, a view, a SELECT statement, a file or a glob.")]
    encoding: Annotated[str | None, _file("Its encoding, such as cp1250.", "NAME")] = None
    columns: Annotated[list[str] | None, _file("The names of its columns, if it has no header.", "NAME,NAME")] = None
    sheet: Annotated[str | None, _file("The sheet to read from a workbook.", "NAME")] = None

    @property
    def rows(self) -> object:
        """The source as the library takes it."""
        if self.encoding is None and not self.columns and self.sheet is None:
            return self.source
        lines = csv.reader("\n".join(self.columns or []).splitlines(), skipinitialspace=True)
        names = [name for line in lines for name in line] if self.columns else None
        return sqlbayes.File(self.source, self.encoding, names, self.sheet)


@dataclass(frozen=True)
class CostOptions:
    costs: Annotated[
        str | None,
        _cost(
            "The cost of each action for each class: a table or file with action, actual and cost, "
            'its wide form, or JSON such as {"call": {"*": 20}, "leave": {"no": 0, "yes": 100}}.',
            "SOURCE",
        ),
    ] = None
    reject_cost: Annotated[float | None, _cost("Add the action of declining to decide, at this cost.", "COST")] = None
    reject_action: Annotated[str, _cost("The name of that action, by default reject.", "NAME")] = "reject"

    def keywords(self) -> dict[str, Any]:
        if not (self.costs and self.costs.lstrip().startswith("{")):
            return asdict(self)
        try:
            return asdict(self) | {"costs": json.loads(self.costs, object_pairs_hook=_without_repeats)}
        except json.JSONDecodeError as failure:
            raise Error(f"--costs is not valid JSON: {failure}. Put each name in double quotes.") from failure


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    names = [name for name, _ in pairs]
    for name in names:
        if names.count(name) > 1:
            raise Error(f"--costs names '{name}' twice in one object. Give it once.")
    return dict(pairs)


@dataclass(frozen=True)
class DecisionOptions(CostOptions):
    """The costs, and what else bears on a stored model's decisions."""

    capacity: Annotated[
        list[str] | None, _cost("Give this action only to that many rows: those that gain most.", "ACTION=ROWS")
    ] = None
    per: Annotated[str | None, _cost("The capacity holds for each value of this column.", "COLUMN")] = None
    priors: Annotated[
        list[str] | None, _cost("Decide under other base rates: uniform, or CLASS=PROBABILITY once per class.", "PRIOR")
    ] = None

    def keywords(self) -> dict[str, Any]:
        given = pairs(self.capacity or [], "--capacity", "ACTION=ROWS")
        capacity = {action: number_or_text(rows) for action, rows in given.items()} or None
        return super().keywords() | {"capacity": capacity, "priors": read_priors(self.priors)}


@dataclass(frozen=True)
class ColumnOptions:
    keep: Annotated[list[str] | None, _column("Give back only this column of the source. Repeatable.", "COLUMN")] = None
    prefix: Annotated[str, _column("Start the name of each new column with this.", "TEXT")] = ""
    scores: Annotated[
        bool, _column("Add a score per class: its log posterior, up to a constant.", None, "--scores")
    ] = False
    top: Annotated[int | None, _column("Add the next most probable classes, up to this many in all.", "NUMBER")] = None
    points: Annotated[bool, _column("Add a two-class scorecard's points.", None, "--points")] = False
    base: Annotated[float | None, _column("With --points: the points at the given odds.", "POINTS")] = None
    odds: Annotated[float | None, _column("With --points: the odds to 1 against the positive class.", "NUMBER")] = None
    double: Annotated[float | None, _column("With --points: the points that double the odds.", "POINTS")] = None
    reasons: Annotated[
        int | None, _column("Add this many of the card's tables in which the row lost most points.", "NUMBER")
    ] = None

    def keywords(self) -> dict[str, Any]:
        given = asdict(self) | {"keep": self.keep or None}
        scale = {name: value for name in ("base", "odds", "double") if (value := given.pop(name)) is not None}
        if scale and not self.points:
            raise Error(f"--{next(iter(scale))} sets the scale of the points. Add --points, or leave it out.")
        return given | {"points": scale or self.points}


@dataclass(frozen=True)
class FoldOptions:
    folds: Annotated[
        str, Option(metavar="NUMBER_OR_COLUMN", help="A number of stratified folds, or a column of each row's fold.")
    ] = "5"
    seed: Annotated[int, Option(metavar="NUMBER", help="Shuffles the folds.")] = 0
    forward: Annotated[
        bool, Option("--forward", help="Score each value of the folds' column by a model of the earlier ones only.")
    ] = False
    gap: Annotated[
        int, Option(metavar="NUMBER", help="With --forward: also leave out this many folds just before the scored one.")
    ] = 0

    def keywords(self) -> dict[str, Any]:
        is_number = self.folds.removeprefix("-").isdecimal()
        return asdict(self) | {"folds": int(self.folds) if is_number else self.folds}


def _bins(given: list[str], flag: str) -> object:
    if len(given) == 1 and "=" not in given[0]:
        return number_or_text(given[0])
    found = pairs(given, flag, "one number, or COLUMN=EDGE,EDGE,… once per column")
    return {column: [number_or_text(edge) for edge in edges.split(",")] for column, edges in found.items()}


def _directions(given: list[str], flag: str) -> object:
    return given[0] if given == ["auto"] else pairs(given, flag, "auto, or COLUMN=DIRECTION once per column")


def _values(given: list[str], flag: str) -> object:
    found = pairs(given, flag, "COLUMN=VALUE,VALUE,… once per column")
    return {column: next(csv.reader([values], skipinitialspace=True)) for column, values in found.items()}


def _vocabulary(given: str, flag: str) -> object:
    if isinstance(size := number_or_text(given), float):
        return size
    try:
        return Path(given).expanduser().read_text(encoding="utf-8-sig").split()
    except (OSError, UnicodeError, RuntimeError) as failure:
        raise Error(f"{flag} takes a number, or a UTF-8 file of words, but '{given}' is neither.") from failure


class _Shape(NamedTuple):
    """How a value is typed at the command line, and how it is then read for the library."""

    type: Any
    metavar: str | None
    hint: str = ""
    read: Callable[[Any, str], object] = lambda given, flag: given


_SHAPES = {
    "switch": _Shape(bool, None),
    "number": _Shape(float, "NUMBER"),
    "share": _Shape(float, "NUMBER"),
    "whole number": _Shape(int, "NUMBER"),
    "column": _Shape(str, "COLUMN"),
    "entity": _Shape(str, "COLUMN", "Write false for none.", lambda given, flag: given.lower() != "false" and given),
    "columns": _Shape(list[str], "COLUMN", "Repeatable."),
    "class": _Shape(str, "CLASS"),
    "kind": _Shape(str, "KIND"),
    "types": _Shape(list[str], "COLUMN=TYPE", "Repeatable.", pairs),
    "priors": _Shape(list[str], "PRIOR", "Write CLASS=PROBABILITY once per class.", read_priors),
    "bins": _Shape(list[str], "BINS", "Write COLUMN=EDGE,EDGE once per column.", _bins),
    "vocabulary": _Shape(str, "WORDS", "Give words in a file.", _vocabulary),
    "phrase length": _Shape(int, "NUMBER"),
    "bin count": _Shape(int, "NUMBER"),
    "bin share": _Shape(float, "SHARE"),
    "directions": _Shape(list[str], "DIRECTION", "Write COLUMN=DIRECTION once per column.", _directions),
    "values": _Shape(list[str], "COLUMN=VALUE,VALUE", "Repeatable.", _values),
}


def _flags(name: str) -> list[str]:
    if name == "frequencies":
        return ["--frequencies/--no-frequencies"]
    return [flag for flag in (_SINGULARS.get(name), f"--{name.replace('_', '-')}") if flag]


def parameters(but: str | None) -> Iterator[inspect.Parameter]:
    """Each has the default None, so that the library's own default holds."""
    for option in FIT_OPTIONS:
        if option.name != but:
            shape = _SHAPES[option.takes]
            default = "" if option.default is None or option.default is False else f"Default: {option.default}."
            help = " ".join(filter(None, (option.meaning, shape.hint, default)))
            flag = in_panel("Fitting", help, shape.metavar, *_flags(option.name))
            annotation: Any = Annotated[shape.type | None, flag]
            yield inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def read(given: dict[str, Any]) -> dict[str, Any]:
    """A command's keywords, with the options of fit as the library takes them, and without those not given."""
    keywords = dict(given)
    for option in FIT_OPTIONS:
        if (value := keywords.pop(option.name, None)) not in (None, []):
            keywords[option.name] = _SHAPES[option.takes].read(value, _flags(option.name)[0])
    return keywords
