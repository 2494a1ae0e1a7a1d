"""A flag for each of `sqlbayes.FIT_OPTIONS`. Only a new shape of value needs a line here."""

import csv
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from sqlbayes import FIT_OPTIONS, Error
from sqlbayes.cli.arguments import in_panel, number_or_text, pairs, read_priors

# These flags are given once per column, and so are singular too.
_SINGULARS = {"features": "--feature", "types": "--type"}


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
