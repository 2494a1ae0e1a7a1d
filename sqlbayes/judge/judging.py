"""Judging scored rows: one pass to score them, then a few small aggregates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sqlbayes.count.queries import Labelled
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, counted, listed, quoted, warn
from sqlbayes.judge import evaluate, metrics, ranking
from sqlbayes.judge.groups import Groups, refuse_clash
from sqlbayes.judge.metrics import Outcomes, Prices
from sqlbayes.model.statistics import Floats, whole_if_possible
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.relation import Column
from sqlbayes.query.values import Classes
from sqlbayes.score.decide.costs import Costs
from sqlbayes.score.posterior import Posterior

_MAX_OUTCOMES = 5_000_000
_OVERCONFIDENT = 0.1
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Judgement:
    metrics: dict[str, Any]
    frames: dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Scored:
    """A pipeline that has reached the posterior, and what it says about the classes."""

    pipeline: Pipeline
    posterior: Posterior
    classes: Classes
    positive: int
    priors: Floats
    has_points: bool

    @property
    def ranked(self) -> list[int]:
        """The classes that have curves."""
        return [self.positive] if len(self.classes) == 2 else list(range(len(self.classes)))


def judge(
    engine: Engine,
    scored: Scored,
    rows: Labelled,
    costs: Costs | None,
    by: Column | None = None,
    top: int | None = None,
) -> Judgement:
    dialect, classes, ranked, weighted = engine.dialect, scored.classes, scored.ranked, rows.weight is not None
    judged = evaluate.judged(scored.pipeline, rows, classes, scored.posterior, costs, ranked, by, top)
    held = engine.hold(rows.source.derived(judged.query, ()))
    table = held.named("judged")
    groups = Groups.of(engine, table, by) if by else None

    lines = engine.frame(evaluate.outcomes(dialect, table, judged.summed, by, _MAX_OUTCOMES))
    outcomes = _outcomes(lines, rows, classes, costs)
    unknown = lines.assign(choice=outcomes["choice"])[outcomes["actual"] == len(classes)]
    sizes = metrics.class_rows(outcomes, len(classes))
    slices = engine.frame(ranking.slices(dialect, table, {k: sizes[k] for k in ranked}, sizes.sum(), weighted=weighted))
    (ranks,) = _rank_sums(slices, ranked)
    prices = Prices.of(costs, classes, is_scarce=_is_scarce(engine, rows, costs)) if costs else None
    figures, actions = _figures(scored, outcomes, ranks, prices)

    labels = {k: classes.value_of(classes.texts[k]) for k in ranked}
    matrix, (areas, _) = metrics.confusion_matrix(outcomes, len(classes)), metrics.separation(sizes, ranked, ranks)
    roc, lift = metrics.curves(slices, labels)
    frames = {
        "confusion": metrics.confusion(matrix, unknown, classes),
        "per_class": metrics.per_class(matrix, classes, np.broadcast_to(areas, len(classes))),
        "roc": roc,
        "lift": lift,
        "calibration": metrics.calibration(engine.frame(evaluate.calibration(dialect, table, ranked)), labels),
        "reject_curve": metrics.reject_curve(engine.frame(evaluate.confidences(dialect, table))),
        "actions": pd.DataFrame(actions or None, columns=["action", "rows", "share", "cost"]),
        "groups": pd.DataFrame(),
        "cutoffs": metrics.cutoffs(slices) if scored.has_points else pd.DataFrame(columns=metrics.CUTOFFS),
    }
    if by and groups:
        refuse_clash(by, _group_line(scored, outcomes, ranks, prices))
        sums = engine.frame(ranking.by_group(dialect, table, ranked, by, weighted=weighted))
        each = zip(groups.split(outcomes, lines["key"]), _rank_sums(sums, ranked, groups), strict=True)
        frames["groups"] = pd.DataFrame([_group_line(scored, *own, prices) for own in each])
        frames["groups"].insert(0, by.name, groups.values)
    _remark(scored, outcomes, unknown, prices)
    return Judgement(figures, frames)


def _outcomes(lines: pd.DataFrame, rows: Labelled, classes: Classes, costs: Costs | None) -> Outcomes:
    target = f"The column {quoted(rows.target.name)} in {rows.source.description}"
    if lines.empty:
        raise Error(f"{target} holds no labels to judge by. Give labelled rows.")
    if len(lines) == _MAX_OUTCOMES:
        raise Error(
            f"{target} gives over {_MAX_OUTCOMES:,} combinations of class, prediction, action and group. "
            "Check that it holds the labels, or judge fewer groups at a time."
        )
    return metrics.outcomes_of(lines, len(classes))


def _rank_sums(lines: pd.DataFrame, ranked: list[int], groups: Groups | None = None) -> Floats:
    """By group and ranked class: the whole `depth`, and the widest `gap`."""
    sums = np.zeros(((len(groups) if groups else 1) * len(ranked), 2))
    cells = np.searchsorted(ranked, lines["position"].to_numpy())
    cells += len(ranked) * groups.places(lines["key"]) if groups else 0
    np.add.at(sums[:, 0], cells, lines["depth"].to_numpy(dtype=np.float64))
    if "gap" in lines:
        np.maximum.at(sums[:, 1], cells, lines["gap"].to_numpy(dtype=np.float64))
    return sums.reshape(-1, len(ranked), 2)


def _is_scarce(engine: Engine, rows: Labelled, costs: Costs) -> bool:
    """Whether a capacity is too small for its action to go to every row."""
    if costs.capacity is None:
        return False
    ((rivals,),) = engine.rows(evaluate.most_rivals(engine.dialect, rows.source, costs.capacity.per))
    return bool(rivals > costs.capacity.rows)


def _figures(
    scored: Scored, outcomes: Outcomes, ranks: Floats, prices: Prices | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The metrics of some outcomes, and the columns of a frame of their actions."""
    size = len(scored.classes)
    sizes = metrics.class_rows(outcomes, size)
    areas, gaps = metrics.separation(sizes, scored.ranked, ranks)
    figures = {
        "rows": whole_if_possible(sizes.sum()).item(),
        "accuracy": metrics.accuracy(outcomes, size),
        "log_loss": metrics.mean(outcomes, "log_loss"),
        "brier": metrics.mean(outcomes, "brier") / (2 if size == 2 else 1),
        "auc": float(np.nanmean(areas)) if np.isfinite(areas).any() else float("nan"),
    }
    actions: dict[str, Any] = {}
    if prices:
        paid, actions = metrics.real_costs(outcomes, prices)
        figures |= paid
        if not prices.rejects and prices.scarce is None:
            figures |= metrics.thresholds(prices.matrix, scored.positive, scored.priors)
    figures["baseline_log_loss"] = metrics.baseline_log_loss(sizes, scored.priors)
    if size == 2:
        figures |= {"ks": gaps.item(), "gini": 2 * figures["auc"] - 1}
    if "top_accuracy" in (outcomes.dtype.names or ()):
        figures["top_accuracy"] = metrics.mean(outcomes, "top_accuracy")
    return figures, actions


def _group_line(scored: Scored, outcomes: Outcomes, ranks: Floats, prices: Prices | None) -> dict[str, Any]:
    line, actions = _figures(scored, outcomes, ranks, prices)
    if len(scored.classes) == 2:
        sizes = metrics.class_rows(outcomes, 2)
        line |= {"predicted": metrics.mean(outcomes, "predicted"), "observed": sizes[scored.positive] / sizes.sum()}
    if actions:
        line |= {f"share_{action}": share for action, share in zip(actions["action"], actions["share"], strict=True)}
    return line


def _remark(scored: Scored, outcomes: Outcomes, unknown: pd.DataFrame, prices: Prices | None) -> None:
    known = outcomes[outcomes["actual"] < len(scored.classes)]
    if len(unknown):
        remedy = "" if len(known) else " No label here is one that it knows: check how the target is spelled or coded."
        warn(
            f"The model has never seen the class {listed(sorted(set(unknown['unknown_class'].astype(str))))}. "
            f"It counts as wrong, in {counted(unknown['rows'].sum(), 'row')}.{remedy}"
        )
    if len(known):  # Neither calibration nor the priors would mend a class that the model lacks.
        _remark_on_fit(scored, known)
    if prices and (left_out := outcomes["rows"][~prices.covers(outcomes)].sum()):
        warn(f"The costs leave out {counted(left_out, 'row')} with no decision, or of a class that has no cost.")


def _remark_on_fit(scored: Scored, known: Outcomes) -> None:
    sizes = metrics.class_rows(known, len(scored.classes))
    confidence, accuracy = metrics.mean(known, "confidence"), metrics.accuracy(known, len(scored.classes))
    loss, baseline = metrics.mean(known, "log_loss"), metrics.baseline_log_loss(sizes, scored.priors)
    worse = f"does worse than its priors alone: its log loss is {loss:.4g}, against a baseline of {baseline:.4g}."
    is_worse = bool(loss > baseline + _ROUNDING)
    if confidence - accuracy > max(_OVERCONFIDENT, 1.5 / np.sqrt(sizes.sum())):
        warn(
            f"The model is overconfident: its mean confidence is {confidence:.0%}, but {accuracy:.0%} of its "
            f"predictions are right, so costs will be misjudged. {f'It {worse} ' * is_worse}"
            "Fit with calibrate=True, or compare other kinds."
        )
    elif is_worse:
        warn(f"The model {worse} Check the rows with drift, fit with calibrate=True, or compare other kinds.")
