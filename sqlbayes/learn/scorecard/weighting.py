"""Fitting the weights of a scorecard's tables: a quasi-Newton descent on the penalised log loss.

The curvature within a table follows from sums per cell. That between tables is learned from the steps, as in BFGS.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sqlbayes.learn.descent import Blocks, Curvature, Point, Secant, bounded_step, descend
from sqlbayes.learn.design import Design, Sums, for_every_class
from sqlbayes.learn.scorecard.tables import Plain, Sort, Table
from sqlbayes.learn.scorecard.variances import Variances
from sqlbayes.model.statistics import Floats

# Looser than this shows in the held-out loss. Tighter only costs queries.
_TOLERANCE = 2e-4
_MAX_SECANTS, _MAX_SECANT_CELLS = 16, 5_000_000
_INTERCEPT = Sort("intercept", 1e4)


@dataclass(frozen=True, eq=False)
class _Visited(Point):
    sums: Sums
    slopes: Floats
    """The gradient without the penalty."""


class Fit:
    """A fit in progress. Its weights are one vector: the intercepts, and then each table's matrix."""

    def __init__(self, design: Design, cells: int, tables: Sequence[Table]) -> None:
        self._design, self._cells, self._scored = design, cells, len(design.scored)
        intercepts = Plain(slice(0, 1), (_INTERCEPT,), np.array([False]), np.array([0]), self._scored)
        self._tables: list[Table] = [intercepts]
        self._variances = Variances(design.classes)
        self._weights = design.prior_scores
        self._secants: list[Secant] = []
        """Of the loss without the penalty, so that they outlast a change of that."""
        self._last: tuple[Floats, Sums] | None = None
        self._scale = 1.0
        self._is_new = True
        self.extend(design, tables)

    @property
    def coefficients(self) -> Floats:
        """By cell and channel."""
        return self._coefficients(self._weights)

    @property
    def evidence(self) -> Floats:
        """What each cell adds to each class, for a row that was not learned from."""
        return for_every_class(self.coefficients[:, : self._scored])

    def damped(self, share: float) -> Floats:
        """The coefficients at that share of the way from the priors alone."""
        priors = np.r_[self._design.prior_scores, np.zeros(len(self._weights) - self._scored)]
        return self._coefficients(priors + share * (self._weights - priors))

    def extend(self, design: Design, tables: Sequence[Table]) -> None:
        """Add tables, whose cells the design has."""
        if not tables:
            return
        self._design, self._cells = design, max(self._cells, *(table.cells.stop for table in tables))
        self._tables += tables
        self._variances.extend(tables)
        self._weights = np.r_[self._weights, np.zeros(sum(np.prod(table.shape) for table in tables))]
        self._secants, self._last, self._scale = [], None, np.sqrt(len(self._tables))

    def run(self, rounds: Sequence[int]) -> None:
        """Descend for at most so many passes in each round, and revise the penalties between them."""
        for passes in rounds:
            if len(self._tables) > 1 and (self._is_new or self._last is not None):
                self._revise(self._sums(self._weights))
            self._descend(passes)

    def finish(self, design: Design, share: float, passes: int) -> None:
        """Go on with all the rows, of which those so far were that share."""
        self._secants = [replace(secant, change=secant.change / share) for secant in self._secants]
        self._design, self._last = design, None
        self._descend(passes)

    def _revise(self, sums: Sums) -> None:
        inverses = self._blocks(sums)[0].inverses[1:]
        if self._is_new:
            self._variances.doubt([table.gradient(sums.slopes[table.cells]) for table in self._tables[1:]], inverses)
        else:
            self._variances.revise(self._split(self._weights)[1:], inverses)
        self._is_new = False

    @property
    def _penalties(self) -> list[Floats]:
        return [np.array([1 / _INTERCEPT.variance]), *(1 / variance for variance in self._variances.values)]

    def _descend(self, passes: int) -> None:
        penalties = self._joined(self._penalties)
        bounded = self._joined([table.bounded for table in self._tables]) > 0
        blocks, means = self._blocks(self._sums(self._weights))
        most = int(np.clip(_MAX_SECANT_CELLS / len(penalties), 2, _MAX_SECANTS))
        earlier: _Visited | None = None

        def visit(weights: Floats) -> _Visited:
            sums = self._sums(weights)
            slopes = np.concatenate([table.gradient(sums.slopes[table.cells]).ravel() for table in self._tables])
            loss = sums.loss + float(penalties @ weights**2) / 2
            return _Visited(weights, loss, slopes + penalties * weights, sums, slopes)

        def propose(point: _Visited, _: list[Secant]) -> Floats:
            nonlocal earlier
            if earlier is not None:
                self._secants.append(Secant(point.parameters - earlier.parameters, point.slopes - earlier.slopes))
            earlier, self._secants = point, self._secants[-most:]
            secants = [
                Secant(means.centred(own.step), means.conjugate(own.change + penalties * own.step))
                for own in self._secants
            ]
            if secants:
                self._scale = _scale(blocks, secants[-1])
            curvature = Curvature(blocks, secants, len(penalties), self._scale)
            return means.restored(bounded_step(point.parameters, means.conjugate(point.gradient), curvature, bounded))

        point = descend(self._weights, visit, propose, tolerance=_TOLERANCE, max_visits=passes + 1).point
        self._weights = np.where(bounded, point.parameters.clip(min=0), point.parameters)
        self._last = self._weights, point.sums

    def _sums(self, weights: Floats) -> Sums:
        if self._last is None or self._last[0] is not weights:
            self._last = weights, self._design.sums(self._coefficients(weights))
        return self._last[1]

    def _blocks(self, sums: Sums) -> tuple[Blocks, "_Means"]:
        curvatures = sums.curvatures * (self._scored / (self._scored - 1) if self._scored > 1 else 1)
        stacks, means = [], []
        for table, penalty in zip(self._tables, self._penalties, strict=True):
            stack, mean = table.curvature(curvatures[table.cells], curvatures[0])
            stacks.append(stack + np.diag(penalty))
            means.append(np.zeros(table.shape) if mean is None else mean)
        classes = [np.arange(table.shape[0])[:, None] % self._scored for table in self._tables]
        return Blocks(stacks), _Means(self._joined(means), self._joined(classes).astype(np.intp), self._scored)

    def _coefficients(self, weights: Floats) -> Floats:
        coefficients = np.zeros((self._cells, len(self._design.channels)))
        for table, own in zip(self._tables, self._split(weights), strict=True):
            found = table.coefficients(own)
            coefficients[table.cells, : found.shape[1]] += found
        return coefficients

    def _split(self, weights: Floats) -> list[Floats]:
        ends = np.cumsum([0, *(table.shape[0] * table.shape[1] for table in self._tables)])
        return [weights[a:b].reshape(t.shape) for t, (a, b) in zip(self._tables, pairwise(ends), strict=True)]

    def _joined(self, parts: Sequence[np.ndarray]) -> Floats:
        return np.concatenate([np.broadcast_to(p, t.shape).ravel() for t, p in zip(self._tables, parts, strict=True)])


def _scale(blocks: Blocks, secant: Secant) -> float:
    """How much the tables repeat each other, as far as this step showed."""
    solved = blocks.solve(secant.change[:, None], np.ones(len(secant.step), dtype=bool))[:, 0]
    return float(secant.change @ solved / (secant.step @ secant.change))


@dataclass(frozen=True, eq=False)
class _Means:
    """What each weight adds to its class's mean score. With that moved into the intercept, tables hardly interact."""

    values: Floats
    classes: np.ndarray
    scored: int

    def centred(self, step: Floats) -> Floats:
        return self._shifted(step, 1)

    def restored(self, step: Floats) -> Floats:
        return self._shifted(step, -1)

    def conjugate(self, gradient: Floats) -> Floats:
        """The gradient with respect to the centred weights."""
        return np.asarray(gradient - self.values * gradient[self.classes])

    def _shifted(self, step: Floats, sign: int) -> Floats:
        shift = np.bincount(self.classes, self.values * step, self.scored)
        return np.concatenate([step[: self.scored] + sign * shift, step[self.scored :]])
