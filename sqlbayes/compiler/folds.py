"""Out-of-fold scores: each fold's rows, scored by the model that has not seen them."""

from collections.abc import Mapping

from sqlbayes import syntax as s
from sqlbayes.assembly.parameters import Holder, Written
from sqlbayes.assembly.pipeline import Pipeline
from sqlbayes.assembly.scope import Scope, Scores
from sqlbayes.compiler import score
from sqlbayes.compiler.count import Labelled
from sqlbayes.sheet import IMPOSSIBLE, LOG_ZERO, Floats
from sqlbayes.spec import Fitted
from sqlbayes.syntax import Query, Sql
from sqlbayes.values import Classes

_FARTHEST = 1e4  # In log odds. One wild row beyond this would otherwise set the temperature for all.


def out_of_fold(
    pipeline: Pipeline, fold: Sql, models: Mapping[int, Fitted], classes: Classes, hold: Holder | None
) -> Scores:
    """Add the steps up to the scores. A class that a fold's model never saw is impossible there."""
    names = [pipeline.names.like("pooled", text) for text in classes.texts]
    columns = [column.sql for column in pipeline.source.columns]
    parts = []
    for number, fitted in models.items():
        own = s.select(s.STAR, source=pipeline.source.named(), where=s.equal(fold, s.integer(number)))
        pipeline.last = pipeline.aside("fold", own)
        scores = dict(zip(fitted.classes.texts, score.log_sum(Scope(Written(pipeline, fitted, hold))), strict=True))
        every = (scores.get(text, pipeline.dialect.number(LOG_ZERO)) for text in classes.texts)
        parts.append(s.select(*columns, *map(s.named, every, names), source=s.table(pipeline.last)))
    pipeline.last = pipeline.aside("pooled", s.union_all(parts))
    return [s.column(name) for name in names]


def actual_position(rows: Labelled, classes: Classes) -> Sql:
    """The position of a row's class; NULL for one that the model lacks."""
    label = rows.reader.level(rows.target, classes.storage.origin, classes.texts)
    return s.case(*((s.text(text), s.integer(k)) for k, text in enumerate(classes.texts)), of=label)


def for_calibration(pipeline: Pipeline, rows: Labelled, classes: Classes, scores: Scores, emphasis: Floats) -> Query:
    """What `calibration.calibrate` reads. `emphasis` multiplies the weights of each class's rows."""
    dialect = pipeline.dialect
    actual, best = pipeline.compute("compared", actual=actual_position(rows, classes), best=dialect.greatest(*scores))
    weight = s.multiply(
        s.pick(actual, map(dialect.number, emphasis.tolist())), *([] if rows.weight is None else [rows.weight])
    )
    gaps = (dialect.greatest(s.subtract(value, best), dialect.number(-_FARTHEST)) for value in scores)
    return pipeline.finish(
        s.select(
            s.named(actual, "actual"),
            s.named(weight, "weight"),
            *(s.named(gap, f"score{k}") for k, gap in enumerate(gaps)),
            source=s.table(pipeline.last),
            where=s.compare(s.pick(actual, scores), ">", dialect.number(IMPOSSIBLE)),
        )
    )
