"""Cross-validation, and the comparison of kinds that is built on it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from sqlbayes.count.counting import MAX_FOLDS, Census
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, held_warnings, warn
from sqlbayes.fit import checking, folding, racing, specifying
from sqlbayes.fit.folding import Split
from sqlbayes.io.sources import open_source, repeatable
from sqlbayes.judge import comparing, judging
from sqlbayes.judge.judging import Judgement, JudgeOptions
from sqlbayes.judge.rows import Scored
from sqlbayes.model import checks, registry
from sqlbayes.model.options import Options
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.values import Classes
from sqlbayes.score import families, matching, predict
from sqlbayes.score.decide.costs import Pricing
from sqlbayes.score.predict import OutputSpec
from sqlbayes.score.scorer import Compiled, Plan, Use


class _Source(NamedTuple):
    given: Relation
    relation: Relation
    """The same rows, fit for several scans."""
    row: Column | None
    """A column of those that numbers them. It keeps their order, and lets two kinds be compared row by row."""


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
    gap: int = 0,
) -> tuple[Judgement, Plan]:
    """The judgement of the pooled out-of-fold predictions, and a plan that gives those."""
    split, given = _split(folds, forward, gap), open_source(engine, source, matching.hints_for_fitting(target, options))
    relation, row = comparing.numbered(engine, given) if given.ordered else (repeatable(engine, given), None)
    return _validate(engine, _Source(given, relation, row), target, options, folds, seed, pricing, split)


def _split(folds: int | str, forward: bool, gap: int) -> Split:
    if (forward := checks.switch(forward, "forward")) and not isinstance(folds, str):
        raise Error("forward needs folds to name a column of periods, as in folds='month'.")
    if (gap := checks.whole(gap, "gap", 0)) and not forward:
        raise Error("gap leaves out the periods before each scored one, so it needs forward=True.")
    return Split(forward, gap)


def _validate(
    engine: Engine,
    source: _Source,
    target: str,
    options: Options,
    folds: int | str,
    seed: int,
    pricing: Pricing,
    split: Split,
) -> tuple[Judgement, Plan]:
    given, relation, row = source
    unused = [given.column(folds, "column of folds") if isinstance(folds, str) else None, row]
    options = replace(options, exclude=(*(options.exclude or ()), *(column.name for column in unused if column)))
    if is_raced := options.kind == checks.AUTO:
        options = racing.stand_in(engine, relation, target, options)
    spec = specifying.specify(engine, relation, target, options)
    checking.warn_of_idle_options(spec, options)
    rows = specifying.labelled(engine, relation, spec)
    if isinstance(folds, str):
        rows = replace(rows, fold=folding.fold_numbers(engine, rows, relation.column(folds), forward=split.forward))
        if seed:
            warn("The option seed has no effect, as a column gives the folds. Leave it out.")
    else:
        number = checks.whole(folds, "folds", 2)
        if number > MAX_FOLDS:
            raise Error(f"There can be at most {MAX_FOLDS} folds, not {number:,}.")
        rows = folding.assign_folds(engine, spec, rows, number, checks.whole(seed, "seed", 0), keep=relation.columns)
    census = Census.take(engine, spec, rows)
    spec = checking.with_classes(spec, rows, census)
    if not (scored_folds := split.scored(census.folds)):
        raise Error(
            f"A gap of {split.gap} leaves none of the {len(census.folds)} periods to score. Give a smaller one."
        )
    if is_raced:
        parts = {fold: split.training_rows(rows, fold).source for fold in scored_folds}
        models = racing.fit_winners(engine, spec, parts, replace(options, kind=checks.AUTO))
    else:
        models = folding.fit_folds(engine, spec, rows, census, split)

    classes = Classes(census.classes, spec.label_type)
    costs = pricing.read(engine, classes, given, spec.target)

    def scored(use: Use) -> Scored:
        reads = costs.table.relation.reads if costs and costs.table else ()
        return folding.scored(engine, spec, rows, census, models, reads, runs_now=use is Use.RUN)

    def compile_for(use: Use) -> Compiled:
        done = scored(use)
        kept = predict.unclashing(
            engine.dialect, classes, OutputSpec(tuple(c for c in rows.source.columns if c != row), costs)
        )
        query = predict.finish(done.pipeline, classes, done.posterior, kept, row.sql if row else None)
        return Compiled(query, done.pipeline.leases)

    plan = Plan(compile_for, replace(rows.source, index=given.index, paths=given.paths), costs)
    # Priors that are given as rates say what the real rows are like, so the rows are weighted to them.
    done, has_rates = scored(Use.RUN), isinstance(spec.options.priors, Mapping)
    entity = rows.source.column(spec.entity) if spec.entity else None
    judged_by = JudgeOptions(by=unused[0], rates=done.priors if has_rates else None, entity=entity, row=row)
    return judging.judge(engine, done, rows, costs, judged_by), plan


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
    gap: int = 0,
) -> pd.DataFrame:
    if "kind" in given:
        raise Error("compare tries several kinds. Name them with kinds, not kind.")
    chosen = registry.KINDS if kinds is None else dict.fromkeys(map(checks.kind, checks.names(kinds, "kinds")))
    options = Options.checked(given)
    unread = {
        kind: set(() if kind == checks.AUTO else checking.unread_by(families.kind(kind), options)) for kind in chosen
    }
    split = _split(folds, forward, gap)
    opened = open_source(engine, source, matching.hints_for_fitting(target, options))
    shared = _Source(opened, *comparing.numbered(engine, opened))
    judgements, failures = {}, {}
    remarks: dict[str, list[str]] = {}
    for kind in chosen:
        # An option that some of the kinds read is kept from the others, which would warn of it.
        others = unread[kind] - set.intersection(*unread.values())
        own = Options.checked({name: value for name, value in given.items() if name not in others} | {"kind": kind})
        with held_warnings() as held:
            try:
                judgements[kind], _ = _validate(engine, shared, target, own, folds, seed, pricing, split)
            except Error as failure:
                failures[kind] = failure
        for remark in held:
            remarks.setdefault(remark, []).append(kind)
    if not judgements:
        raise next(iter(failures.values()), Error("kinds is empty. Name at least one kind."))
    for remark, concerned in remarks.items():
        warn(remark if len(set(concerned)) == len(chosen) else f"{', '.join(dict.fromkeys(concerned))}: {remark}")
    for kind, reason in failures.items():
        warn(f"Skipped {kind}. {reason}")
    return comparing.ranking("kind", judgements)
