"""The options that shape a card, checked against its columns and classes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from sqlbayes.errors import Error, listed, quoted, suggestion, warn
from sqlbayes.learn.staging import Block
from sqlbayes.model.checks import AUTO
from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.spec import Spec
from sqlbayes.query.values import Classes, level_text
from sqlbayes.score.shapes.pairs import DEFAULT_PAIRS

_Value = TypeVar("_Value")
_MAX_PAIRS = 500
"""Each is a column of the staged rows, of which PostgreSQL allows 1,600."""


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


def checked(spec: Spec, classes: tuple[str, ...]) -> Spec:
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


def of(spec: Spec, block: Block, classes: tuple[str, ...]) -> Limits:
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
