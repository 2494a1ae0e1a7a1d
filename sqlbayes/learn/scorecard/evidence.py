"""How much each of many candidate tables has to say, by empirical Bayes.

The prior is fitted to all the candidates, so the best of many tables of noise is known for what it is.
"""

from collections.abc import Sequence

import numpy as np

from sqlbayes.model.statistics import Floats

_VARIANCES = np.r_[0, 0.01 * 3.0 ** np.arange(9)]
"""That a table's weights may have."""
_ASSUMED_EMPTY = 2.0
"""Before the rows are seen, so many candidates are taken to say nothing."""
_ROUNDS = 50


def weigh(candidates: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """Each one's variance, and the log likelihood that it should gain on new rows.

    A candidate is the slope and the curvature of the loss along each of its uncorrelated weights.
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
