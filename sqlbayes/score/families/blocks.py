"""A blend's numbers together: two Gaussian blocks, each a polynomial per class in the standardised numbers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Array, Key
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families.base import Family, Term
from sqlbayes.score.families.scope import Scope, Scores

NAME = "(numbers together)"
BLOCK_STATISTICS = ("pooled_term", "pooled_floor", "class_term", "class_floor")
MAX_NUMBERS, MAX_COEFFICIENTS = 64, 25_000
"""Beyond these, a blend has no blocks: they would be too slow to count and to plan."""

_MAX_SPELLED_OUT = 400  # More coefficients are quicker as a list for each class.


def standardised(dialect: Dialect, value: Sql, low: Sql, centre: Sql, high: Sql, per_unit: Sql) -> Sql:
    """The number within its limits, less the centre, in thirds of the range. A gap is 0."""
    is_within = s.every(s.compare(value, ">=", low), s.compare(value, "<=", high))
    limits = (s.compare(value, "<", low), low), (s.compare(value, ">", high), high)
    clamped = s.case((is_within, value), *limits, otherwise=centre)
    return dialect.call("not_tiny", s.multiply(s.subtract(clamped, centre), per_unit))


class Blocks(Family):
    looks_up = False

    def terms(self, scope: Scope) -> Iterator[Term]:
        parameters, dialect, blocks = scope.parameters, scope.dialect, []
        for block in ("pooled", "class"):
            floor = Key(f"{block}_floor")
            if not parameters.varies and floor not in scope.fitted.parameters.vectors:
                continue  # Its weight is 0.
            scores = self.polynomials(scope, block)
            top = scope.over_terms(partial(dialect.greatest, *scores), block, "best")
            floors = zip(scores, parameters.vector(floor), strict=True)
            cut = [dialect.greatest(s.subtract(score, top), least) for score, least in floors]
            blocks.append(list(map(s.or_zero, cut)) if parameters.varies else cut)
        yield Term(NAME, [s.add(*(own[k] for own in blocks)) for k in range(len(scope.fitted.classes))])

    def polynomials(self, scope: Scope, block: str) -> Scores:
        """Each class's weighted log density under the `pooled` or the `class` block, up to a constant per row."""
        parameters, dialect, statistic = scope.parameters, scope.dialect, f"{block}_term"
        names: list[str | None] = [None, *(feature.name for feature in self.features)]
        values = [dialect.number(1), *(self._value(scope, feature) for feature in self.features)]
        # Place 0 stands for the constant 1, so each monomial is a pair of places.
        pairs = [(i, j) for j in range(len(names)) for i in range(j + 1 if block == "class" else 1)]
        keys = [Key(statistic, names[i], names[j]) if i else Key(statistic, names[j]) for i, j in pairs]
        if len(keys) * len(scope.fitted.classes) > _MAX_SPELLED_OUT and dialect.can("inner"):
            products = [s.multiply(values[i], values[j]) if i else values[j] for i, j in pairs]
            row = scope.derived(lambda: dialect.call("array", products), block, "monomials")
            sums = [dialect.call("inner", row, own) for own in parameters.lists(keys)]
        else:
            sums = [_nested(values, dict(zip(pairs, own, strict=True))) for own in _coefficients(scope, keys)]
        named = zip(sums, scope.fitted.classes.texts, strict=True)
        return [dialect.number(0) if own is s.ZERO else scope.term(partial(s.add, own), block, k) for own, k in named]

    @staticmethod
    def _value(scope: Scope, feature: Feature) -> Sql:
        number, scale = scope.number(feature), scope.parameters.scale(feature)
        return scope.prepared(lambda: standardised(scope.dialect, number, *scale), feature.name, "z")

    def describe(self, fitted: Fitted) -> Iterable[tuple[Key, Array]]:
        return ()


def _coefficients(scope: Scope, keys: Sequence[Key]) -> Iterable[Sequence[Sql]]:
    """Those of each class. Where they are constants, the first class's are taken from all, which spares its sum."""
    if scope.parameters.varies:
        return zip(*map(scope.parameters.vector, keys), strict=True)
    matrix = scope.fitted.parameters.matrix(list(keys))
    return ([scope.dialect.number(c) if c else s.ZERO for c in own] for own in (matrix - matrix[:, :1]).T.tolist())


def _nested(values: Sequence[Sql], coefficients: Mapping[tuple[int, int], Sql]) -> Sql:
    """c + Σⱼ zⱼ (bⱼ + Σᵢ aᵢⱼ zᵢ), which takes one product for each coefficient."""

    def times(place: int, factor: Sql) -> Sql:
        return factor if place == 0 or factor is s.ZERO else s.multiply(factor, values[place])

    inner = (s.add(*(times(i, coefficients.get((i, j), s.ZERO)) for i in range(j + 1))) for j in range(len(values)))
    return s.add(*(times(j, own) for j, own in enumerate(inner)))
