"""The builder of every WITH clause: named steps, either generated or read from the files of sql/steps."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib import resources

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.qualify_columns import qualify_columns
from sqlglot.schema import MappingSchema

from sqlbayes.query import syntax as s
from sqlbayes.query.comments import COMMENTS
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.naming import Names
from sqlbayes.query.syntax import Query, Sql

_HEADING = re.compile(r"((?:^--.*\n)*)^(\w+) AS \(", re.MULTILINE)
_OPERATIONS: dict[type[Sql], str] = {exp.Ln: "ln", exp.Sign: "sign", exp.Floor: "floor"}


class Steps:
    """A step is known by the name that it was given, even if the query has to number that name to keep it unique."""

    def __init__(self, dialect: Dialect, reads: Iterable[str] = (), prefix: str = "") -> None:
        """`reads` are the tables that the query reads, which no step may hide. `prefix` starts each step's name."""
        self.dialect = dialect
        self._prefix = prefix
        self._unique_names = Names(reads)
        self._steps: dict[str, exp.CTE] = {}
        self._names: dict[str, str] = {}
        self._columns: dict[str, Sequence[str]] = {}
        self._is_recursive = False

    def add(self, name: str, query: Query, comment: str | None = None, columns: Sequence[str] = ()) -> str:
        """Add a step, and return its name in the query. From here on, `name` means this step and no earlier one.

        Give `columns` if the query has a `*` and a file will read it.
        """
        unique = self._names[name] = self._unique_names.exact(self._prefix + name)
        step = self._steps[unique] = exp.CTE(this=query, alias=exp.TableAlias(this=s.identifier(unique)))
        step.meta[s.COMMENT] = comment or COMMENTS.get(name)
        self._columns[unique] = columns
        return unique

    def values(self, name: str, types: Mapping[str, str], rows: Sequence[Sequence[object]], comment: str) -> str:
        """Add a step of constants. The first row is cast, as a column may have nothing but NULL."""
        first, *others = [[self._literal(value) for value in row] for row in rows or [[None] * len(types)]]
        typed = list(map(s.cast, first, types.values()))
        if rows:
            query = s.values(name, list(types), [typed, *others])
        else:
            source = s.subquery(s.select(s.named(s.integer(1), "one")), "nothing")
            query = s.select(*map(s.named, typed, types), source=source, where=s.FALSE)
        return self.add(name, query, comment, list(types))

    def _literal(self, value: object) -> Sql:
        if isinstance(value, float):
            return self.dialect.number(value)
        return s.NULL if value is None else s.integer(value) if isinstance(value, int) else s.text(str(value))

    def include(self, file: str, *, once: Sequence[str] = (), **integers: int) -> None:
        """Add a file's steps. `integers` fill its placeholders, and the steps named in `once` get `compute_once`."""
        for name, query, comment in _parsed(file, integers):
            columns = {table.name: self.columns(table.name) for table in query.find_all(exp.Table)}
            self.add(name, _translated(query, self.dialect, self._names, columns), comment)
            if name in once:
                self.compute_once(name)

    def union(self, name: str, steps: Sequence[str], types: Mapping[str, str], comment: str | None = None) -> None:
        """Add a step with the rows of several. It has the columns of `types`, which are NULL where a step lacks one."""
        parts = [
            s.select(
                *(s.column(n) if n in self.columns(step) else s.named(s.cast(s.NULL, t), n) for n, t in types.items()),
                source=self.table(step),
            )
            for step in steps
        ]
        self.add(name, s.union_all(parts), comment)

    def table(self, name: str) -> exp.Table:
        return s.table(self._names[name], alias=None if self._names[name] == name else name)

    def alias(self, name: str, step: str) -> None:
        """Let later steps read that step, as it is now, under this name."""
        self._names[name] = self._names[step]

    def has(self, name: str) -> bool:
        return name in self._names

    def query(self, name: str) -> Query:
        query: Query = self._steps[self._names[name]].this
        return query

    def columns(self, name: str) -> Sequence[str]:
        return self._columns[self._names[name]] or self.query(name).named_selects

    def compute_at_each_use(self, name: str) -> None:
        """For a step as large as the source, which an engine should not keep in memory."""
        if self.dialect.hints_materialized:
            self._steps[self._names[name]].set("materialized", False)

    def compute_once(self, name: str) -> None:
        """For a small step with many readers. Some engines would otherwise run it again for each."""
        dialect, names, step = self.dialect, self.columns(name), s.table(self._names[name])
        if dialect.hints_materialized:
            self._steps[step.name].set("materialized", True)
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
        """The query, after all the steps."""
        if self._steps:
            query.set("with_", exp.With(expressions=list(self._steps.values()), recursive=self._is_recursive))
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


@cache
def _file_text(file: str) -> str:
    return resources.files("sqlbayes.sql").joinpath(f"steps/{file}.sql").read_text(encoding="utf-8").strip()


@cache
def file_steps(file: str) -> list[tuple[str, str]]:
    """Each step's name, and its query as it is written."""
    _, *parts = _HEADING.split(_file_text(file))
    return [(name, rest[: rest.rindex(")")]) for name, rest in zip(parts[1::3], parts[2::3], strict=True)]


def _parsed(file: str, integers: Mapping[str, int]) -> Iterator[tuple[str, Query, str]]:
    """Each step's name, query and comment. `integers` fill the file's placeholders, such as `:pivot`."""
    comments = {name: " ".join(lines.replace("--", "").split()) for lines, name in _HEADING.findall(_file_text(file))}
    tree = sqlglot.parse_one(f"WITH {_file_text(file)} SELECT 1")
    for placeholder in list(tree.find_all(exp.Placeholder)):
        placeholder.replace(s.integer(integers[placeholder.name]))
    for step in tree.args["with_"].expressions:
        yield step.alias, step.this.pop(), comments[step.alias].replace("'", "’")


def _translated(
    query: Query, dialect: Dialect, names: Mapping[str, str], columns: Mapping[str, Sequence[str]]
) -> Query:
    """A parsed step, in the dialect. For each step that it reads, give its name in the query and its columns."""
    if dialect.qualifies_columns:
        schema = MappingSchema({step: dict.fromkeys(own, "UNKNOWN") for step, own in columns.items()})
        qualify_columns(query, schema, expand_alias_refs=False)
        for union in list(query.find_all(exp.Union)):  # The names that sqlglot gives a later branch may repeat.
            for column, name in zip(union.expression.expressions, union.named_selects, strict=True):
                column.replace(s.named(column.unalias().copy(), name))
    for node in reversed(list(query.dfs())):
        node.comments = None
        if isinstance(node, exp.Identifier):
            node.set("quoted", True)
        elif isinstance(node, exp.Div):
            node.set("typed", True)  # One side is always a double.
        elif isinstance(node, exp.Table) and names[node.name] != node.name:
            node.replace(s.table(names[node.name], alias=node.alias_or_name))
        elif (spelled := _spelled(dialect, node)) is not None:
            node.replace(spelled)
    return query


def _spelled(dialect: Dialect, node: Sql) -> Sql | None:
    """The dialect's own form of a node that sqlglot would translate wrongly."""
    if isinstance(node, exp.Literal) and node.is_number and not node.is_int:
        return dialect.number(float(node.this))
    if isinstance(node, exp.Coalesce) and _is_join_key(node):
        return s.column(node.this.name, node.this.table)  # No step has a full join, so the left side has the key.
    if isinstance(node, exp.Least | exp.Greatest):
        extreme = dialect.least if isinstance(node, exp.Least) else dialect.greatest
        return extreme(node.this, *node.expressions)
    return dialect.call(_OPERATIONS[type(node)], node.this) if type(node) in _OPERATIONS else None


def _is_join_key(node: exp.Coalesce) -> bool:
    """sqlglot turns a column of `USING` into a COALESCE of that column from each side."""
    return all(isinstance(own, exp.Column) and own.name == node.this.name for own in (node.this, *node.expressions))
