"""How the weights that are fitted give the coefficients of a table's cells.

A table's weights are a matrix. The curvature of the loss is kept within each of its rows, and not between them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sqlbayes.model.statistics import Floats, ratio


@dataclass(frozen=True)
class Sort:
    """Weights that are alike, such as a column's steps. Their variance is learned, starting from this one."""

    name: str
    variance: float


@dataclass(frozen=True, eq=False)
class Table(ABC):
    cells: slice
    sorts: tuple[Sort, ...]
    """Of each column of the weights."""
    bounded: NDArray[np.bool_]
    """Which of those may not be negative."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def coefficients(self, weights: Floats) -> Floats:
        """By cell and channel. Channels that are left off the end are zero."""

    @abstractmethod
    def gradient(self, slopes: Floats) -> Floats:
        """By weight, from that by cell and channel."""

    @abstractmethod
    def curvature(self, curvatures: Floats, totals: Floats) -> tuple[Floats, Floats | None]:
        """From the curvature by cell and scored class, and that of all rows: a block for each row of the weights.

        If the rows are classes, it may give the mean that each weight adds to its class's score too. The blocks
        are then of the weights with the intercept making up for that.
        """


@dataclass(frozen=True, eq=False)
class Shaped(Table):
    """Each scored class has a weight for each of some shapes."""

    basis: Floats
    """By cell and shape."""
    scored: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.scored, self.basis.shape[1]

    def coefficients(self, weights: Floats) -> Floats:
        return self.basis @ weights.T

    def gradient(self, slopes: Floats) -> Floats:
        return slopes[:, : self.scored].T @ self.basis

    def curvature(self, curvatures: Floats, totals: Floats) -> tuple[Floats, Floats]:
        sums = curvatures.T @ self.basis
        means = ratio(sums, totals[:, None])
        return (self.basis.T * curvatures.T[:, None]) @ self.basis - sums[:, :, None] * means[:, None], means


@dataclass(frozen=True, eq=False)
class Plain(Table):
    """Each bin and scored class has a weight. It serves where the cells are too many for a basis."""

    bin_of_cell: NDArray[np.intp]
    scored: int

    @property
    def shape(self) -> tuple[int, int]:
        return (int(self.bin_of_cell.max()) + 1) * self.scored, 1

    def coefficients(self, weights: Floats) -> Floats:
        return weights.reshape(-1, self.scored)[self.bin_of_cell]

    def gradient(self, slopes: Floats) -> Floats:
        sums = [np.bincount(self.bin_of_cell, own) for own in slopes.T[: self.scored]]
        return np.asarray(sums, dtype=np.float64).T.reshape(-1, 1)

    def curvature(self, curvatures: Floats, totals: Floats) -> tuple[Floats, None]:
        return self.gradient(curvatures)[..., None], None


@dataclass(frozen=True, eq=False)
class Shared(Table):
    """Each of some terms has one weight, for all classes."""

    terms: Floats
    """By term, cell and channel."""

    @property
    def shape(self) -> tuple[int, int]:
        return 1, len(self.terms)

    def coefficients(self, weights: Floats) -> Floats:
        return np.tensordot(weights[0], self.terms, 1)

    def gradient(self, slopes: Floats) -> Floats:
        return np.tensordot(self.terms, slopes, 2)[None]

    def curvature(self, curvatures: Floats, totals: Floats) -> tuple[Floats, None]:
        scaled = (self.terms[..., : len(totals)] * np.sqrt(curvatures)).reshape(len(self.terms), -1)
        return (scaled @ scaled.T)[None], None
