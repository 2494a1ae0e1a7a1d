"""Explanations: a line per row and term, whose evidence sums to the row's log odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from sqlglot import exp

from sqlbayes.model.statistics import IMPOSSIBLE, Key
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Column
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.score import families
from sqlbayes.score.parameters import Parameters
from sqlbayes.score.posterior import best_except, first_at, log_sum, unbounded
from sqlbayes.score.scope import Scope, Scores, Term
from sqlbayes.score.shapes.words import Joined

OUTPUTS = ("row", "term", "value", "evidence")
ROW, TERM, VALUE, EVIDENCE = map(s.column, OUTPUTS)
_PLACE = s.column("place")


@dataclass(frozen=True)
class Question:
    keep: tuple[Column, ...] = ()
    top: int | None = None
    for_class: int | None = None
    against_class: int | None = None


def explain(parameters: Parameters, question: Question) -> Query:
    pipeline, dialect, scope = parameters.pipeline, parameters.dialect, Scope(parameters)
    row = pipeline.start(numbered=True) or s.NULL
    lines = [line for family in families.scoring(scope.fitted.spec) for line in family.evidence(scope)]
    terms = [Term("(prior)", parameters.vector(Key("intercept"))), *(t for t in lines if isinstance(t, Term))]

    lists = {
        pipeline.names.like("term", term.name): dialect.call(
            "array", [s.cast(value, "DOUBLE") for value in term.scores]
        )
        for term in terms
    }
    shown = [_shown(scope, term) for term in terms]
    carried = {
        pipeline.names.like("heat"): parameters.tempered(dialect.number(1)),
        pipeline.names.like("positive"): parameters.positive(),
    }
    heat, positive = map(s.column, carried)
    sides = _sides(scope, log_sum(scope, {**lists, **carried}), question, positive)
    compared = pipeline.add("compared", s.select(s.STAR, source=s.table(pipeline.last)))

    def margin(values: Sql) -> Sql:
        return s.subtract(*(dialect.call("element", values, s.add(side, s.integer(1))) for side in sides))

    prior, *others = (margin(s.column(name)) for name in lists)
    margins = [prior, *(s.multiply(heat, other) for other in others)]
    cells = s.select(
        s.named(row, "row"),
        *(term.heading[0] for term in terms if term.heading),
        dialect.call("unpivot_pairs", s.integer(len(terms)), shown, margins),
        source=s.table(compared),
    )
    position = s.column("position")
    names = s.pick(position, (term.heading[0] if term.heading else s.text(term.name) for term in terms))
    named = s.not_null(names) if any(term.heading for term in terms) else None
    parts = [_line(ROW, position, names, VALUE, s.column("other"), source=s.subquery(cells, "cells"), where=named)]
    for found in (cast(Joined, line) for line in lines if not isinstance(line, Term)):
        sums = dialect.call("array", [s.total(s.column(name)) for name in parameters.class_columns])
        key = [s.column(name) for name in (*parameters.segment_keys, "key", "word")]
        each = s.select(*key, s.named(sums, "sums"), source=s.table(found.step), group=key)
        match = s.join(s.subquery(each, "words"), parameters.match("words", {"key": found.digest}))
        evidence = s.multiply(heat, margin(s.column("sums", "words")))
        place = s.integer(len(terms) + len(parts))
        parts.append(
            _line(
                row,
                place,
                s.text(found.feature.name),
                s.column("word", "words"),
                evidence,
                source=s.table(compared),
                joins=[match],
            )
        )

    step = pipeline.add("lines", s.union_all(parts))
    if question.top is not None:
        step = pipeline.add("strongest", _strongest(scope, step, question.top))
    own = {name: s.column(name, step) for name in (*OUTPUTS, "place")}
    kept = [s.column(column.name, compared) for column in question.keep]
    return pipeline.finish(
        s.select(
            own["row"],
            *kept,
            own["term"],
            own["value"],
            s.named(unbounded(dialect, own["evidence"]), "evidence"),
            source=s.table(step),
            joins=[s.join(s.table(compared), s.equal(row, own["row"]))] if kept else [],
            order=[own["row"], own["place"], own["value"]],
        )
    )


def _line(*values: Sql, source: Sql, joins: Sequence[exp.Join] = (), where: Sql | None = None) -> Query:
    return s.select(
        *map(s.named, values, ("row", "place", "term", "value", "evidence")), source=source, joins=joins, where=where
    )


def _shown(scope: Scope, term: Term) -> Sql:
    """The row's value in the term's column, or in both of them."""
    if term.heading:
        return term.heading[1]
    values = [scope.reader.text(scope.column(feature)) for feature in (term.feature, term.feature2) if feature]
    if len(values) == 2:
        first, second = (s.coalesce(value, s.text("NULL")) for value in values)
        return s.concat(first, s.text(" × "), second)
    return values[0] if values else s.cast(s.NULL, "VARCHAR")


def _sides(scope: Scope, scores: Scores, question: Question, positive: Sql) -> list[Sql]:
    """The positions of the classes that the evidence is for and against. One not given is the best other."""
    pipeline, dialect = scope.pipeline, scope.dialect
    given = [s.integer(side) for side in (question.for_class, question.against_class) if side is not None]
    (top,) = pipeline.compute("top", top=dialect.greatest(*scores))
    first = given[0] if given else positive if len(scores) == 2 else first_at(dialect, scores, top)
    (one,) = pipeline.compute("one_side", one=s.case((s.compare(top, ">", dialect.number(IMPOSSIBLE)), first)))
    (rival,) = pipeline.compute("rival", rival=best_except(dialect, scores, one))
    (other,) = pipeline.compute(
        "other_side", other=given[1] if len(given) == 2 else first_at(dialect, scores, rival, but=one)
    )
    return [other, one] if question.for_class is None and given else [one, other]


def _strongest(scope: Scope, lines: str, top: int) -> Query:
    """The prior, the `top` strongest other lines, and the rest as one."""
    order = [
        s.flag(s.compare(_PLACE, ">", s.integer(0))),
        s.descending(scope.dialect.call("abs", EVIDENCE)),
        _PLACE,
        VALUE,
    ]
    rank = s.column("rank")
    ranked = s.select(
        s.STAR, s.named(s.over(s.function("ROW_NUMBER"), partition=[ROW], order=order), "rank"), source=s.table(lines)
    )
    kept = s.compare(rank, "<=", s.integer(top + 1))
    merged = _line(
        ROW,
        s.case((kept, rank), otherwise=s.integer(top + 2)),
        s.case((kept, TERM), otherwise=s.text("(other)")),
        s.case((kept, VALUE)),
        EVIDENCE,
        source=s.subquery(ranked, "ranked"),
    )
    key = [ROW, _PLACE, TERM, VALUE]
    return s.select(*key, s.named(s.total(EVIDENCE), "evidence"), source=s.subquery(merged, "merged"), group=key)
