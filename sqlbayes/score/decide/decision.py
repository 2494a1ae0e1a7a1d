"""What every way of deciding gives, and the arithmetic that they share."""

from dataclasses import dataclass

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.syntax import Sql
from sqlbayes.score.posterior import TIE


@dataclass(frozen=True)
class Decision:
    """Values over the last step's columns. They are NULL for a row that has no decision."""

    position: Sql
    action: Sql
    expected_cost: Sql
    saving: Sql


def within_tie(dialect: Dialect, least: Sql) -> Sql:
    """The greatest cost that ties with the least."""
    return s.add(least, s.multiply(dialect.number(TIE), dialect.call("abs", least)))


def saving(dialect: Dialect, next_best: Sql, least: Sql) -> Sql:
    return dialect.call("abs", s.subtract(next_best, least))  # In a tie, rounding may have made it negative.
