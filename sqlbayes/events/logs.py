"""Tables that have a key and a time: opening them, checking them, and reading those two columns alike from each."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from sqlglot import exp

from sqlbayes.engines import Engine
from sqlbayes.errors import Error, counted, listed, quoted, warn
from sqlbayes.io.files.table import Hints
from sqlbayes.io.sources import in_dialect, open_source, repeatable
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Form, Relation, Storage
from sqlbayes.query.syntax import Query, Sql

KEY, TIME = s.column("key"), s.column("time")
"""What the steps of a query call the two columns."""
_TIMES = (Form.DATE, Form.TIMESTAMP, Form.ZONED)


class EventQuery(NamedTuple):
    """What `snapshots` and `history` give."""

    description: str
    inputs: list[Relation]
    build: Callable[[Dialect, bool], tuple[Query, Sequence[object]]]
    """Gives the query in a dialect, and the leases of what it reads. The flag says whether it is run at once."""
    rows: Relation | None = None
    """The input whose rows it gives back one for one."""


@dataclass(frozen=True)
class Log:
    """A table of events, or the rows that ask about them."""

    name: str
    """It starts the names of its features."""
    source: object
    relation: Relation
    key: Column
    time: Column
    key_type: str | None = None
    """The type that the keys are cast to, if the tables of one query do not share one."""

    @classmethod
    def open(cls, engine: Engine, source: object, key: str, time: str) -> "Log":
        for option, given in (("key", key), ("time", time)):
            if not isinstance(given, str):
                raise Error(f"A {option} is the name of one column, not {quoted(given)}.")
        relation = open_source(engine, source, Hints(codes=[key]))
        key_column, time_column = relation.column(key, "key"), relation.column(time, "time column")
        if time_column.form not in _TIMES:
            times = [column.name for column in relation.columns if column.form in _TIMES]
            raise Error(
                f"The column {quoted(time_column.name)} of {relation.description} holds no dates or timestamps. "
                + (f"Name {listed(times)}, or cast" if times else "Cast")
                + " it to DATE or TIMESTAMP in a view."
            )
        if not (key_column.storage.is_number or key_column.storage is Storage.TEXT):
            raise Error(
                f"The key {quoted(key_column.name)} of {relation.description} holds neither numbers nor text. "
                "Name the column that says whose event it is."
            )
        return cls(_name_of(engine, source, relation), source, relation, key_column, time_column)

    @property
    def has_only_dates(self) -> bool:
        return self.time.form is Form.DATE

    def table(self) -> Sql:
        # On BigQuery, an alias would hide a column of the same name.
        return self.relation.named(self.relation.fresh_name("source"))

    def read_key(self, dialect: Dialect) -> Sql:
        if self.key_type == "VARCHAR":
            return Reader(dialect).text(self.key)
        return s.cast(self.key.sql, self.key_type) if self.key_type else self.key.sql

    def read_time(self, dialect: Dialect) -> Sql:
        return dialect.call("zoned_epoch" if self.time.form is Form.ZONED else "epoch", self.time.sql)

    def is_usable(self, dialect: Dialect) -> Sql:
        return s.every(s.not_null(self.key.sql), s.not_null(self.read_time(dialect)))

    def events(self, dialect: Dialect, *columns: Sql) -> Query:
        """The `key` and `time` of each event that has both, and these columns."""
        own = s.named(self.read_key(dialect), KEY.name), s.named(self.read_time(dialect), TIME.name)
        return s.select(*own, *columns, source=self.table(), where=self.is_usable(dialect))

    def held(self, engine: Engine) -> "Log":
        """The same, fit to be scanned several times."""
        return replace(self, relation=repeatable(engine, self.relation))

    def written_for(self, engine: Engine, dialect: Dialect) -> "Log":
        return replace(self, relation=in_dialect(engine, self.relation, self.source, dialect))


def so_far(dialect: Dialect, aggregate: str, value: Sql, order: Sequence[Sql], direction: str = "ascending") -> Sql:
    """The aggregate of a key's rows up to each. Every engine computes this frame in one pass, unlike a moving one."""
    window = s.running_total(value, partition=[KEY], order=())
    window.set("this", s.function(aggregate, value))
    window.set("order", exp.Order(expressions=[dialect.call(direction, key) for key in order]))
    return window


def open_logs(engine: Engine, sources: object, key: str, option: str) -> list[Log]:
    if not isinstance(sources, Mapping) or not sources:
        raise Error(
            f"The option {option} names each table with its time column, as in {option}={{'orders': 'ordered_on'}}."
        )
    return [Log.open(engine, source, key, time) for source, time in sources.items()]


def with_one_key_type(logs: Sequence[Log]) -> list[Log]:
    """The logs, reading keys that can be compared with each other."""
    first = logs[0]
    for log in logs:
        if log.key.storage.origin != first.key.storage.origin:
            raise Error(
                f"The key {quoted(first.key.name)} is of the type {first.key.type} in {first.relation.description}, "
                f"but {log.key.type} in {log.relation.description}. Cast one of them in a view."
            )
    types = {log.key.type for log in logs}
    if len(types) == 1 and all(log.key.plain for log in logs):
        return list(logs)
    if first.key.storage is Storage.TEXT:
        shared = "VARCHAR"
    elif any(log.key.storage is Storage.FRACTION for log in logs):
        shared = "DOUBLE"
    else:
        shared = "DECIMAL(38,0)" if any(name.startswith("DECIMAL") for name in types) else "BIGINT"
    return [replace(log, key_type=shared) for log in logs]


def warn_of_unusable_events(engine: Engine, log: Log) -> None:
    (lacking,) = engine.aggregates([s.total(s.flag(s.negation(log.is_usable(engine.dialect))))], log.table())
    if lacking:
        warn(
            f"Left out {counted(lacking, 'event')} of {log.relation.description} with no {quoted(log.key.name)} "
            f"or no {quoted(log.time.name)}."
        )


def key_mismatch(engine: Engine, one: Log, other: Log) -> str | None:
    """A message, if both tables have keys but share none."""
    dialect = engine.dialect

    def keys(log: Log, alias: str) -> Sql:
        own = s.select(
            s.named(log.read_key(dialect), KEY.name), source=log.table(), where=s.not_null(log.key.sql), distinct=True
        )
        return s.subquery(own, alias)

    shared = s.join(keys(other, "other"), s.equal(s.column(KEY.name, "one"), s.column(KEY.name, "other")))
    if engine.rows(s.select(s.integer(1), source=keys(one, "one"), joins=[shared], limit=1)):
        return None
    first, second = (engine.rows(s.select(KEY, source=keys(log, "keys"), order=[KEY], limit=1)) for log in (one, other))
    if not (first and second):
        return None
    return (
        f"No {quoted(one.key.name)} of {one.relation.description}, such as {quoted(first[0][0])}, is among those of "
        f"{other.relation.description}, such as {quoted(second[0][0])}. Check that they are the same kind of key, "
        "and are spelled alike."
    )


def _name_of(engine: Engine, source: object, relation: Relation) -> str:
    """A table's own name, a file's stem, or the name of the only table that a query reads."""
    if relation.paths and isinstance(source, str | os.PathLike):
        path = Path(source)
        parts = [path.name.partition(".")[0], *reversed(path.parts[:-1])]  # The folder names orders/*.csv.
    else:
        parts = [name[-1] for name in set(engine.tables_named_by(relation))] if isinstance(source, str) else []
        parts = parts if len(parts) == 1 else []
    return next(filter(None, map(word, parts)), "events")


def word(name: str) -> str:
    """The name with `_` for whatever is no letter or digit."""
    return re.sub(r"\W+", "_", name).strip("_")
