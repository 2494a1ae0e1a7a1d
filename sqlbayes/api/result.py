"""A lazy result: a query that runs when it is read or written."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, TextIO

import pandas as pd

from sqlbayes.engines import DuckDB, Engine
from sqlbayes.engines.base import Kind
from sqlbayes.errors import Error
from sqlbayes.events.logs import EventQuery
from sqlbayes.io import outputs
from sqlbayes.io.sources import (
    Composite,
    Computed,
    files_read,
    open_source,
    originals,
    query_relation,
    training_inputs,
)
from sqlbayes.model.checks import whole
from sqlbayes.model.spec import Spec
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import dialect_named
from sqlbayes.query.relation import Relation
from sqlbayes.query.syntax import Query
from sqlbayes.score.scorer import Compiled, Plan, Use
from sqlbayes.store import tables
from sqlbayes.store.views import Call

if TYPE_CHECKING:
    import pyarrow as pa


class Result(Computed):
    """Rows that are computed in the database each time they are read. They can be the source of another call.

    `predict`, `explain`, `snapshots` and `history` make one.
    """

    def __init__(self, engine: Engine, plan: Plan, call: Call | None = None, model: Spec | None = None) -> None:
        self._engine = engine
        self._plan = plan
        self._call = call
        self._model = model
        self._events: EventQuery | None = None

    @classmethod
    def _of_events(cls, engine: Engine, events: EventQuery) -> Result:
        rows = events.rows or Relation(s.NULL, ())
        lasting = all(relation.durable for relation in events.inputs)
        # The columns are those that pass through, which `df` must fetch without loss.
        passed = events.rows.columns if events.rows else tuple(c for own in events.inputs for c in own.columns)
        source = Composite(
            s.NULL,
            passed,
            events.description,
            ordered=rows.ordered,
            durable=lasting,
            index=rows.index,
            inputs=tuple(events.inputs),
        )

        def compile_for(use: Use) -> Compiled:
            return Compiled(*events.build(engine.dialect, use is Use.RUN or (use is Use.TEXT and rows.ordered)))

        result = cls(engine, Plan(compile_for, source))
        result._events = events
        return result

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Result:
        """A frame, such as a model's `points()`, to write to a file or a stream as scored rows are written."""
        if not isinstance(frame, pd.DataFrame):
            raise Error(f"from_frame takes a pandas frame, not a {type(frame).__name__}.")
        engine = DuckDB.open()
        engine.read_only = True  # A table made here would be lost with this private database.
        rows = open_source(engine, frame)
        return cls(engine, Plan(lambda use: Compiled(s.select(s.STAR, source=rows.named()), ()), rows))

    def __repr__(self) -> str:
        return f"<Result of {self._plan.source.description}: read it with df(), to_table(), to_view() or to_file()>"

    @cached_property
    def sql(self) -> str:
        """The query. For a named model it reads the model's table; otherwise the parameters are written in."""
        return self._engine.dialect.render(self._plan.compile(Use.TEXT).query, pretty=True)

    def sql_for(self, dialect: str) -> str:
        """The query of `snapshots` or `history`, for a warehouse that has the same tables and is not connected.

        Args:
            dialect: `duckdb`, `postgres`, `spark`, `sqlite`, `clickhouse`, `snowflake` or `bigquery`.
        """
        target = dialect_named(dialect)
        if self._events is None:
            raise Error("Only snapshots and history can be written for another engine. To score there, use export.")
        self._require_lasting_sources("A query that runs elsewhere")
        query, _ = self._events.build(target, False)
        sql = target.render(query, pretty=True)
        target.warn_of_limits(sql, query, "Give fewer windows, or leave columns of the events out with exclude.")
        return sql

    def df(self) -> pd.DataFrame:
        """The rows as a pandas frame, with the source's index if that was one."""
        with self._query(Use.RUN) as query:
            rows = self._engine.frame(query, passed=self._plan.source.columns)
        return self._indexed(rows)

    def head(self, n: int = 5) -> pd.DataFrame:
        """The first rows as a pandas frame. The rest are not fetched."""
        count = whole(n, "n")
        with self._query(Use.RUN) as query:
            rows = self._engine.frame(query.limit(count, copy=False), passed=self._plan.source.columns)
        return self._indexed(rows, count)

    def arrow(self) -> pa.Table:
        """The rows as an Arrow table."""
        with self._query(Use.RUN) as query:
            return self._engine.arrow(query)

    def to_file(self, path: str | os.PathLike[str], *, raw: bool = False) -> None:
        """Write CSV, TSV, Parquet, JSON Lines or xlsx, as the name ends. The file appears whole or not at all.

        In CSV and TSV, text that a spreadsheet would run as a formula gets a `'` before it, unless `raw` is set.
        """
        inputs = chain(self._plan.paths, files_read(self._engine, self._plan.relations, self._model))
        with self._query(Use.RUN) as query:
            outputs.write(self._engine, query, path, inputs, raw=raw)

    def to_stream(self, stream: TextIO, format: str = "csv", *, raw: bool = False) -> None:
        """Write `csv`, `tsv`, `json` or `jsonl` to an open text stream, as the rows are computed."""
        with self._query(Use.RUN) as query:
            outputs.stream_to(self._engine, query, stream, format, raw=raw)

    def to_table(self, name: str, replace: bool = False) -> None:
        """Write the rows to a new table. None of them leaves the database."""
        self._create("TABLE", name, Use.RUN, replace)

    def to_view(self, name: str, replace: bool = False) -> None:
        """Make a view, which follows the source, a cost table and a named model as they change."""
        self._require_lasting_sources("A view")
        self._create("VIEW", name, Use.VIEW, replace)

    def _require_lasting_sources(self, reader: str) -> None:
        for given in originals(self._plan.source) if not self._plan.source.durable else ():
            if not given.durable:
                raise Error(
                    f"{reader} cannot read {given.description}, which the database cannot read by itself once this "
                    "connection closes. Use to_table, or load the rows into a table and use that."
                )
        if not self._plan.source.durable:
            raise Error(f"{reader} cannot read these rows, which last only as long as this connection. Use to_table.")

    def _as_relation(self, engine: Engine) -> Composite:
        if engine is not self._engine:
            raise Error("This result belongs to another Database. Use that one, or give it the result's df().")
        plan, source = self._plan, self._plan.source
        query = query_relation(engine.dialect, self.sql)
        trained_on = training_inputs(engine, self._model)
        return Composite(
            query.rows,
            (),
            source.description if self._events else f"the result of {source.description}",
            query.reads,
            ordered=source.ordered,
            durable=source.durable,
            read_once=True,
            index=source.index if plan.row_for_row else None,
            leases=(self,),
            inputs=(*plan.relations, *trained_on, Relation(s.NULL, (), paths=tuple(plan.paths))),
            translate=lambda dialect: self.sql_for(dialect.name),
        )

    def _indexed(self, rows: pd.DataFrame, first: int | None = None) -> pd.DataFrame:
        index = self._plan.source.index
        if self._plan.row_for_row and index is not None and len(index[:first]) == len(rows):
            rows.index = index[:first]
        return rows

    def _create(self, kind: Kind, name: str, use: Use, replace: bool) -> None:
        call = self._call.lasting(self._plan.source, self._plan.costs) if self._call and use is Use.VIEW else None
        tables.write(
            self._engine,
            kind,
            name,
            self._query(use),
            self._plan.relations,
            model=self._model,
            replace=replace,
            call=call,
        )

    @contextmanager
    def _query(self, use: Use) -> Iterator[Query]:
        compiled = self._plan.compile(use)
        try:
            yield compiled.query
        finally:
            del compiled
            self._engine.tidy()
