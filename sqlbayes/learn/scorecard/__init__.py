"""Fitting `kind="scorecard"`: a logistic regression on tables of one and two columns, with learned penalties.

1. Cut the numbers into fine bins, and count. Under limits, merge bins and levels where the label says.
2. Give each column a basis of lines, curves and steps. Fit their weights, and how large each sort may be.
3. Seek in the residuals the pairs of columns that do not simply add up, and fit everything together.

The weighted basis of each column or pair then folds into one table.
"""

import numpy as np

from sqlbayes.engines import Engine
from sqlbayes.learn.design import sample
from sqlbayes.learn.scorecard import bases, binning, folding, limits, pairs
from sqlbayes.learn.scorecard.columns import Tallied
from sqlbayes.learn.scorecard.weighting import Fit
from sqlbayes.learn.staging import Stager
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Array, Key, Statistics
from sqlbayes.query import syntax as s
from sqlbayes.score.families.learned import Scorecard

_SAMPLE = 40_000
"""Of a larger table, the rows that choose the pairs and the penalties. The last passes read every row."""
_FIRST_ROUND, _COLUMN_ROUNDS, _PAIR_ROUNDS = 5, (4, 4), (4, 4, 8)
"""The most passes of each round. The penalties are revised between rounds."""
_DAMPING = 0.8
"""Pairs are sought beside this share of the first round's fit. A closer fit leaves too little in the residuals."""
_WHOLE_PASSES = 2


def fit(engine: Engine, spec: Spec, rows: Labelled, counts: Statistics) -> tuple[Spec, dict[Key, Array]]:
    spec, class_rows = limits.checked_limits(spec, counts.classes), counts.vector(Key("count"))
    stager = Stager(engine, rows, Scorecard(spec, spec.features), counts)
    (size,) = engine.aggregates([s.count()], stager.source.named())
    features = binning.with_edges(stager, spec, class_rows, size)
    blocks = stager.tables(features)
    design = stager.wide_design()
    cell_rows = design.counts(stager.size)

    texts = [block for block in blocks if block.feature.is_text]
    columns = [
        limits.within(limits.limits_of(spec, block, counts.classes), Tallied.of(block, cell_rows[block.cells]))
        for block in blocks
        if not block.feature.is_text
    ]
    design = bases.leaving_out(design) if design.entries else design
    tables = [bases.column_table(column, len(design.scored)) for column in columns]
    tables += (table for block in texts for table in bases.word_tables(block, cell_rows[block.cells], class_rows))

    share = min(1.0, _SAMPLE / size)
    drawn = sample(design, share)
    fitting = Fit(drawn, stager.size, tables)
    fitting.run([_FIRST_ROUND])
    chosen = pairs.choose(drawn, columns, fitting.damped(_DAMPING), limits.max_pairs(spec))
    fitting.run(_COLUMN_ROUNDS)
    drawn = pairs.with_cells(drawn, chosen)
    fitting.extend(drawn, [pair.table for pair in chosen])
    fitting.run(_PAIR_ROUNDS)
    design = pairs.with_cells(design, chosen) if share < 1 else drawn
    if share < 1:
        fitting.finish(design, share, _WHOLE_PASSES)

    if chosen:
        cell_rows = np.vstack([cell_rows, design.counts(len(fitting.coefficients), stager.size)[stager.size :]])
    parameters = folding.parameters_of(columns, texts, chosen, fitting.evidence, cell_rows)
    return folding.with_edges(spec, columns), parameters
