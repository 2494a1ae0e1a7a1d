"""Where to cut an ordered table of class counts, which has a line per value or bin and a column per class."""

import math

import numpy as np
from numpy.typing import NDArray

from sqlbayes.model.statistics import Floats, log, ratio

_MAX_CUTS, _MAX_SPIKES = 8, 24
# A cut or spike is chosen by the labels and then trusted, so it must pay many times over.
_DECISIVE = 4.0
_SPIKE_EVIDENCE = 4.0
_NEIGHBOURS = 100
"""The rows on each side that a line is compared with."""
_CUT_COST = 1.0
"""In log likelihood, as in Akaike's criterion."""


def decisive_cuts(counts: Floats, hurdle: float = _DECISIVE) -> NDArray[np.intp]:
    """The lines at which the label plainly changes, by recursive entropy splits."""
    cuts: list[int] = []
    segments = [(0, len(counts))]
    while segments and len(cuts) < _MAX_CUTS:
        start, end = segments.pop(0)
        if end - start < 2:
            continue
        running = counts[start:end].cumsum(axis=0)
        below, whole = running[:-1], running[-1]
        gains = _gain(below, whole - below)
        description = math.log(end - start) + (len(whole) - 1) * math.log1p(whole.sum()) / 2
        if gains.max() > hurdle * description:
            cuts.append(start + 1 + int(gains.round(6).argmax()))
            segments += [(start, cuts[-1]), (cuts[-1], end)]
    return np.array(sorted(cuts), dtype=np.intp)


def spikes(counts: Floats, eligible: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The eligible lines whose classes are unlike those of their neighbours on both sides."""
    lines = np.flatnonzero(eligible)
    if len(counts) < 2 or not len(lines):
        return lines[:0]
    running = _running(counts)
    rows = running.sum(axis=1)
    first = (np.searchsorted(rows, rows[lines] - _NEIGHBOURS, side="right") - 1).clip(min=0)
    last = np.searchsorted(rows, rows[lines + 1] + _NEIGHBOURS).clip(max=len(counts))
    sides = running[lines] - running[first], running[last] - running[lines + 1]
    gains = np.min([np.where(side.any(axis=1), _gain(counts[lines], side), np.inf) for side in sides], axis=0)
    strongest = np.argsort(-gains.round(6), kind="stable")[:_MAX_SPIKES]
    hurdle = _SPIKE_EVIDENCE + math.log(len(lines)) + counts.shape[1] - 2
    return np.sort(lines[strongest[gains[strongest] > hurdle]])


def best_runs(counts: Floats, most: int, least_rows: float, direction: int) -> tuple[NDArray[np.intp], float]:
    """The lines that start the likeliest runs, and their cost, by dynamic programming.

    There are at most `most` runs, of at least `least_rows` each. With a `direction`, the share of the last class
    moves only that way from run to run.
    """
    running = _running(counts)
    runs = (running - running[:, None]).clip(min=0)  # By start and end.
    rows = runs.sum(axis=-1)
    cost = np.where((rows > 0) & (rows >= least_rows), _entropy(runs) + _CUT_COST * (counts.shape[1] - 1), np.inf)
    cost = cost.round(9)
    rate = direction * ratio(runs[..., -1], rows)
    may_follow = rate[:, :, None] <= rate  # By the start of a run, its end, and the end of the next.

    totals = np.where(np.arange(len(running))[:, None] == 0, cost, np.inf)  # By the last run's start and end.
    best, starts, earlier = totals[0, -1], [0], []
    for _ in range(min(most, len(counts)) - 1):
        options = np.where(may_follow, totals[:, :, None], np.inf)
        earlier.append(options.argmin(axis=0))
        totals = options.min(axis=0) + cost
        if totals[:, -1].min() >= best + _CUT_COST * len(counts[0]):
            break
        if totals[:, -1].min() < best:
            best, starts = totals[:, -1].min(), [len(counts), int(totals[:, -1].argmin())]
            for step in reversed(earlier):
                starts.append(int(step[starts[-1], starts[-2]]))
            starts = starts[:0:-1]
    return np.array(starts, dtype=np.intp), float(best)


def even_cuts(sizes: Floats, bins: int) -> NDArray[np.intp]:
    """Where bins of equal size start. A dominant line takes one bin, and leaves the rest to the others."""
    if len(sizes) <= bins:
        return np.arange(1, len(sizes))
    ascending = np.sort(sizes)
    fair = min(ascending[: len(sizes) - large].sum() / (bins - large) for large in range(bins))
    capped = sizes.clip(max=fair)
    return np.flatnonzero(np.diff(np.floor(((capped.cumsum() - capped / 2) / fair).round(9)))) + 1


def _running(counts: Floats) -> Floats:
    return np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0)])


def _gain(left: Floats, right: Floats) -> Floats:
    """The log likelihood that is gained by keeping two sets of rows apart."""
    return _entropy(left + right) - _entropy(left) - _entropy(right)


def _entropy(counts: Floats) -> Floats:
    """The log loss of the rows under their own class shares."""
    rows = counts.sum(axis=-1)
    return np.asarray(rows * log(rows, zero=0) - (counts * log(counts, zero=0)).sum(axis=-1))
