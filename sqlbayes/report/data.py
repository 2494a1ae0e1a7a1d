"""The model, rows and evaluation that a report describes, and the classes and colours that it shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sqlbayes.engines import Engine
from sqlbayes.judge.judging import Judgement
from sqlbayes.model.features import Feature
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Column
from sqlbayes.query.syntax import Sql
from sqlbayes.report import description
from sqlbayes.score.decide.costs import Costs

# After Okabe and Ito, whose colours stay apart under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b5bb6", "#8c6d31")
GREY = "#8a94a3"
_MAX_CLASSES = 6
_MAX_NUMBER = 1e150  # Larger numbers can overflow a sum or a chart's axis.


@dataclass(frozen=True)
class ShownClass:
    """A class that the charts show."""

    position: int
    text: str
    colour: str


@dataclass(frozen=True)
class Panel:
    title: str
    chart: str
    note: str = ""
    keys: Sequence[tuple[str, str]] = ()
    """The name and colour of each line."""


@dataclass(frozen=True)
class ReportData:
    engine: Engine
    fitted: Fitted
    name: str | None
    rows: Labelled
    costs: Costs | None
    judgement: Judgement
    warnings: list[str]
    by: Column | None
    drift: pd.DataFrame | None
    """With `by`, the drift of each `group`."""
    rates: Floats | None = None
    """The base rates that it was judged at, if they were given."""

    def commonest_classes(self, limit: int) -> list[int]:
        """The positions of the commonest classes, ascending."""
        sizes = self.judgement.frames["per_class"]["rows"].to_numpy(dtype=np.float64)
        return sorted(np.argsort(-sizes, kind="stable")[:limit].tolist())

    @cached_property
    def shown_classes(self) -> list[ShownClass]:
        texts = self.fitted.classes.texts
        places = self.commonest_classes(_MAX_CLASSES)
        if len(texts) == 2:  # The positive class comes second, and so is orange.
            places.sort(key=lambda place: place == self.fitted.positive)
        return [ShownClass(place, texts[place], colour) for place, colour in zip(places, COLOURS, strict=False)]

    @cached_property
    def ranking(self) -> dict[str, description.Information]:
        return description.ranking(self.fitted)

    @cached_property
    def information_values(self) -> dict[str, float]:
        """The information value of each term beyond chance, strongest first."""
        return {name: own.corrected for name, own in self.ranking.items()}

    @cached_property
    def strongest(self) -> list[Feature]:
        return description.in_order(self.fitted.spec.features, self.information_values)

    def as_number(self, column: Column) -> Sql:
        """A column of the evaluated rows, as a double."""
        rows = self.rows
        return rows.reader.finite_number(column, rows.dialect.number(_MAX_NUMBER))

    @cached_property
    def multipliers(self) -> dict[Column, float]:
        """The mean of each column that multiplies a cost."""
        columns = list(filter(None, self.costs.matrix.times)) if self.costs and self.costs.matrix else []
        means = [s.function("AVG", self.as_number(column)) for column in columns]
        found = self.engine.aggregates(means, self.rows.rows())
        return {column: float(mean or 0) for column, mean in zip(columns, found, strict=True)}

    @cached_property
    def action_colours(self) -> dict[str, str]:
        """An action that is best for a class shares its colour. Actions that are left out are drawn grey."""
        matrix = self.costs.matrix if self.costs else None
        if matrix is None:
            return {shown.text: shown.colour for shown in self.shown_classes}
        typical = np.array([1.0, *self.multipliers.values()]) @ matrix.values
        best = typical[:, :-1].argmin(axis=0)
        colours = {matrix.actions[best[shown.position]]: shown.colour for shown in self.shown_classes}
        others = (action for action in matrix.actions if action not in colours)
        return colours | dict(zip(others, COLOURS[len(self.shown_classes) :], strict=False))
