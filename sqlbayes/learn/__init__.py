"""What takes many passes over the rows: logistic, the scorecard, a blend's weights and a calibration."""

from dataclasses import replace
from importlib import import_module

from sqlbayes.count import estimation
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, quoted
from sqlbayes.model.features import Computed
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Key, Statistics, log
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Storage

_MAX_CLASSES = 200
"""A pass has several columns for each class, and they must fit in a row on every engine."""


def learn(engine: Engine, spec: Spec, rows: Labelled, counts: Statistics) -> Fitted:
    """The uncalibrated model of a kind whose parameters do not follow from its counts."""
    if len(counts.classes) > _MAX_CLASSES:
        raise Error(
            f"{spec.kind.name} takes at most {_MAX_CLASSES} classes, but {quoted(spec.target)} has "
            f"{len(counts.classes):,}. Group the classes, or use kind='blend'."
        )
    spec, parameters = import_module(f"{__name__}.{spec.kind.learner}").fit(engine, spec, *_trusted(spec, rows, counts))
    engine.tidy()
    for key in [key for key in parameters if key.statistic == "bin_rows"]:
        parameters[key] = replace(parameters[key], values=parameters[key].values * spec.row_weight)
    class_rows = counts.vector(Key("count"))
    priors = estimation.priors(spec, counts.classes, class_rows)
    # By Bayes' rule, other priors than the classes' shares change only the intercepts.
    parameters[Key("intercept")] += log(priors * class_rows.sum() / class_rows)
    parameters |= {Key("prior"): priors, Key("temperature"): 1.0}
    return Fitted(spec, counts, Statistics.of(counts.classes, parameters))


def _trusted(spec: Spec, rows: Labelled, counts: Statistics) -> tuple[Labelled, Statistics]:
    """The rows and their counts in units of evidence, which under survey weights are not the weights' own."""
    if spec.row_weight == 1 or rows.weight is None:
        return rows, counts
    value = s.grouped(s.divide(rows.weight, rows.dialect.number(spec.row_weight)))
    counted = counts.only("count", "rows_with", "occurrences").rows
    return (
        replace(rows, weight_column=Computed("weight", Storage.FRACTION, "DOUBLE", value=value)),
        replace(counts, rows=counted.assign(value=counted["value"] / spec.row_weight)),
    )
