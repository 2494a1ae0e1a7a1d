"""Holding rows out, and measuring a model on them, in queries that need no Python afterwards."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from sqlbayes.judge import rows as judged_rows
from sqlbayes.judge.rows import ACTUAL, Scored
from sqlbayes.judge.sums import SLICES
from sqlbayes.model import layout
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Key
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.score.live import Live, ModelTable
from sqlbayes.score.posterior import to_posterior

_HELD_OUT, _LOT, _KEY, _DRAW = "_bayes_held_out", "_bayes_lot", "_bayes_key", "_bayes_draw"
_METRICS = ("accuracy", "log_loss", "baseline_log_loss", "brier", "auc")
_WITH_INTERVALS = ("accuracy", "log_loss", "auc")


def labelled(dialect: Dialect, fitted: Fitted, source: Relation) -> Labelled:
    """The source with only the model's columns. Its target may be of any type."""
    spec = fitted.spec
    target = replace(source.column(spec.target, "target"), storage=Storage.TEXT)
    weight = None if spec.options.weight is None else source.column(spec.options.weight, "weight")
    columns = [target, *(source.column(feature.column) for feature in spec.inputs), *filter(None, [weight])]
    return Labelled(dialect, replace(source, columns=tuple(dict.fromkeys(columns))), target, weight)


def split(rows: Labelled, entity: Column | None, cutoff: str) -> Query:
    """The labelled rows. Those whose hash, in hexadecimal, sorts before `cutoff` are marked as held out."""
    steps, key, draw = Steps(rows.dialect, rows.source.reads), s.column(_KEY), s.column(_DRAW)
    columns = [column.sql for column in dict.fromkeys([*rows.source.columns, *filter(None, [entity])])]
    hashed = s.named(_hash(rows.reader, rows.source.columns), _KEY)
    keyed = steps.add(
        "keyed",
        s.select(*columns, hashed, source=rows.source.named(), where=rows.has_label),
        "a hash of the values, so that a row stays on its side from run to run",
    )
    copy = s.cast(s.over(s.function("ROW_NUMBER"), partition=[key], order=[key]), "VARCHAR")
    drawn_by, comment = s.concat(key, copy), "equal rows are numbered, so that each has a draw of its own"
    if entity:
        drawn_by = s.coalesce(rows.reader.text(replace(entity, storage=Storage.TEXT)), drawn_by)
        comment = f"the rows of one {entity.name} share a draw, so they are all on one side"
    drawn = steps.add(
        "drawn", s.select(*columns, s.named(exp.MD5(this=drawn_by), _DRAW), source=s.table(keyed)), comment
    )
    last = s.select(s.function("MAX", draw), source=s.table(drawn), group=[rows.reader.text(rows.target)])
    is_held_out = s.every(s.compare(draw, "<", s.text(cutoff)), s.negation(exp.In(this=draw, query=s.subquery(last))))
    lot = s.named(s.function("SUBSTR", draw, s.integer(31), s.integer(2)), _LOT)
    query = steps.finish(s.select(*columns, s.named(s.flag(is_held_out), _HELD_OUT), lot, source=s.table(drawn)))
    query.meta[s.COMMENT] = "A random share of the rows is held out, but never the last of a class"
    return query


def _hash(reader: Reader, columns: Sequence[Column]) -> Sql:
    pieces = (piece for column in columns for piece in (s.coalesce(reader.text(column), s.text("")), s.text("|")))
    return exp.MD5(this=s.concat(*pieces))


def side(rows: Sql, *, held_out: bool) -> Query:
    """The rows on one side of a `split`."""
    return s.select(s.STAR, source=rows, where=s.equal(s.column(_HELD_OUT), s.integer(held_out)))


def metrics(rows: Labelled, fitted: Fitted, table: ModelTable) -> Query:
    """One row of metrics of the model in that table, with their intervals and its `fitted_at`."""
    pipeline = Pipeline(rows.dialect, rows.source, reads=table.parts)
    parameters = Live(pipeline, fitted, table)
    pipeline.start()
    priors = fitted.parameters.vector(Key("prior"))
    scored = Scored(pipeline, to_posterior(parameters), fitted.classes, fitted.positive, priors, has_points=False)
    values = judged_rows.columns(scored, rows) | {"lot": s.column(_LOT), "group_key": s.integer(0)}
    pipeline.prevent_inlining()
    pipeline.add("scored_rows", judged_rows.query(pipeline, rows, values), "each row’s class, prediction and scores")
    known = s.select(s.STAR, source=pipeline.table("scored_rows"), where=s.compare(ACTUAL, ">", s.integer(0)))
    source = s.table(pipeline.add("known_rows", known, "those of a class that the model has"))
    pipeline.add("judged", judged_rows.judged(source, scored), "what the losses are computed from")
    pipeline.add("ranked", judged_rows.by_class(source, "rank", scored.ranked), "what the AUC is computed from")
    _describe_model(pipeline, fitted, s.table(parameters.model))
    for file in ("outcomes", "ranks", "auc", "quality", "no_costs", "means", "intervals"):
        pipeline.include(f"metrics/{file}", once=["outcomes", "rank_cells"], slices=SLICES)

    def figure(metric: str, column: str = "value") -> Sql:
        return layout.cell(layout.where(metric=metric), column)

    columns = {"held_out_rows": s.or_zero(figure("rows")), **{name: figure(name) for name in _METRICS}}
    columns |= {f"{name}_{end}": figure(name, end) for name in _WITH_INTERVALS for end in ("low", "high")}
    stamp = s.select(layout.cell(layout.where(statistic="fitted_at"), "text"), source=s.table(parameters.model))
    wide = s.subquery(s.select(*map(s.named, columns.values(), columns), source=pipeline.table("metrics")), "wide")
    return pipeline.finish(s.select(s.STAR, s.named(s.subquery(stamp), "fitted_at"), source=wide))


def _describe_model(pipeline: Pipeline, fitted: Fitted, model: Sql) -> None:
    """Add the steps `judging` and `class_priors`."""
    facts = {"class_count": len(fitted.classes), "positive_class": fitted.positive + 1, "has_base_rates": 0}
    pipeline.values("judging", dict.fromkeys(facts, "BIGINT"), [list(facts.values())], "the model’s classes")
    numbers = ((s.text(text), s.integer(number)) for number, text in enumerate(fitted.classes.texts, 1))
    of_all_rows = s.every(layout.where(statistic="prior"), s.is_null(s.column("level2")))
    columns = s.named(s.case(*numbers, of=s.column("class")), "class"), s.named(s.column("value"), "prior")
    pipeline.add("class_priors", s.select(*columns, source=model, where=of_all_rows), "the model’s priors")
