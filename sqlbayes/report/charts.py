"""The charts of the report. Each function returns one as SVG."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sqlbayes.model.statistics import ratio
from sqlbayes.report.data import COLOURS, GREY, ShownClass
from sqlbayes.report.distributions import Distribution
from sqlbayes.report.formatting import label, number
from sqlbayes.report.regions import Regions
from sqlbayes.report.svg import FULL_WIDTH, HALF_WIDTH, INK, THIRD_WIDTH, to_svg

_DASHED = (0, (4, 4))
_DOT_SHIFT = np.array([0.0055, 0.007])  # As a share of the width and of the height.
_INFINITE = 1e100  # Without smoothing, evidence can be infinite, and is then held as a huge number.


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
