"""The finest bins of a scorecard's numbers: even ones, cut again wherever the label plainly changes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sqlbayes.learn import design
from sqlbayes.learn.relations import LABEL, WEIGHT
from sqlbayes.learn.scorecard import cuts
from sqlbayes.learn.staging import Stager
from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s
from sqlbayes.query.profile import POSITION, ROWS, VALUE, unpivot
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.score.parameters import special_levels

_MIN_BINS, _MAX_BINS = 8, 64
_MAX_SLICES = 1_000
_MIN_REPEATS = 5
_MAX_VALUES, _MIN_SAMPLE = 300_000, 30_000
"""Ranking the values is the costly part, so the edges of a large table come from a sample."""


def with_edges(stager: Stager, spec: Spec, class_rows: Floats, size: int) -> list[Feature]:
    """The features, with edges for the numbers other than the `binned` ones, which have their own."""
    numbers = [feature for feature in spec.features if feature.type.reads is Reads.NUMBERS]
    if not numbers:
        return list(spec.features)
    share = max(_MAX_VALUES / len(numbers), _MIN_SAMPLE) / size
    values = [_ordinary(stager, spec, feature) for feature in numbers]
    drawn = design.is_drawn(stager.engine.dialect, class_rows, share) if share < 1 else None
    cells = unpivot(stager.engine.dialect, stager.source.named(), values, LABEL, WEIGHT, where=drawn)
    found = stager.engine.frame(_slices(stager, cells, float(class_rows.sum()))).astype(float)
    edges = {numbers[int(own["position"].iloc[0])].name: _edges(own) for _, own in found.groupby("position")}
    return [replace(feature, edges=edges.get(feature.name, feature.edges)) for feature in spec.features]


def _ordinary(stager: Stager, spec: Spec, feature: Feature) -> Sql:
    """The column's value, unless it is missing or special."""
    value = stager.reader.finite_number(stager.column(feature))
    specials = [stager.engine.dialect.number(special) for special in special_levels(spec, feature).values()]
    return s.case((s.negation(s.one_of(value, specials)), value)) if specials else value


def _bins_for(rows: float) -> int:
    return int(np.clip(3 * math.sqrt(rows), _MIN_BINS, _MAX_BINS))


def _slices(stager: Stager, cells: Sql, total: float) -> Query:
    """By thin quantile slice of each column, and class: the `rows`, and their `low` and `high` value.

    A value that is often repeated has a slice to itself.
    """
    dialect, count = stager.engine.dialect, s.integer(int(np.clip(total / 4, _bins_for(total), _MAX_SLICES)))
    key = [POSITION, VALUE, LABEL]
    counts = s.select(*key, s.named(s.total(WEIGHT), "rows"), source=cells, where=s.not_null(VALUE), group=key)
    windows = {
        "running": s.over(s.total(ROWS), partition=[POSITION], order=[VALUE]),
        "tied": s.over(s.total(ROWS), partition=[POSITION, VALUE]),
        "every": s.over(s.total(ROWS), partition=[POSITION]),
    }
    ranked = s.select(s.STAR, *map(s.named, windows.values(), windows), source=s.subquery(counts, "counts"))
    running, tied, every = map(s.column, windows)
    middle = s.subtract(running, s.divide(tied, s.integer(2)))
    often = dialect.greatest(dialect.number(_MIN_REPEATS), s.divide(every, s.integer(_MIN_REPEATS * _MAX_SLICES)))
    marks = {
        "slice": dialect.call("floor", s.divide(s.multiply(count, middle), every)),
        "repeated": s.flag(s.compare(tied, ">=", often)),
    }
    marked = s.select(*key, ROWS, *map(s.named, marks.values(), marks), source=s.subquery(ranked, "ranked"))
    part, repeated = map(s.column, marks)
    passed = s.over(s.total(repeated), partition=[POSITION], order=[VALUE])
    parted = s.select(s.STAR, s.named(passed, "passed"), source=s.subquery(marked, "marked"))
    figures = {"low": s.function("MIN", VALUE), "high": s.function("MAX", VALUE), "size": s.total(ROWS)}
    group = [POSITION, part, repeated, s.column("passed"), LABEL]
    return s.select(*group, *map(s.named, figures.values(), figures), source=s.subquery(parted, "parted"), group=group)


def _edges(found: pd.DataFrame) -> tuple[float, ...]:
    """The inner edges of one column's bins, from its `_slices`."""
    found = found.sort_values("low")
    low, reach = found["low"].to_numpy(), found["high"].cummax().to_numpy()
    # Where the classes of a slice do not overlap, it falls apart. So a clean threshold is found exactly.
    starts = np.flatnonzero(np.r_[True, low[1:] > reach[:-1]])
    by_class = pd.get_dummies(found["label"]).to_numpy(dtype=float) * found[["size"]].to_numpy()
    counts = np.add.reduceat(by_class, starts)
    spikes = cuts.spikes(counts, found["repeated"].to_numpy()[starts] > 0)
    plain = np.concatenate([cuts.decisive_cuts(counts), spikes, spikes + 1])

    slice_starts = np.flatnonzero(np.diff(found["slice"].to_numpy(), prepend=-1))
    sizes = np.add.reduceat(by_class.sum(axis=1), slice_starts)
    even = slice_starts[cuts.even_cuts(sizes, _bins_for(sizes.sum()))]
    chosen: Sequence[int] = np.union1d(starts[plain[(plain > 0) & (plain < len(starts))]], even).tolist()
    return tuple(_round_number(float(reach[i - 1]), float(low[i])) for i in chosen)


def _round_number(below: float, above: float) -> float:
    """An edge between two neighbouring values: zero, or the roundest number in the middle of the gap."""
    if below < 0 <= above:
        return 0.0
    middle, reach = below / 2 + above / 2, above / 4 - below / 4
    candidates = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((edge for edge in candidates if abs(edge - middle) <= reach and edge > below), above)
