"""A Gaussian term: a parabola in the row's value, height − curvature · (x − mean)², for each class.

DuckDB plans and runs many of them faster as dot products. With z = x − origin, a row has lists of z⁰, z¹ and z², and
each class has lists of their coefficients. The origin is the first class's mean, and a gap is a class's mean less that.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from sqlbayes.model import layout
from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Floats, Key
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql
from sqlbayes.score.live import Live
from sqlbayes.score.parameters import Parameters
from sqlbayes.score.scope import Scope, Term

_MIN_COLUMNS = 8
_MIN_READ_TERMS = 600  # A query that a person may read keeps its plain terms until they are slow to plan.
_POWERS = ("constant", "linear", "quadratic")
_STATISTICS = ("log_normaliser", "curvature", "location")
_BATCH_SIZE = 100  # A longer list leaves the processor's cache.
_MAX_CANCELLING = 400  # Of curvature · gap², which the polynomial adds and takes away again.
_LARGEST_ROOT = 1e150


@dataclass(frozen=True)
class _Batch:
    """The features that share a dot product, and the model's numbers for them."""

    features: Sequence[Feature]
    origins: list[Sql]
    limits: Sql
    least_limit: Sql
    by_class: Callable[[str, int], Sql]
    """The list of one of the `_POWERS`' coefficients, or if live of `height` or `gap`, for the class at a position."""
    cancels: Sql | None = None
    """Whether a later fit has taken a class too far from the origin."""


def terms(scope: Scope, features: Sequence[Feature]) -> list[Term]:
    """Terms that add up to those of the features."""
    listed = _worth_listing(scope, features)
    parts = [listed[start : start + _BATCH_SIZE] for start in range(0, len(listed), _BATCH_SIZE)]
    if parts and isinstance(scope.parameters, Live):
        batches = _live(scope.parameters, parts)
    else:
        batches = (_written(scope.parameters, part) for part in parts)
    names = {feature.name for feature in listed}
    return [
        *(_listed_term(scope, batch) for batch in batches),
        *(term(scope, f) for f in features if f.name not in names),
    ]


def term(scope: Scope, feature: Feature) -> Term:
    x, scores = value(scope, feature), []
    constants = (scope.parameters.vector(Key(statistic, feature.name)) for statistic in _STATISTICS)
    for height, curvature, mean in zip(*constants, strict=True):
        # As (c · d) · d: DuckDB's planner hashes every d · d alike, and takes quadratic time over many.
        gap = s.subtract(x, mean)
        scores.append(s.or_zero(s.subtract(height, s.multiply(curvature, gap, gap))))
    return Term(feature.name, scores, feature)


def value(scope: Scope, feature: Feature) -> Sql:
    """The row's number, within the limit that keeps its square finite."""
    return scope.number(feature, lambda: scope.parameters.number(Key("limit", feature.name)))


def _worth_listing(scope: Scope, features: Sequence[Feature]) -> list[Feature]:
    """The features for dot products. One with a class far from the origin would lose digits there."""
    parameters, has_columns = scope.parameters, len(features) >= _MIN_COLUMNS
    has_terms = len(features) * len(scope.fitted.classes) >= _MIN_READ_TERMS
    pays = (has_columns and (has_terms or parameters.is_internal)) or (has_terms and not parameters.varies)
    if parameters.segment or not (pays and scope.dialect.can("dot")):
        return []
    _, curvature, mean = _fitted(scope.fitted, features)
    return list(compress(features, (curvature * (mean - mean[:, :1]) ** 2).max(axis=1) <= _MAX_CANCELLING))


def _listed_term(scope: Scope, batch: _Batch) -> Term:
    call, (known, values, squares), scores = scope.dialect.call, _row_lists(scope, batch), []
    for k in range(len(scope.fitted.classes)):
        constant, linear, quadratic = (batch.by_class(name, k) for name in _POWERS)
        score = s.add(call("dot", known, constant), call("dot", values, linear), call("dot", squares, quadratic))
        if batch.cancels is not None:
            exact = call(
                "sum_of_parabolas", known, batch.by_class("height", k), quadratic, values, batch.by_class("gap", k)
            )
            score = s.case((batch.cancels, exact), otherwise=score)
        scores.append(score)
    return Term(batch.features[0].name, scores)


def _row_lists(scope: Scope, batch: _Batch) -> list[Sql]:
    dialect, call, name = scope.dialect, scope.dialect.call, batch.features[0].name
    numbers = (s.coalesce(scope.reader.number(scope.column(feature)), call("nan")) for feature in batch.features)
    raw = scope.input(lambda: call("array", list(map(s.subtract, numbers, batch.origins))), "from", name)
    # Going through a list item by item is slow, so one dot product tells the rows that need it. NaN fails it too.
    is_plain = s.compare(call("dot", raw, raw), "<=", call("square", batch.least_limit))
    known = s.case((is_plain, dialect.numbers([1.0] * len(batch.features))), otherwise=call("each_finite", raw))
    clamped = s.case((is_plain, raw), otherwise=call("each_clamped", raw, batch.limits))
    values = scope.prepared(lambda: clamped, "values", name)
    return [
        scope.prepared(lambda: known, "known", name),
        values,
        scope.derived(lambda: call("each_square", values), "squares", name),
    ]


def _fitted(fitted: Fitted, features: Sequence[Feature]) -> Iterator[Floats]:
    """Heights, curvatures and means, by feature and class."""
    for statistic in _STATISTICS:
        yield fitted.parameters.matrix([Key(statistic, feature.name) for feature in features])


def _written(parameters: Parameters, features: Sequence[Feature]) -> _Batch:
    dialect, (height, curvature, mean) = parameters.dialect, _fitted(parameters.fitted, features)
    gap = mean - mean[:, :1]
    lists = dict(zip(_POWERS, (height - curvature * gap**2, 2 * curvature * gap, -curvature), strict=True))
    reaches = [parameters.fitted.parameters.numbers[Key("limit", feature.name)] for feature in features]
    limits = np.where(curvature.any(axis=1), np.minimum(reaches, _LARGEST_ROOT), _LARGEST_ROOT).tolist()
    return _Batch(
        features,
        [dialect.number(origin) for origin in mean[:, 0].tolist()],
        dialect.numbers(limits),
        dialect.number(min(limits)),
        lambda name, k: dialect.numbers(lists[name][:, k].tolist()),
    )


def _live(parameters: Live, parts: Sequence[Sequence[Feature]]) -> Iterator[_Batch]:
    texts = parameters.fitted.classes.texts
    step = _live_lists(parameters, [feature for part in parts for feature in part])

    def cell(batch: int, name: str, k: int | None = None) -> Sql:
        chosen = s.every(
            s.equal(s.column("batch"), s.integer(batch)), layout.where(class_=None if k is None else texts[k])
        )
        return parameters.derived(step, layout.cell(chosen, name), name)

    for batch, features in enumerate(parts):
        yield _Batch(
            features,
            [parameters.number(Key("location", feature.name), texts[0]) for feature in features],
            cell(batch, "limits", 0),
            cell(batch, "least_limit", 0),
            partial(cell, batch),
            cell(batch, "cancels"),
        )


def _live_lists(parameters: Live, features: Sequence[Feature]) -> str:
    """Add `_written`'s arithmetic as steps. The last has a row per batch and class."""
    dialect, call, feature, class_ = parameters.dialect, parameters.dialect.call, s.column("feature"), s.column("class")
    statistics = (*_STATISTICS, "limit")
    height, curvature, mean, reach = (layout.cell(layout.where(statistic=name)) for name in statistics)

    def overall(value: Sql) -> Sql:
        return s.over(s.function("MAX", value), partition=[feature])

    largest = dialect.number(_LARGEST_ROOT)
    varies = s.compare(overall(curvature), ">", s.integer(0))
    cells = {
        "place": s.subtract(call("position", call("array", [s.text(f.name) for f in features]), feature), s.integer(1)),
        "height": height,
        "quadratic": s.subtract(s.integer(0), curvature),
        "gap": s.subtract(mean, overall(s.case((layout.where(class_=parameters.fitted.classes.texts[0]), mean)))),
        "limits": s.case((varies, dialect.least(overall(reach), largest)), otherwise=largest),
    }
    wanted = s.one_of(s.column("statistic"), map(s.text, statistics))
    query = s.select(
        class_,
        *map(s.named, cells.values(), cells),
        source=s.table(parameters.model),
        where=wanted,
        group=[feature, class_],
    )
    source = s.table(parameters.pipeline.add("gaussians", query))

    place, height, quadratic, gap, limit = map(s.column, cells)
    cancelling = s.multiply(quadratic, gap, gap)
    items = {"constant": s.add(height, cancelling), "linear": s.multiply(s.integer(-2), quadratic, gap)}
    items |= {name: s.column(name) for name in cells if name != "place"}
    columns = {name: call("collect", item, place) for name, item in items.items()} | {
        "least_limit": s.function("MIN", limit),
        "cancels": s.compare(s.function("MIN", cancelling), "<", s.integer(-_MAX_CANCELLING)),
    }
    batch = call("floor", s.divide(place, dialect.number(_BATCH_SIZE)))
    query = s.select(
        s.named(batch, "batch"), class_, *map(s.named, columns.values(), columns), source=source, group=[batch, class_]
    )
    return parameters.pipeline.add("gaussian_lists", query)
