"""How well a model did on labelled rows."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import pandas as pd

from sqlbayes.api.result import Result
from sqlbayes.judge.judging import Judgement
from sqlbayes.report.display import MAX_SHOWN, Page, Table

_MEANINGS = {
    "mean_cost": "per row, of the actions chosen",
    "expected_cost": "what the model promised that they would cost",
    "mean_saving": "per row, over the best single action",
    "most_probable_cost": "of acting on the most probable class",
    "single_action_cost": "of the best single action for all",
    "probability_threshold": "of the positive class, where the action changes",
    "likelihood_ratio_threshold": "the same, as a ratio of likelihoods",
    "baseline_log_loss": "of the priors alone",
    "ks": "the widest gap between the two classes' scores",
    "top_accuracy": "of the likeliest classes together",
}
_SHOWN_BY_GROUP = ("rows", "accuracy", "log_loss", "auc", "predicted", "observed", "mean_cost")


def _shown(value: Any) -> str:
    return f"{value:,.4f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)


class Evaluation:
    """Metrics and curves. `evaluate` and `cross_validate` make one; docs/judging.md lists the columns."""

    def __init__(self, judgement: Judgement, predictions: Callable[[], Result]) -> None:
        self._predictions = predictions
        self.metrics: dict[str, Any] = judgement.metrics
        self.intervals: pd.DataFrame = judgement.frames["intervals"]
        self.confusion: pd.DataFrame = judgement.frames["confusion"]
        self.per_class: pd.DataFrame = judgement.frames["per_class"]
        self.roc: pd.DataFrame = judgement.frames["roc"]
        self.lift: pd.DataFrame = judgement.frames["lift"]
        self.calibration: pd.DataFrame = judgement.frames["calibration"]
        self.reject_curve: pd.DataFrame = judgement.frames["reject_curve"]
        self.actions: pd.DataFrame = judgement.frames["actions"]
        self.groups: pd.DataFrame = judgement.frames["groups"]
        self.cutoffs: pd.DataFrame = judgement.frames["cutoffs"]

    @cached_property
    def predictions(self) -> Result:
        """The scored rows that were judged."""
        return self._predictions()

    def __repr__(self) -> str:
        return self._page().text()

    def _repr_html_(self) -> str:
        return self._page().html()

    def _page(self) -> Page:
        ranges = {name: f"{low:,.4f} to {high:,.4f}" for name, _, low, high in self.intervals.dropna().to_numpy()}
        figures = [
            [name, _shown(value), ranges.get(name, ""), _MEANINGS.get(name, "")]
            for name, value in self.metrics.items()
            if name != "rows"
        ]
        tables = [Table(["metric", "value", "95% interval", ""], figures, {1, 2})]
        groups = self.groups.iloc[:, :1].join(self.groups.iloc[:, 1:].filter(_SHOWN_BY_GROUP))
        for frame in (self.per_class, self.actions, groups):
            head = frame.head(MAX_SHOWN).astype(dict.fromkeys(frame.columns[:1], str))
            rows = [[str(name), *map(_shown, rest)] for name, *rest in head.astype(object).to_numpy().tolist()]
            if rows:
                tables.append(Table(list(frame.columns), rows, range(1, frame.shape[1]), len(frame) - MAX_SHOWN))
        return Page(f"Evaluation on {self.metrics['rows']:,.10g} rows", [], tables)
