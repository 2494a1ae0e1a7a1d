"""The rows of a model's table that say what was asked for: a spec as rows, and back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sqlbayes.model import registry
from sqlbayes.model.features import Feature, Scale
from sqlbayes.model.options import FIT_OPTIONS, Options
from sqlbayes.model.spec import Entrant, Fitted, Spec
from sqlbayes.model.words import has_unspaced_words
from sqlbayes.query.relation import storage_of
from sqlbayes.query.values import level_text
from sqlbayes.score import families

Row = dict[str, Any]
"""Some columns of a row. Where they are arrays, of as many rows."""
Heading = Mapping[str, list[Row]]
"""Rows by their statistic."""

STATISTICS = (
    *("kind", "target", "type", "transform", "storage", "edge"),
    *("option", "given_prior", "given_word", "monotone", "special", "source", "left_out", "race"),
    *("row_weight", "leak", *Scale._fields),
)

# Format 1 is closed: a model that has anything else is of format 2.
_FORMAT_1_KINDS = {"naive_bayes", "lda", "qda", "logistic", "scorecard"}
_FORMAT_1_TYPES = {"categorical", "bernoulli", "gaussian", "poisson", "binned", "multinomial", "text", "word_presence"}
_FORMAT_1_OPTIONS = {
    *("smoothing", "unbiased", "shrinkage", "bins", "vocabulary", "l2", "pairs", "priors", "weight", "positive")
}
_SHOWN_BY_OTHER_ROWS = {"kind", "features", "exclude", "types", "calibrate"}
_NUMBERS: dict[str, type] = {
    "switch": bool,
    **dict.fromkeys(("whole number", "bins", "vocabulary", "phrase length", "bin count"), int),
    **dict.fromkeys(("number", "share", "bin share", "values"), float),
}


def format_of(fitted: Fitted) -> int:
    """The oldest format that can hold the model."""
    spec = fitted.spec
    is_old = (
        fitted.decay == 1
        and spec.entity is None
        and not (spec.word_rule > 1 and has_unspaced_words(fitted))
        and spec.kind.name in _FORMAT_1_KINDS
        and {feature.type.name for feature in spec.features} <= _FORMAT_1_TYPES
        and set(spec.options.given) <= _FORMAT_1_OPTIONS | _SHOWN_BY_OTHER_ROWS
    )
    return 1 if is_old else 2


def unknown_names(heading: Heading) -> list[str]:
    """The kind, types and options of a stored model that this release does not have."""
    options = {option.name for option in FIT_OPTIONS} | {"decay", "word_rule"}
    return [
        *(row["text"] for row in heading["kind"] if row["text"] not in registry.KINDS),
        *(row["text"] for row in heading["type"] if row["text"] not in registry.COLUMN_TYPES),
        *(row["level"] for row in heading["option"] if row["level"] not in options),
    ]


def rows(spec: Spec) -> Iterator[Row]:
    yield {"statistic": "kind", "text": spec.kind.name}
    yield {"statistic": "target", "feature": spec.target, "text": spec.label_type}
    for position, feature in enumerate(spec.features, 1):
        own = {"feature": feature.name}
        yield {"statistic": "type", **own, "value": position, "text": feature.type.name}
        if feature.transform:
            yield {"statistic": "transform", **own, "feature2": feature.column, "text": feature.transform.name}
        if feature.origin:
            yield {"statistic": "storage", **own, "text": feature.origin}
        for number, edge in enumerate(feature.edges, 1):
            yield {"statistic": "edge", **own, "level": str(number), "value": edge}
        if feature.scale:
            yield from ({"statistic": name, **own, "value": value} for name, value in feature.scale._asdict().items())
    if spec.by:
        yield {"statistic": "storage", "feature": spec.by.column, "text": spec.by.origin}
    yield from _option_rows(replace(spec.options, bins=spec.options.bin_count, entity=spec.entity))
    if spec.row_weight != 1:
        yield {"statistic": "row_weight", "value": spec.row_weight}
    yield from ({"statistic": "leak", "feature": name} for name in spec.leaks)
    if spec.word_rule > 1 and any(feature.is_phrased for feature in spec.features):
        yield {"statistic": "option", "level": "word_rule", "value": spec.word_rule}
    if spec.source is not None:
        yield {"statistic": "source", "text": spec.source}
    yield from ({"statistic": "left_out", "feature": name, "text": why} for name, why in spec.left_out.items())
    for place, (name, log_loss, note) in enumerate(spec.race, 1):
        yield {"statistic": "race", "level": name, "feature2": str(place), "value": log_loss, "text": note or None}


def _option_rows(options: Options) -> Iterator[Row]:
    if options.words:
        yield {"statistic": "given_word", "level": np.array(options.words, dtype=object), "value": 1}
        options = replace(options, vocabulary=Options.vocabulary)
    if isinstance(options.priors, Mapping):
        yield from ({"statistic": "given_prior", "class": text, "value": p} for text, p in options.priors.items())
    shown: dict[str, Any] = {"priors": options.prior_rule}
    if isinstance(options.monotone, Mapping):
        yield from ({"statistic": "monotone", "feature": name, "text": way} for name, way in options.monotone.items())
        shown["monotone"] = "given"
    for name, values in (options.special or {}).items():
        for own in values:
            content = {"text": own} if isinstance(own, str) else {"value": own}
            yield {"statistic": "special", "feature": name, "level": level_text(own), **content}
        shown["special"] = 1
    for option in FIT_OPTIONS:
        value = shown.get(option.name, getattr(options, option.name))
        is_stored = option.name in _FORMAT_1_OPTIONS or value != option.default
        if is_stored and value is not None and option.name not in _SHOWN_BY_OTHER_ROWS:
            content = {"value": float(value)} if option.takes in _NUMBERS else {"text": value}
            yield {"statistic": "option", "level": option.name, **content}


def spec(heading: Heading, *, calibrated: bool) -> Spec:
    """It raises a `LookupError`, `TypeError` or `ValueError` if the rows do not make one."""
    (target,), (kind,) = heading["target"], heading["kind"]
    if not storage_of(target["text"]):  # The label's type is written into queries as it stands.
        raise ValueError("unknown type of label")
    options = replace(_options(heading), kind=kind["text"], calibrate=calibrated)
    origins = {row["feature"]: row["text"] for row in heading["storage"]}
    by = options.by
    race = sorted(heading["race"], key=lambda row: int(row["feature2"]))
    return Spec(
        target["feature"],
        target["text"],
        tuple(_features(heading, origins)),
        families.kind(kind["text"]),
        replace(options, entity=None, bins=None if options.bins == Options(options.kind).bin_count else options.bins),
        next((row["text"] for row in heading["source"]), None),
        {row["feature"]: row["text"] for row in heading["left_out"]},
        by=None if by is None else Feature(by, families.column_type("categorical"), origin=origins[by]),
        race=tuple(Entrant(row["level"], row["value"], row["text"] or "") for row in race),
        word_rule=int(option_value(heading, "word_rule", 1)),
        row_weight=next((row["value"] for row in heading["row_weight"]), 1.0),
        entity=options.entity if isinstance(options.entity, str) else None,
        leaks=tuple(sorted(row["feature"] for row in heading["leak"])),
    )


def option_value(heading: Heading, name: str, default: float) -> float:
    return next((float(row["value"]) for row in heading["option"] if row["level"] == name), default)


def in_order(found: list[Row]) -> list[Row]:
    return sorted(found, key=lambda row: row["value"])


def _features(heading: Heading, origins: Mapping[str, str]) -> Iterator[Feature]:
    transforms = {row["feature"]: (row["feature2"], row["text"]) for row in heading["transform"]}
    edges = defaultdict(list)
    for row in in_order(heading["edge"]):
        edges[row["feature"]].append(row["value"])
    scales = {(row["feature"], name): row["value"] for name in Scale._fields for row in heading[name]}
    for row in in_order(heading["type"]):
        name, column_type = row["feature"], families.column_type(row["text"])
        column, how = transforms.get(name, (name, None))
        transform = {own.name: own for own in column_type.transforms}[how] if how else None
        scale = Scale(*(scales[name, part] for part in Scale._fields)) if (name, "centre") in scales else None
        yield Feature(column, column_type, transform, origins.get(name), tuple(edges[name]), scale)


def _options(heading: Heading) -> Options:
    stored = {row["level"]: row for row in heading["option"]}
    given: dict[str, Any] = {
        option.name: _NUMBERS[option.takes](row["value"]) if option.takes in _NUMBERS else row["text"]
        for option in FIT_OPTIONS
        if (row := stored.get(option.name))
    }
    priors = {row["class"]: row["value"] for row in heading["given_prior"]}
    given["priors"] = {"learned": None, "uniform": "uniform", "given": priors}[given["priors"]]
    if words := sorted(row["level"] for row in heading["given_word"]):
        given["vocabulary"] = tuple(words)
    if given.get("monotone") == "given":
        given["monotone"] = {row["feature"]: row["text"] for row in heading["monotone"]}
    if "special" in given:
        given["special"] = {}
        for row in sorted(heading["special"], key=lambda row: (row["value"] or 0, row["level"])):
            value = row["value"] if row["text"] is None else row["text"]
            given["special"][row["feature"]] = (*given["special"].get(row["feature"], ()), value)
    return Options(**given)
