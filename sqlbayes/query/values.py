"""The one text of a value, by which levels and classes are matched. `reader` has the same rules in SQL."""

import datetime
import decimal
import re
import unicodedata
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from sqlbayes.errors import Error, quoted, suggestion
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Form, Storage, storage_of
from sqlbayes.query.syntax import Sql

NUMBER = r"^\s*[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?\s*$"
WHOLE = r"^-?[1-9][0-9]*$"
ISO_TIME = (
    "^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
    "([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-9]{2}([.][0-9]+)?)? ?(Z|UTC|[+-][0-9]{2}(:?[0-9]{2})?)?)?$"
)
SPELLINGS = {"true": ("true", "t", "yes", "y", "1", "1.0"), "false": ("false", "f", "no", "n", "0", "0.0")}
LARGEST_WHOLE = 1e15

_DAY, _TIME = r"\d{4}-\d\d-\d\d", r"\d+:\d\d:\d\d(\.\d+)?"
_SPAN = rf"((?!-1 \w+s)-?\d+ (year|month|day)s? ?)*(-?{_TIME})?"
_LEVELS = {
    Form.DATE: _DAY,
    Form.TIMESTAMP: rf"{_DAY} {_TIME}",
    Form.ZONED: rf"{_DAY} {_TIME}\+00",
    Form.MONTHS: r"(-?\d+ (year|month)s? ?)+",
    Form.INTERVAL: rf"(?=.){_SPAN}",
}
_OLD_LEVELS = {
    Form.ZONED: rf"{_DAY} {_TIME}((?!\+00$)[+-][\d:]+)?",
    Form.MONTHS: rf"(?!{_SPAN}$).*\d.*",
    Form.INTERVAL: rf"(?!{_SPAN}$).*\d.*",
    Form.PADDED: r"(?s).* ",
    Form.WIDE: r".*e\+\d+|-?(?=.{17})\d+\.\d+(e-\d+)?",
}


def _number_text(value: float) -> str:
    return str(int(value)) if value.is_integer() and abs(value) < LARGEST_WHOLE else repr(value)


def level_text(value: object, origin: str = "text") -> str | None:
    """The one text of a value among levels that came from a `number`, a `boolean` or `text`."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool):
        written = str(int(value)) if origin == "number" else str(value).lower()
    elif isinstance(value, float | decimal.Decimal):
        written = (
            str(int(value)) if isinstance(value, decimal.Decimal) and value % 1 == 0 else _number_text(float(value))
        )
    else:
        written = str(value)
    if origin == "boolean":
        return next((level for level, forms in SPELLINGS.items() if written.strip().lower() in forms), None)
    if origin == "number" and not re.fullmatch(WHOLE, written):
        return _number_text(float(written)) if re.match(NUMBER, written, re.ASCII) else None
    return written


def one_case(text: str) -> str:
    """In lower case and one Unicode form, letter by letter as the engines do it: no final sigma, no dot added to İ."""
    lowered = text.lower() if text.isascii() else "".join(c.lower()[0] for c in unicodedata.normalize("NFC", text))
    return lowered.replace("ς", "σ")


def loose_text(level: str) -> str:
    """What a level has in common with its spellings in another letter case, Unicode form or outer spaces."""
    return one_case(level.strip())


def by_loose_text(levels: Iterable[str]) -> dict[str, str]:
    """Each level under its loose text, unless another level has that too."""
    found: dict[str, list[str]] = {}
    for level in levels:
        found.setdefault(loose_text(level), []).append(level)
    return {key: alike[0] for key, alike in found.items() if len(alike) == 1}


def form_of(levels: Iterable[str]) -> Form | None:
    """What these levels may have come from, for a column whose type cannot be seen."""
    finite = [level for level in levels if not level.endswith("infinity")]
    fitting = (form for form, pattern in _LEVELS.items() if all(re.fullmatch(pattern, level) for level in finite))
    return next(fitting, None) if finite else None


def old_levels(levels: Iterable[str], form: Form | None) -> tuple[str, ...]:
    """The levels that a plain cast of such a column may have given. Models stored by version 0.1 hold them."""
    return tuple(filter(re.compile(_OLD_LEVELS[form]).fullmatch, levels)) if form in _OLD_LEVELS else ()


def aliases(levels: Iterable[str], origin: str) -> dict[str, str]:
    """For text levels, the one that each number or boolean stands for, where it is spelled differently."""
    meanings: dict[str | None, list[str]] = {}
    for level in levels:
        meanings.setdefault(level_text(level, origin), []).append(level)
    return {value: found[0] for value, found in meanings.items() if value and len(found) == 1 and found != [value]}


def true_and_false(levels: Iterable[str]) -> dict[str, str]:
    """If the levels are just these two words, each by its lower case: a spreadsheet saves `true` as `TRUE`."""
    first = list(islice(levels, 3))
    spellings = {level.lower(): level for level in first}
    return spellings if len(first) == 2 and spellings.keys() == SPELLINGS.keys() else {}


@dataclass(frozen=True)
class Classes:
    """A model's classes, in order, as their texts."""

    texts: tuple[str, ...]
    type: str

    @classmethod
    def sorted(cls, texts: Iterable[str], label_type: str) -> "Classes":
        by_value = (storage_of(label_type) or Storage.TEXT).is_number
        return cls(tuple(sorted(set(texts), key=decimal.Decimal if by_value else str)), label_type)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def storage(self) -> Storage:
        return storage_of(self.type) or Storage.TEXT

    @property
    def values(self) -> list[Any]:
        """The classes in the label's own type."""
        return [self.value_of(text) for text in self.texts]

    def value_of(self, text: str) -> Any:
        """A label in the classes' type, or as text if it does not fit that."""
        readers: dict[str, Callable[[str], Any]] = {
            "BOOLEAN": lambda text: {"true": True, "false": False}.get(text, text),
            "FLOAT": float,
            "DOUBLE": float,
            "DATE": datetime.date.fromisoformat,
            "TIMESTAMP": lambda text: np.datetime64(text, "us").item(),
            "UUID": uuid.UUID,
            "VARCHAR": str,
        }
        other = int if self.storage is Storage.INTEGER else decimal.Decimal
        try:
            return readers.get(self.type, other)(text)
        except (ValueError, decimal.InvalidOperation):
            return text

    def literals(self) -> list[Sql]:
        return [s.text(text) if self.type == "VARCHAR" else s.cast(s.text(text), self.type) for text in self.texts]

    def find(self, value: object) -> int | None:
        """The position of the class that a value names."""
        text = level_text(value, self.storage.origin)
        if text not in self.texts and self.storage.origin == "text" and not isinstance(value, str):
            origin = "boolean" if isinstance(value, bool | np.bool_) else "number"
            text = aliases(self.texts, origin).get(text or "")
        elif text is not None and self.storage.origin == "text":
            text = true_and_false(self.texts).get(text.lower(), text)
        return self.texts.index(text) if text in self.texts else None

    def position(self, value: object, role: str) -> int:
        found = self.find(value)
        if found is None:
            raise Error(f"{role} names {quoted(value)}, which is not a class. {suggestion(value, self.texts)}")
        return found
