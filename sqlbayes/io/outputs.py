"""Writing a result: to a file, which appears complete or not at all, or to a stream as the engine computes it."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from functools import partial
from io import BufferedIOBase, RawIOBase
from pathlib import Path
from typing import TextIO

from sqlbayes.engines import DuckDB, Engine
from sqlbayes.errors import Error, listed, quoted, suggestion
from sqlbayes.io import lossless, xlsx
from sqlbayes.io.file import quoted_path
from sqlbayes.io.files.paths import expanded
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Query

_FORMATS = {
    ".csv": "FORMAT CSV, HEADER",
    ".tsv": "FORMAT CSV, HEADER, DELIMITER '\t'",
    ".parquet": "FORMAT PARQUET",
    ".jsonl": "FORMAT JSON",
    ".ndjson": "FORMAT JSON",
    ".json": "FORMAT JSON, ARRAY true",
}
_COMPRESSIONS = {".gz": "GZIP", ".zst": "ZSTD"}
# How DuckDB's CSV writer frames rows that are JSON text already.
_VERBATIM = "FORMAT CSV, HEADER false, QUOTE '', ESCAPE ''"
_VERBATIM_ARRAY = f"{_VERBATIM}, PREFIX '[\n\t', NEW_LINE ',\n\t', SUFFIX '\n]\n'"

_STREAM_FORMATS = ("csv", "tsv", "json", "jsonl")


@contextmanager
def replacing(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block ends well."""
    try:
        target = destination(path, inputs)
        partial = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
        try:
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)
        finally:
            with suppress(OSError):
                partial.unlink()
    except OSError as failure:
        cause = failure.strerror or str(failure)
        raise Error(
            f"Cannot write the file {quoted_path(path)}: {cause}. "
            "Check its name, the disk's space and your permissions."
        ) from failure


def destination(path: str | os.PathLike[str], inputs: Iterable[Path]) -> Path:
    """The file that the path leads to, if a new one may take its place."""
    given = expanded(path)
    if given.exists() and any(other.exists() and given.samefile(other) for other in inputs):
        raise Error(
            f"The file {quoted_path(path)} is an input of this call or of its model, and is never overwritten. "
            "Choose another name."
        )
    if given.is_dir():
        cause = "it is a folder"
    elif given.exists() and not given.is_file():
        cause = "it is a pipe or a device"
    elif not given.resolve().parent.is_dir():
        cause = "its folder does not exist"
    else:
        return given.resolve()
    raise Error(f"Cannot write the file {quoted_path(path)}: {cause}. Choose another path.")


def write(engine: Engine, query: Query, path: str | os.PathLike[str], inputs: Iterable[Path], *, raw: bool) -> None:
    name = Path(expanded(path).name.lower())
    compression = _COMPRESSIONS.get(name.suffix)
    suffix = Path(name.stem).suffix if compression else name.suffix
    if suffix not in (*_FORMATS, ".xlsx") or (compression and suffix in (".xlsx", ".parquet")):
        endings = listed([*_FORMATS, ".xlsx"])
        raise Error(f"Cannot tell the format of {quoted_path(path)}. End its name in one of {endings}.")
    with (
        replacing(path, inputs) as partial,
        in_duckdb(engine, xlsx.limited(query) if suffix == ".xlsx" else query) as local,
    ):
        copy(*local, partial, suffix, compression, raw=raw)


@contextmanager
def in_duckdb(engine: Engine, query: Query) -> Iterator[tuple[DuckDB, Query]]:
    """A DuckDB, which does the writing, and a query there for the same rows."""
    if isinstance(engine, DuckDB):
        yield engine, query
    else:
        with closing(DuckDB.open()) as local:
            rows = local.register(engine.arrow(query))
            yield local, s.select(s.STAR, source=rows.named())


def copy(engine: DuckDB, query: Query, path: Path, suffix: str, compression: str | None = None, *, raw: bool) -> None:
    """Write straight to a path, which may be a pipe, in the format of the suffix."""
    if suffix == ".xlsx":
        xlsx.write(engine, query, path)
    else:
        query, options = _prepared(engine, query, suffix, raw=raw)
        options += f", COMPRESSION {compression}" if compression else ""
        render = engine.dialect.render
        engine.execute(f"COPY ({render(query)}) TO {render(s.text(str(path)))} ({options}, USE_TMP_FILE false)")


def _prepared(engine: DuckDB, query: Query, suffix: str, *, raw: bool) -> tuple[Query, str]:
    """The query and the options with which DuckDB's writer loses nothing."""
    options = _FORMATS[suffix]
    if suffix == ".parquet":
        return lossless.for_parquet(engine, query), options
    if suffix in (".csv", ".tsv"):
        return query if raw else lossless.without_formulas(engine, query), options
    query, is_text = lossless.for_json(engine, query)
    return query, (_VERBATIM_ARRAY if suffix == ".json" else _VERBATIM) if is_text else options


def stream_to(engine: Engine, query: Query, stream: TextIO, format: str, *, raw: bool) -> None:
    if format not in _STREAM_FORMATS:
        raise Error(f"A stream cannot take the format {quoted(format)}. {suggestion(format, _STREAM_FORMATS)}")
    if isinstance(stream, BufferedIOBase | RawIOBase) or not hasattr(stream, "write"):
        raise Error("to_stream takes an open text stream, such as sys.stdout. For a path, use to_file.")
    with in_duckdb(engine, query) as (local, rows):
        produce = partial(copy, local, rows, suffix=f".{format}", raw=raw)
        if Path("/dev/fd").is_dir():
            _through_pipe(produce, local.connection.interrupt, stream)
        else:
            _through_file(produce, stream)


def _pass_on(written: int | Path, stream: TextIO) -> None:
    with open(written, encoding="utf-8", newline="\n") as text:  # noqa: PTH123
        shutil.copyfileobj(text, stream)


def _through_pipe(produce: Callable[[Path], None], interrupt: Callable[[], None], stream: TextIO) -> None:
    """DuckDB writes only to a path, so another thread gives it that of a pipe.

    This thread empties the pipe, since only here can Ctrl-C break off a write to a stream that nobody reads.
    """
    reading, writing = os.pipe()
    with ThreadPoolExecutor(1) as pool:
        producing = pool.submit(produce, Path(f"/dev/fd/{writing}"))
        producing.add_done_callback(lambda _: os.close(writing))
        try:
            _pass_on(reading, stream)
        except BaseException:
            while wait([producing], timeout=0.05).not_done:
                interrupt()
            raise
    producing.result()


def _through_file(produce: Callable[[Path], None], stream: TextIO) -> None:
    """On Windows, a pipe has no path."""
    with tempfile.TemporaryDirectory(prefix="sqlbayes-") as folder:
        path = Path(folder, "rows")
        produce(path)
        _pass_on(path, stream)
