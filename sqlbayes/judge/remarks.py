"""Warnings of what a judgement shows to be wrong with the model, or with the rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from sqlbayes.errors import counted, listed, quoted, warn
from sqlbayes.model.statistics import Floats
from sqlbayes.query.values import Classes

_EPSILON = np.finfo(np.float64).eps
_OVERCONFIDENT = 0.1
_ROUNDING = 1e-9
_SHIFTED_ODDS, _SHIFTED_ERRORS = 1.5, 4


def on_unknown_classes(unknown: pd.DataFrame, *, are_all: bool) -> None:
    remedy = " No label here is one that it knows: check how the target is spelled or coded." * are_all
    warn(
        f"The model has never seen the class {listed(sorted(set(unknown['unknown_class'].astype(str))))}. "
        f"It counts as wrong, in {counted(unknown['rows'].sum(), 'row')}.{remedy}"
    )


def on_fit(known: pd.DataFrame, priors: Floats) -> None:
    """`known` are the outcomes of the classes that the model has. No calibration would mend the others."""
    rows = known["n"].sum()
    confidence, loss = known["confidences"].sum() / rows, known["losses"].sum() / rows
    accuracy = known["n"][known["actual"] == known["choice"]].sum() / rows
    baseline = -np.log(priors.clip(_EPSILON, 1 - _EPSILON))[known["actual"] - 1] @ known["n"] / rows
    worse = f"does worse than its priors alone: its log loss is {loss:.4g}, against a baseline of {baseline:.4g}."
    is_worse = bool(loss > baseline + _ROUNDING)
    if confidence - accuracy > max(_OVERCONFIDENT, 1.5 / np.sqrt(rows)):
        warn(
            f"The model is overconfident: its mean confidence is {confidence:.0%}, but {accuracy:.0%} of its "
            f"predictions are right, so costs will be misjudged. {f'It {worse} ' * is_worse}"
            "Check the rows with drift. If they are like the training rows, fit with kind='blend' or calibrate=True."
        )
    elif is_worse:
        warn(f"The model {worse} Check the rows with drift, or compare other kinds.")


def on_base_rates(bins: pd.DataFrame, classes: Classes, priors: Floats, observations: Callable[[], float]) -> None:
    """Warn of a class whose share is far from the predicted one. `bins` are those of the calibration curve.

    The share must be far from the class's prior too. If it is not, the model is miscalibrated and priors will not help.
    """
    sums = bins.groupby("class")[["rows", "predicted", "observed"]].sum()
    observed, predicted = (np.asarray(sums[name] / sums["rows"]) for name in ("observed", "predicted"))
    positions = sums.index.to_numpy(dtype=np.intp) - 1

    def is_far(shares: Floats) -> Floats:
        odds = observed * (1 - shares), shares * (1 - observed)
        return np.asarray(np.maximum(*odds) > _SHIFTED_ODDS * np.minimum(*odds))

    spread = np.sqrt(np.maximum(predicted * (1 - predicted), observed * (1 - observed)) + _EPSILON)
    gaps = np.abs(observed - predicted) / spread * is_far(predicted) * is_far(priors[positions])
    if gaps.any() and gaps.max() * np.sqrt(observations()) > _SHIFTED_ERRORS:
        worst = int(gaps.argmax())
        warn(
            f"The base rate has shifted: {quoted(classes.texts[positions[worst]])} is {observed[worst]:.1%} of these "
            f"rows, but the model predicts {predicted[worst]:.1%}, so costs will be misjudged. Give the true rate of "
            "each class as priors, to predict and to evaluate. That needs no refit."
        )
