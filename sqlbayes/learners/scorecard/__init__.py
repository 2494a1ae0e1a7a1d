"""Fitting `kind="scorecard"`.

1. Bin the numbers, and count. Each column gives the log ratios of naive Bayes, at several resolutions.
2. Fit a weight to each of those terms, so that related columns are not counted twice.
3. From the residuals, make corrections for each column and for the best pairs. Fit all weights again.

The weighted terms of each column or pair then fold into one table.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sqlbayes import syntax as s
from sqlbayes.compiler.count import Labelled
from sqlbayes.engines import Engine
from sqlbayes.errors import quoted, warn
from sqlbayes.learners.passes import Design, for_every_class
from sqlbayes.learners.sampling import sample
from sqlbayes.learners.scorecard import binning, pairs, terms
from sqlbayes.learners.scorecard.columns import Counted
from sqlbayes.learners.scorecard.pairs import Pair
from sqlbayes.learners.scorecard.terms import Table
from sqlbayes.learners.scorecard.weighting import Weighted, at_prior, weigh, with_hurdles
from sqlbayes.learners.staging import Stager
from sqlbayes.likelihoods.learned import rows_of, weights_of
from sqlbayes.likelihoods.scorecard import Scorecard
from sqlbayes.sheet import Floats, Grid, Key, Sheet
from sqlbayes.spec import Spec

DEFAULT_PAIRS = 32
_MOST_WEIGHED_ROWS = 100_000
"""The terms come from every row. Their weights are few, and a sample of this size settles them."""
_ODD_SCALE = 10
_FINE_BINS = 32


def fit(engine: Engine, spec: Spec, rows: Labelled, counts: Sheet) -> tuple[Spec, Sheet]:
    class_rows = counts.vector(Key("count"))
    spec = _with_edges(engine, spec, rows, float(class_rows.sum()))
    (size,) = engine.aggregates([s.count()], rows.rows())
    _warn_of_scale(spec, float(class_rows.sum()) / size)
    stager = Stager(engine, rows, Scorecard(spec, spec.features), counts)
    blocks = stager.tables(spec.features)
    design = terms.leaving_out(stager.design(), residuals=False)
    cell_rows = design.counts(stager.size)
    columns = [Counted(block, cell_rows[block.cells], class_rows) for block in blocks]

    share = _MOST_WEIGHED_ROWS / size
    tables, first = _weigh_columns(sample(design, share), columns)
    sums = first.sums if share >= 1 else design.sums(first.coefficients)
    design = terms.leaving_out(design.with_residuals(first.coefficients), residuals=True)
    tables[1:] = (column.corrected(table, sums) for column, table in zip(columns, tables[1:], strict=True))

    most = DEFAULT_PAIRS if spec.options.pairs is None else spec.options.pairs
    chosen, design = pairs.choose(design, pairs.candidates(columns, _evidence(design, first)), most, stager.size)
    second = weigh(sample(design, share), [*tables, *(pair.table for pair in chosen)], first)
    return spec, _parameters(design, counts.classes, columns, chosen, _evidence(design, second))


def _weigh_columns(design: Design, columns: Sequence[Counted]) -> tuple[list[Table], Weighted]:
    """The table of the intercepts and that of each column, and their fit."""
    tables = [Table(slice(0, 1), terms.intercepts(design.classes)), *(column.table() for column in columns)]
    prior = at_prior(design, tables)
    tables = with_hurdles(tables, prior)
    return tables, weigh(design, tables, prior)


def _evidence(design: Design, fit: Weighted) -> Floats:
    """What each cell adds to each class, for a row that was not learned from."""
    return for_every_class(fit.coefficients[:, : len(design.scored)])


def _parameters(
    design: Design,
    classes: tuple[str, ...],
    columns: Sequence[Counted],
    chosen: Sequence[Pair],
    weights: Floats,
) -> Sheet:
    parameters = Sheet(classes, vectors={Key("intercept"): weights[0]})
    for column in columns:
        _write_column(parameters, column, weights[column.block.cells])
    if used := [pair for pair in chosen if weights[pair.table.cells].any()]:
        cell_rows = design.counts(len(weights))
        for pair in used:
            _write_pair(parameters, pair, weights[pair.table.cells], cell_rows[pair.table.cells])
    return parameters


def _with_edges(engine: Engine, spec: Spec, rows: Labelled, total: float) -> Spec:
    """The spec with edges for its numbers, other than the `binned` ones, which have their own."""
    names = [feature.name for feature in spec.of_type("gaussian", "poisson", "multinomial")]
    if not names:
        return spec
    found = engine.frame(binning.slices(rows, names, total))
    edges = {names[int(own["position"].iloc[0])]: binning.edges(own) for _, own in found.groupby("position")}
    return replace(spec, features=tuple(replace(f, edges=edges.get(f.name, f.edges)) for f in spec.features))


def _warn_of_scale(spec: Spec, mean_weight: float) -> None:
    """Warn of weights that can hardly be frequencies, as how far to trust each bin follows from its rows."""
    # Rows that were counted up into frequencies seldom have a finely measured column.
    is_fine = any(len(feature.edges) >= _FINE_BINS for feature in spec.features)
    if mean_weight < 1 / _ODD_SCALE or (is_fine and mean_weight > _ODD_SCALE):
        warn(
            f"The weight {quoted(spec.options.weight)} averages {mean_weight:.3g}, and a scorecard takes "
            "each row for that many. If the weights are not frequencies, divide them by their mean, or it "
            f"will fit too {'closely' if mean_weight > 1 else 'loosely'}."
        )


def _write_column(parameters: Sheet, column: Counted, weights: Floats) -> None:
    feature, levels = column.block.feature, column.block.levels
    kept = column.rows > 0
    if column.is_number:
        kept[:-1] = True
        parameters.grids[rows_of(feature)] = Grid(levels, column.counts).where(kept)
    parameters.grids[weights_of(feature)] = Grid(levels, weights).where(kept)


def _write_pair(parameters: Sheet, pair: Pair, weights: Floats, rows: Floats) -> None:
    names = [side.column.block.feature.name for side in (pair.first, pair.second)]
    left, right = np.divmod(np.arange(len(weights)), len(pair.second))
    kept = np.flatnonzero(np.hstack([weights, rows]).any(axis=1))
    for statistic, values in {"weight": weights, "bin_rows": rows}.items():
        grid = Grid(pair.first.levels[left], values, pair.second.levels[right])
        parameters.grids[Key(statistic, *names)] = grid.where(kept)
    for name, side in zip(names, (pair.first, pair.second), strict=True):
        if side.edges:
            numbers = pd.Index(side.levels[1:-1])
            parameters.grids[Key("band_edge", name)] = Grid(numbers, np.array(side.edges))
