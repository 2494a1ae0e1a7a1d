"""Fitting a model: source → spec → counts → parameters."""

import os
from collections.abc import Callable
from dataclasses import replace

from sqlbayes.count import counting
from sqlbayes.count.counting import Census
from sqlbayes.engines import Engine
from sqlbayes.engines.secrets import without_secrets
from sqlbayes.errors import warn
from sqlbayes.fit import checking, folding, specifying, training
from sqlbayes.io.sources import files_of, open_source, repeatable
from sqlbayes.model.options import Options
from sqlbayes.model.spec import Fitted
from sqlbayes.query.relation import Relation
from sqlbayes.score import families, matching


def fit_relation(engine: Engine, relation: Relation, target: str, options: Options) -> Fitted:
    """The relation must give the same rows at each scan."""
    spec = specifying.specify(engine, relation, target, options)
    checking.warn_of_idle_options(spec, options)
    rows = specifying.labelled(engine, relation, spec)
    census = Census.take(engine, spec, rows)
    spec = checking.with_classes(spec, rows, census)
    fitted = training.train(engine, spec, rows, census)
    if spec.options.calibrate:
        fitted = folding.calibrated(engine, spec, rows, fitted)
    for family in families.scoring(fitted.spec):
        for remark in family.remarks(fitted):
            warn(remark)
    counting.warn_of_segments(fitted)
    return checking.with_leaks(fitted)


def fit(
    engine: Engine,
    source: object,
    target: str,
    options: Options,
    how: Callable[[Engine, Relation, str, Options], Fitted] = fit_relation,
) -> Fitted:
    relation = open_source(engine, source, matching.hints_for_fitting(target, options))
    fitted = how(engine, repeatable(engine, relation), target, options)
    named = without_secrets(os.fspath(source)) if isinstance(source, str | os.PathLike) else None
    return replace(fitted, spec=replace(fitted.spec, source=named, files=files_of(engine, relation)))
