"""What sqlbayes needs of a database: to run a query, to write a table, and to swap one atomically."""

from __future__ import annotations

import logging
import re
import uuid
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

import pandas as pd
from sqlglot import exp

from sqlbayes.engines.secrets import without_secrets
from sqlbayes.errors import Error
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.naming import Name, tables_in
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.syntax import Query, Sql

if TYPE_CHECKING:
    import pyarrow as pa

Kind: TypeAlias = Literal["TABLE", "VIEW"]
T = TypeVar("T")

logger = logging.getLogger("sqlbayes")


class Lease:
    """Keeps a temporary table for as long as something refers to it."""


class Engine(ABC):
    dialect: Dialect
    has_transactions = False
    """Whether one `change` may write several tables and views, which readers then see all at once."""

    def __init__(self) -> None:
        self.closed = False
        self.read_only = False
        self._temporary: dict[str, Callable[[], object]] = {}
        self._expired: list[str] = []

    # What each engine provides. The methods that take SQL text are called through `_running`.

    @abstractmethod
    def _execute(self, sql: str) -> None: ...

    @abstractmethod
    def _rows(self, sql: str) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def _frame(self, sql: str) -> pd.DataFrame: ...

    @abstractmethod
    def _exact_frame(self, sql: str) -> pd.DataFrame:
        """`_frame`, in which no value of any type is altered."""

    @abstractmethod
    def _arrow(self, sql: str) -> pa.Table: ...

    @abstractmethod
    def _columns(self, sql: str) -> tuple[Column, ...]:
        """The columns of a query, without running it."""

    @abstractmethod
    def _explained(self, failure: Exception) -> BaseException | None:
        """The driver's exception as the user should see it, or None if it is not the driver's."""

    @abstractmethod
    def _disconnect(self) -> None:
        """Close the connection, if it is our own."""

    @abstractmethod
    def kind_of(self, name: Name) -> Kind | None: ...

    @abstractmethod
    def located(self, name: Name) -> Name | None:
        """The full name of the table or view that a name reaches now, which need not be where a new one would go."""

    @abstractmethod
    def read_through(self, name: Name) -> set[Name]:
        """The full names of all that a query of this name reads: itself, and what is behind views at any depth."""

    @abstractmethod
    def tables(self, with_columns: tuple[str, ...] = ()) -> list[Name]:
        """The tables and views, or those that have all these columns, by the shortest names that reach them."""

    @abstractmethod
    def views_over(self, name: Name) -> list[Name]:
        """The views whose own queries name this table or view."""

    @abstractmethod
    def definition(self, view: Name) -> str:
        """The query of a view, as the engine writes it back."""

    @abstractmethod
    def _atomically(self, name: Name, work: Callable[[], T]) -> T:
        """Do work that changes the named table as one step, which no other such work overlaps."""

    @abstractmethod
    def write_model(self, name: Name, rows: pd.DataFrame) -> None:
        """Create the table, or replace its rows. It is called within `change`."""

    def query_of(self, relation: Relation) -> str | None:
        """The query that the user gave as this relation. None for a table, a file or a frame."""
        return None if relation.table_name or relation.paths else self.dialect.render(relation.rows)

    def tables_named_by(self, relation: Relation) -> list[Name]:
        if query := self.query_of(relation):
            return tables_in(query, self.dialect)
        return [relation.table_name] if relation.table_name else []

    def _naming(self, name: Name, definitions: Iterable[tuple[Name, str]]) -> list[Name]:
        """`views_over`, without recorded dependencies: the views that name it, or its macro, and reach it."""
        target, own = self.located(name), name[-1].lower()
        return sorted(
            view
            for view, sql in definitions
            if own in sql.lower().replace('""', '"')
            and {own, f"{own}_predict"} & {table[-1].lower() for table in tables_in(sql, self.dialect)}
            and target in self.read_through(view) - {self.located(view)}
        )

    def require_release(self, product: str, found: str, oldest: tuple[int, ...]) -> None:
        """Refuse a server that is too old for our SQL, before it fails in the middle of some work."""
        if tuple(map(int, re.findall(r"\d+", found))) < oldest:
            self.close()
            needed = ".".join(map(str, oldest))
            raise Error(f"sqlbayes needs {product} {needed} or later, and this is {found}. Upgrade the server.")

    def require_writable(self) -> None:
        if self.read_only:
            raise Error("This connection is read-only. Connect without read_only to change it; a model needs no name.")

    def change(self, name: Name, work: Callable[[], T]) -> T:
        """Make a lasting change to the named table, wholly or not at all."""
        self.require_writable()
        return self._atomically(name, work)

    def refresh(self, name: Name) -> None:  # noqa: B027
        """Forget what is cached about a table that another connection may have replaced."""

    def files(self) -> list[Path]:
        """The files on this machine that hold the database, which no output may overwrite."""
        return []

    def files_behind(self, relation: Relation) -> list[Path]:
        """The files on this machine that the relation's query reads, itself or through views."""
        return []

    def row_key(self, relation: Relation) -> str | None:
        """A hidden column of integers that tells the relation's rows apart within a query, if it has one."""
        return None

    def hold_frame(self, frame: pd.DataFrame) -> Relation | None:
        """A small frame of text and doubles as a temporary table, or None if it must be written into the query."""
        return None

    def constant(self, frame: pd.DataFrame) -> Relation:
        """A small frame of text and doubles, held or written in."""

        def literal(value: str | float) -> Sql:
            return s.text(value) if isinstance(value, str) else self.dialect.number(value)

        rows = ([literal(value) for value in row] for row in frame.itertuples(index=False, name=None))
        return self.hold_frame(frame) or Relation(s.values("cells", list(frame.columns), rows), ())

    def hold(self, relation: Relation) -> Relation:
        """The relation's rows in a temporary table, or the relation itself where there can be none."""
        name = self.temporary_name()
        query = s.select(s.STAR, source=relation.named())
        properties = exp.Properties(expressions=[exp.TemporaryProperty()])
        self.execute(exp.Create(this=s.table(name), kind="TABLE", expression=query, properties=properties))
        return relation.held_in(name, self.lease(name, lambda: self.drop((name,))))

    def create(self, kind: Kind, name: Name, query: Query) -> None:
        """Create a table or view, or replace one and keep its options, grants and comments. Call it in `change`."""
        self.make_schema(name)
        self.execute(exp.Create(this=s.table(*name), kind=kind, expression=query, replace=True))

    def make_schema(self, name: Name) -> None:
        if len(name) > 1:
            schema = ".".join(self.dialect.render(s.identifier(part)) for part in name[:-1])
            self.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")

    def drop(self, name: Name, kind: Kind = "TABLE") -> None:
        self.execute(f"DROP {kind} IF EXISTS {self.dialect.render(s.table(*name))}")

    def progress(self) -> float | None:
        """How much of the running query is done, from 0 to 1, if the engine tells. Another thread may ask."""
        return None

    # Running

    def execute(self, statement: Sql | str) -> None:
        with self._running(statement) as sql:
            self._execute(sql)

    def rows(self, query: Sql | str) -> list[tuple[Any, ...]]:
        with self._running(query) as sql:
            return self._rows(sql)

    def frame(self, query: Sql | str, passed: Sequence[Column] = ()) -> pd.DataFrame:
        """`passed` are a user's columns that the query may give back. They lose nothing, which takes a check."""
        is_plain = all(column.plain and column.form is None and "DECIMAL" not in column.type for column in passed)
        with self._running(query) as sql:
            return self._frame(sql) if is_plain else self._exact_frame(sql)

    def long_frame(self, query: Sql) -> pd.DataFrame:
        """A frame of plain texts and numbers, which may have millions of rows."""
        return self.frame(query)

    def arrow(self, query: Sql | str) -> pa.Table:
        with self._running(query) as sql:
            return self._arrow(sql)

    def columns(self, source: Sql) -> tuple[Column, ...]:
        with self._running(s.select(s.STAR, source=source, limit=0)) as sql:
            return self._columns(sql)

    def aggregates(self, values: list[Sql], source: Sql) -> list[Any]:
        """One row of aggregates, in as many queries as the engine's limit on columns needs."""
        most = self.dialect.widest_aggregation
        named = [s.named(value, f"a{place}") for place, value in enumerate(values)]
        queries = (s.select(*named[i : i + most], source=source) for i in range(0, len(named), most))
        return [value for query in queries for value in self.rows(query)[0]]

    @contextmanager
    def _running(self, statement: Sql | str) -> Iterator[str]:
        sql = statement if isinstance(statement, str) else self.dialect.render(statement)
        if logger.isEnabledFor(logging.DEBUG):
            logger.debug("%s", without_secrets(sql))
        with self.explaining():
            yield sql

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Raise the driver's errors as our own."""
        if self.closed:
            raise Error("This database is closed. Connect again, and read results before closing.")
        try:
            yield
        except Exception as failure:
            explained = None if isinstance(failure, Error) else self._explained(failure)
            if explained is None:
                raise
            raise explained from (failure if without_secrets(str(failure)) == str(failure) else None)

    # Temporary tables

    @staticmethod
    def temporary_name() -> str:
        return f"sqlbayes_{uuid.uuid4().hex[:16]}"

    def lease(self, name: str, remove: Callable[[], object]) -> Lease:
        lease = Lease()
        self._temporary[name] = remove
        # A finalizer may run in the middle of a query, so it only leaves a note for `tidy`.
        weakref.finalize(lease, self._expired.append, name)
        return lease

    def tidy(self) -> None:
        """Remove the temporary tables that nothing refers to."""
        while self._expired:
            if remove := self._temporary.pop(self._expired.pop(), None):
                with suppress(Error), self.explaining():  # The caller may have closed or aborted the connection.
                    remove()

    def close(self) -> None:
        if not self.closed:
            self._expired.extend(self._temporary)
            self.tidy()
            self.closed = True
            self._disconnect()
