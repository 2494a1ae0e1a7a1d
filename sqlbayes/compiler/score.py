"""The log-sum, and the softmax that turns its scores into probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlbayes import likelihoods
from sqlbayes import syntax as s
from sqlbayes.assembly.pipeline import Pipeline
from sqlbayes.assembly.scope import Scope, Scores
from sqlbayes.dialects import Dialect
from sqlbayes.sheet import IMPOSSIBLE, Key
from sqlbayes.syntax import Sql
from sqlbayes.values import Classes

TIE = 1e-12
"""Scores this close, and costs this close relative to their size, differ only by rounding."""
LOWEST = -1e300


def tempered(scope: Scope, evidence: Sql) -> Sql:
    """Evidence as a calibration scales it."""
    key = Key("temperature")
    if scope.parameters.is_live or scope.fitted.parameters.numbers[key] != 1:
        return s.multiply(scope.parameters.number(key), evidence)
    return evidence


def log_sum(scope: Scope, also: Mapping[str, Sql] | None = None) -> Scores:
    """Add the steps up to each class's score. `also` are further columns that use the scope."""
    terms = [term.scores for family in likelihoods.scoring(scope.fitted.spec) for term in family.terms(scope)]
    intercepts = scope.parameters.vector(Key("intercept"))
    scores = {
        scope.pipeline.names.like("score", text): s.add(intercept, tempered(scope, s.add(*evidence)))
        for text, intercept, *evidence in zip(scope.fitted.classes.texts, intercepts, *terms, strict=True)
    }
    return scope.close({**scores, **(also or {})})[: len(scores)]


def unbounded(dialect: Dialect, value: Sql) -> Sql:
    """A score or a difference of scores, with true infinities where it holds the stand-in for ln 0."""
    infinite = s.compare(dialect.call("abs", value), ">", dialect.number(-IMPOSSIBLE))
    return s.case(
        (infinite, s.multiply(dialect.call("sign", value), dialect.call("infinity"))), otherwise=value
    )


def significant(dialect: Dialect, value: Sql) -> Sql:
    """The value, or zero where it is so small that a product of it would underflow, which some engines refuse."""
    return s.case(
        (s.compare(dialect.call("abs", value), ">", dialect.number(1e-100)), value),
        otherwise=dialect.number(0),
    )


def first_at(dialect: Dialect, scores: Scores, best: Sql, but: Sql | None = None) -> Sql:
    """The position of the first score that reaches `best`, other than the one at `but`."""
    floor = s.subtract(best, dialect.number(TIE))
    others = (lambda k: []) if but is None else (lambda k: [s.compare(but, "<>", s.integer(k))])
    return s.case(
        *(
            (s.every(s.compare(score, ">=", floor), *others(k)), s.integer(k))
            for k, score in enumerate(scores)
        )
    )


def best_except(dialect: Dialect, scores: Scores, position: Sql) -> Sql:
    lowest = dialect.number(LOWEST)
    return dialect.greatest(
        *(s.case((s.equal(position, s.integer(k)), lowest), otherwise=v) for k, v in enumerate(scores))
    )


@dataclass(frozen=True)
class Posterior:
    """Columns of the last step. All but the scores are NULL where every class is impossible."""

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


def posterior(pipeline: Pipeline, classes: Classes, scores: Scores) -> Posterior:
    dialect, names = pipeline.dialect, pipeline.names
    (top,) = pipeline.compute("ranking", top=dialect.greatest(*scores))
    (best,) = pipeline.compute(
        "possible", best=s.case((s.compare(top, ">", dialect.number(IMPOSSIBLE)), top))
    )
    # Less the best score, no exponent is positive, so nothing overflows.
    each = {
        names.like("odds", text): dialect.call("exp", s.subtract(score, best))
        for text, score in zip(classes.texts, scores, strict=True)
    }
    *odds, choice = pipeline.extend("odds", {**each, names.like("choice"): first_at(dialect, scores, best)})
    second = dialect.least(*scores) if len(scores) == 2 else best_except(dialect, scores, choice)
    total, runner_up = pipeline.compute("totals", total=s.add(*odds), runner_up=second)
    shares = {
        names.like("p", text): s.divide(value, total) for text, value in zip(classes.texts, odds, strict=True)
    }
    *probabilities, confidence = pipeline.extend(
        "posterior", {**shares, names.like("confidence"): s.divide(dialect.number(1), total)}
    )
    return Posterior(scores, best, choice, runner_up, odds, total, probabilities, confidence)
