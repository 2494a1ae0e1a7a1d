"""Judging several models on the same rows."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from sqlbayes.engines import Engine
from sqlbayes.errors import Error, held_warnings, quoted, warn
from sqlbayes.io.sampling import repeatable
from sqlbayes.io.sources import is_in_database, open_source
from sqlbayes.query.relation import Relation
from sqlbayes.query.table_names import shown
from sqlbayes.score import matching
from sqlbayes.score.decide.pricing import Pricing
from sqlbayes.score.scorer import Scorer


def compare(engine: Engine, scorers: Sequence[Scorer], source: object, target: str, pricing: Pricing) -> pd.DataFrame:
    """A row per model: least `mean_cost` first, or without costs least `log_loss`."""
    if not scorers:
        raise Error("models is empty. Name at least one model.")
    # A query that samples must give every model the same rows. A file is read by each model's own types.
    shared = repeatable(engine, open_source(engine, source)) if is_in_database(source, engine) else None
    lines, weights = {}, set()
    for place, given in enumerate(scorers, 1):
        name = shown(given.table.parts) if given.table else f"(unnamed {place})"
        if name in lines:
            raise Error(f"models has {quoted(name)} twice. Name each model once.")
        scorer = Scorer(engine, replace(given.fitted, spec=replace(given.fitted.spec, target=target)), None)
        with held_warnings() as remarks:
            try:
                relation = shared or scorer.open(source)
                _check_target(given.fitted.spec.target, target, relation)
                lines[name] = scorer.judge(relation, scorer.costs(pricing, relation)).metrics
            except Error as failure:
                raise Error(f"Cannot judge the model {quoted(name)}. {failure}") from failure
        weights.add(matching.weight_column(scorer.fitted, relation))
        if len(weights) > 1:
            raise Error(
                f"The model {quoted(name)} weighs these rows otherwise than the models before it, so their figures "
                "cannot be compared. Leave the weight columns out of the source, or compare models of one weight."
            )
        for remark in remarks:
            warn(f"{name}: {remark}")
    frame = pd.DataFrame([{"model": name, **metrics} for name, metrics in lines.items()])
    return frame.sort_values([name for name in ("mean_cost", "log_loss") if name in frame], ignore_index=True)


def _check_target(own: str, target: str, rows: Relation) -> None:
    """The labels may be under another name than in training, but not beside the model's own."""
    if rows.has(own) and rows.column(own) != rows.column(target, "target"):
        raise Error(f"It predicts {quoted(own)}, not {quoted(target)}. Compare models of one target.")
