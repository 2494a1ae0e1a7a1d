"""A term of several numbers together: a polynomial of the second degree for each class."""

from collections.abc import Mapping, Sequence
from functools import partial

from sqlbayes.model.features import Feature
from sqlbayes.model.statistics import Key
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.syntax import Sql
from sqlbayes.score.scope import Scope, Scores

_MAX_SPELLED_OUT = 400  # More coefficients are quicker as a list for each class.
_FACTORS_PER_CLASS = 10


def standardised(dialect: Dialect, value: Sql, known: Sql, low: Sql, centre: Sql, high: Sql, per_unit: Sql) -> Sql:
    """The number within its limits, less the centre, in thirds of the range. A gap is 0.

    `known` is the value with NULL for NaN, which takes longer to read.
    """
    is_within = s.every(s.compare(value, ">=", low), s.compare(value, "<=", high))
    limits = (s.compare(value, "<", low), low), (s.compare(known, ">", high), high)
    clamped = s.case((is_within, value), *limits, otherwise=centre)
    return dialect.call("not_tiny", s.multiply(s.subtract(clamped, centre), per_unit))


def polynomial(values: Sequence[Sql], coefficients: Mapping[tuple[int, int], Sql]) -> Sql:
    """c + Σⱼ zⱼ (bⱼ + Σᵢ aᵢⱼ zᵢ), which takes one product for each coefficient.

    A coefficient's key has the places of its two values, the lower first. They count from 1, and 0 stands for none.
    """

    def times(place: int, factor: Sql) -> Sql:
        return factor if place == 0 or factor is s.ZERO else s.multiply(factor, values[place - 1])

    places = range(len(values) + 1)
    inner = (s.add(*(times(i, coefficients.get((i, j), s.ZERO)) for i in places[: j + 1])) for j in places)
    return s.add(*map(times, places, inner))


def block(scope: Scope, features: Sequence[Feature], name: str) -> Scores:
    """Each class's weighted log density under a blend's `pooled` or `class` block, up to a constant per row."""
    parameters, dialect, statistic = scope.parameters, scope.dialect, f"{name}_term"
    names: list[str | None] = [None, *(feature.name for feature in features)]
    values = [_value(scope, feature) for feature in features]
    pairs = [(i, j) for j in range(len(names)) for i in range(j + 1 if name == "class" else 1)]
    keys = [Key(statistic, names[i], names[j]) if i else Key(statistic, names[j]) for i, j in pairs]
    if len(keys) * len(scope.fitted.classes) > _MAX_SPELLED_OUT and dialect.can("inner"):
        sums = _by_lists(scope, name, [dialect.number(1), *values], dict(zip(pairs, keys, strict=True)))
    else:
        by_class = zip(*map(parameters.contrasts, keys), strict=True)
        sums = [polynomial(values, dict(zip(pairs, own, strict=True))) for own in by_class]
    named = zip(sums, scope.fitted.classes.texts, strict=True)
    return [dialect.number(0) if own is s.ZERO else scope.term(partial(s.add, own), name, k) for own, k in named]


def _by_lists(scope: Scope, name: str, factors: Sequence[Sql], keys: Mapping[tuple[int, int], Key]) -> Scores:
    """The polynomial of each class, from a list of its coefficients."""
    call, lists, size = scope.dialect.call, partial(scope.parameters.lists, list(keys.values())), len(factors)
    # All classes share a row's list of products, but it takes as long to build as several of them take to score.
    if len(keys) > size >= _FACTORS_PER_CLASS * len(scope.fitted.classes) and scope.dialect.can("quadratic"):
        row = scope.derived(lambda: call("array", factors), name, "factors")
        return [call("quadratic", row, own) for own in lists(lambda own: call("triangle", own, s.integer(size)))]
    products = [s.multiply(factors[i], factors[j]) if i else factors[j] for i, j in keys]
    row = scope.derived(lambda: call("array", products), name, "monomials")
    return [call("inner", row, own) for own in lists()]


def _value(scope: Scope, feature: Feature) -> Sql:
    number, scale = scope.number(feature), scope.parameters.scale(feature)
    return scope.prepared(lambda: standardised(scope.dialect, number, number, *scale), feature.name, "z")
