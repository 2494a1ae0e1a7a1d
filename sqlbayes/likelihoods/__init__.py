"""The families of likelihoods, and which of them a spec uses. A new family is a file, and a line here."""

import numpy as np

from sqlbayes.likelihoods.base import Likelihood
from sqlbayes.likelihoods.categorical import Categorical
from sqlbayes.likelihoods.counts import Multinomial, Poisson
from sqlbayes.likelihoods.discriminant import PerClass, Pooled
from sqlbayes.likelihoods.gaussian import Gaussian
from sqlbayes.likelihoods.logistic import Logistic
from sqlbayes.likelihoods.scorecard import Scorecard
from sqlbayes.likelihoods.text import WordCounts, WordPresence
from sqlbayes.sheet import Floats, Key, Sheet, log
from sqlbayes.spec import Feature, Spec

_BY_TYPE: dict[str, type[Likelihood]] = {
    "categorical": Categorical,
    "bernoulli": Categorical,
    "binned": Categorical,
    "gaussian": Gaussian,
    "poisson": Poisson,
    "multinomial": Multinomial,
    "text": WordCounts,
    "word_presence": WordPresence,
}
_BLOCKS: dict[str, type[Likelihood]] = {"lda": Pooled, "qda": PerClass}
_LEARNED: dict[str, type[Likelihood]] = {"logistic": Logistic, "scorecard": Scorecard}
"""Kinds whose parameters a learner fits, and the family that scores all their features."""


def counting(spec: Spec) -> list[Likelihood]:
    """The families that count the spec's features."""
    by_type = _BY_TYPE | {"gaussian": _BLOCKS.get(spec.options.kind, Gaussian)}
    members: dict[type[Likelihood], list[Feature]] = {}
    for feature in spec.features:
        members.setdefault(by_type[feature.type], []).append(feature)
    return [family(spec, tuple(features)) for family, features in members.items()]


def scoring(spec: Spec) -> list[Likelihood]:
    """The families whose terms make up the score."""
    learned = _LEARNED.get(spec.options.kind)
    return [learned(spec, spec.features)] if learned else counting(spec)


def priors(spec: Spec, counts: Sheet) -> Floats:
    given = spec.options.priors
    if isinstance(given, str):
        weights = counts.vector(Key("count")) if given == "learned" else np.ones(len(counts.classes))
    else:
        weights = np.array([given[text] for text in counts.classes])
    return np.asarray(weights / weights.sum())


def derive(spec: Spec, counts: Sheet) -> Sheet:
    """The uncalibrated parameters of a counted kind."""
    parameters = Sheet(counts.classes, numbers={Key("temperature"): 1.0})
    parameters.vectors[Key("prior")] = priors(spec, counts)
    parameters.vectors[Key("intercept")] = log(parameters.vectors[Key("prior")])
    for family in counting(spec):
        family.derive(counts, parameters)
    return parameters
