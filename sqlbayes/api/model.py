"""A fitted model, and all that can be asked of it."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from sqlbayes import dbt
from sqlbayes.api.calls import public
from sqlbayes.api.evaluation import Evaluation
from sqlbayes.api.result import Result
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, quoted, warn
from sqlbayes.fit import lifecycle
from sqlbayes.fit.export import training_query
from sqlbayes.io.sources import repeatable
from sqlbayes.judge import drift, groups, judging
from sqlbayes.judge.judging import JudgeOptions
from sqlbayes.model import checks
from sqlbayes.model.spec import Fitted
from sqlbayes.query.dialects import dialect_named
from sqlbayes.query.naming import shown
from sqlbayes.report import description, summary, writing
from sqlbayes.score import predict
from sqlbayes.score.decide.costs import Pricing
from sqlbayes.score.export import Exporter
from sqlbayes.score.live import ModelTable
from sqlbayes.score.points import Scale
from sqlbayes.score.predict import PredictOptions, checked_top
from sqlbayes.score.scorer import Plan, Scorer
from sqlbayes.store import catalog, saved
from sqlbayes.store.views import Call


class Model:
    """A model in a database. `Database.fit`, `model`, `load` and `merge` make one.

    Each method works on a named model as it is stored at that moment.
    """

    def __init__(self, engine: Engine, fitted: Fitted, table: ModelTable | None) -> None:
        self._engine = engine
        self._fitted = fitted
        self._table = table

    @property
    def name(self) -> str | None:
        """The name of the model's table, or None for a model that lasts only as long as its connection."""
        return shown(self._table.parts) if self._table else None

    @property
    def kind(self) -> str:
        return self._fitted.spec.kind.name

    @property
    def target(self) -> str:
        return self._fitted.spec.target

    @property
    def classes(self) -> list[Any]:
        """Numbers sorted by value, text by code point."""
        return self._fitted.classes.values

    @property
    def features(self) -> dict[str, str]:
        """Each column's type."""
        return {feature.column: feature.type.name for feature in self._fitted.spec.features}

    @property
    def version(self) -> int:
        """The number of changes since the last fit."""
        return self._fitted.version

    @property
    def fitted_at(self) -> datetime:
        return self._fitted.fitted_at

    @property
    def source(self) -> str | None:
        """The table, file or query that it was fitted on. None for a frame."""
        return self._fitted.spec.source

    def __repr__(self) -> str:
        return summary.summary(self._fitted, self.name).text()

    def _repr_html_(self) -> str:
        return summary.summary(self._fitted, self.name).html()

    def parameters(self) -> pd.DataFrame:
        """A row per parameter: `feature`, `level`, `class`, `parameter`, `value`, and with `by`, `segment`."""
        return summary.parameters(self._current())

    def coefficients(self) -> pd.DataFrame:
        """A linear model as log odds against the first, or the non-positive, class: `class`, `term`, `coefficient`."""
        return summary.coefficients(self._current())

    @public
    def points(self, *, base: float = 600, odds: float = 50, double: float = 20) -> pd.DataFrame:
        """A two-class scorecard as a lender prints it: `feature`, `bin`, `rows`, `woe`, `points`, `low`, `high`.

        A row scores `base` at `odds` to 1 against the positive class, and `double` more when they double.
        """
        return description.card(self._current(), Scale(base, odds, double))[description.CARD_COLUMNS]

    @public
    def predict(
        self,
        source: object,
        *,
        costs: object = None,
        reject_cost: float | None = None,
        reject_action: str = "reject",
        keep: Sequence[str] | None = None,
        prefix: str = "",
        scores: bool = False,
        top: int | None = None,
        capacity: Mapping[Any, int] | None = None,
        per: str | None = None,
        points: bool | Mapping[str, float] = False,
        reasons: int | None = None,
        priors: Mapping[Any, float] | str | None = None,
    ) -> Result:
        """Score each row, and with costs choose its action.

        Args:
            source: A table, view, query, file or frame that has the model's columns.
            costs: A source with `action`, `actual` and `cost`, its wide form, or `{action: {actual: cost}}`.
            reject_cost: The cost of declining to decide, whatever the class.
            reject_action: The name of that action.
            keep: The source's columns to give back. By default, all.
            prefix: Starts the name of each new column.
            scores: Adds `score_<class>`, the log posterior up to a constant per row.
            top: Adds `prediction_2`, `confidence_2` and so on, up to this many classes.
            capacity: `{action: rows}`. Only that many rows get the action: those that gain most from it.
            per: A column. The capacity then holds for each of its values.
            points: Adds a two-class scorecard's `points`. True, or a dict of the options of `points()`.
            reasons: Adds `reason_1` and so on: the tables of that card in which the row lost most points.
            priors: `{class: rate}`, or `"uniform"`. It predicts and decides under these base rates, with no refit.
        """
        pricing = Pricing(costs, reject_cost, reject_action, capacity, per)
        options = PredictOptions(pricing, keep, prefix, scores, top, points, reasons, priors)
        scorer = self._scorer()
        return _result(scorer, scorer.predicted(source, options), "predict", source, options.keywords())

    @public
    def export_fit(self, table: str, *, dialect: str) -> str:
        """One SELECT that gives this model's table, fitted afresh on `table`, to retrain where sqlbayes is not.

        It keeps the features, types, bin edges, options and calibration. It is for `blend`, `naive_bayes`,
        `lda` and `qda`.

        Args:
            table: The name of the labelled table, or a query in that dialect. It need not exist here.
            dialect: As for `export`.
        """
        return training_query(Exporter(self._scorer(), dialect_named(dialect)), table)

    @public
    def export(
        self,
        table: str,
        *,
        dialect: str,
        costs: object = None,
        reject_cost: float | None = None,
        reject_action: str = "reject",
        keep: Sequence[str] | None = None,
        prefix: str = "",
        scores: bool = False,
        model_table: str | None = None,
        top: int | None = None,
        capacity: Mapping[Any, int] | None = None,
        per: str | None = None,
        points: bool | Mapping[str, float] = False,
        reasons: int | None = None,
        priors: Mapping[Any, float] | str | None = None,
    ) -> str:
        """`predict` as one SELECT, to run where sqlbayes is not.

        Args:
            table: The name of the table to score, or a query in that dialect. It need not exist here.
            dialect: `duckdb`, `postgres`, `spark`, `sqlite`, `clickhouse`, `snowflake` or `bigquery`.
            costs: A table's name is joined when the query runs, and need not exist here. Other costs are
                written in.
            model_table: The name of a table there that holds the model. The query reads its parameters from it,
                and so follows a refit. Without it they are written in.
        """
        pricing = Pricing(costs, reject_cost, reject_action, capacity, per)
        options = PredictOptions(pricing, keep, prefix, scores, top, points, reasons, priors)
        return Exporter(self._scorer(), dialect_named(dialect)).sql(table, options, model_table)

    @public
    def export_dbt(
        self, folder: str | os.PathLike[str], *, dialect: str, train: str, score: str, costs: str | None = None
    ) -> list[Path]:
        """Write dbt models that retrain this model, judge it, and score with the last one that passed.

        It returns the files. One that you wrote or edited is never overwritten.

        Args:
            folder: Where they go, among a dbt project's models.
            dialect: As for `export`, but not `sqlite`.
            train: The dbt model or seed with the labelled rows.
            score: The one with the rows to score.
            costs: The one with the cost table.
        """
        return dbt.write(folder, dbt.models(self._scorer(), dialect_named(dialect), train, score, costs))

    @public
    def explain(
        self,
        source: object,
        *,
        keep: Sequence[str] | None = None,
        top: int | None = None,
        for_class: object = None,
        against_class: object = None,
    ) -> Result:
        """A line per row and term: `row`, the `keep` columns, `term`, `value`, `evidence`.

        A row's evidence sums to its `log_odds`, or to that of `for_class` against `against_class`.
        `top` keeps that many of the strongest terms, and sums the rest as `(other)`.
        """
        scorer = self._scorer()
        plan = scorer.explanation(scorer.open(source), keep, top, for_class, against_class)
        options = {"top": top, "for_class": for_class, "against_class": against_class}
        return _result(scorer, plan, "explain", source, options)

    @public
    def evaluate(
        self,
        source: object,
        *,
        costs: object = None,
        reject_cost: float | None = None,
        reject_action: str = "reject",
        by: str | None = None,
        top: int | None = None,
        capacity: Mapping[Any, int] | None = None,
        per: str | None = None,
        priors: Mapping[Any, float] | str | None = None,
    ) -> Evaluation:
        """Judge the model on labelled rows. Those with no label are left out.

        Args:
            by: A column. `.groups` then has the metrics for each of its values.
            top: Adds `top_accuracy`: how often the class is among this many of the likeliest.
            capacity: As for `predict`. Rows with no label compete for it too.
            priors: As for `predict`. The rows of each class are also weighted to its rate.
        """
        scorer = self._scorer()
        relation, classes = scorer.open(source), scorer.fitted.classes
        options = PredictOptions(Pricing(costs, reject_cost, reject_action, capacity, per), top=top, priors=priors)
        priced = scorer.costs(options.pricing, relation)
        wanted = predict.unclashing(self._engine.dialect, classes, options.wanted(scorer.fitted, relation, priced))
        entity = judging.entity_column(scorer.fitted, relation)
        judged_by = JudgeOptions(groups.column(relation, by), checked_top(top, classes), wanted.rates, entity)
        return Evaluation(
            judging.evaluate(scorer, relation, priced, judged_by),
            lambda: _result(scorer, scorer.prediction(relation, wanted), "predict", source, options.keywords()),
        )

    @public
    def report(
        self,
        source: object,
        path: str | os.PathLike[str],
        *,
        costs: object = None,
        reject_cost: float | None = None,
        reject_action: str = "reject",
        by: str | None = None,
        capacity: Mapping[Any, int] | None = None,
        per: str | None = None,
        priors: Mapping[Any, float] | str | None = None,
    ) -> None:
        """Judge the model on labelled rows, in one HTML file with charts that opens with no network.

        Args:
            by: A column such as a month. It adds a section that follows the model over its values.
        """
        pricing = Pricing(costs, reject_cost, reject_action, capacity, per)
        writing.write(self._scorer(), source, path, pricing, by, priors)

    @public
    def drift(self, source: object, *, by: str | None = None, against: object = None) -> pd.DataFrame:
        """The population stability index of each `feature` against the training rows, as `psi`, worst first.

        Args:
            by: A column. Each of its values gets rows of its own.
            against: Rows to compare with, in place of the training rows. It adds the feature `(score)`.
        """
        scorer = self._scorer()
        rows = repeatable(self._engine, scorer.open(source))
        reference = None if against is None else repeatable(self._engine, scorer.open(against))
        return drift.drift(self._engine, scorer.fitted, rows, groups.column(rows, by), reference)

    @public
    def update(self, source: object, *, batch: str | None = None, decay: float = 1.0) -> Model:
        """Learn from more rows, as a refit on all of them would.

        Args:
            batch: A name for these rows. A batch that was already added is skipped.
            decay: Multiplies all earlier counts first, so that old rows count for less. It rules out `forget`.
        """
        name, factor = None if batch is None else str(batch), checks.decay(decay)

        def is_added(fitted: Fitted) -> bool:
            if name in fitted.batches:
                warn(f"Skipped the batch {quoted(name)}, which the model has already.")
            return name in fitted.batches

        def add(fitted: Fitted, rows: lifecycle.Batch) -> Fitted:
            return fitted if is_added(fitted) else lifecycle.updated(fitted, rows, name, factor)

        if not is_added(self._current(checked=False)):
            self._change(source, "update", add)
        return self

    @public
    def forget(self, source: object) -> Model:
        """Unlearn rows that were fitted or added, as a refit without them would."""
        self._current(checked=False)
        self._change(source, "forget rows of", lifecycle.forgotten)
        return self

    @public
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model's table as Parquet. `Database.load` reads it on any engine."""
        saved.save(self._engine, self._current(), path)

    def _current(self, *, checked: bool = True) -> Fitted:
        """The model as it is stored now. A change need not have it `checked`, as that is done under its lock."""
        if self._table:
            known = catalog.Stored(self._fitted, self._table)
            stored = catalog.read(self._engine, self._table.parts, known, checked=checked)
            self._fitted, self._table = stored.fitted, stored.table
        return self._fitted

    def _scorer(self) -> Scorer:
        return Scorer(self._engine, self._current(), self._table)

    def _change(self, source: object, verb: str, how: Callable[[Fitted, lifecycle.Batch], Fitted]) -> None:
        counted_for = self._fitted
        lifecycle.require_counted(counted_for, verb)
        rows = lifecycle.count_batch(self._engine, counted_for, source, is_added=verb == "update")

        def checked(fitted: Fitted) -> Fitted:
            if lifecycle.differs(counted_for.spec, fitted.spec) or counted_for.spec.features != fitted.spec.features:
                raise Error(f"The model {quoted(self.name)} was fitted anew while these rows were counted. Try again.")
            return how(fitted, rows)

        before = self._fitted
        if self._table:
            earlier, stored = catalog.change(self._engine, catalog.Stored(self._fitted, self._table), checked)
            before, self._fitted, self._table = earlier.fitted, stored.fitted, stored.table
        else:
            self._fitted = checked(before)
        lifecycle.announce_classes(before, self._fitted)


def _result(scorer: Scorer, plan: Plan, method: str, source: object, options: Mapping[str, object]) -> Result:
    """A named model's result knows its call, so that a view of it can be made again for another model."""
    options = {**options, "keep": [column.name for column in plan.kept]}
    call = Call(scorer.table.parts, method, source, options, scorer.fitted.classes.texts) if scorer.table else None
    return Result(scorer.engine, plan, call, scorer.fitted.spec)
