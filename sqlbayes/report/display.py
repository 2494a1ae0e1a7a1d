"""Numbers, names and tables as plain text or as HTML. In both, users' names and values stay text."""

import math
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

import pandas as pd

from sqlbayes.errors import printable

_UNDEFINED = "–"

MAX_SHOWN = 25
"""The rows of a table in a summary."""


def number(value: float) -> str:
    """`12,345`, `12.35`, `0.123`"""
    if math.isnan(value):
        return _UNDEFINED
    size = abs(value)
    if size >= 1e15 or size < 1:
        written = f"{value + 0.0:.3g}"
    else:
        written = f"{value:,.0f}" if size >= 1000 or round(size, 2) % 1 == 0 else f"{value:,.2f}"
    return written.replace("-", "−")


def percent(share: float) -> str:
    """A share close to 0% or 100% is never rounded to it."""
    if math.isnan(share):
        return _UNDEFINED
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def score(value: float) -> str:
    return _UNDEFINED if math.isnan(value) else f"{value:.3f}"


def tenths(value: float) -> str:
    return f"{value:,.1f}".replace("-", "−")


def label(name: object, max_length: int = 60) -> str:
    """A user's name or value, made printable. A long one loses its middle, as names often differ at the end."""
    text = str(name)
    if len(text) > max_length:
        tail = max_length // 3
        text = f"{text[: max_length - tail - 1]}…{text[-tail:]}"
    return printable(text) if text.strip() else "(blank)"


@dataclass(frozen=True)
class Table:
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Collection[int] = ()
    """The positions of the columns to align right."""
    omitted: int = 0

    def _all_rows(self) -> list[list[str]]:
        more = [[f"and {self.omitted:,} more", *[""] * (len(self.heading) - 1)]] if self.omitted > 0 else []
        return [[printable(cell) for cell in row] for row in (self.heading, *self.rows, *more)]

    def _side(self, place: int) -> Literal["left", "right"]:
        return "right" if place in self.numeric else "left"

    def text(self) -> str:
        from rich import console, table  # Most programs print no summary, and need not wait for this import.

        columns = (table.Column(justify=self._side(place)) for place in range(len(self.heading)))
        grid = table.Table.grid(*columns, padding=(0, 2))
        for row in self._all_rows():
            grid.add_row(*row)
        page = console.Console(width=sys.maxsize, height=1, markup=False, emoji=False)
        return "\n".join("".join(part.text for part in line).rstrip() for line in page.render_lines(grid, pad=False))

    def html(self) -> str:
        heading, *rows = (
            [f'<div style="text-align:{self._side(place)}">{escape(cell)}</div>' for place, cell in enumerate(row)]
            for row in self._all_rows()
        )
        return pd.DataFrame(rows, columns=heading).to_html(index=False, escape=False, border=0)


@dataclass(frozen=True)
class Page:
    title: str
    lines: Sequence[str]
    tables: Sequence[Table]

    def text(self) -> str:
        top = "\n".join(map(printable, (self.title, *self.lines)))
        return "\n\n".join([top, *(table.text() for table in self.tables)])

    def html(self) -> str:
        top = "".join(f"<p>{escape(printable(line))}</p>" for line in self.lines)
        return f"<div><p><b>{escape(printable(self.title))}</b></p>{top}{''.join(t.html() for t in self.tables)}</div>"
