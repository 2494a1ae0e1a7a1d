"""Cross-validation, and the comparison of kinds that is built on it."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from sqlbayes.count import estimation, segmenting
from sqlbayes.count import folds as out_of_fold
from sqlbayes.count.counting import MAX_FOLDS, Counter
from sqlbayes.engines import Engine
from sqlbayes.errors import DataWarning, Error, warn
from sqlbayes.fit import checking, folding, periods, racing, specifying
from sqlbayes.fit.calibrating import calibrated
from sqlbayes.io.sampling import repeatable
from sqlbayes.io.sources import open_source
from sqlbayes.judge import judging
from sqlbayes.judge.judging import Judgement, Scored
from sqlbayes.model import checks, registry
from sqlbayes.model.options import Options
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Key, Statistics
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.values import Classes
from sqlbayes.score import families, hints, points, predict
from sqlbayes.score import posterior as score
from sqlbayes.score.decide.pricing import Pricing
from sqlbayes.score.predict import Wanted
from sqlbayes.score.scorer import Compiled, Plan, Use


def cross_validate(
    engine: Engine,
    source: object,
    target: str,
    options: Options,
    folds: int | str,
    seed: int,
    pricing: Pricing,
    *,
    forward: bool = False,
) -> tuple[Judgement, Plan]:
    """The judgement of the pooled out-of-fold predictions, and a plan that gives those."""
    if (forward := checks.switch(forward, "forward")) and not isinstance(folds, str):
        raise Error("forward needs folds to name a column of periods, as in folds='month'.")
    given = open_source(engine, source, hints.for_fitting(target, options))
    relation, row = _numbered(engine, given)
    unused = [given.column(folds, "column of folds") if isinstance(folds, str) else None, row]
    options = replace(options, exclude=(*(options.exclude or ()), *(column.name for column in unused if column)))
    if is_raced := options.kind == checks.AUTO:
        options = racing.stand_in(engine, relation, target, options)
    segmenting.check_options(options)
    spec = specifying.specify(engine, relation, target, options)
    checking.warn_of_idle_options(spec, options)
    rows = specifying.labelled(engine, relation, spec)
    if isinstance(folds, str):
        rows = replace(rows, fold=periods.fold_numbers(engine, rows, relation.column(folds), forward=forward))
        if seed:
            warn("The option seed has no effect, as a column gives the folds. Leave it out.")
    else:
        number = checks.whole(folds, "folds", 2)
        if number > MAX_FOLDS:
            raise Error(f"There can be at most {MAX_FOLDS} folds, not {number:,}.")
        rows = folding.assign_folds(engine, spec, rows, number, checks.whole(seed, "seed", 0), keep=relation.columns)
    counter = Counter(engine, spec, rows)
    spec = checking.with_classes(spec, rows, counter)
    if is_raced:
        parts = {fold: folding.outside(rows, fold, forward=forward).source for fold in counter.folds[forward:]}
        models = racing.fit_winners(engine, spec, parts, options)
    elif forward:
        uncut = _uncut(spec, {relation.column(name).name for name in options.edges})
        models = folding.fit_forward(engine, spec, rows, counter, uncut)
    else:
        models = folding.fit_folds(engine, spec, rows, counter)
    if options.calibrate and not is_raced:
        for fold, own in models.items():
            cut = (
                spec if not forward else specifying.with_edges(engine, folding.outside(rows, fold, forward=True), uncut)
            )
            models[fold] = calibrated(engine, cut, folding.outside(rows, fold, forward=forward), own)
    classes = Classes(counter.classes, spec.label_type)
    priors = estimation.priors(spec, Statistics(classes.texts, vectors={Key("count"): counter.class_rows}))
    positive = spec.positive_among(classes)
    costs = pricing.read(engine, classes, given)

    def scored(use: Use) -> Scored:
        pipeline = Pipeline(
            engine.dialect, rows.source, reads=costs.table.relation.reads if costs and costs.table else ()
        )
        scores = out_of_fold.out_of_fold(
            pipeline, rows.fold or s.NULL, models, classes, engine.hold_frame if use is Use.RUN else None
        )
        posterior = score.posterior(pipeline, classes, scores, s.integer(positive))
        return Scored(pipeline, posterior, classes, positive, priors, points.has_points(spec, classes))

    def compile_for(use: Use) -> Compiled:
        done = scored(use)
        kept = predict.unclashing(
            engine.dialect, classes, Wanted(tuple(c for c in rows.source.columns if c != row), costs)
        )
        query = predict.finish(done.pipeline, classes, done.posterior, kept, row.sql if row else None)
        return Compiled(query, done.pipeline.leases)

    plan = Plan(compile_for, replace(rows.source, index=given.index, paths=given.paths), costs)
    return judging.judge(engine, scored(Use.RUN), rows, costs), plan


def _numbered(engine: Engine, relation: Relation) -> tuple[Relation, Column | None]:
    """The relation, fit for several scans, and a column that keeps its order if it has one."""
    if not relation.ordered:
        return repeatable(engine, relation), None
    row = Column.typed(relation.fresh_name("_row"), "BIGINT")
    query = s.select(s.STAR, s.named(engine.dialect.call("row_number"), row.name), source=relation.named())
    return engine.hold(relation.derived(query, [*relation.columns, row])), row


def _uncut(spec: Spec, given: Collection[str]) -> Spec:
    """The spec without its quantile edges. `given` are the columns whose edges the user gave."""
    return replace(spec, features=tuple(f if f.column in given else replace(f, edges=()) for f in spec.features))


def compare(
    engine: Engine,
    source: object,
    target: str,
    kinds: Sequence[str] | None,
    given: Mapping[str, Any],
    folds: int | str,
    seed: int,
    pricing: Pricing,
    *,
    forward: bool = False,
) -> pd.DataFrame:
    if "kind" in given:
        raise Error("compare tries several kinds. Name them with kinds, not kind.")
    chosen = registry.KINDS if kinds is None else dict.fromkeys(map(checks.kind, checks.names(kinds, "kinds")))
    options = Options.checked(given)
    unread = {
        kind: set(() if kind == checks.AUTO else checking.unread_by(families.kind(kind), options)) for kind in chosen
    }
    lines, failures = [], {}
    remarks: dict[str, list[str]] = {}
    for kind in chosen:
        # An option that some of the kinds read is kept from the others, which would warn of it.
        others = unread[kind] - set.intersection(*unread.values())
        own = Options.checked({name: value for name, value in given.items() if name not in others} | {"kind": kind})
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DataWarning)
            try:
                judgement, _ = cross_validate(engine, source, target, own, folds, seed, pricing, forward=forward)
                lines.append({"kind": kind, **judgement.metrics})
            except Error as failure:
                failures[kind] = failure
        for warning in caught:
            remarks.setdefault(str(warning.message), []).append(kind)
    if not lines:
        raise next(iter(failures.values()), Error("kinds is empty. Name at least one kind."))
    for remark, concerned in remarks.items():
        warn(remark if len(set(concerned)) == len(chosen) else f"{', '.join(dict.fromkeys(concerned))}: {remark}")
    for kind, reason in failures.items():
        warn(f"Skipped {kind}. {reason}")
    frame = pd.DataFrame(lines)
    return frame.sort_values([name for name in ("mean_cost", "log_loss") if name in frame], ignore_index=True)
