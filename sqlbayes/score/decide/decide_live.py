"""The action of least expected cost, for a cost table that is joined when the query runs.

The table is folded into one row of lists, so that rows are never multiplied by actions and grouped again.
"""

from collections.abc import Callable, Sequence

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.reader import Reader
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import Classes
from sqlbayes.score.decide import cost_table
from sqlbayes.score.decide.capacity import limited
from sqlbayes.score.decide.cost_table import ACTION, FIXED, Lines
from sqlbayes.score.decide.costs import Capacity, Costs, CostTable, can_multiply
from sqlbayes.score.decide.decision import Decision, saving, within_tie
from sqlbayes.score.decide.written import Reject
from sqlbayes.score.posterior import LOWEST, Posterior

IS_SCALED = s.compare(s.function("MAX", s.column("times")), "<>", FIXED)
"""An aggregate of the lines: whether any has a multiplier."""

Multiplier = Callable[[Sql], Sql]
"""The row's value of the column that a `times` names."""


def decide(pipeline: Pipeline, classes: Classes, posterior: Posterior, costs: Costs, table: CostTable) -> Decision:
    dialect, reader = pipeline.dialect, Reader(pipeline.dialect)
    columns = [column for column in pipeline.source.columns if table.times and can_multiply(column)]
    names = [dialect.call("lower", s.text(column.name)) for column in columns]
    multipliers = s.values("multipliers", ["name"], ([name] for name in [FIXED, *names]))
    reject = Reject.of(dialect, costs)
    entries = cost_table.entries(dialect, table, classes)
    lines = cost_table.lines(pipeline, entries, classes, multipliers, reject, costs.capacity)

    values = [reader.finite_number(column) for column in columns]
    if any(column.name.lower() in ("place", "rank", "action", "times", *lines.costs) for column in columns):
        # Beside a line, such a name would be taken for the line's own.
        values = pipeline.extend("multipliers", {pipeline.names.like("times"): value for value in values})

    def multiplier(times: Sql) -> Sql:
        return s.case(*zip(names, values, strict=True), of=times)

    shape = by_lists if dialect.can("fold") else by_windows
    return shape(pipeline, posterior, lines, multiplier if columns else None, costs.capacity)


def _fields(dialect: Dialect, names: Sequence[str]) -> list[Sql]:
    """Those of the line that has the alias `_line_`, in a fold of these columns."""
    if dialect.can("field"):
        return [dialect.call("field", s.integer(number)) for number, _ in enumerate(names, 1)]
    return [s.column(name, "_line_") for name in names]


def line_cost(pipeline: Pipeline, posterior: Posterior, lines: Lines, multiplier: Multiplier | None) -> Sql:
    """The expected cost of the line that has the alias `_line_`. It is NaN where its multiplier is missing."""
    dialect = pipeline.dialect
    _, times, *costs = _fields(dialect, ["place", "times", *lines.costs])
    expected = posterior.expectation(costs)
    if multiplier is None:
        return expected
    factor = s.case(
        (s.equal(times, FIXED), dialect.number(1)), otherwise=s.coalesce(multiplier(times), dialect.call("nan"))
    )
    return s.multiply(factor, expected)


def by_windows(
    pipeline: Pipeline, posterior: Posterior, lines: Lines, multiplier: Multiplier | None, capacity: Capacity | None
) -> Decision:
    """For an engine without lists: each row meets every line, and one of those pairs is kept."""
    dialect, compute = pipeline.dialect, pipeline.compute
    # A left join, so that the check is still run when there are no lines.
    joins = [s.join(s.table(lines.step, alias="_line_"), s.equal(s.integer(1), s.integer(1)), left=True)]
    (row,) = compute("numbered", [s.join(s.table(lines.check))], row=dialect.call("row_number"))
    fields = {f"line_{name}": s.column(name, "_line_") for name in ("place", "rank", "action")}
    cost, place, rank, name = compute(
        "line_costs", joins, line_cost=line_cost(pipeline, posterior, lines, multiplier), **fields
    )

    def least_of(value: Sql) -> Sql:
        return s.over(s.function("MIN", value), partition=[row])

    risk, complete = compute(
        "risk",
        risk=s.over(s.total(cost), partition=[row, rank]),
        complete=least_of(s.flag(Reader(dialect).is_finite(cost))),
    )
    (least,) = compute("least_risk", least=s.case((s.equal(complete, s.integer(1)), least_of(risk))))
    ties = s.compare(risk, "<=", within_tie(dialect, least))
    (chosen,) = compute("decision", chosen=least_of(s.case((ties, rank))))
    action, next_best = compute(
        "action",
        action_name=least_of(s.case((s.equal(rank, chosen), name))),
        next_best=least_of(s.case((s.compare(rank, "<>", chosen), risk))),
    )
    best = Decision(s.subtract(chosen, s.integer(1)), action, least, saving(dialect, next_best, least))
    if capacity:
        is_next = s.every(s.compare(rank, "<>", chosen), s.compare(risk, "<=", within_tie(dialect, next_best)))
        (second,) = compute("fallback", fallback=least_of(s.case((is_next, rank))))
        (other,) = compute("fallback_name", fallback_name=least_of(s.case((s.equal(rank, second), name))))
        fallback = Decision(s.subtract(second, s.integer(1)), other, next_best, s.NULL)
    pipeline.advance("once", s.select(s.STAR, source=s.table(pipeline.last), where=s.equal(place, s.integer(1))))
    return limited(pipeline, capacity, best, fallback) if capacity else best


def by_lists(
    pipeline: Pipeline,
    posterior: Posterior,
    lines: Lines,
    multiplier: Multiplier | None,
    capacity: Capacity | None = None,
) -> Decision:
    dialect, call, place, rank = pipeline.dialect, pipeline.dialect.call, s.column("place"), s.column("rank")
    ends = [s.named(s.function(end, place), name) for end, name in (("MIN", "first"), ("MAX", "final"))]
    actions = pipeline.add(
        "cost_actions",
        s.select(s.named(rank, "place"), ACTION, *ends, source=s.table(lines.step), group=[rank, ACTION]),
    )

    def folded(step: str, fields: list[str], **others: Sql) -> tuple[str, list[Sql]]:
        values = {"lines": call("fold", [s.column(field, "_line_") for field in ("place", *fields)]), **others}
        columns = {pipeline.names.like("cost", name): value for name, value in values.items()}
        query = s.select(*map(s.named, columns.values(), columns), source=s.table(step, alias="_line_"))
        return pipeline.add(f"{step.strip('_')}_folded", query), [s.column(name) for name in columns]

    line_step, (line_list, scaled) = folded(lines.step, ["times", *lines.costs], scaled=IS_SCALED)
    action_step, (spans, names) = folded(actions, ["first", "final"], actions=call("collect", ACTION, place))
    joins = [s.join(s.table(step)) for step in (lines.check, line_step, action_step)]

    own, first, final = _fields(dialect, ["place", "first", "final"])

    def each_line(multiplier: Multiplier | None) -> Sql:
        return call("each", line_list, s.table(lines.step), line_cost(pipeline, posterior, lines, multiplier))

    known = s.not_null(posterior.total)
    if multiplier is None:
        (risks,) = pipeline.compute("risk", joins, risks=each_line(None))
    else:
        (costs,) = pipeline.compute(
            "line_costs", joins, line_costs=s.case((scaled, each_line(multiplier)), otherwise=each_line(None))
        )
        sums = call("each", spans, s.table(actions), call("slice_sum", costs, first, final))
        complete = Reader(dialect).is_finite(call("greatest_of", costs))
        risks, known = pipeline.compute(
            "risk",
            joins[1:],
            risks=s.case((scaled, sums), otherwise=costs),
            known=s.every(known, s.either(s.negation(scaled), complete)),
        )
    (least,) = pipeline.compute("least_risk", least=s.case((known, call("least_of", risks))))
    (position,) = pipeline.compute("decision", action=call("first_at_most", risks, within_tie(dialect, least)))
    action, gain = pipeline.compute(
        "action",
        joins[2:],
        action_name=call("element", names, position),
        saving=saving(dialect, call("least_except", risks, position), least),
    )
    best = Decision(s.subtract(position, s.integer(1)), action, least, gain)
    if capacity is None:
        return best
    unless_chosen = s.case((s.equal(own, position), dialect.number(-LOWEST)), otherwise=call("element", risks, own))
    others, next_cost = pipeline.compute(
        "next_risk",
        joins[2:],
        others=call("each", spans, s.table(actions), unless_chosen),
        next_risk=call("least_except", risks, position),
    )
    (second,) = pipeline.compute("fallback", fallback=call("first_at_most", others, within_tie(dialect, next_cost)))
    (other,) = pipeline.compute("fallback_name", joins[2:], fallback_name=call("element", names, second))
    return limited(pipeline, capacity, best, Decision(s.subtract(second, s.integer(1)), other, next_cost, s.NULL))
