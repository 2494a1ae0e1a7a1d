"""A fitted model as the rows of its table, and those rows, checked, as a model again."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Any

import numpy as np
import pandas as pd

from sqlbayes.errors import Error, listed, quoted
from sqlbayes.model import layout
from sqlbayes.model.embedded import checksum
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import COUNTED, KEY, Statistics, long_table, stacked
from sqlbayes.store import heading
from sqlbayes.store.heading import Heading, Row
from sqlbayes.store.released import unpickled, with_todays_words

TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"

_HEADING = ("format", "version", "fitted_at", "shape", "checksum", "class", "batch", *heading.STATISTICS)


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


def decode(rows: pd.DataFrame, name: str) -> tuple[Fitted, str]:
    """The model and its checksum. `name` is for messages."""
    rows = rows.rename(columns=str.lower)
    if missing := [column for column in layout.COLUMNS if column not in rows]:
        raise Error(f"{quoted(name)} is not a model: it lacks the columns {listed(missing)}. Make one with fit.")
    is_heading = rows["statistic"].isin(_HEADING).to_numpy()
    found: Heading = defaultdict(list)
    for values in zip(*(_objects(rows[column][is_heading]) for column in layout.COLUMNS), strict=True):
        found[values[0]].append(dict(zip(layout.COLUMNS, values, strict=True)))
    seal = _verify(rows, found, name)
    try:
        return with_todays_words(_fitted(found, rows[~is_heading])), seal
    except (KeyError, IndexError, ValueError, TypeError) as failure:
        raise _damaged(name, "its rows do not make a model") from failure


def _objects(column: pd.Series) -> list[Any]:
    return [value if known else None for value, known in zip(column.tolist(), column.notna(), strict=True)]


def _damaged(name: str, cause: str) -> Error:
    return Error(
        f"The model {quoted(name)} is damaged: {cause}. It was edited by hand or cut short. "
        "Fit it again with replace, or load a saved copy."
    )


def _verify(rows: pd.DataFrame, found: Heading, name: str) -> str:
    formats = [row["value"] for row in found["format"]]
    if len(formats) == 1 and isinstance(formats[0], int | float) and formats[0] > layout.FORMAT:
        raise Error(
            f"The model {quoted(name)} has format {formats[0]:g}, which is newer than the format {layout.FORMAT} "
            "that this release reads. Upgrade sqlbayes."
        )
    if formats not in ([1], [2]) or len(found["checksum"]) != 1:
        raise _damaged(name, "it has no single format and checksum")
    seal = found["checksum"][0]
    if seal["value"] != len(rows) - 1:
        raise _damaged(name, "it has lost or gained rows")
    if rows["value"].dtype != np.float64 or seal["text"] not in (digest := checksum(rows), layout.ROWS_ONLY):
        raise _damaged(name, "its rows do not match its checksum")
    if formats == [2] and (names := heading.unknown_names(found)):
        raise Error(f"The model {quoted(name)} uses {listed(names)}, which this release lacks. Upgrade sqlbayes.")
    return digest  # It differs from a seal of rows alone, so such a table is read again at each use.


def _fitted(found: Heading, cells: pd.DataFrame) -> Fitted:
    classes = tuple(row["class"] for row in heading.in_order(found["class"]))
    has_segments, is_count = any(row["level"] == "by" for row in found["option"]), cells["statistic"].isin(COUNTED)
    if not cells["class"].dropna().isin(classes).all():
        raise ValueError("unknown class")
    counts, parameters = (
        Statistics(classes, cells.loc[own, [*KEY, "value"]], has_segments) for own in (is_count, ~is_count)
    )
    return Fitted(
        heading.spec(found, calibrated=bool((cells["statistic"] == "calibration").any())),
        counts,
        parameters,
        version=int(found["version"][0]["value"]),
        fitted_at=datetime.strptime(found["fitted_at"][0]["text"], TIME_FORMAT).replace(tzinfo=timezone.utc),
        batches=frozenset(row["level"] for row in found["batch"]),
        decay=heading.option_value(found, "decay", 1.0),
    )


def dumped(fitted: Fitted) -> dict[str, list[Any]]:
    """For a pickle: the table as plain lists, so that no private class is named."""
    return {str(name): column.tolist() for name, column in encode(fitted)[0].items()}


def loaded(state: Any) -> Fitted:
    if not isinstance(state, dict):
        return unpickled(state)
    return decode(pd.DataFrame(state, dtype=object).astype({"value": float}), "the pickled estimator's")[0]
