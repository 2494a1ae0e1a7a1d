"""Names, queries, frames and files, each turned into a relation that can be read again, or in part."""

import os
import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import sqlglot
from sqlglot.tokenizer_core import TokenType

from sqlbayes.engines import DuckDB, Engine
from sqlbayes.errors import Error, quoted, suggestion
from sqlbayes.io.file import quoted_path
from sqlbayes.io.files import scan_file
from sqlbayes.io.files.paths import find_files, is_file
from sqlbayes.io.files.table import Hints
from sqlbayes.io.frames import frame_relation, refuse_repeats
from sqlbayes.model.spec import Spec
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect, verbatim
from sqlbayes.query.naming import parse_name, shown
from sqlbayes.query.relation import Relation

_QUERY = re.compile(r"(?:\s|--[^\n]*\n|/\*.*?\*/|\()*(select|with|from|values|table|pivot|unpivot)[\s(*]", re.I | re.S)
# Words of a query whose rows may differ from scan to scan, or that parses a text file each time.
_UNREPEATABLE = {
    *("random", "rand", "randn", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"),
    *("rand32", "rand64", "randcanonical", "randuniform", "randnormal"),
    *("generateuuidv4", "generateuuidv7", "generaterandom"),
    *("sample", "tablesample", "limit", "fetch"),
    *("read_csv", "read_json", "csv"),
}
_DOTTED = re.compile(r"\w+\.\w+(\.\w+)?")
_NO_HINTS = Hints()

_MIN_KEYED_ROWS = 500_000


@dataclass(frozen=True, eq=False)
class Composite(Relation):
    """A query that sqlbayes wrote over other relations."""

    inputs: tuple[Relation, ...] = ()
    translate: Callable[[Dialect], str] | None = None
    """Writes it for another engine."""


class Computed(ABC):
    """A source that is the result of another call."""

    @abstractmethod
    def _as_relation(self, engine: Engine) -> Composite: ...


def originals(relation: Relation) -> Iterator[Relation]:
    """The sources that the user gave, from which this relation is made."""
    given = relation.made_from or relation
    if isinstance(given, Composite):
        yield from (original for own in given.inputs for original in originals(own))
    else:
        yield given


def is_query(source: object) -> bool:
    """Whether the source starts like a query, and is no file such as `Table 1.csv`."""
    return isinstance(source, str) and bool(_QUERY.match(source)) and not os.path.isfile(source)  # noqa: PTH113


def is_in_database(source: object, engine: Engine | None = None) -> bool:
    """Whether the source is a name or a query, and not a file or a frame. An engine settles a doubtful name."""
    if not isinstance(source, str) or is_query(source):
        return isinstance(source, str)
    looks_like_file, exists = is_file(source), os.path.isfile(source)  # noqa: PTH113
    # `raw.json` may be a table if there is no such file, and `adult.data` a file if there is no such table.
    if engine is None or looks_like_file == exists or (looks_like_file and not _DOTTED.fullmatch(source)):
        return not looks_like_file
    try:
        name = parse_name(source, engine.dialect)
    except Error:
        return False
    return engine.kind_of(name) is not None


def open_source(engine: Engine, source: object, hints: Hints = _NO_HINTS) -> Relation:
    relation: Relation
    if isinstance(source, Computed):
        relation = source._as_relation(engine)
    elif isinstance(source, str) and is_query(source):
        relation = query_relation(engine.dialect, source)
        if isinstance(engine, DuckDB):
            written = engine.rows(f"DESCRIBE {engine.dialect.render(relation.rows)}")
            refuse_repeats((name for name, *_ in written), relation.description)
    elif isinstance(source, str) and is_in_database(source, engine):
        relation = _table(engine, source)
    elif not isinstance(engine, DuckDB):
        raise Error(
            f"On {engine.dialect.name}, a source is a table, a view or a SELECT statement. "
            "Load the file or frame into a table, or connect to DuckDB."
        )
    elif isinstance(source, str | os.PathLike):
        relation = _file(engine, source, hints)
    else:
        relation = frame_relation(engine, source)
    columns = engine.columns(relation.named())
    refuse_repeats((column.name for column in columns), relation.description, ignore_case=False)
    return replace(relation, columns=columns)


def unread_source(engine: Engine, source: str | None) -> Relation | None:
    """What a name, a query or a path stands for, if it is there. It is not read, so it has no columns."""
    if source is None:
        return None
    try:
        if is_query(source):
            return query_relation(engine.dialect, source)
        if is_in_database(source, engine):
            return Relation(s.table(*parse_name(source, engine.dialect)), ())
        return Relation(s.NULL, (), paths=find_files(source))
    except (Error, OSError, ValueError):
        return None


def files_of(engine: Engine, relation: Relation) -> frozenset[Path]:
    """The files that it reads, as paths that hold in any working folder."""
    found = (path for given in originals(relation) for path in (*given.paths, *engine.files_behind(given)))
    return frozenset(map(Path.absolute, found))


def training_inputs(engine: Engine, spec: Spec | None) -> list[Relation]:
    """What a model learned from, as far as that is known and still there."""
    if spec is None:
        return []
    return [*filter(None, [unread_source(engine, spec.source)]), Relation(s.NULL, (), paths=tuple(spec.files))]


def files_read(engine: Engine, relations: Iterable[Relation], model: Spec | None = None) -> Iterator[Path]:
    """The files that no output may overwrite: the database's own, and those of these sources and of the model's."""
    yield from engine.files()
    for relation in (*relations, *training_inputs(engine, model)):
        yield from files_of(engine, relation)


def in_dialect(engine: Engine, relation: Relation, source: object, dialect: Dialect) -> Relation:
    """The relation of this source, for an engine that has the same tables and columns."""
    if dialect is engine.dialect:
        return relation
    if isinstance(relation, Composite) and relation.translate:
        return replace(relation, rows=verbatim(relation.translate(dialect)))
    if isinstance(source, str) and is_query(source):
        try:
            (sql,) = sqlglot.transpile(
                relation.rows.name, engine.dialect.name, dialect.name, unsupported_level=sqlglot.ErrorLevel.RAISE
            )
        except sqlglot.errors.SqlglotError as failure:
            raise Error(
                f"The query {quoted(source)} cannot be written for {dialect.name}. Make it a view."
            ) from failure
        return replace(relation, rows=verbatim(sql))
    if isinstance(source, str) and relation.table_name:
        return replace(relation, rows=s.table(*parse_name(source, dialect)))
    raise Error(
        f"{dialect.name} cannot read {relation.description}. Load it into a table with the name that it has there."
    )


def _table(engine: Engine, source: str) -> Relation:
    name = parse_name(source, engine.dialect)
    if engine.kind_of(name) is None:
        hint = suggestion(source, map(shown, engine.tables()))
        raise Error(f"There is no table or view {quoted_path(source)}. {hint}")
    return Relation(s.table(*name), (), f"the table {quoted(source)}", frozenset(name))


def query_relation(dialect: Dialect, source: str) -> Relation:
    try:
        tokens = sqlglot.tokenize(source, dialect.name)
    except sqlglot.errors.TokenError as failure:
        raise Error("The query cannot be read: a quote or a comment is not closed.") from failure
    while tokens[-1].token_type is TokenType.SEMICOLON:
        tokens.pop()
    if any(token.token_type is TokenType.SEMICOLON for token in tokens):
        raise Error("A source is one SELECT statement, but this has several. Run the others first.")
    words = frozenset(re.findall(r"\w+", source.lower()))
    text = source[: tokens[-1].end + 1]  # Without a closing comment, which would hide what follows it.
    return Relation(verbatim(text), (), "the query", words, read_once=bool(words & _UNREPEATABLE))


def _file(engine: DuckDB, path: str | os.PathLike[str], hints: Hints) -> Relation:
    leases: list[object] = []

    @cache
    def scratch() -> Path:
        folder = tempfile.TemporaryDirectory(prefix="sqlbayes-")
        leases.append(engine.lease(engine.temporary_name(), folder.cleanup))
        return Path(folder.name)

    with engine.explaining():
        scan = scan_file(engine.connection, path, hints, scratch)
    return Relation(
        scan.query,
        (),
        scan.description,
        ordered=True,
        durable=scan.in_place,
        read_once=scan.parsed,
        paths=scan.paths,
        leases=tuple(leases),
    )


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
