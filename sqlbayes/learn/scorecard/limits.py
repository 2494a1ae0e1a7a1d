"""The options that shape a card, and merging a column's bins or levels where the label says until they are met."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sqlbayes.errors import Error, listed, quoted, suggestion, warn
from sqlbayes.learn.scorecard import cuts
from sqlbayes.learn.scorecard.columns import Tallied
from sqlbayes.learn.staging import Block
from sqlbayes.model.checks import AUTO
from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Floats
from sqlbayes.query.values import Classes, level_text
from sqlbayes.score.shapes.pairs import DEFAULT_PAIRS

_Value = TypeVar("_Value")
_MAX_PAIRS = 500
"""Each is a column of the staged rows, of which PostgreSQL allows 1,600."""

_MAX_LINES = 64
"""Of a column's levels, as finding the best runs takes time with their cube."""
_DIRECTION_RUNS = 6
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Limits:
    """Those of one column."""

    max_bins: int | None
    min_bin: float
    directions: tuple[int, ...]
    """The ways that the second class's score may go as the column rises: 1 up, −1 down, 0 anywhere."""
    special_levels: tuple[str, ...]

    @property
    def is_short(self) -> bool:
        return bool(self.max_bins or self.min_bin)


def checked_limits(spec: Spec, classes: tuple[str, ...]) -> Spec:
    """The spec, whose options now name the columns as the features do."""
    options = spec.options
    if options.monotone and len(classes) > 2:
        raise Error(f"monotone is for two classes, but {quoted(spec.target)} has {len(classes)}. Leave it out.")
    if isinstance(options.monotone, Mapping):
        directions = _by_feature(spec, options.monotone, "monotone")
        if unordered := [feature.name for feature in directions if not _has_order(feature)]:
            raise Error(
                f"monotone needs numbers or booleans, and {listed(unordered)} has no order. "
                "Leave it out of monotone, or code it as numbers and give it the type 'gaussian'."
            )
        options = replace(options, monotone={feature.name: way for feature, way in directions.items()})
    elif options.monotone and not any(map(_has_order, spec.features)):
        warn("The option monotone has no effect, as there is no column of numbers. Leave it out.")
    if options.special:
        specials = _by_feature(spec, options.special, "special")
        options = replace(options, special={f.name: _special_values(f, values) for f, values in specials.items()})
    if (options.max_bins or options.min_bin) and (texts := [f.name for f in spec.features if f.is_text]):
        warn(f"max_bins and min_bin do not limit {listed(texts)}, which has a line per word. Exclude it to be brief.")
    return replace(spec, options=options)


def limits_of(spec: Spec, block: Block, classes: tuple[str, ...]) -> Limits:
    options, feature = spec.options, block.feature
    way = options.monotone.get(feature.name) if isinstance(options.monotone, Mapping) else options.monotone
    up = 1 if spec.positive_among(Classes(classes, spec.label_type)) else -1
    directions = {"up": (up,), "down": (-up,), AUTO: (up, -up)}[way] if way and _has_order(feature) else (0,)
    levels = () if feature.is_number else tuple(map(str, (options.special or {}).get(feature.name, ())))
    if absent := [level for level in levels if level not in block.levels]:
        warn(f"special names {listed(absent)}, which no row has in {quoted(feature.name)}. Check its spelling.")
    return Limits(options.max_bins, options.min_bin or 0.0, directions, levels)


def max_pairs(spec: Spec) -> int:
    """A card that is to be short has no pairs, unless they are asked for."""
    options = spec.options
    default = 0 if options.max_bins or options.min_bin else DEFAULT_PAIRS
    return default if options.pairs is None else min(options.pairs, _MAX_PAIRS)


def _has_order(feature: Feature) -> bool:
    return feature.is_number or feature.type.reads is Reads.BOOLEANS


def _by_feature(spec: Spec, given: Mapping[str, _Value], option: str) -> dict[Feature, _Value]:
    known = {f.name.lower(): f for f in spec.features} | {f.name: f for f in spec.features}
    found: dict[Feature, _Value] = {}
    for name, value in given.items():
        feature = known.get(name) or known.get(name.lower())
        if feature is None:
            is_left_out = name.lower() in map(str.lower, spec.left_out)
            hint = "It was left out." if is_left_out else suggestion(name, [f.name for f in spec.features])
            raise Error(f"{option} names {quoted(name)}, which is not a feature of the model. {hint}")
        if feature in found:
            raise Error(f"{option} names the column {quoted(feature.name)} twice. Name it once.")
        found[feature] = value
    return found


def _special_values(feature: Feature, values: tuple[float | str, ...]) -> tuple[float | str, ...]:
    """Numbers for a column of numbers, and the texts of levels for one of levels."""
    if feature.is_text:
        raise Error(f"special is for numbers and levels, and {quoted(feature.name)} holds words. Leave it out.")
    if feature.is_level:
        return tuple(dict.fromkeys(str(level_text(value, feature.level_origin)) for value in values))
    if texts := [value for value in values if isinstance(value, str)]:
        raise Error(f"The special values of {quoted(feature.name)} must be numbers, not the text {listed(texts)}.")
    return values


def within(limits: Limits, column: Tallied) -> Tallied:
    """The column with its direction, and in as few bins as the limits ask."""
    least_rows = limits.min_bin * float(column.rows.sum()) * (1 - _ROUNDING)
    if column.feature.is_number:
        return _numbers(limits, column, least_rows)
    is_ordinary = ~column.block.levels.isin([*limits.special_levels, column.block.levels[-1]])
    if not _fits(column.rows[is_ordinary], limits, least_rows):
        return replace(column, bin_of_cell=_groups(column.counts, is_ordinary, limits, least_rows))
    if column.feature.type.reads is Reads.BOOLEANS and any(limits.directions) and is_ordinary.sum() == 2:
        return _directed(replace(column, ordered=2), limits)
    return column


def _fits(rows: Floats, limits: Limits, least_rows: float) -> bool:
    return len(rows) <= 1 or (len(rows) <= (limits.max_bins or len(rows)) and bool((rows >= least_rows).all()))


def _numbers(limits: Limits, column: Tallied, least_rows: float) -> Tallied:
    counts = column.counts[: column.ordered]
    if column.feature.is_binned and not _fits(counts.sum(axis=1), limits, least_rows):
        raise Error(
            f"The column {quoted(column.feature.name)} is binned, and its {len(counts)} bins do not keep to max_bins "
            "and min_bin. Give it fewer bins, or give it no bins and no type, so that the label chooses them."
        )
    if column.feature.is_binned or not limits.is_short:
        return _directed(column, limits)
    found = {way: cuts.best_runs(counts, limits.max_bins or len(counts), least_rows, way) for way in limits.directions}
    direction = min(found, key=lambda way: found[way][1])
    return replace(column.in_runs(found[direction][0]), direction=direction)


def _directed(column: Tallied, limits: Limits) -> Tallied:
    """The column with the allowed direction that suits its own counts."""
    if len(limits.directions) == 1:
        return replace(column, direction=limits.directions[0])
    counts = column.counts[: column.ordered]
    lines = np.add.reduceat(counts, np.r_[0, cuts.even_cuts(counts.sum(axis=1) + _ROUNDING, _MAX_LINES)])
    rows, last = lines.sum(axis=1), lines[:, -1]
    # If neither way shows a step, the sign of the trend decides.
    trend = (rows.cumsum() - rows / 2) @ (last * rows.sum() - rows * last.sum())
    direction = min(
        limits.directions, key=lambda way: (cuts.best_runs(lines, _DIRECTION_RUNS, 0, way)[1], -way * trend)
    )
    return replace(column, direction=direction)


def _groups(counts: Floats, is_ordinary: NDArray[np.bool_], limits: Limits, least_rows: float) -> NDArray[np.intp]:
    """Each level's group: a run of the levels in the order of their risk. The others stay alone."""
    own = counts[is_ordinary]
    _, line_of_level = np.unique(_risks(own).round(9), return_inverse=True)
    lines = np.zeros((line_of_level.max() + 1, own.shape[1]))
    np.add.at(lines, line_of_level, own)
    coarse = np.r_[0, cuts.even_cuts(lines.sum(axis=1), _MAX_LINES)]
    starts, _ = cuts.best_runs(np.add.reduceat(lines, coarse), limits.max_bins or len(coarse), least_rows, 0)
    groups = len(starts) + (~is_ordinary).cumsum() - 1
    groups[is_ordinary] = np.searchsorted(coarse[starts], line_of_level, side="right") - 1
    return np.asarray(groups)


def _risks(counts: Floats) -> Floats:
    """A number per level that orders them by their classes. Those too rare to be told from the average get 0.

    Else the groups of a column of noise would remember the labels.
    """
    counts = counts[:, counts.any(axis=0)]
    rows, shares = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    gaps = (counts / rows - shares) / np.sqrt(shares)
    freedom = (len(rows) - 1) * (len(shares) - 1)
    excess = float((rows * gaps**2).sum()) - freedom - np.sqrt(2 * freedom)  # Of χ², over a lucky column's.
    if excess <= 0:
        return np.zeros(len(rows))
    prior_rows = (len(shares) - 1) * (rows.sum() - (rows**2).sum() / rows.sum()) / excess
    trust = rows / (rows + prior_rows)
    shrunk = np.where(trust >= 1 / 3, trust * gaps, 0)
    axis = np.linalg.eigh((rows * shrunk).T @ shrunk)[1][:, -1]
    return np.asarray(shrunk @ axis * np.sign(axis[np.abs(axis).round(9).argmax()]))
