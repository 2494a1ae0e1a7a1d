"""The documented limits on the size of a query."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from sqlbayes.query.syntax import ROWS, Sql

_MEASURES: dict[str, Callable[[str, Sql], int]] = {
    "characters": lambda sql, _: len(sql),
    "bytes": lambda sql, _: len(sql.encode()),
    "rows": lambda _, tree: max((v.meta.get(ROWS, len(v.expressions)) for v in tree.find_all(exp.Values)), default=0),
}


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    """`characters`, `bytes`, or the `rows` of one VALUES."""
    where: str
    """What it applies to, as in `in a view`."""

    def measure(self, sql: str, tree: Sql) -> int:
        return _MEASURES[self.unit](sql, tree)
