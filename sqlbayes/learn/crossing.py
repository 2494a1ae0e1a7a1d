"""Two columns of a wide design at once: the sums of the residuals over their bands, and cells for those."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sqlbayes.learn.passes import Design, is_class, variance
from sqlbayes.learn.relations import LABEL, ROW, WEIGHT, dense, numbered, renamed, stage
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.profile import VALUE, unpivot
from sqlbayes.query.syntax import Sql, bisect


class Coarse(NamedTuple):
    """A column whose cells fall in a few bands."""

    start: int
    """Its first cell."""
    band_of_cell: NDArray[np.intp]
    """−1 for a cell that is in none."""
    bands: int


def residual_sums(design: Design, coefficients: Floats, columns: Sequence[Coarse]) -> Floats:
    """Σ (y − p) and Σ p (1 − p), by scored class and by the bands of an earlier and a later column.

    The bands are numbered over all the columns.
    """
    dialect, ends = design.engine.dialect, np.cumsum([0, *(column.bands for column in columns)])
    pipeline, p = design.posterior(coefficients)
    figures = [*(s.subtract(is_class(k), p[k]) for k in design.scored), *(variance(p[k]) for k in design.scored)]
    parts, bands = numbered("part", len(figures)), numbered("band", len(columns))
    own = (_band(design, column, first) for column, first in zip(columns, ends, strict=False))
    narrowed = renamed([*(s.multiply(WEIGHT, figure) for figure in figures), *own], [*parts, *bands])
    pipeline.advance("bands", s.select(*narrowed, source=s.table(pipeline.last)))

    first = s.column("first")
    each = unpivot(dialect, s.table(pipeline.last), bands[:-1], *parts, *bands)
    each = s.subquery(s.select(s.named(VALUE, first.name), *parts, *bands, source=each), "firsts")
    totals = renamed(map(s.total, parts), numbered("total", len(parts)))
    both = unpivot(dialect, each, bands[1:], first, *parts)
    query = s.select(first, VALUE, *totals, source=both, where=s.compare(first, "<", VALUE), group=[first, VALUE])
    sums = dense(design.engine, pipeline.finish(query), ends[-1], ends[-1])
    return sums.reshape(ends[-1], ends[-1], 2, -1).transpose(2, 3, 0, 1)


def with_cells(design: Design, pairs: Sequence[tuple[Coarse, Coarse, int]]) -> Design:
    """The design with a cell for each two bands of these pairs, which are numbered from the third item."""
    sides = {side.start: side for pair in pairs for side in pair[:2]}
    bands = {start: s.column(f"band{start}") for start in sides}
    named = renamed((_band(design, side, 0) for side in sides.values()), bands.values())
    pipeline = Pipeline(design.engine.dialect, design.rows)
    pipeline.advance("bands", s.select(s.STAR, *named, source=design.rows.named()))
    cells = (s.add(s.integer(at), s.multiply(bands[a.start], s.integer(b.bands)), bands[b.start]) for a, b, at in pairs)
    wider = replace(design, ranges=(*design.ranges, *(slice(at, at + a.bands * b.bands) for a, b, at in pairs)))
    added = renamed((s.cast(cell, "INTEGER") for cell in cells), wider.cells[len(design.ranges) :])
    query = s.select(ROW, LABEL, WEIGHT, *design.cells, *added, source=s.table(pipeline.last))
    return replace(wider, rows=stage(design.engine, pipeline.finish(query), design.rows))


def _band(design: Design, column: Coarse, first: int) -> Sql:
    """A row's band, counted from `first`, or NULL."""
    cell = design.cells[[own.start for own in design.ranges].index(column.start)]
    changes = np.flatnonzero(np.diff(column.band_of_cell)) + 1
    bands = [
        s.cast(s.NULL, "INTEGER") if b < 0 else s.integer(first + b) for b in column.band_of_cell[np.r_[0, changes]]
    ]
    return s.case((s.not_null(cell), bisect(cell, [s.integer(at) for at in (column.start + changes).tolist()], bands)))
