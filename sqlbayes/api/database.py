"""A connection, and the models that live in it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from typing import Any

import pandas as pd

from sqlbayes.api import promoting
from sqlbayes.api.calls import public
from sqlbayes.api.evaluation import Evaluation
from sqlbayes.api.model import Model
from sqlbayes.api.result import Result
from sqlbayes.engines import DuckDB, Engine, open_engine
from sqlbayes.errors import Error, warn
from sqlbayes.events.history import history
from sqlbayes.events.snapshots import snapshots
from sqlbayes.fit import lifecycle, racing, validation
from sqlbayes.io import outputs
from sqlbayes.io.sources import files_read, unread_source
from sqlbayes.judge import comparing
from sqlbayes.model.options import Options
from sqlbayes.model.spec import Fitted
from sqlbayes.query.naming import Name, parse_name
from sqlbayes.score.decide.costs import Pricing
from sqlbayes.store import catalog, saved


def connect(database: object = None, *, read_only: bool = False) -> Database:
    """Connect to a database.

    Args:
        database: Nothing (DuckDB in memory), a DuckDB path, a `postgresql://`, `clickhouse://` or `sc://` URL, a
            PostgreSQL connection string, or an open connection, client or session of one of those engines, which
            stays open and keeps its settings.
        read_only: Refuse every lasting change. Models without a name still work.
    """
    engine = open_engine(database, read_only=read_only)
    engine.read_only = read_only
    return Database(engine)


class Database:
    """Fits, finds and removes models. `connect` makes one. As a context manager it closes at the end."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def __repr__(self) -> str:
        return f"<Database on {self._engine.dialect.name}{', closed' if self._engine.closed else ''}>"

    def __enter__(self) -> Database:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        """Drop what is temporary, and close the connection unless it was given open."""
        self._engine.close()

    @property
    def progress(self) -> float | None:
        """The share of the running query that is done, for another thread to show. None if it is not known."""
        return self._engine.progress()

    @public
    def fit(
        self, source: object, target: str, *, name: str | None = None, replace: bool = False, **fit_options: Any
    ) -> Model:
        """Learn to predict the `target` column of a table, view, query, file or frame.

        Args:
            name: The table to store the model in. Without one it lasts until `close`.
            replace: Swap a model of that name, atomically. A table that is no model is never replaced.
                Its views are rebuilt as by `copy`.
            fit_options: Those that `sqlbayes.FIT_OPTIONS` lists, such as `kind`, `exclude` and `calibrate`.
        """
        options, parts = Options.checked(fit_options), self._free_name(name, replace)
        return self._keep(racing.fit(self._engine, source, str(target), options), parts, replace)

    @public
    def model(self, name: str) -> Model:
        """The model that is stored under this name."""
        stored = catalog.read(self._engine, parse_name(name, self._engine.dialect))
        return Model(self._engine, stored.fitted, stored.table)

    @public
    def models(self) -> pd.DataFrame:
        """A row per stored model: `name`, `kind`, `target`, `classes`, `features`, `rows`, `version`, `fitted_at`."""
        return catalog.listing(self._engine)

    @public
    def drop(self, name: str) -> None:
        """Remove a model and its macro. A table that is no model is refused."""
        catalog.drop(self._engine, parse_name(name, self._engine.dialect))

    @public
    def load(self, path: str | os.PathLike[str], *, name: str | None = None, replace: bool = False) -> Model:
        """Read a model that `Model.save` wrote, on any engine."""
        parts = self._free_name(name, replace)
        return self._keep(saved.load(path), parts, replace)

    @public
    def merge(self, models: Iterable[Model | str], *, name: str | None = None, replace: bool = False) -> Model:
        """The model of all the rows that these models, or models of these names, were fitted on."""
        parts = self._free_name(name, replace)
        fitted = [model._current() for model in self._found(models, "merge(['north', 'south'])")]
        return self._keep(lifecycle.merged(fitted), parts, replace)

    @public
    def copy(self, model: Model | str, name: str, replace: bool = False) -> Model:
        """Store a model, or the model of that name, under another name: to keep it, promote it or roll back to it.

        Args:
            replace: Swap a model of that name, atomically. Its views are rebuilt in the same step if the kind,
                features or classes differ. If one cannot be, or if the target differs, nothing is changed, and
                the error names the view.
        """
        if name is None:
            raise Error("copy needs a name for the copy, as in copy('live', 'yesterday').")
        parts = self._free_name(name, replace)
        return self._keep(self._one(model)._current(), parts, replace)

    @public
    def cross_validate(
        self,
        source: object,
        target: str,
        *,
        folds: int | str = 5,
        seed: int = 0,
        forward: bool = False,
        gap: int = 0,
        costs: object = None,
        reject_cost: float | None = None,
        reject_action: str = "reject",
        **fit_options: Any,
    ) -> Evaluation:
        """Judge the pooled out-of-fold predictions of `fit` with these options.

        `folds` is a number of stratified folds, which `seed` shuffles, or a column that holds each row's fold.
        With `forward`, each fold of such a column is scored by a model of the earlier folds only, less the
        `gap` folds just before it, whose labels would not be known yet.
        """
        engine, options = self._engine, Options.checked(fit_options)
        pricing = Pricing(costs, reject_cost, reject_action)
        judgement, plan = validation.cross_validate(
            engine, source, str(target), options, folds, seed, pricing, forward=forward, gap=gap
        )
        return Evaluation(judgement, lambda: Result(engine, plan))

    @public
    def compare(
        self,
        source: object,
        target: str,
        *,
        kinds: Sequence[str] | None = None,
        models: Iterable[Model | str] | None = None,
        folds: int | str = 5,
        seed: int = 0,
        forward: bool = False,
        gap: int = 0,
        costs: object = None,
        reject_cost: float | None = None,
        reject_action: str = "reject",
        **fit_options: Any,
    ) -> pd.DataFrame:
        """Cross-validate each kind: least `mean_cost` first, or without costs least `log_loss`.

        A kind that cannot fit these rows is skipped, with a warning that says why.

        With `models`, or their names, nothing is fitted: each is judged on these rows, in a row under `model`.
        Of the options of `fit`, only `priors` and `entity` then apply. `behind`, `behind_low` and `behind_high` say
        how far each is behind the best, with a 95% interval.
        """
        engine, pricing = self._engine, Pricing(costs, reject_cost, reject_action)
        if models is None:
            return validation.compare(
                engine, source, str(target), kinds, fit_options, folds, seed, pricing, forward=forward, gap=gap
            )
        priors, entity = fit_options.pop("priors", None), fit_options.pop("entity", None)
        given = {
            "kinds": kinds is not None,
            "folds": folds != 5,
            "seed": seed != 0,
            "forward": forward,
            "gap": gap != 0,
        }
        if unusable := [*(name for name, is_given in given.items() if is_given), *fit_options]:
            raise Error(
                f"compare judges models as they are stored, and fits none, so it cannot take {', '.join(unusable)}. "
                "Leave that out, or leave out models to cross-validate the kinds."
            )
        scorers = [model._scorer() for model in self._found(models, "compare(…, models=['live', 'challenger'])")]
        return comparing.compare(engine, scorers, source, str(target), pricing, priors, entity)

    @public
    def snapshots(
        self,
        events: Mapping[Any, str],
        *,
        key: str,
        outcome: object,
        within: object,
        every: object,
        label: str = "label",
        until: object = None,
        active: object = None,
    ) -> Result:
        """Each key at each cut-off after its first event: the key, `as_of`, and whether the outcome followed.

        The label is NULL where that is not known yet, so the newest rows are the ones to decide on.

        Args:
            events: Each table, view or file of events, with its time column: `{"orders": "ordered_on"}`.
            key: The column that says whose event it is.
            outcome: One of `events`, or another `{source: time}`.
            within: How far ahead of `as_of` the label looks, such as `"90 days"`.
            every: The span between two cut-offs.
            label: The name of the label's column.
            until: The last cut-off. By default it is the day after the last event.
            active: Keeps only the keys that had an event within this span before the cut-off.
        """
        query = snapshots(self._engine, events, key, outcome, within, every, label, until, active)
        return Result._of_events(self._engine, query)

    @public
    def history(
        self,
        rows: object,
        *,
        key: str,
        at: str,
        events: Mapping[Any, str],
        windows: Sequence[object] | None = None,
        exclude: Sequence[str] | None = None,
        like: Model | str | None = None,
    ) -> Result:
        """Each of `rows` once, with its own columns and then features of its key's events before its time.

        Args:
            rows: Any source, such as the result of `snapshots`.
            key: The column that the rows and the events share.
            at: The rows' time column. Only earlier events count.
            events: Each table, view or file of events, with its time column: `{"orders": "ordered_on"}`.
            windows: Spans such as `"12 hours"`, or numbers of days. By default 7, 30, 90 and 365 days.
            exclude: Columns to leave out, as in `"orders.status"`: any that is filled in or changed after its event.
            like: A model, or its name. Only the features that it reads are given.
        """
        wanted = None if like is None else [feature.column for feature in self._one(like)._current().spec.inputs]
        return Result._of_events(self._engine, history(self._engine, rows, key, at, events, windows, exclude, wanted))

    @public
    def check_output(self, path: str | os.PathLike[str], sources: Iterable[str | None] = ()) -> None:
        """Refuse a path that is the database's file, or a file that one of these tables, queries or globs reads.

        Every method that writes a file does this itself. It is for a file that you write, such as an export's.
        """
        relations = filter(None, (unread_source(self._engine, source) for source in sources))
        outputs.destination(path, files_read(self._engine, relations))

    @public
    def install(self) -> None:
        """Create the `bayes_` macros, such as `bayes_fit` and `bayes_predict`."""
        engine = self._engine
        if not isinstance(engine, DuckDB):
            raise Error(f"The bayes_ macros need DuckDB. On {engine.dialect.name}, give analysts a view with to_view.")
        script = resources.files("sqlbayes.sql").joinpath("sqlbayes.sql").read_text(encoding="utf-8")
        engine.change(("bayes_fit",), lambda: engine.execute(script))

    def _free_name(self, name: str | None, replace: bool) -> Name | None:
        """Refuse a name before any costly work."""
        if name is None:
            if replace:
                warn("The option replace has no effect without a name. Give one to store the model.")
            return None
        parts = parse_name(name, self._engine.dialect)
        self._engine.require_writable()
        catalog.check_free(self._engine, parts, replace=replace)
        return parts

    def _one(self, model: Model | str) -> Model:
        return model if isinstance(model, Model) else self.model(model)

    def _found(self, models: Iterable[Model | str], example: str) -> list[Model]:
        if isinstance(models, str) or not isinstance(models, Iterable):
            raise Error(f"{example.partition('(')[0]} takes a list of models or of their names, as in {example}.")
        return [self._one(model) for model in models]

    def _keep(self, fitted: Fitted, name: Name | None, replace: bool) -> Model:
        table = None if name is None else promoting.promote(self._engine, name, fitted, replace=replace).table
        return Model(self._engine, fitted, table)
