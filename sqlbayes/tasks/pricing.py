"""Reading the costs that a call was given."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from sqlbayes import costs as rules
from sqlbayes import syntax as s
from sqlbayes.costs import Costs, CostTable, Line
from sqlbayes.engines import DuckDB, Engine
from sqlbayes.errors import Error, quoted
from sqlbayes.relation import Relation
from sqlbayes.sources import Hints, is_in_database, open_source
from sqlbayes.values import Classes, Reader, finite


@dataclass(frozen=True)
class Pricing:
    """The cost options of a call, as they were given."""

    costs: object = None
    reject_cost: float | None = None
    reject_action: str = "reject"

    def rejection(self) -> tuple[float | None, str]:
        """The cost of the reject action, if there is one, and its name."""
        cost = None if self.reject_cost is None else finite(self.reject_cost, "reject_cost")
        return cost, str(self.reject_action)

    def read(self, engine: Engine, classes: Classes, scored: Relation) -> Costs | None:
        if self.costs is None and self.reject_cost is None:
            return None
        reject_cost, action = self.rejection()
        matrix, table, paths = None, None, ()
        if self.costs is not None:
            lines, table, paths = _lines(engine, self.costs, classes)
            matrix = rules.matrix(lines, classes, scored)
        if reject_cost is not None and action in (matrix.actions if matrix else classes.texts):
            raise Error(
                f"There already is an action {quoted(action)}. Give the reject option another name with reject_action."
            )
        return Costs(matrix, table, reject_cost, action, paths)


def _lines(
    engine: Engine, costs: object, classes: Classes
) -> tuple[list[Line], CostTable | None, tuple[Path, ...]]:
    """The lines; the table, if they came from the database; and the files that they came from."""
    if isinstance(costs, Mapping):
        return rules.lines_of(costs), None, ()
    is_live = is_in_database(costs)
    with ExitStack() as stack:
        if not (is_live or isinstance(engine, DuckDB)):
            engine = stack.enter_context(closing(DuckDB.open()))
        hints = Hints(numbers=["cost", *classes.texts], texts=["action", "actual", "times"])
        table = CostTable.of(open_source(engine, costs, hints), classes)
        reader = Reader(engine.dialect)
        actual = table.actual.sql if table.actual else s.NULL
        values = [reader.level(table.action), actual, reader.text(table.times) if table.times else s.NULL]
        values += [reader.finite_number(column) for column in table.costs]
        named = (s.named(value, f"c{place}") for place, value in enumerate(values))
        found = engine.rows(s.select(*named, source=table.relation.named(), limit=rules.MOST_LINES + 1))
    if len(found) > rules.MOST_LINES:
        raise Error(
            f"The costs have over {rules.MOST_LINES:,} lines. Is {table.relation.description} a cost table?"
        )
    headings = [rules.heading_class(column.name, classes) for column in table.costs]
    lines = [
        (action, own if table.actual else heading, cost, times)
        for action, own, times, *prices in found
        for heading, cost in zip(headings, prices, strict=True)
    ]
    return lines, table if is_live else None, table.relation.paths
