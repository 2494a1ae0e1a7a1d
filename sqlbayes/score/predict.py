"""The scoring query: the source's columns, the posterior and the decision."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlbayes.errors import Error, counted, listed
from sqlbayes.model.statistics import Key
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.naming import Names
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.relation import Column
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.query.values import Classes
from sqlbayes.score import points, runners_up
from sqlbayes.score import posterior as score
from sqlbayes.score.decide.costs import Costs
from sqlbayes.score.decide.decision import Decision, decide, needs_row_numbers
from sqlbayes.score.decide.risks import risks_of
from sqlbayes.score.families.parameters import Parameters
from sqlbayes.score.points import Scale
from sqlbayes.score.posterior import Posterior

CLASH_REMEDY = "Set prefix, as in prefix='new_', or choose the columns to keep."


@dataclass(frozen=True)
class Wanted:
    """What a prediction is to give."""

    keep: tuple[Column, ...]
    costs: Costs | None = None
    prefix: str = ""
    scores: bool = False
    top: int = 1
    points: Scale | None = None
    reasons: int = 0


def predict(parameters: Parameters, wanted: Wanted, *, ordered: bool) -> Query:
    pipeline = parameters.pipeline
    if not (parameters.is_unread or ordered):
        pipeline.pass_filters(wanted.keep)
    row = pipeline.start(numbered=ordered or needs_row_numbers(pipeline.dialect, wanted.costs))
    posterior, card = points.scored(parameters, wanted.points, wanted.reasons)
    query = finish(pipeline, parameters.fitted.classes, posterior, wanted, row if ordered else None, card)
    spec, rows = parameters.fitted.spec, counted(parameters.fitted.counts.vector(Key("count")).sum(), "row")
    fitted_on = "" if parameters.is_live else f", fitted on {rows}"
    query.meta[s.COMMENT] = f"{'calibrated ' * spec.options.calibrate}{spec.kind.title} for {spec.target}{fitted_on}"
    return query


def finish(
    pipeline: Pipeline,
    classes: Classes,
    posterior: Posterior,
    wanted: Wanted,
    row: Sql | None,
    card: Sequence[Sql] = (),
) -> Query:
    """From the posterior to the result, in the order of `row`. `card` are the points and reasons."""
    costs = wanted.costs
    decision = decide(risks_of(pipeline, classes, posterior, costs), costs.capacity) if costs else None
    further = [*runners_up.values(pipeline, classes, posterior, wanted.top), *card]
    added = outputs(pipeline.dialect, classes, posterior, decision, wanted, further)
    if decision or len(classes) > 2:
        pipeline.prevent_inlining()
    guarded = pipeline.behind_barrier([column.this for column in added])
    columns = [*(column.sql for column in wanted.keep), *map(s.named, guarded, (column.alias for column in added))]
    return pipeline.finish(s.select(*columns, source=s.table(pipeline.last), order=[] if row is None else [row]))


def output_names(dialect: Dialect, classes: Classes, wanted: Wanted) -> list[str]:
    families = ("p", "score") if wanted.scores else ("p",)
    plain = [
        *("prediction", "confidence", "log_odds"),
        *(f"{family}_{text}" for family in families for text in classes.texts),
        *(("action", "expected_cost", "saving") if wanted.costs else ()),
        *runners_up.names(wanted.top),
        *points.names(wanted.points, wanted.reasons),
    ]
    names = Names()
    return [names.exact(_fitting(dialect, wanted.prefix + name)) for name in plain]


def outputs(
    dialect: Dialect,
    classes: Classes,
    posterior: Posterior,
    decision: Decision | None,
    wanted: Wanted,
    further: Sequence[Sql] = (),
) -> list[Sql]:
    """The columns that `output_names` names. `further` are those after the decision."""

    def shown(value: Sql) -> Sql:
        return (
            s.case((s.not_null(posterior.best), score.unbounded(dialect, value))) if posterior.can_rule_out else value
        )

    values = [
        s.pick(posterior.choice, classes.literals()),
        posterior.confidence,
        shown(posterior.log_odds),
        *posterior.probabilities,
    ]
    if wanted.scores:
        values += map(shown, posterior.scores)
    if decision:
        values += [decision.action, decision.expected_cost, decision.saving]
    return [s.named(*pair) for pair in zip([*values, *further], output_names(dialect, classes, wanted), strict=True)]


def refuse_clashes(kept: Sequence[Column], added: Sequence[str], remedy: str = CLASH_REMEDY) -> None:
    taken = {name.lower() for name in added}
    if clashes := [column.name for column in kept if column.name.lower() in taken]:
        raise Error(f"The source's {listed(clashes)} would clash with a column of the result. {remedy}")


def unclashing(dialect: Dialect, classes: Classes, wanted: Wanted) -> Wanted:
    """The same, without the source's columns that would clash, for a call that has no prefix to offer."""
    taken = {name.lower() for name in output_names(dialect, classes, wanted)}
    return replace(wanted, keep=tuple(column for column in wanted.keep if column.name.lower() not in taken))


def _fitting(dialect: Dialect, name: str) -> str:
    """The name, cut if need be so that it fits the engine even with a numbered suffix."""
    name = re.sub(dialect.unfit_in_names, "_", name)
    if dialect.longest_name is None or len(name.encode()) <= dialect.longest_name:
        return name
    return name.encode()[: dialect.longest_name - 5].decode(errors="ignore")
