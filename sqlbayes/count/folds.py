"""Folds: assigning rows to them, and scoring each by the model that has not seen it."""

from collections.abc import Mapping, Sequence

from sqlbayes.count.queries import Labelled
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import LOG_ZERO
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.relation import Column
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.query.values import Classes
from sqlbayes.score import posterior as score
from sqlbayes.score.families.parameters import Holder, Written
from sqlbayes.score.families.scope import Scope, Scores


def with_folds(
    rows: Labelled, columns: Sequence[Column], by: Sequence[Column], name: str, folds: int, seed: int, key: str | None
) -> Query:
    """The labelled rows' columns and a fold. Each class's rows are shuffled `by` some values, then assigned in turn.

    Equal rows lie side by side after the shuffle, so they go to different folds. `key` is a column that
    tells the source's rows apart.
    """
    source, label = rows.source, rows.reader.grouping(rows.target)
    order = rows.dialect.call("shuffle", [s.integer(seed), *map(rows.reader.grouping, by)])
    if key is None:
        fold = s.named(_fold(rows.dialect, label, order, folds), name)
        each = s.select(*(column.sql for column in columns), fold, source=source.named(), where=rows.has_label)
    else:  # Only the keys are sorted, in place of whole rows.
        fields = {"key": s.column(key), "label": label, "order": order}
        keys = s.select(*map(s.named, fields.values(), fields), source=source.named(), where=rows.has_label)
        fold = s.named(_fold(rows.dialect, s.column("label"), s.column("order"), folds), name)
        own_key = source.fresh_name("_key")
        assignments = s.select(s.named(s.column("key"), own_key), fold, source=s.subquery(keys, "keys"))
        match = s.join(s.subquery(assignments, "assignments"), s.equal(s.column(own_key), s.column(key, "source")))
        each = s.select(*(column.sql for column in columns), s.column(name), source=source.named(), joins=[match])
    # Stored in order of fold, each fold's rows are read without touching the others'.
    return s.select(s.STAR, source=s.subquery(each, "assigned"), order=[s.column(name)])


def _fold(dialect: Dialect, label: Sql, order: Sql, folds: int) -> Sql:
    """Each class starts at a fold of its own, lest the first folds get the remainder of every class."""
    place = s.over(s.function("ROW_NUMBER"), partition=[label], order=[order])
    start = dialect.call("abs", s.remainder(dialect.call("shuffle", [label]), folds))
    return s.cast(s.remainder(s.add(place, s.cast(start, "BIGINT")), folds), "INTEGER")


def out_of_fold(
    pipeline: Pipeline, fold: Sql, models: Mapping[int, Fitted], classes: Classes, hold: Holder | None
) -> Scores:
    """Add the steps up to the scores. A class that a fold's model never saw is impossible there."""
    names = [pipeline.names.like("pooled", text) for text in classes.texts]
    columns = [column.sql for column in pipeline.source.columns]
    parts = []
    for number, fitted in models.items():
        own = s.select(s.STAR, source=pipeline.source.named(), where=s.equal(fold, s.integer(number)))
        pipeline.last = pipeline.add("fold", own)
        scores = dict(zip(fitted.classes.texts, score.log_sum(Scope(Written(pipeline, fitted, hold))), strict=True))
        every = (scores.get(text, pipeline.dialect.number(LOG_ZERO)) for text in classes.texts)
        parts.append(s.select(*columns, *map(s.named, every, names), source=s.table(pipeline.last)))
    pipeline.last = pipeline.add("pooled", s.union_all(parts))
    return [s.column(name) for name in names]


def actual_position(rows: Labelled, classes: Classes) -> Sql:
    """The position of a row's class; NULL for one that the model lacks."""
    label = rows.reader.level(rows.target, classes.storage.origin, classes.texts)
    return s.case(*((s.text(text), s.integer(k)) for k, text in enumerate(classes.texts)), of=label)
