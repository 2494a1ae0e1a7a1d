"""Gaussian terms as dot products of lists, which DuckDB plans and runs faster than a term per column and class.

With z = x − origin, the term h − c·(x − μ)² is a polynomial in z. A row's lists are its z⁰, z¹ and z², which are
all zero at a gap.
"""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from sqlbayes import syntax as s
from sqlbayes.assembly.scope import Scope
from sqlbayes.likelihoods.base import Term
from sqlbayes.sheet import Floats, Key
from sqlbayes.spec import Feature, Fitted
from sqlbayes.syntax import Sql

_FEWEST_RUN_COLUMNS = 8
_FEWEST_TERMS = 600  # A query that a person may read keeps its plain terms until they are slow to plan.
_MOST_CANCELLING = 100
_LONGEST_LIST = 100  # Longer ones leave the processor's cache.
_LARGEST_ROOT = 1e150


def suitable(scope: Scope, features: Sequence[Feature]) -> list[Feature]:
    """The features to score so. One with a class too far from its origin would lose digits to cancellation."""
    parameters, classes = scope.parameters, len(scope.fitted.classes)
    fewest = min(_FEWEST_RUN_COLUMNS * classes, _FEWEST_TERMS) if parameters.is_run_once else _FEWEST_TERMS
    if parameters.is_live or not scope.dialect.can("dot") or len(features) * classes < fewest:
        return []
    _, (constant, _, _) = _polynomials(scope.fitted, features)
    cancelling = _matrix(scope.fitted, "log_normaliser", features) - constant
    return list(compress(features, (cancelling <= _MOST_CANCELLING).all(axis=1)))


def terms(scope: Scope, features: Sequence[Feature]) -> Iterator[Term]:
    """A term per run of features."""
    dialect = scope.dialect
    for start in range(0, len(features), _LONGEST_LIST):
        run = features[start : start + _LONGEST_LIST]
        origins, coefficients = _polynomials(scope.fitted, run)
        powers = _powers(scope, run, origins)
        scores = [
            s.add(
                *(dialect.call("dot", power, dialect.numbers(own)) for power, own in zip(powers, by_power, strict=True))
            )
            for by_power in coefficients.transpose(2, 0, 1).tolist()
        ]
        yield Term(run[0].name, scores)


def _matrix(fitted: Fitted, statistic: str, features: Sequence[Feature]) -> Floats:
    return fitted.parameters.matrix([Key(statistic, feature.name) for feature in features])


def _polynomials(fitted: Fitted, features: Sequence[Feature]) -> tuple[Floats, Floats]:
    """Each feature's origin, and the coefficients by power, feature and class."""
    height, curvature, mean = (_matrix(fitted, name, features) for name in ("log_normaliser", "curvature", "location"))
    origins = mean.mean(axis=1)
    gap = mean - origins[:, None]
    return origins, np.array([height - curvature * gap**2, 2 * curvature * gap, -curvature])


def _powers(scope: Scope, run: Sequence[Feature], origins: Floats) -> list[Sql]:
    dialect, call, name = scope.dialect, scope.dialect.call, run[0].name
    varies = _matrix(scope.fitted, "curvature", run).any(axis=1)
    reaches = [scope.fitted.parameters.numbers[Key("limit", feature.name)] for feature in run]
    limits = np.where(varies, np.minimum(reaches, _LARGEST_ROOT), _LARGEST_ROOT).tolist()
    numbers = (s.coalesce(scope.reader.number(scope.column(feature)), call("nan")) for feature in run)
    shifted = [s.subtract(number, dialect.number(origin)) for number, origin in zip(numbers, origins, strict=True)]
    raw = scope.input(lambda: call("array", shifted), "from", name)
    # Going through a list item by item is slow, so one dot product tells the rows that need it: NaN fails it too.
    is_plain = s.compare(call("dot", raw, raw), "<=", dialect.number(min(limits) ** 2))
    known = s.case((is_plain, dialect.numbers([1.0] * len(run))), otherwise=call("each_finite", raw))
    values = s.case((is_plain, raw), otherwise=call("each_clamped", raw, dialect.numbers(limits)))
    linear = scope.prepared(lambda: values, "from", name, "values")
    return [
        scope.prepared(lambda: known, "from", name, "known"),
        linear,
        scope.derived(lambda: call("each_square", linear), "from", name, "squares"),
    ]
