"""Running sql/steps/estimate on the embedded DuckDB, whichever engine holds the rows."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib import resources
from typing import Any, Generic

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from sqlbayes.count.coding import Coding, Part, PlainCoding, StackCoding, Table
from sqlbayes.errors import Error, listed, quoted
from sqlbayes.model import frames, matrices
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import COUNTED, Floats, Key, Stack, Statistics
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.duckdb import DUCKDB
from sqlbayes.score import families

_COUNTS = ("embedded/cells", "embedded/segments")


@cache
def _file(name: str) -> str:
    return resources.files("sqlbayes.sql").joinpath(f"steps/{name}.sql").read_text(encoding="utf-8").strip()


class Estimator(Generic[Part]):
    """Runs files of steps over some parts' counts."""

    def __init__(self, cursor: DuckDBPyConnection, spec: Spec, coding: Coding[Part]) -> None:
        self._cursor = cursor
        self.coding: Coding[Part] = coding
        options, places = spec.options, np.arange(len(spec.features), dtype=np.int32)
        priors = options.priors if isinstance(options.priors, Mapping) else {}
        self.give(
            given_levels=self.coding.given_levels(),
            given_priors={
                "class": np.arange(len(self.coding.classes)),
                "prior": np.array([priors.get(text, 0.0) for text in self.coding.classes]),
            },
            features={
                "feature": places,
                "distribution": [feature.distribution for feature in spec.features],
                "block": places * (spec.kind.block is None),
            },
            options={
                "kind": [spec.kind.name],
                "smoothing": options.smoothing,
                "unbiased": int(options.unbiased),
                "shrinkage": options.shrinkage,
                "vocabulary": 0 if options.words else options.vocabulary,
                "priors": options.prior_rule,
            },
        )

    def give(self, **tables: Table) -> None:
        for name, table in tables.items():
            self._cursor.register(name, {key: np.atleast_1d(values) for key, values in table.items()})

    def rows(self, files: Iterable[str], step: str) -> pd.DataFrame:
        return self._run(map(_file, files), DUCKDB.render(s.select(s.STAR, source=s.table(step)))).df()

    def statistics(self, files: Iterable[str], steps: Iterable[str], size: int) -> list[Part]:
        """The rows of steps that have `segment`, `statistic`, `value` and some parts of the key."""
        union = " UNION ALL BY NAME ".join(f"FROM {step}" for step in steps)
        found = self._run([*map(_file, files), f"results AS ({union})"], _file(self.coding.gather))
        return self.coding.statistics(found.fetchnumpy(), size)

    def _run(self, steps: Iterable[str], query: str) -> DuckDBPyConnection:
        statement = "WITH " + ",\n".join(steps) + "\n" + query
        logging.getLogger("sqlbayes").debug("%s", statement)
        return self._cursor.execute(statement, {"statistics": COUNTED} if "$statistics" in statement else {})


@contextmanager
def estimator(spec: Spec, coding: Coding[Part]) -> Iterator[Estimator[Part]]:
    with frames.embedded().cursor() as cursor:
        yield Estimator(cursor, spec, coding)


def estimate(spec: Spec, counts: Sequence[Statistics]) -> list[Statistics]:
    """The uncalibrated parameters of a counted kind, for each of some models, with those of its segments."""
    with estimator(spec, PlainCoding(spec, counts)) as sql:
        found = _parameters(sql, spec, len(counts))
    for parameters, own in zip(found, counts, strict=True):
        parameters.numbers[Key("temperature")] = 1.0
        _refuse_singular(parameters)
        parameters.segments = own.segments and _of_segments(spec, own.segments)
    return [parameters.over(own.classes) for parameters, own in zip(found, counts, strict=True)]


def _parameters(sql: Estimator[Part], spec: Spec, size: int) -> list[Part]:
    sql.give(cells=sql.coding.cells(with_levels=False), level_counts=sql.coding.level_counts())
    names: list[str] = list(dict.fromkeys(name for family in families.counting(spec) for name in family.estimates))
    files = [*_COUNTS, "estimate/priors", *(f"estimate/{name}" for name in names)]
    steps = [f"{name}_parameters" for name in ("prior", *names) if name not in ("variances", "vocabulary")]
    if spec.block:
        _invert(sql)
        steps.append("singular")
    elif "gaussian" in names:
        sql.give(pivots=dict.fromkeys(("segment", "owner", "feature", "residual"), np.zeros(0)))
    return sql.statistics(files, steps, size)


def _of_segments(spec: Spec, counts: Stack) -> Stack:
    """The parameters of the segments that a fit on their own rows would not refuse."""
    has_class, given = counts.vector(Key("count")) > 0, spec.options.priors
    is_possible = [not isinstance(given, Mapping) or given[text] > 0 for text in counts.classes]
    counts = counts.where((has_class.sum(axis=1) > 1) & (has_class & is_possible).any(axis=1))
    if counts.names.empty:
        return Stack(counts.classes, counts.names)
    with estimator(spec, StackCoding(spec, [counts])) as sql:
        (found,) = _parameters(sql, spec, 1)
    is_regular = np.ones(len(found.names), dtype=bool)
    for key in [key for key in found.vectors if key.statistic == "singular"]:
        is_regular &= ~found.vectors.pop(key).any(axis=1)
    return found.where(is_regular)


def _refuse_singular(found: Statistics) -> None:
    marks = {key.feature: classes for key, classes in found.vectors.items() if key.statistic == "singular"}
    if marks:
        k = min(int(classes.argmax()) for classes in marks.values())
        raise Error(
            f"The covariance of the class {quoted(found.classes[k])} is singular: within it, "
            f"{listed(sorted(str(name) for name, classes in marks.items() if classes[k]), 5)} is constant or "
            "determined by other columns. Set shrinkage=0.1 or more, leave such columns out, or use kind='lda'."
        )


def priors(spec: Spec, counts: Statistics) -> Floats:
    rows = Statistics(counts.classes, vectors={Key("count"): counts.vector(Key("count"))})
    spec = replace(spec, features=spec.features[:1])
    with estimator(spec, PlainCoding(spec, [rows])) as sql:
        sql.give(cells=sql.coding.cells(with_levels=False))
        return sql.statistics([*_COUNTS, "estimate/priors"], ["prior_parameters"], 1)[0].vector(Key("prior"))


def vocabularies(spec: Spec, counts: Statistics) -> dict[str, pd.Index]:
    """The words in use of each text feature, in order."""
    texts = tuple(feature for feature in spec.features if feature.is_text)
    if not texts:
        return {}
    spec = replace(spec, features=texts)
    with estimator(spec, PlainCoding(spec, [counts])) as sql:
        sql.give(cells=sql.coding.cells(with_levels=False))
        words = sql.rows([*_COUNTS, "estimate/priors", "estimate/vocabulary"], "known_words").sort_values("level")
    known = (sql.coding.levels.get(feature.name, pd.Index([])).astype(object) for feature in texts)
    return {
        f.name: own[words["level"][words["feature"] == i]] for i, (f, own) in enumerate(zip(texts, known, strict=True))
    }


def _invert(sql: Estimator[Part]) -> None:
    """Give `pivots` and `inverses`. numpy takes milliseconds over a matrix that takes SQL seconds."""
    key = ["segment", "owner", "feature", "feature2"]
    files = [*_COUNTS, "estimate/priors", "estimate/variances", "estimate/correlations"]
    entries = sql.rows(files, "correlations").sort_values(key)
    size = entries["feature"].nunique()
    correlations = entries["value"].to_numpy().reshape(-1, size, size)
    residuals = matrices.residuals(correlations)
    inverses = matrices.inverses(correlations, residuals > 0)
    keys: dict[str, Any] = {name: entries[name].to_numpy() for name in key}
    sql.give(
        inverses=keys | {"value": inverses.ravel()},
        pivots={name: keys[name][::size] for name in key[:3]} | {"residual": residuals.ravel()},
    )
