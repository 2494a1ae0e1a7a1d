"""Steps over the rows of a source, each of which adds columns to those of the step before."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlglot import exp

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.dialects.duckdb import DUCKDB
from sqlbayes.query.naming import Names
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.query.steps import Steps, holds
from sqlbayes.query.syntax import Sql

_FENCE = "_bayes_fence"
MACRO_PREFIX = "_bayes_"
"""Starts every name of our own where the source's names are not known."""


class Lookup(NamedTuple):
    """A join or two, and the columns that the rows take from them."""

    joins: Sequence[exp.Join]
    columns: Mapping[str, Sql]


class Pipeline(Steps):
    def __init__(
        self,
        dialect: Dialect,
        source: Relation,
        *,
        reads: Iterable[str] = (),
        in_macro: bool = False,
        in_view: bool = False,
    ) -> None:
        """`reads` are the names of tables other than the source's that the query will read."""
        # In BigQuery, the name of a table or a step hides a column of the same name.
        hidden = [column.name for column in source.columns if dialect.tables_hide_columns]
        self._given = source.fresh_name("given")
        super().__init__(dialect, [*source.reads, *reads, *hidden, self._given], MACRO_PREFIX if in_macro else "")
        self.source = source
        self.in_macro, self.in_view = in_macro, in_view
        unseen = in_macro or any(column.assumed for column in source.columns)
        self.names = Names((column.alias or column.name for column in source.columns), MACRO_PREFIX if unseen else "_")
        self.leases: list[object] = list(source.leases)
        self._stage: list[tuple[exp.Select, int]] = []
        self.filtered: Sequence[Column] = ()
        self.last = ""
        self.row: Sql | None = None
        """The column that numbers the source's rows, if `start` was asked for one."""
        self.added: list[str] = []
        """The columns that `extend` has put beside the source's."""

    def start(self, *, numbered: bool = False) -> Sql | None:
        """Read the source, and return the column that numbers its rows if one is asked for."""
        self.last = self._given
        self.row = self.compute("source", row=self._row_number())[0] if numbered else None
        return self.row

    def pass_filters(self, columns: Sequence[Column]) -> None:
        """Build the query in the shapes that let a reader's filter on these columns reach the source.

        It is called before `start`, and the result's own columns must then go through `behind_barrier`.
        """
        self.filtered = columns

    @property
    def _has_barrier(self) -> bool:
        return bool(self.filtered) and self.dialect.can("barrier")

    def behind_barrier(self, values: Sequence[Sql]) -> Sequence[Sql]:
        """The same values, past which the planner pushes no filter. One that it pushed would double at every step."""
        if not self._has_barrier:
            return values
        (barrier,) = self.compute("barrier", barrier=self.dialect.call("barrier"))
        return [s.case((barrier, value)) for value in values]

    def prevent_inlining(self) -> None:
        """Under a reader's GROUP BY, DuckDB 2.0 inlines every step into the next, which can take minutes to plan."""
        if self.dialect is DUCKDB:
            always = s.compare(self.dialect.call("random"), "<", s.integer(2))
            self.advance("not_inlined", s.select(s.STAR, source=s.table(self.last), where=always))

    def _row_number(self) -> Sql:
        if not self.dialect.can("row_number_by"):
            return self.dialect.call("row_number")
        plain_values = [column.sql for column in self.source.columns if column.storage is not Storage.OTHER]
        return self.dialect.call("row_number_by", plain_values)

    def check(self, name: str, problem: Sql, source: Sql) -> str:
        """Add a step of one row, which fails with the text of `problem`, an aggregate, unless that is NULL."""
        # The text is never a constant, as some planners would fail on that ahead of time.
        found, text = s.select(s.named(problem, "complaint"), source=source), s.column("complaint")
        passed = s.named(s.integer(1), self.names.like(name, "passed"))
        return self.add(name, s.select(passed, source=s.subquery(found, "checked"), where=holds(self.dialect, text)))

    def advance(self, name: str, query: exp.Select) -> None:
        if self._has_barrier:  # PostgreSQL never inlines a step that has a WITH, but does push filters into it.
            fence = Steps(self.dialect)
            fence.add(_FENCE, s.select(s.integer(1)))
            fence.finish(query)
        elif self.dialect.fence:
            query.set("offset", exp.Offset(expression=s.integer(0)))
        if self.dialect.longest_stage:
            self._join_stage(query, self.dialect.longest_stage)
        self.last = self.add(name, query)

    def _join_stage(self, step: exp.Select, longest: int) -> None:
        """Spark compiles adjoining steps as one stage. End the stage before this step if it would grow too long."""
        length = len(self.dialect.render(step))
        if self._stage and sum(size for _, size in self._stage) + length > longest:
            self._stage[-1][0].set("hint", exp.Hint(expressions=[self.dialect.call("end_stage")]))
            self._stage.clear()
        self._stage.append((step, length))

    def extend(self, name: str, columns: Mapping[str, Sql], joins: Sequence[exp.Join] = ()) -> list[Sql]:
        """Add a step with these new columns, whose names came from `names`, and return them."""
        if columns:
            added = (s.named(value, column) for column, value in columns.items())
            self.added += columns
            carried = s.all_of(self.last) if joins else s.STAR
            rows = self.source.named(self._given) if self.last == self._given else s.table(self.last)
            self.advance(name, s.select(carried, *added, source=rows, joins=joins))
        return [s.column(column) for column in columns]

    def look_up(self, name: str, lookups: Sequence[Lookup]) -> None:
        """`extend`, in as many steps as the engine needs for these joins."""
        for start in range(0, len(lookups), self.dialect.max_joins):
            part = lookups[start : start + self.dialect.max_joins]
            columns = {column: value for lookup in part for column, value in lookup.columns.items()}
            self.extend(name, columns, [join for lookup in part for join in lookup.joins])

    def compute(self, step: str, joins: Sequence[exp.Join] = (), **values: Sql) -> list[Sql]:
        """`extend`, with columns named after the keywords."""
        return self.extend(step, {self.names.like(name): value for name, value in values.items()}, joins)
