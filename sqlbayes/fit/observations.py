"""What counts as one observation.

The rows of an entity, such as a customer, belong together and must stay in one fold. A row of survey weight 50 stands
for 50 people, but is evidence of only one.
"""

from collections.abc import Collection, Mapping, Sequence

from sqlbayes.engines import Engine
from sqlbayes.errors import Error, listed, quoted, warn
from sqlbayes.fit.inference import IDENTIFIERS, MIN_IDENTIFIERS, remedy
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.options import Options
from sqlbayes.model.spec import Spec
from sqlbayes.query import profile
from sqlbayes.query import syntax as s
from sqlbayes.query.naming import is_named_as_identifier
from sqlbayes.query.relation import Column, Storage

_KEY_STORAGES = (Storage.INTEGER, Storage.FRACTION, Storage.TEXT)

_MIN_ROWS, _NEARLY_ALL = 50, 0.9
_FIRST_ROWS = 2_000


def find_entity(
    engine: Engine, rows: Labelled, options: Options, reserved: Mapping[Column, str], named: Collection[Column]
) -> tuple[Column | None, list[Column]]:
    """The entity, and the identifiers, which are no features. `named` are asked for as features."""
    columns = [c for c in rows.source.columns if c not in reserved and c not in named and c.storage in _KEY_STORAGES]
    sizes = _identifiers(engine, rows, [column for column in columns if is_named_as_identifier(column.name)])
    repeated = [column for column, (values, size) in sizes.items() if values < size]
    entity = None
    if isinstance(options.entity, str):
        entity = rows.source.column(options.entity, "entity")
        if reserved.get(entity) in ("the target", "the weight"):
            raise Error(f"The column {quoted(entity.name)} cannot be both {reserved[entity]} and the entity.")
        rows.reader.text(entity)  # Refuses a nested one.
    elif repeated and options.entity is None:
        entity = _coarsest(engine, rows, repeated)
        warn(
            f"The identifier {quoted(entity.name)} repeats, so it is the entity: no feature, and its rows stay "
            "in one fold and count as one in intervals. Name another column with entity, or set entity=False."
        )
    excluded = set(map(rows.source.column, options.exclude or ()))
    if (others := [c.name for c in sizes if c != entity and c not in excluded]) and options.features is None:
        holds = "it holds" if len(others) == 1 else f"these {len(others)} columns hold"
        warn(f"Left out {listed(others)}: {holds} identifiers. {remedy(IDENTIFIERS, [])}")
    return entity, [*sizes, *([entity] if entity and entity not in named else [])]


def _identifiers(engine: Engine, rows: Labelled, columns: Sequence[Column]) -> dict[Column, tuple[int, int]]:
    """Those that have many values, with their distinct and all their values. The most distinct comes first."""
    # Integers that fill their range count the rows, which is quicker to see than that they are distinct.
    integers = [column for column in columns if column.storage is Storage.INTEGER]
    facts = iter(engine.aggregates([fact for column in integers for fact in profile.plain_facts(column)], rows.rows()))
    spans = {column: (next(facts), next(facts), next(facts)) for column in integers}
    sizes = {c: (size, size) for c, (size, low, high) in spans.items() if not size or int(high) - int(low) + 1 == size}
    columns = [column for column in columns if column not in sizes]
    values = [
        rows.reader.known_number(c) if c.storage is Storage.FRACTION else rows.reader.grouping(c) for c in columns
    ]
    found = engine.aggregates([count(value) for value in values for count in (s.count_distinct, s.count)], rows.rows())
    sizes |= zip(columns, zip(found[::2], found[1::2], strict=True), strict=True)
    return {c: own for c, own in sorted(sizes.items(), key=lambda item: -item[1][0]) if own[0] >= MIN_IDENTIFIERS}


def _coarsest(engine: Engine, rows: Labelled, repeated: Sequence[Column]) -> Column:
    """The first, or else the next that is constant within it, as a customer is within an order."""
    finest, *others = (rows.reader.grouping(column) for column in repeated)
    if not others:
        return repeated[0]
    counts = (s.named(s.count_distinct(other), f"values{i}") for i, other in enumerate(others))
    within = s.subquery(s.select(*counts, source=rows.rows(), where=s.not_null(finest), group=[finest]), "within")
    most = engine.aggregates([s.function("MAX", s.column(f"values{i}")) for i in range(len(others))], within)
    return next((column for column, size in zip(repeated[1:], most, strict=True) if size == 1), repeated[0])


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
