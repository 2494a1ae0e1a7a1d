"""Fitting `kind="blend"`: count all the rows, then learn a weight for each term from a bounded sample of them.

1. `sample` draws the rows and deals them into folds. Its values give each number its bin edges.
2. `lines` scores each term of a sampled row by the counts of all rows less those of its fold.
3. `weights` finds the weights and the biases of least log loss on those lines.
"""

import collections
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sqlbayes.count import counting
from sqlbayes.count.counting import Census
from sqlbayes.engines import Engine
from sqlbayes.learn.blend import lines
from sqlbayes.learn.blend.sample import Sample, draw
from sqlbayes.learn.weights import BIAS_PENALTY, Penalty
from sqlbayes.model.features import Scale
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Floats, Key, Statistics
from sqlbayes.score.families import blend

Respelling = Callable[[Statistics], Statistics]
"""Puts the counts of a batch under the texts that the model has for their levels."""

SETTLED_ROWS = 1_000
"""Until its weights rest on so many rows, an update refines them."""

_RIDGE = 3.0
_TEMPERING, _TEMPERING_ROWS = 0.5, 100
"""The weights are pulled toward a tempered naive Bayes by a further penalty: these rows over the actual ones."""
_CROWDING = 200
"""The ridge grows by this for each term per row, or many columns of noise on few rows would pass for a signal."""
_TRUST = 0.1
"""About the curvature that one row gives a weight. In an update, each earlier row adds this to the penalty."""
_STIFF = 1e6
_TOLERANCE = 1e-4
_MAX_RANKED_VALUES, _MIN_RANKED_ROWS = 200_000, 3_000
_MIN_SPAN = 1e-150


def fit(engine: Engine, spec: Spec, rows: Labelled, census: Census) -> tuple[Spec, Statistics, Statistics]:
    """The spec with its edges, the counts, and what was learned."""
    sample = draw(engine, spec, rows, census)
    spec = _with_edges(engine, spec, sample, len(census.classes))
    if sample.held_out.source is rows.source:
        counts, held_out = counting.count_with_folds(engine, spec, rows, census, sample.held_out)
    else:
        (counts,), held_out = counting.count(engine, spec, rows, census).values(), _held_out(engine, spec, sample)
    return spec, counts, _learned(engine, spec, sample, counts, held_out, _tempered(spec, counts.classes, sample.size))


def refined(
    engine: Engine, fitted: Fitted, rows: Labelled, census: Census, counts: Statistics, respell: Respelling
) -> Statistics:
    """What is learned once a batch of rows is added. `counts` include them."""
    spec, earlier = fitted.spec, fitted.parameters
    size, weights = earlier.numbers[Key("weight_rows")], blend.term_weights(earlier)
    terms, biases = blend.terms_of(spec), replace(earlier.only("bias"), classes=counts.classes).vector(Key("bias"))
    strength = np.r_[[_RIDGE] * len(terms), [BIAS_PENALTY] * len(biases)] + _TRUST * size
    penalty = Penalty(np.r_[[weights[term] for term in terms], biases], strength)
    sample = draw(engine, spec, rows, census)
    held_out = {fold: respell(own) for fold, own in _held_out(engine, spec, sample).items()}
    return _learned(engine, spec, sample, counts, held_out, penalty, size)


def _held_out(engine: Engine, spec: Spec, sample: Sample) -> dict[int, Statistics]:
    return counting.count(engine, spec, sample.held_out, Census.take(engine, spec, sample.held_out), None)


def _tempered(spec: Spec, classes: Sequence[str], size: float) -> Penalty:
    terms, extra = blend.terms_of(spec), _TEMPERING_ROWS / max(size, 1)
    ridge = _RIDGE + extra + _CROWDING * len(terms) / max(size, _TEMPERING_ROWS)
    per_column = _TEMPERING * extra / ridge / math.sqrt(len(spec.features))
    shares = collections.Counter(name for name, _ in terms)
    centre = [0.0 if name is None else per_column / shares[name] for name, _ in terms]
    return Penalty(np.r_[centre, [0.0] * len(classes)], np.r_[[ridge] * len(terms), [BIAS_PENALTY] * len(classes)])


def _learned(
    engine: Engine,
    spec: Spec,
    sample: Sample,
    counts: Statistics,
    held_out: Mapping[int, Statistics],
    penalty: Penalty,
    earlier_rows: float = 0.0,
) -> Statistics:
    terms, classes, found = blend.terms_of(spec), counts.classes, penalty.centre.copy()
    if len(classes) > 1:
        staged, chosen = lines.stage(engine, spec, sample, counts, held_out)
        places = np.r_[[terms.index(term) for term in chosen], len(terms) + np.arange(len(classes))].astype(np.intp)
        # With only a few rows of each class in the sample, a bias would be noise.
        strength = np.where((places >= len(terms)) & sample.is_thin, _STIFF, penalty.strength[places])
        found[: len(terms)] = 0.0
        found[places] = staged.learn(Penalty(penalty.centre[places], strength), _TOLERANCE)
    arrays = blend.weight_arrays(dict(zip(terms, found.tolist(), strict=False)))
    arrays |= {
        Key("bias"): found[len(terms) :],
        Key("temperature"): 1.0,
        Key("weight_rows"): earlier_rows + sample.size,
    }
    return Statistics.of(classes, arrays)


def _with_edges(engine: Engine, spec: Spec, sample: Sample, classes: int) -> Spec:
    """The spec with quantile edges for each `number`, and a scale for the blocks if there can be any."""
    numbers = [feature for feature in spec.features if feature.type is blend.NUMBER]
    size = (len(numbers) + 1) * (len(numbers) + 2) // 2
    has_blocks = len(numbers) <= blend.MAX_BLOCK_NUMBERS and classes * size <= blend.MAX_BLOCK_COEFFICIENTS
    rows = sample.thinned(max(_MAX_RANKED_VALUES // max(len(numbers), 1), _MIN_RANKED_ROWS))
    bins = counting.quantile_bins(engine, rows, numbers, spec.options.bin_count)
    changed = {
        feature: replace(feature, edges=tuple(lows[1:].tolist()), scale=_scale(lows, sizes) if has_blocks else None)
        for feature, (lows, sizes) in bins.items()
    }
    return replace(spec, features=tuple(changed.get(feature, feature) for feature in spec.features))


def _scale(lows: Floats, sizes: Floats) -> Scale:
    """From the bins alone, so that no wild value has a say. The limits are half a span beyond the outer edges."""
    centre = float(lows[np.searchsorted(sizes.cumsum(), sizes.sum() / 2)]) if len(lows) else 0.0
    first, last = min([centre, *lows[1:].tolist()]), max([centre, *lows[1:].tolist()])
    span = (last - first) / 2
    return (
        Scale(first - span, centre, last + span) if _MIN_SPAN < span < 1 / _MIN_SPAN else Scale(centre, centre, centre)
    )
