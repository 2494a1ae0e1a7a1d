"""Folds: assigning rows to them, and scoring each by a model of the others.

A calibration, `cross_validate` and `kind="auto"` all start here.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import zip_longest

from sqlbayes import learn
from sqlbayes.count import counting, estimation, folds
from sqlbayes.count.combining import combine
from sqlbayes.count.counting import MAX_FOLDS, Census
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, listed, quoted
from sqlbayes.fit import training
from sqlbayes.judge.rows import Scored
from sqlbayes.learn import calibration
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.values import NUMBER, Classes
from sqlbayes.score import points
from sqlbayes.score.posterior import softmax

FOLDS = 5

_YEAR_FIRST = re.compile(r"\D*[12]\d{3}(\d\d|\d{4})?(?!\d)")


@dataclass(frozen=True)
class Split:
    """Which folds are scored, and which others each one's model learns from."""

    forward: bool = False
    """Whether a model learns from the earlier folds only."""
    gap: int = 0
    """Going forward, how many folds just before the scored one are left out."""
    most: int | None = None
    """At most how many folds are scored."""

    def scored(self, every: Sequence[int]) -> Sequence[int]:
        return every[1 + self.gap if self.forward else 0 :][: self.most]

    def teaches(self, other: int, fold: int) -> bool:
        return other < fold - self.gap if self.forward else other != fold

    def training_rows(self, rows: Labelled, fold: int) -> Labelled:
        others = s.compare(rows.fold or s.NULL, "<" if self.forward else "<>", s.integer(fold - self.gap))
        return replace(rows.where(others), fold=None)


def assign_folds(
    engine: Engine, spec: Spec, rows: Labelled, number: int = FOLDS, seed: int = 0, keep: Sequence[Column] = ()
) -> Labelled:
    """The labelled rows in folds, which are stratified or hold whole entities. `keep` are columns to carry."""
    source = rows.source
    entity = source.column(spec.entity) if spec.entity else None
    own = [rows.target, *(source.column(f.column) for f in spec.inputs), *filter(None, [rows.weight_column, entity])]
    columns, fold = list(dict.fromkeys([*keep, *own])), Column.typed(source.fresh_name("fold"), "INTEGER")
    query = folds.with_folds(rows, columns, own, fold.name, number, seed, engine.row_key(source), entity)
    return replace(rows, source=engine.hold(source.derived(query, [*columns, fold])), fold=fold.sql)


def fit_folds(engine: Engine, spec: Spec, rows: Labelled, census: Census, split: Split) -> dict[int, Fitted]:
    """For each scored fold, the model of its training rows."""
    wanted = split.scored(census.folds)
    if any(len(census.classes_in([f for f in census.folds if split.teaches(f, fold)])) < 2 for fold in wanted):
        where, remedy = (
            ("In the first period", "Join it to the next, or leave it out.")
            if split.forward
            else ("Without one of its folds", "Use more rows of each class, or other folds.")
        )
        raise Error(f"{where}, the target {quoted(spec.target)} has fewer than two classes. {remedy}")
    own_rows = {fold: split.training_rows(rows, fold) for fold in wanted}
    # A blend's weights must not see the scored rows, and neither may the bin edges of a model of the past.
    if spec.kind.is_blend or (split.forward and training.uncut(spec)):
        models = {
            fold: training.train(engine, spec, own, Census.take(engine, spec, own)) for fold, own in own_rows.items()
        }
    else:
        cut = training.with_edges(engine, spec, rows)
        parts = counting.count(engine, cut, rows, census, histogram_bins=None)
        sums = combine(cut, list(parts.values()), [[split.teaches(other, fold) for other in parts] for fold in wanted])
        if spec.kind.adds_up:
            found = [Fitted(cut, *pair) for pair in zip(sums, estimation.estimate(cut, sums), strict=True)]
        else:
            found = [learn.learn(engine, cut, *pair) for pair in zip(own_rows.values(), sums, strict=True)]
        models = dict(zip(wanted, found, strict=True))
    if spec.options.calibrate:
        return {fold: calibrated(engine, spec, own_rows[fold], own) for fold, own in models.items()}
    return models


def scored(
    engine: Engine,
    spec: Spec,
    rows: Labelled,
    census: Census,
    models: Mapping[int, Fitted],
    reads: Iterable[str] = (),
    *,
    runs_now: bool = True,
) -> Scored:
    """The pooled out-of-fold posterior. `reads` are further tables that the query will read."""
    classes = Classes(census.classes, spec.label_type)
    pipeline, positive = Pipeline(engine.dialect, rows.source, reads=reads), spec.positive_among(classes)
    scores = folds.out_of_fold(pipeline, rows.fold or s.NULL, models, classes, engine.hold_frame if runs_now else None)
    priors = estimation.priors(spec, classes.texts, census.class_rows)
    found = softmax(pipeline, classes, scores, s.integer(positive))
    return Scored(pipeline, found, classes, positive, priors, points.has_points(spec, classes))


def calibrated(engine: Engine, spec: Spec, rows: Labelled, fitted: Fitted) -> Fitted:
    """`spec` is the one that the model was fitted from, without a learner's own edges."""
    spec = replace(spec, options=replace(spec.options, calibrate=False))
    rows = assign_folds(engine, spec, rows)
    census = Census.take(engine, spec, rows)
    try:
        models = fit_folds(engine, spec, rows, census, Split())
    except Error as failure:
        raise Error(f"Calibration fits the model on {FOLDS} folds, and one failed. {failure}") from failure
    pipeline = Pipeline(engine.dialect, rows.source)
    scores = folds.out_of_fold(pipeline, rows.fold or s.NULL, models, fitted.classes, engine.hold_frame)
    found = calibration.calibrate(engine, pipeline, rows, scores, fitted, census.size)
    return replace(fitted, parameters=calibration.calibrated(fitted.parameters, *found))


def fold_numbers(engine: Engine, rows: Labelled, column: Column, *, forward: bool) -> s.Sql:
    """The number of a row's fold. Going `forward`, an earlier period has a lower one."""
    level, is_text = rows.reader.level(column), column.storage is Storage.TEXT and column.plain
    names = [rows.source.fresh_name(name) for name in ("_fold", "_period")]
    values = map(s.named, [level, column.sql if forward and not is_text else s.integer(0)], names)
    distinct = s.select(*values, source=rows.source.named(), where=rows.has_label, distinct=True, limit=MAX_FOLDS + 1)
    query = s.select(s.column(names[0]), source=s.subquery(distinct, "folds"), order=[s.column(names[1])])
    found = [text for (text,) in engine.rows(query)]
    if forward and len(found) == 1 and found[0] is not None:
        raise Error(
            f"Forward folds need at least two periods, but {quoted(column.name)} has only one, {quoted(found[0])}. "
            "Use rows of more periods, or shorter periods."
        )
    if None in found or not 2 <= len(found) <= MAX_FOLDS:
        raise Error(
            f"The column of folds {quoted(column.name)} needs a value in every labelled row, "
            f"and from 2 to {MAX_FOLDS} distinct ones."
        )
    if not forward:
        found = sorted(found)
    elif is_text or (column.storage is Storage.TEXT and _is_alphabetical(found)):
        found = _in_natural_order(found, column)
    return s.case(*((s.text(text), s.integer(n)) for n, text in enumerate(found)), of=level, otherwise=s.integer(0))


def _is_alphabetical(texts: list[str]) -> bool:
    """Whether an order is merely that of some collation. Any other was declared, as an ENUM's is, and holds."""
    letters = [re.sub(r"\W", "", text).lower() for text in texts]
    return any(own == sorted(own) for own in (texts, [text.lower() for text in texts], letters))


def _in_natural_order(texts: list[str], column: Column) -> list[str]:
    """By the numbers in the texts, if their order leaves no doubt: only one of them varies, or the year comes first."""
    numbers = {text: tuple(map(int, re.findall(r"\d+", text))) for text in texts}
    is_year_first = all(map(_YEAR_FIRST.match, texts))
    # Digits alone may be a month and then a year, as in 0126 and 1125. A leading zero gives that away.
    is_packed = not is_year_first and 0 < sum(bool(re.match(r"\D*0\d{3}|0\d[.]", text)) for text in texts) < len(texts)
    if all(re.match(NUMBER, text) for text in texts) and not (is_year_first or is_packed):
        return sorted(texts, key=Decimal)
    words = {tuple(re.findall(r"[^\W\d_]+", re.sub(r"(?<=\d)[TZ]", " ", text).lower())) for text in texts}
    varying = sum(len(set(own)) > 1 for own in zip_longest(*numbers.values()))
    if len(words) > 1 or is_packed or not (is_year_first or varying == 1):
        raise Error(
            f"Forward folds cannot tell the order of periods such as {listed(sorted(texts), 3)} "
            f"in {quoted(column.name)}. "
            "Turn them into dates or numbers in a query, or write the year first, as in 2026-01. An ENUM serves too, "
            "unless it is in alphabetical order, which may be an accident."
        )
    return sorted(texts, key=lambda text: (numbers[text], text))
