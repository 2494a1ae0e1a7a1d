"""A scorecard as a lender prints it."""

from itertools import pairwise

import numpy as np
import pandas as pd

from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Key
from sqlbayes.score.families.categorical import bin_names
from sqlbayes.score.families.learned import class_shares
from sqlbayes.score.families.scorecard import Scorecard
from sqlbayes.score.points import Scale, check


def points(fitted: Fitted, base: float, odds: float, double: float) -> pd.DataFrame:
    """`feature`, `bin`, `rows`, `woe`, `points`, `low` and `high`. A row scores the sum of the points of its bins."""
    check(fitted)
    scale = Scale(base, odds, double)
    spec, parameters, class_rows = fitted.spec, fitted.parameters, fitted.counts.vector(Key("count"))
    against = np.where(np.arange(2) == fitted.positive, -1.0, 1.0)
    constant = scale.points(-float(parameters.vector(Key("intercept")) @ against))
    # A row is in just one bin of each of these columns, so they can share the constant.
    sharing = {feature.name for feature in spec.features if not feature.is_text}

    tables = [] if sharing else [_lines("(base)", [""], class_rows.sum(), 0.0, constant)]
    for name, weights, rows in Scorecard(spec, spec.features).tables(fitted):
        woe = np.where(rows.any(axis=1), np.log(class_shares(rows, class_rows)) @ against, 0)
        own = scale.per_log_odds * parameters.numbers[Key("temperature")] * (weights.values @ against)
        share = constant / len(sharing) if name in sharing else 0
        tables.append(_lines(name, list(weights.levels), rows.sum(axis=1), woe, share + own))
    card = pd.concat(tables, ignore_index=True)
    bounds = _bounds(fitted)
    card[["low", "high"]] = [bounds.get(line, (np.nan, np.nan)) for line in zip(card.feature, card.bin, strict=True)]
    card.attrs["neutral_points"] = float(constant) / len(sharing) if sharing else 0.0
    return card


def _bounds(fitted: Fitted) -> dict[tuple[str, str], tuple[float, float]]:
    """By a column of numbers and the name of a bin: its least value, and the least above it."""
    return {
        (feature.name, name): ends
        for feature in fitted.spec.features
        if feature.is_number
        for name, ends in zip(bin_names(feature.edges), pairwise([-np.inf, *feature.edges, np.inf]), strict=True)
    }


def _lines(*columns: object) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(("feature", "bin", "rows", "woe", "points"), columns, strict=True)))
