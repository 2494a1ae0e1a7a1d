from contextlib import nullcontext
from dataclasses import dataclass

import duckdb
import pytest

from sqlbayes import DataWarning, File
from sqlbayes.io.files import FileScan, Hints, scan_file
from sqlbayes.query.dialects.duckdb import DUCKDB


@dataclass
class Reading:
    scan: FileScan
    types: dict
    rows: list

    @property
    def names(self):
        return list(self.types)

    def __getitem__(self, name):
        return [row[self.names.index(name)] for row in self.rows]


@pytest.fixture(scope="session")
def scan(tmp_path_factory):
    """Reads a path, and runs the query as its callers do. `warns` is the text of the warning to expect."""
    scratch = tmp_path_factory.mktemp("scratch")
    with duckdb.connect() as connection:

        def scan(path, *, warns=None, **hints):
            with pytest.warns(DataWarning, match=warns) if warns else nullcontext():
                found = scan_file(connection, path, Hints(**hints), lambda: scratch)
            result = connection.execute(DUCKDB.render(found.query, pretty=True))
            return Reading(found, {name: str(kind) for name, kind, *_ in result.description}, result.fetchall())

        yield scan


@pytest.fixture(scope="session")
def read(scan, tmp_path_factory):
    """Saves text or bytes under a name, and reads that file."""

    def read(content, name="table.csv", *, options=None, **hints):
        path = tmp_path_factory.mktemp("saved") / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return scan(File(path, **options) if options else path, **hints)

    return read
