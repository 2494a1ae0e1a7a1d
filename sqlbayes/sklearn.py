"""sqlbayes as a scikit-learn estimator."""

# scikit-learn calls its input X, and is imported only once `require` has found it.
# ruff: noqa: E402, N803, N806

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sqlbayes import store
from sqlbayes.api.model import Model
from sqlbayes.count import combining, estimation
from sqlbayes.engines import DuckDB
from sqlbayes.errors import Error, counted, listed, require, warn
from sqlbayes.fit import lifecycle, racing, specifying, training
from sqlbayes.io.sources import open_source
from sqlbayes.model import checks
from sqlbayes.model.options import FIT_OPTIONS, Options
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import IMPOSSIBLE, Floats, Key, log
from sqlbayes.query.values import Classes, level_text
from sqlbayes.score import families
from sqlbayes.store import released

require("sklearn", "sklearn", "BayesClassifier")

from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from sqlbayes.count.counting import Census

__all__ = ["BayesClassifier"]

released.accept_pickles()

_LABEL, _WEIGHT = "(y)", "(sample_weight)"
_NAMING_COLUMNS = ("columns", "types", "bins", "directions", "values")


class InvalidInput(Error, ValueError):
    """An `Error` that is also what scikit-learn expects of bad input."""


@contextmanager
def _private_engine() -> Iterator[DuckDB]:
    """A database for one call, so that the estimator holds no connection to pickle or to share."""
    try:
        with closing(DuckDB.open()) as engine:
            yield engine
    except Error as failure:
        raise InvalidInput(str(failure)) from failure


def _adds_up(estimator: BayesClassifier) -> bool:
    try:
        kind = checks.kind(estimator.kind)
        adds_up = kind != checks.AUTO and families.kind(kind).adds_up
    except Error:
        adds_up = False
    if not adds_up or (estimator.calibrate and kind != "blend"):
        raise AttributeError("partial_fit needs counts that add up: a blend, or uncalibrated naive_bayes, lda or qda.")
    return True


class BayesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that is fitted and scored in an in-memory DuckDB. Its options are those of `Database.fit`.

    `X` is an array or a frame, which may hold strings and missing values. An option names a column by its
    name or its position; an array's columns are named `x0`, `x1` and so on.

    Attributes:
        classes_: The labels, sorted.
        feature_types_: The type of each column that the model uses.
        n_features_in_, feature_names_in_: As everywhere in scikit-learn.
    """

    def __init__(
        self,
        *,
        kind: str = Options.kind,
        features: Sequence[str | int] | None = None,
        exclude: Sequence[str | int] | None = None,
        types: Mapping[Any, str] | None = None,
        smoothing: float = Options.smoothing,
        priors: str | Mapping[Any, float] | None = None,
        positive: object = None,
        weight: str | int | None = None,
        frequencies: bool | None = None,
        entity: str | int | bool | None = None,
        unbiased: bool = False,
        shrinkage: float = Options.shrinkage,
        bins: int | Mapping[Any, Sequence[float]] | None = None,
        vocabulary: int | Sequence[str] = Options.vocabulary,
        calibrate: bool = False,
        l2: float = Options.l2,
        pairs: int | None = None,
        ngrams: int = Options.ngrams,
        by: str | int | None = None,
        max_bins: int | None = None,
        min_bin: float | None = None,
        monotone: str | Mapping[Any, str] | None = None,
        special: Mapping[Any, Sequence[float | str]] | None = None,
    ) -> None:
        self.kind = kind
        self.features = features
        self.exclude = exclude
        self.types = types
        self.smoothing = smoothing
        self.priors = priors
        self.positive = positive
        self.weight = weight
        self.frequencies = frequencies
        self.entity = entity
        self.unbiased = unbiased
        self.shrinkage = shrinkage
        self.bins = bins
        self.vocabulary = vocabulary
        self.calibrate = calibrate
        self.l2 = l2
        self.pairs = pairs
        self.ngrams = ngrams
        self.by = by
        self.max_bins = max_bins
        self.min_bin = min_bin
        self.monotone = monotone
        self.special = special

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        return state | ({"_fitted": store.dumped(self._fitted)} if "_fitted" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {option.name: option.default for option in FIT_OPTIONS} | state  # An older pickle has fewer options.
        super().__setstate__(state | ({"_fitted": store.loaded(state["_fitted"])} if "_fitted" in state else {}))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    @property
    def kind_(self) -> str:
        """The fitted model's kind, which for `auto` is the winner."""
        check_is_fitted(self)
        return self._fitted.spec.kind.name

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> BayesClassifier:
        """Learn from these rows alone. `sample_weight` are frequency weights."""
        self.__dict__.pop("_fitted", None)
        rows, labels = self._frame(X, reset=True), _labels(y)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise InvalidInput("y holds only one class, and a model needs rows of at least two.")
        with _private_engine() as engine:
            rows = self._labelled(rows, labels, sample_weight)
            return self._keep(racing.fit(engine, rows, _LABEL, self._options(rows)))

    @available_if(_adds_up)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> BayesClassifier:
        """Learn from more rows. Their counts add up, and a blend's weights are refined until they rest on 1,000 rows.

        The first call needs `classes`, and its rows settle the columns' types and bin edges.
        """
        is_first = not self.__sklearn_is_fitted__()
        rows, labels = self._frame(X, reset=is_first), _labels(y)
        if is_first and classes is None:
            raise InvalidInput("classes must be passed on the first call to partial_fit.")
        if is_first:
            self.classes_ = np.unique(classes)
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise InvalidInput(f"classes must stay {listed(self.classes_)}. To change them, fit again.")
        with _private_engine() as engine:
            rows = self._labelled(rows, labels, sample_weight)
            options = self._options(rows)
            if not is_first:  # Some batches may be weighted, and others not.
                spec = self._fitted.spec
                fitted = replace(self._fitted, spec=replace(spec, options=replace(spec.options, weight=options.weight)))
                batch = lifecycle.count_batch(engine, fitted, rows, is_added=True)
                spec, learned = fitted.spec, batch.learned or fitted.parameters.only(*estimation.LEARNED)
                (counts,) = combining.combine(spec, [fitted.counts, batch.counts], [[1, 1]])
            else:
                spec = specifying.specify(engine, source := open_source(engine, rows), _LABEL, options)
                first = specifying.labelled(engine, source, spec)
                spec, counts, learned = training.counted(engine, spec, first, Census.take(engine, spec, first))
        # The other parameters are derived at `predict`, as the rows so far may be too few for any.
        return self._keep(Fitted(spec, counts, replace(learned, classes=counts.classes)))

    def predict(self, X: Any) -> Any:
        """Each row's most probable class."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Floats:
        """A probability per row and class, in the order of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of `predict_proba`, which stay exact where those round to 0."""
        check_is_fitted(self)
        rows, seen = self._frame(X, reset=False), self._fitted.classes.texts
        with _private_engine() as engine:
            if not seen:
                raise Error("No row so far had a positive weight. Call partial_fit with some.")
            own = _scores(engine, self._fitted, rows) if len(seen) > 1 else np.zeros((len(rows), 1))
        scores = np.full((len(rows), len(self.classes_)), -np.inf)
        scores[:, pd.Index(self._texts()).get_indexer(pd.Index(seen))] = own
        return np.asarray(log_softmax(scores, axis=1))

    def _keep(self, fitted: Fitted) -> BayesClassifier:
        self._fitted = fitted
        self.feature_types_ = {feature.column: feature.type.name for feature in fitted.spec.features}
        return self

    def _texts(self) -> list[str]:
        """The model's name for each of `classes_`."""
        return [str(level_text(label)) for label in self.classes_]

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        X = X.to_pandas() if hasattr(X, "to_pandas") else X
        if not isinstance(X, pd.DataFrame):
            # numpy would turn a list's numbers and gaps into strings, if any value is one.
            dtype = object if isinstance(X, list | tuple) else None
            X = pd.DataFrame(check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self))
        validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(X.shape[1])])
        frame: pd.DataFrame = X.set_axis(list(names), axis=1).reset_index(drop=True).infer_objects()
        return frame

    def _labelled(self, rows: pd.DataFrame, labels: Any, sample_weight: Any) -> pd.DataFrame:
        check_consistent_length(rows, labels)
        if taken := {_LABEL, _WEIGHT} & set(rows.columns):
            raise Error(f"The column name {listed(taken)} is reserved. Rename the column.")
        places = pd.Index(self.classes_).get_indexer(labels)
        if (places < 0).any():
            raise Error(f"y holds {listed(np.unique(labels[places < 0]))}, which is not in classes. Add it.")
        added = {_LABEL: np.array(self._texts(), dtype=object)[places]}
        if sample_weight is not None:
            if self.weight is not None:
                raise Error("There is both a weight column and a sample_weight. Give one of them.")
            added[_WEIGHT] = _weights(sample_weight, len(rows))
        return pd.concat([rows, pd.DataFrame(added)], axis=1)

    def _options(self, rows: pd.DataFrame) -> Options:
        """The options, with columns by their names and classes by their texts."""
        names, texts = list(rows.columns[: self.n_features_in_]), self._texts()

        def column(key: object) -> object:
            return names[key] if isinstance(key, int | np.integer) and -len(names) <= key < len(names) else key

        def text(label: object, role: str) -> str:
            return texts[Classes(tuple(texts), "VARCHAR").position(label, role)]

        given = self.get_params() | {"weight": _WEIGHT if _WEIGHT in rows else column(self.weight)}
        given |= {"by": column(self.by), "entity": False if self.entity is False else column(self.entity)}
        if _WEIGHT in rows and self.frequencies is None and given["kind"] in ("blend", "scorecard", checks.AUTO):
            given["frequencies"] = True
        for name in (option.name for option in FIT_OPTIONS if option.takes in _NAMING_COLUMNS):
            if isinstance(given[name], Mapping):
                given[name] = {column(key): value for key, value in given[name].items()}
            elif pd.api.types.is_list_like(given[name]):
                given[name] = [column(key) for key in given[name]]
        if self.positive is not None:
            given["positive"] = text(self.positive, "positive")
        if isinstance(self.priors, Mapping):
            given["priors"] = {text(label, "priors"): p for label, p in self.priors.items()}
            if missing := [name for name in texts if name not in given["priors"]]:
                raise Error(f"priors has no probability for the class {listed(missing)}. Give one for each.")
        return Options.checked(given)


def _labels(y: Any) -> Any:
    if y is None:
        raise InvalidInput("BayesClassifier requires y to be passed, but the target y is None.")
    labels = column_or_1d(y, warn=True)
    if pd.isna(labels).any():
        raise InvalidInput("y contains NaN or None. Leave out the rows that have no label.")
    check_classification_targets(check_array(labels, ensure_2d=False, dtype=None, input_name="y"))
    return labels


def _weights(sample_weight: Any, size: int) -> Floats:
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape not in ((), (size,)):
        raise Error(f"sample_weight has the shape {weights.shape}. Give one weight for each of {size} rows.")
    if not weights.any():
        raise Error("Every sample weight is zero. Give some row a positive one.")
    return np.broadcast_to(weights, size)


def _scores(engine: DuckDB, fitted: Fitted, rows: pd.DataFrame) -> Floats:
    """The log posterior of each of the model's classes, up to a constant per row."""
    if Key("prior") not in fitted.parameters.vectors:
        fitted = lifecycle.recounted(fitted, fitted.counts)
    scored = Model(engine, fitted, None).predict(rows, keep=[], scores=True).df()
    scores = scored.iloc[:, -len(fitted.classes) :].to_numpy(dtype=np.float64, na_value=np.nan)
    scores = np.where(scores > IMPOSSIBLE, scores, -np.inf)
    if (ruled_out := np.isinf(scores).all(axis=1)).any():
        warn(
            f"Every class is impossible for {counted(ruled_out.sum(), 'row')}, so the priors stand in. "
            "Fit with a smoothing above 0."
        )
        scores[ruled_out] = log(fitted.parameters.vector(Key("prior")), zero=-np.inf)
    return scores
