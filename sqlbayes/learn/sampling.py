"""A sample of a design's rows, for the sums that need not be exact."""

from dataclasses import replace

import numpy as np

from sqlbayes.judge.rows import LOT
from sqlbayes.learn.passes import Design
from sqlbayes.learn.relations import LABEL, same_row, stage
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect


def is_drawn(dialect: Dialect, class_rows: Floats, share: float) -> s.Sql:
    """A condition on `lot` and `label` that about that share of the rows meet, and more of a rare class's."""
    return s.compare(LOT, "<", s.pick(LABEL, map(dialect.number, sampling_rates(class_rows, share))))


def sampling_rates(class_rows: Floats, share: float) -> Floats:
    """The chance of a row of each class, for about that share of the rows. It is higher for a rare class."""
    return np.asarray(np.minimum(1, share * np.maximum(1, class_rows.sum() / (2 * len(class_rows) * class_rows))))


def sample(design: Design, share: float) -> Design:
    """The rows that are drawn. Their sums are that share of the whole ones."""
    if share >= 1:
        return design
    engine, rates = design.engine, sampling_rates(design.class_rows, share)
    query = s.select(s.STAR, source=design.rows.named(), where=is_drawn(engine.dialect, design.class_rows, share))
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
