"""The options of `predict`, as they were given. Results, views and exports share them."""

from dataclasses import dataclass, field

from sqlbayes.errors import Error
from sqlbayes.model import checks
from sqlbayes.model.spec import Fitted
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.values import Classes
from sqlbayes.score import base_rates, points
from sqlbayes.score.decide.costs import Costs
from sqlbayes.score.decide.pricing import Pricing
from sqlbayes.score.predict import OutputSpec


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
