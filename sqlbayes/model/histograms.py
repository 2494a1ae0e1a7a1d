"""Histograms of numeric columns. Each bin is named by its least value; the first is open to the left."""

import numpy as np

from sqlbayes.model.statistics import Floats, Grid

BINS = 10
FINE_BINS = 100
"""For rows that will be poured into bins that a model already has."""


def bins_of(grid: Grid) -> tuple[Floats, Floats]:
    """The bins' least values in ascending order, and their counts."""
    lows = np.array([float(level) for level in grid.levels.tolist()])
    order = np.argsort(lows)
    return lows[order], grid.values[order]
