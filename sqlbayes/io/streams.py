"""Writing a result to an open stream, as the engine computes it."""

import os
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from io import BufferedIOBase, RawIOBase
from pathlib import Path
from typing import TextIO

from sqlbayes.engines import Engine
from sqlbayes.errors import Error, quoted, suggestion
from sqlbayes.io import outputs
from sqlbayes.query.syntax import Query

_FORMATS = ("csv", "tsv", "json", "jsonl")


def write(engine: Engine, query: Query, stream: TextIO, format: str, *, raw: bool) -> None:
    if format not in _FORMATS:
        raise Error(f"A stream cannot take the format {quoted(format)}. {suggestion(format, _FORMATS)}")
    if isinstance(stream, BufferedIOBase | RawIOBase) or not hasattr(stream, "write"):
        raise Error("to_stream takes an open text stream, such as sys.stdout. For a path, use to_file.")
    relay = _through_pipe if Path("/dev/fd").is_dir() else _through_file
    relay(lambda path: outputs.copy(engine, query, path, f".{format}", raw=raw), stream)


def _pass_on(written: int | Path, stream: TextIO) -> None:
    with open(written, encoding="utf-8", newline="\n") as text:  # noqa: PTH123
        shutil.copyfileobj(text, stream)


def _through_pipe(produce: Callable[[Path], None], stream: TextIO) -> None:
    """DuckDB writes only to a path, so it gets that of a pipe, which a thread empties into the stream."""
    reading, writing = os.pipe()
    passed_on = ThreadPoolExecutor(1).submit(_pass_on, reading, stream)
    try:
        try:
            produce(Path(f"/dev/fd/{writing}"))
        finally:
            os.close(writing)
    except Error:
        passed_on.result()  # If the stream failed first, that is the cause.
        raise
    passed_on.result()


def _through_file(produce: Callable[[Path], None], stream: TextIO) -> None:
    """On Windows, a pipe has no path."""
    with tempfile.TemporaryDirectory(prefix="sqlbayes-") as folder:
        path = Path(folder, "rows")
        produce(path)
        _pass_on(path, stream)
