"""A cost table that is read and checked when the query runs, so that a view follows its edits."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.query.values import Classes
from sqlbayes.score.decide.costs import Capacity, Costs, CostTable, can_multiply, heading_class

ACTION, ACTUAL, COST, TIMES = map(s.column, ("action", "actual", "cost", "times"))
FIXED = s.text("")
"""The `times` of a line that nothing multiplies."""
IS_SCALED = s.compare(s.function("MAX", TIMES), "<>", FIXED)
"""An aggregate of the lines: whether any has a multiplier."""


@dataclass(frozen=True)
class Reject:
    cost: Sql
    action: Sql

    @classmethod
    def of(cls, dialect: Dialect, costs: Costs) -> "Reject | None":
        if costs.reject_cost is None:
            return None
        return cls(dialect.number(costs.reject_cost), s.text(costs.reject_action))


@dataclass(frozen=True)
class Lines:
    """A step with a row per action and multiplier, in the order of `place` (from 1), the reject action last.

    It has `action`, its `rank` (from 1), `times` in lower case, and the `costs` columns, one per class.
    """

    step: str
    costs: list[str]
    check: str
    """A step of one row, which fails if the table is invalid."""
    multiplier: Callable[[Sql], Sql] | None = None
    """Gives the scored row's value of the column that a `times` names."""


def joined(pipeline: Pipeline, classes: Classes, costs: Costs, table: CostTable) -> Lines:
    """The lines of a table whose columns are known."""
    dialect = pipeline.dialect
    columns = [column for column in pipeline.source.columns if table.times and can_multiply(column)]
    names = [dialect.call("lower", s.text(column.name)) for column in columns]
    multipliers = s.values("multipliers", ["name"], ([name] for name in [FIXED, *names]))
    entries, reject = _entries(dialect, table, classes), Reject.of(dialect, costs)
    found = lines(pipeline, entries, classes, multipliers, reject, costs.capacity)
    if not columns:
        return found
    values = [Reader(dialect).finite_number(column) for column in columns]
    if any(column.name.lower() in ("place", "rank", "action", "times", *found.costs) for column in columns):
        # A line has columns of these names too, so the source's are copied under others.
        values = pipeline.extend("multipliers", {pipeline.names.like("times"): value for value in values})
    return replace(found, multiplier=lambda times: s.case(*zip(names, values, strict=True), of=times))


def _entries(dialect: Dialect, table: CostTable, classes: Classes) -> Query:
    """Either form of table as `action`, `actual` (a class's text, if it names one), `cost` and `times`."""
    reader = Reader(dialect)
    action = reader.level(table.action)
    times = s.coalesce(dialect.call("trim", reader.text(table.times)), FIXED) if table.times else FIXED

    def of_column(actual: Sql, cost: Column) -> Query:
        values = {"action": action, "actual": actual, "cost": reader.finite_number(cost), "times": times}
        return s.select(*map(s.named, values.values(), values), source=table.relation.named("costs"))

    if table.actual is None:
        return s.union_all(
            [of_column(dialect.exact(s.text(str(heading_class(cost.name, classes)))), cost) for cost in table.costs]
        )
    return of_column(class_named(reader, table.actual, classes), table.costs[0])


def class_named(reader: Reader, actual: Column, classes: Classes) -> Sql:
    """The class that a value names, or else its own text."""
    level = reader.level(actual, classes.storage.origin, classes.texts)
    same = actual.storage is Storage.TEXT and classes.storage.origin == "text"
    return level if same else s.coalesce(level, reader.text(actual))


def lines(
    pipeline: Pipeline,
    entries: Query,
    classes: Classes,
    multipliers: Query,
    reject: Reject | None,
    capacity: Capacity | None = None,
) -> Lines:
    """Add the steps from the entries to a line per action. `multipliers` lists each `name` that `times` may have."""
    dialect = pipeline.dialect
    lowered = [ACTION, ACTUAL, COST, s.named(dialect.call("lower", TIMES), "times")]
    pipeline.add("cost_entries", s.select(*lowered, source=s.subquery(entries, "entries")))
    texts = ([dialect.exact(s.text(text))] for text in classes.texts)
    pipeline.add("cost_classes", s.values("classes", ["class"], texts), columns=["class"])
    pipeline.add("cost_multipliers", multipliers, columns=["name"])
    pipeline.include("costs/lines")
    check = _check(pipeline, reject, capacity)

    names, last = [f"cost_{k}" for k in range(1, len(classes) + 1)], s.column("last")
    by_class = [s.or_zero(s.total(s.case((s.equal(s.column("class"), s.text(text)), COST)))) for text in classes.texts]
    own = [s.named(s.integer(0), "last"), ACTION, TIMES, *map(s.named, by_class, names)]
    parts: list[Query] = [s.select(*own, source=pipeline.table("cost_cells"), group=[ACTION, TIMES])]
    if reject:
        line = [s.integer(1), reject.action, FIXED, *[reject.cost] * len(names)]
        parts.append(s.select(*line, source=pipeline.table("cost_options"), where=s.not_null(reject.cost)))
    order = [last, dialect.call("by_code_point", ACTION)]
    numbered = s.select(
        s.named(s.cast(s.over(s.function("ROW_NUMBER"), order=[*order, TIMES]), "INTEGER"), "place"),
        s.named(s.cast(s.over(s.function("DENSE_RANK"), order=order), "INTEGER"), "rank"),
        ACTION,
        TIMES,
        *map(s.column, names),
        source=s.subquery(s.union_all(parts), "lines"),
    )
    return Lines(pipeline.add("cost_lines", numbered), names, check)


def _check(pipeline: Pipeline, reject: Reject | None, capacity: Capacity | None) -> str:
    options = {
        "reject_name": s.case((s.not_null(reject.cost), reject.action)) if reject else s.NULL,
        "limited_name": s.text(capacity.action) if capacity else s.NULL,
    }
    pipeline.add("cost_options", s.select(*(s.named(s.cast(v, "VARCHAR"), name) for name, v in options.items())))
    pipeline.add("cost_actions", s.select(ACTION, source=pipeline.table("cost_entries"), distinct=True))
    pipeline.include("costs/actions")
    problem, key = s.column("problem"), [s.column("priority"), s.column("problem")]
    found = s.union_all([s.select(*key, source=pipeline.table(step)) for step in ("line_problems", "action_problems")])
    first = s.select(problem, source=s.subquery(found, "problems"), where=s.not_null(problem), order=key, limit=1)
    return pipeline.check("cost_check", s.function("MIN", problem), s.subquery(first, "first_problem"))
