"""Writing a result to a file, which appears complete or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlbayes import syntax as s
from sqlbayes.engines import DuckDB, Engine
from sqlbayes.errors import Error, listed, quoted
from sqlbayes.syntax import Query
from sqlbayes.tasks import workbook
from sqlbayes.values import Reader

_FORMATS = {
    ".csv": "FORMAT CSV, HEADER",
    ".tsv": "FORMAT CSV, HEADER, DELIMITER '\t'",
    ".parquet": "FORMAT PARQUET",
    ".jsonl": "FORMAT JSON",
    ".ndjson": "FORMAT JSON",
    ".json": "FORMAT JSON, ARRAY true",
}
_COMPRESSIONS = {".gz": "GZIP", ".zst": "ZSTD"}


@contextmanager
def replacing(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block ends well."""
    target = Path(path).expanduser().resolve()
    if target.exists() and any(other.exists() and target.samefile(other) for other in inputs):
        raise Error(
            f"The file {quoted(path)} is an input of this very call, and is never overwritten. Choose another name."
        )
    if target.is_dir() or not target.parent.is_dir():
        cause = "it is a folder" if target.is_dir() else "its folder does not exist"
        raise Error(f"Cannot write the file {quoted(path)}: {cause}. Choose another path.")
    partial = target.with_name(f".{target.name[:100]}.{os.getpid()}.partial")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    except OSError as failure:
        cause = failure.strerror or str(failure)
        raise Error(
            f"Cannot write the file {quoted(path)}: {cause}. Check the disk's space and your permissions."
        ) from failure
    finally:
        partial.unlink(missing_ok=True)


def write(engine: Engine, query: Query, path: str | os.PathLike[str], inputs: Iterable[Path]) -> None:
    name = Path(os.fspath(path).lower())
    compression = _COMPRESSIONS.get(name.suffix)
    suffix = Path(name.stem).suffix if compression else name.suffix
    if suffix not in (*_FORMATS, ".xlsx") or (compression and suffix in (".xlsx", ".parquet")):
        raise Error(f"Cannot tell the format of {quoted(path)}. End its name in one of {listed([*_FORMATS, '.xlsx'])}.")
    with replacing(path, [*inputs, *engine.files()]) as partial:
        if suffix == ".xlsx":
            workbook.write(engine, query, partial)
        else:
            copy(engine, query, partial, suffix, compression)


def copy(engine: Engine, query: Query, path: Path, suffix: str, compression: str | None = None) -> None:
    """Write straight to a path, which may be a pipe, in the format of the suffix."""
    options = _FORMATS[suffix] + (f", COMPRESSION {compression}" if compression else "")
    if isinstance(engine, DuckDB):
        _copy(engine, query, path, options)
        return
    with closing(DuckDB.open()) as local:
        rows = local.register(engine.arrow(query))
        _copy(local, s.select(s.STAR, source=rows.named()), path, options)


def _copy(engine: DuckDB, query: Query, path: Path, options: str) -> None:
    render = engine.dialect.render
    if options.startswith("FORMAT JSON"):  # JSON has no infinity and no NaN.
        rows, is_finite = s.subquery(query, "result"), Reader(engine.dialect).is_finite
        values = (
            s.named(s.case((is_finite(c.sql), c.sql)), c.name) if c.type in ("FLOAT", "DOUBLE") else c.sql
            for c in engine.columns(rows)
        )
        query = s.select(*values, source=rows)
    engine.execute(f"COPY ({render(query)}) TO {render(s.text(str(path)))} ({options}, USE_TMP_FILE false)")
