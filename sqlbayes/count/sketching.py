"""Histograms of numeric columns for `drift`: exact for a small table, and a sample's for a large one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sqlbayes.count.queries import Labelled
from sqlbayes.engines import Engine
from sqlbayes.io.sampling import sample
from sqlbayes.model import histograms
from sqlbayes.model.features import Feature
from sqlbayes.model.statistics import Grid
from sqlbayes.query import profile

_MAX_EXACT_ROWS = 10_000
_MAX_EXACT_CELLS = 200_000
_MIN_QUANTILES = 50
_SAMPLE = 3_000  # Its noise adds about 0.003 to a stability index.


def sketch(engine: Engine, rows: Labelled, size: int, features: Sequence[Feature], bins: int) -> dict[str, Grid]:
    """A histogram, in any unit, of each of these columns that has values. `size` is the number of rows."""
    dialect, source = engine.dialect, rows.rows()
    names, columns = [f.name for f in features], [rows.read(f) for f in features]
    exact = size <= _MAX_EXACT_ROWS and size * len(names) <= _MAX_EXACT_CELLS
    if not exact:
        source = replace(rows, source=sample(engine, rows.source, _SAMPLE, size)).rows()
    if not exact and rows.weight is None and dialect.can("quantiles"):
        number = max(bins, _MIN_QUANTILES)  # The engine's quantiles are many times as fast as ranking the values.
        shares = dialect.numbers([place / number for place in range(number)])
        queries = profile.per_number(dialect, source, columns, lambda value: dialect.call("quantiles", value, shares))
        found = sorted(line for query in queries for line in engine.rows(query))
        return {names[place]: histograms.of_points(np.array(points), bins) for place, points in found if points}
    values = [rows.reader.known_number(column) for column in columns]
    lines = defaultdict(list)
    for position, *figures in engine.rows(profile.quantile_bins(dialect, source, values, rows.weight, bins)):
        lines[names[position]].append(figures)
    return {name: histograms.histogram(*np.array(figures, dtype=np.float64).T) for name, figures in lines.items()}
