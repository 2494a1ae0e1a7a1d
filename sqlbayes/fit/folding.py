"""Folds: assigning rows to them, and fitting for each the model of the others."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlbayes import learn as learners
from sqlbayes.count import estimation, folds
from sqlbayes.count.combining import combine
from sqlbayes.count.counting import Counter
from sqlbayes.count.queries import Labelled
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, quoted
from sqlbayes.fit import specifying
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Statistics
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Column


def assign_folds(
    engine: Engine, spec: Spec, rows: Labelled, number: int, seed: int, keep: Sequence[Column] = ()
) -> Labelled:
    """The labelled rows, in stratified folds. They have the model's columns and those to keep."""
    source = rows.source
    own = [rows.target, *(source.column(f.column) for f in spec.inputs), *filter(None, [rows.weight_column])]
    columns, fold = list(dict.fromkeys([*keep, *own])), Column.typed(source.fresh_name("fold"), "INTEGER")
    query = folds.with_folds(rows, columns, own, fold.name, number, seed, engine.row_key(source))
    return replace(rows, source=engine.hold(source.derived(query, [*columns, fold])), fold=fold.sql)


def outside(rows: Labelled, fold: int, *, forward: bool = False) -> Labelled:
    """The rows that a fold's model learns from: those of the other folds, or going `forward`, of the earlier ones."""
    others = s.compare(rows.fold or s.NULL, "<" if forward else "<>", s.integer(fold))
    return replace(
        rows, source=rows.source.derived(s.select(s.STAR, source=rows.source.named(), where=others)), fold=None
    )


def fit_folds(
    engine: Engine,
    spec: Spec,
    rows: Labelled,
    counter: Counter,
    *,
    only: Collection[int] | None = None,
    forward: bool = False,
) -> dict[int, Fitted]:
    """For each fold, the uncalibrated model of the rows `outside` it. Each fold is counted once."""
    parts = counter.count(histogram_bins=None)
    wanted = [fold for fold in list(parts)[forward:] if only is None or fold in only]
    factors = [[other < fold if forward else other != fold for other in parts] for fold in wanted]
    sums = combine(spec, list(parts.values()), factors)
    return _models(engine, spec, rows, dict(zip(wanted, sums, strict=True)), forward=forward)


def fit_forward(engine: Engine, spec: Spec, rows: Labelled, counter: Counter, uncut: Spec) -> dict[int, Fitted]:
    """The same going forward. `uncut` lacks the quantile edges, which each model takes from its own rows."""
    if uncut.features == spec.features:
        return fit_folds(engine, spec, rows, counter, forward=True)
    models: dict[int, Fitted] = {}
    for fold in counter.folds[1:]:
        earlier = outside(rows, fold, forward=True)
        own = specifying.with_edges(engine, earlier, uncut)
        (counts,) = Counter(engine, own, earlier).count(histogram_bins=None).values()
        models |= _models(engine, own, rows, {fold: counts}, forward=True)
    return models


def _models(
    engine: Engine, spec: Spec, rows: Labelled, counts: dict[int, Statistics], *, forward: bool
) -> dict[int, Fitted]:
    if any(len(own.classes) < 2 for own in counts.values()):
        where, remedy = (
            ("In the first period", "Join it to the next, or leave it out.")
            if forward
            else ("Without one of its folds", "Use more rows of each class, or other folds.")
        )
        raise Error(f"{where}, the target {quoted(spec.target)} has fewer than two classes. {remedy}")
    if spec.kind.adds_up:
        estimates = zip(counts.items(), estimation.estimate(spec, list(counts.values())), strict=True)
        return {fold: Fitted(spec, own, parameters) for (fold, own), parameters in estimates}
    return {
        fold: learners.learn(engine, spec, outside(rows, fold, forward=forward), own) for fold, own in counts.items()
    }
