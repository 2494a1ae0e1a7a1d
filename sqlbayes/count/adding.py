"""A short cut for `update`, whose time is mostly fixed: planning the SQL that `combine` runs would add a third to it.

It serves the usual batch, which has no new class, decay or segments, and must give what `combine` does.
"""

import numpy as np

from sqlbayes.count.combining import combine
from sqlbayes.model import histograms
from sqlbayes.model.matrices import Pairs
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Grid, Key, Statistics, ratio


def add(spec: Spec, held: Statistics, batch: Statistics, decay: float = 1.0) -> Statistics:
    sketches = {key: grid for key, grid in batch.grids.items() if key.statistic == "histogram"}
    are_fine = all(key in held.grids and len(grid.levels) > histograms.BINS for key, grid in sketches.items())
    if decay < 1 or spec.by or not (are_fine and set(batch.classes) <= set(held.classes)):
        return combine(spec, [held, batch], [[decay, 1]])[0]
    batch = batch.over(held.classes)
    whole = Statistics(
        held.classes,
        {key: held.numbers.get(key, 0.0) + batch.numbers.get(key, 0.0) for key in held.numbers | batch.numbers},
        {key: held.vector(key) + batch.vector(key) for key in held.vectors | batch.vectors},
        held.grids
        | {key: (_poured if key in sketches else _added)(held.grid(key), g) for key, g in batch.grids.items()},
    )
    pairs = Pairs(tuple(feature.name for feature in spec.distributed("gaussian")), full=bool(spec.block))
    counts, means = ([Key(statistic, name) for name in pairs.features] for statistic in ("count", "mean"))
    (left, right), scatters = pairs.places, pairs.keys("scatter")
    gap, share = batch.matrix(means) - held.matrix(means), ratio(batch.matrix(counts), whole.matrix(counts))
    whole.put(means, held.matrix(means) + share * gap)
    whole.put(scatters, whole.matrix(scatters) + (held.matrix(counts) * share * gap)[left] * gap[right])
    return whole


def _added(held: Grid, batch: Grid) -> Grid:
    new = batch.levels[held.levels.get_indexer(batch.levels) < 0]
    levels = held.levels.append(new) if len(new) else held.levels
    return Grid(levels, held.at(levels) + batch.at(levels))


def _poured(held: Grid, batch: Grid) -> Grid:
    (edges, rows), (points, added) = histograms.bins_of(held), histograms.bins_of(batch)
    return histograms.histogram(edges, rows + np.bincount(edges[1:].searchsorted(points, "right"), added, len(edges)))
