"""Counts add up: weighted sums of what was counted in several sets of rows, by sql/steps/estimate/combine.sql."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sqlbayes.count.coding import Part, PlainCoding, StackCoding
from sqlbayes.count.estimation import Estimator, estimator
from sqlbayes.count.segmenting import too_many_segments
from sqlbayes.errors import Error, listed, quoted, warn
from sqlbayes.model import histograms
from sqlbayes.model.features import Feature
from sqlbayes.model.spec import MAX_SEGMENTS, Spec
from sqlbayes.model.statistics import Floats, Key, Stack, Statistics

_COMBINE = ("embedded/cells", "estimate/combine")
_FORGET = (*_COMBINE, "estimate/priors", "estimate/variances", "estimate/forget")


def combine(spec: Spec, parts: Sequence[Statistics], factors: ArrayLike) -> list[Statistics]:
    """Some sums of counts. `factors` has a row per sum, which says how often each part counts in it."""
    weights = np.array(factors, dtype=np.float64)
    with estimator(spec, PlainCoding(spec, parts)) as sql:
        found = _sums(sql, weights)
        _pour_histograms(sql, parts, found)
    if spec.by:
        coding = StackCoding(spec, [part.segments for part in parts if part.segments])
        stacks = [Stack(coding.classes, coding.segments)] * len(found)
        if len(coding.segments):
            with estimator(spec, coding) as stacked:
                stacks = _sums(stacked, weights, coding.segments)
        for whole, stack in zip(found, stacks, strict=True):
            whole.segments = stack.occupied()
            _check_segments(spec.by, whole, whole.segments)
    return [own.over(tuple(np.array(own.classes, dtype=object)[own.vector(Key("count")) > 0])) for own in found]


def _sums(sql: Estimator[Part], weights: Floats, segments: pd.Index | None = None) -> list[Part]:
    """In stacks, each segment is added to its namesakes."""
    each = np.arange(1 if segments is None else len(segments))
    sums, parts = ((places[:, None] * len(each) + each).ravel() for places in np.nonzero(weights))
    sql.give(cells=sql.coding.cells(with_levels=True))
    sql.give(parts={"segment": sums, "part": parts, "factor": weights[weights != 0].repeat(len(each))})
    if (weights < 0).any():
        _check_forgotten(sql, segments)
    return sql.statistics(_COMBINE, ["counts"], len(weights))


def _check_segments(by: Feature, whole: Statistics, segments: Stack) -> None:
    if len(segments.names) > MAX_SEGMENTS:
        raise too_many_segments(by)
    # The rows that have no segment are a count too, though it is not stored.
    if (excess := segments.vector(Key("count")).sum(axis=0) > whole.vector(Key("count")) * (1 + 1e-6)).any():
        raise _overdrawn(
            f"missing values in {quoted(by.column)} for the class {quoted(whole.classes[excess.argmax()])}"
        )


def _overdrawn(what: str) -> Error:
    return Error(
        f"Cannot forget these rows: they hold more of {what} than the model has learned. "
        "Give forget only rows that were fitted or added. The model is unchanged."
    )


def _check_forgotten(sql: Estimator[Part], segments: pd.Index | None) -> None:
    coding = sql.coding
    faults = sql.rows(_FORGET, "overdrawn").astype({"feature": float, "level": float}).fillna(-1)
    for fault in faults.sort_values(["priority", "segment", "feature", "level", "class"]).head(1).to_dict("records"):
        name = coding.names[int(fault["feature"])]
        what = f"the class {quoted(coding.classes[fault['class']])}"
        if name is not None:
            value = quoted(coding.levels[name][int(fault["level"])]) if fault["level"] >= 0 else fault["cause"]
            what = f"{value} in the column {quoted(name)} for {what}"
        raise _overdrawn(what if segments is None else f"{what} in the segment {quoted(segments[fault['segment']])}")
    if vague := sorted(set(sql.rows(_FORGET, "imprecise")["feature"])):
        warn(
            f"Subtraction has lost precision in the variance of {listed(coding.names[place] for place in vague)}"
            f"{'' if segments is None else ' within a segment'}: the forgotten values were far more spread out than "
            "the rest. Fit the model again for exact values."
        )


def _pour_histograms(sql: Estimator[Statistics], parts: Sequence[Statistics], segments: Sequence[Statistics]) -> None:
    bins = [
        (number, sql.coding.places[key.feature], float(low), size)
        for number, part in enumerate(parts)
        for key, grid in part.grids.items()
        if key.statistic == "histogram"
        for low, size in zip(grid.levels.tolist(), grid.values.tolist(), strict=True)
    ]
    if not bins:
        return
    sql.give(part_histograms=dict(zip(("part", "feature", "low", "n"), zip(*bins, strict=True), strict=True)))
    poured = sql.rows(["estimate/histograms"], "histograms")
    lows, sizes = poured["low"].to_numpy(), poured["n"].to_numpy()
    for own in poured.groupby(["segment", "feature"]).indices.values():
        segment, feature = poured["segment"][own[0]], poured["feature"][own[0]]
        segments[segment].grids[Key("histogram", sql.coding.names[feature])] = histograms.histogram(
            lows[own], sizes[own]
        )
