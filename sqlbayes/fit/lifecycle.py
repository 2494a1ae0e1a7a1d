"""Updating, forgetting and merging, which are arithmetic on counts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from sqlbayes.count import adding, combining, estimation
from sqlbayes.count.counting import Counter
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, listed, quoted, warn
from sqlbayes.fit import checking, specifying
from sqlbayes.io.sampling import repeatable
from sqlbayes.io.sources import open_source
from sqlbayes.learn import calibration
from sqlbayes.model import histograms
from sqlbayes.model.options import FIT_OPTIONS
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Key, Stack, Statistics
from sqlbayes.model.words import has_unspaced_words
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.query.values import Classes, aliases, old_levels
from sqlbayes.score import hints
from sqlbayes.score.families.categorical import lookalikes


def require_counted(fitted: Fitted, verb: str) -> None:
    if not fitted.spec.kind.adds_up:
        raise Error(
            f"Cannot {verb} a {fitted.spec.kind.name} model: its weights are fitted, and do not add up as counts "
            "do. Fit it again on all the rows."
        )


def count_batch(engine: Engine, fitted: Fitted, source: object) -> Statistics:
    """What some rows add to the model, by its features, types and edges."""
    spec = fitted.spec
    relation = repeatable(engine, open_source(engine, source, hints.for_model(spec)))
    known = {relation.column(f.column, "model's column"): fitted.levels(f) for f in spec.inputs}
    known[relation.column(spec.target, "target")] = pd.Index(fitted.classes.texts)
    columns = (replace(c, old_levels=old_levels(known.get(c, ()), c.form)) for c in relation.columns)
    relation = replace(relation, columns=tuple(columns))
    counter = Counter(engine, spec, specifying.labelled(engine, relation, spec))
    counter.warn_of_left_out()
    (batch,) = counter.count(histograms.FINE_BINS).values()
    _respell(batch, fitted, Reader(engine.dialect), relation)
    return batch


def updated(fitted: Fitted, batch: Statistics, name: str | None, decay: float = 1.0) -> Fitted:
    new = [text for text in batch.classes if text not in fitted.classes.texts]
    options = fitted.spec.options
    if new and (options.calibrate or options.prior_rule == "given"):
        fixed = "a calibration" if options.calibrate else "given priors"
        raise Error(f"These rows bring the new class {listed(new)}, which {fixed} cannot cover. Fit the model again.")
    spec = replace(fitted.spec, label_type=_wide_enough(fitted.classes, new))
    counts = adding.add(spec, fitted.counts, batch, decay)
    changed = recounted(replace(fitted, spec=spec, decay=fitted.decay * decay), counts)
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


def forgotten(fitted: Fitted, batch: Statistics) -> Fitted:
    if fitted.decay < 1:
        raise Error(
            "Cannot forget rows of a model that was updated with decay, as it no longer knows how much each row "
            "weighs. Fit it again without them."
        )
    return recounted(fitted, combining.combine(fitted.spec, [fitted.counts, batch], [[1, -1]])[0])


def merged(models: Sequence[Fitted]) -> Fitted:
    if not models:
        raise Error("merge needs a list of models, and this one is empty.")
    spec = models[0].spec
    for fitted in models:
        require_counted(fitted, "merge")
        if fitted.spec.options.calibrate:
            raise Error("Cannot merge a calibrated model, as calibrations do not add up. Fit without calibrate.")
        if difference := differs(spec, fitted.spec):
            raise Error(
                f"Cannot merge models that differ in {difference}. Fit them with the same options, types and bins."
            )
        spec = replace(spec, label_type=_wide_enough(Classes((), spec.label_type), fitted.classes.texts))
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
    return Fitted(replace(spec, source=None, race=()), counts, parameters, batches=frozenset(names), decay=decay)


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


def recounted(fitted: Fitted, counts: Statistics) -> Fitted:
    checking.check_size(fitted.spec, Classes(counts.classes, fitted.spec.label_type))
    (parameters,) = estimation.estimate(fitted.spec, [counts])
    if fitted.spec.options.calibrate:
        held = fitted.parameters.over(counts.classes)
        parameters = calibration.calibrated(
            parameters, held.numbers[Key("temperature")], held.vector(Key("calibration"))
        )
    return replace(fitted, counts=counts, parameters=parameters, version=fitted.version + 1)


def _wide_enough(classes: Classes, texts: Sequence[str]) -> str:
    """A type for the label that holds these classes too."""
    if classes.storage is Storage.INTEGER and all(text.lstrip("-").isdigit() for text in texts):
        bits = {"TINYINT": 7, "SMALLINT": 15, "INTEGER": 31, "BIGINT": 63}.get(classes.type, 0)
        needed = max((abs(int(text)).bit_length() for text in texts), default=0)
        return classes.type if needed <= bits else "BIGINT" if needed <= 63 and bits else "DECIMAL(38,0)"
    return "DOUBLE" if texts and classes.storage.is_number and classes.type != "FLOAT" else classes.type


def _respell(batch: Statistics, fitted: Fitted, reader: Reader, source: Relation) -> None:
    """Put the batch's numbers and booleans under the texts that the model has for them, such as `Yes`."""
    spec, stack = fitted.spec, batch.segments

    def spelled(texts: pd.Index, column: Column, known: Iterable[str]) -> pd.Index:
        origin = column.storage.origin
        if origin == "text" or not (spellings := aliases(list(known), origin)):
            return texts
        return pd.Index([spellings.get(text, text) for text in texts], dtype=object)

    holders: list[Statistics | Stack] = [batch, stack] if stack else [batch]
    for feature in spec.features:
        key = Key("count", feature.name)
        for grids in (own.grids for own in holders if feature.origin == "text" and key in own.grids):
            levels = spelled(grids[key].levels, feature.read(reader, source), fitted.levels(feature))
            grids[key] = replace(grids[key], levels=levels)
    if stack and spec.by and spec.by.origin == "text":
        names = spelled(stack.names, spec.by.read(reader, source), fitted.levels(spec.by))
        stack.grids = {key: replace(grid, levels2=names[stack.owners(grid)]) for key, grid in stack.grids.items()}
        stack.names = names
    if spec.label_origin == "text":
        classes = spelled(pd.Index(batch.classes, dtype=object), source.column(spec.target), fitted.classes.texts)
        for own in holders:
            own.classes = tuple(classes)
