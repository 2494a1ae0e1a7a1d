"""Newton's method for softmax regression: each step is a query for the gradient, and one for the Hessian.

A Hessian that is costly serves for several steps, and L-BFGS corrects it. One that is too costly comes from a
sample of the rows. One that is too large is replaced by what it would be if the columns were independent. The gradient
is always exact, so the optimum is the same.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sqlbayes.learn.descent import Outcome, Point, Secant, descend
from sqlbayes.learn.design import Design, sample
from sqlbayes.learn.relations import ROW, numbered, renamed, same_row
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
_MAX_SECANTS = 20
_TOLERANCE, _MANY_CELLS_TOLERANCE = 1e-12, 1e-11
_SINGULAR = 1e-12


@dataclass(frozen=True, eq=False)
class Visited(Point):
    diagonal: Floats
    """Of the Hessian of the loss, without the penalty."""


Inverse = Callable[[Floats], Floats]
"""Multiplies a gradient by about the inverse of the Hessian."""


def minimise(
    design: Design, start: Floats, l2: float, tables: Sequence[slice], words: Sequence[slice]
) -> Outcome[Visited]:
    """Minimise the log loss plus ½·l2·Σθ² over a coefficient per cell and scored class. Cell 0 is free.

    `tables` are the cells of each column of levels, and `words` those of each text.
    """
    penalty = np.full(start.shape, l2)
    penalty[0] = 0

    def visit(theta: Floats) -> Visited:
        sums = design.sums(theta)
        loss = sums.loss + np.vdot(penalty, theta**2) / 2
        return Visited(theta, float(loss), sums.slopes + penalty * theta, sums.curvatures)

    tolerance = _TOLERANCE if start.size <= _MAX_DENSE else _MANY_CELLS_TOLERANCE
    if start.size <= _MAX_DENSE:
        inverse: Callable[[Visited], Inverse] = _Hessian(design, penalty)
    else:
        inverse = partial(_independent, l2=l2, tables=tables, words=words)
    is_cheap, current, loss_then = isinstance(inverse, _Hessian) and inverse.is_cheap, None, np.inf

    def propose(point: Visited, secants: list[Secant]) -> Floats:
        nonlocal current, loss_then
        # While the loss still falls fast, the curvature changes too much for old steps to tell anything.
        if current is None or is_cheap or point.loss < 0.5 * loss_then:
            current, loss_then = inverse(point), point.loss
            secants.clear()
        del secants[:-_MAX_SECANTS]
        return -_corrected(current, secants, point.gradient)

    return descend(start, visit, propose, tolerance=tolerance, max_visits=MAX_PASSES)


def _independent(point: Visited, l2: float, tables: Sequence[slice], words: Sequence[slice]) -> Inverse:
    """Once each indicator is centred on its mean, independent columns do not interact, nor with the intercept."""
    curvature, classes = point.diagonal, point.diagonal.shape[1]
    means, penalised = np.zeros_like(curvature), ratio(1.0, curvature + l2)
    for cells in (*tables, *words):
        means[cells] = ratio(curvature[cells], curvature[0]).clip(max=1)
    penalised[0] = ratio(1.0, curvature[0])

    def level(values: Floats) -> Floats:
        """Adding the same to every class changes nothing."""
        return values - values.mean(axis=1, keepdims=True) if classes > 1 else values

    def times(gradient: Floats) -> Floats:
        gradient = level(gradient)
        centred = gradient - means * gradient[0]
        solved = penalised * centred
        for cells in tables if l2 else ():  # By Sherman and Morrison: a table's indicators add up to 1.
            shares = curvature[cells] * penalised[cells]
            rest = np.maximum(curvature[0] - (shares * curvature[cells]).sum(axis=0), l2 * shares.sum(axis=0))
            solved[cells] += shares * ratio((shares * centred[cells]).sum(axis=0), rest)
        solved[0] -= (means * solved).sum(axis=0)
        return level(solved)

    return times


class _Hessian:
    def __init__(self, design: Design, penalty: Floats) -> None:
        self._design, self._penalty = design, penalty
        is_coupled, size = design.classes <= _MAX_COUPLED_CLASSES, len(design.scored)
        self._class_pairs = np.triu_indices(size) if is_coupled else np.diag_indices(size)
        affordable, least = self._shares()
        self._share = min(1.0, max(affordable, least))
        self._sample = sample(design, self._share)
        self.is_cheap = affordable >= _CHEAP and is_coupled

    def __call__(self, point: Visited) -> Inverse:
        hessian, exact, penalty = self._hessian(point.parameters), point.diagonal.ravel(), self._penalty.ravel()
        if self._share < 1:
            # The sample may miss a rare cell, or with no penalty leave a direction flat that is not.
            missed = np.where(hessian.diagonal() < exact / 2, exact - hessian.diagonal(), 0)
            penalty = penalty + missed + (0 if penalty.any() else 1e-6 * exact)
        inverse = _pseudo_inverse(hessian + np.diag(penalty))
        return lambda gradient: (inverse @ gradient.ravel()).reshape(gradient.shape)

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
        return float(affordable), 4 * self._penalty.size / float(rows)

    def _hessian(self, theta: Floats) -> Floats:
        design = self._sample
        pipeline, probabilities = design.posterior(theta)
        p = [probabilities[k] for k in design.scored]
        left, right = self._class_pairs
        products = [(p[k], s.subtract(s.integer(int(k == m)), p[m])) for k, m in zip(left, right, strict=True)]
        parts = design.weighted_parts(pipeline, products)
        dense = pipeline.add("dense", s.select(s.STAR, source=design.all_entries()))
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
        first, second = found[:, :2].T.astype(np.intp)[..., None]
        hessian = np.zeros((len(theta), len(p), len(theta), len(p)))
        for a, b in ((first, second), (second, first)):
            hessian[a, left, b, right] = hessian[a, right, b, left] = found[:, 2:] / self._share
        return hessian.reshape(len(theta) * len(p), -1)


def _pseudo_inverse(hessian: Floats) -> Floats:
    """No step is taken where the loss is flat: along redundant columns, or by adding to all classes alike."""
    scale = ratio(1.0, np.sqrt(hessian.diagonal().clip(min=0)))
    scales = np.outer(scale, scale)
    return np.asarray(np.linalg.pinv(hessian * scales, rcond=_SINGULAR, hermitian=True) * scales)


def _corrected(inverse: Inverse, secants: list[Secant], gradient: Floats) -> Floats:
    """The gradient times the inverse Hessian, as the secants correct it: the two loops of L-BFGS."""
    amounts = []
    for secant in reversed(secants):
        amounts.append(np.vdot(secant.step, gradient) / np.vdot(secant.step, secant.change))
        gradient = gradient - amounts[-1] * secant.change
    solved = inverse(gradient)
    if secants:
        last = secants[-1]
        solved *= np.vdot(last.step, last.change) / np.vdot(last.change, inverse(last.change))
    for secant, amount in zip(secants, reversed(amounts), strict=True):
        solved += (amount - np.vdot(secant.change, solved) / np.vdot(secant.step, secant.change)) * secant.step
    return solved
