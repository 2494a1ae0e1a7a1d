"""Running sql/steps/metrics over the sums of the judged rows, and reading its figures."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sqlbayes.judge.rows import Scored
from sqlbayes.model import embedded
from sqlbayes.model.statistics import Floats, ratio, whole_if_possible
from sqlbayes.query.values import Classes
from sqlbayes.score.decide.costs import CostMatrix, Costs, zero_one

_QUALITY = ("rows", "accuracy", "log_loss", "brier", "auc")
_COSTS = ("mean_cost", "expected_cost", "mean_saving", "most_probable_cost", "single_action_cost", "single_action")
_THRESHOLDS = ("probability_threshold", "likelihood_ratio_threshold")
_WITH_INTERVALS = ("accuracy", "log_loss", "auc", "mean_cost", "mean_saving")


@dataclass(frozen=True)
class Prices:
    """The costs as a full matrix, whose last action is the reject action if there is one."""

    matrix: CostMatrix
    inputs: dict[str, pd.DataFrame]

    @classmethod
    def of(cls, costs: Costs, classes: Classes, *, is_scarce: bool) -> "Prices":
        matrix = costs.matrix or zero_one(classes)
        named = [np.nan if (k := classes.find(action)) is None else k + 1 for action in matrix.actions]
        if rejects := costs.reject_cost is not None:
            matrix = matrix.with_action(costs.reject_action, costs.reject_cost or 0)
        actions = np.arange(1, len(matrix.actions) + 1)
        scarce = costs.capacity.action if costs.capacity and is_scarce else None
        facts = {
            "action": actions,
            "is_reject": rejects & (actions == len(actions)),
            "is_scarce": [name == scarce for name in matrix.actions],
            "named_class": np.array(named + [np.nan] * rejects, dtype=np.float64),
        }
        # The matrix has the class that the model lacks last, and the steps number it 0.
        is_priced = np.broadcast_to(np.isfinite(matrix.values).all(axis=(0, 1)), matrix.values.shape)
        action, times, position = cells = np.nonzero(is_priced)
        number = (position + 1) % (len(classes) + 1)
        lines = {"action": action + 1, "class": number, "times": times, "cost": matrix.values[cells]}
        return cls(matrix, {"action_costs": pd.DataFrame(lines), "action_facts": pd.DataFrame(facts)})


@dataclass(frozen=True)
class Metrics:
    """The figures of some groups of rows. Without `by` there is one group."""

    classes: Classes
    prices: Prices | None
    has_top: bool
    inputs: dict[str, pd.DataFrame]

    @classmethod
    def of(
        cls,
        scored: Scored,
        prices: Prices | None,
        sums: dict[str, pd.DataFrame],
        *,
        has_top: bool,
        has_base_rates: bool,
    ) -> "Metrics":
        priors = scored.priors
        facts = {"class_count": len(priors), "positive_class": scored.positive + 1, "has_base_rates": +has_base_rates}
        inputs = {
            "judging": pd.DataFrame([facts]),
            "class_priors": pd.DataFrame({"class": np.arange(1, len(priors) + 1), "prior": priors}),
        }
        return cls(scored.classes, prices, has_top, inputs | sums | (prices.inputs if prices else {}))

    def _run(self, step: str) -> pd.DataFrame:
        files = ("auc", "quality", "costs" if self.prices else "no_costs", "means", "intervals")
        return embedded.run([f"metrics/{file}" for file in files], step, **self.inputs)

    @cached_property
    def _figures(self) -> pd.DataFrame:
        return self._run("metrics")

    def _by_item(self, metric: str, items: int) -> Floats:
        """By group, a figure of each class or action."""
        own = self._figures[self._figures["metric"] == metric]
        values = np.full((self._figures["group_key"].max() + 1, items), np.nan)
        values[own["group_key"], own["item"] - 1] = own["value"]
        return values

    @cached_property
    def _wide(self) -> pd.DataFrame:
        return self._figures.query("item == 0").pivot(index="group_key", columns="metric", values="value")

    def table(self, *, shares: bool = False) -> pd.DataFrame:
        """A line per group. With `shares` it also has those of the positive class, and of each action."""
        is_binary = len(self.classes) == 2
        names = [
            *_QUALITY,
            *_COSTS * bool(self.prices),
            *(name for name in _THRESHOLDS if name in self._wide),
            "baseline_log_loss",
            *["ks", "gini"] * is_binary,
            *["top_accuracy"] * self.has_top,
            *["predicted", "observed"] * (shares and is_binary),
        ]
        table = self._wide.reindex(columns=names).rename_axis(index=None, columns=None)
        table["rows"] = whole_if_possible(table["rows"].round(9))
        if self.prices is None:
            return table
        actions = self.prices.matrix.actions
        table["single_action"] = table["single_action"].map(dict(enumerate(actions, 1)))
        taken = np.nan_to_num(self._by_item("action_rows", len(actions)))
        parts = pd.DataFrame(ratio(taken, taken.sum(axis=1, keepdims=True)), columns=[f"share_{a}" for a in actions])
        return table.join(parts) if shares else table

    def overall(self) -> dict[str, Any]:
        return {str(name): value for name, value in self.table().to_dict("records")[0].items()}

    def intervals(self) -> pd.DataFrame:
        names = [name for name in _WITH_INTERVALS if self.prices or name in _QUALITY]
        figures = self._figures.query("item == 0").set_index("metric")
        return figures.reindex(names)[["value", "low", "high"]].reset_index()

    def class_areas(self) -> Floats:
        """Each class's AUC against the rest. Two classes have the same."""
        (areas,) = self._by_item("class_auc", len(self.classes))
        return np.full(2, np.fmax(*areas)) if len(areas) == 2 else np.asarray(areas)

    def actions(self) -> pd.DataFrame:
        if self.prices is None:
            return pd.DataFrame(columns=["action", "rows", "share", "cost"])
        names = self.prices.matrix.actions
        rows, cost = (np.nan_to_num(self._by_item(metric, len(names))[0]) for metric in ("action_rows", "action_cost"))
        share = ratio(rows, rows.sum())
        return pd.DataFrame({"action": names, "rows": whole_if_possible(rows), "share": share, "cost": cost})

    def deviations(self, metric: str) -> pd.DataFrame:
        """How far each `lot` pulls the metric from its value."""
        found = self._run("deviations")
        return found[found["metric"] == metric]
