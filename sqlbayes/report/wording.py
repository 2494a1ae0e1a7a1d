"""Numbers and names as the page writes them."""

import math

from sqlbayes.errors import printable

_NONE = "–"


def number(value: float) -> str:
    """`12,345`, `12.35`, `0.123`"""
    if math.isnan(value):
        return _NONE
    size = abs(value)
    if size >= 1e15 or size < 1:
        written = f"{value + 0.0:.3g}"
    else:
        written = f"{value:,.0f}" if size >= 1000 or round(size, 2) % 1 == 0 else f"{value:,.2f}"
    return written.replace("-", "−")


def percent(share: float) -> str:
    """Never 0% or 100% for what is only close to them."""
    if math.isnan(share):
        return _NONE
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def score(value: float) -> str:
    return _NONE if math.isnan(value) else f"{value:.3f}"


def label(name: object, longest: int = 60) -> str:
    """A user's name or value, visible and short. Its end is kept, as that often tells it from others."""
    text = str(name)
    if len(text) > longest:
        tail = longest // 3
        text = f"{text[: longest - tail - 1]}…{text[-tail:]}"
    return printable(text) if text.strip() else "(blank)"
