"""The optimiser of every learner: a quasi-Newton descent that keeps some weights at or above zero.

Each point that it visits costs a query, so it visits few.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from sqlbayes.model.statistics import Floats

_SUFFICIENT_DECREASE = 1e-4

_MAX_EXCHANGES = 8
_FLAT = 1e-10


@dataclass(frozen=True, eq=False)
class Point:
    """Some parameters, with the penalised loss and its gradient there."""

    parameters: Floats
    loss: float
    gradient: Floats


@dataclass(frozen=True, eq=False)
class Secant:
    """A step that was taken, and how it changed the gradient."""

    step: Floats
    change: Floats


_AnyPoint = TypeVar("_AnyPoint", bound=Point)


@dataclass(frozen=True, eq=False)
class Outcome(Generic[_AnyPoint]):
    point: _AnyPoint
    next_step: Floats
    """The step that would have come next."""
    converged: bool


def descend(
    start: Floats,
    visit: Callable[[Floats], _AnyPoint],
    propose: Callable[[_AnyPoint, list[Secant]], Floats],
    *,
    tolerance: float,
    max_visits: int,
) -> Outcome[_AnyPoint]:
    """Minimise a convex loss, until a proposed step promises less than `tolerance` of it.

    `propose` is given the secants so far, and may drop those that it has no more use for.
    """
    point, visits = visit(start), 1
    secants: list[Secant] = []
    while True:
        proposed = step = propose(point, secants)
        if -np.vdot(point.gradient, step) <= tolerance * max(point.loss, 1):
            return Outcome(point, proposed, converged=True)
        while True:
            if visits == max_visits:
                return Outcome(point, proposed, converged=False)
            trial, visits = visit(point.parameters + step), visits + 1
            promised, gained = -np.vdot(point.gradient, step), point.loss - trial.loss
            if gained >= _SUFFICIENT_DECREASE * promised:
                break
            # Back to the bottom of the parabola through what is known.
            step = step * np.clip(promised / (2 * (promised - gained)), 0.1, 0.5)
        secant = Secant(step, trial.gradient - point.gradient)
        if np.vdot(secant.step, secant.change) > 0:
            secants.append(secant)
        point = trial


class Blocks:
    """A block diagonal matrix, given as stacks of equal blocks."""

    def __init__(self, stacks: Sequence[Floats]) -> None:
        self._stacks = stacks
        self.inverses: list[Floats] = [
            np.asarray(np.linalg.inv(own) if own.shape[1] > 1 else 1 / own) for own in stacks
        ]
        ends = np.cumsum([0, *(stack.shape[0] * stack.shape[1] for stack in stacks)])
        self._parts = [slice(*own) for own in pairwise(ends)]

    def times(self, columns: Floats) -> Floats:
        return np.concatenate(
            [_applied(stack, columns[part]) for stack, part in zip(self._stacks, self._parts, strict=True)]
        )

    def solve(self, columns: Floats, free: NDArray[np.bool_]) -> Floats:
        """The solution in the free places, with zeros in the others. Only a stack of one block may have any."""
        solved = np.zeros_like(columns)
        for stack, inverse, part in zip(self._stacks, self.inverses, self._parts, strict=True):
            if (own := free[part]).all():
                solved[part] = _applied(inverse, columns[part])
            elif own.any():
                solved[part][own] = np.linalg.solve(stack[0][np.ix_(own, own)], columns[part][own])
        return solved


def _applied(stack: Floats, columns: Floats) -> Floats:
    return (stack @ columns.reshape(*stack.shape[:2], columns.shape[1])).reshape(columns.shape)


class Curvature:
    """Blocks times a scale, after a BFGS update for each secant, in the compact form of Byrd, Nocedal and Schnabel."""

    def __init__(self, blocks: Blocks, secants: Sequence[Secant], size: int, scale: float) -> None:
        self._blocks, self._scale = blocks, scale
        steps = np.array([secant.step for secant in secants]).reshape(-1, size).T
        changes = np.array([secant.change for secant in secants]).reshape(-1, size).T
        expected, products = scale * blocks.times(steps), steps.T @ changes
        lower = np.tril(products, -1)
        self._vectors = np.hstack([expected, changes])
        self._middle = np.block([[steps.T @ expected, lower], [lower.T, -np.diag(products.diagonal())]])

    def times(self, step: Floats) -> Floats:
        along = _solved(self._middle, step @ self._vectors)
        return np.asarray(self._scale * self._blocks.times(step[:, None])[:, 0] - self._vectors @ along)

    def solve(self, target: Floats, free: NDArray[np.bool_]) -> Floats:
        """The solution in the free places, with zeros in the others, by Woodbury's identity."""
        solved = self._blocks.solve(np.column_stack([target, self._vectors]), free) / self._scale
        products = self._vectors.T @ solved
        return np.asarray(solved[:, 0] + solved[:, 1:] @ _solved(self._middle - products[:, 1:], products[:, 0]))


def _solved(matrix: Floats, target: Floats) -> Floats:
    """Secants may repeat each other, so the matrix may be singular."""
    return np.asarray(np.linalg.lstsq(matrix, target, rcond=_FLAT)[0]) if len(target) else target


def bounded_step(weights: Floats, gradient: Floats, curvature: Curvature, bounded: NDArray[np.bool_]) -> Floats:
    """The step to the least of the quadratic model, found by exchanging weights in and out of an active set."""
    free = ~bounded | (weights > 0) | (gradient < 0)
    exchanges = 0
    while True:
        to_zero = np.where(free, 0, -weights)
        step = to_zero - curvature.solve(gradient + curvature.times(to_zero) if to_zero.any() else gradient, free)
        leaving = free & bounded & (weights + step < 0)
        # Exchanges can cycle, so in the end weights may only leave.
        may_join = not free.all() and exchanges < _MAX_EXCHANGES
        moving = leaving | (~free & (gradient + curvature.times(step) < 0)) if may_join else leaving
        if not moving.any():
            return step
        free, exchanges = free ^ moving, exchanges + 1
