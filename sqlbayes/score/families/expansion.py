"""Gaussian terms as dot products of lists, which DuckDB plans and runs faster than a term per column and class.

A row's lists are the powers z⁰, z¹ and z² that `polynomials` has the coefficients of, all zero where it has no value.
"""

from collections.abc import Iterator, Sequence

from sqlbayes.model.features import Feature
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families import polynomials
from sqlbayes.score.families.base import Term
from sqlbayes.score.families.polynomials import POWERS, Run
from sqlbayes.score.families.scope import Scope

_MIN_COLUMNS = 8
_MIN_READ_TERMS = 600  # A query that a person may read keeps its plain terms until they are slow to plan.


def suitable(scope: Scope, features: Sequence[Feature]) -> list[Feature]:
    """The features to score so."""
    parameters, has_columns = scope.parameters, len(features) >= _MIN_COLUMNS
    has_terms = len(features) * len(scope.fitted.classes) >= _MIN_READ_TERMS
    pays = (has_columns and (has_terms or parameters.is_unread)) or (has_terms and not parameters.is_live)
    if parameters.segment or not (pays and scope.dialect.can("dot")):
        return []
    return polynomials.precise(scope.fitted, features)


def terms(scope: Scope, features: Sequence[Feature]) -> Iterator[Term]:
    """A term per run of features."""
    call = scope.dialect.call
    for run in polynomials.runs(scope.parameters, features):
        known, values, squares = _row_lists(scope, run)
        scores = []
        for k in range(len(scope.fitted.classes)):
            constant, linear, quadratic = (run.by_class(name, k) for name in POWERS)
            score = s.add(call("dot", known, constant), call("dot", values, linear), call("dot", squares, quadratic))
            if run.cancels is not None:
                height, gap = run.by_class("height", k), run.by_class("gap", k)
                score = s.case(
                    (run.cancels, call("sum_of_parabolas", known, height, quadratic, values, gap)), otherwise=score
                )
            scores.append(score)
        yield Term(run.features[0].name, scores)


def _row_lists(scope: Scope, run: Run) -> list[Sql]:
    dialect, call, name = scope.dialect, scope.dialect.call, run.features[0].name
    numbers = (s.coalesce(scope.reader.number(scope.column(feature)), call("nan")) for feature in run.features)
    raw = scope.input(lambda: call("array", list(map(s.subtract, numbers, run.origins))), "from", name)
    # Going through a list item by item is slow, so one dot product tells the rows that need it. NaN fails it too.
    is_plain = s.compare(call("dot", raw, raw), "<=", call("square", run.least_limit))
    known = s.case((is_plain, dialect.numbers([1.0] * len(run.features))), otherwise=call("each_finite", raw))
    clamped = s.case((is_plain, raw), otherwise=call("each_clamped", raw, run.limits))
    values = scope.prepared(lambda: clamped, "values", name)
    return [
        scope.prepared(lambda: known, "known", name),
        values,
        scope.derived(lambda: call("each_square", values), "squares", name),
    ]
