"""Fitting `kind="logistic"`: softmax regression on standardised numbers, and on indicators of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sqlbayes.engines import Engine
from sqlbayes.errors import Error, quoted, warn
from sqlbayes.learn import newton
from sqlbayes.learn.descent import Outcome
from sqlbayes.learn.design import for_every_class
from sqlbayes.learn.relations import WEIGHT, dense, numbered, renamed
from sqlbayes.learn.staging import Block, Stager
from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Array, Floats, Grid, Key, Statistics, ratio
from sqlbayes.query import syntax as s
from sqlbayes.query.profile import POSITION, VALUE
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families.learned import Logistic, bit, has_coefficient, level_names, weights_of
from sqlbayes.score.families.naive_bayes import level_of
from sqlbayes.score.parameters import MISSING

_NUMBER_CELLS = pd.Index(["", MISSING], dtype=object)
_REACH = 1e12  # In standard deviations, where a value is clamped, as a gaussian one is.
_STILL_MOVING = 0.005
_PERFECT = 1e-9
"""A mean log loss that only separated classes reach."""


@dataclass(frozen=True, eq=False)
class _Scale:
    mean: float
    deviation: float
    """Zero for a constant column."""


def fit(engine: Engine, spec: Spec, rows: Labelled, counts: Statistics) -> tuple[Spec, dict[Key, Array]]:
    stager = Stager(engine, rows, Logistic(spec, spec.features), counts)
    numeric = list(filter(has_coefficient, spec.features))
    values = [_number(stager, feature) for feature in numeric]
    scales = _scales(stager, values) if numeric else []
    number = engine.dialect.number
    standardised = [
        s.multiply(s.subtract(value, number(scale.mean)), number(float(ratio(1.0, scale.deviation))))
        for value, scale in zip(values, scales, strict=True)
    ]
    numbers = stager.numbers(numeric, standardised, _NUMBER_CELLS)
    tables = stager.tables([feature for feature in spec.features if not has_coefficient(feature)])
    design = stager.long_design()
    cell_rows = design.counts(stager.size).sum(axis=1)

    start = np.zeros((stager.size, len(design.scored)))
    start[0] = design.prior_scores
    levels, words = ([own.cells for own in tables if own.feature.is_text == wanted] for wanted in (False, True))
    outcome = newton.minimise(design, start, spec.options.l2, levels, words)
    _check(outcome, spec, [*numbers, *tables], cell_rows[0])
    theta = for_every_class(outcome.point.parameters + (outcome.next_step if outcome.converged else 0))

    parameters: dict[Key, Array] = {Key("intercept"): theta[0]}
    if not outcome.converged:
        parameters[Key("unconverged")] = newton.MAX_PASSES
    for block, scale in zip(numbers, scales, strict=True):
        _write_number(parameters, block.feature.name, scale, theta[block.cells], cell_rows[block.cells])
    for block in tables:
        weights, seen = theta[block.cells], cell_rows[block.cells]
        if not spec.options.l2 and not block.feature.is_text:
            # Only differences are determined. About their mean, an unseen level is an average one.
            mean = np.average(weights, axis=0, weights=seen)
            theta[0] += mean
            weights = weights - mean
        parameters[weights_of(block.feature)] = Grid(block.levels, weights).where(seen > 0)
    return spec, parameters


def _number(stager: Stager, feature: Feature) -> Sql:
    column = stager.column(feature)
    return (
        bit(level_of(feature, column, stager.reader))
        if feature.type.reads is Reads.BOOLEANS
        else stager.reader.known_number(column)
    )


def _scales(stager: Stager, values: Sequence[Sql]) -> list[_Scale]:
    """Each value's mean and deviation. Sums are about its least value, so a constant's are exactly zero."""
    cells, low = stager.unpivoted(values, WEIGHT), s.column("low")
    lows = s.select(
        s.named(POSITION, "place"), s.named(s.function("MIN", VALUE), "low"), source=cells, group=[POSITION]
    )
    gap = s.subtract(VALUE, low)
    figures = [s.function("MIN", low), *(s.total(s.multiply(WEIGHT, *[gap] * power)) for power in range(3))]
    query = s.select(
        POSITION,
        *renamed(figures, numbered("figure", len(figures))),
        source=cells,
        joins=[s.join(s.subquery(lows, "lows"), s.equal(s.column("place"), POSITION))],
        where=s.not_null(VALUE),
        group=[POSITION],
    )
    least, rows, linear, squares = dense(stager.engine, query, len(values)).T
    mean = ratio(linear, rows)
    deviation = np.sqrt((ratio(squares, rows) - mean**2).clip(min=0))
    return [_Scale(*parts) for parts in zip((least + mean).tolist(), deviation.tolist(), strict=True)]


def _check(outcome: Outcome[newton.Visited], spec: Spec, blocks: Sequence[Block], rows: float) -> None:
    theta = outcome.point.parameters[1:]
    moving = (np.abs(outcome.next_step[1:]) / np.abs(theta).clip(min=1)).max(axis=1, initial=0)
    # Where a coefficient is bound for infinity, the loss vanishes, or levels off while the steps stay long.
    is_perfect = outcome.point.loss < _PERFECT * rows
    if not spec.options.l2 and (is_perfect or moving.max(initial=0) > _STILL_MOVING):
        culprit = 1 + int((np.abs(theta).max(axis=1) if is_perfect else moving).argmax())
        raise Error(
            f"With l2=0 there is no best fit: {_cell_name(culprit, blocks)} separates the "
            "classes, alone or with other columns, so its coefficient grows without end. Give l2 a value "
            "above 0."
        )
    if not outcome.converged:
        warn(
            f"The logistic fit stopped short of its optimum after {newton.MAX_PASSES} passes. "
            "A greater l2, or fewer levels and words, will let it finish."
        )


def _cell_name(cell: int, blocks: Sequence[Block]) -> str:
    block = next(block for block in blocks if block.start <= cell < block.cells.stop)
    feature = block.feature
    level = level_names(block.levels, feature.edges if feature.is_binned else None)[cell - block.start]
    return f"{quoted(level)} in " * bool(level) + f"the column {quoted(feature.name)}"


def _write_number(parameters: dict[Key, Array], name: str, scale: _Scale, theta: Floats, rows: Floats) -> None:
    parameters[Key("origin", name)] = scale.mean
    parameters[Key("limit", name)] = abs(scale.mean) + _REACH * scale.deviation
    parameters[Key("coefficient", name)] = ratio(theta[0], scale.deviation)
    if rows[1]:
        parameters[Key("missing_weight", name)] = theta[1]
