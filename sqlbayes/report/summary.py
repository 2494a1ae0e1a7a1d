"""A fitted model for people to read: its parameters, its coefficients and its summary."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from sqlbayes.errors import counted, listed
from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Floats, Grid, Key, Statistics
from sqlbayes.report import description
from sqlbayes.report.description import Information
from sqlbayes.report.display import MAX_SHOWN, Page, Table
from sqlbayes.score import families
from sqlbayes.score.families.blend import term_weights

_LEANED_ON = 0.9
_NEGLIGIBLE = 0.002


def parameters(fitted: Fitted) -> pd.DataFrame:
    return _by_segment(_parameters, fitted)


def coefficients(fitted: Fitted) -> pd.DataFrame:
    return _by_segment(_coefficients, fitted)


def _by_segment(table: Callable[[Fitted], pd.DataFrame], fitted: Fitted) -> pd.DataFrame:
    """With `by` the table gains `segment`, which is missing for the model of all rows."""
    if fitted.spec.by is None:
        return table(fitted)
    tables = (table(own).assign(segment=name) for name, own in [(None, fitted), *fitted.apart()])
    return pd.concat(tables, ignore_index=True)


def _parameters(fitted: Fitted) -> pd.DataFrame:
    names = ["prior", *(["temperature", "calibration"] if fitted.spec.options.calibrate else [])]
    described = dict(pair for family in families.scoring(fitted.spec) for pair in family.describe(fitted))
    own = fitted.parameters.only(*names)
    shown = {**own.numbers, **dict(sorted(own.vectors.items(), reverse=True)), **described}
    classes = fitted.classes.values
    weights = term_weights(fitted.parameters)
    lines: list[tuple[Any, ...]] = [(name, term, None, "weight", weight) for (name, term), weight in weights.items()]
    for key, array in shown.items():
        named = zip(array.levels, array.values, strict=True) if isinstance(array, Grid) else [(key.feature2, array)]
        for level, values in named:
            cells = zip(classes, np.ravel(values).tolist(), strict=True) if np.ndim(values) else [(None, float(values))]
            lines += [(key.feature, level, k, key.statistic, value) for k, value in cells]
    place = {feature.name: position for position, feature in enumerate(fitted.spec.features)}
    lines.sort(key=lambda line: -1 if line[0] is None else place.get(line[0], len(place)))
    return pd.DataFrame(
        lines, columns=["feature", "level", "class", "parameter", "value"], dtype=object
    ).infer_objects()


def _coefficients(fitted: Fitted) -> pd.DataFrame:
    temperature = fitted.parameters.numbers[Key("temperature")]
    intercept, terms, slopes = fitted.parameters.vector(Key("intercept")), [], []
    for family in families.scoring(fitted.spec):
        for part in family.linear(fitted):
            is_constant = np.array([term is None for term in part.terms], dtype=bool)
            intercept = intercept + temperature * part.coefficients[is_constant].sum(axis=0)
            terms += [term for term in part.terms if term is not None]
            slopes.append(temperature * part.coefficients[~is_constant])
    theta = np.vstack([intercept, *slopes])
    base = 1 - fitted.positive if len(fitted.classes) == 2 else 0
    frames = [
        pd.DataFrame({"class": label, "term": ["(intercept)", *terms], "coefficient": theta[:, k] - theta[:, base]})
        for k, label in enumerate(fitted.classes.values)
        if k != base
    ]
    return pd.concat(frames, ignore_index=True)


def _note(counts: Statistics, feature: Feature) -> str:
    """A few words on what training saw of a feature."""
    name = feature.name
    if feature.is_binned or feature.edges:
        return counted(len(feature.edges) + 1, "bin")
    if feature.type.reads is Reads.LEVELS:
        return counted(len(counts.grid(Key("count", name)).levels), "level")
    if feature.is_text:
        seen = len(counts.grid(Key("rows_with", name)).levels)
        return f"{counted(seen, 'word' if feature.is_phrased else 'element')} seen"
    if feature.type.reads is Reads.BOOLEANS:
        false, true = counts.grid(Key("count", name)).at(pd.Index(["false", "true"]))
        return _range_of_means("true in", "{:.0f}%", counts.classes, 100 * true, false + true)
    return _range_of_means("mean", "{:,.4g}", counts.classes, counts.sums(name), counts.vector(Key("count", name)))


def _range_of_means(what: str, form: str, classes: tuple[str, ...], sums: Floats, rows: Floats) -> str:
    """The least and the greatest mean, each with its class."""
    means = sorted((total / n, text) for total, n, text in zip(sums, rows, classes, strict=True) if n)
    ends = dict.fromkeys(means[:1] + means[-1:])
    return f"{what} " + " to ".join(f"{form.format(mean)} ({text})" for mean, text in ends) if means else "no values"


def summary(fitted: Fitted, name: str | None) -> Page:
    spec, rows = fitted.spec, fitted.counts.vector(Key("count"))
    kind = f"calibrated {spec.kind.name}" if spec.options.calibrate else spec.kind.name
    left_out = [f"{counted(n, 'row')} {key.statistic}" for key, n in fitted.counts.numbers.items() if n]
    facts = [
        f"{counted(rows.sum(), 'row')}, {counted(len(spec.features), 'feature')}",
        *([f"the oldest rows count {fitted.decay:.3g} each"] if fitted.decay < 1 else []),
        f"fitted {fitted.fitted_at:%Y-%m-%d %H:%M} UTC",
        *([f"changed {counted(fitted.version, 'time')} since"] if fitted.version else []),
        *([f"left out: {', '.join(left_out)}"] if left_out else []),
        *(["the fit stopped short of its optimum"] if Key("unconverged") in fitted.parameters.numbers else []),
    ]
    marks = [" (positive)" if len(rows) == 2 and k == fitted.positive else "" for k in range(len(rows))]
    priors = fitted.parameters.vector(Key("prior"))
    classes = [
        [text + mark, f"{n:,.10g}", f"{p:.1%}"]
        for text, mark, n, p in zip(fitted.classes.texts, marks, rows, priors, strict=True)
    ]
    tables = [Table(["class", "rows", "prior"], classes[:MAX_SHOWN], {1, 2}, len(classes) - MAX_SHOWN)]
    ranking = description.ranking(fitted)
    tables += filter(None, [_features(fitted, ranking), segments(fitted), race(fitted)])
    return Page(
        f"{name or 'Unnamed'}: a {kind} model of {spec.target}", ["; ".join(facts), *reliance(fitted, ranking)], tables
    )


def reliance(fitted: Fitted, ranking: Mapping[str, Information]) -> list[str]:
    """Sentences on which features a blend leans on, and which it ignores. The other kinds weigh none."""
    if not fitted.spec.kind.is_blend:
        return []
    evidence = pd.Series({name: own.corrected for name, own in ranking.items()}, dtype=np.float64)
    used = evidence[evidence >= _NEGLIGIBLE]
    leaned_on = used[used.cumsum() - used < _LEANED_ON * used.sum()]
    ignored = [feature.name for feature in fitted.spec.features if feature.name not in used]
    if used.empty:
        return ["It found next to no evidence in any feature, and so gives every row about the priors."]
    share = f"{leaned_on.sum() / evidence.sum():.0%} of its evidence"
    return [
        f"It leans on {counted(len(leaned_on), 'feature')} for {share}: {listed(leaned_on.index, 5)}.",
        *([f"It all but ignores {counted(len(ignored), 'feature')}: {listed(ignored, 5)}."] if ignored else []),
    ]


def _features(fitted: Fitted, ranking: Mapping[str, Information]) -> Table:
    strongest = description.in_order(fitted.spec.features, ranking)
    total = sum(own.corrected for own in ranking.values()) or 1

    def figures(own: Information) -> list[str]:
        if not fitted.spec.kind.is_blend:
            return [f"{own.value:,.3f}", f"{own.corrected:,.3f}"]
        return [f"{own.corrected:,.3f}", f"{own.corrected / total:.1%}" if own.corrected >= _NEGLIGIBLE else "ignored"]

    lines = [
        [f.name, f.type.name, *figures(ranking.get(f.name, Information(0, 0))), _note(fitted.counts, f)]
        for f in strongest[:MAX_SHOWN]
    ]
    titles = ["weighted evidence", "share"] if fitted.spec.kind.is_blend else ["information value", "beyond chance"]
    return Table(["feature", "type", *titles, ""], lines, {2, 3}, len(strongest) - MAX_SHOWN)


def segments(fitted: Fitted) -> Table | None:
    """The largest segments of a model that has them."""
    if fitted.spec.by is None:
        return None
    counts, texts = fitted.counts.by_segment(Key("count")), fitted.classes.texts
    rows = counts.values
    lines = []
    for place in np.argsort(-rows.sum(axis=1), kind="stable")[:MAX_SHOWN]:
        name, size = counts.levels[place], rows[place].sum()
        shown = fitted.positive if len(texts) == 2 else rows[place].argmax()
        note = "" if name in fitted.parameters.segments else "too small: scored by the model of all rows"
        lines.append([name, f"{size:,.10g}", f"{rows[place, shown] / size:.1%} {texts[shown]}", note])
    return Table([f"segment of {fitted.spec.by.name}", "rows", "class", ""], lines, {1, 2}, len(rows) - MAX_SHOWN)


def race(fitted: Fitted) -> Table | None:
    """What `kind="auto"` tried, the winner first."""
    lines = [[name, "" if loss is None else f"{loss:.4f}", note] for name, loss, note in fitted.spec.race]
    return Table(["tried", "held-out log loss", ""], lines, {1}) if lines else None
