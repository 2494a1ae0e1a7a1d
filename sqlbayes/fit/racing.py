"""`kind="auto"`: cross-validate the blend against the scorecard, and fit the winner on all rows."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlbayes.count.counting import Census
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, counted, held_warnings
from sqlbayes.fit import checking, fitting, folding, specifying
from sqlbayes.io.sources import sample
from sqlbayes.judge import judging
from sqlbayes.model.checks import AUTO
from sqlbayes.model.features import Reads
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.options import Options
from sqlbayes.model.spec import Entrant, Fitted, Spec
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Relation
from sqlbayes.score import families

_ENTRANTS = ("blend", "scorecard")
_SAMPLE, _MAX_SAMPLE, _HELD_OUT = 15_000, 200_000, 600
_MINORITY_ROWS = 500
"""A sample, and the part of it that is scored, grow until they have about so many rows of the rarer classes."""
_NOISE = 0.25
"""Times √(loss / rows), it is about the standard error of the gap between two good models on the same rows."""


def fit(engine: Engine, source: object, target: str, options: Options) -> Fitted:
    """As `fitting.fit`, for `auto` too."""
    return fitting.fit(engine, source, target, options, fit_winner if options.kind == AUTO else fitting.fit_relation)


def fit_winner(engine: Engine, relation: Relation, target: str, options: Options) -> Fitted:
    """Only the warnings of the winner's fit are issued."""
    kinds, options = _kinds(options), stand_in(engine, relation, target, options)
    with held_warnings():
        standings = _race(engine, relation, target, kinds, options)
    fitted = fitting.fit_relation(engine, relation, target, replace(options, kind=standings[0].name))
    return replace(fitted, spec=replace(fitted.spec, race=standings))


def fit_winners(engine: Engine, spec: Spec, parts: Mapping[int, Relation], options: Options) -> dict[int, Fitted]:
    """For cross-validation: the winner of a race on each fold's training rows, so that its own have no say."""
    with held_warnings():  # Those of the whole table were issued for `spec`.
        return {
            fold: fit_winner(engine, rows, spec.target, _with_columns_of(spec, rows, options))
            for fold, rows in parts.items()
        }


def stand_in(engine: Engine, relation: Relation, target: str, options: Options) -> Options:
    """The options with a kind that takes them all, and the times, sets and texts that a blend would infer."""
    options = replace(options, kind=_kinds(options)[0])
    types, periods = specifying.further_types(engine, relation, target, options)
    return replace(options, types=types | dict(options.types or {}), exclude=(*(options.exclude or ()), *periods))


def _kinds(options: Options) -> list[str]:
    """Those that take every option."""
    unread = {name: checking.unread_by(families.kind(name), options) for name in _ENTRANTS}
    unread["scorecard"] += ["by"] * (options.by is not None) + ["the type 'number'"] * (
        "number" in (options.types or {}).values()
    )
    if all(unread.values()):
        clashing = " and ".join(dict.fromkeys(name for names in unread.values() for name in names))
        raise Error(
            f"Neither the blend nor the scorecard takes {clashing}, so kind='auto' has none to try. "
            "Leave an option out, or name a kind."
        )
    return [name for name in _ENTRANTS if not unread[name]]


def _with_columns_of(spec: Spec, source: Relation, options: Options) -> Options:
    """The options with the columns and types of the whole source, as a part of it may hide an identifier.

    Only the type of a column of numbers is left open, as it depends on the kind.
    """
    given = {source.column(name).name for name in options.types or ()}
    types = {f.column: f.type.name for f in spec.features if f.type.reads is not Reads.NUMBERS or f.column in given}
    features = tuple(dict.fromkeys(f.column for f in spec.features))
    return replace(options, features=features, exclude=None, types=types, entity=spec.entity or False)


def _race(engine: Engine, relation: Relation, target: str, kinds: list[str], options: Options) -> tuple[Entrant, ...]:
    """The winner, with the reason, and then the other."""
    if len(kinds) == 1:
        return (Entrant(kinds[0], None, "chosen: no other kind takes these options"),)
    spec = specifying.specify(engine, relation, target, options)
    rows = specifying.labelled(engine, relation, spec)
    census = Census.take(engine, spec, rows)
    checking.with_classes(spec, rows, census)  # Bad input is refused here, as it would fail both.
    enough = _MINORITY_ROWS / max(1 - census.class_rows.max() / census.class_rows.sum(), 1e-9)
    is_sample = (share := min(max(_SAMPLE, enough), _MAX_SAMPLE) / census.size) < 0.8
    if is_sample:
        (size,) = engine.aggregates([s.count()], relation.named())
        rows = replace(rows, source=sample(engine, relation, int(share * size), size))
    rows = folding.assign_folds(engine, spec, rows)
    # Each fold costs a fit, so only enough are scored: one of a large table, and all of a tiny one.
    split = folding.Split(most=max(round(max(_HELD_OUT * folding.FOLDS, enough) / census.size), 1))
    # Other priors than the rows' own would make both look wrong.
    options = replace(_with_columns_of(spec, relation, options), priors=None, calibrate=False)
    try:
        blend, card = (_metrics(engine, rows, replace(options, kind=kind), split) for kind in kinds)
    except Error as failure:
        return Entrant(kinds[0], None, "chosen: the race failed"), Entrant(kinds[1], None, f"not tried: {failure}")
    # A scorecard gains more from further rows than a blend does, so on a sample it wins unless it is clearly behind.
    allowance = 2 * _NOISE * math.sqrt(card["log_loss"] / census.size / share * folding.FOLDS) if is_sample else 0
    standings = [Entrant(kind, own["log_loss"]) for kind, own in zip(kinds, (blend, card), strict=True)]
    winner, other = standings[::-1] if card["log_loss"] - allowance < blend["log_loss"] else standings
    why = "the least" if (winner.log_loss or 0) <= (other.log_loss or 0) else "within noise of the least"
    method = f"on {counted(card['rows'], 'held-out row')}{' of a sample' if is_sample else ''}"
    return winner._replace(note=f"chosen: {why} {method}"), other


def _metrics(engine: Engine, rows: Labelled, options: Options, split: folding.Split) -> Mapping[str, Any]:
    spec = specifying.specify(engine, rows.source, rows.target.name, options)
    census = Census.take(engine, spec, rows)
    spec = checking.with_classes(spec, rows, census)
    models = folding.fit_folds(engine, spec, rows, census, split)
    return judging.judge(engine, folding.scored(engine, spec, rows, census, models), rows, None).metrics
