"""Judging several models on the same rows, and ranking them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from sqlbayes.engines import Engine
from sqlbayes.errors import Error, held_warnings, quoted, warn
from sqlbayes.io.sources import is_in_database, open_source
from sqlbayes.judge import judging
from sqlbayes.judge.judging import Judgement, JudgeOptions
from sqlbayes.model import embedded
from sqlbayes.query import syntax as s
from sqlbayes.query.naming import shown
from sqlbayes.query.relation import Column, Relation
from sqlbayes.score import base_rates, matching
from sqlbayes.score.decide.costs import Pricing
from sqlbayes.score.scorer import Scorer


def ranking(heading: str, judgements: Mapping[str, Judgement]) -> pd.DataFrame:
    """A row per model, the best first, with how far each is behind that. They were judged on the same lots."""
    frame = pd.DataFrame([{heading: name, **judgement.metrics} for name, judgement in judgements.items()])
    order = [name for name in ("mean_cost", "log_loss") if name in frame]
    frame = frame.sort_values(order, ignore_index=True)
    own = [judgements[name].deviations(order[0]) for name in frame[heading]]
    best = own[0].assign(deviation=-own[0]["deviation"])
    # The same rows are easy or hard for both models, and that part of the noise cancels in each lot.
    differences = pd.concat(part.assign(group_key=place) for place, lots in enumerate(own) for part in (lots, best))
    behind = pd.DataFrame({"group_key": frame.index, "item": 0, "value": frame[order[0]] - frame[order[0]][0]})
    inputs = {"figures": behind.assign(metric="behind"), "deviations": differences.assign(metric="behind")}
    found = embedded.run(["metrics/intervals"], "metrics", **inputs).set_index("group_key")
    return frame.assign(behind=found["value"], behind_low=found["low"], behind_high=found["high"])


def numbered(engine: Engine, relation: Relation) -> tuple[Relation, Column]:
    """The rows in a table, with a column that numbers them."""
    row = Column.typed(relation.fresh_name("_row"), "BIGINT")
    query = s.select(s.STAR, s.named(engine.dialect.call("row_number"), row.name), source=relation.named())
    return engine.hold(relation.derived(query, [*relation.columns, row])), row


def compare(
    engine: Engine,
    scorers: Sequence[Scorer],
    source: object,
    target: str,
    pricing: Pricing,
    priors: object = None,
    entity: object = None,
) -> pd.DataFrame:
    """Judge stored models. `entity` names a column, or is False. By default it is the first that a model has."""
    if not scorers:
        raise Error("models is empty. Name at least one model.")
    # A query that samples must give every model the same rows. A file is read by each model's own types.
    shared = numbered(engine, open_source(engine, source)) if is_in_database(source, engine) else None
    with_entity = next((own.fitted for own in scorers if own.fitted.spec.entity), scorers[0].fitted)
    judgements, weights = {}, set()
    for place, given in enumerate(scorers, 1):
        name = shown(given.table.parts) if given.table else f"(unnamed {place})"
        if name in judgements:
            raise Error(f"models has {quoted(name)} twice. Name each model once.")
        scorer = Scorer(engine, replace(given.fitted, spec=replace(given.fitted.spec, target=target)), None)
        with held_warnings() as remarks:
            try:
                relation, row = shared or numbered(engine, scorer.open(source))
                _check_target(given.fitted.spec.target, target, relation)
                unit = judging.entity_column(with_entity, relation) if entity is None else None
                options = JudgeOptions(
                    rates=base_rates.checked(priors, scorer.fitted),
                    entity=relation.column(str(entity), "entity") if entity else unit,
                    row=row,
                )
                judgements[name] = judging.evaluate(scorer, relation, scorer.costs(pricing, relation), options)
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
    return ranking("model", judgements)


def _check_target(own: str, target: str, rows: Relation) -> None:
    """The labels may be under another name than in training, but not beside the model's own."""
    if rows.has(own) and rows.column(own) != rows.column(target, "target"):
        raise Error(f"It predicts {quoted(own)}, not {quoted(target)}. Compare models of one target.")
