"""The descent that both learners make. Each point that it visits costs a query, so it visits few."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from sqlbayes.model.statistics import Floats

_SUFFICIENT_DECREASE = 1e-4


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
