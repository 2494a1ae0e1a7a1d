"""Telling survey weights from frequencies. A row of survey weight 50 stands for 50 people, but is one observation."""

from sqlbayes.engines import Engine
from sqlbayes.errors import quoted, warn
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Spec
from sqlbayes.query import syntax as s

_MIN_ROWS, _NEARLY_ALL = 50, 0.9
_FIRST_ROWS = 2_000


def row_weight(engine: Engine, spec: Spec, rows: Labelled) -> float:
    """What one row of evidence weighs: 1 for frequencies, and Σw² / Σw for survey weights."""
    weight, frequencies = rows.weight, spec.options.frequencies
    if weight is None:
        if frequencies is not None:
            warn("The option frequencies has no effect without a weight. Leave it out.")
        return 1.0
    if frequencies:
        return 1.0
    rows = rows.where(rows.reader.is_finite(weight))
    is_fraction = s.flag(s.compare(weight, "<>", rows.dialect.call("floor", weight)))
    tiny = rows.dialect.call("not_tiny", weight)
    figures = [s.count(), s.total(weight), s.total(s.multiply(tiny, tiny)), s.function("MAX", is_fraction)]
    size, total, squares, has_fractions = engine.aggregates(figures, rows.rows())
    if not squares or squares == total:
        return 1.0
    if frequencies is None:
        distinct = None if has_fractions or size < _MIN_ROWS else _nearly_distinct(engine, spec, rows, size)
        if not (has_fractions or distinct):
            return 1.0
        why = "they are not all whole" if has_fractions else f"nearly every row has its own {quoted(distinct)}"
        warn(
            f"The weights in {quoted(spec.options.weight)} are taken for survey weights, as {why}. So the "
            f"{size:,} rows are trusted as an effective sample of {total * total / squares:,.0f}. If they are "
            "frequencies, set frequencies=True. To silence this, set it to False."
        )
    return float(squares / total)


def _nearly_distinct(engine: Engine, spec: Spec, rows: Labelled, size: int) -> str | None:
    """A feature whose values hardly repeat, which rows that were counted up seldom have."""
    columns = [rows.source.column(name) for name in dict.fromkeys(feature.column for feature in spec.features)]
    for limit, share in ((_FIRST_ROWS, _NEARLY_ALL / 2), (size, _NEARLY_ALL)):
        found = engine.aggregates([s.count_distinct(rows.reader.grouping(c)) for c in columns], rows.rows(limit))
        columns = [column for column, n in zip(columns, found, strict=True) if n >= share * min(size, limit)]
    return columns[0].name if columns else None
