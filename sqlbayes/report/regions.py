"""What the model decides over a plane of two features, found by scoring a grid in a private database."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sqlbayes.engines import DuckDB
from sqlbayes.fit import lifecycle
from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Floats, Key, ratio
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Column
from sqlbayes.query.syntax import Sql
from sqlbayes.report import distributions
from sqlbayes.report.data import ReportData
from sqlbayes.report.distributions import Scale
from sqlbayes.score.decide.costs import Costs
from sqlbayes.score.predict import OutputSpec
from sqlbayes.score.scorer import Scorer, Use

_DOT_BINS = 44
_MAX_CANDIDATES = 6
_MAX_GRID_SIDE = 400
_MAX_SCORES = 1_000_000
_MAX_TERMS = 20_000_000


@dataclass(frozen=True)
class Regions:
    x: Scale
    y: Scale
    actions: list[str]
    chosen: NDArray[np.intp]
    """At each point of the grid, the index of the action, or −1 where there is none."""
    dots: Floats
    """Row counts by shown class, bin of `y`, and bin of `x`."""
    multipliers: dict[Column, float]
    """The fixed value of each column that multiplies a cost."""


def regions(data: ReportData) -> Regions | None:
    """Over the two strongest numeric features, if there are two."""
    numbers = [feature for feature in data.strongest if feature.is_number and not feature.transform]
    scales = distributions.scales(data, numbers[:_MAX_CANDIDATES], _DOT_BINS)
    if len(scales) < 2:
        return None
    x, y = scales[:2]
    width, height = len(x.edges) - 1, len(y.edges) - 1
    cell = s.add(s.multiply(y.bin(data), s.integer(width)), x.bin(data))
    (dots,) = distributions.count_by_class(data, [cell], [width * height])

    scores = min(_MAX_SCORES, _MAX_TERMS / (1 if is_marginal(data.fitted) else len(data.fitted.spec.features)))
    side = min(_MAX_GRID_SIDE, int((scores / len(data.fitted.classes)) ** 0.5))
    points = np.meshgrid(*(np.linspace(scale.edges[0], scale.edges[-1], side) for scale in (x, y)))
    grid = pd.DataFrame({x.feature.name: points[0].ravel(), y.feature.name: points[1].ravel()})
    on_axes = [data.rows.source.column(name) for name in grid.columns]
    multipliers = {column: mean for column, mean in data.multipliers.items() if column not in on_axes}
    chosen, actions = pd.factorize(_decide(data, grid, multipliers), sort=True)
    return Regions(x, y, list(actions), chosen.reshape(side, side), dots.reshape(-1, height, width), multipliers)


def is_marginal(fitted: Fitted) -> bool:
    """Whether the model of two columns alone follows from the counts. Otherwise the other columns are held fixed."""
    return fitted.spec.kind.adds_up and not fitted.spec.kind.is_blend


def _marginal_model(fitted: Fitted, axes: list[str]) -> Fitted:
    """A counted model of all rows, cut to the two features. Multinomial columns are estimated together, so all stay."""
    if not is_marginal(fitted):
        return fitted
    kept = tuple(f for f in fitted.spec.features if f.name in axes or f.distribution == "multinomial")
    spec = replace(fitted.spec, features=kept, by=None)
    return lifecycle.recounted(
        replace(fitted, spec=spec),
        replace(fitted.counts, rows=fitted.counts.rows[fitted.counts.rows["level2"].isna()]),
    )


def _held_value(fitted: Fitted, feature: Feature) -> float | str | None:
    """The fixed value of a feature that is on neither axis: its mean or commonest level, or None for NULL."""
    counts, name = fitted.counts, feature.name
    if is_marginal(fitted) or feature == fitted.spec.by or feature.is_text or feature.transform:
        return None
    if feature.is_binned or feature.edges:  # Its middle edge is about its median.
        return feature.edges[len(feature.edges) // 2] if feature.edges else 0.0
    if feature.is_number:
        return float(ratio(counts.sums(name).sum(), counts.vector(Key("count", name)).sum()))
    return next(iter(counts.grid(Key("count", name)).commonest(1).index), None)


def _decide(data: ReportData, grid: pd.DataFrame, multipliers: dict[Column, float]) -> pd.Series:
    """The action at each point of the grid."""
    axes, source = list(grid.columns), data.rows.source
    fitted = _marginal_model(data.fitted, axes)
    # Keyed by source column, since a feature and a multiplier may spell one name in two ways.
    held = {source.column(f.column): _held_value(fitted, f) for f in fitted.spec.inputs}
    held.update(multipliers)
    point = Column.typed(source.fresh_name("point"), "BIGINT")
    with closing(DuckDB.open()) as engine:

        def constant(column: Column, value: float | str | None) -> Sql:
            if isinstance(value, float):
                return engine.dialect.number(value)
            return s.cast(s.NULL, column.type) if value is None else s.cast(s.text(value), "VARCHAR")

        values = {column: constant(column, value) for column, value in held.items()}
        values |= {source.column(axes[0]): s.column("x"), source.column(axes[1]): s.column("y")}
        values[point] = s.column("index")
        frame = engine.register(grid.set_axis(["x", "y"], axis=1).reset_index())
        query = s.select(*(s.named(value, column.name) for column, value in values.items()), source=frame.named())
        plane = frame.derived(query)
        plane = replace(plane, columns=engine.columns(plane.named()))

        costs = replace(data.costs or Costs(), table=None, capacity=None)
        if costs.matrix:
            times = tuple(column and plane.column(column.name) for column in costs.matrix.times)
            costs = replace(costs, matrix=replace(costs.matrix, times=times))
        compiled = (
            Scorer(engine, fitted, None)
            .prediction(plane, OutputSpec((point,), costs, rates=data.rates))
            .compile(Use.RUN)
        )
        decided = s.select(s.column("action"), source=s.subquery(compiled.query, "decided"), order=[point.sql])
        return engine.frame(decided)["action"]
