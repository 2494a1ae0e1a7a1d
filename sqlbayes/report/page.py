"""Gathers the parts of the report and renders the HTML template."""

from dataclasses import dataclass

import jinja2
import pandas as pd
from markupsafe import Markup

from sqlbayes.errors import counted
from sqlbayes.model.statistics import Key
from sqlbayes.report import card, charts, display, distributions, headline, periods, regions, summary, tables
from sqlbayes.report.charts import DRIFT_COLOURS
from sqlbayes.report.data import COLOURS, GREY, Panel, ReportData
from sqlbayes.report.display import label, number

_MAX_STRONGEST = 12
_MAX_DISTRIBUTIONS = 36
_MAX_TEXTS = 3
_BINS = 24


@dataclass(frozen=True)
class RegionsPanel:
    chart: Markup
    actions: dict[str, str]
    """The colour of each action."""
    note: str


def render(data: ReportData) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(label=label, number=number, percent=display.percent, score=display.score)
    templates.filters.update(counted=counted, html=lambda table: Markup(table.html()))
    fitted = data.fitted
    not_text = [feature for feature in data.strongest if not feature.is_text]
    return templates.get_template("page.html").render(
        data=data,
        fitted=fitted,
        kind=fitted.spec.kind.title,
        training_rows=fitted.counts.vector(Key("count")).sum(),
        metrics=data.judgement.metrics,
        verdict=headline.verdict(data),
        cards=headline.cards(data),
        decisions=headline.decisions(data),
        threshold_note=headline.threshold_note(data),
        cautions=headline.cautions(data),
        policies=_policies(data),
        costs=tables.costs(data),
        regions=_regions(data),
        periods=periods.section(data),
        drift_colours=DRIFT_COLOURS,
        card=card.section(data),
        segments=summary.segments(fitted),
        race=summary.race(fitted),
        reliance=summary.reliance(fitted, data.ranking),
        confusion=tables.confusion(data),
        per_class=tables.per_class(data),
        curves=_curves(data),
        strongest=_strongest(data),
        words=_words(data),
        distributions=[
            Panel(label(counts.name), charts.distribution(counts, data.shown_classes))
            for counts in distributions.distributions(data, not_text[:_MAX_DISTRIBUTIONS], _BINS)
        ],
        undrawn=max(len(not_text) - _MAX_DISTRIBUTIONS, 0),
    )


def _policies(data: ReportData) -> Markup | None:
    if not headline.has_costs(data):
        return None
    costs = list(headline.policy_costs(data).items())
    return charts.bars("The cost per row of each way to decide", costs, [COLOURS[2], COLOURS[5], GREY, GREY])


def _regions(data: ReportData) -> RegionsPanel | None:
    found = regions.regions(data)
    # Among many columns, two seldom change the decision alone, and a chart of one colour would hide that others do.
    if found is None or (len(found.actions) < 2 < len(data.fitted.spec.features)):
        return None
    colours = {action: data.action_colours.get(action, GREY) for action in found.actions}
    notes = ["The shading is the decision. Dots are the judged rows, sized by count, with outliers at the edge."]
    if len(data.fitted.spec.features) > 2:
        notes.append(
            "The shading goes by these two columns alone; a row's own decision uses them all."
            if regions.is_marginal(data.fitted)
            else "The other columns are held at a typical value."
        )
    if data.fitted.spec.by:
        notes.append("It is that of the model of all rows; each segment draws its own line.")
    if data.costs and data.costs.capacity:
        notes.append("It is drawn as if there were no capacity.")
    notes += [
        f"Costs take {label(column.name)} at its mean, {number(mean)}." for column, mean in found.multipliers.items()
    ]
    legend = {label(action): colour for action, colour in colours.items() if colour != GREY}
    if grey := [action for action, colour in colours.items() if colour == GREY]:
        legend[" or ".join(map(label, grey)) if len(grey) < 3 else f"{len(grey):,} others"] = GREY
    return RegionsPanel(
        charts.decision_regions(found, data.shown_classes, list(colours.values())), legend, " ".join(notes)
    )


def _curves(data: ReportData) -> list[Panel]:
    frames, values = data.judgement.frames, data.fitted.classes.values
    positives = f"“{label(data.shown_classes[-1].text, 20)}” rows" if len(values) == 2 else "Rows of the class"

    def by_class(frame: pd.DataFrame) -> list[tuple[pd.DataFrame, str]]:
        return [(frame[frame["class"] == values[c.position]], c.colour) for c in data.shown_classes]

    roc = charts.curve(
        by_class(frames["roc"]),
        ("false_positive_rate", "Other rows flagged by mistake"),
        ("true_positive_rate", f"{positives} found"),
    )
    lift = charts.curve(
        by_class(frames["lift"]), ("share", "Rows taken, likeliest first"), ("recall", f"{positives} found")
    )
    calibration = charts.curve(
        by_class(frames["calibration"]),
        ("predicted", "Chance that the model gave"),
        ("observed", "How often it came true"),
        marker="o",
    )
    rejection = charts.curve(
        [(frames["reject_curve"], COLOURS[2])],
        ("rejected", "Rows set aside, least sure first"),
        ("accuracy", "Right among the rest"),
        diagonal=False,
        marker="o" if len(frames["reject_curve"]) < 5 else "",
    )
    return [
        Panel("ROC curve", roc, "The nearer to the top left corner, the better. The dashed line is chance."),
        Panel("Lift", lift, "What working down the ranked list finds, against picking rows at random."),
        Panel("Calibration", calibration, "On the dashed line, the probabilities mean what they say."),
        Panel("Reject curve", rejection, "What is gained by passing the doubtful rows to a person."),
    ]


def _strongest(data: ReportData) -> Markup | None:
    values = list(data.information_values.items())[:_MAX_STRONGEST]
    return charts.bars("The strongest features", values, [COLOURS[0]]) if len(values) > 1 else None


def _words(data: ReportData) -> list[Panel]:
    panels = []
    for feature in [feature for feature in data.strongest if feature.is_text][:_MAX_TEXTS]:
        for shown, evidence in tables.strongest(data, feature).items():
            what = "Words" if feature.is_phrased else "Elements"
            title = f"{what} in {label(feature.name, 30)} that suggest “{label(shown.text, 30)}”"
            chart = charts.bars(title, list(evidence.items()), [shown.colour], is_small=True)
            panels.append(Panel(title, chart))
    return panels
