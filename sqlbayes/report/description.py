"""Running sql/steps/describe on a model: each feature's information value, and a scorecard's points."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from sqlbayes.count import estimation
from sqlbayes.model import embedded
from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted
from sqlbayes.score import points
from sqlbayes.score.families.learned import LOGISTIC
from sqlbayes.score.families.naive_bayes import NAIVE_BAYES
from sqlbayes.score.points import Scale
from sqlbayes.store.rows import encode

CARD_COLUMNS = ["feature", "bin", "rows", "woe", "points", "low", "high"]


class Information(NamedTuple):
    value: float
    corrected: float
    """Less what chance would give."""


def _rows(fitted: Fitted) -> pd.DataFrame:
    """The model's table without the rows of its segments, which have a `level2` as otherwise only a pair's do."""
    rows, _ = encode(fitted)
    return rows[rows["level2"].isna()] if fitted.spec.by else rows


def ranking(fitted: Fitted) -> dict[str, Information]:
    """Of each feature and pair of features, strongest first."""
    rows = _rows(fitted)
    naive = rows.head(0)
    if fitted.spec.kind is LOGISTIC:  # Its coefficients say what a feature adds to the others, not what it gives alone.
        spec = replace(fitted.spec, kind=NAIVE_BAYES)
        naive = _rows(Fitted(spec, fitted.counts, estimation.estimate(spec, [fitted.counts])[0]))
    files = ["describe/tables", "describe/information", "describe/chance"]
    found = embedded.run(files, "corrected_values", parameters=rows, naive_parameters=naive)
    order = ["corrected", "information_value", "feature_id"]
    found = found.sort_values(order, ascending=[False, False, True], key=lambda numbers: numbers.round(12))
    return dict(zip(found["feature"], map(Information, found["information_value"], found["corrected"]), strict=True))


def in_order(features: Iterable[Feature], ranked: Iterable[str]) -> list[Feature]:
    """The features in the order of a `ranking`, and then any that it lacks."""
    places = {name: place for place, name in enumerate(ranked)}
    return sorted(features, key=lambda feature: places.get(feature.name, len(places)))


def card(fitted: Fitted, scale: Scale) -> pd.DataFrame:
    """A scorecard as a lender prints it: the `CARD_COLUMNS`, each line's `bad_rate`, and its `position`."""
    points.check(fitted)
    given = pd.DataFrame({"per_log_odds": [scale.per_log_odds], "even_points": scale.at_even_odds})
    lines = embedded.run(["describe/tables", "describe/points"], "card_lines", parameters=_rows(fitted), scale=given)
    lines = lines.sort_values("position", ignore_index=True).rename(columns={"n": "rows"})
    lines.attrs["neutral_points"] = float(lines["neutral_points"].iloc[0])
    return lines[[*CARD_COLUMNS, "bad_rate", "position"]]
