"""Updating, forgetting and merging, which are arithmetic on counts."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from sqlbayes.count import combining, counting, estimation
from sqlbayes.count.counting import Census
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, listed, quoted, warn
from sqlbayes.fit import checking, specifying
from sqlbayes.io.sources import files_of, open_source, repeatable
from sqlbayes.learn import blend
from sqlbayes.model import statistics
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.options import FIT_OPTIONS
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Key, Statistics
from sqlbayes.model.words import has_unspaced_words
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.values import Classes, aliases, old_levels
from sqlbayes.score import matching
from sqlbayes.score.families.naive_bayes import lookalikes


def require_counted(fitted: Fitted, verb: str) -> None:
    if not fitted.spec.kind.adds_up:
        raise Error(
            f"Cannot {verb} a {fitted.spec.kind.name} model: its weights are fitted, and do not add up as counts "
            "do. Fit it again on all the rows."
        )


@dataclass(frozen=True)
class Batch:
    counts: Statistics
    """What some rows add to a model, by its features, types and edges."""
    files: frozenset[Path]
    learned: Statistics | None = None
    """The weights of a blend that these rows refined."""


def count_batch(engine: Engine, fitted: Fitted, source: object, *, is_added: bool = False) -> Batch:
    spec = fitted.spec
    opened = open_source(engine, source, matching.hints_for_model(spec))
    relation, files = repeatable(engine, opened), files_of(engine, opened)
    known = {relation.column(f.column, "model's column"): fitted.levels(f) for f in spec.inputs}
    known[relation.column(spec.target, "target")] = pd.Index(fitted.classes.texts)
    columns = (replace(c, old_levels=old_levels(known.get(c, ()), c.form)) for c in relation.columns)
    relation = replace(relation, columns=tuple(columns))
    rows = specifying.labelled(engine, relation, spec)
    census = Census.take(engine, spec, rows)
    census.warn_of_unlabelled(spec.target)
    respell = partial(_respelled, fitted, rows)
    counts = respell(counting.count(engine, spec, rows, census, statistics.FINE_HISTOGRAM_BINS)[0])
    if is_added and census.classes and fitted.parameters.numbers.get(Key("weight_rows"), math.inf) < blend.SETTLED_ROWS:
        (whole,) = combining.combine(spec, [fitted.counts, counts], [[1, 1]])
        return Batch(counts, files, blend.refined(engine, fitted, rows, census, whole, respell))
    return Batch(counts, files)


def updated(fitted: Fitted, batch: Batch, name: str | None, decay: float = 1.0) -> Fitted:
    new = [text for text in batch.counts.classes if text not in fitted.classes.texts]
    options = fitted.spec.options
    if new and (options.calibrate or options.prior_rule == "given"):
        fixed = "a calibration" if options.calibrate else "given priors"
        raise Error(f"These rows bring the new class {listed(new)}, which {fixed} cannot cover. Fit the model again.")
    spec = replace(fitted.spec, label_type=_wide_enough(fitted.classes, new), files=fitted.spec.files | batch.files)
    (counts,) = combining.combine(spec, [fitted.counts, batch.counts], [[decay, 1]])
    changed = recounted(replace(fitted, spec=spec, decay=fitted.decay * decay), counts, batch.learned)
    _warn_of_lookalikes(fitted, changed)
    return replace(changed, batches=fitted.batches | ({name} if name is not None else set()))


def _warn_of_lookalikes(before: Fitted, after: Fitted) -> None:
    for feature in before.spec.inputs:
        old, now = before.levels(feature), after.levels(feature)
        if feature.origin == "text" and len(now) > len(old) and len(alike := lookalikes(now)) > len(lookalikes(old)):
            warn(
                f"These rows bring levels of {quoted(feature.name)} that differ only by case or spaces, and are "
                f"counted apart: {listed(alike, 4)}. If they are one level, forget the rows and clean them."
            )


def announce_classes(before: Fitted, after: Fitted) -> None:
    if new := [text for text in after.classes.texts if text not in before.classes.texts]:
        warn(f"The model has a new class, {listed(new)}. Add its costs, and make the model's views again.")
    if gone := [text for text in before.classes.texts if text not in after.classes.texts]:
        warn(f"The class {listed(gone)} has no rows left, and is gone. Make the model's views again.")


def forgotten(fitted: Fitted, batch: Batch) -> Fitted:
    if fitted.decay < 1:
        raise Error(
            "Cannot forget rows of a model that was updated with decay, as it no longer knows how much each row "
            "weighs. Fit it again without them."
        )
    rows = batch.counts.vector(Key("count"))
    has_gaps = any((batch.counts.vector(Key("count", f.name)) < rows * (1 - 1e-9)).any() for f in fitted.spec.block)
    if has_gaps and Key("incomplete") in fitted.counts.numbers:
        raise Error(
            "Cannot forget rows with a missing number: an earlier release fitted this model, and did not count such "
            "rows. Fit it again without them."
        )
    return recounted(fitted, combining.forget(fitted.spec, fitted.counts, batch.counts))


def merged(models: Sequence[Fitted]) -> Fitted:
    if not models:
        raise Error("merge needs a list of models, and this one is empty.")
    spec = models[0].spec
    for fitted in models:
        require_counted(fitted, "merge")
        if fitted.spec.kind.is_blend:
            raise Error(
                "Cannot merge a blend, as each has its own bin edges and learned weights. Add the other rows to one of "
                "them with update, fit on all the rows, or fit each with kind='naive_bayes'."
            )
        if fitted.spec.options.calibrate:
            raise Error("Cannot merge a calibrated model, as calibrations do not add up. Fit without calibrate.")
        if difference := differs(spec, fitted.spec):
            raise Error(
                f"Cannot merge models that differ in {difference}. Fit them with the same options, types and bins."
            )
        spec = replace(spec, label_type=_wide_enough(Classes((), spec.label_type), fitted.classes.texts))
        spec = replace(spec, files=spec.files | fitted.spec.files)
    rules = {fitted.spec.word_rule for fitted in models}
    if len(rules) > 1 and any(map(has_unspaced_words, models)):
        raise Error(
            "Cannot merge models that differ in their rule for words: in scripts without spaces, an earlier release "
            "took a whole run of characters for a word, and this one takes each pair. Fit the older model again."
        )
    spec = replace(spec, word_rule=max(rules))
    names = [name for fitted in models for name in fitted.batches]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        warn(
            f"More than one of the models holds the batch {listed(twice)}. "
            "If those are the same rows, they count twice."
        )
    (counts,) = combining.combine(spec, [fitted.counts for fitted in models], [[1] * len(models)])
    (parameters,), decay = estimation.estimate(spec, [counts]), min(fitted.decay for fitted in models)
    return Fitted(
        replace(spec, source=None, race=(), leaks=()), counts, parameters, batches=frozenset(names), decay=decay
    )


def differs(one: Spec, other: Spec) -> str | None:
    """What keeps the counts of two specs from adding up, if anything."""
    if (one.target, one.label_origin) != (other.target, other.label_origin):
        targets = (f"{quoted(spec.target)} of {spec.label_origin}" for spec in (one, other))
        return f"their target ({', '.join(targets)})"
    for option in FIT_OPTIONS:
        if getattr(one.options, option.name) != getattr(other.options, option.name):
            return f"the option {option.name}"
    ours, theirs = ({feature.name: feature for feature in spec.inputs} for spec in (one, other))
    if lone := sorted(ours.keys() ^ theirs.keys()):
        return f"their features ({listed(lone)})"
    for name, feature in ours.items():
        if feature != theirs[name]:
            same_type = (feature.type, feature.origin) == (theirs[name].type, theirs[name].origin)
            return f"the {'bin edges' if same_type else 'type'} of {quoted(name)}"
    return None


def recounted(fitted: Fitted, counts: Statistics, learned: Statistics | None = None) -> Fitted:
    checking.check_size(fitted.spec, Classes(counts.classes, fitted.spec.label_type))
    rows = (learned or fitted.parameters).only(*estimation.LEARNED).rows
    kept = Statistics(counts.classes, rows[rows["class"].isna() | rows["class"].isin(counts.classes)])
    (parameters,) = estimation.estimate(fitted.spec, [counts], kept if len(rows) else estimation.UNCALIBRATED)
    return replace(fitted, counts=counts, parameters=parameters, version=fitted.version + 1)


def _wide_enough(classes: Classes, texts: Sequence[str]) -> str:
    """A type for the label that holds these classes too."""
    if classes.storage is Storage.INTEGER and all(text.lstrip("-").isdigit() for text in texts):
        bits = {"TINYINT": 7, "SMALLINT": 15, "INTEGER": 31, "BIGINT": 63}.get(classes.type, 0)
        needed = max((abs(int(text)).bit_length() for text in texts), default=0)
        return classes.type if needed <= bits else "BIGINT" if needed <= 63 and bits else "DECIMAL(38,0)"
    return "DOUBLE" if texts and classes.storage.is_number and classes.type != "FLOAT" else classes.type


def _respelled(fitted: Fitted, rows: Labelled, batch: Statistics) -> Statistics:
    """The batch's numbers and booleans under the texts that the model has for them, such as `Yes`."""

    def spellings(column: Column, known: Iterable[str]) -> dict[str, str]:
        return {} if column.storage.origin == "text" else aliases(list(known), column.storage.origin)

    spec, cells = fitted.spec, batch.rows.copy()
    for feature in spec.inputs:
        if feature.origin == "text" and (found := spellings(rows.read(feature), fitted.levels(feature))):
            name, is_own = (
                ("level2", cells["level2"].notna())
                if feature == spec.by
                else ("level", cells["feature"] == feature.name)
            )
            cells.loc[is_own, name] = cells.loc[is_own, name].replace(found)
    classes = spellings(rows.target, fitted.classes.texts) if spec.label_origin == "text" else {}
    cells["class"] = cells["class"].replace(classes) if classes else cells["class"]
    return replace(batch, classes=tuple(classes.get(text, text) for text in batch.classes), rows=cells)
