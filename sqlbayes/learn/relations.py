"""The temporary relations that the learners work on: their columns, and how they are made and read."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from sqlbayes.engines import Engine
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Relation
from sqlbayes.query.syntax import Query, Sql

ROW, LABEL, WEIGHT, CELL, AMOUNT = map(s.column, ("row", "label", "weight", "cell", "amount"))
LOT = s.column("lot")
"""From 0 to 1. A row is in a sample if this is below its chance."""
PLACE = s.column("place")
"""A cell's number, in a table that says something about cells."""


def numbered(name: str, count: int) -> list[Sql]:
    return [s.column(f"{name}{place}") for place in range(count)]


def renamed(values: Iterable[Sql], columns: Iterable[Sql]) -> list[Sql]:
    return [s.named(value, column.name) for value, column in zip(values, columns, strict=True)]


def same_row(left: str, right: str) -> Sql:
    return s.equal(s.column(ROW.name, left), s.column(ROW.name, right))


def stage(engine: Engine, query: Query, *inputs: Relation) -> Relation:
    """The rows of a query over these inputs, stored if the engine has a place for them."""
    reads = frozenset().union(*(relation.reads for relation in inputs))
    return engine.hold(Relation(query, (), reads=reads, leases=inputs))


def with_integers(engine: Engine, frame: pd.DataFrame, names: Sequence[str]) -> Relation:
    """A small frame as a relation in which these columns are integers, which join faster than doubles."""
    held = engine.constant(frame.astype(dict.fromkeys(names, np.float64)))
    columns = (s.named(s.cast(s.column(n), "INTEGER"), n) if n in names else s.column(n) for n in frame.columns)
    return held.derived(s.select(*columns, source=held.named("held")))


def dense(engine: Engine, query: Query, *shape: int) -> Floats:
    """A query's rows as an array. Its first columns index `shape`, the rest make a last axis, and gaps are zero."""
    found = engine.frame(query).to_numpy(dtype=float)
    places, figures = np.hsplit(found, [len(shape)])
    array = np.zeros((*shape, figures.shape[1]))
    array[tuple(places.astype(int).T)] = figures
    return array
