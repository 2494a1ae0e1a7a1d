"""A column as a side of a table of two. It has bands, which are few: runs of its bins, or its commonest levels."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sqlbayes.learn.scorecard import bases, cuts
from sqlbayes.learn.scorecard.columns import Tallied
from sqlbayes.model.statistics import Floats

_MIN_BANDS, _MAX_BANDS = 4, 16
_BAND_POWER = 0.35
_MAX_WAVES, _RAMPS = 7, 4
_LEVEL = 1.0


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
