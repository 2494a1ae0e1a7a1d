"""Queries that judge scored rows against their labels. What each gives does not grow with the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlbayes.count.folds import actual_position
from sqlbayes.count.queries import Labelled
from sqlbayes.judge import grouping
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.profile import POSITION, VALUE, unpivot
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.query.values import Classes
from sqlbayes.score import posterior as score
from sqlbayes.score import runners_up
from sqlbayes.score.decide.costs import Costs
from sqlbayes.score.decide.decision import decide
from sqlbayes.score.decide.risks import risks_of
from sqlbayes.score.families.scope import Scores
from sqlbayes.score.posterior import Posterior

CALIBRATION_BINS = 10
EPSILON = 2.220446049250313e-16
_CERTAINTIES = (0.999, 0.9999, 0.999999)

ACTUAL, CHOICE, WEIGHT, CONFIDENCE, HIT = map(s.column, ("actual", "choice", "weight", "confidence", "hit"))


@dataclass(frozen=True)
class Judged:
    """The narrow table that the other queries read."""

    query: Query
    summed: list[str]
    """Its columns whose means are metrics."""


def judged(
    pipeline: Pipeline,
    rows: Labelled,
    classes: Classes,
    posterior: Posterior,
    costs: Costs | None,
    ranked: list[int],
    by: Column | None = None,
    top: int | None = None,
) -> Judged:
    """A line per judged row, with a `p` and a `rank` for each of the `ranked` classes."""
    dialect, zero, one = pipeline.dialect, pipeline.dialect.number(0), pipeline.dialect.number(1)
    action = s.integer(0)
    if costs:
        risks = risks_of(pipeline, classes, posterior, replace(costs, table=None))
        action = s.subtract(decide(risks, costs.capacity).rank, s.integer(1))
    (actual,) = pipeline.compute("labels", actual=actual_position(rows, classes))
    p = [s.or_zero(value) for value in posterior.probabilities]
    misses = (dialect.call("not_tiny", s.subtract(p[k], s.flag(s.equal(actual, s.integer(k))))) for k in range(len(p)))
    errors = pipeline.extend("errors", {pipeline.names.like("error"): miss for miss in misses})
    ranks = _one_against_rest(pipeline, posterior)
    times = costs.matrix.times[1:] if costs and costs.matrix else ()
    summed = {
        "confidence": s.coalesce(posterior.confidence, zero),
        "log_loss": log_loss(dialect, s.or_zero(s.pick(actual, p))),
        "brier": s.add(*(dialect.call("square", error) for error in errors), s.flag(s.is_null(actual))),
        **{f"times{t}": rows.reader.finite_number(column) for t, column in enumerate(times) if column},
    }
    if by and len(classes) == 2:
        summed["predicted"] = dialect.call("not_tiny", p[ranked[0]])
    if top:
        positions = Classes(tuple(map(str, range(len(classes)))), "INTEGER")
        likeliest = [posterior.choice, *list(runners_up.values(pipeline, positions, posterior, top))[::2]]
        summed["top_accuracy"] = s.flag(s.either(*(s.equal(actual, position) for position in likeliest)))
    columns = {
        "actual": actual,
        "unknown_class": s.case((s.is_null(actual), rows.reader.level(rows.target))),
        "choice": posterior.choice,
        "action": action,
        "weight": one if rows.weight is None else rows.weight,
        **summed,
        **{f"p{k}": p[k] for k in ranked},
        **{f"rank{k}": s.or_zero(score.unbounded(dialect, ranks[k])) for k in ranked},
    }
    weighed = [] if rows.weight is None else [s.compare(rows.weight, ">", zero), rows.reader.is_finite(rows.weight)]
    named = *map(s.named, columns.values(), columns), *grouping.carried(dialect, by)
    query = s.select(*named, source=s.table(pipeline.last), where=s.every(rows.has_label, *weighed))
    return Judged(pipeline.finish(query), list(summed))


def most_rivals(dialect: Dialect, source: Relation, per: Column | None) -> Query:
    """The greatest number of rows that share one capacity."""
    group = [Reader(dialect).grouping(per)] if per else []
    sizes = s.select(s.named(s.count(), source.fresh_name("rivals")), source=source.named(), group=group)
    return s.select(s.function("MAX", s.column(source.fresh_name("rivals"))), source=s.subquery(sizes, "sizes"))


def log_loss(dialect: Dialect, probability: Sql) -> Sql:
    """Of a row, from the probability of its class. It is clipped, as in scikit-learn."""
    clipped = dialect.least(dialect.greatest(probability, dialect.number(EPSILON)), dialect.number(1 - EPSILON))
    return s.subtract(dialect.number(0), dialect.call("ln", clipped))


def _one_against_rest(pipeline: Pipeline, posterior: Posterior) -> Scores:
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


def weighted_sum(value: Sql, name: str) -> Sql:
    return s.named(s.total(s.multiply(WEIGHT, value)), name)


def outcomes(dialect: Dialect, rows: Sql, summed: Sequence[str], by: Column | None, limit: int) -> Query:
    """The weighted sums of some columns, for each combination of group, actual class, prediction and action."""
    key = [ACTUAL, s.column("unknown_class"), CHOICE, s.column("action")]
    sums = s.named(s.total(WEIGHT), "rows"), *(weighted_sum(s.column(name), name) for name in summed)
    heading = grouping.heading(dialect, by)
    return s.select(*heading, *key, *sums, source=rows, group=[*grouping.terms(by), *key], limit=limit)


def by_class(
    dialect: Dialect, rows: Sql, prefix: str, ranked: list[int], *carried: Sql
) -> list[tuple[Sql, Sql, list[Sql]]]:
    """Subqueries that have between them a `value`, `hit` and `weight` per row and ranked class.

    With each comes its class's position, and its other columns. A scan and a sort per class are twice as fast as one
    of all the classes, where those are few.
    """

    def part(source: Sql, position: Sql, value: Sql, *keys: Sql) -> tuple[Sql, Sql, list[Sql]]:
        hit = s.named(s.flag(s.equal(ACTUAL, position)), "hit")
        cells = s.select(*keys, s.named(value, "value"), hit, WEIGHT, source=source)
        return s.subquery(cells, "classes"), position, list(keys)

    if len(ranked) <= dialect.max_scans:
        return [part(rows, s.integer(k), s.column(f"{prefix}{k}"), *carried) for k in ranked]
    cells = unpivot(dialect, rows, [s.column(f"{prefix}{k}") for k in ranked], ACTUAL, WEIGHT, *carried)
    return [part(cells, POSITION, VALUE, POSITION, *carried)]


def calibration(dialect: Dialect, rows: Sql, ranked: list[int]) -> Query:
    tenths = dialect.call("floor", s.multiply(VALUE, s.integer(CALIBRATION_BINS)))
    part = s.named(dialect.least(s.cast(tenths, "INTEGER"), s.integer(CALIBRATION_BINS - 1)), "bin")
    sums = [
        s.named(s.total(WEIGHT), "rows"),
        weighted_sum(dialect.call("not_tiny", VALUE), "predicted"),
        weighted_sum(HIT, "observed"),
    ]
    queries = [
        s.select(
            s.named(position, "position"),
            s.column("bin"),
            *sums,
            source=s.subquery(s.select(s.STAR, part, source=cells), "binned"),
            group=[*keys, s.column("bin")],
        )
        for cells, position, keys in by_class(dialect, rows, "p", ranked)
    ]
    return s.union_all(queries)


def confidences(dialect: Dialect, rows: Sql) -> Query:
    """The rows and the right predictions in each percent of confidence, and in finer steps near certainty."""
    finer = (s.flag(s.compare(CONFIDENCE, ">=", dialect.number(level))) for level in _CERTAINTIES)
    part = s.add(dialect.call("floor", s.multiply(CONFIDENCE, s.integer(100))), *finer)
    binned = s.subquery(s.select(s.STAR, s.named(part, "bin"), source=rows), "binned")
    sums = [s.named(s.total(WEIGHT), "rows"), weighted_sum(s.flag(s.equal(ACTUAL, CHOICE)), "right")]
    return s.select(s.named(s.function("MIN", CONFIDENCE), "threshold"), *sums, source=binned, group=[s.column("bin")])
