"""A model within a pickled estimator: the rows of its table as plain lists, so that no private class is named."""

import sys
from types import ModuleType, SimpleNamespace
from typing import Any

import pandas as pd

from sqlbayes.model.features import Feature
from sqlbayes.model.options import Options
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Grid, Key, Statistics
from sqlbayes.score import families
from sqlbayes.store.decode import decode
from sqlbayes.store.encode import encode
from sqlbayes.store.migrating import with_todays_words

# The private classes that format 1's release named in its pickles, and what now takes their contents.
_RELEASED = {
    "options": {"Options": SimpleNamespace},
    "values": {"Classes": SimpleNamespace},
    "spec": dict.fromkeys(("Feature", "Fitted", "Spec"), SimpleNamespace),
    "sheet": {"Grid": Grid, "Key": Key, "Sheet": SimpleNamespace},
}


def accept_released() -> None:
    for name, classes in _RELEASED.items():
        module = sys.modules[f"sqlbayes.{name}"] = ModuleType(f"sqlbayes.{name}")
        vars(module).update(classes)  # type: ignore[call-overload]


def dumped(fitted: Fitted) -> dict[str, list[Any]]:
    return {str(name): column.tolist() for name, column in encode(fitted)[0].items()}


def loaded(state: Any) -> Fitted:
    if isinstance(state, dict):
        return decode(pd.DataFrame(state, dtype=object).astype({"value": float}), "the pickled estimator's")[0]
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
