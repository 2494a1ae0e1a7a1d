"""Judging scored rows: one pass scores them into a narrow table, and a few aggregates of that give every figure."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sqlglot import exp

from sqlbayes.engines import Engine
from sqlbayes.errors import Error, counted, quoted, warn
from sqlbayes.judge import curves, groups, remarks
from sqlbayes.judge import rows as judged_rows
from sqlbayes.judge.groups import Groups
from sqlbayes.judge.metrics import Metrics, Prices
from sqlbayes.judge.rows import ACTUAL, LOT, WEIGHT, Scored
from sqlbayes.judge.sums import MAX_OUTCOMES, Judged, lot_of
from sqlbayes.model import embedded
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Floats, Key
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.syntax import Sql
from sqlbayes.score import base_rates, matching, points
from sqlbayes.score import posterior as score
from sqlbayes.score.decide.costs import Costs
from sqlbayes.score.decide.decision import needs_row_numbers
from sqlbayes.score.scorer import Scorer, Use


@dataclass(frozen=True)
class JudgeOptions:
    by: Column | None = None
    top: int | None = None
    rates: Floats | None = None
    """The base rates to weight the classes to."""
    entity: Column | None = None
    """The rows that share a value of it count as one observation in an interval."""
    row: Column | None = None
    """A column that numbers the rows. Two models that are judged with it get the same lots."""


@dataclass(frozen=True)
class Judgement:
    metrics: dict[str, Any]
    frames: dict[str, pd.DataFrame]
    deviations: Callable[[str], pd.DataFrame]


def labelled(scorer: Scorer, source: Relation) -> Labelled:
    """The rows to judge a model by. They are weighted if they have its weight column."""
    target, weight = source.column(scorer.fitted.spec.target, "target"), matching.weight_column(scorer.fitted, source)
    return Labelled(scorer.engine.dialect, source, target, weight)


def entity_column(fitted: Fitted, source: Relation) -> Column | None:
    entity = fitted.spec.entity
    if entity and not source.has(entity):
        warn(
            f"The model's entity {quoted(entity)} is not in {source.description}, so intervals count rows. "
            "They are too narrow if an entity has several rows. Add that column."
        )
    return source.column(entity) if entity and source.has(entity) else None


def evaluate(scorer: Scorer, source: Relation, costs: Costs | None, options: JudgeOptions) -> Judgement:
    """Judge a fitted model. With `rates`, it also predicts under those."""
    engine, fitted, rows = scorer.engine, scorer.fitted, labelled(scorer, source)
    matching.warn_of_unseen_values(engine, fitted, source)
    matching.checked_weight(engine, fitted, source)
    parameters = scorer.parameters(source, Use.RUN)
    parameters.pipeline.start(numbered=needs_row_numbers(engine.dialect, costs))
    posterior = score.scored(parameters, rebase=base_rates.rebasing(parameters, options.rates))
    priors = fitted.parameters.vector(Key("prior")) if options.rates is None else options.rates
    has_points = points.has_points(fitted.spec, fitted.classes)
    scored = Scored(parameters.pipeline, posterior, fitted.classes, fitted.positive, priors, has_points)
    return judge(engine, scored, rows, costs, options)


def judge(
    engine: Engine,
    scored: Scored,
    rows: Labelled,
    costs: Costs | None,
    options: JudgeOptions = JudgeOptions(),
) -> Judgement:
    classes, priors, held = scored.classes, scored.priors, _held(engine, scored, rows, costs, options)
    if options.rates is not None:
        held = _at_base_rates(held, options.rates)
    prices = Prices.of(costs, classes, is_scarce=_is_scarce(engine, rows, costs)) if costs else None

    def measured(judged: Judged) -> Metrics:
        sums = {"outcomes": _checked(judged.outcomes(), rows)}
        sums["rank_cells"] = judged.rank_cells(sums["outcomes"])
        if prices:
            none = sums["outcomes"].head(0).assign(times=0, amount=0.0)
            sums["multiplied"] = pd.concat([*map(judged.multiplied, range(1, len(prices.matrix.times)))] or [none])
        has_rates = options.rates is not None
        return Metrics.of(scored, prices, sums, has_top=bool(options.top), has_base_rates=has_rates)

    whole = held.with_values(group_key=s.integer(0))
    metrics, bins = measured(whole), whole.calibration()
    outcomes, slices = metrics.inputs["outcomes"], curves.slices(metrics.inputs["rank_cells"])
    known = outcomes[outcomes["actual"] > 0]
    unknown = _checked(whole.unknown_classes(), rows) if len(known) < len(outcomes) else None
    matrix, (roc, lift) = curves.confusion_matrix(outcomes, len(classes)), curves.roc_and_lift(slices, classes)
    frames = {
        "intervals": metrics.intervals(),
        "confusion": curves.confusion(matrix, unknown, classes),
        "per_class": curves.per_class(matrix, classes, metrics.class_areas()),
        "roc": roc,
        "lift": lift,
        "calibration": curves.calibration(bins, classes),
        "reject_curve": curves.reject_curve(whole.confidences()),
        "actions": metrics.actions(),
        "groups": pd.DataFrame(),
        "cutoffs": curves.cutoffs(slices) if scored.has_points else pd.DataFrame(columns=curves.CUTOFFS),
    }
    if by := options.by:
        groups.refuse_clash(by, metrics.table(shares=True).columns)
        found = Groups.of(engine, held.source, by)
        frames["groups"] = measured(replace(held, groups=found).with_values(lot=s.integer(0))).table(shares=True)
        frames["groups"].insert(0, by.name, found.values)

    if unknown is not None:
        remarks.on_unknown_classes(unknown, are_all=known.empty)
    if len(known):
        remarks.on_fit(known, priors)
        remarks.on_base_rates(bins, classes, priors, lambda: _observations(whole, rows, options.entity))
    if prices and (left_out := outcomes["n"].sum() - frames["actions"]["rows"].sum()) > 1e-9 * outcomes["n"].sum():
        warn(f"The costs leave out {counted(left_out, 'row')} with no decision, or of a class that has no cost.")
    return Judgement(metrics.overall(), frames, metrics.deviations)


def _held(engine: Engine, scored: Scored, rows: Labelled, costs: Costs | None, options: JudgeOptions) -> Judged:
    dialect, values = engine.dialect, judged_rows.columns(scored, rows, costs, options.top)
    values[groups.KEY.name] = groups.key(dialect, options.by).this
    if units := [rows.reader.grouping(column) for column in (options.entity, options.row) if column]:
        values["lot"] = s.case(*((s.not_null(unit), lot_of(dialect, unit)) for unit in units))
    varying = {name: value for name, value in values.items() if not isinstance(value, exp.Literal)}
    query = scored.pipeline.finish(judged_rows.query(scored.pipeline, rows, varying))
    table = engine.hold(rows.source.derived(query, ()))
    # Rows are numbered only now, as DuckDB would score them on one thread if that query numbered them.
    key = engine.row_key(table)
    row_lot = lot_of(
        dialect, s.column(key) if key else dialect.call("row_key" if dialect.can("row_key") else "row_number")
    )
    values |= {name: s.column(name) for name in varying}
    return Judged(engine, scored, table, values | {"lot": s.coalesce(LOT, row_lot) if units else row_lot})


def _at_base_rates(judged: Judged, rates: Floats) -> Judged:
    """The same rows, weighted so that each class has its rate. A class that the model lacks keeps its weights."""
    dialect, given = judged.engine.dialect, pd.DataFrame({"class": np.arange(1, len(rates) + 1), "rate": rates})
    found = embedded.run(["metrics/weights"], "class_factors", class_rows=judged.class_rows(), base_rates=given)
    factors = [(s.integer(k), dialect.number(factor)) for k, factor in found.fillna(0).itertuples(index=False)]
    weight: Sql = s.multiply(WEIGHT, s.case(*factors, of=ACTUAL, otherwise=dialect.number(1)))
    kept = s.select(s.STAR, source=judged.source, where=s.compare(weight, ">", s.integer(0)))
    columns = {name: s.column(name) for name in judged.values}
    return replace(judged, table=judged.table.derived(kept), values=columns | {"weight": weight})


def _checked(sums: pd.DataFrame, rows: Labelled) -> pd.DataFrame:
    target = f"The column {quoted(rows.target.name)} in {rows.source.description}"
    if sums.empty:
        raise Error(f"{target} holds no labels to judge by. Give labelled rows.")
    if len(sums) == MAX_OUTCOMES:
        raise Error(
            f"{target} gives too many combinations of class, prediction, action and group. "
            "Check that it holds the labels, or judge fewer rows or groups at a time."
        )
    return sums


def _is_scarce(engine: Engine, rows: Labelled, costs: Costs) -> bool:
    """Whether a capacity is too small for its action to go to every row."""
    if costs.capacity is None:
        return False
    name, group = (
        rows.source.fresh_name("rivals"),
        [rows.reader.grouping(costs.capacity.per)] if costs.capacity.per else [],
    )
    sizes = s.select(s.named(s.count(), name), source=rows.source.named(), group=group)
    (most,) = engine.aggregates([s.function("MAX", s.column(name))], s.subquery(sizes, "sizes"))
    return bool((most or 0) > costs.capacity.rows)


def _observations(judged: Judged, rows: Labelled, entity: Column | None) -> float:
    """How many independent observations there are: the entities, or else the rows."""
    if entity:
        return float(judged.engine.aggregates([s.count_distinct(rows.reader.grouping(entity))], rows.rows())[0])
    return float(judged.engine.aggregates([s.count()], judged.source)[0])
