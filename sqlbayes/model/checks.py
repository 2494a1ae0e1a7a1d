"""Checks of what a caller gives. Each takes the value and its role in a message, and gives it in its plain form."""

import decimal
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlbayes.errors import Error, quoted, suggestion
from sqlbayes.model.registry import COLUMN_TYPES, KINDS

AUTO = "auto"
_DIRECTIONS = ("up", "down", AUTO)
_MAX_PHRASE = 3


def refuse_unknown(given: Iterable[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            raise Error(f"There is no option {quoted(name)}. {suggestion(name, known)}")


def finite(value: object, role: str) -> float:
    if isinstance(value, numbers.Real | decimal.Decimal) and not isinstance(value, bool):
        number = float(value)
        if math.isfinite(number):
            return number
    raise Error(f"{role} must be a finite number, not {quoted(value)}.")


def between(value: object, role: str, least: float = 0, most: float = math.inf) -> float:
    number = finite(value, role)
    if not least <= number <= most:
        allowed = f"at least {least}" if most == math.inf else f"between {least} and {most}"
        raise Error(f"{role} must be {allowed}, not {number:g}.")
    return number


def share(value: object, role: str) -> float:
    return between(value, role, 0, 1)


def whole(value: object, role: str, least: int = 0) -> int:
    number = finite(value, role)
    if not number.is_integer() or number < least:
        raise Error(f"{role} must be a whole number of at least {least}, not {quoted(value)}.")
    return int(number)


def decay(value: object, role: str = "decay") -> float:
    factor = finite(value, role)
    if not 0 < factor <= 1:
        raise Error(f"{role} must be over 0 and at most 1, not {factor:g}. 0.9 keeps nine tenths of each count.")
    return factor


def phrase_length(value: object, role: str) -> int:
    if (length := finite(value, role)) not in range(1, _MAX_PHRASE + 1):
        raise Error(f"{role} must be 1, 2 or {_MAX_PHRASE}, not {quoted(value)}.")
    return int(length)


def bin_count(value: object, role: str) -> int:
    return whole(value, role, 2)


def bin_share(value: object, role: str) -> float:
    if not 0 <= (least := finite(value, role)) <= 0.5:
        raise Error(f"{role} must be a share of the rows from 0 to 0.5, as in 0.05, not {least:g}.")
    return least


def switch(value: object, role: str) -> bool:
    if value not in (True, False):
        raise Error(f"{role} must be True or False, not {quoted(value)}.")
    return bool(value)


def column(value: object, role: str) -> str:
    return str(value)


def entity(value: object, role: str) -> str | bool:
    """A column, or False for none."""
    if value is True:
        raise Error(f"{role} must name a column, as in 'customer_id', or be False.")
    return False if value is False else str(value)


def label(value: object, role: str) -> object:
    """A class is checked once the rows have shown which there are."""
    return value


def names(value: object, role: str) -> tuple[str, ...]:
    """A list of names, where a lone name counts as a list of one."""
    if isinstance(value, str):
        return (value,)
    if not isinstance(value, Iterable):
        raise Error(f"{role} must be a list of column names, not {quoted(value)}.")
    return tuple(dict.fromkeys(map(str, value)))


def kind(value: object, role: str = "kind") -> str:
    name = "lda" if value == "gda" else value
    if name not in (known := (*KINDS, AUTO)):
        raise Error(f"There is no kind {quoted(value)}. {suggestion(value, known)}")
    return str(name)


def types(value: object, role: str) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise Error(f"{role} must map column names to types, as in {{'body': 'text'}}.")
    for own, name in value.items():
        if name not in tuple(COLUMN_TYPES):
            hint = suggestion(name, COLUMN_TYPES)
            raise Error(f"There is no type {quoted(name)} for the column {quoted(own)}. {hint}")
    return {str(own): name for own, name in value.items()}


def directions(value: object, role: str) -> str | dict[str, str] | None:
    if isinstance(value, str) and value == AUTO:
        return value
    if not isinstance(value, Mapping):
        raise Error(f"{role} must be 'auto', or map columns to directions, as in {{'amount': 'up'}}.")
    for own, name in value.items():
        if not isinstance(name, str) or name not in _DIRECTIONS:
            hint = suggestion(name, _DIRECTIONS)
            raise Error(f"{role} has no direction {quoted(name)} for the column {quoted(own)}. {hint}")
    return {str(own): name for own, name in value.items()} or None


def values(value: object, role: str) -> dict[str, tuple[float | str, ...]] | None:
    """Numbers or levels by column, where a lone one counts as a list of one."""
    if not isinstance(value, Mapping):
        raise Error(f"{role} must map columns to lists of values, as in {{'income': [-999]}}.")
    found = {}
    for name, given in value.items():
        listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        each = f"Each {role} value of {quoted(name)} that is not text"
        if own := tuple(dict.fromkeys(v if isinstance(v, str) else finite(v, each) for v in listed)):
            found[str(name)] = own
    return found or None


def priors(value: object, role: str) -> str | dict[Any, float]:
    if isinstance(value, str) and value in ("learned", "uniform"):
        return value
    if not isinstance(value, Mapping):
        raise Error(f"{role} must be 'uniform', or map each class to its probability, not {quoted(value)}.")
    given = {name: share(p, f"The prior of {quoted(name)}") for name, p in value.items()}
    if abs(sum(given.values()) - 1) > 1e-6:
        raise Error(f"The priors must sum to 1, but they sum to {sum(given.values()):g}.")
    return given


def vocabulary(value: object, role: str) -> int | tuple[str, ...]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return whole(value, role, 1)
    from sqlbayes.query.values import one_case  # It loads numpy, which `--help` should not wait for.

    words = sorted({one_case(str(word)) for word in value})
    if not words:
        raise Error("The vocabulary is empty. Give some words, or a number of words.")
    return tuple(words)


def bins(value: object, role: str) -> int | dict[str, tuple[float, ...]]:
    if not isinstance(value, Mapping):
        return whole(value, role, 2)
    return {str(name): _edges(name, edges) for name, edges in value.items()}


def _edges(name: object, edges: object) -> tuple[float, ...]:
    role = f"The bin edges of {quoted(name)}"
    if isinstance(edges, str) or not isinstance(edges, Iterable):
        raise Error(f"{role} must be a list of numbers, not {quoted(edges)}.")
    found = [finite(edge, f"Each bin edge of {quoted(name)}") for edge in edges]
    if not found or found != sorted(set(found)):
        raise Error(f"{role} must be one or more numbers, each greater than the last.")
    return tuple(found)
