"""Folds: assigning rows to them, and scoring each by the model that has not seen it."""

from collections.abc import Mapping, Sequence

from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import LOG_ZERO
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.relation import Column
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.query.values import Classes
from sqlbayes.score.parameters import Holder, Written
from sqlbayes.score.posterior import log_sum
from sqlbayes.score.scope import Scope, Scores

_PRIME = 1_000_000_007


def with_folds(
    rows: Labelled,
    columns: Sequence[Column],
    by: Sequence[Column],
    name: str,
    folds: int,
    seed: int,
    key: str | None,
    entity: Column | None,
) -> Query:
    """The labelled rows' columns and a fold. Each class's rows are shuffled `by` some values, then assigned in turn.

    With an `entity`, it is the entities that are shuffled and assigned. `key` is a column that tells the source's
    rows apart. Only that is then sorted, in place of whole rows.
    """
    source, dialect = rows.source, rows.dialect
    label, order, copy = (s.column(source.fresh_name(own)) for own in ("_label", "_order", "_copy"))
    shuffled = dialect.call("shuffle", [s.integer(seed), *map(rows.reader.grouping, by)])
    if entity:
        together = dialect.call("shuffle", [s.integer(seed), rows.reader.grouping(entity)])
        shuffled = s.case((s.is_null(entity.sql), shuffled), otherwise=together)
    own_key = s.column(source.fresh_name("_key"))
    carried = [own_key] if key else [column.sql for column in columns]
    read = [s.named(s.column(key), own_key.name)] if key else carried
    keyed = s.named(rows.reader.grouping(rows.target), label.name), s.named(shuffled, order.name)
    each = s.select(*read, *keyed, source=source.named(), where=rows.has_label)
    if entity:
        place = s.over(s.function("DENSE_RANK"), order=[order])
    else:
        # Equal rows are shuffled apart. Side by side they would give every fold the same noise, and flatter the model.
        copies = s.named(s.over(s.function("ROW_NUMBER"), partition=[order], order=[order]), copy.name)
        each = s.select(s.STAR, copies, source=s.subquery(each, "shuffled"))
        place = s.over(s.function("ROW_NUMBER"), partition=[label], order=[dialect.call("shuffle", [order, copy])])
        # Each class starts at a fold of its own, lest the first folds get the remainder of every class.
        place = s.add(place, _hashed(dialect, [label], folds))
    each = s.select(
        *carried, s.named(s.cast(s.remainder(place, folds), "INTEGER"), name), source=s.subquery(each, "placed")
    )
    if key:
        match = s.join(s.subquery(each, "assignments"), s.equal(own_key, s.column(key, "source")))
        each = s.select(*(column.sql for column in columns), s.column(name), source=source.named(), joins=[match])
    # Stored in order of fold, each fold's rows are read without touching the others'.
    return s.select(s.STAR, source=s.subquery(each, "assigned"), order=[s.column(name)])


def lot(dialect: Dialect, values: Sequence[Sql]) -> Sql:
    """A number from 0 to 1 that follows from the values alone, and seems random."""
    return s.divide(_hashed(dialect, values, _PRIME), dialect.number(_PRIME))


def entity_fold(rows: Labelled, entity: Column, values: Sequence[Sql], folds: int) -> Sql:
    """A fold that all the rows of an entity share. A row with no entity goes by its own values."""
    dialect, own = rows.dialect, rows.reader.grouping(entity)
    return s.case((s.is_null(own), _hashed(dialect, values, folds)), otherwise=_hashed(dialect, [own], folds))


def _hashed(dialect: Dialect, values: Sequence[Sql], size: int) -> Sql:
    return s.cast(dialect.call("abs", s.remainder(dialect.call("shuffle", values), size)), "INTEGER")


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
        scores = dict(zip(fitted.classes.texts, log_sum(Scope(Written(pipeline, fitted, hold))), strict=True))
        every = (scores.get(text, pipeline.dialect.number(LOG_ZERO)) for text in classes.texts)
        parts.append(s.select(*columns, *map(s.named, every, names), source=s.table(pipeline.last)))
    pipeline.last = pipeline.add("pooled", s.union_all(parts))
    return [s.column(name) for name in names]


def actual_position(rows: Labelled, classes: Classes) -> Sql:
    """The position of a row's class; NULL for one that the model lacks."""
    label = rows.reader.level(rows.target, classes.storage.origin, classes.texts)
    return s.case(*((s.text(text), s.integer(k)) for k, text in enumerate(classes.texts)), of=label)
