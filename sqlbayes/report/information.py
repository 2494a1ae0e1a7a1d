"""How far each feature alone tells the classes apart, and how much of that is more than chance would give."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sqlbayes.count import estimation
from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Floats, Key, ratio
from sqlbayes.score import families
from sqlbayes.score.families.base import expected_evidence
from sqlbayes.score.families.discriminant import LDA
from sqlbayes.score.families.logistic import LOGISTIC
from sqlbayes.score.families.naive_bayes import NAIVE_BAYES
from sqlbayes.score.families.scorecard import SCORECARD, Scorecard


class Information(NamedTuple):
    value: float
    corrected: float
    """For chance, which gives a column of noise more the more levels it has."""


def ranking(fitted: Fitted) -> dict[str, Information]:
    """Of each feature and pair table, strongest first."""
    if fitted.spec.kind is LOGISTIC:  # Its coefficients say what a feature adds to the others.
        naive = replace(fitted.spec, kind=NAIVE_BAYES)
        fitted = Fitted(naive, fitted.counts, estimation.estimate(naive, [fitted.counts])[0])
    rows, features = fitted.counts.vector(Key("count")), {feature.name: feature for feature in fitted.spec.features}
    pairs = np.outer(rows, rows) * (1 - np.eye(len(rows)))
    tables = _tables(fitted)

    def both_ways(divergences: Floats) -> float:
        return 2 * float((pairs * divergences).sum() / pairs.sum())

    found = {}
    for family in families.scoring(fitted.spec):
        for name, divergences in family.divergences(fitted):
            value = max(both_ways(divergences), 0.0)
            if name in tables:
                corrected = min(value, both_ways(_held_out(*tables[name])))
            else:
                corrected = value - _free_parameters(fitted, features[name]) * both_ways(ratio(1.0, rows))
            found[name] = Information(value, max(corrected, 0.0))
    return dict(sorted(found.items(), key=lambda item: (-item[1].corrected, -item[1].value)))


def in_order(features: Iterable[Feature], ranked: Iterable[str]) -> list[Feature]:
    """The features in the order of a `ranking`, and then any that it lacks."""
    places = {name: place for place, name in enumerate(ranked)}
    return sorted(features, key=lambda feature: places.get(feature.name, len(places)))


def _free_parameters(fitted: Fitted, feature: Feature) -> int:
    """Those in which one class can differ from another. Each adds 1/n + 1/m to the value of noise."""
    return 2 if feature.distribution == "gaussian" and fitted.spec.kind is not LDA else 1


def _tables(fitted: Fitted) -> dict[str, tuple[Floats, Floats]]:
    """For each feature or pair that has them: the rows by level and class, and the rows of each class."""
    spec, counts, tables = fitted.spec, fitted.counts, {}
    if spec.kind is SCORECARD:  # Levels were grouped by the label, so their groups would flatter them.
        tables = {name: rows for name, _, rows in Scorecard(spec, spec.features).tables(fitted, pooled=False)}
    else:
        levelled = (feature.name for feature in spec.features if feature.is_level or feature.is_binned)
        tables = {name: counts.grid(Key("count", name)).values for name in levelled}
    found = {name: (rows, rows.sum(axis=0)) for name, rows in tables.items()}
    for name in (feature.name for feature in spec.features if feature.is_text):
        present, rows = counts.grid(Key("rows_with", name)).values, counts.vector(Key("count", name))
        found[name] = np.vstack([present, (rows - present).clip(min=0)]), rows
    return found


def _held_out(cells: Floats, rows: Floats) -> Floats:
    """Divergences in which each row is judged by the counts of the others, so that noise gives none on average.

    Every level gets a row per class more, shared as all rows are. A level of one row then gives no evidence.
    """
    shares, classes = ratio(cells, rows), len(rows)
    logs, without_own = (np.log(classes + rows.sum() * ratio(own, rows)) for own in (cells, (cells - 1).clip(min=0)))
    return np.asarray(expected_evidence(shares, logs) - (shares * (logs - without_own)).sum(axis=0)[:, None])
