"""The numbers of a model, in memory: the rows of its table, grouped into arrays."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

LOG_ZERO = -1e200
"""Stands for ln 0, so that sums of logarithms stay finite on every engine."""
IMPOSSIBLE = -1e190
"""A score below this holds a `LOG_ZERO`."""
COUNTED = (
    "count",
    "sum",
    "rows_with",
    "occurrences",
    "unlabelled",
    "incomplete",
    "mean",
    "scatter",
    "rounding",
    "histogram",
)
"""The statistics that come from the rows. All others are parameters."""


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
    """On each line, the second feature's level in a table of two, or the segment in a `Stack`."""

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


@dataclass(eq=False)
class Statistics:
    classes: tuple[str, ...]
    numbers: dict[Key, float] = field(default_factory=dict)
    vectors: dict[Key, Floats] = field(default_factory=dict)
    """A value per class."""
    grids: dict[Key, Grid] = field(default_factory=dict)
    segments: Stack | None = None
    """With `by`, the same for each segment. The rest is then of all rows."""

    def vector(self, key: Key) -> Floats:
        return self.vectors[key] if key in self.vectors else np.zeros(len(self.classes))

    def matrix(self, keys: list[Key]) -> Floats:
        """A row per key, and a column per class."""
        return np.array([self.vector(key) for key in keys]).reshape(len(keys), len(self.classes))

    def put(self, keys: list[Key], matrix: Floats) -> None:
        self.vectors.update(zip(keys, matrix, strict=True))

    def grid(self, key: Key) -> Grid:
        return self.grids.get(key) or Grid(pd.Index([], dtype=object), np.zeros((0, len(self.classes))))

    def sums(self, feature: str) -> Floats:
        """A numeric feature's sum in each class, whether it was counted as that or as a mean."""
        return self.vector(Key("count", feature)) * self.vector(Key("mean", feature)) + self.vector(Key("sum", feature))

    def over(self, classes: tuple[str, ...]) -> Statistics:
        """The same for other classes, with zeros for those that it lacks."""
        if classes == self.classes:
            return self
        segments = self.segments and self.segments.over(classes)
        return Statistics(classes, dict(self.numbers), *_over(self, classes), segments)


@dataclass(eq=False)
class Stack:
    """The statistics of many segments, with one array for each key, however many segments there are."""

    classes: tuple[str, ...]
    names: pd.Index
    """The segments' texts."""
    numbers: dict[Key, Floats] = field(default_factory=dict)
    """A value per segment."""
    vectors: dict[Key, Floats] = field(default_factory=dict)
    """A value per segment and class."""
    grids: dict[Key, Grid] = field(default_factory=dict)
    """A line for each level that a segment has, with the segment's text in `levels2`."""

    def vector(self, key: Key) -> Floats:
        return self.vectors[key] if key in self.vectors else np.zeros((len(self.names), len(self.classes)))

    def grid(self, key: Key) -> Grid:
        none = pd.Index([], dtype=object)
        return self.grids.get(key) or Grid(none, np.zeros((0, len(self.classes))), none)

    def fill(self, key: Key, segments: NDArray[Any], classes: NDArray[Any], values: Floats) -> None:
        """Make a vector of cells with these places, or a number if the classes are -1."""
        if classes[0] < 0:
            self.numbers[key] = np.bincount(segments, values, len(self.names)).astype(np.float64)
        else:  # A class that a segment lacks has no cell, and is impossible there.
            absent = LOG_ZERO if key.statistic == "intercept" else 0.0
            self.vectors[key] = np.full((len(self.names), len(self.classes)), absent)
            self.vectors[key][segments, classes] = values

    def owners(self, grid: Grid) -> NDArray[np.intp]:
        """For each line of a grid, the place of its segment."""
        assert grid.levels2 is not None
        return self.names.get_indexer(grid.levels2)

    def where(self, kept: NDArray[np.bool_]) -> Stack:
        """Some of the segments."""
        if kept.all():
            return self
        return Stack(
            self.classes,
            self.names[kept],
            {key: values[kept] for key, values in self.numbers.items()},
            {key: values[kept] for key, values in self.vectors.items()},
            {key: grid.where(kept[self.owners(grid)]) for key, grid in self.grids.items()},
        )

    def occupied(self) -> Stack:
        """Of counts, the segments that have rows."""
        return self.where(np.asarray(self.vector(Key("count")).any(axis=1)))

    def over(self, classes: tuple[str, ...]) -> Stack:
        return self if classes == self.classes else Stack(classes, self.names, self.numbers, *_over(self, classes))

    def apart(self) -> Iterator[Statistics]:
        """Each segment's, in the order of the names."""
        owners = {key: pd.Series(self.owners(grid)) for key, grid in self.grids.items()}
        lines = {key: places.groupby(places).indices for key, places in owners.items()}
        for place in range(len(self.names)):
            own = {key: grid.where(np.asarray(lines[key].get(place, []), np.intp)) for key, grid in self.grids.items()}
            yield Statistics(
                self.classes,
                {key: float(values[place]) for key, values in self.numbers.items()},
                {key: values[place] for key, values in self.vectors.items()},
                {key: Grid(grid.levels, grid.values) for key, grid in own.items()},
            )


def _over(held: Statistics | Stack, classes: tuple[str, ...]) -> tuple[dict[Key, Floats], dict[Key, Grid]]:
    """The vectors and grids with a column for each of these classes."""
    places = pd.Index(held.classes, dtype=object).get_indexer(pd.Index(classes, dtype=object))

    def moved(values: Floats) -> Floats:
        padded = np.concatenate([values, np.zeros((*values.shape[:-1], 1))], axis=-1)
        return padded[..., places]

    grids = {
        key: Grid(grid.levels, moved(grid.values), grid.levels2) if grid.values.ndim == 2 else grid
        for key, grid in held.grids.items()
    }
    return {key: moved(values) for key, values in held.vectors.items()}, grids
