"""Judging scored rows: one pass scores them into a narrow table, and a few aggregates of that give every figure."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sqlglot import exp

from sqlbayes.engines import Engine
from sqlbayes.errors import Error, counted, listed, quoted, warn
from sqlbayes.judge import curves, groups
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
from sqlbayes.query.values import Classes
from sqlbayes.score import base_rates, matching, points
from sqlbayes.score.decide.costs import Costs
from sqlbayes.score.decide.decision import needs_row_numbers
from sqlbayes.score.posterior import to_posterior
from sqlbayes.score.scorer import Scorer, Use

_EPSILON = np.finfo(np.float64).eps
_OVERCONFIDENT = 0.1
_ROUNDING = 1e-9
_SHIFTED_ODDS, _SHIFTED_ERRORS = 1.5, 4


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
    posterior = to_posterior(parameters, rebase=base_rates.rebasing(parameters, options.rates))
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
        on_unknown_classes(unknown, are_all=known.empty)
    if len(known):
        on_fit(known, priors)
        on_base_rates(bins, classes, priors, lambda: _observations(whole, rows, options.entity))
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
    name = rows.source.fresh_name("rivals")
    group = [rows.reader.grouping(costs.capacity.per)] if costs.capacity.per else []
    sizes = s.select(s.named(s.count(), name), source=rows.source.named(), group=group)
    (most,) = engine.aggregates([s.function("MAX", s.column(name))], s.subquery(sizes, "sizes"))
    return bool((most or 0) > costs.capacity.rows)


def _observations(judged: Judged, rows: Labelled, entity: Column | None) -> float:
    """How many independent observations there are: the entities, or else the rows."""
    if entity:
        return float(judged.engine.aggregates([s.count_distinct(rows.reader.grouping(entity))], rows.rows())[0])
    return float(judged.engine.aggregates([s.count()], judged.source)[0])


def on_unknown_classes(unknown: pd.DataFrame, *, are_all: bool) -> None:
    remedy = " No label here is one that it knows: check how the target is spelled or coded." * are_all
    warn(
        f"The model has never seen the class {listed(sorted(set(unknown['unknown_class'].astype(str))))}. "
        f"It counts as wrong, in {counted(unknown['rows'].sum(), 'row')}.{remedy}"
    )


def on_fit(known: pd.DataFrame, priors: Floats) -> None:
    """`known` are the outcomes of the classes that the model has. No calibration would mend the others."""
    rows = known["n"].sum()
    confidence, loss = known["confidences"].sum() / rows, known["losses"].sum() / rows
    accuracy = known["n"][known["actual"] == known["choice"]].sum() / rows
    baseline = -np.log(priors.clip(_EPSILON, 1 - _EPSILON))[known["actual"] - 1] @ known["n"] / rows
    worse = f"does worse than its priors alone: its log loss is {loss:.4g}, against a baseline of {baseline:.4g}."
    is_worse = bool(loss > baseline + _ROUNDING)
    if confidence - accuracy > max(_OVERCONFIDENT, 1.5 / np.sqrt(rows)):
        warn(
            f"The model is overconfident: its mean confidence is {confidence:.0%}, but {accuracy:.0%} of its "
            f"predictions are right, so costs will be misjudged. {f'It {worse} ' * is_worse}"
            "Check the rows with drift. If they are like the training rows, fit with kind='blend' or calibrate=True."
        )
    elif is_worse:
        warn(f"The model {worse} Check the rows with drift, or compare other kinds.")


def on_base_rates(bins: pd.DataFrame, classes: Classes, priors: Floats, observations: Callable[[], float]) -> None:
    """Warn of a class whose share is far from the predicted one. `bins` are those of the calibration curve.

    The share must be far from the class's prior too. If it is not, the model is miscalibrated and priors will not help.
    """
    sums = bins.groupby("class")[["rows", "predicted", "observed"]].sum()
    observed, predicted = (np.asarray(sums[name] / sums["rows"]) for name in ("observed", "predicted"))
    positions = sums.index.to_numpy(dtype=np.intp) - 1

    def is_far(shares: Floats) -> Floats:
        odds = observed * (1 - shares), shares * (1 - observed)
        return np.asarray(np.maximum(*odds) > _SHIFTED_ODDS * np.minimum(*odds))

    spread = np.sqrt(np.maximum(predicted * (1 - predicted), observed * (1 - observed)) + _EPSILON)
    gaps = np.abs(observed - predicted) / spread * is_far(predicted) * is_far(priors[positions])
    if gaps.any() and gaps.max() * np.sqrt(observations()) > _SHIFTED_ERRORS:
        worst = int(gaps.argmax())
        warn(
            f"The base rate has shifted: {quoted(classes.texts[positions[worst]])} is {observed[worst]:.1%} of these "
            f"rows, but the model predicts {predicted[worst]:.1%}, so costs will be misjudged. Give the true rate of "
            "each class as priors, to predict and to evaluate. That needs no refit."
        )
