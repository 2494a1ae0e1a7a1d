"""A column of numbers or levels: its cells, their rows, and the bins that they fall in."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sqlbayes.learn.staging import Block
from sqlbayes.model.features import Feature
from sqlbayes.model.statistics import Floats, ratio
from sqlbayes.score.parameters import bin_levels


@dataclass(frozen=True, eq=False)
class Tallied:
    """The engine sums by cell. A bin is the cells that share a weight, and is a line of the card."""

    block: Block
    cell_counts: Floats
    """The rows of each cell and class. The last cell is the missing value's."""
    bin_of_cell: NDArray[np.intp]
    ordered: int
    """How many bins have an order. They come first, and then levels, special values and the missing one."""
    direction: int = 0
    """1 or −1 if the second class's score may only rise, or only fall, along the ordered bins."""

    @classmethod
    def of(cls, block: Block, counts: Floats) -> "Tallied":
        """With a bin for each cell."""
        feature = block.feature
        return cls(block, counts, np.arange(len(counts)), len(feature.edges) + 1 if feature.is_number else 0)

    def in_runs(self, starts: NDArray[np.intp]) -> "Tallied":
        """With the ordered bins merged into runs, which start at these."""
        firsts = np.r_[starts, self.ordered : len(self)]
        merged = np.searchsorted(firsts, self.bin_of_cell, side="right") - 1
        return replace(self, bin_of_cell=merged, ordered=len(starts))

    def __len__(self) -> int:
        return int(self.bin_of_cell.max()) + 1

    @property
    def feature(self) -> Feature:
        return self.block.feature

    @cached_property
    def counts(self) -> Floats:
        """The rows of each bin and class."""
        counts = np.zeros((len(self), self.cell_counts.shape[1]))
        np.add.at(counts, self.bin_of_cell, self.cell_counts)
        return counts

    @cached_property
    def rows(self) -> Floats:
        return np.asarray(self.counts.sum(axis=1))

    @cached_property
    def first_cells(self) -> NDArray[np.intp]:
        return np.unique(self.bin_of_cell, return_index=True)[1]

    @property
    def edges(self) -> tuple[float, ...]:
        """Of the bins of a column of numbers."""
        return tuple(self.feature.edges[cell - 1] for cell in self.first_cells[1 : self.ordered])

    @property
    def number_levels(self) -> pd.Index:
        """What the bins of a column of numbers are stored under."""
        return bin_levels(self.edges)[:-1].append(self.block.levels[self.first_cells[self.ordered :]])

    @cached_property
    def places(self) -> Floats:
        """Where each ordered bin lies from 0 to 1: half by rows and half by bins, as one value may dominate."""
        rows = self.rows[: self.ordered]
        return (ratio(rows.cumsum() - rows / 2, rows.sum()) + (np.arange(len(rows)) + 0.5) / len(rows)) / 2
