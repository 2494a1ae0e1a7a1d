"""Inferring each column's type from a few aggregates of it.

Some rows settle most questions, by a counterexample or by their shares. Only the rest are asked of the whole table.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sqlbayes.engines import Engine
from sqlbayes.io.sources import sample
from sqlbayes.model.features import Feature
from sqlbayes.model.labelled import Labelled
from sqlbayes.query import profile
from sqlbayes.query import syntax as s
from sqlbayes.query.naming import may_name_identifiers
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.syntax import Sql
from sqlbayes.score import families
from sqlbayes.score.families.times import is_time

EMPTY, PERIODS, _DATES, IDENTIFIERS = "no values", "periods", "dates or times", "identifiers"

MIN_IDENTIFIERS = 100
_MAX_PHRASE_LEVELS = 100

_MAX_SAMPLED_ROWS = 2_000
_MAX_PERIODS = 100
_MIDNIGHT = re.compile(r"\d{4}-\d\d-\d\d([T ][0:.]+ ?(Z|UTC|\+[0:]+)?)?")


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


def profiles(engine: Engine, rows: Labelled, columns: Sequence[Column]) -> dict[Column, Profile]:
    """Profiles of the whole table, for the columns that some of its rows leave in doubt."""
    size = max(200, min(10_000, 200_000 // max(len(columns), 1)))
    texts = [column for column in columns if column.storage is Storage.TEXT]
    seen, found = _of_numbers(engine, rows.rows(limit=size), columns)
    if seen < size:
        found |= _of_texts(engine, rows.rows(), texts)
    else:
        if texts:
            drawn = sample(engine, rows.source, min(size, _MAX_SAMPLED_ROWS))
            found |= _of_texts(engine, replace(rows, source=drawn).rows(), texts)
        doubtful = [column for column in columns if needs_whole(column, found[column])]
        found = _of_texts(engine, rows.rows(), [column for column in doubtful if column.storage is Storage.TEXT])
        if len(found) < len(doubtful):
            found |= _of_numbers(engine, rows.rows(), doubtful)[1]
    keys = [c for c, known in found.items() if c.storage is Storage.INTEGER and may_be_key(c, known)]
    distinct = engine.aggregates([s.count_distinct(column.sql) for column in keys], rows.rows())
    return found | {column: replace(found[column], distinct=n) for column, n in zip(keys, distinct, strict=True)}


def any_row(engine: Engine, rows: Labelled, condition: Sql) -> bool:
    return bool(engine.rows(s.select(s.integer(1), source=rows.rows(), where=condition, limit=1)))


def further_types(engine: Engine, rows: Labelled, columns: Sequence[Column]) -> dict[Column, str]:
    """The columns that hold times, lists or free text, whether by their own type or as text."""
    typed = {column: "time" if is_time(column) else "set" for column in columns if is_time(column) or column.is_list}
    found = {column: name for column, name in typed.items() if any_row(engine, rows, s.not_null(column.sql))}
    if not (texts := [column for column in columns if column.storage is Storage.TEXT]):
        return found
    drawn = replace(rows, source=sample(engine, rows.source, _MAX_SAMPLED_ROWS)).rows()
    for position, values, distinct, times, lists, phrases in engine.rows(profile.forms(engine.dialect, drawn, texts)):
        column, name = texts[position], {times: "time", lists: "set"}.get(values)
        if name and _reads_all(engine, rows, Feature(column.name, families.column_type(name))):
            found[column] = name
        elif not name and is_free_text(values, distinct, phrases):
            found[column] = "text"
    return found


def is_period(engine: Engine, rows: Labelled, column: Column) -> bool:
    """Whether a column of times has a few dates that lie apart, as snapshots do. Its weekday and month mean nothing."""
    dates = s.select(s.named(column.sql, "day"), source=rows.rows(), distinct=True, limit=_MAX_PERIODS + 1)
    text = rows.reader.text(replace(column, name="day", alias=None))
    texts = [
        own for (own,) in engine.rows(s.select(text, source=s.subquery(dates, "dates"))) if own and own[:1].isdigit()
    ]
    if len(texts) >= _MAX_PERIODS or not all(map(_MIDNIGHT.fullmatch, texts)):
        return False
    return np.timedelta64(1, "D") not in np.diff(
        np.unique(np.array([text[:10] for text in texts], dtype="datetime64[D]"))
    )


def _reads_all(engine: Engine, rows: Labelled, feature: Feature) -> bool:
    return not any(any_row(engine, rows, unread) for _, unread, _ in feature.faults(rows.reader, rows.source))


def _of_numbers(engine: Engine, rows: Sql, columns: Sequence[Column]) -> tuple[int, dict[Column, Profile]]:
    """The number of rows, and the profiles of the columns that are not text."""
    fractions = [column for column in columns if column.storage is Storage.FRACTION]
    facts = {c: profile.plain_facts(c) for c in columns if c.storage not in (Storage.TEXT, Storage.FRACTION)}
    figures = iter(engine.aggregates([s.count(), *(fact for own in facts.values() for fact in own)], rows))
    seen = next(figures)
    found = {column: Profile(*(_whole(next(figures)) for _ in own)) for column, own in facts.items()}
    found |= dict.fromkeys(fractions, Profile(0))
    for query in profile.per_number(engine.dialect, rows, fractions, s.count):
        found |= {fractions[place]: Profile(values) for place, values in engine.rows(query)}
    return seen, found


def _of_texts(engine: Engine, rows: Sql, texts: Sequence[Column]) -> dict[Column, Profile]:
    lines = engine.rows(profile.text_profiles(engine.dialect, rows, texts)) if texts else []
    return dict.fromkeys(texts, Profile(0)) | {texts[position]: Profile(*figures) for position, *figures in lines}


def _whole(figure: Any) -> Any:
    """DuckDB gives its unbounded integers as text."""
    return None if figure is None else int(figure)
