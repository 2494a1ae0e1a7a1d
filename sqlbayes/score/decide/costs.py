"""What costs are: a table in either form, the matrix that it gives, a capacity, and a reject option."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sqlbayes.errors import Error, listed, warn
from sqlbayes.model.statistics import Floats
from sqlbayes.query.pipeline import MACRO_PREFIX
from sqlbayes.query.relation import Column, Relation, Storage, find
from sqlbayes.query.values import Classes

ANY_CLASS = "*"
ROW_HASH = Column(f"{MACRO_PREFIX}tie", Storage.UNKNOWN)
"""A hash of the row without its label, which an export adds where the columns of its table are unknown."""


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
