"""What needs more than one pass over the rows: the logistic and scorecard kinds, and calibration."""

from importlib import import_module

from sqlbayes.count import estimation
from sqlbayes.count.queries import Labelled
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, quoted
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Key, Statistics, log

_MAX_CLASSES = 200
"""A pass has several columns for each class, and they must fit in a row on every engine."""


def learn(engine: Engine, spec: Spec, rows: Labelled, counts: Statistics) -> Fitted:
    """The uncalibrated model of a kind whose parameters do not follow from its counts."""
    if len(counts.classes) > _MAX_CLASSES:
        raise Error(
            f"{spec.kind.name} takes at most {_MAX_CLASSES} classes, but {quoted(spec.target)} has "
            f"{len(counts.classes):,}. Group the classes, or use kind='naive_bayes' with calibrate=True."
        )
    spec, parameters = import_module(f"{__name__}.{spec.kind.learner}").fit(engine, spec, rows, counts)
    engine.tidy()
    class_rows, priors = counts.vector(Key("count")), estimation.priors(spec, counts)
    # By Bayes' rule, other priors than the classes' shares change only the intercepts.
    shift = log(priors * class_rows.sum() / class_rows)
    parameters.vectors[Key("intercept")] = parameters.vectors[Key("intercept")] + shift
    parameters.vectors[Key("prior")] = priors
    parameters.numbers[Key("temperature")] = 1.0
    return Fitted(spec, counts, parameters)
