"""The section that prints a two-class scorecard: each table's bins, and what a cut-off would approve."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup

from sqlbayes.report import charts, description
from sqlbayes.report.data import ReportData
from sqlbayes.report.display import Table, label, number, percent, tenths
from sqlbayes.score.points import Scale, has_points

_MAX_TABLES = 100
_MAX_BINS = 100
_MAX_NAME = 1_000  # A group of levels is named by them all.


@dataclass(frozen=True)
class Section:
    scale: Scale
    base: float | None
    """Points that every row gets, in a card whose tables cannot share them."""
    tables: list[tuple[str, Table]]
    omitted: int
    curve: Markup
    cutoffs: Table


def section(data: ReportData) -> Section | None:
    if not has_points(data.fitted.spec, data.fitted.classes):
        return None
    scale, cutoffs = Scale(), data.judgement.frames["cutoffs"]
    card = description.card(data.fitted, scale)
    bins = {str(name): lines for name, lines in card[card["position"] > 0].groupby("feature")}
    strongest = [name for name in data.information_values if name in bins][:_MAX_TABLES]
    base = card.loc[card["position"] == 0, "points"]
    return Section(
        scale,
        float(base.iloc[0]) if len(base) else None,
        [(label(name), _table(bins[name])) for name in strongest],
        len(bins) - len(strongest),
        charts.cutoffs(cutoffs),
        _some_cutoffs(cutoffs),
    )


def _table(bins: pd.DataFrame) -> Table:
    """A long table is cut to the bins with most rows."""
    shown = bins.nlargest(_MAX_BINS, "rows").sort_index()
    lines = [
        [label(name, _MAX_NAME), number(rows), percent(bad_rate), tenths(own)]
        for name, rows, bad_rate, own in shown[["bin", "rows", "bad_rate", "points"]].to_numpy().tolist()
    ]
    return Table(["Bin", "Rows", "Bad rate", "Points"], lines, {1, 2, 3}, len(bins) - len(shown))


def _some_cutoffs(cutoffs: pd.DataFrame) -> Table:
    """Those that come nearest to approving each tenth of the rows. Points are rounded down, so none is lost."""
    nearest = np.abs(cutoffs["approved"].to_numpy()[:, None] - np.linspace(0.1, 1, 10)).argmin(axis=0)
    lines = [
        [tenths(np.floor(10 * least) / 10), percent(approved), percent(bad_rate)]
        for least, approved, bad_rate in cutoffs.iloc[np.unique(nearest)].to_numpy()
    ]
    return Table(["Points, at least", "Approved", "Bad rate among those"], lines, range(3))
