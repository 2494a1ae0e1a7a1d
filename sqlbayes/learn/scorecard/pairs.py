"""Tables of two columns, chosen where the residuals show that the columns do not simply add up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sqlbayes.learn import crossing
from sqlbayes.learn.crossing import Coarse
from sqlbayes.learn.passes import Design
from sqlbayes.learn.scorecard import evidence
from sqlbayes.learn.scorecard.bands import Banded
from sqlbayes.learn.scorecard.columns import Tallied
from sqlbayes.learn.scorecard.tables import Shaped, Sort
from sqlbayes.model.statistics import Floats

_MIN_CANDIDATES, _MAX_CANDIDATES = 16, 64
_MAX_PRODUCTS = 30_000_000
"""Rows × classes × candidates², which is what comparing every pair costs."""
_MIN_GAIN = 0.1
"""In log likelihood: what a pair must be expected to gain on new rows."""


@dataclass(frozen=True, eq=False)
class Pair:
    first: Banded
    second: Banded
    table: Shaped


def choose(design: Design, columns: Sequence[Tallied], coefficients: Floats, limit: int) -> list[Pair]:
    """The pairs that promise most after a fit with these coefficients. Their cells follow those."""
    banded = _candidates(design, columns, coefficients) if limit else []
    if len(banded) < 2:
        return []
    ends = np.cumsum([0, *map(len, banded)])
    sums = crossing.residual_sums(design, coefficients, list(map(_coarse, banded)))
    places = [(i, j) for j in range(len(banded)) for i in range(j)]
    own = (sums[..., ends[i] : ends[i + 1], ends[j] : ends[j + 1]] for i, j in places)
    variances, gains = evidence.weigh(
        [_along_waves(banded[i], banded[j], part) for (i, j), part in zip(places, own, strict=True)]
    )
    pairs, start = [], len(coefficients)
    for n in np.argsort(-gains.round(6), kind="stable")[: min(limit, int((gains > _MIN_GAIN).sum()))]:
        first, second = (banded[place] for place in places[n])
        pairs.append(Pair(first, second, _table(first, second, start, len(design.scored), variances[n])))
        start = pairs[-1].table.cells.stop
    return pairs


def with_cells(design: Design, pairs: Sequence[Pair]) -> Design:
    crossed = [(_coarse(pair.first), _coarse(pair.second), pair.table.cells.start) for pair in pairs]
    return crossing.with_cells(design, crossed) if pairs else design


def _coarse(side: Banded) -> Coarse:
    return Coarse(side.bands.block.start, side.of_cell, len(side))


def _candidates(design: Design, columns: Sequence[Tallied], coefficients: Floats) -> list[Banded]:
    """The columns to try in pairs: all, or if that is too many, the strongest."""
    usable = [c for c in columns if np.count_nonzero(c.rows) > 1 and not (c.direction and c.ordered < 2)]
    affordable = math.sqrt(_MAX_PRODUCTS / design.class_rows.sum() / design.classes)
    strengths = np.array([(c.cell_counts.sum(axis=1) @ np.abs(coefficients[c.block.cells])).sum() for c in usable])
    strongest = np.argsort(-strengths.round(6), kind="stable")[
        : int(np.clip(affordable, _MIN_CANDIDATES, _MAX_CANDIDATES))
    ]
    return [Banded.of(usable[place]) for place in sorted(strongest)]


def _along_waves(first: Banded, second: Banded, sums: Floats) -> tuple[Floats, Floats]:
    """The slope and the curvature of the loss for each product of two waves."""
    residuals, curvatures = sums
    return first.waves.T @ residuals @ second.waves, first.waves.T**2 @ curvatures @ second.waves**2


def _table(first: Banded, second: Banded, start: int, scored: int, variance: float) -> Shaped:
    """Beside a monotone column every shape goes its way, whatever the other column holds."""
    is_monotone = bool(first.bands.direction or second.bands.direction)
    if first.bands.direction and second.bands.direction:
        (a_rising, a_falling), (b_rising, b_falling) = (np.hsplit(side.regions, 2) for side in (first, second))
        basis = np.hstack([np.kron(a_rising, b_rising), -np.kron(a_falling, b_falling)])
    elif is_monotone:
        basis = np.kron(*(side.ramps if side.bands.direction else side.regions for side in (first, second)))
    else:
        basis = np.kron(first.waves, second.waves)
    size, surface, detail = basis.shape[1], Sort("surface", variance), Sort("detail", variance)
    sorts = (surface,) * size
    if not is_monotone:
        rough = np.add.outer(*(np.arange(side.waves.shape[1]) * bool(side.bands.ordered) for side in (first, second)))
        sorts = tuple(detail if own > 1 else surface for own in rough.ravel())
    return Shaped(slice(start, start + len(basis)), sorts, np.full(size, is_monotone), basis.astype(float), scored)
