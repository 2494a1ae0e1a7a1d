"""A model as a Parquet file, which never takes the place of the rows that it learned from."""

import os
from contextlib import suppress
from pathlib import Path

from sqlbayes import store
from sqlbayes.engines import Engine
from sqlbayes.engines.secrets import without_secrets
from sqlbayes.errors import Error
from sqlbayes.io import outputs
from sqlbayes.io.file import quoted_path
from sqlbayes.io.files.paths import expanded, find_files
from sqlbayes.model import frames, layout
from sqlbayes.model.spec import Fitted, Spec


def save(engine: Engine, fitted: Fitted, path: str | os.PathLike[str]) -> None:
    rows, _ = store.encode(fitted)
    with outputs.replacing(path, [*engine.files(), *_labelled_files(fitted.spec, expanded(path))]) as partial:
        frames.write_parquet(rows, partial)


def load(path: str | os.PathLike[str]) -> Fitted:
    if not expanded(path).is_file():
        raise Error(f"There is no file {quoted_path(path)}. Check the path.")
    return store.decode(frames.read_parquet(expanded(path)), without_secrets(os.fspath(path)))[0]


def _labelled_files(spec: Spec, target: Path) -> list[Path]:
    """The source's files, and the target if it has the model's label, as a query or an update may have read it."""
    found: list[Path] = []
    with suppress(Error, OSError, ValueError):  # The source may be no file.
        found += find_files(spec.source) if spec.source else ()
    with suppress(Error, OSError):
        names = {name.lower() for name in frames.read_parquet(target, limit=0).columns}
        if names != set(layout.COLUMNS) and spec.target.lower() in names:
            found.append(target)
    return found
