"""Reading the costs that a call was given."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from sqlbayes.engines import DuckDB, Engine
from sqlbayes.errors import Error, quoted, suggestion, warn
from sqlbayes.io.sources import Hints, is_in_database, open_source
from sqlbayes.model.checks import finite, whole
from sqlbayes.query import syntax as s
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Relation, Storage
from sqlbayes.query.values import Classes
from sqlbayes.score.decide import costs as rules
from sqlbayes.score.decide.costs import Capacity, CostMatrix, Costs, CostTable, Line

_MAX_WRITTEN_COSTS, _MAX_WRITTEN_ACTIONS = 2_000, 100
_MAX_CAPACITY = 2**62  # More than any table has, and still a whole number on every engine.


@dataclass(frozen=True)
class Pricing:
    """The cost options of a call, as they were given."""

    costs: object = None
    reject_cost: float | None = None
    reject_action: str = "reject"
    capacity: object = None
    per: str | None = None

    def rejection(self) -> tuple[float | None, str]:
        """The cost of the reject action, if there is one, and its name."""
        cost = None if self.reject_cost is None else finite(self.reject_cost, "reject_cost")
        return cost, str(self.reject_action)

    def limit(self, scored: Relation) -> Capacity | None:
        """The capacity, if there is one. Its action is checked once the costs are known."""
        if self.capacity is None:
            if self.per is not None:
                raise Error("per says what a capacity is counted for. Give one too, as in capacity={'call': 50}.")
            return None
        if not isinstance(self.capacity, Mapping) or len(self.capacity) != 1:
            raise Error(
                f"capacity must map one action to a number of rows, as in {{'call': 50}}, not {quoted(self.capacity)}."
            )
        if self.costs is None and self.reject_cost is None:
            raise Error("A capacity limits an action, and without costs there are none. Give costs or reject_cost.")
        ((action, rows),) = self.capacity.items()
        most = min(whole(rows, f"The capacity of {quoted(action)}"), _MAX_CAPACITY)
        per = None if self.per is None else scored.column(str(self.per), "per column")
        if per and per.storage is Storage.OTHER:
            raise Error(f"per needs plain values, but the column {quoted(per.name)} is {per.type}. Name another.")
        return Capacity(rules.action_text(action), most, per)

    def read(self, engine: Engine, classes: Classes, scored: Relation) -> Costs | None:
        if self.reject_cost is None and self.reject_action != Pricing.reject_action:
            warn("The option reject_action has no effect without reject_cost. Give that too, or leave it out.")
        capacity = self.limit(scored)
        if self.costs is None and self.reject_cost is None:
            return None
        reject_cost, action = self.rejection()
        # Beyond a capacity any class may be the next best action, so each needs its costs.
        matrix, table = rules.zero_one(classes) if capacity else None, None
        paths: tuple[Path, ...] = ()
        if self.costs is not None:
            lines, table, paths = _lines(engine, self.costs, classes)
            matrix = rules.matrix(lines, classes, scored)
        return _consistent(Costs(matrix, table, reject_cost, action, paths, capacity), classes)


def for_one_run(engine: Engine, costs: Costs | None, classes: Classes, scored: Relation) -> Costs | None:
    """A small cost table as it is at this moment, to be written in, which is faster than joining it."""
    if not (costs and costs.table and costs.matrix and _is_small(costs.matrix)):
        return costs  # A large one is not fetched again just to be joined after all.
    matrix = rules.matrix(_table_lines(engine, costs.table, classes), classes, scored)
    return _consistent(replace(costs, matrix=matrix, table=None), classes) if _is_small(matrix) else costs


def _is_small(matrix: CostMatrix) -> bool:
    return matrix.values.size <= _MAX_WRITTEN_COSTS and len(matrix.actions) <= _MAX_WRITTEN_ACTIONS


def _consistent(costs: Costs, classes: Classes) -> Costs:
    actions = costs.matrix.actions if costs.matrix else classes.texts
    if costs.reject_cost is not None and costs.reject_action in actions:
        raise Error(
            f"There already is an action {quoted(costs.reject_action)}. "
            "Give the reject option another name with reject_action."
        )
    if costs.capacity:
        actions = (*actions, *([] if costs.reject_cost is None else [costs.reject_action]))
        if (action := costs.capacity.action) not in actions:
            raise Error(
                f"capacity names the action {quoted(action)}, which the costs lack. {suggestion(action, actions)}"
            )
        if len(actions) < 2:
            raise Error(f"The costs have no action but {quoted(action)} for the rows beyond its capacity. Add one.")
    return costs


def _lines(engine: Engine, costs: object, classes: Classes) -> tuple[list[Line], CostTable | None, tuple[Path, ...]]:
    """The lines; the table, if they came from the database; and the files that they came from."""
    if isinstance(costs, Mapping):
        return rules.lines_of(costs), None, ()
    is_live = is_in_database(costs, engine)
    with ExitStack() as stack:
        if not (is_live or isinstance(engine, DuckDB)):
            engine = stack.enter_context(closing(DuckDB.open()))
        hints = Hints(numbers=["cost", *classes.texts], texts=["action", "actual", "times"])
        table = CostTable.of(open_source(engine, costs, hints), classes)
        return _table_lines(engine, table, classes), table if is_live else None, table.relation.paths


def _table_lines(engine: Engine, table: CostTable, classes: Classes) -> list[Line]:
    reader = Reader(engine.dialect)
    actual = table.actual.sql if table.actual else s.NULL
    values = [reader.level(table.action), actual, reader.text(table.times) if table.times else s.NULL]
    values += [reader.finite_number(column) for column in table.costs]
    named = (s.named(value, f"c{place}") for place, value in enumerate(values))
    found = engine.rows(s.select(*named, source=table.relation.named(), limit=rules.MAX_LINES + 1))
    if len(found) > rules.MAX_LINES:
        raise Error(f"The costs have over {rules.MAX_LINES:,} lines. Is {table.relation.description} a cost table?")
    headings = [rules.heading_class(column.name, classes) for column in table.costs]
    return [
        (action, own if table.actual else heading, cost, times)
        for action, own, times, *prices in found
        for heading, cost in zip(headings, prices, strict=True)
    ]
