"""Filing what the GROUP BY queries of training give, as each fold's counts and those of its segments."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sqlbayes.errors import Error, quoted
from sqlbayes.model.matrices import Pairs
from sqlbayes.model.spec import MAX_CELLS, MAX_LEVELS
from sqlbayes.model.statistics import Floats, Grid, Key, Stack, Statistics

_MAX_SORTED_CELLS = 100_000
_HEADING = ("fold", "class", "segment")


class Tally:
    """Its arrays have the axes: what is counted, segment, fold, class. The last segment is the rows that have none."""

    def __init__(self, census: pd.DataFrame, classes: tuple[str, ...], folds: list[int], source: str) -> None:
        """`census` has a line for each group with rows to count. `source` is for messages."""
        self.classes, self.folds, self._source = classes, folds, source
        self._is_segmented = "segment" in census
        self.segments = pd.Index(sorted(set(census["segment"].dropna())) if self._is_segmented else [], dtype=object)
        self.shape = (len(self.segments) + 1, len(folds), len(classes))
        self.whole = [Statistics(classes) for _ in folds]
        """Each fold's counts, of all its segments together."""
        self._stacks = [Stack(classes, self.segments) for _ in folds] if self._is_segmented else []

    def counts(self) -> dict[int, Statistics]:
        for whole, stack in zip(self.whole, self._stacks, strict=False):
            whole.segments = stack.occupied()
        return dict(zip(self.folds, self.whole, strict=True))

    def _places(self, texts: pd.Series, known: pd.Index) -> NDArray[np.intp]:
        """NULL comes after the known texts."""
        codes, found = pd.factorize(texts)
        places = known.get_indexer(pd.Index(found, dtype=object))
        if (places < 0).any():
            raise Error(f"The rows of {self._source} changed while they were counted. Try again.")
        return np.append(places, len(known))[codes]

    def _groups(self, frame: pd.DataFrame) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
        """The places of each line's segment, fold and class."""
        segments = self._places(frame["segment"], self.segments) if self._is_segmented else np.zeros(len(frame), int)
        classes = self._places(frame["class"], pd.Index(self.classes, dtype=object))
        return segments, np.searchsorted(self.folds, frame["fold"].to_numpy()), classes

    def keys(self) -> dict[str, NDArray[np.generic]]:
        """Each group's columns, as `compiler.count.moments` joins them."""
        segments, folds, classes = np.indices(self.shape).reshape(3, -1)
        columns = {"part": np.array(self.folds, dtype=float)[folds], "class": np.array(self.classes, object)[classes]}
        if self._is_segmented:
            columns["segment_key"] = np.array([*(f"={name}" for name in self.segments), ""], dtype=object)[segments]
        return columns

    def sums(self, frame: pd.DataFrame) -> Floats:
        """A query's figures, as an array."""
        frame = frame[frame["class"].notna()]
        figures = frame.drop(columns=list(_HEADING), errors="ignore")
        values = np.zeros((*self.shape, figures.shape[1]))
        np.add.at(values, self._groups(frame), figures.to_numpy(dtype=np.float64, na_value=0.0))
        return np.moveaxis(values, -1, 0)

    def file(self, keys: list[Key], values: Floats, whole: Floats | None = None) -> None:
        """`whole` is the value for all segments together, if that is not their sum."""
        whole = values.sum(axis=1) if whole is None else whole
        for place, counts in enumerate(self.whole):
            counts.put(keys, whole[:, place])
        for place, stack in enumerate(self._stacks):
            stack.vectors.update(zip(keys, values[:, :-1, place], strict=True))

    def file_moments(self, pairs: Pairs, rows: Floats, means: Floats, scatters: Floats) -> None:
        counted, averaged = ([Key(statistic, name) for name in pairs.features] for statistic in ("count", "mean"))
        moments = (rows, means, scatters)
        wholes = pairs.merged(*moments) if self._is_segmented else (None,) * 3
        for keys, values, whole in zip((counted, averaged, pairs.keys("scatter")), moments, wholes, strict=True):
            self.file(keys, values, whole)

    def file_levels(self, keys: Sequence[Key], cells: pd.DataFrame) -> None:
        """`cells` has a `position` among the keys, a `level` and its `rows`."""
        cells = cells[cells["level"].notna() & cells["class"].notna()]
        (segments, folds, classes), weights = self._groups(cells), cells["rows"].to_numpy()
        size, width = len(self.classes), len(self.folds) * len(self.classes)
        members = cells.groupby("position").indices
        codes, texts = pd.factorize(cells["level"], sort=len(cells) < _MAX_SORTED_CELLS)
        for position, key in enumerate(keys):
            own = members.get(position, np.zeros(0, dtype=np.intp))
            lines, found = pd.factorize(codes[own], sort=len(cells) < _MAX_SORTED_CELLS)
            levels = texts.take(found)
            _check_size(key, len(levels), size)
            values = _summed(lines, folds[own] * size + classes[own], weights[own], (len(levels), width))
            for counts, part in zip(self.whole, np.split(values, len(self.folds), axis=1), strict=True):
                counts.grids[key] = Grid(levels, part)
            for place, stack in enumerate(self._stacks):
                kept = (folds[own] == place) & (segments[own] < len(self.segments))
                pairs, places = np.unique(segments[own[kept]] * len(levels) + lines[kept], return_inverse=True)
                _check_size(key, len(pairs), size)
                values = _summed(places, classes[own[kept]], weights[own[kept]], (len(pairs), size))
                owners, known = np.divmod(pairs, max(len(levels), 1))
                stack.grids[key] = Grid(levels[known], values, self.segments[owners])


def _summed(lines: NDArray[np.intp], columns: NDArray[np.intp], weights: Floats, shape: tuple[int, int]) -> Floats:
    return np.bincount(lines * shape[1] + columns, weights, shape[0] * shape[1]).astype(np.float64).reshape(shape)


def _check_size(key: Key, levels: int, classes: int) -> None:
    if levels > MAX_LEVELS or levels * classes > MAX_CELLS:
        raise too_many_levels(key)


def too_many_levels(key: Key) -> Error:
    return Error(
        f"The column {quoted(key.feature)} has too many levels or words: a model takes {MAX_LEVELS:,} in a column, "
        f"and {MAX_CELLS:,} times the classes. Group its rare values, or leave it out."
    )
