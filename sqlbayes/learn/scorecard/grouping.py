"""Merging a column's bins or levels where the label says, until they are within the card's limits."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sqlbayes.errors import Error, quoted
from sqlbayes.learn.scorecard import cuts
from sqlbayes.learn.scorecard.columns import Tallied
from sqlbayes.learn.scorecard.limits import Limits
from sqlbayes.model.features import Reads
from sqlbayes.model.statistics import Floats

_MAX_LINES = 64
"""Of a column's levels, as finding the best runs takes time with their cube."""
_DIRECTION_RUNS = 6
_ROUNDING = 1e-12


def within(limits: Limits, column: Tallied) -> Tallied:
    """The column with its direction, and in as few bins as the limits ask."""
    least_rows = limits.min_bin * float(column.rows.sum()) * (1 - _ROUNDING)
    if column.feature.is_number:
        return _numbers(limits, column, least_rows)
    is_ordinary = ~column.block.levels.isin([*limits.special_levels, column.block.levels[-1]])
    if not _fits(column.rows[is_ordinary], limits, least_rows):
        return replace(column, bin_of_cell=_groups(column.counts, is_ordinary, limits, least_rows))
    if column.feature.type.reads is Reads.BOOLEANS and any(limits.directions) and is_ordinary.sum() == 2:
        return _directed(replace(column, ordered=2), limits)
    return column


def _fits(rows: Floats, limits: Limits, least_rows: float) -> bool:
    return len(rows) <= 1 or (len(rows) <= (limits.max_bins or len(rows)) and bool((rows >= least_rows).all()))


def _numbers(limits: Limits, column: Tallied, least_rows: float) -> Tallied:
    counts = column.counts[: column.ordered]
    if column.feature.is_binned and not _fits(counts.sum(axis=1), limits, least_rows):
        raise Error(
            f"The column {quoted(column.feature.name)} is binned, and its {len(counts)} bins do not keep to max_bins "
            "and min_bin. Give it fewer bins, or give it no bins and no type, so that the label chooses them."
        )
    if column.feature.is_binned or not limits.is_short:
        return _directed(column, limits)
    found = {way: cuts.best_runs(counts, limits.max_bins or len(counts), least_rows, way) for way in limits.directions}
    direction = min(found, key=lambda way: found[way][1])
    return replace(column.in_runs(found[direction][0]), direction=direction)


def _directed(column: Tallied, limits: Limits) -> Tallied:
    """The column with the allowed direction that suits its own counts."""
    if len(limits.directions) == 1:
        return replace(column, direction=limits.directions[0])
    counts = column.counts[: column.ordered]
    lines = np.add.reduceat(counts, np.r_[0, cuts.even_cuts(counts.sum(axis=1) + _ROUNDING, _MAX_LINES)])
    rows, last = lines.sum(axis=1), lines[:, -1]
    # If neither way shows a step, the sign of the trend decides.
    trend = (rows.cumsum() - rows / 2) @ (last * rows.sum() - rows * last.sum())
    direction = min(
        limits.directions, key=lambda way: (cuts.best_runs(lines, _DIRECTION_RUNS, 0, way)[1], -way * trend)
    )
    return replace(column, direction=direction)


def _groups(counts: Floats, is_ordinary: NDArray[np.bool_], limits: Limits, least_rows: float) -> NDArray[np.intp]:
    """Each level's group: a run of the levels in the order of their risk. The others stay alone."""
    own = counts[is_ordinary]
    _, line_of_level = np.unique(_risks(own).round(9), return_inverse=True)
    lines = np.zeros((line_of_level.max() + 1, own.shape[1]))
    np.add.at(lines, line_of_level, own)
    coarse = np.r_[0, cuts.even_cuts(lines.sum(axis=1), _MAX_LINES)]
    starts, _ = cuts.best_runs(np.add.reduceat(lines, coarse), limits.max_bins or len(coarse), least_rows, 0)
    groups = len(starts) + (~is_ordinary).cumsum() - 1
    groups[is_ordinary] = np.searchsorted(coarse[starts], line_of_level, side="right") - 1
    return np.asarray(groups)


def _risks(counts: Floats) -> Floats:
    """A number per level that orders them by their classes. Those too rare to be told from the average get 0.

    Else the groups of a column of noise would remember the labels.
    """
    counts = counts[:, counts.any(axis=0)]
    rows, shares = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    gaps = (counts / rows - shares) / np.sqrt(shares)
    freedom = (len(rows) - 1) * (len(shares) - 1)
    excess = float((rows * gaps**2).sum()) - freedom - np.sqrt(2 * freedom)  # Of χ², over a lucky column's.
    if excess <= 0:
        return np.zeros(len(rows))
    prior_rows = (len(shares) - 1) * (rows.sum() - (rows**2).sum() / rows.sum()) / excess
    trust = rows / (rows + prior_rows)
    shrunk = np.where(trust >= 1 / 3, trust * gaps, 0)
    axis = np.linalg.eigh((rows * shrunk).T @ shrunk)[1][:, -1]
    return np.asarray(shrunk @ axis * np.sign(axis[np.abs(axis).round(9).argmax()]))
