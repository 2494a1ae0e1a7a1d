"""A query of named steps, some built here and some transpiled from the files of sql/."""

import re
from collections.abc import Iterable, Iterator, Sequence
from importlib import resources

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.qualify_columns import qualify_columns
from sqlglot.schema import MappingSchema

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.syntax import Query, Sql

_HEADING = re.compile(r"((?:^--.*\n)*)^(\w+) AS \(", re.MULTILINE)
_OPERATIONS: dict[type[Sql], str] = {exp.Ln: "ln", exp.Sign: "sign", exp.Floor: "floor"}


def _parsed(file: str, integers: dict[str, int]) -> Iterator[tuple[str, Query, str]]:
    """Each step's name, query and comment."""
    text = resources.files("sqlbayes.sql").joinpath(f"steps/{file}.sql").read_text(encoding="utf-8")
    comments = {name: " ".join(lines.replace("--", "").split()) for lines, name in _HEADING.findall(text)}
    tree = sqlglot.parse_one(f"WITH {text} SELECT 1")
    for placeholder in list(tree.find_all(exp.Placeholder)):
        placeholder.replace(s.integer(integers[placeholder.name]))
    for step in tree.args["with_"].expressions:
        yield step.alias, step.this.pop(), comments[step.alias].replace("'", "’")


def _is_join_key(node: exp.Coalesce) -> bool:
    """Whether it is what sqlglot makes of a column of `USING`."""
    return all(isinstance(own, exp.Column) and own.name == node.this.name for own in (node.this, *node.expressions))


class Plan:
    """Steps are known by the names that they were given, even where the query must call them otherwise."""

    def __init__(self, dialect: Dialect, taken: Iterable[str]) -> None:
        """`taken` are the names of the tables that the query reads."""
        self.dialect = dialect
        self._steps = s.Steps(taken)
        self._names: dict[str, str] = {}
        self._columns: dict[str, Sequence[str]] = {}
        self._materialized: dict[str, bool] = {}
        self._is_recursive = False

    def add(self, name: str, query: Query, comment: str, columns: Sequence[str] = ()) -> None:
        """A later step of the same name takes this one's place. `columns` are needed where the query has a `*`."""
        self._columns[name] = columns or query.named_selects
        self._names[name] = self._steps.add(name, query, comment or None)

    def values(self, name: str, types: dict[str, str], rows: Sequence[Sequence[object]], comment: str) -> None:
        """A step of constants. The first row is cast, as a column may have nothing but NULL."""
        first, *others = [[self._literal(value) for value in row] for row in rows or [[None] * len(types)]]
        typed = list(map(s.cast, first, types.values()))
        if rows:
            query = s.values(name, list(types), [typed, *others])
        else:
            source = s.subquery(s.select(s.named(s.integer(1), "one")), "nothing")
            query = s.select(*map(s.named, typed, types), source=source, where=s.FALSE)
        self.add(name, query, comment, list(types))

    def _literal(self, value: object) -> Sql:
        if isinstance(value, float):
            return self.dialect.number(value)
        return s.NULL if value is None else s.integer(value) if isinstance(value, int) else s.text(str(value))

    def table(self, name: str) -> exp.Table:
        return s.table(self._names[name], alias=None if self._names[name] == name else name)

    def alias(self, name: str, step: str) -> None:
        """Let the files read that step, as it is now, under this name."""
        self._names[name], self._columns[name] = self._names[step], self._columns[step]

    def has(self, name: str) -> bool:
        return name in self._names

    def columns(self, name: str) -> Sequence[str]:
        return self._columns[name]

    def include(self, file: str, *, once: Sequence[str] = (), **integers: int) -> None:
        """Add a file's steps. `integers` fill its placeholders, such as `:pivot`."""
        for name, query, comment in _parsed(file, integers):
            self.add(name, self._transpiled(query), comment)
            if name in once:
                self.compute_once(name)

    def _transpiled(self, query: Query) -> Query:
        if self.dialect.qualifies_columns:
            schema = MappingSchema({step: dict.fromkeys(own, "UNKNOWN") for step, own in self._columns.items()})
            qualify_columns(query, schema, expand_alias_refs=False)
            for union in list(query.find_all(exp.Union)):  # sqlglot's own names for a later branch may repeat.
                for column, name in zip(union.expression.expressions, union.named_selects, strict=True):
                    column.replace(s.named(column.unalias().copy(), name))
        for node in reversed(list(query.dfs())):
            node.comments = None
            if isinstance(node, exp.Identifier):
                node.set("quoted", True)
            elif isinstance(node, exp.Div):
                node.set("typed", True)  # One side is always a double.
            elif isinstance(node, exp.Table) and self._names[node.name] != node.name:
                node.replace(s.table(self._names[node.name], alias=node.alias_or_name))
            elif (spelled := self._spelled(node)) is not None:
                node.replace(spelled)
        return query

    def _spelled(self, node: Sql) -> Sql | None:
        """The dialect's own form of what sqlglot would get wrong."""
        if isinstance(node, exp.Literal) and node.is_number and not node.is_int:
            return self.dialect.number(float(node.this))
        if isinstance(node, exp.Coalesce) and _is_join_key(node):
            return s.column(node.this.name, node.this.table)  # No join here is a full one.
        if isinstance(node, exp.Least | exp.Greatest):
            extreme = self.dialect.least if isinstance(node, exp.Least) else self.dialect.greatest
            return extreme(node.this, *node.expressions)
        return self.dialect.call(_OPERATIONS[type(node)], node.this) if type(node) in _OPERATIONS else None

    def compute_at_each_use(self, name: str) -> None:
        """For a step as large as the source, which an engine should not keep."""
        if self.dialect.hints_materialized:
            self._materialized[self._names[name]] = False

    def compute_once(self, name: str) -> None:
        """For a small step with many readers, each of which some engines would run it for."""
        dialect, names, step = self.dialect, self._columns[name], s.table(self._names[name])
        if dialect.hints_materialized:
            self._materialized[step.name] = True
        elif dialect.can("held_rows"):
            cells = (s.named(dialect.call("held_cell", s.integer(n)), own) for n, own in enumerate(names, 1))
            rows = dialect.call(
                "held_rows", step, [s.named(s.column(own), f"col{n}") for n, own in enumerate(names, 1)]
            )
            self.add(name, s.select(*cells, source=rows), "the same, computed once for all its readers")
        elif dialect.keeps_recursive_steps:
            self.add(name, kept := exp.Union(distinct=False), "the same, computed once as it is recursive", names)
            kept.set("this", s.select(s.STAR, source=step))
            kept.set("expression", s.select(s.STAR, source=s.table(self._names[name]), where=s.FALSE))
            self._is_recursive = True

    def finish(self, query: Query) -> Query:
        query = self._steps.finish(query)
        query.args["with_"].set("recursive", self._is_recursive)
        for step in query.args["with_"].expressions:
            step.set("materialized", self._materialized.get(step.alias))
        return query


def holds(dialect: Dialect, problem: Sql) -> Sql:
    """A condition that is true if the text is NULL, and otherwise fails the query with it."""
    return s.case((s.is_null(problem), s.TRUE), otherwise=failure(dialect, problem))


def failure(dialect: Dialect, reason: Sql) -> Sql:
    is_signed = "sqlbayes: " in dialect.operations["fail"]
    return dialect.call("fail", reason if is_signed else s.concat(s.text("sqlbayes: "), reason))


def message(template: str, value: Sql) -> Sql:
    """The template with the quoted value for its last `{}`. It is NULL if the value is."""
    before, _, after = template.rpartition("{}")
    return s.concat(s.text(f'{before}"'), value, s.text(f'"{after}'))
