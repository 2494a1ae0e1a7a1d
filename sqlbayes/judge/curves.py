"""The frames of an evaluation that only Python gives: the confusion matrix and the curves."""

import numpy as np
import pandas as pd

from sqlbayes.judge.sums import CALIBRATION_BINS
from sqlbayes.model.statistics import Floats, ratio, whole_if_possible
from sqlbayes.query.values import Classes
from sqlbayes.score.points import Scale

CUTOFFS = ("points", "approved", "bad_rate")


def confusion_matrix(outcomes: pd.DataFrame, size: int) -> Floats:
    """Actual by predicted. The last of each axis is a class that the model lacks, and no prediction."""
    matrix = np.zeros((size + 1, size + 1))
    actual, choice = (outcomes[name].to_numpy(dtype=np.intp) - 1 for name in ("actual", "choice"))
    np.add.at(matrix, (actual, choice), outcomes["n"].to_numpy(dtype=np.float64))
    return matrix


def confusion(matrix: Floats, unknown: pd.DataFrame | None, classes: Classes) -> pd.DataFrame:
    """Every pair of the model's classes, then any cell of a row that it cannot score or of an `unknown` class."""
    size, labels = len(classes), [*classes.values, None]
    cells = [
        (labels[a], labels[p], matrix[a, p]) for a in range(size) for p in range(size + 1) if p < size or matrix[a, p]
    ]
    if unknown is not None:
        lines = unknown.dropna().sort_values(["unknown_class", "choice"]).to_numpy().tolist()
        cells += [(classes.value_of(text), labels[choice - 1], rows) for text, choice, rows in lines]
    frame = pd.DataFrame(cells, columns=["actual", "prediction", "rows"])
    return frame.assign(rows=whole_if_possible(frame["rows"]))


def per_class(matrix: Floats, classes: Classes, auc: Floats) -> pd.DataFrame:
    right, actual, predicted = matrix.diagonal()[:-1], matrix.sum(axis=1)[:-1], matrix.sum(axis=0)[:-1]
    return pd.DataFrame(
        {
            "class": classes.values,
            "rows": whole_if_possible(actual),
            "precision": ratio(right, predicted, np.nan),
            "recall": ratio(right, actual, np.nan),
            "f1": ratio(2 * right, actual + predicted, np.nan),
            "auc": auc,
        }
    )


def slices(rank_cells: pd.DataFrame) -> pd.DataFrame:
    """Each class's slices over all the lots, from the highest score down."""
    sums = {"hits": "sum", "misses": "sum", "lowest": "min", "highest": "max"}
    return rank_cells.groupby(["class", "slice"]).agg(sums).astype(np.float64).reset_index()


def roc_and_lift(slices: pd.DataFrame, classes: Classes) -> tuple[pd.DataFrame, pd.DataFrame]:
    rocs, lifts, labels = [], [], dict(enumerate(classes.values, 1))
    for _, own in slices.groupby("class"):
        hits, misses = (np.cumsum(np.append(0.0, own[name])) for name in ("hits", "misses"))
        rows, log_odds = hits + misses, np.append(np.inf, own["lowest"])
        threshold = {
            "class": [labels[own["class"].iloc[0]]] * len(rows),
            "threshold": np.exp(-np.logaddexp(0, -log_odds)),
            "log_odds": log_odds,
        }
        recall = ratio(hits, hits[-1], np.nan)
        false_positives = ratio(misses, misses[-1], np.nan)
        share = rows / rows[-1]
        rocs.append(pd.DataFrame({**threshold, "false_positive_rate": false_positives, "true_positive_rate": recall}))
        gains = {"share": share, "recall": recall, "precision": ratio(hits, rows), "lift": ratio(recall, share)}
        lifts.append(pd.DataFrame({**threshold, "rows": whole_if_possible(rows), **gains}).iloc[1:])
    return pd.concat(rocs, ignore_index=True), pd.concat(lifts, ignore_index=True)


def cutoffs(slices: pd.DataFrame) -> pd.DataFrame:
    """For the least points of each slice: the share of rows that reach them, and of positives among those."""
    safest_first = slices.sort_values("highest")
    hits, misses = (safest_first[name].to_numpy().cumsum() for name in ("hits", "misses"))
    points, rows = Scale().points(safest_first["highest"].to_numpy()), hits + misses
    frame = pd.DataFrame(dict(zip(CUTOFFS, (points, rows / rows[-1], hits / rows), strict=True)))
    return frame.iloc[::-1].reset_index(drop=True)


def calibration(bins: pd.DataFrame, classes: Classes) -> pd.DataFrame:
    bins, labels = bins.astype(np.float64).sort_values(["class", "bin"], ignore_index=True), classes.values
    return pd.DataFrame(
        {
            "class": [labels[int(number) - 1] for number in bins["class"]],
            "low": bins["bin"] / CALIBRATION_BINS,
            "high": (bins["bin"] + 1) / CALIBRATION_BINS,
            "rows": whole_if_possible(bins["rows"]),
            "predicted": bins["predicted"] / bins["rows"],
            "observed": bins["observed"] / bins["rows"],
        }
    )


def reject_curve(bins: pd.DataFrame) -> pd.DataFrame:
    """For each least confidence: the share of rows that reach it, and the accuracy on those."""
    bins = bins.astype(np.float64).sort_values("threshold", ascending=False)
    rows = bins["rows"].cumsum()
    coverage = rows / rows.iloc[-1]
    columns = {"threshold": bins["threshold"], "rows": whole_if_possible(rows), "coverage": coverage}
    curve = pd.DataFrame({**columns, "rejected": 1 - coverage, "accuracy": bins["right"].cumsum() / rows})
    return curve.iloc[::-1].reset_index(drop=True)
