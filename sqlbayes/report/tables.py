"""The page's tables, cut to the commonest classes where there are many."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sqlbayes.model.features import Feature
from sqlbayes.model.statistics import Key
from sqlbayes.report.data import ReportData, ShownClass
from sqlbayes.report.display import Table, label, number, percent, score

_MAX_LINES = 12
_MAX_COLUMNS = 8

_MAX_WORDS = 12
_MIN_ROWS = 5  # A rarer word is strong only by chance.


@dataclass(frozen=True)
class Cell:
    rows: float
    share: float
    """Of the rows of its actual class."""
    outcome: str
    """`right`, `wrong`, or `mixed` among the classes that are not shown."""


@dataclass(frozen=True)
class Confusion:
    predictions: Sequence[str]
    lines: Sequence[tuple[str, Sequence[Cell]]]


def confusion(data: ReportData) -> Confusion:
    """Classes that are not shown are summed in a last line and column, which are left out if empty."""
    classes, cells = data.fitted.classes, data.judgement.frames["confusion"]
    shown, values = data.commonest_classes(_MAX_COLUMNS), classes.values
    places = {values[position]: place for place, position in enumerate(shown)}

    def places_of(labels: pd.Series) -> list[int]:
        return [places.get(value, len(shown)) for value in labels.tolist()]

    def outcome(actual: int, predicted: int) -> str:
        if actual == predicted < len(shown):
            return "right"
        return "mixed" if actual == predicted and len(shown) < len(classes) else "wrong"

    counts = np.zeros((len(shown) + 1, len(shown) + 1))
    np.add.at(counts, (places_of(cells["actual"]), places_of(cells["prediction"])), cells["rows"])
    names = [label(classes.texts[position], 20) for position in shown]
    width, height = (len(shown) + bool(edge.any()) for edge in (counts[:, -1], counts[-1]))
    lines = [
        (name, [Cell(rows, rows / (line.sum() or 1), outcome(a, p)) for p, rows in enumerate(line)])
        for a, (name, line) in enumerate(zip([*names, "(other)"], counts[:height, :width], strict=False))
    ]
    return Confusion([*names, "(other)" if len(shown) < len(classes) else "(none)"][:width], lines)


def per_class(data: ReportData) -> Table:
    texts, frame = data.fitted.classes.texts, data.judgement.frames["per_class"]
    formats = {"rows": number, "precision": percent, "recall": percent, "auc": score}
    lines = [
        [label(texts[position]), *(write(frame[name].iloc[position]) for name, write in formats.items())]
        for position in data.commonest_classes(_MAX_LINES)
    ]
    return Table(["Class", "Rows", "Precision", "Recall", "AUC"], lines, range(1, 5), len(texts) - len(lines))


def costs(data: ReportData) -> Table | None:
    given, texts = data.costs, data.fitted.classes.texts
    if given is None or given.matrix is None:
        return None
    matrix, shown = given.matrix, data.commonest_classes(_MAX_COLUMNS)

    def formula(action: int, position: int) -> str:
        parts = zip(matrix.values[action, :, position].tolist(), matrix.times, strict=True)
        terms = [number(cost) + (f" × {label(times.name)}" if times else "") for cost, times in parts if cost]
        return " + ".join(terms).replace("+ −", "− ") or "0"

    lines = [
        [label(action), *(formula(place, position) for position in shown)]
        for place, action in enumerate(matrix.actions[:_MAX_LINES])
    ]
    if given.reject_cost is not None:
        lines.append([label(given.reject_action), *[number(given.reject_cost)] * len(shown)])
    heading = ["Action", *(f"If {label(texts[position], 20)}" for position in shown)]
    return Table(heading, lines, range(1, len(heading)), len(matrix.actions) - _MAX_LINES)


def strongest(data: ReportData, feature: Feature) -> dict[ShownClass, dict[str, float]]:
    """By class, what each word adds to its log odds against the mean of the other classes, strongest first."""
    fitted = data.fitted
    grid = fitted.parameters.grid(Key("log_probability" if fitted.spec.kind.adds_up else "weight", feature.name))
    rows_with_word = fitted.counts.grid(Key("rows_with", feature.name)).at(grid.levels).sum(axis=1)
    is_common = rows_with_word >= _MIN_ROWS
    grid = grid.where(is_common if is_common.sum() >= 2 * _MAX_WORDS else rows_with_word > 0)
    terms = fitted.parameters.numbers[Key("temperature")] * grid.values
    by_class = {}
    for shown in data.shown_classes:
        evidence = terms[:, shown.position] - np.delete(terms, shown.position, axis=1).mean(axis=1)
        best = [place for place in np.argsort(-evidence, kind="stable")[:_MAX_WORDS] if evidence[place] > 0]
        if best:
            by_class[shown] = {grid.levels[place]: float(evidence[place]) for place in best}
    return by_class
