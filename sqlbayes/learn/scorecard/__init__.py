"""Fitting `kind="scorecard"`: a logistic regression on tables of one and two columns, with learned penalties.

1. Cut the numbers into fine bins, and count. Under limits, merge bins and levels where the label says.
2. Give each column a basis of lines, curves and steps. Fit their weights, and how large each sort may be.
3. Seek in the residuals the pairs of columns that do not simply add up, and fit everything together.

The weighted basis of each column or pair then folds into one table.
"""

import numpy as np

from sqlbayes.count.queries import Labelled
from sqlbayes.engines import Engine
from sqlbayes.errors import quoted, warn
from sqlbayes.learn.sampling import sample
from sqlbayes.learn.scorecard import bases, binning, folding, grouping, limits, pairs, words
from sqlbayes.learn.scorecard.columns import Tallied
from sqlbayes.learn.scorecard.weighting import Fit
from sqlbayes.learn.staging import Stager
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Key, Statistics
from sqlbayes.query import syntax as s
from sqlbayes.score.families.scorecard import Scorecard

_SAMPLE = 40_000
"""Of a larger table, the rows that choose the pairs and the penalties. The last passes read every row."""
_FIRST_ROUND, _COLUMN_ROUNDS, _PAIR_ROUNDS = 5, (4, 4), (4, 4, 8)
"""The most passes of each round. The penalties are revised between rounds."""
_DAMPING = 0.8
"""Pairs are sought beside this share of the first round's fit. A closer fit leaves too little in the residuals."""
_WHOLE_PASSES = 2
_ODD_SCALE = 10
_FINE_BINS = 32


def fit(engine: Engine, spec: Spec, rows: Labelled, counts: Statistics) -> tuple[Spec, Statistics]:
    spec, class_rows = limits.checked(spec, counts.classes), counts.vector(Key("count"))
    stager = Stager(engine, rows, Scorecard(spec, spec.features), counts)
    (size,) = engine.aggregates([s.count()], stager.source.named())
    features = binning.with_edges(stager, spec, class_rows, size)
    _warn_of_scale(spec, float(class_rows.sum()) / size, max(len(feature.edges) for feature in features))
    blocks = stager.tables(features)
    design = stager.wide_design()
    cell_rows = design.counts(stager.size)

    texts = [block for block in blocks if block.feature.is_text]
    columns = [
        grouping.within(limits.of(spec, block, counts.classes), Tallied.of(block, cell_rows[block.cells]))
        for block in blocks
        if not block.feature.is_text
    ]
    design = words.leaving_out(design) if design.entries else design
    tables = [bases.table(column, len(design.scored)) for column in columns]
    tables += (table for block in texts for table in words.tables(block, cell_rows[block.cells], class_rows))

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
    parameters = folding.parameters_of(counts.classes, columns, texts, chosen, fitting.evidence, cell_rows)
    return folding.with_edges(spec, columns), parameters


def _warn_of_scale(spec: Spec, mean_weight: float, most_edges: int) -> None:
    """Warn of weights that can hardly be frequencies, as how far to trust each bin follows from its rows."""
    # Rows that were counted up into frequencies seldom have a finely measured column.
    if mean_weight < 1 / _ODD_SCALE or (most_edges >= _FINE_BINS and mean_weight > _ODD_SCALE):
        warn(
            f"The weight {quoted(spec.options.weight)} averages {mean_weight:.3g}, and a scorecard takes "
            "each row for that many. If the weights are not frequencies, divide them by their mean, or it "
            f"will fit too {'closely' if mean_weight > 1 else 'loosely'}."
        )
