"""A DuckDB database in memory that holds a workload's table. Scoring writes every row's probabilities to a table."""

from collections.abc import Callable, Iterator
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import peers
import pyarrow as pa
from harness import Comparison, Settings, agreement, timed

import sqlbayes

PEER = "scikit-learn"
KIND = "naive_bayes"
"""What a workload fits unless it says otherwise, as scikit-learn has the same model to check the answers against."""
COSTS = """
    CREATE TABLE costs AS SELECT 'act' || a AS action, 'k00' || k AS actual, (a * 3 + k * 5) % 7 AS cost
    FROM GENERATE_SERIES(0, 3) AS r(a), GENERATE_SERIES(0, 2) AS s(k)
"""


class Bench:
    """A database that holds the table `t`."""

    def __init__(self, settings: Settings, query: str) -> None:
        self.settings = settings
        self.con = duckdb.connect()
        self.con.execute(f"SET enable_progress_bar = false; CREATE TABLE t AS {query}")
        self.db = sqlbayes.connect(self.con)

    def frame(self) -> pd.DataFrame:
        return pa.table(self.con.sql("FROM t")).to_pandas()

    def fit(self, kind: str = KIND, **options: Any) -> sqlbayes.Model:
        return self.db.fit("t", "y", exclude=["id"], kind=kind, **options)

    def score(self, model: sqlbayes.Model, **options: Any) -> None:
        model.predict("t", keep=["id"], **options).to_table("scored")

    def clear(self) -> None:
        self.con.execute("DROP TABLE IF EXISTS scored")

    def probabilities(self) -> np.ndarray:
        return self.con.sql("SELECT COLUMNS('^p_') FROM scored ORDER BY id").df().to_numpy()

    def against(
        self,
        name: str,
        fit: Callable[[], Any],
        predict: Callable[[Any], np.ndarray],
        **options: Any,
    ) -> Iterator[Comparison]:
        """Compare `fit` and `predict` with a peer's."""
        made: dict[str, Any] = {}
        fits = timed(self.settings, lambda: made.update(ours=self.fit(**options)), lambda: made.update(peer=fit()))
        scores = timed(
            self.settings,
            lambda: made.update(p=predict(made["peer"])),
            lambda: self.score(made["ours"]),
            before=self.clear,
        )
        difference = agreement(self.probabilities(), made["p"])
        yield Comparison(f"{name}: `fit`", fits[0], PEER, fits[1], difference)
        yield Comparison(f"{name}: `predict`", scores[1], PEER, scores[0], difference)

    def against_naive_bayes(self, name: str, **options: Any) -> Iterator[Comparison]:
        frame = self.frame()
        return self.against(name, lambda: peers.FrameNB(frame), lambda peer: peer.predict(frame), **options)
