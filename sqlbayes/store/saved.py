"""A model as a Parquet file, which never takes the place of the rows that it learned from."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from sqlbayes import store
from sqlbayes.engines import Engine
from sqlbayes.engines.secrets import without_secrets
from sqlbayes.errors import Error
from sqlbayes.io import outputs
from sqlbayes.io.file import quoted_path
from sqlbayes.io.files.paths import expanded
from sqlbayes.io.sources import files_read
from sqlbayes.model import embedded, layout
from sqlbayes.model.spec import Fitted, Spec


def save(engine: Engine, fitted: Fitted, path: str | os.PathLike[str]) -> None:
    rows, _ = store.encode(fitted)
    inputs = chain(files_read(engine, [], fitted.spec), _labelled_files(fitted.spec, expanded(path)))
    with outputs.replacing(path, inputs) as partial:
        embedded.write_parquet(rows, partial)


def load(path: str | os.PathLike[str]) -> Fitted:
    if not expanded(path).is_file():
        raise Error(f"There is no file {quoted_path(path)}. Check the path.")
    return store.decode(embedded.read_parquet(expanded(path)), without_secrets(os.fspath(path)))[0]


def _labelled_files(spec: Spec, target: Path) -> Iterator[Path]:
    """The target, if it is a Parquet file with the model's label, as an update may have read it."""
    with suppress(Error, OSError):
        names = {name.lower() for name in embedded.read_parquet(target, limit=0).columns}
        if names != set(layout.COLUMNS) and spec.target.lower() in names:
            yield target
