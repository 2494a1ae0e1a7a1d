"""The scoring query: its options, the source's columns, the posterior and the decision."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlbayes.errors import Error, listed
from sqlbayes.model import checks
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.naming import Names
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.query.values import Classes
from sqlbayes.score import base_rates, points
from sqlbayes.score.decide.costs import Costs, Pricing
from sqlbayes.score.decide.decision import Decision, decide, needs_row_numbers
from sqlbayes.score.decide.risks import risks_of
from sqlbayes.score.parameters import Parameters
from sqlbayes.score.points import Scale
from sqlbayes.score.posterior import LOWEST, Posterior, first_at, unbounded

CLASH_REMEDY = "Set prefix, as in prefix='new_', or choose the columns to keep."


@dataclass(frozen=True)
class OutputSpec:
    """What a prediction is to give."""

    keep: tuple[Column, ...]
    costs: Costs | None = None
    prefix: str = ""
    scores: bool = False
    top: int = 1
    points: Scale | None = None
    reasons: int = 0
    rates: Floats | None = None
    """The base rates to predict under, in place of the priors."""


def predict(parameters: Parameters, wanted: OutputSpec, name: str | None, *, ordered: bool) -> Query:
    """`name` is that of the model, if it has one."""
    pipeline = parameters.pipeline
    if not (parameters.is_internal or ordered):
        pipeline.pass_filters(wanted.keep)
    row = pipeline.start(numbered=ordered or needs_row_numbers(pipeline.dialect, wanted.costs))
    posterior, card = points.scored(
        parameters, wanted.points, wanted.reasons, base_rates.rebasing(parameters, wanted.rates)
    )
    query = finish(pipeline, parameters.fitted.classes, posterior, wanted, row if ordered else None, card)
    query.meta[s.COMMENT] = _heading(parameters, name)
    return query


def _heading(parameters: Parameters, name: str | None) -> str:
    spec = parameters.fitted.spec
    title = f"{'calibrated ' * spec.options.calibrate}{spec.kind.title}"
    return f"{name or 'Unnamed'}: {title} for {spec.target}, {parameters.provenance}"


def finish(
    pipeline: Pipeline,
    classes: Classes,
    posterior: Posterior,
    wanted: OutputSpec,
    row: Sql | None,
    card: Sequence[Sql] = (),
) -> Query:
    """From the posterior to the result, in the order of `row`. `card` are the points and reasons."""
    costs = wanted.costs
    decision = decide(risks_of(pipeline, classes, posterior, costs), costs.capacity) if costs else None
    places = runners_up(pipeline, posterior, wanted.top)
    further = [*(s.pick(k, values) for k in places for values in (classes.literals(), posterior.probabilities)), *card]
    added = outputs(pipeline.dialect, classes, posterior, decision, wanted, further)
    if decision or len(classes) > 2:
        pipeline.prevent_inlining()
    guarded = pipeline.behind_barrier([column.this for column in added])
    columns = [*(column.sql for column in wanted.keep), *map(s.named, guarded, (column.alias for column in added))]
    return pipeline.finish(s.select(*columns, source=s.table(pipeline.last), order=[] if row is None else [row]))


def runners_up(pipeline: Pipeline, posterior: Posterior, top: int) -> list[Sql]:
    """The positions of the classes after the most probable one, in order, up to `top` classes in all."""
    dialect, taken = pipeline.dialect, [posterior.choice]
    for _ in range(1, top):
        are_free = (
            s.every(*(s.compare(own, "<>", s.integer(k)) for own in taken)) for k in range(len(posterior.scores))
        )
        left = [s.case(pair, otherwise=dialect.number(LOWEST)) for pair in zip(are_free, posterior.scores, strict=True)]
        (best,) = pipeline.compute("runner_up", next_score=dialect.greatest(*left))
        position = s.case((s.not_null(posterior.choice), first_at(dialect, left, best)))
        taken += pipeline.compute("runner_up", next_choice=position)
    return taken[1:]


def output_names(dialect: Dialect, classes: Classes, wanted: OutputSpec) -> list[str]:
    families = ("p", "score") if wanted.scores else ("p",)
    plain = [
        *("prediction", "confidence", "log_odds"),
        *(f"{family}_{text}" for family in families for text in classes.texts),
        *(("action", "expected_cost", "saving") if wanted.costs else ()),
        *(f"{name}_{place}" for place in range(2, wanted.top + 1) for name in ("prediction", "confidence")),
        *points.names(wanted.points, wanted.reasons),
    ]
    names = Names()
    return [names.exact(_fitting(dialect, wanted.prefix + name)) for name in plain]


def outputs(
    dialect: Dialect,
    classes: Classes,
    posterior: Posterior,
    decision: Decision | None,
    wanted: OutputSpec,
    further: Sequence[Sql] = (),
) -> list[Sql]:
    """The columns that `output_names` names. `further` are those after the decision."""

    def shown(value: Sql) -> Sql:
        return s.case((s.not_null(posterior.best), unbounded(dialect, value))) if posterior.can_rule_out else value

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


def unclashing(dialect: Dialect, classes: Classes, wanted: OutputSpec) -> OutputSpec:
    """The same, without the source's columns that would clash, for a call that has no prefix to offer."""
    taken = {name.lower() for name in output_names(dialect, classes, wanted)}
    return replace(wanted, keep=tuple(column for column in wanted.keep if column.name.lower() not in taken))


def _fitting(dialect: Dialect, name: str) -> str:
    """The name, cut if need be so that it fits the engine even with a numbered suffix."""
    name = re.sub(dialect.unfit_in_names, "_", name)
    if dialect.longest_name is None or len(name.encode()) <= dialect.longest_name:
        return name
    return name.encode()[: dialect.longest_name - 5].decode(errors="ignore")


@dataclass(frozen=True)
class PredictOptions:
    pricing: Pricing = field(default_factory=Pricing)
    keep: object = None
    prefix: str = ""
    scores: bool = False
    top: int | None = None
    points: object = False
    reasons: int | None = None
    priors: object = None

    def keywords(self) -> dict[str, object]:
        """As `predict` takes them."""
        return {name: value for name, value in (vars(self.pricing) | vars(self)).items() if name != "pricing"}

    def wanted(self, fitted: Fitted, source: Relation, costs: Costs | None) -> OutputSpec:
        """The options, checked against the model and the rows to score."""
        kept = source.columns if self.keep is None else kept_columns(source, self.keep)
        top = checked_top(self.top, fitted.classes) or 1
        scale, reasons = points.Scale.of(self.points), points.checked_reasons(self.reasons)
        if scale or reasons:
            points.check(fitted)
        rates = base_rates.checked(self.priors, fitted)
        return OutputSpec(kept, costs, str(self.prefix), self.scores, top, scale, reasons, rates)


def kept_columns(source: Relation, keep: object) -> tuple[Column, ...]:
    return tuple(dict.fromkeys(source.column(name, "column to keep") for name in checks.names(keep, "keep")))


def checked_top(top: object, classes: Classes) -> int | None:
    if top is None:
        return None
    if (count := checks.whole(top, "top", 1)) > len(classes):
        raise Error(f"top is {count}, but the model has only {len(classes)} classes. Ask for at most that many.")
    return count
