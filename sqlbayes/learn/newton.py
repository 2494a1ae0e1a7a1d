"""Newton's method for softmax regression: each step is a query for the gradient, and one for the Hessian.

A Hessian that is costly serves for several steps, and L-BFGS corrects it. One that is too costly comes from a
sample of the rows, or covers only the commonest cells, with a diagonal for the rest. The gradient is always
exact, so the optimum is the same.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sqlbayes.learn.descent import Outcome, Point, Secant, descend
from sqlbayes.learn.passes import Design
from sqlbayes.learn.relations import CELL, ROW, numbered, renamed, same_row
from sqlbayes.learn.sampling import sample
from sqlbayes.model.statistics import Floats, ratio
from sqlbayes.query import syntax as s

MAX_PASSES = 300
_MAX_DENSE = 1_200
"""Parameters in the Hessian, whose eigenvectors numpy must find."""
_MAX_COUPLED_CLASSES = 40
"""With more, there would be too many columns for the curvature between classes."""
_MAX_PRODUCTS = 50_000_000
_CHEAP = 10
"""A Hessian that fits the budget this many times is taken at every step."""
_RARE = 0.005
_MAX_SECANTS = 20
_TOLERANCE, _MANY_CELLS_TOLERANCE = 1e-12, 1e-11
_SINGULAR = 1e-12


@dataclass(frozen=True, eq=False)
class Visited(Point):
    diagonal: Floats
    """Of the Hessian of the loss, without the penalty."""


def minimise(design: Design, start: Floats, l2: float) -> Outcome[Visited]:
    """Minimise the log loss plus ½·l2·Σθ² over a coefficient per cell and scored class. Cell 0 is free."""
    penalty = np.full(start.shape, l2)
    penalty[0] = 0

    def visit(theta: Floats) -> Visited:
        sums = design.sums(theta)
        loss = sums.loss + np.vdot(penalty, theta**2) / 2
        return Visited(theta, float(loss), sums.slopes + penalty * theta, sums.curvatures)

    tolerance = _TOLERANCE if start.size <= _MAX_DENSE else _MANY_CELLS_TOLERANCE
    return descend(start, visit, _Proposer(design, penalty), tolerance=tolerance, max_visits=MAX_PASSES)


@dataclass(frozen=True, eq=False)
class _Inverse:
    """The inverse of a Hessian that is dense among some cells, and diagonal elsewhere."""

    cells: NDArray[np.intp]
    dense: Floats
    diagonal: Floats

    def times(self, gradient: Floats) -> Floats:
        solved = self.diagonal * gradient
        solved[self.cells] = (self.dense @ gradient[self.cells].ravel()).reshape(len(self.cells), -1)
        return solved


class _Proposer:
    def __init__(self, design: Design, penalty: Floats) -> None:
        self._design, self._penalty = design, penalty
        self._is_coupled = design.classes <= _MAX_COUPLED_CLASSES
        size = len(design.scored)
        self._class_pairs = np.triu_indices(size) if self._is_coupled else np.diag_indices(size)
        affordable, least = self._shares()
        self._share = min(1.0, max(affordable, least))
        self._is_cheap = affordable >= _CHEAP and self._is_coupled and penalty.size <= _MAX_DENSE
        self._sample = sample(design, self._share)
        self._inverse: _Inverse | None = None
        self._loss_then = np.inf

    def __call__(self, point: Visited, secants: list[Secant]) -> Floats:
        # While the loss still falls fast, the curvature changes too much for old steps to tell anything.
        if self._inverse is None or self._is_cheap or point.loss < 0.9 * self._loss_then:
            self._inverse, self._loss_then = self._invert(point), point.loss
            secants.clear()
        del secants[:-_MAX_SECANTS]
        return -_corrected(self._inverse, secants, point.gradient)

    def _shares(self) -> tuple[float, float]:
        """The share of the rows whose products fit the budget, and that which gives a Hessian full rank."""
        size = s.cast(s.count(), "DOUBLE")
        sizes = s.subquery(s.select(s.named(size, "size"), source=self._design.all_entries(), group=[ROW]), "sizes")
        squares = s.total(s.multiply(s.column("size"), s.column("size")))
        ((rows, products),) = self._design.engine.rows(
            s.select(s.named(size, "rows"), s.named(squares, "products"), source=sizes)
        )
        # Joining two entries costs about as much as four sums.
        affordable = _MAX_PRODUCTS / (products / 2 * (4 + len(self._class_pairs[0])))
        return float(affordable), 4 * min(self._penalty.size, _MAX_DENSE) / float(rows)

    def _invert(self, point: Visited) -> _Inverse:
        cells = _dense_cells(point.diagonal)
        hessian = self._hessian(point.parameters, cells)
        exact, penalty = point.diagonal[cells].ravel(), self._penalty[cells].ravel()
        if self._share < 1:
            # The sample may miss a rare cell, or with no penalty leave a direction flat that is not.
            missed = np.where(hessian.diagonal() < exact / 2, exact - hessian.diagonal(), 0)
            penalty = penalty + missed + (0 if penalty.any() else 1e-6 * exact)
        return _Inverse(cells, _pseudo_inverse(hessian + np.diag(penalty)), ratio(1.0, point.diagonal + self._penalty))

    def _hessian(self, theta: Floats, cells: NDArray[np.intp]) -> Floats:
        design = self._sample
        pipeline, probabilities = design.posterior(theta)
        p = [probabilities[k] for k in design.scored]
        left, right = self._class_pairs
        products = [(p[k], s.subtract(s.integer(int(k == m)), p[m])) for k, m in zip(left, right, strict=True)]
        parts = design.weighted_parts(pipeline, products)
        chosen = None if len(cells) == len(theta) else s.one_of(CELL, map(s.integer, cells))
        dense = pipeline.add("dense", s.select(s.STAR, source=design.all_entries(), where=chosen))
        key = [s.column("cell", side) for side in "ab"]
        amounts = [s.column("amount", side) for side in "ab" if design.has_amounts]
        query = s.select(
            *renamed(key, numbered("cell", 2)),
            *renamed((s.total(s.multiply(*amounts, part)) for part in parts), parts),
            source=s.table(dense, alias="a"),
            joins=[
                s.join(s.table(dense, alias="b"), same_row("a", "b")),
                s.join(s.table(pipeline.last), same_row("a", pipeline.last)),
            ],
            where=s.compare(key[0], "<=", key[1]),
            group=key,
        )
        found = design.engine.frame(pipeline.finish(query)).to_numpy(dtype=float)
        first, second = np.searchsorted(cells, found[:, :2].T)[..., None]
        hessian = np.zeros((len(cells), len(p), len(cells), len(p)))
        for a, b in ((first, second), (second, first)):
            hessian[a, left, b, right] = hessian[a, right, b, left] = found[:, 2:] / self._share
        return hessian.reshape(len(cells) * len(p), -1)


def _dense_cells(diagonal: Floats) -> NDArray[np.intp]:
    """All the cells, or if they are too many, the intercept and those that many rows have."""
    if diagonal.size <= _MAX_DENSE:
        return np.arange(len(diagonal))
    mass = diagonal.sum(axis=1)
    commonest = 1 + np.argsort(-mass[1:], kind="stable")[: _MAX_DENSE // diagonal.shape[1] - 1]
    return np.sort(np.r_[0, commonest[mass[commonest] > _RARE * mass[0]]])


def _pseudo_inverse(hessian: Floats) -> Floats:
    """No step is taken where the loss is flat: along redundant columns, or by adding to all classes alike."""
    scale = ratio(1.0, np.sqrt(hessian.diagonal().clip(min=0)))
    scales = np.outer(scale, scale)
    return np.asarray(np.linalg.pinv(hessian * scales, rcond=_SINGULAR, hermitian=True) * scales)


def _corrected(inverse: _Inverse, secants: list[Secant], gradient: Floats) -> Floats:
    """The gradient times the inverse Hessian, as the secants correct it: the two loops of L-BFGS."""
    amounts = []
    for secant in reversed(secants):
        amounts.append(np.vdot(secant.step, gradient) / np.vdot(secant.step, secant.change))
        gradient = gradient - amounts[-1] * secant.change
    solved = inverse.times(gradient)
    if secants:
        last = secants[-1]
        solved *= np.vdot(last.step, last.change) / np.vdot(last.change, inverse.times(last.change))
    for secant, amount in zip(secants, reversed(amounts), strict=True):
        solved += (amount - np.vdot(secant.change, solved) / np.vdot(secant.step, secant.change)) * secant.step
    return solved
