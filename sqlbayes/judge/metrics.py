"""Metrics and curves, from the aggregates that `compiler.evaluate` gives."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sqlbayes.judge.evaluate import CALIBRATION_BINS, EPSILON
from sqlbayes.model.statistics import Floats, ratio, whole_if_possible
from sqlbayes.query.values import Classes
from sqlbayes.score.decide.costs import CostMatrix, Costs, zero_one
from sqlbayes.score.points import Scale

Outcomes: TypeAlias = NDArray[np.void]
"""The lines of `evaluate.outcomes` as a structured array, which is quick to split into thousands of groups."""

NO_ACTION = -1
CUTOFFS = ("points", "approved", "bad_rate")


def outcomes_of(frame: pd.DataFrame, size: int) -> Outcomes:
    """A class that the model lacks, and no prediction, take the position `size`."""
    gaps = {"actual": size, "choice": size, "action": NO_ACTION}
    columns = {
        name: frame[name].to_numpy(dtype=np.float64, na_value=gaps.get(name, np.nan))
        for name in frame.columns.drop(["key", "unknown_class"], errors="ignore")
    }
    types = [(name, np.intp if name in gaps else np.float64) for name in columns]
    return np.asarray(np.rec.fromarrays(list(columns.values()), dtype=types))


def class_rows(outcomes: Outcomes, size: int) -> Floats:
    """The weight of each class, and last of those that the model lacks."""
    return np.bincount(outcomes["actual"], outcomes["rows"], size + 1).astype(np.float64)


def mean(outcomes: Outcomes, name: str) -> float:
    return float(outcomes[name].sum() / outcomes["rows"].sum())


def accuracy(outcomes: Outcomes, size: int) -> float:
    is_right = (outcomes["actual"] == outcomes["choice"]) & (outcomes["actual"] < size)
    return float(outcomes["rows"][is_right].sum() / outcomes["rows"].sum())


def baseline_log_loss(sizes: Floats, priors: Floats) -> float:
    """Of giving every row the priors, clipped as `evaluate.log_loss` is. `sizes` are `class_rows`."""
    return float(-np.log(np.append(priors, 0).clip(EPSILON, 1 - EPSILON)) @ sizes / sizes.sum())


def separation(sizes: Floats, ranked: list[int], sums: Floats) -> tuple[Floats, Floats]:
    """Each ranked class's AUC and Kolmogorov–Smirnov statistic. `sums` has a line of `depth` and `gap` for each."""
    hits = sizes[ranked]
    pairs, (depth, gap) = hits * (sizes.sum() - hits), sums.T
    inverted = depth - hits**2 / 2  # Less the pairs of two hits.
    return 1 - ratio(inverted, pairs, np.nan), ratio(gap, pairs, np.nan).clip(max=1)


def confusion_matrix(outcomes: Outcomes, size: int) -> Floats:
    """Actual by predicted. The last of each axis is a class that the model lacks, and no prediction."""
    matrix = np.zeros((size + 1, size + 1))
    np.add.at(matrix, (outcomes["actual"], outcomes["choice"]), outcomes["rows"])
    return matrix


def confusion(matrix: Floats, unknown: pd.DataFrame, classes: Classes) -> pd.DataFrame:
    """Every pair of the model's classes, then any cell of a row that it cannot score or of an `unknown` class."""
    size, labels = len(classes), [*classes.values, None]
    cells = [
        (labels[a], labels[p], matrix[a, p]) for a in range(size) for p in range(size + 1) if p < size or matrix[a, p]
    ]
    sums = unknown.groupby(["unknown_class", "choice"], as_index=False)[["rows"]].sum()
    cells += [(classes.value_of(text), labels[choice], rows) for text, choice, rows in sums.to_numpy().tolist()]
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


def curves(slices: pd.DataFrame, labels: dict[int, Any]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ROC curve and the lift curve of each ranked class."""
    rocs, lifts = [], []
    for position, label in labels.items():
        own = slices[slices["position"] == position].sort_values("log_odds", ascending=False)
        rows, hits = (np.cumsum(np.append(0.0, own[name].to_numpy(dtype=np.float64))) for name in ("rows", "hits"))
        log_odds = np.append(np.inf, own["log_odds"].to_numpy(dtype=np.float64))
        threshold = {
            "class": [label] * len(rows),
            "threshold": np.exp(-np.logaddexp(0, -log_odds)),
            "log_odds": log_odds,
        }
        recall, misses = ratio(hits, hits[-1], np.nan), rows - hits
        rocs.append(
            pd.DataFrame(
                {**threshold, "false_positive_rate": ratio(misses, misses[-1], np.nan), "true_positive_rate": recall}
            )
        )
        share = rows / rows[-1]
        gains = {"share": share, "recall": recall, "precision": ratio(hits, rows), "lift": ratio(recall, share)}
        lifts.append(pd.DataFrame({**threshold, "rows": whole_if_possible(rows), **gains}).iloc[1:])
    return pd.concat(rocs, ignore_index=True), pd.concat(lifts, ignore_index=True)


def cutoffs(slices: pd.DataFrame) -> pd.DataFrame:
    """For the least points of each slice: the share of rows that reach them, and of positives among those."""
    safest_first = slices.astype(np.float64).sort_values("greatest")
    rows, hits = (safest_first[name].to_numpy().cumsum() for name in ("rows", "hits"))
    points = Scale().points(safest_first["greatest"].to_numpy())
    frame = pd.DataFrame(dict(zip(CUTOFFS, (points, rows / rows[-1], hits / rows), strict=True)))
    return frame.iloc[::-1].reset_index(drop=True)


def calibration(bins: pd.DataFrame, labels: dict[int, Any]) -> pd.DataFrame:
    bins = bins.astype(np.float64).sort_values(["position", "bin"], ignore_index=True)
    return pd.DataFrame(
        {
            "class": [labels[int(position)] for position in bins["position"]],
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


@dataclass(frozen=True)
class Prices:
    """The costs as the metrics need them. The reject action, if there is one, is the matrix's last."""

    matrix: CostMatrix
    rejects: bool
    namesakes: list[int] | None
    """For each class the action of its name, if all have one."""
    scarce: int | None
    """The action that a capacity keeps from some rows."""

    @classmethod
    def of(cls, costs: Costs, classes: Classes, *, is_scarce: bool) -> "Prices":
        matrix = costs.matrix or zero_one(classes)
        named = {classes.find(action): place for place, action in enumerate(matrix.actions)}
        namesakes = [named[k] for k in range(len(classes)) if k in named]
        if costs.reject_cost is not None:
            matrix = matrix.with_action(costs.reject_action, costs.reject_cost)
        scarce = matrix.actions.index(costs.capacity.action) if costs.capacity and is_scarce else None
        return cls(matrix, costs.reject_cost is not None, namesakes if len(namesakes) == len(classes) else None, scarce)

    def covers(self, outcomes: Outcomes) -> NDArray[np.bool_]:
        """Which outcomes have a decision, and a cost for their class."""
        is_priced = np.asarray(np.isfinite(self.matrix.values).all(axis=(0, 1)))
        return np.asarray((outcomes["action"] != NO_ACTION) & is_priced[outcomes["actual"]])


def real_costs(outcomes: Outcomes, prices: Prices) -> tuple[dict[str, Any], dict[str, Any]]:
    """Metrics of cost, and the columns of a frame of the actions taken."""
    outcomes, matrix = outcomes[prices.covers(outcomes)], prices.matrix
    rows, actual, choice, action = (outcomes[name] for name in ("rows", "actual", "choice", "action"))
    amounts = np.column_stack([rows, *(outcomes[f"times{t}"] for t in range(len(matrix.times) - 1))])

    def cost(actions: Any, of_class: Any) -> Floats:
        return np.asarray((matrix.values[actions, :, of_class] * amounts).sum(axis=1))

    # To act on the most probable class is to take the action named for it, or else the best if it were certain.
    if prices.namesakes:
        trusting = np.array(prices.namesakes, dtype=np.intp)[choice]
    else:
        trusting = np.argmin([cost(a, choice) for a in range(len(matrix.actions) - prices.rejects)], axis=0)
    single = np.array([np.inf if a == prices.scarce else cost(a, actual).sum() for a in range(len(matrix.actions))])
    paid, everyone = cost(action, actual), rows.sum()
    figures = {
        "mean_cost": float(ratio(paid.sum(), everyone, np.nan)),
        "most_probable_cost": float(ratio(cost(trusting, actual).sum(), everyone, np.nan)),
        "single_action_cost": float(ratio(single.min(), everyone, np.nan)),
        "single_action": matrix.actions[int(single.argmin())],
    }
    taken = np.bincount(action, rows, len(matrix.actions)).astype(np.float64)
    spent = np.bincount(action, paid, len(matrix.actions))
    return figures, {
        "action": matrix.actions,
        "rows": whole_if_possible(taken),
        "share": ratio(taken, everyone),
        "cost": spent,
    }


def thresholds(matrix: CostMatrix, positive: int, priors: Floats) -> dict[str, Any]:
    """For two classes and two actions: the probability, and the likelihood ratio, at which the action changes."""
    varying = (
        [part for part in (matrix.values[1] - matrix.values[0])[:, :-1] if part.any()]
        if len(matrix.actions) == 2
        else []
    )
    if len(priors) != 2 or len(varying) != 1 or varying[0].prod() >= 0:
        return {}  # Nothing to choose, or a threshold that differs from row to row.
    odds = -varying[0][1 - positive] / varying[0][positive]
    return {
        "probability_threshold": float(odds / (1 + odds)),
        "likelihood_ratio_threshold": float(odds * ratio(priors[1 - positive], priors[positive], np.inf)),
    }
