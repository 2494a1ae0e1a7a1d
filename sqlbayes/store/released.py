"""Models and pickles that an earlier release stored, as this one reads them."""

import sys
from dataclasses import replace
from types import ModuleType, SimpleNamespace
from typing import Any

from sqlbayes.count import estimation
from sqlbayes.model.features import Feature
from sqlbayes.model.options import Options
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import KEY, Grid, Key, Statistics
from sqlbayes.query.values import one_case
from sqlbayes.score import families

# The private classes that format 1's release named in its pickles, and what now takes their contents.
_RELEASED = {
    "options": {"Options": SimpleNamespace},
    "values": {"Classes": SimpleNamespace},
    "spec": dict.fromkeys(("Feature", "Fitted", "Spec"), SimpleNamespace),
    "sheet": {"Grid": Grid, "Key": Key, "Sheet": SimpleNamespace},
}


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


def accept_pickles() -> None:
    for name, classes in _RELEASED.items():
        module = sys.modules[f"sqlbayes.{name}"] = ModuleType(f"sqlbayes.{name}")
        vars(module).update(classes)  # type: ignore[call-overload]


def unpickled(state: Any) -> Fitted:
    """The model in a pickle of format 1's release."""
    old = vars(state.spec.options)
    words, priors = old.pop("words"), None if old["priors"] == "learned" else old["priors"]
    options = Options(**old | {"priors": priors, "vocabulary": words or old["vocabulary"]})
    features = (Feature(f.name, families.column_type(f.type), None, f.origin, f.edges) for f in state.spec.features)
    spec = Spec(
        state.spec.target, state.spec.label_type, tuple(features), families.kind(options.kind), options, word_rule=1
    )
    counts, parameters = (
        Statistics.of(own.classes, own.numbers | own.vectors | own.grids) for own in (state.counts, state.parameters)
    )
    return with_todays_words(Fitted(spec, counts, parameters, state.version, state.fitted_at, state.batches))
