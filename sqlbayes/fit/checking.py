"""Checking a spec against the rows' classes, and its options against what reads them."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from sqlbayes.count import embedded
from sqlbayes.count.counting import Census, how_to_cut
from sqlbayes.errors import Error, listed, quoted, warn
from sqlbayes.fit import specifying
from sqlbayes.model import registry
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.options import Options
from sqlbayes.model.spec import MAX_TERMS, Fitted, Kind, Spec
from sqlbayes.model.statistics import Key
from sqlbayes.query.values import NUMBER, Classes
from sqlbayes.score import families
from sqlbayes.score.families.naive_bayes import lookalikes

_MAX_PLAIN_CLASSES = 20


def with_classes(spec: Spec, rows: Labelled, census: Census) -> Spec:
    """The spec with its options checked against the classes, and naming them by their texts."""
    classes, options = Classes(census.classes, spec.label_type), spec.options
    if not classes.texts:
        raise specifying.no_rows(rows)
    census.warn_of_unlabelled(spec.target)
    check_size(spec, classes)
    if _is_measurement(classes, census):
        warn(f"The target {quoted(spec.target)} has {len(classes):,} numbers as its classes. {how_to_cut(spec.target)}")
    elif census.size >= 100 and len(classes) > census.size / 2:
        warn(
            f"Most rows have a class of their own. Is the target {quoted(spec.target)} a measurement or an identifier?"
        )
    if alike := lookalikes(pd.Index(classes.texts, dtype=object)):
        warn(f"The target {quoted(spec.target)} has classes that differ only by case or spaces: {listed(alike, 4)}.")
    if options.positive is not None:
        options = replace(options, positive=classes.texts[classes.position(options.positive, "positive")])
        if len(classes) > 2:
            raise Error(f"positive applies to two classes, but there are {len(classes)}. Leave it out.")
    if isinstance(options.priors, Mapping):
        priors = {classes.texts[classes.position(name, "priors")]: p for name, p in options.priors.items()}
        if missing := [text for text in classes.texts if text not in priors]:
            raise Error(f"priors has no probability for the class {listed(missing)}. Give one for every class.")
        options = replace(options, priors=priors)
    return replace(spec, options=options)


def _is_measurement(classes: Classes, census: Census) -> bool:
    """Whether the classes are many numbers, of which some have fractions or a tenth are in one or two rows."""
    if len(classes) <= _MAX_PLAIN_CLASSES or not all(re.match(NUMBER, text) for text in classes.texts):
        return False
    rare = census.class_rows <= 2 * census.class_rows.sum() / census.size
    return any(float(text) % 1 for text in classes.texts) or bool(rare.mean() >= 0.1)


def check_size(spec: Spec, classes: Classes) -> None:
    if len(classes) < 2:
        only = f"only the class {listed(classes.texts)}" if classes.texts else "no class"
        raise Error(f"The target {quoted(spec.target)} would have {only}, and a model needs rows of at least two.")
    pairs = len(spec.block) * (len(spec.block) - 1) // 2 if spec.kind.name == "qda" else 0
    if (terms := (len(spec.features) + pairs) * len(classes)) > MAX_TERMS:
        raise Error(
            f"Scoring {len(spec.features):,} columns for {len(classes):,} classes would take {terms:,} terms, and a "
            f"query holds at most {MAX_TERMS:,}. Use fewer columns or classes."
        )


def unread_by(kind: Kind, options: Options) -> list[str]:
    """The given options that only other kinds read."""
    claimed = {name for other in registry.KINDS for name in families.kind(other).options}
    return [name for name in options.given if name in claimed and name not in kind.options]


def warn_of_idle_options(spec: Spec, options: Options) -> None:
    """Name each given option that has no effect on this model."""
    by_kind = unread_by(spec.kind, options)
    for name in by_kind:
        readers = ", ".join(kind for kind in registry.KINDS if name in families.kind(kind).options)
        warn(f"The option {name} has no effect on a {spec.kind.name} model. It is for {readers}; leave it out.")
    used = {feature.type for feature in spec.features}
    for name in options.given:
        types = [own for own in map(families.column_type, registry.COLUMN_TYPES) if name in own.options]
        if types and used.isdisjoint(types) and name not in by_kind:
            warn(
                f"The option {name} has no effect, as it is for columns of the type {listed(t.name for t in types)}, "
                "and there is none. Give a column such a type with types, or leave the option out."
            )


def with_leaks(fitted: Fitted) -> Fitted:
    """The model with the columns that all but give the label away, of which the user is warned."""
    spec = fitted.spec
    counts, rows = fitted.counts.only("count", "bin_count", "mean", "scatter"), fitted.counts.vector(Key("count")).sum()
    # The rule clears a column with so many levels in any case, and would take long over it.
    crowded = [f.name for f in spec.features if f.is_level and len(fitted.levels(f)) > rows / 10]
    cells = counts.rows[~counts.rows["feature"].isin(crowded) & counts.rows["level2"].isna()]
    with embedded.over_models(spec, [replace(counts, rows=cells)]) as steps:
        steps.alias("counts", "every_count")
        steps.include("estimate/leaks")
        found = steps.rows("leaks").sort_values("feature")
    leaks = tuple(spec.features[number].name for number in found["feature"])
    if leaks:
        warn(
            f"Possible leak: {listed(leaks)} alone, or by being missing, all but gives {quoted(spec.target)} away. If "
            "such a column is filled in after the outcome is known, the model will fail on new rows: exclude it."
        )
    return replace(fitted, spec=replace(spec, leaks=leaks))
