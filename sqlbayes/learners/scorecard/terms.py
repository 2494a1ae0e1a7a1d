"""The candidate terms of a scorecard. All the terms of one table share its cells, so they fold into one lookup.

A term is fitted as if each row had been left out of its own cell. Else a table of many cells would earn
its weight by remembering the labels. So a term has three channels per cell and class: the evidence
itself, what to take back if the row is of that class, and what to take back per unit of the row's residual.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sqlbayes.sheet import Floats, ratio

PRIOR_ROWS = 4.0
"""How many rows' worth of the class shares each cell starts with."""
PRIOR_CURVATURE = 3.0
"""How strongly a correction is shrunk to zero, in units of Σ p (1 − p)."""

Kernel = Floats | None
"""How much each cell borrows from each other one, with ones on the diagonal. None borrows nothing."""


@dataclass(frozen=True, eq=False)
class Table:
    cells: slice
    terms: Floats
    """By term, cell, channel and class."""

    def extended(self, terms: Floats) -> "Table":
        return replace(self, terms=np.concatenate([self.terms, terms]))


def intercepts(classes: int) -> Floats:
    return np.array([_term(row[None]) for row in np.eye(classes)])


def log_ratio(
    counts: Floats, shares: Floats, kernel: Kernel = None, prior_rows: float = PRIOR_ROWS
) -> Floats:
    """The evidence of naive Bayes: ln P(class | cell) − ln P(class)."""
    smoothed = _borrowed(kernel, counts) + prior_rows * shares
    own = counts.clip(max=1)
    evidence = np.log(smoothed / smoothed.sum(axis=1, keepdims=True) / shares)
    return _term(evidence, per_label=ratio(np.log(smoothed / (smoothed - own)), own))


def trends(counts: Floats, values: Floats, class_rows: Floats) -> list[Floats]:
    """A straight line in the cells' values, both ways: beside other columns, a column's effect can reverse."""
    means = values @ counts / class_rows
    slopes = np.array([-0.5, 0.5]) if len(means) == 2 else ratio(means - means.mean(), np.ptp(means))
    return [_term(sign * np.outer(values, slopes)) for sign in (1, -1)]


def corrections(residuals: Floats, curvatures: Floats, kernels: Sequence[Kernel]) -> Floats:
    """For each kernel, a shrunken Newton step in every cell, from its sums of y − p and of p (1 − p)."""
    classes = residuals.shape[1]
    rates = [
        (classes - 1) / classes / (_borrowed(kernel, curvatures) + PRIOR_CURVATURE) for kernel in kernels
    ]
    return np.array(
        [
            _term(rate * _borrowed(kernel, residuals), per_residual=rate)
            for rate, kernel in zip(rates, kernels, strict=True)
        ]
    )


def _borrowed(kernel: Kernel, sums: Floats) -> Floats:
    return sums if kernel is None else kernel @ sums


def _term(evidence: Floats, per_label: Floats | float = 0, per_residual: Floats | float = 0) -> Floats:
    return np.stack(np.broadcast_arrays(evidence, per_label, per_residual), axis=1)
