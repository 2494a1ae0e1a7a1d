"""A sample of a design's rows, for the sums that need not be exact."""

from dataclasses import replace

import numpy as np

from sqlbayes.learn.passes import Design
from sqlbayes.learn.relations import LABEL, ROW, same_row, stage
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s

_PRIME = 1_000_003
_GOLDEN_STEP = 618_034
"""Steps of this size around the prime spread evenly, whatever period the order of the rows has."""


def is_drawn(class_rows: Floats, share: float) -> s.Sql:
    """A condition on `row` and `label` that about that share of the rows meet, and more of a rare class's."""
    scrambled = s.remainder(s.multiply(s.remainder(ROW, _PRIME), s.integer(_GOLDEN_STEP)), _PRIME)
    return s.compare(scrambled, "<", s.pick(LABEL, map(s.integer, np.ceil(sampling_rates(class_rows, share) * _PRIME))))


def sampling_rates(class_rows: Floats, share: float) -> Floats:
    """The chance of a row of each class, for about that share of the rows. It is higher for a rare class."""
    return np.asarray(np.minimum(1, share * np.maximum(1, class_rows.sum() / (2 * len(class_rows) * class_rows))))


def sample(design: Design, share: float) -> Design:
    """The rows that are drawn. Their sums are that share of the whole ones."""
    if share >= 1:
        return design
    engine, rates = design.engine, sampling_rates(design.class_rows, share)
    query = s.select(s.STAR, source=design.rows.named(), where=is_drawn(design.class_rows, share))
    rows = stage(engine, query, design.rows)
    drawn = [s.join(rows.named("rows"), same_row("entries", "rows"))]
    entries = (s.select(s.all_of("entries"), source=part.named("entries"), joins=drawn) for part in design.entries)
    return replace(
        design,
        rows=rows,
        class_rows=share * design.class_rows,
        entries=tuple(stage(engine, query, rows, *design.entries) for query in entries),
        emphasis=(s.pick(LABEL, map(engine.dialect.number, share / rates)),),
    )
