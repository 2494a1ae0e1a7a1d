"""The action of least expected cost, for costs that are written into the query."""

from dataclasses import dataclass

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.reader import Reader
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import Classes
from sqlbayes.score.decide.capacity import limited
from sqlbayes.score.decide.costs import Capacity, CostMatrix, Costs
from sqlbayes.score.decide.decision import Decision, saving, within_tie
from sqlbayes.score.posterior import LOWEST, Posterior


@dataclass(frozen=True)
class Reject:
    cost: Sql
    action: Sql

    @classmethod
    def of(cls, dialect: Dialect, costs: Costs) -> "Reject | None":
        return (
            None if costs.reject_cost is None else cls(dialect.number(costs.reject_cost), s.text(costs.reject_action))
        )


def decide(
    pipeline: Pipeline,
    classes: Classes,
    posterior: Posterior,
    matrix: CostMatrix | None,
    reject: Reject | None,
    capacity: Capacity | None = None,
) -> Decision:
    """Without a matrix the actions are the classes, under 0/1 loss."""
    dialect = pipeline.dialect
    known = [s.not_null(posterior.best)] if posterior.can_rule_out else []
    if matrix is None:
        actions, risks = _zero_one(dialect, classes, posterior)
    else:
        actions, risks = [s.text(action) for action in matrix.actions], _risks(dialect, matrix, posterior)
        reader = Reader(dialect)
        known += [reader.is_finite(reader.number(column)) for column in matrix.times if column]
    if reject:  # It comes last, so it loses every tie.
        actions, risks = [*actions, reject.action], [*risks, reject.cost]

    names = [pipeline.names.like("risk", action.name if action.is_string else "") for action in actions]
    risks = pipeline.extend("risk", dict(zip(names, risks, strict=True)))
    least = dialect.least(*risks)
    (least,) = pipeline.compute("least_risk", least=s.case((s.every(*known), least)) if known else least)
    (position,) = pipeline.compute("decision", action=_first_at(dialect, risks, least))
    never = dialect.number(-LOWEST)
    others = [s.case((s.equal(position, s.integer(a)), never), otherwise=risk) for a, risk in enumerate(risks)]
    gain = saving(dialect, dialect.least(*others), least) if len(risks) > 1 else s.cast(s.NULL, "DOUBLE")
    best = Decision(position, s.pick(position, actions), least, gain)
    if capacity is None:
        return best
    (next_cost,) = pipeline.compute("next_risk", next_risk=dialect.least(*others))
    (second,) = pipeline.compute("fallback", fallback=_first_at(dialect, others, next_cost))
    return limited(pipeline, capacity, best, Decision(second, s.pick(second, actions), next_cost, s.NULL))


def _first_at(dialect: Dialect, risks: list[Sql], least: Sql) -> Sql:
    bound = within_tie(dialect, least)
    return s.case(*((s.compare(risk, "<=", bound), s.integer(a)) for a, risk in enumerate(risks)))


def _zero_one(dialect: Dialect, classes: Classes, posterior: Posterior) -> tuple[list[Sql], list[Sql]]:
    """Of all the classes, only the best two can matter, and the second is never chosen."""
    one = dialect.number(1)
    second = s.divide(dialect.call("exp", s.subtract(posterior.runner_up, posterior.best)), posterior.total)
    best = s.pick(posterior.choice, map(s.text, classes.texts))
    return [best, s.NULL], [s.subtract(one, posterior.confidence), s.subtract(one, second)]


def _risks(dialect: Dialect, matrix: CostMatrix, posterior: Posterior) -> list[Sql]:
    reader, risks = Reader(dialect), []
    for by_multiplier in matrix.values[:, :, :-1].tolist():
        parts = []
        for column, by_class in zip(matrix.times, by_multiplier, strict=True):
            if any(by_class):
                expected = posterior.expectation([dialect.number(cost) if cost else s.ZERO for cost in by_class])
                parts.append(s.multiply(reader.number(column), expected) if column else expected)
        risks.append(s.add(*parts) if parts else dialect.number(0))
    return risks
