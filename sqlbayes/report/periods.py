"""The section that follows a model over the values of a column, which are mostly periods of time."""

from dataclasses import dataclass

import pandas as pd
from markupsafe import Markup

from sqlbayes.query.relation import Column
from sqlbayes.report import charts, headline
from sqlbayes.report.charts import Line, Periods
from sqlbayes.report.data import COLOURS, GREY, Panel, ReportData
from sqlbayes.report.display import Table, label, number, percent, score

_MAX_PERIODS = 60
_MAX_FEATURES = 12
_FIGURES = {
    "rows": ("Rows", number),
    "accuracy": ("Right", percent),
    "auc": ("AUC", score),
    "ks": ("KS", score),
    "log_loss": ("Log loss", score),
    "predicted": ("Predicted", percent),
    "observed": ("Observed", percent),
    "mean_cost": ("Cost per row", number),
}


@dataclass(frozen=True)
class Section:
    title: str
    panels: list[Panel]
    drift: Markup | None
    figures: Table
    omitted: int
    """The number of earlier periods that are not shown."""


def section(data: ReportData) -> Section | None:
    if data.by is None or data.drift is None:
        return None
    groups = data.judgement.frames["groups"]
    shown = groups.tail(_MAX_PERIODS).set_index(data.by.name)
    periods = _periods(shown.index)
    title = f"{'Over time, by' if periods.are_ordered else 'By'} {label(data.by.name)}"
    return Section(
        title,
        [*_quality(data, periods, shown), *_decisions(data, periods, shown)],
        _drift(data, data.by, data.drift),
        _figures(data.by, periods, shown),
        len(groups) - len(shown),
    )


def _periods(values: pd.Index) -> Periods:
    """Dates that all begin a month are named by the month."""
    known = values.dropna().astype(str)
    if known.str.fullmatch(r"\d{4}-\d\d-01( 00:00:00\S*)?").all():
        known = known.str[:7]
    names = [*(label(name, 20) for name in known), *["(missing)"] * (len(values) - len(known))]
    return Periods(names, bool(known.str.match(r"\S*\d").all()), values.hasnans)


def _quality(data: ReportData, periods: Periods, groups: pd.DataFrame) -> list[Panel]:
    ranking = [Line("AUC", groups["auc"], COLOURS[0]), Line("Right predictions", groups["accuracy"], COLOURS[2])]
    losses = [
        Line("The model", groups["log_loss"], COLOURS[0]),
        Line("Its priors alone", groups["baseline_log_loss"], GREY),
    ]
    panels = [
        charts.stacked("Rows judged", periods, [Line("Labelled rows", groups["rows"], GREY)]),
        charts.lines("Ranking and accuracy", periods, ranking, "Higher is better."),
        charts.lines("Log loss", periods, losses, "Lower is better. Above grey, the model is worse than none."),
    ]
    if "predicted" in groups:
        shares = [Line("Predicted", groups["predicted"], COLOURS[0]), Line("Observed", groups["observed"], COLOURS[1])]
        title = f"The share of “{label(data.shown_classes[-1].text, 30)}”"
        note = "Where the two part, the probabilities are off, and so are the decisions that weigh costs."
        panels.append(charts.lines(title, periods, shares, note, are_shares=True))
    return panels


def _decisions(data: ReportData, periods: Periods, groups: pd.DataFrame) -> list[Panel]:
    if not headline.has_costs(data):
        return []
    shares = {action: groups[f"share_{action}"] for action in data.judgement.frames["actions"]["action"]}
    colours = {action: colour for action, colour in data.action_colours.items() if action in shares}
    layers = [Line(label(action, 20), shares.pop(action), colour) for action, colour in colours.items()]
    if shares:
        name = label(next(iter(shares)), 20) if len(shares) == 1 else f"{len(shares):,} others"
        layers.append(Line(name, pd.DataFrame(shares).sum(axis=1), GREY))
    costs = [
        Line("The model", groups["mean_cost"], COLOURS[2]),
        Line("The best single action", groups["single_action_cost"], GREY),
    ]
    return [
        charts.stacked("What it decides", periods, layers, are_shares=True),
        charts.lines("What a row costs", periods, costs, "Lower is better."),
    ]


def _drift(data: ReportData, by: Column, drift: pd.DataFrame) -> Markup | None:
    """The features that shifted most. The column itself differs from period to period, so it is left out."""
    features = [f.name for f in data.fitted.spec.features if data.rows.source.column(f.column) != by]
    places, values = pd.factorize(drift["group"], use_na_sentinel=False)
    wide = drift.assign(group=places).pivot(index="group", columns="feature").tail(_MAX_PERIODS)
    psi, shifts = (pd.DataFrame(wide[name]) for name in ("psi", "shift"))
    worst = psi[features].max().sort_values(ascending=False, kind="stable").index[:_MAX_FEATURES]
    periods = _periods(pd.Index(values)[-_MAX_PERIODS:])
    return charts.drift(periods, psi[worst], shifts[worst]) if len(worst) else None


def _figures(by: Column, periods: Periods, groups: pd.DataFrame) -> Table:
    shown = {title: groups[name].map(write) for name, (title, write) in _FIGURES.items() if name in groups}
    lines = list(zip(periods.names, *shown.values(), strict=True))
    return Table([label(by.name), *shown], lines, range(1, len(shown) + 1))
