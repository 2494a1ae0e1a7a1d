"""A model that an earlier release stored, as this one reads it."""

from dataclasses import replace

from sqlbayes.count import estimation
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import KEY, Statistics
from sqlbayes.query.values import one_case


def with_todays_words(fitted: Fitted) -> Fitted:
    """The model with each word in one Unicode form, and with one sigma. Words that then coincide are counted as one."""
    phrased = [feature.name for feature in fitted.spec.features if feature.is_phrased]
    words = fitted.counts.rows["level"][fitted.counts.rows["feature"].isin(phrased)].dropna().unique()
    changes = {
        word: new
        for word in (*words, *fitted.spec.options.words)
        if not word.isascii() and (new := one_case(word)) != word
    }
    if not changes:
        return fitted

    def respelled(held: Statistics, merge: str) -> Statistics:
        rows = held.rows
        levels = rows["level"].mask(rows["feature"].isin(phrased), rows["level"].replace(changes))
        return replace(held, rows=rows.assign(level=levels).groupby(list(KEY), dropna=False, as_index=False).agg(merge))

    spec, counts = fitted.spec, respelled(fitted.counts, "sum")
    if given := spec.options.words:
        spec = replace(spec, options=replace(spec.options, vocabulary=tuple(sorted(set(map(one_case, given))))))
    if spec.kind.adds_up:
        (parameters,) = estimation.estimate(spec, [counts], fitted.parameters.only(*estimation.LEARNED))
    else:
        parameters = respelled(fitted.parameters, "max")
    return replace(fitted, spec=spec, counts=counts, parameters=parameters)
