"""The rules that give a column its type, from a few aggregates of it.

Some rows settle most questions, by a counterexample or by their shares. Only the rest are asked of the whole.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sqlbayes.query.naming import may_name_identifiers
from sqlbayes.query.relation import Column, Storage
from sqlbayes.score.families.times import is_time

EMPTY, PERIODS, _DATES, IDENTIFIERS = "no values", "periods", "dates or times", "identifiers"

MIN_IDENTIFIERS = 100
_MAX_PHRASE_LEVELS = 100


@dataclass(frozen=True)
class Profile:
    """Counts of a column's values. Those after `distinct` are of text only."""

    values: int
    low: float | None = None
    high: float | None = None
    distinct: int | None = None
    numbers: int = 0
    blanks: int = 0
    leading_zeros: int = 0
    spaced: int = 0
    wordy: int = 0

    @property
    def is_binary(self) -> bool:
        return self.low is None or (self.low >= 0 and (self.high or 0) <= 1)

    @property
    def is_numeric_text(self) -> bool:
        return self.numbers + self.blanks == self.values and not self.leading_zeros

    @property
    def span(self) -> float:
        """How many integers lie from the least value to the greatest."""
        return 0 if self.low is None or self.high is None else self.high - self.low + 1


@dataclass(frozen=True)
class Verdict:
    type: str
    objection: str | None = None
    """Why the column is left out, unless it is asked for by name."""


def needs_whole(column: Column, head: Profile) -> bool:
    """Whether the rest of the table could overturn what some rows show. For text, they are a random sample."""
    if head.values == 0:
        return True
    if column.storage is Storage.INTEGER:
        return head.is_binary or head.span >= head.values
    if column.storage is Storage.TEXT:
        # By Hoeffding's bound, a share of over half falls this far short in fewer than one sample in 10¹⁵.
        may_be_text = min(head.wordy, head.distinct or 0) >= head.values / 2 - 4.2 * math.sqrt(head.values)
        return head.is_numeric_text or head.distinct == head.values or may_be_text
    return False


def may_be_key(column: Column, profile: Profile) -> bool:
    """Whether a column of numbers is an identifier if its values are all distinct."""
    named_so = may_name_identifiers(column.name)
    return profile.values >= MIN_IDENTIFIERS and (named_so or profile.span == profile.values)


def verdict(column: Column, profile: Profile | None, *, has_block: bool) -> Verdict:
    """The column's type. `profile` is of the whole table, or None if some rows left no doubt."""
    if column.storage is Storage.DATE:
        return Verdict("categorical", _DATES)
    if column.storage is Storage.OTHER:
        return Verdict("categorical", "nested or binary values")
    usual = {"boolean": "bernoulli", "number": "gaussian", "text": "categorical"}[column.storage.origin]
    if profile is None:
        return Verdict(usual)
    if profile.values == profile.blanks:
        return Verdict(usual, EMPTY)

    all_distinct = profile.distinct == profile.values
    is_text = column.storage is Storage.TEXT
    if column.storage is Storage.INTEGER or (is_text and profile.is_numeric_text):
        if all_distinct and may_be_key(column, profile):
            return Verdict("gaussian", IDENTIFIERS)
        return Verdict("bernoulli" if profile.is_binary and not (is_text or has_block) else "gaussian")
    if is_text and all_distinct and profile.values >= MIN_IDENTIFIERS and not profile.spaced:
        return Verdict(usual, IDENTIFIERS)
    if is_text and min(profile.wordy, profile.distinct or 0) > profile.values / 2:
        return Verdict("text")
    return Verdict(usual)


def remedy(objection: str, columns: Sequence[Column]) -> str:
    """How to learn from these columns, which were left out for that reason."""
    if objection == IDENTIFIERS:
        return "Name a column in features or types to use it anyway."
    if any(map(is_time, columns)):
        return "To learn from its hour, weekday and month, give a column the type 'time' with types."
    if any(column.is_list for column in columns):
        return "To learn from a list's elements, give it the type 'set' with types."
    return "To learn from a time of day or a span, make a number of it in a query." if objection == _DATES else ""


def is_free_text(values: int, distinct: int, phrases: int) -> bool:
    """Whether most of a sample's values have several words, and they are too varied to be a list of choices."""
    return phrases > values / 2 and distinct > min(values / 2, _MAX_PHRASE_LEVELS)
