"""From counts to parameters: which files of sql/steps a model needs, and what they are given.

Their READMEs describe the steps. `fit` runs them on the embedded DuckDB, and `export_fit` writes them out.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from sqlbayes.count import embedded
from sqlbayes.count.embedded import Embedded
from sqlbayes.errors import Error, listed, quoted
from sqlbayes.model.matrices import inverses, residuals
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Floats, Key, Statistics
from sqlbayes.query.steps import Steps
from sqlbayes.score import families
from sqlbayes.score.families.base import Family
from sqlbayes.score.families.blend import TABLE, term_weights

Inverter = Callable[[str], None]
"""Adds the steps `pivots` and `inverses` for the matrices of the step that it is given."""

LEARNED: tuple[str, ...] = ("temperature", "calibration", "term_weight", "bias", "weight_rows")
"""The parameters of a counted kind that do not follow from its counts, and so outlast a change of those."""

UNCALIBRATED = Statistics.of((), {Key("temperature"): 1.0})

_TEXT, _WHOLE, _DOUBLE = "VARCHAR", "BIGINT", "DOUBLE"
_MIN_BLEND_SMOOTHING = 0.001


def estimate(spec: Spec, models: Sequence[Statistics], learned: Statistics = UNCALIBRATED) -> list[Statistics]:
    """The parameters of a counted kind for each of some counts, with those of its segments."""
    with embedded.over_models(spec, models) as steps:
        results = steps.results(add_estimation(steps, spec, learned, partial(invert, steps)))
    return [_regular(own).plus(learned) for own in embedded.split(spec, results, range(len(models)))]


def add_estimation(steps: Steps, spec: Spec, learned: Statistics, invert: Inverter | None) -> list[str]:
    """Add the steps after `every_count`, and return the names of those that hold parameters.

    Without a way to `invert` them, a blend's blocks are left out.
    """
    _add_priors(steps, spec)
    biases = learned.vectors.get(Key("bias"), learned.vectors.get(Key("calibration")))
    found = ["prior_parameters"]
    if biases is not None:
        lines = [(k, learned.numbers[Key("temperature")], b) for k, b in zip(learned.classes, biases, strict=True)]
        steps.values("biases", {"class": _TEXT, "temperature": _DOUBLE, "bias": _DOUBLE}, lines, "what was learned")
        steps.include("estimate/intercepts")
        found = ["intercept_parameters"]
    if spec.kind.is_blend:
        return found + _add_blend(steps, spec, learned, invert)
    if spec.block and invert:
        steps.include("estimate/variances", once=["variances"])
        steps.include("estimate/correlations")
        invert("correlations")
    return found + _add_families(steps, families.counting(spec)) + ["singular"] * bool(spec.block)


def add_options(steps: Steps, spec: Spec) -> None:
    options, smoothing = spec.options, float(spec.options.smoothing)
    settings = {
        ("kind", _TEXT): spec.kind.name,
        ("smoothing", _DOUBLE): max(smoothing, _MIN_BLEND_SMOOTHING) * spec.row_weight
        if spec.kind.is_blend
        else smoothing,
        ("unbiased", _WHOLE): int(options.unbiased),
        ("shrinkage", _DOUBLE): float(options.shrinkage),
        ("vocabulary", _WHOLE): 0 if options.words else options.vocabulary,
        ("priors", _TEXT): options.prior_rule,
        ("row_weight", _DOUBLE): spec.row_weight,
    }
    steps.values("options", dict(settings.keys()), [list(settings.values())], "the options of the fit")
    given = [(k, float(p)) for k, p in options.priors.items()] if isinstance(options.priors, Mapping) else []
    steps.values("given_priors", {"class": _TEXT, "prior": _DOUBLE}, given, "the priors, if they were given")


def _add_priors(steps: Steps, spec: Spec) -> None:
    """Add what the files are given, and the steps up to `prior_parameters`."""
    add_options(steps, spec)
    numbers = spec.numbering
    levels = [
        (numbers[feature.name], level)
        for family in families.counting(spec)
        for feature in family.features
        for level in family.given_levels(feature)
    ]
    steps.values("given_levels", {"feature": _WHOLE, "level": _TEXT}, levels, "what exists even if no row has it")
    if spec.by:
        steps.include("count/segments", once=["fittable_counts"])
    counts = "fittable_counts" if spec.by else "every_count"
    if spec.kind.is_blend:
        steps.alias("unpadded_counts", counts)
        steps.include("blend/classes", once=["counts"])
    else:
        steps.alias("counts", counts)
    steps.include("estimate/priors")


def _add_families(steps: Steps, counted: Sequence[Family]) -> list[str]:
    files = list(dict.fromkeys(name for family in counted for name in family.estimates))
    if "gaussian" in files and not steps.has("pivots"):
        types = {"segment": _TEXT, "owner": _TEXT, "feature": _WHOLE, "residual": _DOUBLE}
        steps.values("pivots", types, [], "there is no matrix to invert")
    for name in files:
        if name != "variances" or not steps.has(name):  # A block has added that one already.
            steps.include(f"estimate/{name}", once=["variances"])
    return [step for name in files if steps.has(step := f"{name}_parameters")]


def _add_blend(steps: Steps, spec: Spec, learned: Statistics, invert: Inverter | None) -> list[str]:
    numbers, found = spec.numbering, []
    weights = [(numbers.get(name or ""), term, weight) for (name, term), weight in term_weights(learned).items()]
    types = {"feature": _WHOLE, "term": _TEXT, "weight": _DOUBLE}
    steps.values("term_weights", types, weights, "how far each term is trusted, as it was learned")
    if any(term == TABLE for _, term, _ in weights):
        steps.include("blend/tables")
        found.append("table_parameters")
    if invert and any(feature is None and weight for feature, _, weight in weights):
        members = [[numbers[feature.name]] for feature in spec.standardised]
        steps.values("block_features", {"feature": _WHOLE}, members, "the numbers that are modelled together")
        steps.include("blend/covariances", once=["block_means"])
        invert("block_covariances")
        steps.include("blend/blocks")
        found.append("block_parameters")
    if own := _add_families(steps, [family for family in families.counting(spec) if not family.is_table]):
        steps.union("own_parameters", own, embedded.CELL_TYPES, "the terms that are those of naive Bayes")
        steps.include("blend/weighted")
        found.append("weighted_parameters")
    return found


def invert(steps: Embedded, matrices: str) -> None:
    """numpy takes milliseconds over a matrix that takes SQL seconds."""
    key = {"segment": _TEXT, "owner": _TEXT, "feature": _WHOLE, "feature2": _WHOLE}
    entries = steps.rows(matrices).sort_values(list(key))
    size = max(entries["feature"].nunique(), 1)
    given = entries["value"].to_numpy().reshape(-1, size, size)
    left = residuals(given)
    steps.frame("inverses", entries.assign(value=inverses(given, left > 0).ravel()), key | {"value": _DOUBLE})
    del key["feature2"]
    steps.frame("pivots", entries[::size].assign(residual=left.ravel()), key | {"residual": _DOUBLE})


def _regular(found: Statistics) -> Statistics:
    """A segment with a singular covariance is left to the model of all rows, for which that is an error."""
    singular = found.only("singular")
    if marks := {key.feature: classes for key, classes in singular.vectors.items()}:
        k = min(int(classes.argmax()) for classes in marks.values())
        raise Error(
            f"The covariance of the class {quoted(found.classes[k])} is singular: within it, "
            f"{listed(sorted(str(name) for name, classes in marks.items() if classes[k]), 5)} is constant or "
            "determined by other columns. Set shrinkage=0.1 or more, leave such columns out, or use kind='lda'."
        )
    return replace(found, rows=found.rows[~found.rows["level2"].isin(singular.segments)])


def priors(spec: Spec, classes: tuple[str, ...], class_rows: Floats) -> Floats:
    with embedded.over_models(spec, [Statistics.of(classes, {Key("count"): class_rows})]) as steps:
        _add_priors(steps, spec)
        return Statistics(classes, steps.results(["prior_parameters"])).vector(Key("prior"))


def vocabularies(spec: Spec, counts: Statistics) -> dict[str, pd.Index]:
    """The words in use of each text feature, in order."""
    texts = {number: feature.name for number, feature in enumerate(spec.features) if feature.is_text}
    if not texts:
        return {}
    with embedded.over_models(spec, [counts]) as steps:
        _add_priors(steps, spec)
        steps.include("estimate/vocabulary")
        words = steps.rows("known_words").sort_values("level")
    return {name: pd.Index(words["level"][words["feature"] == number], dtype=object) for number, name in texts.items()}
