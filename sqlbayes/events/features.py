"""Which features a log gives, and what they are called."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sqlbayes.engines import Engine
from sqlbayes.events import spans
from sqlbayes.events.logs import Log, word
from sqlbayes.events.spans import Span
from sqlbayes.query import syntax as s
from sqlbayes.query.naming import may_name_identifiers
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Storage

Statistic: TypeAlias = Literal[
    "count", "days_since_first", "days_since_last", "days_between", "sum", "mean", "min", "max", "last", "share"
]

LARGE = 1e9
"""From this size on, a value is added up apart from the others, which it would otherwise round away."""
_COMMONEST = 5
_RAREST_SHARE = 0.01
_MAX_LEVELS = 100  # Of a column whose last value is a feature.
_MAX_LEVELS_SEARCHED = 10_000
_LONGEST_LEVEL = 20
_LONGEST_NAME = 63  # In bytes. It is PostgreSQL's limit, and a model must find the same names on every engine.


@dataclass(frozen=True)
class Attribute:
    """A column of a log that features are made of."""

    column: Column
    is_number: bool
    has_large_values: bool = False


@dataclass(frozen=True)
class Feature:
    stem: str
    """Its name up to the statistic, such as `orders_dollars`."""
    statistic: Statistic
    window: Span | None = None
    attribute: Attribute | None = None
    levels: tuple[str, ...] = ()
    """The spellings of the level whose share it is."""

    @property
    def name(self) -> str:
        return name_of(self.stem, self.statistic, *([self.window.suffix] if self.window else []))


def name_of(stem: str, *endings: str) -> str:
    """The parts joined. A stem that leaves too little room is cut, and ends in a hash of the whole."""
    ending = "".join(f"_{part}" for part in endings)
    room = _LONGEST_NAME - len(ending)
    if len(stem.encode()) > room:
        stem = f"{stem.encode()[: room - 5].decode(errors='ignore')}_{_hash(stem)}"
    return stem + ending


def usual_features(engine: Engine, log: Log, columns: Sequence[Column], windows: Sequence[Span]) -> list[Feature]:
    features = list(_of_times(log, windows))
    numbers, events = _numbers(engine, log, columns)
    for column in columns:
        if column in numbers:
            features += _of_number(log, numbers[column], windows)
        elif _may_hold_levels(column):
            counts = _level_counts(engine, log, column, _MAX_LEVELS + 1)
            common = [level for level, uses in counts.items() if uses > 1 and uses >= _RAREST_SHARE * events]
            names = list(dict.fromkeys(map(_level_name, common)))[:_COMMONEST]
            has_last = bool(counts) and len(counts) <= _MAX_LEVELS
            features += _of_levels(log, column, _spellings(names, counts), windows, has_last=has_last)
    return features


def named_features(engine: Engine, log: Log, columns: Sequence[Column], names: Collection[str]) -> list[Feature]:
    """The features of these names, however common their levels are by now."""
    suffixes = {found[1] for name in names if (found := re.search(f"_({spans.SUFFIX})$", name))}
    windows = [Span.read(suffix, "like") for suffix in sorted(suffixes)]
    features, (numbers, _) = list(_of_times(log, windows)), _numbers(engine, log, columns, every=True)
    for column in columns:
        if column in numbers:
            features += _of_number(log, numbers[column], windows)
        stem = _stem(log, column)
        shares = [name for name in names if "_share" in name and name.startswith(stem[:_LONGEST_LEVEL])]
        if _may_hold_levels(column):
            counts = _level_counts(engine, log, column, _MAX_LEVELS_SEARCHED) if shares else {}
            absent = [found[1] for name in shares if (found := re.match(f"{re.escape(stem)}_(.+)_share", name))]
            spellings = _spellings([*map(_level_name, counts), *absent], counts)
            has_last = column not in numbers or may_name_identifiers(column.name)
            features += _of_levels(log, column, spellings, windows, has_last=has_last)
    # A level that the log has comes last, and so wins over an absent one of a column with a shorter name.
    by_name = {feature.name: feature for feature in sorted(features, key=lambda feature: len(feature.levels))}
    return [feature for name, feature in by_name.items() if name in names]


def _of_times(log: Log, windows: Sequence[Span]) -> Iterator[Feature]:
    yield from (Feature(log.name, "count", window) for window in (None, *windows))
    yield from (Feature(log.name, "days_since_first"), Feature(log.name, "days_since_last"))
    yield Feature(log.name, "days_between")


def _of_number(log: Log, number: Attribute, windows: Sequence[Span]) -> Iterator[Feature]:
    stem = _stem(log, number.column)
    yield from (Feature(stem, "sum", window, number) for window in (None, *windows))
    yield from (Feature(stem, "mean", window, number) for window in (None, *windows))
    yield from (Feature(stem, "min", None, number), Feature(stem, "max", None, number))
    yield Feature(stem, "last", None, number)


def _of_levels(
    log: Log, column: Column, spellings: Mapping[str, Sequence[str]], windows: Sequence[Span], *, has_last: bool
) -> Iterator[Feature]:
    stem, attribute = _stem(log, column), Attribute(column, is_number=False)
    for name, levels in spellings.items():
        yield from (Feature(f"{stem}_{name}", "share", window, attribute, tuple(levels)) for window in (None, *windows))
    if has_last:
        yield Feature(stem, "last", None, attribute)


def _stem(log: Log, column: Column) -> str:
    return f"{log.name}_{word(column.name) or _hash(column.name)}"


def _may_hold_levels(column: Column) -> bool:
    return column.storage is Storage.TEXT or (column.storage.is_number and may_name_identifiers(column.name))


def _numbers(
    engine: Engine, log: Log, columns: Sequence[Column], *, every: bool = False
) -> tuple[dict[Column, Attribute], int]:
    """The columns that are worth adding up, or with `every` all that can be; and the number of events."""
    reader, found = Reader(engine.dialect), {}
    numeric = [column for column in columns if column.storage.is_number or column.storage is Storage.BOOLEAN]
    measures = [s.function("MAX", engine.dialect.call("abs", reader.finite_number(column))) for column in numeric]
    events, *largest = engine.aggregates([s.count(), *measures], log.table())
    for column, size in zip(numeric, largest, strict=True):
        if every or not _may_hold_levels(column):
            found[column] = Attribute(column, is_number=True, has_large_values=(size or 0) >= LARGE)
    return found, events


def _level_counts(engine: Engine, log: Log, column: Column, most: int) -> dict[str, int]:
    """The commonest levels first."""
    level, uses = s.column("level"), s.column("uses")
    own = s.named(Reader(engine.dialect).level(column), level.name)
    levels = s.subquery(s.select(own, source=log.table(), where=log.is_usable(engine.dialect)), "levels")
    order = [s.descending(uses), engine.dialect.call("by_code_point", level)]
    counts = s.select(level, s.named(s.count(), uses.name), source=levels, where=s.not_null(level), group=[level])
    return dict(engine.rows(s.select(level, uses, source=s.subquery(counts, "counts"), order=order, limit=most)))


def _spellings(names: Sequence[str], levels: Collection[str]) -> dict[str, list[str]]:
    """For each name, the levels that have it."""
    spellings: dict[str, list[str]] = {name: [] for name in names}
    for level in sorted(levels):
        spellings.get(_level_name(level), []).append(level)
    return spellings


def _level_name(level: str) -> str:
    """It depends on this level alone. Levels share a name only if they differ in nothing but case and spaces."""
    plain = "_".join(level.lower().split())
    if re.fullmatch(rf"\w{{1,{_LONGEST_LEVEL}}}", plain):
        return plain
    return f"{word(plain)[:_LONGEST_LEVEL]}_{_hash(plain)}".lstrip("_")


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:4]
