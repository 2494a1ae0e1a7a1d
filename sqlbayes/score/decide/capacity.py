"""A capacity: one action goes only to the rows that gain most from it, and the rest take their next best."""

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Storage
from sqlbayes.query.syntax import Sql
from sqlbayes.score.decide.costs import Capacity, Costs
from sqlbayes.score.decide.decision import Decision, within_tie

_MAX_TIE_COLUMNS = 32


def needs_row_numbers(dialect: Dialect, costs: Costs | None) -> bool:
    """Whether rows of equal gain go in the source's order, so that the pipeline must start by numbering them."""
    return bool(costs and costs.capacity and dialect.keeps_order)


def limited(pipeline: Pipeline, capacity: Capacity, best: Decision, fallback: Decision) -> Decision:
    """`best` is each row's decision without the capacity, and `fallback` the best of its other actions."""
    dialect, zero = pipeline.dialect, pipeline.dialect.number(0)
    wants = s.equal(dialect.exact(best.action), dialect.exact(s.text(capacity.action)))
    gains = s.every(wants, s.compare(fallback.expected_cost, ">", within_tie(dialect, best.expected_cost)))
    (gain,) = pipeline.compute("gain", gain=s.case((gains, best.saving), otherwise=zero))
    group = [Reader(dialect).grouping(capacity.per)] if capacity.per else []
    queue = s.over(s.function("ROW_NUMBER"), partition=group, order=[s.descending(gain), *_tie_order(pipeline)])
    (place,) = pipeline.compute("queue", place=queue)
    is_left_out = s.either(s.equal(gain, zero), s.compare(place, ">", s.integer(capacity.rows)))
    (turned_away,) = pipeline.compute("admitted", turned_away=s.flag(s.every(wants, is_left_out)))

    def given(otherwise: Sql, instead: Sql) -> Sql:
        return s.case((s.equal(turned_away, s.integer(1)), instead), otherwise=otherwise)

    return Decision(
        given(best.position, fallback.position),
        given(best.action, fallback.action),
        given(best.expected_cost, fallback.expected_cost),
        given(best.saving, s.subtract(zero, gain)),
    )


def _tie_order(pipeline: Pipeline) -> list[Sql]:
    """Rows of equal gain need an order of their own, or two readings of a view could name different rows."""
    if pipeline.row is not None:
        return [pipeline.row]
    reader = Reader(pipeline.dialect)
    sortable = [column for column in pipeline.source.columns if column.storage is not Storage.OTHER]
    return [reader.grouping(column) for column in sortable[:_MAX_TIE_COLUMNS]]
