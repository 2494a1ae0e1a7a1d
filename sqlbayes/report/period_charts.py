"""Charts that have a place for each period along their width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import PercentFormatter

from sqlbayes.report.data import Panel
from sqlbayes.report.formatting import label
from sqlbayes.report.svg import FULL_WIDTH, HALF_WIDTH, INK, to_svg

DRIFT_COLOURS = {"stable": "#edf0f4", "moderate": "#f6d488", "major": "#e8935a"}
_SIZE = HALF_WIDTH, 2.5
_LETTERS_PER_INCH = 12
_MAX_WRITTEN = 26  # With more periods, a cell is too narrow for its figure.


@dataclass(frozen=True)
class Periods:
    names: Sequence[str]
    are_ordered: bool
    """Whether a line from one to the next means anything."""
    ends_with_missing: bool

    def name_axis(self, axes: Axes, inches: float) -> None:
        """As many names as fit, always with the last. Those that have no order cannot be guessed, so are slanted."""
        size = len(self.names)
        step = math.ceil(size * (max(map(len, self.names)) + 1.25) / (inches * _LETTERS_PER_INCH))
        if self.are_ordered or step == 1:
            places = range(size - 1, -1, -step)
            axes.set_xticks(places, [self.names[place] for place in places])
        else:
            points = min(9, 60 * inches / size)
            axes.set_xticks(range(size), self.names, rotation=50, ha="right", rotation_mode="anchor", fontsize=points)
        axes.set_xlim(-0.5, size - 0.5)


@dataclass(frozen=True)
class Line:
    name: str
    values: pd.Series
    colour: str


def lines(title: str, periods: Periods, series: Sequence[Line], note: str, *, are_shares: bool = False) -> Panel:
    joined = len(periods.names) - periods.ends_with_missing if periods.are_ordered else 0

    def draw(axes: Axes) -> None:
        for line in series:
            values = line.values.to_numpy(dtype=np.float64)
            axes.plot(values[:joined], color=line.colour)
            axes.plot(values, "o", color=line.colour, markersize=4 if joined else 6)
        if are_shares:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
        periods.name_axis(axes, HALF_WIDTH - 0.7)
        axes.grid(axis="y")

    return Panel(title, to_svg(title, _SIZE, draw), note, [(line.name, line.colour) for line in series])


def stacked(title: str, periods: Periods, layers: Sequence[Line], *, are_shares: bool = False) -> Panel:
    def draw(axes: Axes) -> None:
        bottom = np.zeros(len(periods.names))
        for layer in layers:
            sizes = layer.values.to_numpy(dtype=np.float64)
            axes.bar(range(len(sizes)), sizes, bottom=bottom, color=layer.colour)
            bottom = bottom + sizes
        if are_shares:
            axes.set_ylim(0, 1)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        periods.name_axis(axes, HALF_WIDTH - 0.7)

    return Panel(title, to_svg(title, _SIZE, draw), keys=[(layer.name, layer.colour) for layer in layers])


def drift(periods: Periods, psi: pd.DataFrame, shifts: pd.DataFrame) -> Markup:
    """A cell for each period and feature, in the colour of its verdict."""
    values, verdicts = psi.to_numpy().T, shifts.map(list(DRIFT_COLOURS).index).to_numpy().T

    def draw(axes: Axes) -> None:
        colours = ListedColormap(list(DRIFT_COLOURS.values()))
        sides = (np.arange(size + 1) - 0.5 for size in psi.shape)
        axes.pcolormesh(*sides, verdicts, cmap=colours, vmin=0, vmax=len(DRIFT_COLOURS) - 1, edgecolors="white")
        if len(periods.names) <= _MAX_WRITTEN:
            for (line, place), value in np.ndenumerate(values):
                axes.text(place, line, f"{value:.2f}", ha="center", va="center", fontsize=8)
        axes.set_yticks(range(len(values)), [label(name, 40) for name in psi.columns], color=INK)
        axes.invert_yaxis()
        periods.name_axis(axes, FULL_WIDTH - 1.8)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)

    height = 0.28 * len(values) + (0.4 if periods.are_ordered else 1.1)
    return to_svg("The drift of each feature in each period", (FULL_WIDTH, height), draw)
