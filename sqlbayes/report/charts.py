"""The charts of the report, each as inline SVG. Text stays text, so the browser chooses fonts that have every glyph."""

import io
import math
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup, escape
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sqlbayes.model.statistics import ratio
from sqlbayes.report.data import COLOURS, GREY, Panel, ShownClass
from sqlbayes.report.display import label, number
from sqlbayes.report.distributions import Distribution
from sqlbayes.report.regions import Regions

INK, MUTED, RULE = "#1c2430", "#5b6675", "#dde2e9"
THIRD_WIDTH, HALF_WIDTH, FULL_WIDTH = 3.3, 5.0, 10.0

_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "sqlbayes",
    "text.parse_math": False,  # Otherwise a pair of dollar signs in a name would start a formula.
    "text.color": INK,
    "font.size": 9.5,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#edf0f4",
    "lines.linewidth": 2,
    **{f"{axis}tick.color": RULE for axis in "xy"},
    **{f"{axis}tick.labelcolor": MUTED for axis in "xy"},
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_GROUP_ID = re.compile(r'<g id="[^"]*"')


_DASHED = (0, (4, 4))
_DOT_SHIFT = np.array([0.0055, 0.007])  # As a share of the width and of the height.
_INFINITE = 1e100  # Without smoothing, evidence can be infinite, and is then held as a huge number.


DRIFT_COLOURS = {"stable": "#edf0f4", "moderate": "#f6d488", "major": "#e8935a"}
_SIZE = HALF_WIDTH, 2.5
_LETTERS_PER_INCH = 12
_MAX_WRITTEN = 26  # With more periods, a cell is too narrow for its figure.


def to_svg(description: str, size: tuple[float, float], draw: Callable[[Axes], object]) -> Markup:
    """`size` is in inches. `description` is the text for screen readers."""
    written = io.StringIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size, layout="constrained")
        draw(figure.subplots())
        figure.savefig(written, format="svg", metadata=_NO_METADATA, transparent=True)
    # Every figure numbers its groups from 1, and ids must be unique in a page.
    content = _GROUP_ID.sub("<g", written.getvalue().partition("<svg")[2].partition(">")[2])
    box = f"0 0 {size[0] * 72:g} {size[1] * 72:g}"
    return Markup(f'<svg viewBox="{box}" role="img" aria-label="{escape(description)}">{content}')


def bars(
    description: str, values: Sequence[tuple[str, float]], colours: Sequence[str], *, is_small: bool = False
) -> Markup:
    """A labelled bar per value, from the top down."""
    sizes = np.array([size for _, size in values])
    is_infinite = np.abs(sizes) > _INFINITE
    lengths = np.where(is_infinite, 1.2 * (np.abs(sizes[~is_infinite]).max(initial=0) or 1), sizes)
    texts = ["∞" if infinite else number(size) for size, infinite in zip(sizes, is_infinite, strict=True)]

    def draw(axes: Axes) -> None:
        places = np.arange(len(sizes))
        axes.barh(places, lengths, height=0.68, color=colours)
        for place, length, text in zip(places, lengths, texts, strict=True):
            axes.annotate(text, (max(length, 0), place), (4, 0), textcoords="offset points", va="center")
        axes.set_yticks(places, [label(name, 16 if is_small else 30) for name, _ in values], color=INK)
        axes.set(xticks=[], ylim=(len(sizes) - 0.5, -0.5))
        axes.margins(x=0.15)
        axes.tick_params(length=0, pad=6)
        axes.spines[:].set_visible(False)

    height = 0.15 + len(sizes) * (0.25 if len(sizes) > 4 else 0.42)
    return to_svg(description, (THIRD_WIDTH if is_small else HALF_WIDTH, height), draw)


def curve(
    lines: Sequence[tuple[pd.DataFrame, str]],
    x: tuple[str, str],
    y: tuple[str, str],
    *,
    diagonal: bool = True,
    marker: str = "",
) -> Markup:
    """A line per frame and colour, on axes from 0% to 100%. `x` and `y` are each a column name and a title."""

    def draw(axes: Axes) -> None:
        if diagonal:
            axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle=_DASHED)
        for frame, colour in lines:
            axes.plot(frame[x[0]], frame[y[0]], color=colour, marker=marker, markersize=4.5)
        low = -0.02 if diagonal else max(min(axes.get_ylim()[0], 0.9), -0.02)
        axes.set(xlabel=x[1], ylabel=y[1], xlim=(-0.02, 1.02), ylim=(low, 1 + 0.02 * (1 - low)))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid()

    return to_svg(f"{y[1]} against {x[1].lower()}", (HALF_WIDTH, 3.2), draw)


def cutoffs(frame: pd.DataFrame) -> Markup:
    """The bad rate among the approved rows, against their share."""

    def draw(axes: Axes) -> None:
        axes.axhline(frame["bad_rate"].iloc[0], color=GREY, linewidth=1, linestyle=_DASHED)
        axes.plot(frame["approved"], frame["bad_rate"], color=COLOURS[1], marker="o" if len(frame) < 20 else "")
        axes.set(xlabel="Rows approved, most points first", ylabel="Bad rate among those", xlim=(0, 1.02))
        axes.set_ylim(0, 1.1 * frame["bad_rate"].max() or 1)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        axes.grid()

    return to_svg("The bad rate against the share of rows approved", (HALF_WIDTH, 3.5), draw)


def distribution(counts: Distribution, classes: Sequence[ShownClass]) -> Markup:
    """Counts are divided by the size of their class, so that a rare class stays visible."""
    shares = ratio(counts.rows, counts.rows.sum(axis=1, keepdims=True))

    def histogram(axes: Axes) -> None:
        for shown, line in zip(classes, shares, strict=True):
            axes.stairs(line, counts.edges, color=shown.colour, fill=True, alpha=0.16)
            axes.stairs(line, counts.edges, color=shown.colour, linewidth=1.4)
        axes.set_yticks([])
        axes.locator_params(axis="x", nbins=5)
        axes.spines["left"].set_visible(False)

    def levels(axes: Axes) -> None:
        places, thickness = np.arange(len(counts.levels)), 0.76 / len(classes)
        for order, (shown, line) in enumerate(zip(classes, shares, strict=True)):
            axes.barh(places - 0.38 + order * thickness, line, thickness, align="edge", color=shown.colour)
        axes.set_yticks(places, [label(level, 16) for level in counts.levels], color=INK)
        axes.invert_yaxis()
        axes.tick_params(axis="y", length=0)
        axes.locator_params(axis="x", nbins=4)
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="x")

    draw = levels if counts.edges is None else histogram
    return to_svg(f"The distribution of {label(counts.name)} in each class", (THIRD_WIDTH, 2.0), draw)


def decision_regions(regions: Regions, classes: Sequence[ShownClass], colours: Sequence[str]) -> Markup:
    """`colours` are those of the regions' actions."""
    scales = (regions.x, regions.y)
    names = [label(scale.feature.name, 40) for scale in scales]

    def draw(axes: Axes) -> None:
        grid = [np.linspace(scale.edges[0], scale.edges[-1], len(regions.chosen)) for scale in scales]
        for place, colour in enumerate(colours):
            inside = (regions.chosen == place).astype(float)
            axes.contourf(*grid, inside, levels=[0.5, 1.5], colors=[colour], alpha=0.2)
            if not inside.all():
                axes.contour(*grid, inside, levels=[0.5], colors="white", linewidths=1.2)
        for order, (shown, rows) in enumerate(zip(classes, regions.dots, strict=True)):
            # Each class's dots are offset from the centre of the cell, so that they do not hide each other.
            angle = 2 * np.pi * order / len(classes)
            y_bins, x_bins = np.nonzero(rows)
            x, y = (
                (scale.edges[bins] + scale.edges[bins + 1]) / 2 + shift * np.ptp(scale.edges)
                for scale, bins, shift in zip(
                    scales, (x_bins, y_bins), _DOT_SHIFT * [np.cos(angle), np.sin(angle)], strict=True
                )
            )
            areas = np.maximum(110 * rows[y_bins, x_bins] / (regions.dots.max() or 1), 3)
            for area in np.unique(areas.round()):  # Dots of one size share a shape, which keeps the file small.
                same_size = areas.round() == area
                axes.plot(x[same_size], y[same_size], "o", color=shown.colour, ms=area**0.5, mew=0, alpha=0.8)
        axes.set(xlabel=names[0], ylabel=names[1], xlim=grid[0][[0, -1]], ylim=grid[1][[0, -1]])

    return to_svg(f"What the model decides, by {names[0]} and {names[1]}", (FULL_WIDTH, 4.2), draw)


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
