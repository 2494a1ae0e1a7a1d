"""Cost tables: their three forms, read into one checked matrix."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sqlbayes.errors import Error, listed, quoted, suggestion, warn
from sqlbayes.model.checks import finite
from sqlbayes.model.statistics import Floats
from sqlbayes.query.relation import Column, Relation, Storage, find
from sqlbayes.query.values import Classes

ANY_CLASS = "*"
MAX_LINES = 2_000_000

Line = tuple[object, object, object, object]
"""action, actual, cost, times"""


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


def lines_of(costs: Mapping[Any, Any]) -> list[Line]:
    for action, row in costs.items():
        if not isinstance(row, Mapping):
            raise Error(f"The costs of the action {quoted(action)} must map each class to a cost, as in {{'yes': 5}}.")
    return [(action, actual, cost, None) for action, row in costs.items() for actual, cost in row.items()]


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
    per: Column | None = None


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
    capacity: Capacity | None = None


def action_text(name: object) -> str:
    return str(name).lower() if isinstance(name, bool) else str(name)


def matrix(lines: Iterable[Line], classes: Classes, scored: Relation) -> CostMatrix:
    """Check the lines against the classes and the scored rows' columns."""
    star = len(classes)
    positions: dict[tuple[type, object], int] = {}
    by_action: dict[str, dict[int, dict[Column | None, float]]] = {}
    for name, actual, cost, times in lines:
        if name is None or actual is None:
            raise Error(
                f"A line of the costs has no {'action' if name is None else 'actual'}. Fill it in, or delete it."
            )
        action = action_text(name)
        line = f"the action {quoted(action)} and the class {quoted(actual)}"
        if (type(actual), actual) not in positions:
            role = f"The cost of the action {quoted(action)}"
            positions[type(actual), actual] = star if actual == ANY_CLASS else classes.position(actual, role)
        multiplier = _multiplier(scored, str(times).strip()) if times is not None and str(times).strip() else None
        cells = by_action.setdefault(action, {}).setdefault(positions[type(actual), actual], {})
        if multiplier in cells:
            raise Error(f"The costs have more than one line for {line}. Keep one.")
        if cost is None:
            raise Error(f"The cost of {line} is missing or not a number. Fill it in.")
        cells[multiplier] = finite(cost, f"The cost of {line}")
    if not by_action:
        raise Error("The costs have no lines. Give a cost for each action and class.")

    actions = sorted(by_action)
    multipliers = tuple(dict.fromkeys([None, *(m for a in by_action.values() for cells in a.values() for m in cells)]))
    values = np.zeros((len(actions), len(multipliers), star + 1))
    for a, action in enumerate(actions):
        general = by_action[action].get(star, {})
        for k, text in enumerate(classes.texts):
            cells = by_action[action].get(k, general)
            _check_cover(action, text, cells, list(general))
            values[a, :, k] = [cells.get(multiplier, 0.0) for multiplier in multipliers]
        values[a, :, star] = [general.get(multiplier, 0.0) for multiplier in multipliers] if general else np.nan
    return CostMatrix(tuple(actions), multipliers, values)


def _check_cover(
    action: str, text: str, cells: Mapping[Column | None, float], general: Sequence[Column | None]
) -> None:
    if not cells:
        raise Error(
            f"The costs have no line for the action {quoted(action)} and the class {quoted(text)}. "
            "Add one, or a line whose actual is '*'."
        )
    for multiplier in general:
        if multiplier not in cells:
            part = "fixed cost" if multiplier is None else f"cost times {quoted(multiplier.name)}"
            raise Error(
                f"The action {quoted(action)} has a {part} for '*', but the class {quoted(text)} has lines of its "
                "own without one. Add that line for the class, with a cost of 0 if it does not apply."
            )


def can_multiply(column: Column) -> bool:
    return column.storage.is_number


def _multiplier(scored: Relation, name: str) -> Column:
    column = scored.column(name, "costs' times column")
    if not can_multiply(column):
        hint = suggestion(name, (other.name for other in scored.columns if can_multiply(other)))
        held = "text" if column.storage is Storage.TEXT else "no numbers"
        raise Error(f"The costs' times column {quoted(name)} holds {held}. Cast it, or name another. {hint}")
    return column
