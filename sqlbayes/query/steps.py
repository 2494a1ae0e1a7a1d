"""The builder of every WITH clause: named steps, either generated or read from the files of sql/steps."""

from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from sqlbayes.query import step_files
from sqlbayes.query import syntax as s
from sqlbayes.query.comments import COMMENTS
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.naming import Names
from sqlbayes.query.syntax import Query, Sql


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
        for name, query, comment in step_files.parsed(file, integers):
            columns = {table.name: self.columns(table.name) for table in query.find_all(exp.Table)}
            self.add(name, step_files.translated(query, self.dialect, self._names, columns), comment)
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
