"""Tables of two columns, chosen where the residuals show that the columns do not simply add up.

There a column has only a few bands: runs of its bins, or its commonest levels.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sqlbayes.learn.design import Design, is_class, variance
from sqlbayes.learn.relations import LABEL, ROW, WEIGHT, dense, numbered, renamed, stage
from sqlbayes.learn.scorecard import bases, cuts
from sqlbayes.learn.scorecard.columns import Tallied
from sqlbayes.learn.scorecard.tables import Shaped, Sort
from sqlbayes.learn.scorecard.variances import weigh
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.profile import VALUE, unpivot
from sqlbayes.query.syntax import Sql

_MIN_BANDS, _MAX_BANDS = 4, 16
_BAND_POWER = 0.35
_MAX_WAVES, _RAMPS = 7, 4
_LEVEL = 1.0

_MIN_CANDIDATES, _MAX_CANDIDATES = 16, 64
_MAX_PRODUCTS = 30_000_000
"""Rows × classes × candidates², which is what comparing every pair costs."""
_MIN_GAIN = 0.1
"""In log likelihood: what a pair must be expected to gain on new rows."""


@dataclass(frozen=True, eq=False)
class Banded:
    bands: Tallied
    """The column, whose bins are now the bands."""
    count: int
    """Of the bands. A further bin holds the levels that are too rare to have one."""

    @classmethod
    def of(cls, column: Tallied) -> "Banded":
        most = int(np.clip(column.rows.sum() ** _BAND_POWER, _MIN_BANDS, _MAX_BANDS))
        if column.ordered > most:
            starts = np.flatnonzero(np.diff(np.floor(column.places.round(9) * most), prepend=-1))
            column = column.in_runs(np.union1d(starts, cuts.decisive_cuts(column.counts[: column.ordered])))
        if column.ordered or len(column) <= _MAX_BANDS:
            return cls(column, len(column))
        kept = np.sort(np.argsort(-column.rows.round(6), kind="stable")[:_MAX_BANDS])
        band_of_bin = np.full(len(column), _MAX_BANDS)
        band_of_bin[kept] = np.arange(_MAX_BANDS)
        return cls(replace(column, bin_of_cell=band_of_bin[column.bin_of_cell]), _MAX_BANDS)

    def __len__(self) -> int:
        return self.count

    @property
    def of_cell(self) -> NDArray[np.intp]:
        """Each cell's band, or −1 if it has none."""
        return np.where(self.bands.bin_of_cell < self.count, self.bands.bin_of_cell, -1)

    @cached_property
    def waves(self) -> Floats:
        """Uncorrelated shapes over the bands, the smoothest first and largest."""
        bands, shapes = self.bands, [_LEVEL * bases.indicators(self.bands)]
        if bands.ordered > 1:
            steps = np.tri(bands.ordered, bands.ordered, -1)[:, :-1] * np.sqrt(np.diff(bands.places))
            shapes.append(bases.along(bands, 2 * steps))
        basis, rows = np.hstack(shapes)[: self.count], bands.rows[: self.count]
        sizes, axes = np.linalg.eigh((basis.T * rows) @ basis / rows.sum())
        kept = np.flatnonzero(sizes > 1e-9)[::-1]
        return np.asarray(basis @ axes[:, kept[: _MAX_WAVES if bands.ordered else None]])

    @property
    def ramps(self) -> Floats:
        """Shapes that go the way of a monotone column."""
        bands = self.bands
        return bases.along(bands, bases.ramps(bands.places, min(_RAMPS, bands.ordered - 1)) / 2)

    @property
    def regions(self) -> Floats:
        """Shapes that are nowhere negative. Those of a monotone column rise its way, and are 0 outside its order."""
        bands = self.bands
        alone: Floats = np.diag((bands.rows > 0).astype(np.float64))[: self.count, bands.ordered : self.count]
        if not bands.ordered:
            return alone
        rising = np.zeros((self.count, min(_RAMPS, bands.ordered - 1)))
        rising[: bands.ordered] = (1 + (bands.direction or 1) * bases.ramps(bands.places, rising.shape[1])) / 2
        is_ordered = np.arange(self.count)[:, None] < bands.ordered
        return np.hstack([rising, is_ordered - rising, *([] if bands.direction else [alone])])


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
    sums = _residual_sums(design, coefficients, banded)
    places = [(i, j) for j in range(len(banded)) for i in range(j)]
    own = (sums[..., ends[i] : ends[i + 1], ends[j] : ends[j + 1]] for i, j in places)
    variances, gains = weigh(
        [_along_waves(banded[i], banded[j], part) for (i, j), part in zip(places, own, strict=True)]
    )
    pairs, start = [], len(coefficients)
    for n in np.argsort(-gains.round(6), kind="stable")[: min(limit, int((gains > _MIN_GAIN).sum()))]:
        first, second = (banded[place] for place in places[n])
        pairs.append(Pair(first, second, _table(first, second, start, len(design.scored), variances[n])))
        start = pairs[-1].table.cells.stop
    return pairs


def with_cells(design: Design, pairs: Sequence[Pair]) -> Design:
    """The design with a cell for each two bands of these pairs."""
    if not pairs:
        return design
    sides = dict.fromkeys(side for pair in pairs for side in (pair.first, pair.second))
    bands = dict(zip(sides, numbered("band", len(sides)), strict=True))
    named = renamed((_band(design, side, 0) for side in sides), bands.values())
    pipeline = Pipeline(design.engine.dialect, design.rows)
    pipeline.advance("bands", s.select(s.STAR, *named, source=design.rows.named()))
    cells = (
        s.add(s.integer(p.table.cells.start), s.multiply(bands[p.first], s.integer(len(p.second))), bands[p.second])
        for p in pairs
    )
    wider = replace(design, ranges=(*design.ranges, *(pair.table.cells for pair in pairs)))
    added = renamed((s.cast(cell, "INTEGER") for cell in cells), wider.cells[len(design.ranges) :])
    query = s.select(ROW, LABEL, WEIGHT, *design.cells, *added, source=s.table(pipeline.last))
    return replace(wider, rows=stage(design.engine, pipeline.finish(query), design.rows))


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


def _residual_sums(design: Design, coefficients: Floats, columns: Sequence[Banded]) -> Floats:
    """Σ (y − p) and Σ p (1 − p), by scored class and by the bands of an earlier and a later column.

    The bands are numbered over all the columns.
    """
    dialect, ends = design.engine.dialect, np.cumsum([0, *map(len, columns)])
    pipeline, p = design.posterior(coefficients)
    figures = [*(s.subtract(is_class(k), p[k]) for k in design.scored), *(variance(p[k]) for k in design.scored)]
    parts, bands = numbered("part", len(figures)), numbered("band", len(columns))
    own = (_band(design, column, first) for column, first in zip(columns, ends, strict=False))
    narrowed = renamed([*(s.multiply(WEIGHT, figure) for figure in figures), *own], [*parts, *bands])
    pipeline.advance("bands", s.select(*narrowed, source=s.table(pipeline.last)))

    first = s.column("first")
    each = unpivot(dialect, s.table(pipeline.last), bands[:-1], *parts, *bands)
    each = s.subquery(s.select(s.named(VALUE, first.name), *parts, *bands, source=each), "firsts")
    totals = renamed(map(s.total, parts), numbered("total", len(parts)))
    both = unpivot(dialect, each, bands[1:], first, *parts)
    query = s.select(first, VALUE, *totals, source=both, where=s.compare(first, "<", VALUE), group=[first, VALUE])
    sums = dense(design.engine, pipeline.finish(query), ends[-1], ends[-1])
    return sums.reshape(ends[-1], ends[-1], 2, -1).transpose(2, 3, 0, 1)


def _band(design: Design, side: Banded, first: int) -> Sql:
    """A row's band, counted from `first`, or NULL."""
    start = side.bands.block.start
    cell = design.cells[[own.start for own in design.ranges].index(start)]
    changes = np.flatnonzero(np.diff(side.of_cell)) + 1
    bands = [s.cast(s.NULL, "INTEGER") if b < 0 else s.integer(first + b) for b in side.of_cell[np.r_[0, changes]]]
    return s.case((s.not_null(cell), s.bisect(cell, list(map(s.integer, (start + changes).tolist())), bands)))
