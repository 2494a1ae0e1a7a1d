"""Holding rows out, and measuring a model on them, in queries that need no Python afterwards."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from sqlbayes.count.queries import Labelled
from sqlbayes.judge import evaluate
from sqlbayes.judge.evaluate import ACTUAL, CHOICE, WEIGHT
from sqlbayes.model import layout
from sqlbayes.model.spec import Fitted
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.score import posterior as score
from sqlbayes.score.families.stored import Live, ModelTable

HELD_OUT = "_bayes_held_out"
_KEY, _DRAW = "_bayes_key", "_bayes_draw"


def labelled(dialect: Dialect, fitted: Fitted, source: Relation) -> Labelled:
    """The source with only the model's columns. Its target may be of any type."""
    spec = fitted.spec
    target = replace(source.column(spec.target, "target"), storage=Storage.TEXT)
    weight = None if spec.options.weight is None else source.column(spec.options.weight, "weight")
    columns = [target, *(source.column(feature.column) for feature in spec.inputs), *filter(None, [weight])]
    return Labelled(dialect, replace(source, columns=tuple(dict.fromkeys(columns))), target, weight)


def split(rows: Labelled, cutoff: str) -> Query:
    """The labelled rows, with `HELD_OUT` as 1 where a row's hash, in hexadecimal, sorts before `cutoff`."""
    steps, key, draw = Steps(rows.dialect, rows.source.reads), s.column(_KEY), s.column(_DRAW)
    columns = [column.sql for column in rows.source.columns]
    hashed = s.named(_hash(rows.reader, rows.source.columns), _KEY)
    keyed = steps.add(
        "keyed",
        s.select(*columns, hashed, source=rows.source.named(), where=rows.has_label),
        "a hash of the values, so that a row stays on its side from run to run",
    )
    copy = s.cast(s.over(s.function("ROW_NUMBER"), partition=[key], order=[key]), "VARCHAR")
    drawn = steps.add(
        "drawn",
        s.select(*columns, s.named(exp.MD5(this=s.concat(key, copy)), _DRAW), source=s.table(keyed)),
        "equal rows are numbered, so that each has a draw of its own",
    )
    last = s.select(s.function("MAX", draw), source=s.table(drawn), group=[rows.reader.text(rows.target)])
    is_last = exp.In(this=draw, query=s.subquery(last))
    is_held_out = s.every(s.compare(draw, "<", s.text(cutoff)), s.negation(is_last))
    query = steps.finish(s.select(*columns, s.named(s.flag(is_held_out), HELD_OUT), source=s.table(drawn)))
    query.meta[s.COMMENT] = "A random share of the rows is held out, but never the last of a class"
    return query


def _hash(reader: Reader, columns: Sequence[Column]) -> Sql:
    pieces = (piece for column in columns for piece in (s.coalesce(reader.text(column), s.text("")), s.text("|")))
    return exp.MD5(this=s.concat(*pieces))


def side(rows: Sql, *, held_out: bool) -> Query:
    """The rows on one side of a `split`."""
    return s.select(s.STAR, source=rows, where=s.equal(s.column(HELD_OUT), s.integer(held_out)))


def metrics(rows: Labelled, fitted: Fitted, table: ModelTable) -> Query:
    """One row of metrics of the model in that table, with its `fitted_at`. Two classes also get an `auc`."""
    pipeline = Pipeline(rows.dialect, rows.source, reads=table.parts)
    parameters = Live(pipeline, fitted, table)
    pipeline.start()
    is_binary = len(fitted.classes) == 2
    ranked = [1] if is_binary else []
    judged = evaluate.judged(pipeline, rows, fitted.classes, score.scored(parameters), None, ranked).query
    judged.set("with_", None)  # Further steps follow it.
    step = pipeline.add("judged", judged, "each row’s losses")

    priors = [f"prior_{k}" for k in range(len(fitted.classes))]
    of_all_rows = [s.is_null(s.column("level2"))] if fitted.spec.by else []
    rows_of = (layout.where(statistic="prior", class_=text) for text in fitted.classes.texts)
    cells = (layout.cell(s.every(own, *of_all_rows)) for own in rows_of)
    stamp = s.named(layout.cell(layout.where(statistic="fitted_at"), "text"), "stamp")
    facts = pipeline.add(
        "priors",
        s.select(*map(s.named, cells, priors), stamp, source=s.table(parameters.model)),
        "the model’s priors, and when it was fitted",
    )
    means = {
        "accuracy": s.flag(s.equal(ACTUAL, CHOICE)),
        "log_loss": s.column("log_loss"),
        "baseline_log_loss": evaluate.log_loss(rows.dialect, s.pick(ACTUAL, map(s.column, priors))),
        "brier": s.column("brier"),
    }
    summed = {"rows": s.integer(1), **means, **({"hits": ACTUAL} if is_binary else {})}
    key = [s.column("stamp"), *([s.column("rank1")] if is_binary else [])]
    sums = (s.named(s.total(s.multiply(WEIGHT, value)), f"sum_{name}") for name, value in summed.items())
    step = pipeline.add(
        "sums",
        s.select(
            *key, *sums, source=s.table(step), joins=[s.join(s.table(facts))], where=s.not_null(ACTUAL), group=key
        ),
        "weighted sums" + ", for each score" * is_binary,
    )

    size = s.total(s.column("sum_rows"))
    columns = {"held_out_rows": s.or_zero(size)}
    columns |= {name: _ratio(s.total(s.column(f"sum_{name}")), size) for name in means}
    if is_binary:
        step, columns["auc"] = _auc(pipeline, step)
    columns["fitted_at"] = s.function("MAX", s.column("stamp"))
    return pipeline.finish(s.select(*map(s.named, columns.values(), columns), source=s.table(step)))


def _auc(pipeline: Pipeline, sums: str) -> tuple[str, Sql]:
    """A step, and an aggregate of it: the share of pairs of a hit and a miss in the right order, ties counting half."""
    hits = s.column("sum_hits")
    misses = s.subtract(s.column("sum_rows"), hits)
    up_to = s.running_total(misses, partition=[], order=[s.column("rank1")])
    below = s.subtract(up_to, s.multiply(pipeline.dialect.number(0.5), misses))
    step = pipeline.add(
        "ranked",
        s.select(s.STAR, s.named(below, "below"), source=s.table(sums)),
        "the rows of the first class that score lower",
    )
    return step, _ratio(s.total(s.multiply(hits, s.column("below"))), s.multiply(s.total(hits), s.total(misses)))


def _ratio(top: Sql, bottom: Sql) -> Sql:
    return s.divide(top, s.function("NULLIF", bottom, s.integer(0)))
