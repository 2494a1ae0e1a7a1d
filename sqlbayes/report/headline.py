"""The summary at the top of the page: what the model decides, and what that saves."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sqlbayes.errors import counted
from sqlbayes.model.statistics import Key
from sqlbayes.report.data import GREY, ReportData
from sqlbayes.report.display import label, number, percent, score

_MAX_DECISIONS = 8
_FEW_ROWS = 100


@dataclass(frozen=True)
class Card:
    title: str
    figure: str
    note: str
    interval: str = ""


@dataclass(frozen=True)
class Decision:
    name: str
    rows: float
    share: float
    colour: str


def has_costs(data: ReportData) -> bool:
    return math.isfinite(data.judgement.metrics.get("mean_cost", math.nan))


def _majority_class(data: ReportData) -> tuple[str, float]:
    """The commonest class of the evaluated rows, and its share of them."""
    (place,) = data.commonest_classes(1)
    rows = data.judgement.frames["per_class"]["rows"].iloc[place]
    return label(data.fitted.classes.texts[place]), rows / data.judgement.metrics["rows"]


def verdict(data: ReportData) -> str:
    metrics = data.judgement.metrics
    if not has_costs(data):
        name, share = _majority_class(data)
        return (
            f"The model is right for {percent(metrics['accuracy'])} of the rows. "
            f"Always answering “{name}” would be right for {percent(share)}."
        )
    saving, (low, high) = metrics["mean_saving"], _interval(data, "mean_saving")
    baseline = f"choosing “{label(metrics['single_action'])}” every time, the best that can be done without a model"
    if math.isclose(metrics["mean_cost"], metrics["single_action_cost"]):
        return f"Following the model costs the same as {baseline}."
    verb, ends = ("saves", (low, high)) if saving > 0 else ("loses", (-high, -low))
    span = f" (95% interval: {number(ends[0])} to {number(ends[1])})" if math.isfinite(low) else ""
    doubt = "" if low > 0 or high < 0 else " With so few rows, that could be chance."
    return f"Following the model {verb} {number(abs(saving))} a row{span}, against {baseline}.{doubt}"


def _interval(data: ReportData, metric: str) -> tuple[float, float]:
    low, high = data.judgement.frames["intervals"].set_index("metric")[["low", "high"]].T[metric]
    return float(low), float(high)


def _span(data: ReportData, metric: str, write: Callable[[float], str], times: float = 1) -> str:
    """A metric's interval, to stand beside its figure."""
    low, high = sorted(end * times for end in _interval(data, metric))
    return f"{write(low)} to {write(high)}" if math.isfinite(low) else ""


def cards(data: ReportData) -> list[Card]:
    metrics, (name, share) = data.judgement.metrics, _majority_class(data)
    majority = f"{percent(share)} by always saying “{name}”"
    quality = [
        Card("Right predictions", percent(metrics["accuracy"]), majority, _span(data, "accuracy", percent)),
        Card("Ranking (AUC)", score(metrics["auc"]), "0.5 is chance, and 1 is perfect", _span(data, "auc", score)),
    ]
    if not has_costs(data):
        rows = Card("Rows judged", number(metrics["rows"]), f"in {counted(len(data.fitted.classes), 'class')}")
        return [*quality, rows]
    saving, priced_rows = metrics["mean_saving"], float(data.judgement.frames["actions"]["rows"].sum())
    return [
        Card(
            "Saved" if saving >= 0 else "Lost",
            number(abs(saving) * priced_rows),
            f"on {counted(priced_rows, 'row')}, or {number(abs(saving))} each",
            _span(data, "mean_saving", number, math.copysign(priced_rows, saving)),
        ),
        Card(
            "Real cost per row",
            number(metrics["mean_cost"]),
            f"{number(metrics['expected_cost'])} promised; {number(metrics['single_action_cost'])} without a model",
            _span(data, "mean_cost", number),
        ),
        *quality,
    ]


def policy_costs(data: ReportData) -> dict[str, float]:
    """What a row costs under each way of deciding, starting with the model's."""
    metrics = data.judgement.metrics
    return {
        "The model, weighing costs": metrics["mean_cost"],
        "What it promised": metrics["expected_cost"],
        "Its likeliest class alone": metrics["most_probable_cost"],
        f"Always “{label(metrics['single_action'], 20)}”": metrics["single_action_cost"],
    }


def decisions(data: ReportData) -> list[Decision]:
    """How often the model takes each action, or without costs predicts each class."""
    frames, texts = data.judgement.frames, data.fitted.classes.texts
    if has_costs(data):
        sizes = dict(zip(frames["actions"]["action"], frames["actions"]["rows"], strict=True))
    else:
        predicted = frames["confusion"].groupby("prediction", sort=False)["rows"].sum()
        sizes = dict(zip(texts, predicted, strict=True))
    ranked, total = sorted(sizes.items(), key=lambda item: -item[1]), sum(sizes.values()) or 1
    lines = [(label(name), rows, data.action_colours.get(name, GREY)) for name, rows in ranked]
    if len(lines) > _MAX_DECISIONS:
        rest = lines[_MAX_DECISIONS - 1 :]
        lines[_MAX_DECISIONS - 1 :] = [(f"{len(rest):,} others", sum(line[1] for line in rest), GREY)]
    return [Decision(name, rows, rows / total, colour) for name, rows, colour in lines]


def threshold_note(data: ReportData) -> str | None:
    """A sentence on the probability at which the action changes, if there is a single one."""
    threshold = data.judgement.metrics.get("probability_threshold")
    if threshold is None:
        return None
    positive = label(data.fitted.classes.texts[data.fitted.positive])
    return f"With these costs, the action changes where the chance of “{positive}” passes {percent(threshold)}."


def cautions(data: ReportData) -> list[str]:
    notes = [
        f"The column “{label(name)}” all but gives the label away. If it is filled in only once the outcome is known, "
        "it is a leak, and every figure here is too good: fit again without it."
        for name in data.fitted.spec.leaks
    ]
    notes += data.warnings
    class_sizes = data.judgement.frames["per_class"]["rows"].to_numpy(dtype=np.float64)
    if np.allclose(class_sizes, data.fitted.counts.vector(Key("count")), rtol=1e-9):
        notes.append(
            "Each class has as many rows here as the model was fitted on. If these are the same rows, "
            "the figures flatter the model: judge it on rows that it has not seen."
        )
    if class_sizes.sum() < _FEW_ROWS:
        notes.append(f"With only {counted(class_sizes.sum(), 'row')} to judge by, every figure is rough.")
    return notes
