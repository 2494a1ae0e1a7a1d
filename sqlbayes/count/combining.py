"""Counts add up: weighted sums of what was counted in several sets of rows, by sql/steps/estimate/combine.sql."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sqlbayes.count import embedded, estimation
from sqlbayes.count.counting import too_many_segments
from sqlbayes.count.embedded import Embedded, part_key
from sqlbayes.errors import Error, listed, quoted, warn
from sqlbayes.model.spec import MAX_SEGMENTS, Spec
from sqlbayes.model.statistics import Key, Statistics


def combine(spec: Spec, parts: Sequence[Statistics], factors: ArrayLike) -> list[Statistics]:
    """Some sums of counts. `factors` has a row per sum, which says how often each part counts in it."""
    with _combined(spec, parts, factors) as steps:
        return _sums(steps, spec, len(np.asarray(factors)))


def forget(spec: Spec, held: Statistics, batch: Statistics) -> Statistics:
    """The held counts less the batch's, which is refused if it cannot have been among them."""
    with _combined(spec, [held, batch], [[1, -1]]) as steps:
        (left,) = _sums(steps, spec, 1)
        estimation.add_options(steps, spec)
        for file in ("priors", "variances", "forget"):
            steps.include(f"estimate/{file}")
        _refuse_overdrawn(spec, steps.rows("overdrawn"))
        _warn_of_imprecision(spec, steps.rows("imprecise"))
    # The rows that have no segment are a count too, though it is not stored.
    excess = left.by_segment(Key("count")).values.sum(axis=0) > left.vector(Key("count")) * (1 + 1e-6)
    if spec.by and excess.any():
        raise _overdrawn(
            f"missing values in {quoted(spec.by.column)} for the class {quoted(left.classes[excess.argmax()])}"
        )
    return left


@contextmanager
def _combined(spec: Spec, parts: Sequence[Statistics], factors: ArrayLike) -> Iterator[Embedded]:
    lines = [(part_key(i), part_key(j), float(factor)) for (i, j), factor in np.ndenumerate(factors) if factor]
    with embedded.over_models(spec, parts) as steps:
        steps.values("factors", {"total": "VARCHAR", "part": "VARCHAR", "factor": "DOUBLE"}, lines)
        for file in ("embedded/parts", "estimate/combine", "estimate/histograms", "embedded/histograms"):
            steps.include(file)
        yield steps


def _sums(steps: Embedded, spec: Spec, size: int) -> list[Statistics]:
    found = embedded.split(spec, steps.results(["counts", "histogram_counts"]), range(size))
    if spec.by and any(len(own.segments) > MAX_SEGMENTS for own in found):
        raise too_many_segments(spec.by)
    return found


def _overdrawn(what: str) -> Error:
    return Error(
        f"Cannot forget these rows: they hold more of {what} than the model has learned. "
        "Give forget only rows that were fitted or added. The model is unchanged."
    )


def _refuse_overdrawn(spec: Spec, faults: pd.DataFrame) -> None:
    ordered = faults.assign(is_segment=faults["segment"] != part_key(0))
    for fault in ordered.sort_values(["is_segment", "priority", "segment", "feature", "level", "class"])[:1].to_dict(
        "records"
    ):
        what = f"the class {quoted(fault['class'])}"
        if pd.notna(fault["feature"]):
            value = quoted(fault["level"]) if pd.notna(fault["level"]) else fault["cause"]
            what = f"{value} in the column {quoted(spec.features[int(fault['feature'])].name)} for {what}"
        segment = fault["segment"].partition("=")[2]
        raise _overdrawn(f"{what} in the segment {quoted(segment)}" if fault["is_segment"] else what)


def _warn_of_imprecision(spec: Spec, found: pd.DataFrame) -> None:
    # Only drift and the report read the variance of a blend's `number`.
    vague = [f.name for i, f in enumerate(spec.features) if i in set(found["feature"]) and not f.type.family.is_table]
    if vague:
        where = "" if part_key(0) in set(found["segment"]) else " within a segment"
        warn(
            f"Subtraction has lost precision in the variance of {listed(vague)}{where}: the forgotten values were far "
            "more spread out than the rest. Fit the model again for exact values."
        )
