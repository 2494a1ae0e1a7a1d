"""Which strings name files, and which files they name."""

import glob
import os
import re
from pathlib import Path

from sqlbayes.engines.secrets import without_secrets
from sqlbayes.errors import Error, suggestion
from sqlbayes.io.file import quoted_path, refuse_options
from sqlbayes.io.files.content import KNOWN_SUFFIXES

_QUOTED_NAME = re.compile(r'"[^"]*"|`[^`]*`')
# A `Path` has dropped one of the two slashes.
_URL = re.compile(r"\s*([a-z][a-z0-9+:]+(?=://)|(?:https?|s3|gs|postgres(?:ql)?)(?=:/))", re.IGNORECASE)


def is_file(source: str) -> bool:
    """Whether the string names a file or a glob, rather than a table. The file need not exist."""
    unquoted = _QUOTED_NAME.sub("", source)
    return unquoted.lower().endswith(KNOWN_SUFFIXES) or any(mark in unquoted for mark in "/\\*")


def expanded(path: str | os.PathLike[str]) -> Path:
    """A local path, with `~` as the home folder."""
    refuse_options(path, "a file that is written, or to a model's file")
    if url := _URL.match(os.fspath(path)):  # The rest of a URL may be a secret, wherever it stands.
        raise Error(f"'{url[1]}://…' is a URL. Name a local file. To read a URL, give a SELECT that reads it.")
    return Path(os.path.expanduser(path))  # noqa: PTH111  (`Path.expanduser` fails on a name such as `~draft.csv`.)


def find_files(source: str | os.PathLike[str]) -> tuple[Path, ...]:
    """The file of that name if there is one, or else the files that match it as a glob, sorted."""
    written = os.fspath(source)
    given = expanded(written)
    path = given.absolute()
    if path.is_file():
        return (path,)
    if path.is_dir():
        example = quoted_path(given / "*.csv")
        raise Error(f"{quoted_path(written)} is a folder. Name a file in it, or give a pattern such as {example}.")
    if path.exists():
        raise Error(f"{quoted_path(written)} is a pipe or a device, which can be read only once. Save it to a file.")
    if matches := _matches(path):
        return matches
    if re.search(r"[*?]", written):
        raise Error(f"No file matches {quoted_path(written)}. Check the pattern and the working folder.")
    neighbours = sorted(without_secrets(file.name) for file in path.parent.glob("*") if is_file(file.name))
    advice = suggestion(path.name, neighbours) if neighbours else "Check the path and the working folder."
    raise Error(f"There is no file {quoted_path(written)}. {advice}")


def pattern_of(source: str | os.PathLike[str]) -> str:
    """The absolute glob that the source stands for."""
    folder, rest = _split(expanded(os.fspath(source)).absolute())
    return str(Path(glob.escape(str(folder)), rest))


def _split(path: Path) -> tuple[Path, str]:
    """The part that exists, in which brackets are no pattern, and the rest."""
    start = next(part for part in (path, *path.parents) if part.exists())
    return start, str(path.relative_to(start))


def _matches(pattern: Path) -> tuple[Path, ...]:
    folder, rest = _split(pattern)
    names = glob.glob(rest, root_dir=folder, recursive=True)  # noqa: PTH207
    # Excel leaves a lock file beside an open workbook, and Spark leaves empty parts and markers.
    found = (folder / name for name in sorted(names))
    return tuple(p for p in found if p.is_file() and p.stat().st_size and not p.name.startswith("~$"))
