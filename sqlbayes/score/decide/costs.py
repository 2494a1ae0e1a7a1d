"""Costs: a table in either form, a capacity and a reject option, read and checked into a matrix."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from duckdb import DuckDBPyRelation

from sqlbayes.engines import DuckDB, Engine
from sqlbayes.errors import Error, listed, printable, quoted, suggestion, warn
from sqlbayes.io.files.table import Hints
from sqlbayes.io.sources import is_in_database, open_source
from sqlbayes.model import embedded
from sqlbayes.model.checks import finite, whole
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import MACRO_PREFIX
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation, Storage, find
from sqlbayes.query.values import Classes

ANY_CLASS = "*"
ROW_HASH = Column(f"{MACRO_PREFIX}tie", Storage.UNKNOWN)
"""A hash of the row without its label, which an export adds where the columns of its table are unknown."""


_MAX_LINES = 2_000_000
_MAX_WRITTEN_COSTS, _MAX_WRITTEN_ACTIONS = 2_000, 100
_MAX_CAPACITY = 2**62  # More than any table has, and still a whole number on every engine.


class Line(NamedTuple):
    """A line of the long form, as it was given."""

    action: object
    actual: Hashable
    cost: float | None
    times: str | None


@dataclass(frozen=True)
class CostTable:
    """The columns of a cost table. The wide form has no `actual`, and its cost columns are named for classes."""

    relation: Relation
    action: Column
    actual: Column | None
    costs: tuple[Column, ...]
    times: Column | None

    @classmethod
    def of(cls, relation: Relation, classes: Classes) -> "CostTable":
        action = relation.column("action", "cost table's column")
        times = relation.column("times") if relation.has("times") and classes.find("times") is None else None
        others = tuple(column for column in relation.columns if column not in (action, times))
        named = [column for column in others if heading_class(column.name, classes) is not None]
        if relation.has("actual") or (relation.has("cost") and not named):
            actual, cost = (relation.column(name, "cost table's column") for name in ("actual", "cost"))
            return cls(relation, action, actual, (cost,), times)
        notes = [column.name for column in others if column not in named and column.storage is Storage.TEXT]
        unknown = [column.name for column in others if column not in named]
        if named and notes == unknown:
            if notes:
                warn(f"Ignored {listed(notes)} in {relation.description}: it is not a class, and holds no costs.")
        else:
            raise Error(
                "A cost table has the columns action, actual and cost, or action and a column per class "
                f"({listed(classes.texts)}), but {relation.description} has "
                f"{listed(unknown) if unknown else 'only action'}."
            )
        return cls(relation, action, None, tuple(named), times)


def heading_class(name: str, classes: Classes) -> str | None:
    """The class, or `*`, that a column of the wide form is named for."""
    position = classes.find(name)
    if position is not None:
        return classes.texts[position]
    alike = find(name, (*classes.texts, ANY_CLASS))
    return alike[0] if len(alike) == 1 else None


@dataclass(frozen=True, eq=False)
class CostMatrix:
    actions: tuple[str, ...]
    times: tuple[Column | None, ...]
    """The columns that multiply costs. The first is None, for the fixed costs."""
    values: Floats
    """By action, multiplier and class. One more class, last, is any that the model lacks; NaN if no `*` covers it."""

    def with_action(self, action: str, cost: float) -> "CostMatrix":
        added = np.zeros((1, *self.values.shape[1:]))
        added[0, 0] = cost
        return CostMatrix((*self.actions, action), self.times, np.concatenate([self.values, added]))


def zero_one(classes: Classes) -> CostMatrix:
    return CostMatrix(classes.texts, (None,), 1 - np.eye(len(classes), len(classes) + 1)[:, None, :])


@dataclass(frozen=True)
class Capacity:
    """An action that at most so many rows may get, in all or for each value of a column."""

    action: str
    rows: int
    per: Column | None
    tie_columns: tuple[Column, ...]
    """A hash of these orders the rows that gain the same. The target is never among them."""


@dataclass(frozen=True)
class Costs:
    """How to decide. Without a matrix the actions are the classes, under 0/1 loss."""

    matrix: CostMatrix | None = None
    table: CostTable | None = None
    """The table that the matrix was read from, if a query is to join it."""
    reject_cost: float | None = None
    reject_action: str = "reject"
    paths: tuple[Path, ...] = ()
    """The files that the matrix was read from."""
    relation: Relation | None = None
    """The rows in the connected database that it was read from, which no output may replace."""
    lines: Sequence[Line] = ()
    """What the matrix was made of. They need no second check while they stay the same."""
    capacity: Capacity | None = None


def can_multiply(column: Column) -> bool:
    return column.storage.is_number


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

    def limit(self, scored: Relation, target: str) -> Capacity | None:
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
        others = tuple(column for column in scored.columns if column.name.lower() != target.lower())
        return Capacity(str(_text(action)), most, per, others)

    def read(self, engine: Engine, classes: Classes, scored: Relation, target: str) -> Costs | None:
        if self.reject_cost is None and self.reject_action != Pricing.reject_action:
            warn("The option reject_action has no effect without reject_cost. Give that too, or leave it out.")
        capacity = self.limit(scored, target)
        if self.costs is None and self.reject_cost is None:
            return None
        costs = Costs(None, None, *self.rejection(), capacity=capacity)
        if self.costs is not None:
            costs = _with_lines(costs, engine, self.costs, classes)
            costs = replace(costs, matrix=_matrix(costs.lines, classes, scored))
        _check_actions(costs.matrix.actions if costs.matrix else classes.texts, costs)
        return costs


def for_one_run(engine: Engine, costs: Costs | None, classes: Classes, scored: Relation) -> Costs | None:
    """A small cost table as it is at this moment, to be written in, which is faster than joining it."""
    if not (costs and costs.table and costs.matrix and _is_small(costs.matrix)):
        return costs
    matrix, lines = costs.matrix, _table_lines(engine, costs.table, classes)
    if lines != costs.lines:
        matrix = _matrix(lines, classes, scored)
        _check_actions(matrix.actions, costs)
    return replace(costs, matrix=matrix, table=None) if _is_small(matrix) else costs


def _is_small(matrix: CostMatrix) -> bool:
    return matrix.values.size <= _MAX_WRITTEN_COSTS and len(matrix.actions) <= _MAX_WRITTEN_ACTIONS


def _matrix(lines: Sequence[Line], classes: Classes, scored: Relation) -> CostMatrix:
    """The lines, checked by sql/steps/costs against the classes and the scored rows' columns."""
    columns: dict[str, Column] = {}

    @lru_cache(maxsize=None, typed=True)
    def class_text(actual: Hashable) -> str | None:
        position = None if actual is None or actual == ANY_CLASS else classes.find(actual)
        return _text(actual) if position is None else classes.texts[position]

    @cache
    def column_name(times: str) -> str:
        with suppress(Error):  # The step reports a name that is no column.
            if times and can_multiply(column := scored.column(times)):
                return columns.setdefault(column.name, column).name
        return times

    entries = pd.DataFrame(
        {
            "action": embedded.texts(_text(line.action) for line in lines),
            "actual": embedded.texts(class_text(line.actual) for line in lines),
            "cost": np.array([line.cost for line in lines], dtype=np.float64),
            "times": embedded.texts(column_name((line.times or "").strip()) for line in lines),
        }
    )
    inputs = {
        "cost_entries": entries,
        "cost_classes": pd.DataFrame({"class": embedded.texts(classes.texts)}),
        "cost_multipliers": pd.DataFrame({"name": embedded.texts(columns)}),
    }
    numeric = [column.name for column in scored.columns if can_multiply(column)]
    problems = embedded.run(["costs/lines"], "line_problems", **inputs)
    _refuse(problems, unknown_class=classes.texts, unknown_column=numeric)

    cells, actions = embedded.run(["costs/lines"], "cost_cells", **inputs), sorted(set(entries["action"]))
    values = np.zeros((len(actions), 1 + len(columns), len(classes) + 1))
    axes = {"action": actions, "times": ["", *columns], "class": [*dict.fromkeys([*classes.texts, ANY_CLASS])]}
    places = tuple(pd.Index(names, dtype=object).get_indexer(pd.Index(cells[key])) for key, names in axes.items())
    values[places] = cells["cost"]
    values[~np.isin(np.arange(len(actions)), places[0][places[2] == len(classes)]), :, -1] = np.nan
    return CostMatrix(tuple(actions), (None, *columns.values()), values)


def _check_actions(actions: Sequence[str], costs: Costs) -> None:
    reject = None if costs.reject_cost is None else costs.reject_action
    options = {"reject_name": reject, "limited_name": costs.capacity.action if costs.capacity else None}
    problems = embedded.run(
        ["costs/actions"],
        "action_problems",
        cost_actions=pd.DataFrame({"action": embedded.texts(actions)}),
        cost_options=pd.DataFrame({key: embedded.texts([name]) for key, name in options.items()}),
    )
    _refuse(problems, unknown_action=[*actions, *filter(None, [reject])])


def _refuse(problems: pd.DataFrame, **choices: Sequence[str]) -> None:
    """Raise the first problem. If it is about an unknown name, add the nearest of the `choices` for that."""
    for _, first in problems.dropna(subset="problem").sort_values(["priority", "problem"]).iterrows():
        hints = [suggestion(first[key], known) for key, known in choices.items() if pd.notna(first[key])]
        raise Error(" ".join([printable(first["problem"]), *hints[:1]]))


def _text(name: object) -> str | None:
    return None if name is None else str(name).lower() if isinstance(name, bool) else str(name)


def _dict_lines(costs: Mapping[Any, Any]) -> Iterator[Line]:
    for action, row in costs.items():
        if not isinstance(row, Mapping):
            raise Error(f"The costs of the action {quoted(action)} must map each class to a cost, as in {{'yes': 5}}.")
        for actual, cost in row.items():
            role = f"The cost of the action {quoted(action)} and the class {quoted(actual)}"
            yield Line(action, actual, None if cost is None else finite(cost, role), None)


def _with_lines(costs: Costs, engine: Engine, given: object, classes: Classes) -> Costs:
    """The same, with the lines of what was given, and where they came from."""
    if isinstance(given, Mapping):
        return replace(costs, lines=list(_dict_lines(given)))
    is_live = is_in_database(given, engine)
    with ExitStack() as stack:
        own = engine if is_live or isinstance(engine, DuckDB) else stack.enter_context(closing(DuckDB.open()))
        hints = Hints(numbers=["cost", *classes.texts], texts=["action", "actual", "times"])
        table = CostTable.of(open_source(own, given, hints), classes)
        return replace(
            costs,
            lines=_table_lines(own, table, classes),
            table=table if is_live else None,
            relation=table.relation if is_live or (own is engine and isinstance(given, DuckDBPyRelation)) else None,
            paths=table.relation.paths,
        )


def _table_lines(engine: Engine, table: CostTable, classes: Classes) -> list[Line]:
    reader = Reader(engine.dialect)
    actual = table.actual.sql if table.actual else s.NULL
    values = [reader.level(table.action), actual, reader.text(table.times) if table.times else s.NULL]
    values += [reader.finite_number(column) for column in table.costs]
    named = (s.named(value, f"c{place}") for place, value in enumerate(values))
    found = engine.rows(s.select(*named, source=table.relation.named(), limit=_MAX_LINES + 1))
    if len(found) > _MAX_LINES:
        raise Error(f"The costs have over {_MAX_LINES:,} lines. Is {table.relation.description} a cost table?")
    headings = [heading_class(column.name, classes) for column in table.costs]
    return [
        Line(action, own if table.actual else heading, cost, times)
        for action, own, times, *prices in found
        for heading, cost in zip(headings, prices, strict=True)
    ]
