"""Fitting a weight to each term of a scorecard: a quasi-Newton descent that keeps the weights at or above 0.

The parameters are a matrix with a row per table and a column per term, padded with zeros. The curvature
within a table follows from sums per cell. That between tables is learned from the steps, as in BFGS.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sqlbayes.learners.descent import Point, Secant, descend
from sqlbayes.learners.passes import Design, Sums
from sqlbayes.learners.scorecard.terms import Table, coupling
from sqlbayes.sheet import Floats

_L1, _L2 = 1.0, 2.0
# Looser than this shows in the held-out loss. Tighter only costs queries.
_TOLERANCE = 2e-4
_MOST_PASSES = 25
_MOST_EXCHANGES = 12


@dataclass(frozen=True, eq=False)
class Weighted(Point):
    coefficients: Floats
    """The weighted terms, summed per cell."""
    sums: Sums
    blocks: Floats
    """For each table, the curvature among its terms."""


def weigh(design: Design, tables: Sequence[Table], earlier: Weighted | None = None) -> Weighted:
    """Fit the weights. The first table holds the intercepts; `earlier` fitted the leading ones."""
    width = max(len(table.terms) for table in tables)
    used = np.arange(width) < np.array([[len(table.terms)] for table in tables])
    penalised = used.copy()
    penalised[0] = False
    start = np.zeros(used.shape)
    if earlier:
        start[: len(earlier.parameters), : earlier.parameters.shape[1]] = earlier.parameters
    else:
        start[0, : len(design.scored)] = design.prior_scores

    channels = len(design.channels)

    def visit(weights: Floats) -> Weighted:
        folded = [
            np.tensordot(own[: len(t.terms)], t.terms, 1) for own, t in zip(weights, tables, strict=True)
        ]
        coefficients = np.concatenate(folded)[:, :channels]
        sums = design.sums(coefficients)
        gradient = penalised * (_L1 + _L2 * weights)
        blocks = np.eye(width) * np.where(penalised, _L2, 1e-6)[:, None]
        for place, table in enumerate(tables):
            size = len(table.terms)
            gradient[place, :size] += np.tensordot(table.terms[..., :channels], sums.slopes[table.cells], 2)
            blocks[place, :size, :size] += _curvature(table, sums, centred=place > 0)
        penalty = (penalised * (_L1 * weights + _L2 / 2 * weights**2)).sum()
        return Weighted(weights, sums.loss + penalty, gradient, coefficients, sums, blocks)

    def propose(point: Weighted, secants: list[Secant]) -> Floats:
        step = _bounded_step(point, _Curvature.of(point.blocks, secants), used, penalised)
        # Until a step has shown how much the tables repeat each other, each may not claim its full share.
        return step if secants else step / np.sqrt(len(tables))

    return descend(start, visit, propose, tolerance=_TOLERANCE, most_visits=_MOST_PASSES).point


def _curvature(table: Table, sums: Sums, *, centred: bool) -> Floats:
    curvatures = sums.curvatures[table.cells]
    scored = curvatures.shape[1]
    evidence = table.terms[..., :scored]
    if centred and scored > 1:  # What a term adds to every class alike changes no probability.
        evidence = evidence - evidence.mean(axis=-1, keepdims=True)
    scaled = (evidence * np.sqrt(curvatures * coupling(scored))).reshape(len(evidence), -1)
    return np.asarray(scaled @ scaled.T)


@dataclass(frozen=True, eq=False)
class _Curvature:
    """A block diagonal matrix, plus Σ v vᵀ / d over some vectors v and divisors d."""

    blocks: Floats
    vectors: Floats
    divisors: Floats

    @classmethod
    def of(cls, blocks: Floats, secants: list[Secant]) -> "_Curvature":
        """The blocks, after a BFGS update for each secant."""
        matrix = cls(blocks, np.zeros((*blocks.shape[:2], 0)), np.zeros(0))
        for secant in secants:
            expected = matrix.times(secant.step)
            divisors = [np.vdot(secant.step, secant.change), -np.vdot(secant.step, expected)]
            matrix = cls(
                blocks,
                np.dstack([matrix.vectors, secant.change, expected]),
                np.append(matrix.divisors, divisors),
            )
        return matrix

    def times(self, step: Floats) -> Floats:
        along = np.tensordot(step, self.vectors, 2) / self.divisors
        return np.asarray((self.blocks @ step[..., None])[..., 0] + self.vectors @ along)

    def solve(self, target: Floats, free: NDArray[np.bool_]) -> Floats:
        """The solution in the free places, with zeros in the others, by Woodbury's identity."""
        blocks = np.where(free[:, :, None] & free[:, None, :], self.blocks, np.eye(free.shape[1]))
        solved = np.linalg.solve(blocks, np.dstack([target, self.vectors]) * free[..., None])
        products = np.tensordot(self.vectors, solved, ([0, 1], [0, 1]))
        along = np.linalg.solve(np.diag(self.divisors) + products[:, 1:], products[:, 0])
        return np.asarray(solved[..., 0] - solved[..., 1:] @ along)


def _bounded_step(
    point: Point, curvature: _Curvature, used: NDArray[np.bool_], bounded: NDArray[np.bool_]
) -> Floats:
    """The step to the least of the quadratic model, found by exchanging terms in and out of an active set."""
    target = curvature.times(point.parameters) - point.gradient
    free = used & (~bounded | (point.parameters > 0) | (point.gradient < 0))
    exchanges = 0
    while True:
        weights = curvature.solve(target, free)
        leaving = free & bounded & (weights < 0)
        # Exchanges can cycle, so in the end terms may only leave.
        joining = used & ~free & (curvature.times(weights) < target) & (exchanges < _MOST_EXCHANGES)
        if not (leaving | joining).any():
            return weights - point.parameters
        free, exchanges = free ^ (leaving | joining), exchanges + 1
