"""From a spec and its rows to an uncalibrated model: count, then estimate or learn."""

from dataclasses import replace

from sqlbayes import learn
from sqlbayes.count import counting, estimation
from sqlbayes.count.counting import Census
from sqlbayes.engines import Engine
from sqlbayes.learn import blend
from sqlbayes.model.features import Feature
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Statistics


def train(engine: Engine, spec: Spec, rows: Labelled, census: Census) -> Fitted:
    spec, counts, learned = counted(engine, spec, rows, census)
    if spec.kind.adds_up:
        return Fitted(spec, counts, estimation.estimate(spec, [counts], learned)[0])
    return learn.learn(engine, spec, rows, counts)


def counted(engine: Engine, spec: Spec, rows: Labelled, census: Census) -> tuple[Spec, Statistics, Statistics]:
    """The spec with its edges, the counts, and those parameters of a counted kind that do not follow from them."""
    spec = with_edges(engine, spec, rows)
    if spec.kind.is_blend:
        return blend.fit(engine, spec, rows, census)
    return spec, counting.count(engine, spec, rows, census)[0], estimation.UNCALIBRATED


def uncut(spec: Spec) -> list[Feature]:
    """The `binned` columns that were given no edges."""
    return [feature for feature in spec.features if feature.is_binned and not feature.edges]


def with_edges(engine: Engine, spec: Spec, rows: Labelled) -> Spec:
    bins = counting.quantile_bins(engine, rows, uncut(spec), spec.options.bin_count)
    features = (replace(f, edges=tuple(bins[f][0][1:].tolist())) if f in bins else f for f in spec.features)
    return replace(spec, features=tuple(features))
