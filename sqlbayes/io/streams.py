"""Writing a result to an open stream, as the engine computes it."""

import os
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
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
    with outputs.in_duckdb(engine, query) as (local, rows):
        produce = partial(outputs.copy, local, rows, suffix=f".{format}", raw=raw)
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
