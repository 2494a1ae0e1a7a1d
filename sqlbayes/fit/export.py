"""Training as one SELECT in any dialect, for tables that need not exist on the connected engine."""

from collections.abc import Iterator
from dataclasses import replace

from sqlbayes.count.refit.query import refit
from sqlbayes.engines.secrets import without_secrets
from sqlbayes.errors import Error, warn
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Key
from sqlbayes.score.export import Exporter
from sqlbayes.store import heading


def training_query(exporter: Exporter, table: str) -> str:
    fitted, dialect = exporter.scorer.fitted, exporter.dialect
    if not fitted.spec.kind.adds_up:
        raise Error(
            f"export_fit cannot train a {fitted.spec.kind.name} model, which is fitted in rounds and not from counts. "
            "Use kind='naive_bayes', 'lda' or 'qda', or refit it with fit and score with export(model_table=…)."
        )
    if fitted.decay < 1:
        warn(
            "The exported query fits afresh, so the decay of this model's updates does not carry over: old rows count "
            "as much as new ones. To age them there, fit with a weight column that falls with a row's age."
        )
    query = refit(dialect, fitted, exporter.source(table), _constant_rows(fitted, without_secrets(table)))
    sql = dialect.render(query, pretty=True)
    dialect.warn_of_limits(sql, query, "Its size follows from the columns and any given words, so fit with fewer.")
    return sql


def _constant_rows(fitted: Fitted, source: str) -> Iterator[heading.Row]:
    yield {"statistic": "format", "value": heading.format_of(replace(fitted, decay=1.0))}
    yield from heading.rows(replace(fitted.spec, source=source, race=()))
    yield {"statistic": "version", "value": 0}
    yield {"statistic": "temperature", "value": fitted.parameters.numbers[Key("temperature")]}
    if (shifts := fitted.parameters.vectors.get(Key("calibration"))) is not None:
        for text, shift in zip(fitted.classes.texts, shifts, strict=True):
            yield {"statistic": "calibration", "class": text, "value": shift}
