"""Calibrating a model by its out-of-fold scores."""

from dataclasses import replace

import numpy as np

from sqlbayes.count import folds
from sqlbayes.count.counting import Counter
from sqlbayes.count.queries import Labelled
from sqlbayes.engines import Engine
from sqlbayes.errors import Error
from sqlbayes.fit import folding
from sqlbayes.learn import calibration
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Key
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline

_FOLDS = 5


def calibrated(engine: Engine, spec: Spec, rows: Labelled, fitted: Fitted) -> Fitted:
    """`spec` is the one that the model was fitted from, without a learner's own edges."""
    rows = folding.assign_folds(engine, spec, rows, _FOLDS, seed=0)
    try:
        models = folding.fit_folds(engine, spec, rows, Counter(engine, spec, rows))
    except Error as failure:
        raise Error(f"Calibration fits the model on {_FOLDS} folds, and one failed. {failure}") from failure
    pipeline, classes = Pipeline(engine.dialect, rows.source), fitted.classes
    scores = folds.out_of_fold(pipeline, rows.fold or s.NULL, models, classes, engine.hold_frame)
    # Rows are weighted to the priors, or the intercepts would undo those that were given.
    shares = fitted.counts.vector(Key("count"))
    emphasis = np.asarray(fitted.parameters.vector(Key("prior")) * shares.sum() / shares)
    scored = calibration.hold_scores(engine, pipeline, rows, classes, scores, emphasis)
    return replace(
        fitted, parameters=calibration.calibrated(fitted.parameters, *calibration.calibrate(engine, scored, classes))
    )
