"""The judged rows: scored rows beside their labels, in the narrow form that sql/steps/metrics reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlbayes.count.folds import actual_position
from sqlbayes.judge import groups
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.query.values import Classes
from sqlbayes.score import predict
from sqlbayes.score.decide.costs import Costs
from sqlbayes.score.decide.decision import decide
from sqlbayes.score.decide.risks import risks_of
from sqlbayes.score.posterior import Posterior, unbounded

ACTUAL, CHOICE, WEIGHT, LOT = map(s.column, ("actual", "choice", "weight", "lot"))


@dataclass(frozen=True)
class Scored:
    """A pipeline that has reached the posterior."""

    pipeline: Pipeline
    posterior: Posterior
    classes: Classes
    positive: int
    priors: Floats
    has_points: bool

    @property
    def ranked(self) -> list[int]:
        """The positions of the classes that have curves."""
        return [self.positive] if len(self.classes) == 2 else list(range(len(self.classes)))


def columns(scored: Scored, rows: Labelled, costs: Costs | None = None, top: int | None = None) -> dict[str, Sql]:
    """Those of the step `judged` but for its keys, then each multiplier, and a `p` and a `rank` per ranked class."""
    pipeline, posterior, classes, dialect = scored.pipeline, scored.posterior, scored.classes, rows.dialect
    zero, decision = dialect.number(0), None
    if costs:
        decision = decide(risks_of(pipeline, classes, posterior, replace(costs, table=None)), costs.capacity)
    (actual,) = pipeline.compute("labels", actual=actual_position(rows, classes))
    p = [s.or_zero(dialect.call("not_tiny", chance)) for chance in posterior.probabilities]
    squares = (s.case((s.equal(actual, s.integer(k)), zero), otherwise=s.multiply(own, own)) for k, own in enumerate(p))
    likeliest = [posterior.choice, *predict.runners_up(pipeline, posterior, top or 1)]
    ranks = _one_against_rest(pipeline, posterior)
    multipliers = costs.matrix.times if costs and costs.matrix else ()
    return {
        "actual": s.or_zero(s.add(actual, s.integer(1))),
        "choice": s.or_zero(s.add(posterior.choice, s.integer(1))),
        "action": s.or_zero(decision.rank) if decision else s.integer(0),
        "weight": s.integer(1) if rows.weight is None else rows.weight,  # Running sums of integers are much faster.
        "chance": s.or_zero(s.pick(actual, p)),
        "other_squares": s.add(*squares),
        "confidence": s.coalesce(posterior.confidence, zero),
        "is_in_top": s.flag(s.either(*(s.equal(actual, choice) for choice in likeliest))) if top else s.integer(0),
        "expected_cost": s.coalesce(decision.expected_cost, zero) if decision else s.integer(0),
        **{f"times{t}": rows.reader.finite_number(column) for t, column in enumerate(multipliers) if column},
        **{f"p{k}": p[k] for k in scored.ranked},
        **{f"rank{k}": s.or_zero(unbounded(dialect, ranks[k])) for k in scored.ranked},
        "unknown_class": s.case((s.is_null(actual), rows.reader.level(rows.target))),
    }


def query(pipeline: Pipeline, rows: Labelled, values: Mapping[str, Sql]) -> Query:
    """These values, for each row that has a label and a usable weight."""
    weight = rows.weight
    weighed = [] if weight is None else [s.compare(weight, ">", rows.dialect.number(0)), rows.reader.is_finite(weight)]
    named = map(s.named, values.values(), values)
    return s.select(*named, source=s.table(pipeline.last), where=s.every(rows.has_label, *weighed))


def judged(source: Sql, scored: Scored) -> Query:
    """The step `judged`, from rows that have the `columns`, a `group_key` and a `lot`."""
    names = ("actual", "choice", "action", "weight", "chance", "other_squares", "confidence", "is_in_top")
    positive = s.named(s.column(f"p{scored.ranked[0]}"), "positive_chance")
    return s.select(groups.KEY, LOT, *map(s.column, (*names, "expected_cost")), positive, source=source)


def by_class(source: Sql, prefix: str, positions: Sequence[int]) -> Query:
    """The step `ranked`, from such rows. Its `score` is the column of each class that starts with `prefix`."""
    class_, joins = s.integer(positions[0] + 1), []
    value = s.column(f"{prefix}{positions[0]}")
    if len(positions) > 1:
        class_ = s.column("class")
        joins = [s.join(s.subquery(s.values("classes", ["class"], ([s.integer(k + 1)] for k in positions)), "classes"))]
        value = s.case(*((s.integer(k + 1), s.column(f"{prefix}{k}")) for k in positions), of=class_)
    named = {"class": class_, "score": value, "is_hit": s.flag(s.equal(ACTUAL, class_))}
    return s.select(groups.KEY, LOT, *map(s.named, named.values(), named), WEIGHT, source=source, joins=joins)


def _one_against_rest(pipeline: Pipeline, posterior: Posterior) -> list[Sql]:
    """Each class's log odds against all others, which still tell rows apart where a probability rounds to 1."""
    dialect, scores = pipeline.dialect, posterior.scores
    if len(scores) == 2:
        return [s.subtract(*scores), s.subtract(*reversed(scores))]
    is_choice = [s.equal(posterior.choice, s.integer(k)) for k in range(len(scores))]
    others = (
        s.case((chosen, dialect.number(0)), otherwise=odds)
        for chosen, odds in zip(is_choice, posterior.odds, strict=True)
    )
    (rest,) = pipeline.compute("rest", rest=s.add(*others))
    margin = s.subtract(posterior.best, posterior.runner_up)
    lead = s.case(
        (s.compare(rest, ">", dialect.number(1e-290)), s.subtract(s.integer(0), dialect.call("ln", rest))),
        otherwise=margin,
    )
    return [
        s.case(
            (chosen, lead),
            otherwise=s.subtract(
                s.subtract(value, posterior.best), dialect.call("ln", s.subtract(posterior.total, odds))
            ),
        )
        for chosen, value, odds in zip(is_choice, scores, posterior.odds, strict=True)
    ]
