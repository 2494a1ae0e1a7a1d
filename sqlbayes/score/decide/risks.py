"""Each row's risks: the expected cost of every action, held in the way that the costs and the engine allow.

Costs that are written into the query give a column per action. A table that is joined may gain actions, so it gives
a list per row, or on an engine without lists, a line per row and action.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from sqlglot import exp

from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.reader import Reader
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import Classes
from sqlbayes.score.decide import cost_table
from sqlbayes.score.decide.cost_table import ACTION, FIXED, IS_SCALED, Lines, Reject
from sqlbayes.score.decide.costs import CostMatrix, Costs
from sqlbayes.score.posterior import LOWEST, Posterior


class Risks(ABC):
    """Actions are ranked from 1, in sorted order. The reject action is last, so it loses every tie."""

    pipeline: Pipeline
    needs: Sequence[Sql] = ()
    """What must hold for a row to have a decision."""
    joins: Sequence[exp.Join] = ()
    """What a step must join to use `name`, or `first_at_most` with `but`."""

    @abstractmethod
    def least(self, but: Sql | None = None) -> Sql:
        """The least risk, apart from that of the action of rank `but`."""

    @abstractmethod
    def first_at_most(self, bound: Sql, but: Sql | None = None) -> Sql:
        """The rank of the first such action whose risk is at most `bound`."""

    @abstractmethod
    def name(self, rank: Sql) -> Sql: ...

    def close(self) -> None:  # noqa: B027
        """Leave the pipeline with one line per row."""


def risks_of(pipeline: Pipeline, classes: Classes, posterior: Posterior, costs: Costs) -> Risks:
    if costs.table is None:
        return InColumns(pipeline, classes, posterior, costs.matrix, Reject.of(pipeline.dialect, costs))
    lines = cost_table.joined(pipeline, classes, costs, costs.table)
    return (InLists if pipeline.dialect.can("fold") else InLines)(pipeline, posterior, lines)


class InColumns(Risks):
    def __init__(
        self,
        pipeline: Pipeline,
        classes: Classes,
        posterior: Posterior,
        matrix: CostMatrix | None,
        reject: Reject | None,
    ) -> None:
        """Without a matrix the actions are the classes, and a wrong one costs 1."""
        self.pipeline, reader = pipeline, Reader(pipeline.dialect)
        needs = [s.not_null(posterior.best)] if posterior.can_rule_out else []
        if matrix is None:
            risks = [s.subtract(pipeline.dialect.number(1), chance) for chance in posterior.probabilities]
        else:
            risks = [self._risk(posterior, matrix, action) for action in range(len(matrix.actions))]
            needs += [reader.is_finite(reader.number(column)) for column in matrix.times if column]
        self.needs, self._actions = needs, list(map(s.text, matrix.actions if matrix else classes.texts))
        if reject:
            self._actions.append(reject.action)
            risks.append(reject.cost)
        names = [pipeline.names.like("risk", action.name if action.is_string else "") for action in self._actions]
        self._risks = pipeline.extend("risk", dict(zip(names, risks, strict=True)))

    def _risk(self, posterior: Posterior, matrix: CostMatrix, action: int) -> Sql:
        dialect, parts = self.pipeline.dialect, []
        for column, by_class in zip(matrix.times, matrix.values[action, :, :-1].tolist(), strict=True):
            if any(by_class):
                expected = posterior.expectation([dialect.number(cost) if cost else s.ZERO for cost in by_class])
                parts.append(s.multiply(Reader(dialect).number(column), expected) if column else expected)
        return s.add(*parts) if parts else dialect.number(0)

    def _without(self, but: Sql | None) -> list[Sql]:
        never = self.pipeline.dialect.number(-LOWEST)
        return [
            risk if but is None else s.case((s.equal(but, s.integer(rank)), never), otherwise=risk)
            for rank, risk in enumerate(self._risks, 1)
        ]

    def least(self, but: Sql | None = None) -> Sql:
        if but is not None and len(self._risks) == 1:
            return s.cast(s.NULL, "DOUBLE")
        return self.pipeline.dialect.least(*self._without(but))

    def first_at_most(self, bound: Sql, but: Sql | None = None) -> Sql:
        return s.case(*((s.compare(risk, "<=", bound), s.integer(n)) for n, risk in enumerate(self._without(but), 1)))

    def name(self, rank: Sql) -> Sql:
        return s.case(*((s.integer(n), action) for n, action in enumerate(self._actions, 1)), of=rank)


class InLists(Risks):
    """The cost table is folded into one row of lists. So rows are never multiplied, and a filter reaches the source."""

    def __init__(self, pipeline: Pipeline, posterior: Posterior, lines: Lines) -> None:
        self.pipeline, call, place, rank = pipeline, pipeline.dialect.call, s.column("place"), s.column("rank")
        ends = [s.named(s.function(end, place), name) for end, name in (("MIN", "first"), ("MAX", "final"))]
        spans = s.select(s.named(rank, "place"), ACTION, *ends, source=s.table(lines.step), group=[rank, ACTION])
        self._span_step = pipeline.add("cost_spans", spans)
        by_line, (line_list, is_scaled) = self._fold(lines.step, ["times", *lines.costs], scaled=IS_SCALED)
        by_action, (self._spans, self._names) = self._fold(
            self._span_step, ["first", "final"], actions=call("collect", ACTION, place)
        )
        self.joins, known = [by_action], s.not_null(posterior.total)
        joins = [s.join(s.table(lines.check)), by_line, by_action]

        def each_line(*, scaled: bool) -> Sql:
            return call("each", line_list, s.table(lines.step), _line_cost(pipeline, posterior, lines, scaled=scaled))

        if lines.multiplier is None:
            (self._risks,) = pipeline.compute("risk", joins, risks=each_line(scaled=False))
        else:
            # Unless some line has a multiplier, each action has one line, and nothing needs adding up.
            each = s.case((is_scaled, each_line(scaled=True)), otherwise=each_line(scaled=False))
            (costs,) = pipeline.compute("line_costs", joins, line_costs=each)
            _, first, final = _fields(pipeline, ["place", "first", "final"])
            sums = self._each_action(call("slice_sum", costs, first, final))
            is_complete = Reader(pipeline.dialect).is_finite(call("greatest_of", costs))
            self._risks, known = pipeline.compute(
                "risk",
                joins[1:],
                risks=s.case((is_scaled, sums), otherwise=costs),
                known=s.every(known, s.either(s.negation(is_scaled), is_complete)),
            )
        self.needs = [known]

    def _fold(self, step: str, fields: list[str], **others: Sql) -> tuple[exp.Join, list[Sql]]:
        """A join of one row, and its columns: the step's lines as a list, and then the `others`."""
        pipeline = self.pipeline
        values = {"lines": pipeline.dialect.call("fold", [s.column(f, "_line_") for f in ("place", *fields)]), **others}
        columns = {pipeline.names.like("cost", name): value for name, value in values.items()}
        query = s.select(*map(s.named, columns.values(), columns), source=s.table(step, alias="_line_"))
        return s.join(s.table(pipeline.add(f"{step.strip('_')}_folded", query))), [s.column(name) for name in columns]

    def _each_action(self, value: Sql) -> Sql:
        return self.pipeline.dialect.call("each", self._spans, s.table(self._span_step), value)

    def least(self, but: Sql | None = None) -> Sql:
        call = self.pipeline.dialect.call
        return call("least_of", self._risks) if but is None else call("least_except", self._risks, but)

    def first_at_most(self, bound: Sql, but: Sql | None = None) -> Sql:
        dialect, risks = self.pipeline.dialect, self._risks
        if but is not None:
            (rank,) = _fields(self.pipeline, ["place"])
            never = dialect.number(-LOWEST)
            risks = self._each_action(
                s.case((s.equal(rank, but), never), otherwise=dialect.call("element", risks, rank))
            )
            (risks,) = self.pipeline.compute("other_risks", self.joins, other_risks=risks)
        return dialect.call("first_at_most", risks, bound)

    def name(self, rank: Sql) -> Sql:
        return self.pipeline.dialect.call("element", self._names, rank)


class InLines(Risks):
    """Each row meets every line of the cost table, and windows compare the lines of one row."""

    def __init__(self, pipeline: Pipeline, posterior: Posterior, lines: Lines) -> None:
        self.pipeline, dialect = pipeline, pipeline.dialect
        (self._row,) = pipeline.compute("numbered", [s.join(s.table(lines.check))], row=dialect.call("row_number"))
        # A left join, so that the check still runs when there are no lines.
        every_line = s.join(s.table(lines.step, alias="_line_"), s.equal(s.integer(1), s.integer(1)), left=True)
        cost, self._place, self._rank, self._name = pipeline.compute(
            "line_costs",
            [every_line],
            line_cost=_line_cost(pipeline, posterior, lines, scaled=True),
            **{f"line_{name}": s.column(name, "_line_") for name in ("place", "rank", "action")},
        )
        self._risk, is_complete = pipeline.compute(
            "risk",
            risk=s.over(s.total(cost), partition=[self._row, self._rank]),
            complete=self._least(s.flag(Reader(dialect).is_finite(cost))),
        )
        self.needs = [s.equal(is_complete, s.integer(1))]

    def _least(self, value: Sql, *conditions: Sql, but: Sql | None = None) -> Sql:
        """Over those lines of the row that meet the conditions."""
        conditions += () if but is None else (s.compare(self._rank, "<>", but),)
        chosen = s.case((s.every(*conditions), value)) if conditions else value
        return s.over(s.function("MIN", chosen), partition=[self._row])

    def least(self, but: Sql | None = None) -> Sql:
        return self._least(self._risk, but=but)

    def first_at_most(self, bound: Sql, but: Sql | None = None) -> Sql:
        return self._least(self._rank, s.compare(self._risk, "<=", bound), but=but)

    def name(self, rank: Sql) -> Sql:
        return self._least(self._name, s.equal(self._rank, rank))

    def close(self) -> None:
        is_first = s.equal(self._place, s.integer(1))
        self.pipeline.advance("once", s.select(s.STAR, source=s.table(self.pipeline.last), where=is_first))


def _fields(pipeline: Pipeline, names: Sequence[str]) -> list[Sql]:
    """The fields of the line that has the alias `_line_`. `names` start with the first that was folded."""
    if pipeline.dialect.can("field"):
        return [pipeline.dialect.call("field", s.integer(number)) for number, _ in enumerate(names, 1)]
    return [s.column(name, "_line_") for name in names]


def _line_cost(pipeline: Pipeline, posterior: Posterior, lines: Lines, *, scaled: bool) -> Sql:
    """The expected cost of the line that has the alias `_line_`. If `scaled`, a missing multiplier makes it NaN."""
    dialect, (_, times, *costs) = pipeline.dialect, _fields(pipeline, ["place", "times", *lines.costs])
    if not (scaled and lines.multiplier):
        return posterior.expectation(costs)
    own = s.coalesce(lines.multiplier(times), dialect.call("nan"))
    return s.multiply(s.case((s.equal(times, FIXED), dialect.number(1)), otherwise=own), posterior.expectation(costs))
