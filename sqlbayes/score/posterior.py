"""The log-sum, and the softmax that turns its scores into probabilities."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlbayes.model.statistics import IMPOSSIBLE, Key
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import Classes
from sqlbayes.score import families
from sqlbayes.score.parameters import Parameters
from sqlbayes.score.scope import Scope, Scores, Term

TIE = 1e-12
"""Scores this close, and costs this close relative to their size, differ only by rounding."""
LOWEST = -1e300
_SECOND = s.integer(1)
_MAX_PLAIN_FEATURES = 8  # A query that a person may read takes the faster shapes only beyond this.
_MAX_INLINE_CLASSES = 4
_MIN_GUARDED_AS_ONE = 3
_MAX_GUARDED_AS_ONE = 500  # Each is written twice, and more take longer to plan than that saves.


def log_sum(scope: Scope, also: Mapping[str, Sql] | None = None) -> Scores:
    """Add the steps up to each class's score. `also` are further columns that use the scope."""
    used, parameters = families.scoring(scope.fitted.spec), scope.parameters
    every = [(term, family.looks_up and term.looks_up) for family in used for term in family.terms(scope)]
    computed, terms = ([term for term, looks_up in every if looks_up == wanted] for wanted in (False, True))
    if parameters.is_internal or len(scope.fitted.spec.features) > _MAX_PLAIN_FEATURES:
        if computed and terms:  # The joins then carry one sum per class, in place of every column.
            sums = [s.add(*own) for own in _by_class(_guarded_as_one(scope, computed))]
            computed = [Term("(measured)", scope.before_lookups(sums))]
        terms = _guarded_as_one(scope, [*terms, *computed])
    else:
        terms += computed
    scores = {}
    for text, intercept, own in zip(
        scope.fitted.classes.texts, parameters.vector(Key("intercept")), _by_class(terms), strict=True
    ):
        evidence = s.add(*own)
        scaled = evidence if evidence is s.ZERO else parameters.tempered(evidence)
        scores[scope.pipeline.names.like("score", text)] = s.add(intercept, *(own if scaled is evidence else [scaled]))
    return scope.close({**scores, **(also or {})})[: len(scores)]


def _by_class(terms: Sequence[Term]) -> Iterator[tuple[Sql, ...]]:
    return zip(*(term.scores for term in terms), strict=True)


def _guarded_as_one(scope: Scope, terms: list[Term]) -> list[Term]:
    """Terms that are seldom missing may be guarded as one, and each only where that fails."""
    seldom_missing = [t for t in terms if t.feature and not scope.fitted.had_gaps(t.feature)]
    size = len(seldom_missing) * len(scope.fitted.classes)
    if not scope.dialect.guards_slowly or len(seldom_missing) < _MIN_GUARDED_AS_ONE or size > _MAX_GUARDED_AS_ONE:
        return terms
    guarded = ((s.add(*map(s.unguarded, own)), s.add(*own)) for own in _by_class(seldom_missing))
    together = [each if each is s.ZERO else s.coalesce(once, each) for once, each in guarded]
    return [Term("(complete)", together), *(term for term in terms if term not in seldom_missing)]


def unbounded(dialect: Dialect, value: Sql) -> Sql:
    """A score or a difference of scores, with true infinities where it holds the stand-in for ln 0."""
    infinite = s.compare(dialect.call("abs", value), ">", dialect.number(-IMPOSSIBLE))
    return s.case((infinite, s.multiply(dialect.call("sign", value), dialect.call("infinity"))), otherwise=value)


def first_at(dialect: Dialect, scores: Scores, best: Sql, but: Sql | None = None) -> Sql:
    """The position of the first score that reaches `best`, other than the one at `but`."""
    floor = s.subtract(best, dialect.number(TIE))
    branches = []
    for k, score in enumerate(scores):
        allowed = [] if but is None else [s.compare(but, "<>", s.integer(k))]
        branches.append((s.every(s.compare(score, ">=", floor), *allowed), s.integer(k)))
    return s.case(*branches)


def best_except(dialect: Dialect, scores: Scores, position: Sql) -> Sql:
    lowest = dialect.number(LOWEST)
    return dialect.greatest(
        *(s.case((s.equal(position, s.integer(k)), lowest), otherwise=v) for k, v in enumerate(scores))
    )


@dataclass(frozen=True)
class Posterior:
    """Values over the last step's columns. All but the scores and log odds are NULL where every class is impossible."""

    scores: Scores
    best: Sql
    choice: Sql
    """The position of the most probable class."""
    runner_up: Sql
    """The second best score."""
    odds: Scores
    """Of each class against the best."""
    total: Sql
    probabilities: Scores
    confidence: Sql
    log_odds: Sql
    can_rule_out: bool

    def expectation(self, values: Sequence[Sql]) -> Sql:
        """The mean of a value per class under these probabilities. `s.ZERO` stands for a value of zero."""
        terms = (s.multiply(value, odds) for value, odds in zip(values, self.odds, strict=True) if value is not s.ZERO)
        return s.divide(s.add(*terms), self.total)


def to_posterior(
    parameters: Parameters,
    scope: Scope | None = None,
    also: Mapping[str, Sql] | None = None,
    rebase: Callable[[Scores], Scores] | None = None,
) -> Posterior:
    """Add the steps from the source to the posterior.

    `also` are further columns that use the `scope`. `rebase` moves the scores to other base rates.
    """
    pipeline, classes, positive = parameters.pipeline, parameters.fitted.classes, parameters.positive()
    carried = {} if positive.is_int else {pipeline.names.like("positive_class"): positive}
    scores = log_sum(scope or Scope(parameters), {**carried, **(also or {})})
    return softmax(
        pipeline,
        classes,
        rebase(scores) if rebase else scores,
        next(map(s.column, carried), positive),
        can_rule_out=parameters.can_rule_out or rebase is not None,
    )


def softmax(
    pipeline: Pipeline, classes: Classes, scores: Scores, positive: Sql = _SECOND, *, can_rule_out: bool = True
) -> Posterior:
    """`positive` is the position of the class that the log odds of two are about."""
    dialect, names, best = pipeline.dialect, pipeline.names, pipeline.dialect.greatest(*scores)
    if len(scores) > (_MAX_INLINE_CLASSES if can_rule_out else 2):
        (best,) = pipeline.compute("top", top=best)
    if can_rule_out:
        (best,) = pipeline.compute("best", best=s.case((s.compare(best, ">", dialect.number(IMPOSSIBLE)), best)))
    each = {
        names.like("odds", text): dialect.call("exp", s.subtract(score, best))
        for text, score in zip(classes.texts, scores, strict=True)
    }
    if len(scores) == 2 and not can_rule_out:
        first = s.flag(s.compare(s.subtract(scores[1], scores[0]), ">", dialect.number(TIE)))
    else:
        first = first_at(dialect, scores, best)
    *odds, choice = pipeline.extend("posterior", {**each, names.like("choice"): first})
    if len(scores) == 2:
        total, runner_up = s.add(*odds), dialect.least(*scores)
        sides = [s.subtract(*scores), s.subtract(*reversed(scores))]
        log_odds = sides[int(positive.name)] if positive.is_int else s.pick(positive, sides)
    else:
        total, runner_up = pipeline.compute(
            "totals", total=s.add(*odds), runner_up=best_except(dialect, scores, choice)
        )
        log_odds = s.subtract(best, runner_up)
    probabilities, confidence = [s.divide(own, total) for own in odds], s.divide(dialect.number(1), total)
    return Posterior(scores, best, choice, runner_up, odds, total, probabilities, confidence, log_odds, can_rule_out)
