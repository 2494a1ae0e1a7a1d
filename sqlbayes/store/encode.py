"""A fitted model as the rows of its table."""

from collections.abc import Iterator

import pandas as pd

from sqlbayes.model import layout
from sqlbayes.model.frames import checksum
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import long_table, stacked
from sqlbayes.store import heading
from sqlbayes.store.heading import Row

TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"


def encode(fitted: Fitted) -> tuple[pd.DataFrame, str]:
    """The table's rows, and their checksum."""
    head = long_table([{"statistic": "checksum"}, *_heading(fitted)], layout.COLUMNS)
    rows = stacked([head, fitted.counts.rows, fitted.parameters.rows])[list(layout.COLUMNS)]
    seal = checksum(rows)
    rows.loc[0, "value"], rows.loc[0, "text"] = len(rows) - 1, seal
    return rows, seal


def _heading(fitted: Fitted) -> Iterator[Row]:
    yield {"statistic": "format", "value": heading.format_of(fitted)}
    yield from heading.rows(fitted.spec)
    if fitted.decay < 1:
        yield {"statistic": "option", "level": "decay", "value": fitted.decay}
    yield {"statistic": "version", "value": fitted.version}
    yield {"statistic": "fitted_at", "text": fitted.fitted_at.strftime(TIME_FORMAT)}
    yield {"statistic": "shape", "text": fitted.shape}
    for position, text in enumerate(fitted.classes.texts, 1):
        yield {"statistic": "class", "class": text, "value": position}
    yield from ({"statistic": "batch", "level": name, "value": 1} for name in sorted(fitted.batches))
