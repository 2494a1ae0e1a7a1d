"""The default kind, beside scikit-learn's gradient boosting."""

from collections.abc import Iterator
from typing import Any

import data
import pandas as pd
import peers
from bench import Bench
from harness import Comparison, Settings, timed
from sklearn.ensemble import HistGradientBoostingClassifier
from warehouses import copied_out, postgres_table

import sqlbayes

_MOST_CATEGORIES = 255


def _inputs(frame: pd.DataFrame) -> pd.DataFrame:
    """Boosting refuses a category of more levels than it has bins, so such a column becomes its codes."""
    levels = {name: frame[name].astype("category") for name in frame.filter(regex="^c")}
    coded = {
        name: own if len(own.cat.categories) <= _MOST_CATEGORIES else own.cat.codes for name, own in levels.items()
    }
    return frame.drop(columns=["id", "y"]).assign(**coded)


def _boosted(frame: pd.DataFrame) -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(random_state=0).fit(_inputs(frame), peers.labels(frame))


def default(settings: Settings) -> Iterator[Comparison]:
    bench = Bench(settings, data.table(settings.rows(2_000_000)))
    frame = bench.frame()
    made: dict[str, Any] = {}
    # Boosting is too slow to repeat, and taking turns would end the other side's repeats too.
    (boosting,) = timed(Settings(repeats=1), lambda: made.update(peer=_boosted(frame)))
    (fit,) = timed(settings, lambda: made.update(ours=bench.fit("blend")))
    yield Comparison("The default, 2 million rows: `fit`", fit, "boosting", boosting)
    (boosting,) = timed(Settings(repeats=1), lambda: made["peer"].predict_proba(_inputs(frame)))
    (score,) = timed(settings, lambda: bench.score(made["ours"]), before=bench.clear)
    yield Comparison("The default, 2 million rows: `predict`", score, "boosting", boosting)


def default_on_postgres(settings: Settings) -> Iterator[Comparison]:
    with postgres_table(data.table(settings.rows(1_000_000))) as connection:
        db = sqlbayes.connect(connection)
        ours, theirs = timed(
            settings, lambda: db.fit("t", "y", exclude=["id"]), lambda: _boosted(copied_out(connection))
        )
    yield Comparison("PostgreSQL: the default's `fit`, 1 million rows", ours, "COPY out, boosting", theirs)
