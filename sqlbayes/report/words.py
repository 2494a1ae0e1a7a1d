"""The words that are the strongest evidence for each class."""

import numpy as np

from sqlbayes.model.features import Feature
from sqlbayes.model.statistics import Key
from sqlbayes.report.data import ReportData, ShownClass

_MAX_WORDS = 12
_MIN_ROWS = 5  # A rarer word is strong only by chance.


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
