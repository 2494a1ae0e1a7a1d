"""Reading a source more than once, or only in part."""

from sqlbayes.engines import Engine
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Relation

_MIN_KEYED_ROWS = 500_000


def repeatable(engine: Engine, relation: Relation) -> Relation:
    """The relation, fit for several scans."""
    return engine.hold(relation) if relation.read_once else relation


def sample(engine: Engine, source: Relation, wanted: int, size: int | None = None) -> Relation:
    """About so many rows, drawn repeatably, or all if there are no more. `size` is the number of rows, if known."""
    if size is None:
        (size,) = engine.aggregates([s.count()], source.named())
    if size <= wanted:
        return source
    # The engine's own sample runs on one core, and reads the rows that it skips.
    if size >= _MIN_KEYED_ROWS and (key := engine.row_key(source)):
        lot = s.remainder(engine.dialect.call("shuffle", [s.column(key)]), size // wanted)
        return source.derived(s.select(s.STAR, source=source.named(), where=s.equal(lot, s.integer(0))))
    drawn = engine.dialect.call("sample", source.named(), s.decimal(100 * wanted / size))
    return source.derived(s.select(s.STAR, source=s.subquery(drawn, "sample")))
