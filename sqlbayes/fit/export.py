"""Training as one SELECT in any dialect, for tables that need not exist on the connected engine."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from sqlbayes.count import estimation
from sqlbayes.count.refit.query import keeps_blocks, refit
from sqlbayes.engines.secrets import without_secrets
from sqlbayes.errors import Error, warn
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import KEY
from sqlbayes.score.export import Exporter
from sqlbayes.score.families.blend import BLOCK_STATISTICS
from sqlbayes.store import heading


def training_query(exporter: Exporter, table: str) -> str:
    fitted, dialect = exporter.scorer.fitted, exporter.dialect
    if not fitted.spec.kind.adds_up:
        raise Error(
            f"export_fit cannot train a {fitted.spec.kind.name} model, which is fitted in rounds and not from counts. "
            "Use the blend, naive_bayes, lda or qda, or refit it with fit and score with export(model_table=…)."
        )
    if fitted.decay < 1:
        warn(
            "The exported query fits afresh, so the decay of this model's updates does not carry over: old rows count "
            "as much as new ones. To age them there, fit with a weight column that falls with a row's age."
        )
    kept = estimation.LEARNED
    if keeps_blocks(dialect, fitted.spec) and len(fitted.parameters.only(*BLOCK_STATISTICS).rows):
        kept += BLOCK_STATISTICS
        warn(
            "The exported query recounts the blend's tables, but keeps its model of the numbers together as it was "
            f"fitted, since {dialect.name} would take minutes to plan that. Fit and export again from time to time."
        )
    query = refit(dialect, fitted, exporter.source(table), _constant_rows(fitted, without_secrets(table), kept))
    sql = dialect.render(query, pretty=True)
    dialect.warn_of_limits(sql, query, "Its size follows from the columns and any given words, so fit with fewer.")
    return sql


def _constant_rows(fitted: Fitted, source: str, kept: Sequence[str]) -> Iterator[heading.Row]:
    yield {"statistic": "format", "value": heading.format_of(replace(fitted, decay=1.0))}
    yield from heading.rows(replace(fitted.spec, source=source, race=(), leaks=()))
    yield {"statistic": "version", "value": 0}
    rows = fitted.parameters.only(*kept).rows
    for row in rows.sort_values(list(KEY)).to_dict("records"):
        yield {str(name): cell for name, cell in row.items() if pd.notna(cell)}
