"""Symmetric matrices over features: how they are stored as pairs, and their inverse, which SQL is slow at."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sqlbayes.model.statistics import Floats, Key, ratio

_MIN_RESIDUAL = 1e-10


@dataclass(frozen=True)
class Pairs:
    """Each feature with itself, and if `full` with each later one too."""

    features: tuple[str, ...]
    full: bool = True

    @cached_property
    def places(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        own = np.arange(len(self.features))
        left, right = np.triu_indices(len(own)) if self.full else (own, own)
        return left, right

    @cached_property
    def diagonal(self) -> NDArray[np.intp]:
        """Where each feature's pair with itself stands among `places`."""
        return np.flatnonzero(self.places[0] == self.places[1])

    def keys(self, statistic: str) -> list[Key]:
        return [Key(statistic, self.features[i], self.features[j]) for i, j in zip(*self.places, strict=True)]

    def square(self, values: Floats) -> Floats:
        """The symmetric matrix of one value per pair."""
        left, right = self.places
        matrix = np.zeros((len(self.features),) * 2)
        matrix[left, right] = matrix[right, left] = values
        return matrix


def residuals(correlations: Floats) -> Floats:
    """In each matrix, the share of each column's variance that those before it leave, or 0 if next to none."""
    left = np.zeros(correlations.shape[:2])
    for place in range(correlations.shape[1]):
        pivots, line = correlations[:, 0, 0], correlations[:, 0, 1:]
        left[:, place] = np.where(pivots > _MIN_RESIDUAL, pivots, 0.0)
        correlations = correlations[:, 1:, 1:] - line[:, :, None] * ratio(line, left[:, place, None])[:, None, :]
    return left


def inverses(correlations: Floats, used: NDArray[np.bool_]) -> Floats:
    """The inverse of each matrix among its used columns, with zeros elsewhere."""
    block = used[:, :, None] & used[:, None, :]
    return np.where(block, np.linalg.inv(np.where(block, correlations, np.eye(used.shape[1]))), 0.0)


def inverse(matrix: Floats, used: NDArray[np.bool_]) -> Floats:
    """The same for one matrix in any units, which is first scaled to a diagonal of ones."""
    root = np.sqrt(np.where(used, matrix.diagonal(), 1.0))
    scale = np.outer(root, root)
    unscaled: Floats = inverses((matrix / scale)[None], used[None])[0] / scale
    return unscaled
