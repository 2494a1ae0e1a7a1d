"""The held-out log loss of several candidates, all on the same folds of the same rows."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from sqlbayes.count import folds
from sqlbayes.count.counting import Counter
from sqlbayes.count.queries import Labelled
from sqlbayes.engines import Engine
from sqlbayes.errors import Error
from sqlbayes.fit import checking, folding, specifying
from sqlbayes.io.sampling import sample
from sqlbayes.judge import evaluate
from sqlbayes.learn import calibration
from sqlbayes.model.options import Options
from sqlbayes.model.spec import Spec
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.relation import Relation
from sqlbayes.query.values import Classes
from sqlbayes.score import posterior as score

_FOLDS, _HELD_OUT = 5, 600
_SAMPLE, _MAX_SAMPLE = 15_000, 200_000
_MINORITY_ROWS = 500
"""A sample grows until it has so many rows outside its commonest class."""
_MAX_TERMS = 20_000
"""Of the scoring query of `qda`. More would take longer to plan than the other kinds take to fit."""
_WORST_LOSS = -math.log(np.finfo(float).eps)


def with_columns_of(spec: Spec, source: Relation, options: Options) -> Options:
    """The options with the columns and types of the whole source, as a part of it may hide an identifier.

    Only the type of a column of 0 and 1 is left open, as it depends on the kind.
    """
    given = {source.column(name).name for name in options.types or ()}
    types = {f.column: f.type.name for f in spec.features if f.type.name != "bernoulli" or f.column in given}
    return replace(options, features=tuple(dict.fromkeys(f.column for f in spec.features)), exclude=None, types=types)


class Trials:
    """Nothing is drawn or held until a candidate is tried."""

    def __init__(self, engine: Engine, relation: Relation, target: str, options: Options) -> None:
        """Bad input is refused here, as it would fail every candidate."""
        spec = specifying.specify(engine, relation, target, options)
        rows = replace(specifying.labelled(engine, relation, spec), block=())
        counter = Counter(engine, spec, rows)
        checking.with_classes(spec, rows, counter)
        self._engine, self._spec, self._all = engine, spec, rows
        self._classes = Classes(counter.classes, spec.label_type)
        minority = 1 - counter.class_rows.max() / counter.class_rows.sum()
        self._share = min(max(_SAMPLE, _MINORITY_ROWS / max(minority, 1e-9)), _MAX_SAMPLE) / counter.size
        # Each fold costs a fit, so only enough are scored: one of a large table, and all of a tiny one.
        enough = max(_HELD_OUT * _FOLDS, _MINORITY_ROWS / max(minority, 1e-9)) / counter.size
        self._folds = range(min(max(round(enough), 1), _FOLDS))
        self.is_sample = self._share < 0.8

    @cached_property
    def _rows(self) -> Labelled:
        """The rows of the race, in folds."""
        engine, spec, rows = self._engine, self._spec, self._all
        if self.is_sample:
            (size,) = engine.aggregates([s.count()], rows.source.named())
            rows = replace(rows, source=sample(engine, rows.source, int(self._share * size), size))
        return folding.assign_folds(engine, spec, rows, _FOLDS, seed=0)

    @cached_property
    def _totals(self) -> tuple[int, int, float]:
        """How many rows there are, and how many are judged, with their weight."""
        rows = self._rows
        is_scored = s.compare(rows.fold or s.NULL, "<", s.integer(len(self._folds)))
        totals = [s.count(), s.total(s.flag(is_scored)), s.total(s.case((is_scored, rows.weight or s.integer(1))))]
        named = map(s.named, totals, ["rows", "scored", "weighed"])
        query = s.select(*named, source=rows.source.named(), where=rows.condition, group=[rows.class_text()])
        by_class = self._engine.rows(query)
        # No candidate can know a class whose only row is held out.
        judged = [(int(scored), float(weight or 0)) for size, scored, weight in by_class if size > 1]
        return sum(int(size) for size, *_ in by_class), sum(n for n, _ in judged), sum(w for _, w in judged)

    @property
    def size(self) -> int:
        return self._totals[0]

    @property
    def held_out(self) -> int:
        return self._totals[1]

    @property
    def has_phrases(self) -> bool:
        return any(feature.is_phrased for feature in self._spec.features)

    @property
    def has_numbers(self) -> bool:
        return bool(self._spec.distributed("gaussian"))

    def scored(self, options: Options) -> Relation:
        """The scores of the held-out rows, each from the uncalibrated model of the other folds."""
        engine, held = self._engine, self._rows
        engine.tidy()
        # Other priors than the rows' own would make every candidate look wrong.
        options = replace(with_columns_of(self._spec, self._all.source, options), priors=None)
        spec = specifying.specify(engine, held.source, self._spec.target, options)
        if spec.kind.name == "qda" and len(spec.block) ** 2 * len(self._classes) * len(self._folds) > _MAX_TERMS:
            raise Error("It has too many pairs of columns to be tried quickly.")
        rows = replace(specifying.labelled(engine, held.source, spec), fold=held.fold)
        counter = Counter(engine, spec, rows)
        spec = checking.with_classes(spec, rows, counter)
        models = folding.fit_folds(engine, spec, rows, counter, only=self._folds)
        if list(models) != list(self._folds) or not self.held_out:
            raise Error("There are too few rows to fill every fold.")
        pipeline = Pipeline(engine.dialect, held.source)
        scores = folds.out_of_fold(pipeline, held.fold or s.NULL, models, self._classes, engine.hold_frame)
        return calibration.hold_scores(engine, pipeline, held, self._classes, scores, np.ones(len(self._classes)))

    def log_loss(self, scored: Relation, *, calibrated: bool = False) -> float:
        """The weighted mean. A calibration is fitted to these same rows, and pays for that by Akaike's rule."""
        engine, dialect, classes = self._engine, self._engine.dialect, self._classes
        neutral = 1.0, np.zeros(len(self._classes))
        temperature, intercepts = calibration.calibrate(engine, scored, classes) if calibrated else neutral
        pipeline, weight = Pipeline(dialect, scored), s.column("weight")
        pipeline.start()
        heated = {
            pipeline.names.like("heated"): s.add(
                s.multiply(dialect.number(temperature), s.column(f"score{k}")), dialect.number(intercept)
            )
            for k, intercept in enumerate(intercepts.tolist())
        }
        posterior = score.posterior(pipeline, classes, pipeline.extend("heated", heated))
        loss = evaluate.log_loss(dialect, s.or_zero(s.pick(s.column("actual"), posterior.probabilities)))
        totals = [s.named(s.total(s.multiply(weight, loss)), "loss"), s.named(s.total(weight), "weight")]
        ((total, possible),) = engine.rows(pipeline.finish(s.select(*totals, source=s.table(pipeline.last))))
        # `scored` lacks the rows whose own class was ruled out.
        judged = self._totals[2]
        mean = ((total or 0) + _WORST_LOSS * max(judged - (possible or 0), 0)) / judged
        return float(mean + calibrated * len(self._classes) / self.held_out)
