"""A model's counts or parameters: rows of its long table, which can also be read as arrays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

LOG_ZERO = -1e200
"""Stands for ln 0, so that sums of logarithms stay finite on every engine."""
IMPOSSIBLE = -1e190
"""A score below this holds a `LOG_ZERO`."""
KEY = ("statistic", "feature", "level", "feature2", "level2", "class")
COUNTED = (
    *("count", "sum", "rows_with", "occurrences", "bin_count", "block_sum", "block_product"),
    *("mean", "scatter", "rounding", "histogram", "unlabelled", "incomplete"),
)
"""The statistics that come from the rows. All others are parameters."""

_MAX_SORTED_ROWS = 100_000


HISTOGRAM_BINS = 10
FINE_HISTOGRAM_BINS = 100
"""For rows that will be poured into bins that a model already has."""


def log(values: Floats, zero: float = LOG_ZERO) -> Floats:
    logs: Floats = np.log(values, out=np.full(np.shape(values), float(zero)), where=values > 0)
    return logs


def ratio(top: Floats | float, bottom: Floats | float, fallback: Floats | float = 0.0) -> Floats:
    """top / bottom, or `fallback` where bottom is not positive."""
    usable = np.asarray(bottom) > 0
    return np.where(usable, top / np.where(usable, bottom, 1.0), fallback)


def whole_if_possible(counts: Any) -> Any:
    """Counts as integers, unless weights have made them fractional."""
    values = np.asarray(counts, dtype=np.float64)
    return values.astype(np.int64) if (values % 1 == 0).all() else values


class Key(NamedTuple):
    statistic: str
    feature: str | None = None
    feature2: str | None = None


@dataclass(frozen=True, eq=False)
class Grid:
    """A value per level and class, or where `values` has one axis, per level alone."""

    levels: pd.Index
    values: Floats
    levels2: pd.Index | None = None
    """On each line, the second feature's level in a table of two, or the segment."""

    def where(self, kept: NDArray[np.bool_] | NDArray[np.intp]) -> Grid:
        return Grid(self.levels[kept], self.values[kept], None if self.levels2 is None else self.levels2[kept])

    def commonest(self, most: int) -> pd.Series:
        """The levels with the greatest sums over the classes, and those sums. Ties go by code point."""
        return pd.Series(self.values.sum(axis=1), index=self.levels).sort_index().nlargest(most)

    def at(self, levels: pd.Index) -> Floats:
        """The values of these levels, which are zero for one that is absent."""
        if levels is self.levels:
            return self.values
        places = self.levels.get_indexer(levels)
        values = np.zeros((len(levels), *self.values.shape[1:]))
        values[places >= 0] = self.values[places[places >= 0]]
        return values


Array: TypeAlias = float | Floats | Grid
"""What one key holds: a number, a value per class, or a grid."""


@dataclass(frozen=True, eq=False)
class Statistics:
    classes: tuple[str, ...]
    rows: pd.DataFrame
    """The columns of the `KEY`, and `value`."""
    has_segments: bool = False
    """Whether `level2` names a segment. The arrays are then those of the model of all rows."""

    @classmethod
    def of(cls, classes: tuple[str, ...], arrays: Mapping[Key, Array]) -> Statistics:
        blocks = [_cells(key, array, np.array(classes, dtype=object)) for key, array in arrays.items()]
        return cls(classes, long_table(blocks, (*KEY, "value")))

    @cached_property
    def _arrays(self) -> dict[Key, Array]:
        return _pivoted(self.rows[self.rows["level2"].isna()] if self.has_segments else self.rows, self.classes)

    @cached_property
    def numbers(self) -> Mapping[Key, float]:
        return {key: array for key, array in self._arrays.items() if isinstance(array, float)}

    @cached_property
    def vectors(self) -> Mapping[Key, Floats]:
        return {key: array for key, array in self._arrays.items() if isinstance(array, np.ndarray)}

    @cached_property
    def grids(self) -> Mapping[Key, Grid]:
        return {key: array for key, array in self._arrays.items() if isinstance(array, Grid)}

    def vector(self, key: Key) -> Floats:
        return self.vectors[key] if key in self.vectors else np.zeros(len(self.classes))

    def matrix(self, keys: list[Key]) -> Floats:
        """A row per key, and a column per class."""
        return np.array([self.vector(key) for key in keys]).reshape(len(keys), len(self.classes))

    def grid(self, key: Key) -> Grid:
        return self.grids.get(key) or Grid(pd.Index([], dtype=object), np.zeros((0, len(self.classes))))

    def sums(self, feature: str) -> Floats:
        """A numeric feature's sum in each class, whether it was counted as that or as a mean."""
        return self.vector(Key("count", feature)) * self.vector(Key("mean", feature)) + self.vector(Key("sum", feature))

    def only(self, *statistics: str) -> Statistics:
        return replace(self, rows=self.rows[self.rows["statistic"].isin(statistics)])

    def plus(self, other: Statistics) -> Statistics:
        """With the other's rows, which take the place of any of the same statistics."""
        kept = self.rows[~self.rows["statistic"].isin(other.rows["statistic"].unique())]
        return replace(self, rows=stacked([kept, other.rows]))

    @cached_property
    def _segment_rows(self) -> pd.DataFrame:
        return self.rows[self.rows["level2"].notna()] if self.has_segments else self.rows[:0]

    @cached_property
    def segments(self) -> pd.Index:
        """The names of those that have rows here, in order."""
        names: list[str] = sorted(self._segment_rows["level2"].unique())
        return pd.Index(names, dtype=object)

    @cached_property
    def _segment_grids(self) -> dict[Key, Array]:
        rows = self._segment_rows
        has_level = rows["level"].notna()
        by_name = rows[~has_level].assign(level=rows["level2"][~has_level], level2=None)
        return _pivoted(rows[has_level], self.classes) | _pivoted(by_name, self.classes)

    def by_segment(self, key: Key) -> Grid:
        """The segments' grids as one, with their names in `levels2`. For a number or a vector, the names are levels."""
        found, none = self._segment_grids.get(key), pd.Index([], dtype=object)
        return found if isinstance(found, Grid) else Grid(none, np.zeros((0, len(self.classes))), none)

    def apart(self) -> dict[str, Statistics]:
        """Each segment's own, over the classes that it has."""
        parts = self._segment_rows.groupby("level2")
        return {
            str(name): Statistics(tuple(filter(set(own["class"]).__contains__, self.classes)), own.assign(level2=None))
            for name, own in parts
        }


def long_table(blocks: Iterable[Mapping[str, Any]], columns: Iterable[str]) -> pd.DataFrame:
    """Blocks of rows as one frame. A block has an array or one value for each column that is not NULL in it."""
    blocks = list(blocks)
    sizes = [max((len(v) for v in block.values() if isinstance(v, np.ndarray)), default=1) for block in blocks]
    arrays = {name: np.full(sum(sizes), np.nan if name == "value" else None) for name in columns}
    for block, end, size in zip(blocks, np.cumsum(sizes).tolist(), sizes, strict=True):
        for name, values in block.items():
            arrays[name][end - size : end] = values
    return pd.DataFrame({name: pd.Series(v, dtype=v.dtype, copy=False) for name, v in arrays.items()}, copy=False)


def stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Long tables as one. Their texts all take the type that the largest has, as converting many is slow."""
    tables = list(tables)
    text = max(tables, key=len)["statistic"].dtype
    alike = (own.assign(**{name: own[name].astype(text) for name in KEY if own[name].dtype != text}) for own in tables)
    return pd.concat(alike, ignore_index=True)


def _cells(key: Key, array: Array, classes: NDArray[Any]) -> dict[str, Any]:
    if not isinstance(array, Grid):
        return key._asdict() | {"value": array} | ({"class": classes} if np.ndim(array) else {})
    lines, *columns = np.indices(array.values.shape).reshape(array.values.ndim, -1)
    cells = key._asdict() | {"level": array.levels.to_numpy(dtype=object)[lines], "value": array.values.ravel()}
    if array.levels2 is not None:
        cells["level2"] = array.levels2.to_numpy(dtype=object)[lines]
    return cells | ({"class": classes[columns[0]]} if columns else {})


def _pivoted(rows: pd.DataFrame, classes: tuple[str, ...]) -> dict[Key, Array]:
    """The rows as an array for each key."""
    codes, texts = {}, {}
    for name in KEY:
        # Sorted levels make generated SQL the same at every run, but sorting millions of texts is slow.
        codes[name], found = pd.factorize(rows[name], sort=len(rows) < _MAX_SORTED_ROWS)
        texts[name] = pd.Index(found, dtype=object)
    places = np.append(pd.Index(classes, dtype=object).get_indexer(texts["class"]), -1)[codes["class"]]
    values, arrays = rows["value"].to_numpy(dtype=np.float64), dict[Key, Array]()
    for key, own in _members(codes, texts):
        columns = (places[own],) if places[own[0]] >= 0 else ()
        width = (len(classes),) * len(columns)
        if codes["level"][own[0]] < 0:
            vector = np.bincount(places[own], values[own], len(classes)).astype(np.float64) if columns else None
            arrays[key] = float(values[own[0]]) if vector is None else vector
            continue
        size = len(texts["level2"]) + 1
        pairs, lines = np.unique(
            codes["level"][own].astype(np.int64) * size + codes["level2"][own] + 1, return_inverse=True
        )
        firsts, seconds = np.divmod(pairs, size)
        # A segment has no rows for a class that it lacks, and that class is impossible there.
        grid = np.full((len(pairs), *width), LOG_ZERO if key.statistic == "intercept" else 0.0)
        grid[(lines, *columns)] = values[own]
        arrays[key] = Grid(texts["level"][firsts], grid, texts["level2"][seconds - 1] if seconds[0] else None)
    return arrays


def _members(codes: Mapping[str, Any], texts: Mapping[str, pd.Index]) -> Iterator[tuple[Key, NDArray[np.intp]]]:
    """Each key, and the positions of its rows."""
    groups = np.zeros(len(codes["statistic"]), dtype=np.int64)
    for name in Key._fields:
        groups = groups * (len(texts[name]) + 1) + codes[name] + 1
    order, names = np.argsort(groups, kind="stable"), {name: [*texts[name], None] for name in Key._fields}
    for own in np.split(order, np.flatnonzero(np.diff(groups[order], prepend=-1)))[1:]:
        yield Key(*(names[name][codes[name][own[0]]] for name in Key._fields)), own


def bins_of(grid: Grid) -> tuple[Floats, Floats]:
    """The bins' least values in ascending order, and their counts."""
    lows = np.array([float(level) for level in grid.levels.tolist()])
    order = np.argsort(lows)
    return lows[order], grid.values[order]
