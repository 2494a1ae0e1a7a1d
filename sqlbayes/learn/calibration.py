"""A temperature and class intercepts, fitted by Newton's method to out-of-fold scores.

They minimise the log loss, with a limit on what one row can cost. A row past that limit, as one with a wild value is,
has no say in them.
"""

from dataclasses import replace

import numpy as np

from sqlbayes.count import folds
from sqlbayes.count.queries import Labelled
from sqlbayes.engines import Engine
from sqlbayes.model.statistics import IMPOSSIBLE, Floats, Key, Statistics
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.values import Classes
from sqlbayes.score import posterior as score
from sqlbayes.score.families.scope import Scores

# A weak pull toward no calibration, which keeps the answer finite when the folds are separable.
_TEMPERATURE_PENALTY = 1.0
_INTERCEPT_PENALTY = 0.01
_MIN_TEMPERATURE = 1e-6
_MAX_LOSS = 20.0
_MAX_GAP = 1e9
"""Between two scores of a row. At every temperature, a class that far behind is as good as impossible."""
_MAX_COUPLED_CLASSES = 30
_MAX_STEPS = 100


def calibrated(parameters: Statistics, temperature: float, intercepts: Floats) -> Statistics:
    """Uncalibrated parameters, with this calibration."""
    return replace(
        parameters,
        numbers={**parameters.numbers, Key("temperature"): temperature},
        vectors={
            **parameters.vectors,
            Key("calibration"): intercepts,
            Key("intercept"): temperature * parameters.vectors[Key("intercept")] + intercepts,
        },
    )


def hold_scores(
    engine: Engine, pipeline: Pipeline, rows: Labelled, classes: Classes, scores: Scores, emphasis: Floats
) -> Relation:
    """Each row's `actual` class's position, its `weight`, and `score0`, `score1`, … less the best of them.

    `emphasis` multiplies the weights of each class's rows.
    """
    dialect = pipeline.dialect
    actual, best = pipeline.compute(
        "compared", actual=folds.actual_position(rows, classes), best=dialect.greatest(*scores)
    )
    weight = s.multiply(
        s.pick(actual, map(dialect.number, emphasis.tolist())), *([] if rows.weight is None else [rows.weight])
    )
    columns = {"actual": actual, "weight": weight} | {
        f"score{k}": dialect.greatest(s.subtract(value, best), dialect.number(-_MAX_GAP))
        for k, value in enumerate(scores)
    }
    query = s.select(
        *map(s.named, columns.values(), columns),
        source=s.table(pipeline.last),
        where=s.compare(s.pick(actual, scores), ">", dialect.number(IMPOSSIBLE)),
    )
    return engine.hold(rows.source.derived(pipeline.finish(query), [Column.typed(name, "DOUBLE") for name in columns]))


def calibrate(engine: Engine, scored: Relation, classes: Classes) -> tuple[float, Floats]:
    """The temperature and the intercepts for the rows of `hold_scores`."""
    penalty = np.array([_TEMPERATURE_PENALTY, *[_INTERCEPT_PENALTY] * len(classes)])
    neutral = np.eye(len(penalty))[0]

    def objective(theta: Floats) -> tuple[float, Floats, Floats]:
        loss, gradient, hessian = _derivatives(engine, scored, classes, theta)
        pull = penalty * (theta - neutral)
        return loss + float(pull @ (theta - neutral)) / 2, gradient + pull, hessian + np.diag(penalty)

    theta = neutral * _first_temperature(engine, scored, classes)
    loss, gradient, hessian = objective(theta)
    length = 1.0
    for _ in range(_MAX_STEPS):
        free = np.arange(int(theta[0] <= _MIN_TEMPERATURE and gradient[0] > 0), len(theta))
        step = np.zeros_like(theta)
        step[free] = np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        if length * (step @ gradient) < 1e-13 * max(loss, 1.0):
            break
        # Near zero even a wild row is within the limit, and would hold the temperature there. So it falls slowly.
        if step[0] > 0:
            length = min(length, 0.75 * theta[0] / step[0])
        trial = theta - length * step
        trial[0] = max(trial[0], _MIN_TEMPERATURE)
        found = objective(trial)
        if found[0] <= loss:
            theta, (loss, gradient, hessian), length = trial, found, 1.0
        else:
            length /= 2
    return float(theta[0]), theta[1:]


def _scores(classes: Classes) -> Scores:
    return [s.column(f"score{k}") for k in range(len(classes))]


def _first_temperature(engine: Engine, scored: Relation, classes: Classes) -> float:
    """One that puts a typical row's scores about 1 apart: its probabilities are not saturated, and a wild row's are."""
    dialect, weight = engine.dialect, s.column("weight")
    possible = (
        s.case((s.compare(gap, ">", dialect.number(-_MAX_GAP)), gap), otherwise=dialect.number(0))
        for gap in _scores(classes)
    )
    spread = s.subtract(dialect.number(1), dialect.least(*possible))
    logs, whole = engine.aggregates(
        [s.total(s.multiply(weight, dialect.call("ln", spread))), s.total(weight)], scored.named()
    )
    return max(float(np.exp(-logs / whole)), _MIN_TEMPERATURE) if whole else 1.0


def _derivatives(engine: Engine, scored: Relation, classes: Classes, theta: Floats) -> tuple[float, Floats, Floats]:
    dialect, size = engine.dialect, len(classes)
    pipeline = Pipeline(dialect, scored)
    pipeline.start()
    actual, raw = s.column("actual"), _scores(classes)
    heated = (
        s.add(s.multiply(dialect.number(theta[0]), v), dialect.number(b)) for v, b in zip(raw, theta[1:], strict=True)
    )
    scores = pipeline.extend("heated", {pipeline.names.like("heated"): value for value in heated})
    posterior = score.posterior(pipeline, classes, scores)
    p = pipeline.extend(
        "shares",
        {pipeline.names.like("share"): dialect.call("not_tiny", v) for v in posterior.probabilities},
    )
    mean, row_loss = pipeline.compute(
        "expected",
        mean=s.add(*map(s.multiply, p, raw)),
        loss=s.subtract(s.add(posterior.best, dialect.call("ln", posterior.total)), s.pick(actual, scores)),
    )
    gaps = [s.subtract(value, mean) for value in raw]

    # With many classes, the intercepts' block is bounded by its diagonal in place of a sum per pair.
    left, right = np.triu_indices(size if size <= _MAX_COUPLED_CLASSES else 0)
    groups = [
        [
            s.subtract(mean, s.pick(actual, raw)),
            *(s.subtract(p[k], s.flag(s.equal(actual, s.integer(k)))) for k in range(size)),
        ],
        [s.subtract(s.add(*map(s.multiply, p, raw, raw)), s.multiply(mean, mean)), *map(s.multiply, p, gaps)],
        p,
        [s.multiply(p[i], p[j]) for i, j in zip(left, right, strict=True)],
    ]
    weight, limit = s.column("weight"), dialect.number(_MAX_LOSS)
    (say,) = pipeline.compute("limited", say=s.multiply(weight, s.flag(s.compare(row_loss, "<", limit))))
    sums = [
        s.total(s.multiply(weight, dialect.least(row_loss, limit))),
        *(s.total(s.multiply(say, value)) for group in groups for value in group),
    ]
    rows = s.subquery(pipeline.finish(s.select(s.STAR, source=s.table(pipeline.last))), "calibrated")
    loss, *found = (value or 0.0 for value in engine.aggregates(sums, rows))
    gradient, first_row, shares, products = np.split(np.array(found), np.cumsum([len(group) for group in groups])[:-1])

    coupling = np.zeros((size, size))
    coupling[left, right] = coupling[right, left] = products
    hessian = np.zeros((size + 1, size + 1))
    hessian[1:, 1:] = np.diag(shares) - coupling
    hessian[0] = hessian[:, 0] = first_row
    return float(loss), gradient, hessian
