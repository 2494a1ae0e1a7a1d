"""`kind="auto"`: race the kinds on held-out rows, and fit the winner on all rows."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlbayes.count import segmenting
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, counted, held_warnings, warn
from sqlbayes.fit import checking, fitting, specifying
from sqlbayes.fit.trials import Trials, with_columns_of
from sqlbayes.model import registry
from sqlbayes.model.checks import AUTO
from sqlbayes.model.options import Options
from sqlbayes.model.spec import Entrant, Fitted, Spec
from sqlbayes.query.relation import Relation
from sqlbayes.score import families

_HANDICAPS = {"scorecard": 0.0, "logistic": 0.5}
"""In units of noise; the other kinds have 1. They are many, so one is often lucky, and they can be far too sure."""
_NOISE = 0.25
"""Times √(loss / rows), it is about the standard error of the gap between two good models on the same rows."""
_PHRASE_TRIALS = 2
"""So many of the leading kinds are tried again with pairs of words."""


@dataclass(frozen=True)
class _Run:
    """A candidate, and how it did."""

    changes: Mapping[str, Any]
    """Its options, beyond those that the caller gave."""
    log_loss: float | None = None
    note: str = ""

    @property
    def kind(self) -> str:
        return str(self.changes["kind"])

    @property
    def name(self) -> str:
        return ", ".join(value if name == "kind" else f"{name}={value}" for name, value in self.changes.items())


def fit(engine: Engine, source: object, target: str, options: Options) -> Fitted:
    """As `fitting.fit`, for `auto` too."""
    return fitting.fit(engine, source, target, options, fit_winner if options.kind == AUTO else fitting.fit_relation)


def fit_winner(engine: Engine, relation: Relation, target: str, options: Options) -> Fitted:
    """The best candidate that can be fitted on all rows. Only its warnings are issued."""
    kinds, options = _kinds(options), stand_in(engine, relation, target, options)
    with held_warnings():
        runs, method = _race(engine, relation, target, kinds, options)
    failures = []
    for place, run in enumerate(runs):
        try:
            with held_warnings() as remarks:
                fitted = fitting.fit_relation(engine, relation, target, replace(options, **run.changes))
        except Error as failure:
            failures.append(failure)
            runs[place] = replace(run, log_loss=None, note=f"failed on all rows: {failure}")
            continue
        for remark in remarks:
            warn(remark)
        return replace(fitted, spec=replace(fitted.spec, race=_standings(run, runs, method)))
    raise failures[0]


def fit_winners(engine: Engine, spec: Spec, parts: Mapping[int, Relation], options: Options) -> dict[int, Fitted]:
    """For cross-validation: the winner of a race on each fold's training rows, so that its own have no say."""
    with held_warnings():  # Those of the whole table were issued for `spec`.
        return {
            fold: fit_winner(engine, rows, spec.target, with_columns_of(spec, rows, options))
            for fold, rows in parts.items()
        }


def stand_in(engine: Engine, relation: Relation, target: str, options: Options) -> Options:
    """The options with the column types that only `auto` infers, and a kind that takes them all."""
    kind = min(_kinds(options), key=lambda name: bool(families.kind(name).block))  # A block would leave rows out.
    options = replace(options, kind=kind)
    segmenting.check_options(options)
    types = specifying.auto_types(engine, relation, target, options) | dict(options.types or {})
    return replace(options, types=types or None)


def _kinds(options: Options) -> list[str]:
    """Those that take every option, the least handicapped first."""
    unread = {name: checking.unread_by(families.kind(name), options) for name in registry.KINDS}
    for name in registry.KINDS:
        if options.by is not None and not families.kind(name).adds_up:
            unread[name].append("by")
    if all(unread.values()):
        clashing = " and ".join(dict.fromkeys(name for names in unread.values() for name in names))
        raise Error(f"No kind takes {clashing} together, so kind='auto' has none to try. Leave one of them out.")
    return sorted((name for name in unread if not unread[name]), key=lambda name: _HANDICAPS.get(name, 1))


def _race(
    engine: Engine, relation: Relation, target: str, kinds: list[str], options: Options
) -> tuple[list[_Run], str]:
    """The runs from best to worst, and how they were judged."""
    trials = Trials(engine, relation, target, options)
    tries_phrases = trials.has_phrases and "ngrams" not in options.named and not options.words
    if len(kinds) == 1 and not tries_phrases:
        return [_Run({"kind": kinds[0]})], "no other kind takes these options"
    if not (trials.has_numbers or "shrinkage" in options.given):  # With an empty block, they are naive Bayes again.
        kinds = [kind for kind in kinds if not families.kind(kind).block]
    runs = _ranked(trials, (run for kind in kinds for run in _tried(trials, {"kind": kind}, options)))
    if runs[0].log_loss is None:
        return runs, "no kind could be judged on held-out rows"
    if tries_phrases:
        leaders = list(dict.fromkeys(run.kind for run in runs if run.log_loss is not None))[:_PHRASE_TRIALS]
        runs += [run for kind in leaders for run in _tried(trials, {"kind": kind, "ngrams": 2}, options)]
    sampled = f" of a sample of {trials.size:,}" if trials.is_sample else ""
    return _ranked(trials, runs), f"on {counted(trials.held_out, 'held-out row')}{sampled}"


def _tried(trials: Trials, changes: Mapping[str, Any], options: Options) -> Iterator[_Run]:
    """A candidate's run and, for a counted kind, that of its calibration, unless the options settle that."""
    is_open = families.kind(changes["kind"]).adds_up and options.by is None and "calibrate" not in options.named
    try:
        scored = trials.scored(replace(options, **changes))
        yield _Run(changes, trials.log_loss(scored, calibrated=options.calibrate))
        if is_open:
            yield _Run({**changes, "calibrate": True}, trials.log_loss(scored, calibrated=True))
    except Error as failure:
        yield _Run(changes, note=f"failed: {failure}")


def _ranked(trials: Trials, runs: Iterable[_Run]) -> list[_Run]:
    """By log loss with the handicaps. Those are doubled on a sample, as a scorecard gains most from more rows."""

    def handicapped(run: _Run) -> float:
        if run.log_loss is None:
            return math.inf
        noise = _NOISE * math.sqrt(run.log_loss / trials.held_out)
        return run.log_loss + noise * _HANDICAPS.get(run.kind, 1) * (2 if trials.is_sample else 1)

    return sorted(runs, key=handicapped)


def _standings(winner: _Run, runs: list[_Run], method: str) -> tuple[Entrant, ...]:
    """The winner with the reason, then the others by their log loss."""
    others = [Entrant(run.name, run.log_loss, run.note) for run in runs if run is not winner]
    others.sort(key=lambda other: math.inf if other.log_loss is None else other.log_loss)
    if winner.log_loss is None:
        why = method
    elif any(other.log_loss is not None and other.log_loss < winner.log_loss for other in others):
        why = f"within noise of the least {method}, and the safer kind"
    else:
        why = f"the least {method}"
    return Entrant(winner.name, winner.log_loss, f"chosen: {why}"), *others
