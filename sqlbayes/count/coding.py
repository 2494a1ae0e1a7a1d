"""Statistics as the long table that estimation reads, with integers for features, levels and classes, and back."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import COUNTED, Grid, Key, Stack, Statistics
from sqlbayes.query.values import Classes
from sqlbayes.score import families

Table = dict[str, Any]
"""An array per column."""

Part = TypeVar("Part", Statistics, Stack)


class Coding(ABC, Generic[Part]):
    """The integers for some counts of one spec. Words are numbered in code point order, which breaks ties."""

    gather: str
    """The query of sql/embedded whose rows `statistics` reads."""

    def __init__(self, spec: Spec, parts: Sequence[Part]) -> None:
        self._parts: Sequence[Part] = parts
        self.classes = Classes.sorted((text for part in parts for text in part.classes), spec.label_type).texts
        self._class_places = {text: place for place, text in enumerate(self.classes)}
        self.names: list[str | None] = [*(feature.name for feature in spec.features), None]
        self.places = {name: place for place, name in enumerate(self.names)} | {None: -1}
        self._given = {
            f.name: own
            for family in families.counting(spec)
            for f in family.features
            if (own := family.given_levels(f))
        }
        found: dict[str | None, list[pd.Index]] = defaultdict(list)
        for name, given in self._given.items():
            found[name].append(pd.Index(given, dtype=object))
        for part in parts:
            for key, grid in self._grids(part):
                found[key.feature].append(self._distinct(grid.levels))
        self.levels = {name: _union(indexes) for name, indexes in found.items()}
        self.levels |= {
            f.name: self.levels[f.name].sort_values() for f in spec.features if f.is_text and f.name in found
        }
        self._levelled = [feature.name for feature in spec.distributed("categorical") if feature.name in self.levels]
        self._shared: dict[tuple[int, str | None], tuple[Grid, Any]] = {}

    def level_counts(self) -> Table:
        """What levels.sql gives, but a row per segment, class and distinct count. `level` numbers them."""
        blocks: list[list[Any]] = [[np.zeros(0, dtype=np.int32)] * 6]
        blocks += (self._shared_counts(number, name) for number in range(len(self._parts)) for name in self._levelled)
        names = ("segment", "feature", "level", "class", "n", "copies")
        return {name: np.concatenate(column) for name, column in zip(names, zip(*blocks, strict=True), strict=True)}

    def _shared_counts(self, number: int, name: str) -> list[Any]:
        """The columns of `level_counts` for one feature of one part."""
        (grid, segments, has_class), classes = self._complete(number, name), self._classes_of(self._parts[number])
        size, (codes, counts) = len(classes), pd.factorize(grid.values.ravel())
        keys = (segments * size + np.arange(size)) * len(counts) + codes.reshape(-1, size)
        rows, distinct = pd.factorize(np.where(has_class, keys, -1).ravel())
        self._shared[number, name] = grid, rows.reshape(-1, size)
        kept = np.flatnonzero(distinct >= 0)
        groups, codes = np.divmod(distinct[kept], len(counts))
        feature = np.full(len(kept), self.places[name])
        return [groups // size, feature, kept, classes[groups % size], counts[codes], np.bincount(rows)[kept]]

    @abstractmethod
    def _complete(self, number: int, name: str) -> tuple[Grid, Any, Any]:
        """A part's counts of a feature, given levels included; each line's segment; and which classes that has."""

    def _copied(self, number: int, feature: str | None, places: Any, values: Any) -> Grid:
        """The values of some rows of `level_counts`, for every level that they stood for."""
        counts, rows = self._shared[number, feature]
        grid = Grid(counts.levels, np.zeros((len(rows), len(self.classes))), counts.levels2)
        grid.values[:, self._classes_of(self._parts[number])] = np.bincount(places, values, rows.max() + 1)[rows]
        return grid

    def given_levels(self) -> Table:
        codes: list[Any] = [self._codes(name, pd.Index(given, dtype=object)) for name, given in self._given.items()]
        features = np.array([self.places[name] for name in self._given], dtype=np.int32)
        return {
            "feature": features.repeat([len(own) for own in codes]),
            "level": np.concatenate([features[:0], *codes]),
        }

    @abstractmethod
    def cells(self, *, with_levels: bool) -> Table:
        """The counts that are not zero, of the parts in their order. A statistic is its place in `COUNTED`."""

    @abstractmethod
    def statistics(self, arrays: Mapping[str, Any], size: int) -> list[Part]:
        """The rows of the query `gather`, as so many results over all the classes."""

    def _distinct(self, levels: pd.Index) -> pd.Index:
        return levels

    def _table(self, blocks: Sequence[tuple[Any, Key, Any, Any, Any]]) -> Table:
        """A block has a part or parts, a key, levels, classes and values."""
        keys = [(COUNTED.index(k.statistic), self.places[k.feature], self.places[k.feature2]) for _, k, *_ in blocks]
        sizes = [len(block[-1]) for block in blocks]
        columns = np.array(keys, dtype=np.int32).T.repeat(sizes, axis=1)
        table = dict(zip(("statistic", "feature", "feature2"), columns, strict=True))
        for name, place in (("part", 0), ("level", 2), ("class", 3)):
            table[name] = np.empty(sum(sizes), dtype=np.int32)
            for block, end, size in zip(blocks, accumulate(sizes), sizes, strict=True):
                table[name][end - size : end] = block[place]
        table["value"] = np.concatenate([block[-1] for block in blocks])
        counted = table["value"] != 0
        return table if counted.all() else {name: column[counted] for name, column in table.items()}

    def _grids(self, part: Part) -> Iterator[tuple[Key, Grid]]:
        return ((k, grid) for k, grid in part.grids.items() if k.statistic != "histogram" and k.feature in self.places)

    def _classes_of(self, part: Part) -> Any:
        return np.array([self._class_places[text] for text in part.classes], dtype=np.int32)

    def _codes(self, feature: str | None, levels: pd.Index) -> Any:
        known = self.levels[feature]
        return (np.arange(len(known)) if levels is known else known.get_indexer(levels)).astype(np.int32)


class PlainCoding(Coding[Statistics]):
    """Each part is a segment of sql/steps/estimate."""

    gather = "embedded/arrays"

    def _complete(self, number: int, name: str) -> tuple[Grid, Any, Any]:
        grid = self._parts[number].grid(Key("count", name))
        levels = self.levels[name] if name in self._given else grid.levels
        return Grid(levels, grid.at(levels)), number, True

    def cells(self, *, with_levels: bool) -> Table:
        blocks: list[tuple[Any, Key, Any, Any, Any]] = []
        for number, part in enumerate(self._parts):
            own = self._classes_of(part)
            blocks += [(number, key, -1, -1, [value]) for key, value in part.numbers.items()]
            for key, vector in part.vectors.items():
                if key.feature in self.places and key.feature2 in self.places:
                    blocks.append((number, key, -1, own, vector))
            for key, grid in self._grids(part):
                if with_levels or key.statistic != "count":
                    lines, columns = np.nonzero(grid.values)
                    levels = self._codes(key.feature, grid.levels)[lines]
                    blocks.append((number, key, levels, own[columns], grid.values[lines, columns]))
        return self._table(blocks)

    def statistics(self, arrays: Mapping[str, Any], size: int) -> list[Statistics]:
        found = [Statistics(self.classes) for _ in range(size)]
        for segment, statistic, feature, feature2, levels, classes, values in zip(*arrays.values(), strict=True):
            key, own = Key(statistic, self.names[feature], self.names[feature2]), found[segment]
            if (segment, key.feature) in self._shared:
                own.grids[key] = self._copied(segment, key.feature, levels, values)
            elif levels[0] >= 0:
                own.grids[key] = self._grid(self.levels[key.feature], levels, classes, values)
            elif classes[0] >= 0:
                own.vectors[key] = np.bincount(classes, values, len(self.classes)).astype(np.float64)
            else:
                own.numbers[key] = float(values[0])
        return found

    def _grid(self, known: pd.Index, levels: Any, classes: Any, values: Any) -> Grid:
        grid, present = Grid(known, np.zeros((len(known), len(self.classes)))), np.zeros(len(known), dtype=bool)
        grid.values[levels, classes], present[levels] = values, True
        return grid if present.all() else grid.where(present)


class StackCoding(Coding[Stack]):
    """Each segment of each stack is one of sql/steps/estimate: a stack's place times the `segments`, plus its own."""

    gather = "embedded/stacks"

    def __init__(self, spec: Spec, parts: Sequence[Stack]) -> None:
        super().__init__(spec, parts)
        self.segments = _union([part.names for part in parts]).sort_values()

    def _distinct(self, levels: pd.Index) -> pd.Index:
        return levels.unique()

    def _complete(self, number: int, name: str) -> tuple[Grid, Any, Any]:
        part = self._parts[number]
        grid = part.grid(Key("count", name))
        owners = part.owners(grid)
        if name in self._given:
            levels, shape = self.levels[name], (len(part.names), len(self.levels[name]))
            values = np.zeros((*shape, len(part.classes)))
            values[owners, self._codes(name, grid.levels)] = grid.values
            owners, codes = np.indices(shape).reshape(2, -1)
            grid = Grid(levels[codes], values[owners, codes], part.names[owners])
        return grid, self._segments_of(number)[owners, None], part.vector(Key("count"))[owners] > 0

    def _segments_of(self, number: int) -> Any:
        return number * len(self.segments) + self.segments.get_indexer(self._parts[number].names)

    def cells(self, *, with_levels: bool) -> Table:
        blocks: list[tuple[Any, Key, Any, Any, Any]] = []
        for number, part in enumerate(self._parts):
            own, segments = self._classes_of(part), self._segments_of(number)
            every = segments.repeat(len(own)), np.tile(own, len(segments))
            blocks += [(every[0], key, -1, every[1], values.ravel()) for key, values in part.vectors.items()]
            for key, grid in self._grids(part):
                if with_levels or key.statistic != "count":
                    lines, columns = np.nonzero(grid.values)
                    owners, levels = segments[part.owners(grid)][lines], self._codes(key.feature, grid.levels)[lines]
                    blocks.append((owners, key, levels, own[columns], grid.values[lines, columns]))
        return self._table(blocks)

    def statistics(self, arrays: Mapping[str, Any], size: int) -> list[Stack]:
        found = [Stack(self.classes, self.segments) for _ in range(size)]
        for statistic, feature, feature2, *cells in zip(*arrays.values(), strict=True):
            key = Key(statistic, self.names[feature], self.names[feature2])
            stacks, cells[0] = np.divmod(cells[0], len(self.segments))
            for number in np.flatnonzero(np.bincount(stacks)).tolist():
                segments, levels, classes, values = (column[stacks == number] for column in cells)
                if levels[0] < 0:
                    found[number].fill(key, segments, classes, values)
                    continue
                if (number, key.feature) in self._shared:
                    found[number].grids[key] = self._copied(number, key.feature, levels, values)
                    continue
                known = self.levels[key.feature]
                pairs, lines = np.unique(segments.astype(np.int64) * len(known) + levels, return_inverse=True)
                owners, codes = np.divmod(pairs, len(known))
                grid = Grid(known[codes], np.zeros((len(pairs), len(self.classes))), self.segments[owners])
                grid.values[lines, classes], found[number].grids[key] = values, grid
        return found


def _union(indexes: Sequence[pd.Index]) -> pd.Index:
    known = indexes[0]
    for other in indexes[1:]:
        if other is not known and len(new := other[known.get_indexer(other) < 0]):
            known = known.append(new)
    return known
