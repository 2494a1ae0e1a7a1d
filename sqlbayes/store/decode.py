"""The rows of a model's table, checked and read as a fitted model."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sqlbayes.errors import Error, listed, quoted
from sqlbayes.model import layout
from sqlbayes.model.frames import checksum
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import COUNTED, Grid, Key, Stack, Statistics
from sqlbayes.store import heading
from sqlbayes.store.encode import TIME_FORMAT
from sqlbayes.store.heading import Heading

_HEADING = ("format", "version", "fitted_at", "shape", "checksum", "class", "batch", *heading.STATISTICS)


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
        return _fitted(found, rows[~is_heading]), seal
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
    if any(row["level"] == "by" for row in found["option"]):
        in_segment = cells["level2"].notna().to_numpy()
        counts, parameters = _statistics(classes, cells[~in_segment])
        counts.segments, parameters.segments = _stacks(classes, cells[in_segment])
    else:
        counts, parameters = _statistics(classes, cells)
    return Fitted(
        heading.spec(found, calibrated=Key("calibration") in parameters.vectors),
        counts,
        parameters,
        version=int(found["version"][0]["value"]),
        fitted_at=datetime.strptime(found["fitted_at"][0]["text"], TIME_FORMAT).replace(tzinfo=timezone.utc),
        batches=frozenset(row["level"] for row in found["batch"]),
        decay=heading.option_value(found, "decay", 1.0),
    )


def _arrays(
    classes: tuple[str, ...], cells: pd.DataFrame
) -> Iterator[tuple[Key, NDArray[np.intp], NDArray[np.intp], bool]]:
    """For each number, vector or grid: its key, its cells, their classes' places or -1, and whether it has levels."""
    places = pd.Index(classes, dtype=object).get_indexer(pd.Index(cells["class"].astype(object), dtype=object))
    has_level = cells["level"].notna().to_numpy()
    parts = [pd.factorize(cells[column]) for column in Key._fields]
    groups = 2 * has_level.astype(np.int64) + (places >= 0)
    for codes, distinct in parts:
        groups = groups * (len(distinct) + 2) + codes + 1
    order = np.argsort(groups, kind="stable")
    names = [[*distinct, None] for _, distinct in parts]
    for members in np.split(order, np.flatnonzero(np.diff(groups[order], prepend=-1)))[1:]:
        first = members[0]
        key = Key(*(known[codes[first]] for known, (codes, _) in zip(names, parts, strict=True)))
        yield key, members, places[members], has_level[first]


def _statistics(classes: tuple[str, ...], cells: pd.DataFrame) -> tuple[Statistics, Statistics]:
    counts, parameters = Statistics(classes), Statistics(classes)
    values = cells["value"].to_numpy()
    for key, members, places, has_levels in _arrays(classes, cells):
        own = counts if key.statistic in COUNTED else parameters
        if has_levels:
            own.grids[key] = _grid(cells.iloc[members], places, len(classes))
        elif places[0] >= 0:
            own.vectors[key] = np.bincount(places, values[members], len(classes)).astype(np.float64)
        else:
            own.numbers[key] = float(values[members[0]])
    return counts, parameters


def _stacks(classes: tuple[str, ...], cells: pd.DataFrame) -> tuple[Stack, Stack]:
    owners, names = pd.factorize(cells["level2"].astype(object), sort=True)
    counts, parameters = (Stack(classes, pd.Index(names, dtype=object)) for _ in range(2))
    values, is_fitted = cells["value"].to_numpy(), np.zeros(len(names), dtype=bool)
    for key, members, places, has_levels in _arrays(classes, cells):
        own = counts if key.statistic in COUNTED else parameters
        if has_levels:
            own.grids[key] = _grid(cells.iloc[members], places, len(classes))
        else:
            own.fill(key, owners[members], places, values[members])
        is_fitted[owners[members]] |= own is parameters
    return counts, parameters.where(is_fitted)


def _grid(cells: pd.DataFrame, places: np.ndarray[Any, Any], classes: int) -> Grid:
    lines, levels = pd.factorize(cells["level"])
    levels2 = None
    if pd.notna(cells["level2"].iloc[0]):
        lines2, distinct2 = pd.factorize(cells["level2"])
        pairs, lines = np.unique(lines * len(distinct2) + lines2, return_inverse=True)
        levels, levels2 = levels[pairs // len(distinct2)], pd.Index(distinct2[pairs % len(distinct2)])
    values = np.zeros((len(levels), classes) if places[0] >= 0 else len(levels))
    values[(lines, places) if places[0] >= 0 else lines] = cells["value"].to_numpy()
    return Grid(pd.Index(levels), values, levels2)
