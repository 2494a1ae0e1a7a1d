"""Histograms of numeric columns. Each bin is named by its least value; the first is open to the left."""

import numpy as np
import pandas as pd

from sqlbayes.model.statistics import Floats, Grid

BINS = 10
FINE_BINS = 100
"""For rows that will be poured into bins that a model already has."""


def histogram(lows: Floats, counts: Floats) -> Grid:
    order = np.argsort(lows)
    return Grid(pd.Index([repr(float(low)) for low in lows[order]], dtype=object), counts[order])


def of_points(points: Floats, bins: int) -> Grid:
    """Quantile bins of values that each stand for as many rows."""
    lows, counts = np.unique(points, return_counts=True)
    places = np.floor(bins * (np.cumsum(counts) - counts / 2) / counts.sum())
    starts = np.flatnonzero(np.diff(places, prepend=-1))
    return histogram(lows[starts], np.add.reduceat(counts, starts).astype(np.float64))


def bins_of(grid: Grid) -> tuple[Floats, Floats]:
    """The bins' least values in ascending order, and their counts."""
    lows = np.array([float(level) for level in grid.levels.tolist()])
    order = np.argsort(lows)
    return lows[order], grid.values[order]
