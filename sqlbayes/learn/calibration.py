"""A calibration: a temperature and a bias per class, learned as a blend whose one term is the whole score."""

import numpy as np

from sqlbayes.count import folds
from sqlbayes.engines import Engine
from sqlbayes.learn.relations import ROW, WEIGHT, numbered, renamed, stage
from sqlbayes.learn.weights import ACTUAL, BIAS_PENALTY, CLASS, MAX_GAP, OFFSET, Lines, Penalty
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import IMPOSSIBLE, Array, Floats, Key, Statistics
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.profile import POSITION, VALUE, unpivot
from sqlbayes.score.scope import Scores

_MIN_TEMPERATURE = 1e-6
_STRIDE = 2_003  # A prime above the most classes, which numbers rows apart and spreads them over any buckets.
_MAX_LINES, _MIN_ROWS_PER_CLASS = 400_000, 20


def calibrate(
    engine: Engine, pipeline: Pipeline, rows: Labelled, scores: Scores, fitted: Fitted, size: int
) -> tuple[float, Floats]:
    """For the model, from the out-of-fold scores of its `size` rows."""
    dialect, classes = engine.dialect, fitted.classes
    actual, best = pipeline.compute(
        "compared", actual=folds.actual_position(rows, classes), best=dialect.greatest(*scores)
    )
    # Rows are weighted to the priors, or the biases would undo those that were given.
    class_rows = fitted.counts.vector(Key("count"))
    emphasis = fitted.parameters.vector(Key("prior")) * class_rows.sum() / class_rows
    weight = s.multiply(s.pick(actual, map(dialect.number, emphasis.tolist())), rows.weight or dialect.number(1))
    gaps = (dialect.greatest(s.subtract(value, best), dialect.number(-MAX_GAP)) for value in scores)
    columns = [ACTUAL, WEIGHT, *numbered("gap", len(classes))]
    is_possible = s.compare(s.pick(actual, scores), ">", dialect.number(IMPOSSIBLE))
    scored = s.select(*renamed([actual, weight, *gaps], columns), source=s.table(pipeline.last), where=is_possible)
    held = stage(engine, pipeline.finish(scored), rows.source)

    # Of a large table, every nth row in order of class and score serves, and stands for n rows.
    step = -(-size // max(_MAX_LINES // len(classes), _MIN_ROWS_PER_CLASS * len(classes)))
    place = s.over(s.function("ROW_NUMBER"), partition=[ACTUAL], order=columns[1:4])
    sizes = s.named(s.over(s.count(), partition=[ACTUAL]), "size")
    ordered = s.subquery(s.select(s.STAR, s.named(place, "place"), sizes, source=held.named()), "ordered")
    is_rare = s.compare(s.column("size"), "<", s.integer(step * _MIN_ROWS_PER_CLASS))
    is_drawn = s.either(is_rare, s.equal(s.remainder(s.column("place"), step), s.integer(step // 2)))
    row = s.named(s.add(s.multiply(s.column("place"), s.integer(_STRIDE)), ACTUAL), ROW.name)
    stands_for = s.named(s.multiply(WEIGHT, s.case((is_rare, s.integer(1)), otherwise=s.integer(step))), "stands_for")
    drawn = s.subquery(s.select(row, ACTUAL, stands_for, *columns[2:], source=ordered, where=is_drawn), "drawn")
    line = [ROW, POSITION, ACTUAL, s.column("stands_for"), dialect.number(0), VALUE]
    cells = unpivot(dialect, drawn, columns[2:], ROW, ACTUAL, s.column("stands_for"))
    query = s.select(*renamed(line, [ROW, CLASS, ACTUAL, WEIGHT, OFFSET, *numbered("term", 1)]), source=cells)

    penalty = Penalty(np.eye(1 + len(classes))[0], np.r_[1.0, [BIAS_PENALTY] * len(classes)])
    # At 0 even a wild row is within the limit on its loss, and would hold the temperature there. So it falls slowly.
    found = Lines(engine, stage(engine, query, held), 1, len(classes)).learn(penalty, 1e-13, most_lost=0.75)
    return max(float(found[0]), _MIN_TEMPERATURE), found[1:]


def calibrated(parameters: Statistics, temperature: float, biases: Floats) -> Statistics:
    """Uncalibrated parameters, with this calibration."""
    intercepts = temperature * parameters.vector(Key("intercept")) + biases
    arrays: dict[Key, Array] = {
        Key("temperature"): temperature,
        Key("calibration"): biases,
        Key("intercept"): intercepts,
    }
    return parameters.plus(Statistics.of(parameters.classes, arrays))
