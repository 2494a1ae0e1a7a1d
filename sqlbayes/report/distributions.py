"""The distribution of each feature in each class of the evaluated rows, counted in the database."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sqlbayes.judge.drift import place_among
from sqlbayes.model import statistics
from sqlbayes.model.features import Feature
from sqlbayes.model.statistics import Floats, Key
from sqlbayes.query import profile
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql
from sqlbayes.report.data import ReportData

_MAX_LEVELS = 8


@dataclass(frozen=True)
class Scale:
    """Equal-width bins of a numeric feature. The first and last also take the values outside the range."""

    feature: Feature
    value: Sql
    edges: Floats

    def bin(self, data: ReportData) -> Sql:
        """A row's bin, from 0."""
        dialect, last = data.engine.dialect, len(self.edges) - 2
        low, width = dialect.number(self.edges[0]), dialect.number(self.edges[1] - self.edges[0])
        return s.case(
            (s.compare(self.value, "<=", low), s.integer(0)),
            (s.compare(self.value, ">=", dialect.number(self.edges[last])), s.integer(last)),
            otherwise=s.cast(dialect.call("floor", s.divide(s.subtract(self.value, low), width)), "INTEGER"),
        )


@dataclass(frozen=True)
class Distribution:
    name: str
    rows: Floats
    """A line per shown class, and a column per bin or level."""
    edges: Floats | None = None
    levels: Sequence[str] = ()


def scales(data: ReportData, features: Sequence[Feature], bins: int) -> list[Scale]:
    """A scale for each numeric feature that has a value."""
    dialect, values = data.engine.dialect, [data.as_number(data.rows.read(feature)) for feature in features]
    aggregates = [
        s.function(aggregate, of)
        for value in values
        for aggregate, of in (
            ("MIN", value),
            ("MAX", value),
            ("MAX", s.flag(s.compare(value, "<>", dialect.call("floor", value)))),
        )
    ]
    found = data.engine.aggregates(aggregates, data.rows.rows())
    return [
        Scale(feature, value, _edges(*_without_outliers(data, feature, low, high), bins, not has_fraction))
        for feature, value, low, high, has_fraction in zip(
            features, values, found[::3], found[1::3], found[2::3], strict=True
        )
        if low is not None
    ]


def _without_outliers(data: ReportData, feature: Feature, low: float, high: float) -> tuple[float, float]:
    """The range, cut to no more than a margin around the training rows' outer deciles."""
    histogram = data.fitted.counts.grids.get(Key("histogram", feature.name))
    deciles = statistics.bins_of(histogram)[0][1:].tolist() if histogram else feature.edges
    if len(deciles) < 4:
        return low, high
    margin = 0.8 * (deciles[-1] - deciles[0])
    inner_low, inner_high = max(low, deciles[0] - margin), min(high, deciles[-1] + margin)
    return (inner_low, inner_high) if inner_low < inner_high else (low, high)


def _edges(low: float, high: float, bins: int, is_whole: bool) -> Floats:
    size = max(abs(low), abs(high))
    if is_whole and size < 1e12:  # Each bin takes equally many integers, or the bars would be uneven.
        first, span = math.ceil(low), math.floor(high) - math.ceil(low) + 1
        step = math.ceil(span / bins)
        return first - 0.5 + step * np.arange(math.ceil(span / step) + 1.0)
    margin = 0.0 if high - low > max(1e-12 * size, 1e-200) else max(1e-6 * size, 1e-200) if size else 0.5
    return np.linspace(low - margin, high + margin, bins + 1)


def count_by_class(data: ReportData, codes: Sequence[Sql], sizes: Sequence[int]) -> list[Floats]:
    """For each code, a table of weighted row counts by shown class and by value. Values run from 0 to size − 1."""
    rows, classes = data.rows, data.fitted.classes
    counts = [np.zeros((len(data.shown_classes), size)) for size in sizes]
    if not codes:
        return counts
    label = rows.reader.level(rows.target, classes.storage.origin, classes.texts)
    shown = s.case(*((s.text(c.text), s.integer(place)) for place, c in enumerate(data.shown_classes)), of=label)
    weight = s.integer(1) if rows.weight is None else rows.weight
    cells = profile.unpivot(rows.dialect, rows.rows(), codes, s.named(shown, "class"), s.named(weight, "weight"))
    keys = [profile.POSITION, s.column("class"), profile.VALUE]
    total = s.named(s.cast(s.total(s.column("weight")), "DOUBLE"), "rows")
    query = s.select(*keys, total, source=cells, where=s.every(*map(s.not_null, keys[1:])), group=keys)
    for position, place, code, size in data.engine.rows(query):
        counts[position][place, code] = size
    return counts


def _levels(data: ReportData, feature: Feature) -> tuple[list[str], Sql]:
    """The names of the bars (the commonest training levels, other and missing), and SQL for a row's bar."""
    grid, rows = data.fitted.counts.grid(Key("count", feature.name)), data.rows
    top = list(grid.commonest(_MAX_LEVELS).index)
    level = rows.reader.level(rows.read(feature), feature.level_origin, grid.levels)
    places, known = {name: place for place, name in enumerate(top)}, grid.levels if feature.origin == "text" else ()
    place = place_among(rows.reader.dialect, level, places, known, len(top))
    code = s.case((s.is_null(level), s.integer(len(top) + 1)), otherwise=place)
    return [*top, "(other)", "(missing)"], code


def distributions(data: ReportData, features: Sequence[Feature], bins: int) -> list[Distribution]:
    ordered = [f for f in features if f.is_number or (f.transform and f.transform.type == "BIGINT")]  # Such as an hour.
    numeric = scales(data, ordered, bins)
    levels = {f.name: _levels(data, f) for f in features if f not in ordered}
    codes = [*(scale.bin(data) for scale in numeric), *(code for _, code in levels.values())]
    sizes = [*(len(scale.edges) - 1 for scale in numeric), *(len(names) for names, _ in levels.values())]
    counts = iter(count_by_class(data, codes, sizes))
    found = {scale.feature.name: Distribution(scale.feature.name, next(counts), scale.edges) for scale in numeric}
    for (name, (names, _)), rows in zip(levels.items(), counts, strict=True):
        if (used := np.flatnonzero(rows.any(axis=0))).size:
            found[name] = Distribution(name, rows[:, used], levels=[names[place] for place in used])
    return [found[feature.name] for feature in features if feature.name in found]
