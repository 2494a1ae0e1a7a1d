"""The shapes that a column's table is a weighted sum of.

Those of a monotone column all go its way, so the table does too as long as their weights are not negative.

A text has the log ratios of naive Bayes, and a correction for each word. The log ratios are fitted as if each row had
been left out of its words' counts, or they would earn their weight by remembering the labels.
"""

from dataclasses import replace

import numpy as np

from sqlbayes.learn.design import Channel, Design, is_class, scored_classes
from sqlbayes.learn.relations import WEIGHT
from sqlbayes.learn.scorecard import cuts
from sqlbayes.learn.scorecard.columns import Tallied
from sqlbayes.learn.scorecard.tables import Plain, Shaped, Shared, Sort, Table
from sqlbayes.learn.staging import Block
from sqlbayes.model.statistics import Floats, ratio
from sqlbayes.query import syntax as s

LINE, CURVE, STEP, JUMP = Sort("line", 0.4), Sort("curve", 0.1), Sort("step", 0.6), Sort("jump", 0.5)
BIN, LEVEL, APART = Sort("bin", 0.01), Sort("level", 0.2), Sort("apart", 0.5)
_CURVES = 6
_JUMP_HURDLE = 20.0
"""A jump is hardly penalised, so its cut must be plainer than a bin's."""
_MAX_DISCRETE = 24
"""So few ordered bins may be codes, each with a risk of its own."""
_MAX_SHAPED_LEVELS = 64
_FURTHEST = 4.0
"""In standard deviations: where a line levels off."""

_RATIO, _LENGTH, _WORD = Sort("log ratio", 0.5), Sort("length", 1.0), Sort("word", 0.02)
_PRIOR_ROWS = (0.5, 4.0, 32.0)
"""How many rows' worth of the class shares each word starts with."""


def column_table(column: Tallied, scored: int) -> Table:
    cells, ordered = column.block.cells, column.ordered
    if not ordered and len(column) > _MAX_SHAPED_LEVELS:
        return Plain(cells, (LEVEL,), np.array([False]), column.bin_of_cell, scored)
    parts = {sort: along(column, shapes) for sort, shapes in _ordered_shapes(column).items()}
    bounded = sum(shapes.shape[1] for shapes in parts.values()) if column.direction else 0
    parts[APART if ordered else LEVEL] = indicators(column)
    sorts = tuple(sort for sort, shapes in parts.items() for _ in shapes.T)
    basis = np.hstack(list(parts.values()))[column.bin_of_cell]
    return Shaped(cells, sorts, np.arange(len(sorts)) < bounded, basis, scored)


def along(column: Tallied, shapes: Floats) -> Floats:
    """Shapes over the ordered bins, as shapes over all bins: in the column's direction, and 0 on average."""
    rows = column.rows[: column.ordered]
    centred = (column.direction or 1) * (shapes - ratio(rows @ shapes, rows.sum()))
    return np.vstack([centred, np.zeros((len(column) - column.ordered, shapes.shape[1]))])


def indicators(column: Tallied) -> Floats:
    """A shape for each bin that has rows and no order. A bin without rows stays at the average, which is 0."""
    has_rows = column.rows > 0
    own = np.flatnonzero(has_rows & (np.arange(len(column)) >= column.ordered))
    is_used = has_rows | (np.arange(len(column)) < column.ordered)
    return np.asarray(
        ((np.arange(len(column))[:, None] == own) - column.rows[own] / column.rows.sum()) * is_used[:, None]
    )


def ramps(places: Floats, count: int) -> Floats:
    """Smooth steps from −1 to 1, which are evenly spread."""
    return np.tanh((places[:, None] - (np.arange(count) + 0.5) / count) * count)


def _ordered_shapes(column: Tallied) -> dict[Sort, Floats]:
    size = column.ordered
    if size < 2:
        return {}
    counts, steps = column.counts[:size], np.tri(size, size, -1)[:, :-1]
    if size == 2:
        return {JUMP: steps / 2}
    places, jumps = column.places, steps[:, cuts.decisive_cuts(counts, _JUMP_HURDLE) - 1]
    spikes = cuts.spikes(counts, counts.sum(axis=1) > 0)
    if column.direction:
        jumps = np.hstack([jumps, steps[:, np.intersect1d([spikes - 1, spikes], np.arange(size - 1))]])
    else:
        jumps = np.hstack([jumps, np.eye(size)[:, spikes]])
    shapes = {
        LINE: np.column_stack([_standard(column, places), _standard(column, _middles(column))]),
        CURVE: ramps(places, min(_CURVES, size - 1)),
        STEP: steps * np.sqrt(np.diff(places)),
        JUMP: jumps,
    }
    return shapes | ({BIN: np.eye(size)} if size <= _MAX_DISCRETE and not column.direction else {})


def _middles(column: Tallied) -> Floats:
    """Of the ordered bins, in any unit."""
    edges = np.array(column.edges)
    edges = ratio(edges, np.abs(edges).max())
    bounds = np.r_[2 * edges[0] - edges[1], edges, 2 * edges[-1] - edges[-2]]
    return np.asarray(bounds[1:] + bounds[:-1])


def _standard(column: Tallied, values: Floats) -> Floats:
    rows = column.rows[: column.ordered]
    gaps = values - ratio(rows @ values, rows.sum())
    return ratio(gaps, np.sqrt(ratio(rows @ gaps**2, rows.sum()))).clip(-_FURTHEST, _FURTHEST)


def leaving_out(design: Design) -> Design:
    """The design with the channels that take back a row's label."""
    dialect = design.engine.dialect
    own = dialect.least(WEIGHT, dialect.number(1))  # A weight is a frequency: one of its rows is left out.

    def taking_back(k: int) -> Channel:
        # What an unscored class loses, the other gains.
        sign, scores = (-1, k) if k in design.scored else (1, design.scored[0])
        return Channel(scores, (s.integer(sign), own, is_class(k)))

    return replace(design, extra_channels=tuple(map(taking_back, range(design.classes))))


def word_tables(block: Block, counts: Floats, class_rows: Floats) -> list[Table]:
    if not len(counts):
        return []
    scored, free = len(scored_classes(len(class_rows))), np.array([False])
    terms = np.array([_log_ratio(counts, class_rows / class_rows.sum(), rows) for rows in _PRIOR_ROWS])
    # The number of words, as long texts would else lean toward the class that has more of them.
    length = np.full((len(counts), 1), np.sqrt(ratio(class_rows.sum(), counts.sum())))
    return [
        Shared(block.cells, (_RATIO,) * len(terms), np.ones(len(terms), dtype=bool), terms),
        Shaped(block.cells, (_LENGTH,), free, length, scored),
        Plain(block.cells, (_WORD,), free, np.arange(len(counts)), scored),
    ]


def _log_ratio(counts: Floats, shares: Floats, prior_rows: float) -> Floats:
    """ln P(class | word) − ln P(class) for each scored class, and then what a row of each class added to that."""
    own = counts.clip(max=1)
    others = counts - own + prior_rows * shares
    smoothed = others + own
    evidence = np.log(smoothed / smoothed.sum(axis=1, keepdims=True) / shares)
    scores = np.diff(evidence) if len(shares) == 2 else evidence - evidence.mean(axis=1, keepdims=True)
    return np.hstack([scores, ratio(np.log1p(own / others), own)])
