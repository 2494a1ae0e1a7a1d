"""The decision: the action of least expected cost, within any capacity."""

from dataclasses import dataclass

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Storage
from sqlbayes.query.syntax import Sql
from sqlbayes.score.decide.costs import ROW_HASH, Capacity, Costs
from sqlbayes.score.decide.risks import Risks
from sqlbayes.score.posterior import TIE


@dataclass(frozen=True)
class Decision:
    """Values over the last step's columns. They are NULL for a row that has no decision."""

    rank: Sql
    """The action's place among the actions, from 1."""
    action: Sql
    expected_cost: Sql
    saving: Sql


def decide(risks: Risks, capacity: Capacity | None = None) -> Decision:
    pipeline, dialect = risks.pipeline, risks.pipeline.dialect
    least = s.case((s.every(*risks.needs), risks.least())) if risks.needs else risks.least()
    (least,) = pipeline.compute("least_risk", least=least)
    (rank,) = pipeline.compute("decision", action=risks.first_at_most(_within_tie(dialect, least)))
    # ClickHouse 25.8 refuses a view in which a step has the name of an output column.
    action, next_risk = pipeline.compute(
        "chosen_action", risks.joins, action_name=risks.name(rank), next_risk=risks.least(rank)
    )
    # In a tie, rounding may make the difference negative.
    best = Decision(rank, action, least, dialect.call("abs", s.subtract(next_risk, least)))
    if capacity is None:
        risks.close()
        return best
    runner_up = risks.first_at_most(_within_tie(dialect, next_risk), rank)
    (next_rank,) = pipeline.compute("fallback", risks.joins, fallback=runner_up)
    (next_action,) = pipeline.compute("fallback_name", risks.joins, fallback_name=risks.name(next_rank))
    risks.close()
    return _rationed(pipeline, capacity, best, Decision(next_rank, next_action, next_risk, s.NULL))


def needs_row_numbers(dialect: Dialect, costs: Costs | None) -> bool:
    """Whether the pipeline must start by numbering the rows, so that a capacity can tell identical ones apart."""
    return bool(costs and costs.capacity and dialect.keeps_order)


def _within_tie(dialect: Dialect, least: Sql) -> Sql:
    """The greatest cost that differs from the least only by rounding."""
    return s.add(least, s.multiply(dialect.number(TIE), dialect.call("abs", least)))


def _rationed(pipeline: Pipeline, capacity: Capacity, best: Decision, fallback: Decision) -> Decision:
    """The limited action goes to the rows that gain most from it. The others take their `fallback`."""
    dialect, zero = pipeline.dialect, pipeline.dialect.number(0)
    wants = s.equal(dialect.exact(best.action), dialect.exact(s.text(capacity.action)))
    gains = s.every(wants, s.compare(fallback.expected_cost, ">", _within_tie(dialect, best.expected_cost)))
    (gain,) = pipeline.compute("gain", gain=s.case((gains, best.saving), otherwise=zero))
    group = [Reader(dialect).grouping(capacity.per)] if capacity.per else []
    order = [s.descending(gain), *_tie_breakers(pipeline, capacity)]
    (place,) = pipeline.compute("queue", place=s.over(s.function("ROW_NUMBER"), partition=group, order=order))
    is_left_out = s.either(s.equal(gain, zero), s.compare(place, ">", s.integer(capacity.rows)))
    (turned_away,) = pipeline.compute("admitted", turned_away=s.flag(s.every(wants, is_left_out)))

    def given(otherwise: Sql, instead: Sql) -> Sql:
        return s.case((s.equal(turned_away, s.integer(1)), instead), otherwise=otherwise)

    return Decision(
        given(best.rank, fallback.rank),
        given(best.action, fallback.action),
        given(best.expected_cost, fallback.expected_cost),
        given(best.saving, s.subtract(zero, gain)),
    )


def _tie_breakers(pipeline: Pipeline, capacity: Capacity) -> list[Sql]:
    """Rows of equal gain go by a hash of their values, so that neither their order nor their label decides.

    Rows that agree in all those values are shuffled too, as a table is often sorted by its label.
    """
    dialect, reader, row = pipeline.dialect, Reader(pipeline.dialect), [pipeline.row] if pipeline.row else []
    if capacity.tie_columns == (ROW_HASH,):
        return [ROW_HASH.sql, *(dialect.call("shuffle", [number]) for number in row)]
    if dialect.can("shuffle"):
        values = [
            reader.any_text(c) if c.storage is Storage.OTHER else reader.grouping(c) for c in capacity.tie_columns
        ]
        return [dialect.call("shuffle", hashed) for hashed in (values, row) if hashed]
    texts = [s.coalesce(reader.any_text(column), s.text("")) for column in capacity.tie_columns]
    joined = s.concat(*(piece for text in texts for piece in (text, s.text("|"))))
    return [dialect.call("digest", joined), *row]
