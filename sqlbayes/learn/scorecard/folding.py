"""A fitted scorecard as a model's parameters: one table of weights for each column or pair."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sqlbayes.learn.scorecard.columns import Tallied
from sqlbayes.learn.scorecard.pairs import Banded, Pair
from sqlbayes.learn.staging import Block
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Array, Floats, Grid, Key
from sqlbayes.score.families.learned import rows_of, weights_of


def with_edges(spec: Spec, columns: Sequence[Tallied]) -> Spec:
    edges = {column.feature.name: column.edges for column in columns if column.feature.is_number}
    return replace(spec, features=tuple(replace(f, edges=edges.get(f.name, ())) for f in spec.features))


def parameters_of(
    columns: Sequence[Tallied],
    texts: Sequence[Block],
    pairs: Sequence[Pair],
    weights: Floats,
    rows: Floats,
) -> dict[Key, Array]:
    """`weights` and `rows` go by cell and class. A pair that adds nothing is dropped."""
    parameters: dict[Key, Array] = {Key("intercept"): weights[0]}
    for column in columns:
        write = _write_numbers if column.feature.is_number else _write_levels
        write(parameters, column, weights[column.block.cells][column.first_cells])
    for block in texts:
        grid = Grid(block.levels, weights[block.cells])
        parameters[weights_of(block.feature)] = grid.where(rows[block.cells].sum(axis=1) > 0)
    for pair in pairs:
        if weights[pair.table.cells].any():
            _write_pair(parameters, pair, weights[pair.table.cells], rows[pair.table.cells])
    return parameters


def _write_numbers(parameters: dict[Key, Array], column: Tallied, weights: Floats) -> None:
    kept = np.arange(len(column) - (column.rows[-1] == 0))
    parameters[rows_of(column.feature)] = Grid(column.number_levels, column.counts).where(kept)
    parameters[weights_of(column.feature)] = Grid(column.number_levels, weights).where(kept)


def _write_levels(parameters: dict[Key, Array], column: Tallied, weights: Floats) -> None:
    levels, bins, kept = column.block.levels, column.bin_of_cell, column.cell_counts.sum(axis=1) > 0
    parameters[weights_of(column.feature)] = Grid(levels, weights[bins]).where(kept)
    if len(column) < len(levels):
        parameters[Key("level_group", column.feature.name)] = Grid(levels, bins.astype(float)).where(kept)


def _write_pair(parameters: dict[Key, Array], pair: Pair, weights: Floats, rows: Floats) -> None:
    names = [side.bands.feature.name for side in (pair.first, pair.second)]
    (first, first_bands), (second, second_bands) = map(_levels, (pair.first, pair.second))
    left, right = np.divmod(np.arange(len(first) * len(second)), len(second))
    cells = first_bands[left] * len(pair.second) + second_bands[right]
    # The levels of a group are printed as one line, so the first of them stands for its rows.
    is_first = ~pd.Index(cells).duplicated()
    tables = {"weight": weights[cells], "bin_rows": rows[cells] * is_first[:, None]}
    kept = np.flatnonzero(np.hstack(list(tables.values())).any(axis=1))
    for statistic, values in tables.items():
        parameters[Key(statistic, *names)] = Grid(first[left], values, second[right]).where(kept)
    for name, side in zip(names, (pair.first, pair.second), strict=True):
        if side.bands.feature.is_number and (edges := side.bands.edges):
            numbers = side.bands.number_levels[1 : len(edges) + 1]
            parameters[Key("band_edge", name)] = Grid(numbers, np.array(edges))


def _levels(side: Banded) -> tuple[pd.Index, NDArray[np.intp]]:
    """What a side is stored under, and the band of each."""
    if side.bands.feature.is_number:
        return side.bands.number_levels, np.arange(len(side))
    return side.bands.block.levels[side.of_cell >= 0], side.of_cell[side.of_cell >= 0]
