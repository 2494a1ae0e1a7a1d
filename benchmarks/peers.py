"""scikit-learn in its best form: rows already in memory, and levels encoded by `pandas.factorize`."""

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import CategoricalNB, GaussianNB


class EncodedNB(ClassifierMixin, BaseEstimator):
    """Naive Bayes over an array whose first `coded` columns are codes of levels, and whose others are numbers."""

    def __init__(self, coded: int = 0, levels: list[int] | None = None) -> None:
        self.coded = coded
        self.levels = levels

    def fit(self, x: np.ndarray, y: np.ndarray) -> "EncodedNB":
        return self.fit_parts(x[:, : self.coded], x[:, self.coded :], y)

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return self.predict_parts(x[:, : self.coded], x[:, self.coded :])

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(x).argmax(axis=1)]

    def fit_parts(self, codes: np.ndarray, numbers: np.ndarray, y: np.ndarray) -> "EncodedNB":
        sizes = np.bincount(y)
        self.classes_, self.log_prior_ = np.arange(len(sizes)), np.log(sizes / len(y))
        self.categorical_ = CategoricalNB(min_categories=self.levels).fit(codes, y) if codes.shape[1] else None
        self.gaussian_ = GaussianNB(var_smoothing=0).fit(numbers, y) if numbers.shape[1] else None
        return self

    def predict_parts(self, codes: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        parts = [(self.categorical_, codes), (self.gaussian_, numbers)]
        evidence = sum(model.predict_joint_log_proba(x) - self.log_prior_ for model, x in parts if model)
        return softmax(self.log_prior_ + evidence, axis=1)


class FrameNB:
    """`EncodedNB` for a frame with the label `y`, levels in the columns `c…` and numbers in `x…`."""

    def __init__(self, frame: pd.DataFrame) -> None:
        encoded = {name: pd.factorize(frame[name]) for name in frame.filter(regex="^c")}
        self.levels = {name: levels for name, (_, levels) in encoded.items()}
        codes = _columns([codes for codes, _ in encoded.values()], len(frame))
        self.model = EncodedNB().fit_parts(codes, numbers(frame), labels(frame))

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        codes = []
        for name, levels in self.levels.items():
            own, found = pd.factorize(frame[name])
            codes.append(levels.get_indexer(found)[own])
        return self.model.predict_parts(_columns(codes, len(frame)), numbers(frame))


def labels(frame: pd.DataFrame) -> np.ndarray:
    return pd.factorize(frame["y"], sort=True)[0]


def numbers(frame: pd.DataFrame) -> np.ndarray:
    return frame.filter(regex="^x").to_numpy(dtype=np.float64)


def _columns(arrays: list[np.ndarray], rows: int) -> np.ndarray:
    return np.array(arrays, dtype=np.int64).reshape(len(arrays), rows).T
