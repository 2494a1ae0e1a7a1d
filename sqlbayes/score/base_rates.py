"""Scoring under other base rates than the model's priors. By Bayes' rule, each score gains ln rate − ln prior."""

from collections.abc import Callable, Sequence

import numpy as np
from sqlglot import exp

from sqlbayes.errors import Error, listed, quoted
from sqlbayes.model import checks
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import LOG_ZERO, Floats, Key
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import Classes
from sqlbayes.score.parameters import Parameters
from sqlbayes.score.scope import Scores

Rebase = Callable[[Scores], Scores]


def checked(priors: object, fitted: Fitted) -> Floats | None:
    """The rate of each class that the option `priors` asks for."""
    given, classes = "learned" if priors is None else checks.priors(priors, "priors"), fitted.classes
    if isinstance(given, str):
        return None if given == "learned" else np.full(len(classes), 1 / len(classes))
    by_position = {classes.position(name, "priors"): rate for name, rate in given.items()}
    if missing := [text for k, text in enumerate(classes.texts) if k not in by_position]:
        raise Error(f"priors has no probability for the class {listed(missing)}. Give one for each class.")
    if len(by_position) < len(given):
        raise Error("priors names a class twice. Give each class one probability.")
    rates = np.array([by_position[k] for k in range(len(classes))])
    if (is_raised := (rates > 0) & (fitted.parameters.vector(Key("prior")) == 0)).any():
        name = quoted(classes.texts[int(is_raised.argmax())])
        raise Error(f"The model was fitted with a prior of 0 for {name}, which priors cannot raise. Fit it again.")
    return rates


def rebasing(parameters: Parameters, rates: Floats | None) -> Rebase | None:
    if rates is None:
        return None
    numbers = list(map(parameters.dialect.number, rates))
    return shifted(parameters.pipeline, parameters.fitted.classes, numbers, *parameters.priors())


def shifted(
    pipeline: Pipeline, classes: Classes, rates: Sequence[Sql], priors: Sequence[Sql], joins: Sequence[exp.Join]
) -> Rebase:
    """A function that adds the step from the model's scores to those under these rates.

    `priors` are those of the model of all rows, so that segments keep their differences.
    """
    dialect, zero = pipeline.dialect, s.integer(0)

    def shift(rate: Sql, prior: Sql) -> Sql:
        # NULLIF, as some planners take the logarithm of a constant even in a branch that is never reached.
        logs = (dialect.call("ln", s.function("NULLIF", share, zero)) for share in (rate, prior))
        return s.coalesce(s.subtract(*logs), dialect.number(LOG_ZERO))

    def rebase(scores: Scores) -> Scores:
        names = (pipeline.names.like("rebased", text) for text in classes.texts)
        return pipeline.extend(
            "rebased", dict(zip(names, map(s.add, scores, map(shift, rates, priors)), strict=True)), joins
        )

    return rebase
