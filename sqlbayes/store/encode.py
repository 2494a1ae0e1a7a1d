"""A fitted model as the rows of its table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sqlbayes.model import layout
from sqlbayes.model.frames import checksum
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Grid, Key, Stack, Statistics
from sqlbayes.store import heading
from sqlbayes.store.heading import Row

TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"


def encode(fitted: Fitted) -> tuple[pd.DataFrame, str]:
    """The table's rows, and their checksum."""
    blocks = [*_heading(fitted), *_cells(fitted.counts, zeros=False), *_cells(fitted.parameters, zeros=True)]
    if counts := fitted.counts.segments:
        blocks += _segment_cells(counts, None)
        if parameters := fitted.segments:
            blocks += _segment_cells(
                parameters, counts.vector(Key("count"))[counts.names.get_indexer(parameters.names)] > 0
            )
    blocks.append({"statistic": "checksum"})
    sizes = [max((len(v) for v in block.values() if isinstance(v, np.ndarray)), default=1) for block in blocks]
    columns = {name: np.full(sum(sizes), np.nan if name == "value" else None) for name in layout.COLUMNS}
    for block, end, size in zip(blocks, np.cumsum(sizes).tolist(), sizes, strict=True):
        for name, values in block.items():
            columns[name][end - size : end] = values

    def frame() -> pd.DataFrame:
        return pd.DataFrame({name: pd.Series(v, dtype=v.dtype, copy=False) for name, v in columns.items()}, copy=False)

    seal = checksum(frame())
    columns["value"][-1], columns["text"][-1] = sum(sizes) - 1, seal
    return frame(), seal


def _heading(fitted: Fitted) -> Iterator[Row]:
    yield {"statistic": "format", "value": heading.format_of(fitted)}
    yield from heading.rows(fitted.spec)
    if fitted.decay < 1:
        yield {"statistic": "option", "level": "decay", "value": fitted.decay}
    yield {"statistic": "version", "value": fitted.version}
    yield {"statistic": "fitted_at", "text": fitted.fitted_at.strftime(TIME_FORMAT)}
    yield {"statistic": "shape", "text": fitted.shape}
    for position, text in enumerate(fitted.classes.texts, 1):
        yield {"statistic": "class", "class": text, "value": position}
    yield from ({"statistic": "batch", "level": name, "value": 1} for name in sorted(fitted.batches))


def _cells(statistics: Statistics, *, zeros: bool) -> Iterator[Row]:
    classes = np.array(statistics.classes, dtype=object)
    for key, number in statistics.numbers.items():
        if zeros or number:
            yield key._asdict() | {"value": number}
    for key, vector in statistics.vectors.items():
        if len(kept := np.flatnonzero(zeros | (vector != 0))):
            yield key._asdict() | {"class": classes[kept], "value": vector[kept]}
    for key, grid in statistics.grids.items():
        # A histogram keeps its empty bins, for their edges.
        yield from _grid_cells(key, grid, classes, (zeros or grid.values.ndim == 1) | (grid.values != 0))


def _segment_cells(stack: Stack, present: NDArray[np.bool_] | None) -> Iterator[Row]:
    """The values that are not zero, or else those of the classes that are `present` in each segment."""
    classes, names = np.array(stack.classes, dtype=object), stack.names.to_numpy(dtype=object)
    if not len(names):
        return
    for key, numbers in stack.numbers.items():
        yield key._asdict() | {"level2": names, "value": numbers}
    for key, values in stack.vectors.items():
        kept = np.nonzero(values if present is None else present)
        if len(kept[0]):
            yield key._asdict() | {"level2": names[kept[0]], "class": classes[kept[1]], "value": values[kept]}
    for key, grid in stack.grids.items():
        yield from _grid_cells(key, grid, classes, grid.values != 0 if present is None else present[stack.owners(grid)])


def _grid_cells(key: Key, grid: Grid, classes: NDArray[Any], wanted: NDArray[np.bool_]) -> Iterator[Row]:
    kept = np.nonzero(wanted)
    if len(kept[0]):
        block = key._asdict() | {"level": grid.levels.to_numpy(dtype=object)[kept[0]], "value": grid.values[kept]}
        if grid.levels2 is not None:
            block["level2"] = grid.levels2.to_numpy(dtype=object)[kept[0]]
        yield block | ({"class": classes[kept[1]]} if len(kept) == 2 else {})
