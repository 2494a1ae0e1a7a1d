"""How large each table's weights of each sort are expected to be, which is the inverse of their penalty.

The rows say: this is MacKay's update, which raises the marginal likelihood. So a column of noise is flattened, a
straight one is straightened, and a label that follows a rule is hardly penalised.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sqlbayes.learn.scorecard.tables import Sort, Table
from sqlbayes.model.statistics import Floats

_POOLED, _OWN = 10.0, 1.0
"""How many weights' worth of evidence a sort's first variance counts for, and that of all tables for one table."""
_MAX_VARIANCE = 1e4
_LEAST_DISTINCT = 0.45
_LENIENCE, _LEAST_TRUST = 8.0, 0.002

_VARIANCES = np.r_[0, 0.01 * 3.0 ** np.arange(9)]
"""That a table's weights may have."""
_ASSUMED_EMPTY = 2.0
"""Before the rows are seen, so many candidates are taken to say nothing."""
_ROUNDS = 50


class Variances:
    """Of some tables, by the columns of their weights.

    The `inverses` that it is given are of each table's penalised curvature, and so hold what is still uncertain.
    """

    def __init__(self, classes: int) -> None:
        # An inverse knows nothing of the other tables and classes, and so takes too much for determined.
        self._distinct = max(2 / classes, _LEAST_DISTINCT)
        self._tables: list[Table] = []
        self._trusts: list[float] = []
        self.values: list[Floats] = []

    def extend(self, tables: Sequence[Table]) -> None:
        self._tables += tables
        self._trusts += [1.0] * len(tables)
        self.values += (np.array([sort.variance for sort in table.sorts]) for table in tables)

    def doubt(self, gradients: Sequence[Floats], inverses: Sequence[Floats]) -> None:
        """Before the first step: a table that shows no more than chance would is to gain little from the others."""
        candidates = []
        for gradient, inverse, variance in zip(gradients, inverses, self.values, strict=True):
            scale = np.sqrt(variance)
            uncertain, axes = np.linalg.eigh(inverse / np.outer(scale, scale))
            slopes = np.einsum("kij,ki->kj", axes, gradient * scale)
            candidates.append((slopes, 1 / uncertain.clip(1e-15, 1) - 1))
        self._trusts = (_LENIENCE * weigh(candidates)[0]).clip(_LEAST_TRUST, 1).tolist()

    def revise(self, weights: Sequence[Floats], inverses: Sequence[Floats]) -> None:
        found: dict[Sort, list[tuple[int, Floats, float, float, float]]] = defaultdict(list)
        for place, table in enumerate(self._tables):
            squares = (weights[place] ** 2).sum(axis=0)
            uncertain = inverses[place].diagonal(axis1=1, axis2=2) / self.values[place]
            determined = self._distinct * (1 - uncertain).sum(axis=0).clip(min=0)
            names = np.array([sort.name for sort in table.sorts])
            for sort in dict.fromkeys(table.sorts):
                own = names == sort.name
                found[sort].append((place, own, squares[own].sum(), determined[own].sum(), self._trusts[place]))

        for sort, lines in found.items():
            places, masks, *figures = zip(*lines, strict=True)
            squares, determined, trusts = np.array(figures)
            pooled = (squares.sum() + _POOLED * sort.variance) / (determined.sum() + _POOLED)
            revised = (squares + _OWN * trusts * pooled) / (determined + _OWN)
            for place, own, variance in zip(places, masks, revised, strict=True):
                self.values[place][own] = min(variance, _MAX_VARIANCE)


def weigh(candidates: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """Each one's variance, and the log likelihood that it should gain on new rows.

    A candidate is the slope and the curvature of the loss along each of its uncorrelated weights. The prior is
    fitted to all the candidates by empirical Bayes, so the best of many tables of noise is known for what it is.
    """
    evidence, freedom, gain = np.array([_trials(*own) for own in candidates]).transpose(1, 0, 2)
    chances = _posteriors(evidence)
    # The one variance that shrinks the weights as much as all do on average.
    variances = [np.interp(own @ free, free, _VARIANCES) for own, free in zip(chances, freedom, strict=True)]
    return np.array(variances), (chances * gain).sum(axis=1)


def _trials(slopes: Floats, bends: Floats) -> Floats:
    """For each variance: its log evidence, its degrees of freedom and its gain."""
    spread = _VARIANCES[:, None] * bends.ravel()
    weights = slopes.ravel() * _VARIANCES[:, None] / (1 + spread)
    figures = (slopes.ravel() * weights - np.log1p(spread)) / 2, spread / (1 + spread), bends.ravel() * weights**2 / 2
    return np.array([own.sum(axis=1) for own in figures])


def _posteriors(evidence: Floats) -> Floats:
    """The chance of each variance for each candidate. Their prior is fitted by EM."""
    likelihoods = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    assumed, prior = np.where(_VARIANCES, 1 / len(_VARIANCES), _ASSUMED_EMPTY), np.ones(len(_VARIANCES))
    for _ in range(_ROUNDS):
        chances = likelihoods * prior / (likelihoods @ prior)[:, None]
        prior = assumed + chances.sum(axis=0)
    return np.asarray(chances)
