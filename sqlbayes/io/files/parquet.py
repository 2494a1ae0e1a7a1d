"""Parquet, whose types and values are taken as they are."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sqlbayes.io.files.content import UserFile
from sqlbayes.io.files.layout import name_fields
from sqlbayes.io.files.table import Declared, RawTable, Want, Workspace


def read(files: Sequence[UserFile], workspace: Workspace) -> Iterator[RawTable]:
    paths = [_unpacked(file, workspace) for file in files]
    # Folders such as year=2024 hold a column's values, but only if the files lie in several.
    partitioned = len({path.parent for path in paths}) > 1 and all("=" in path.parent.name for path in paths)
    source = workspace.reader("READ_PARQUET", paths, union_by_name=True, hive_partitioning=partitioned)
    types = workspace.types(source)
    origin = str(files[0]) + (" or a later file" if len(files) > 1 else "")
    named, warnings = name_fields(list(types), origin)
    fields = []
    for field, (key, kind) in zip(named, types.items(), strict=True):
        numbers_as_text = kind == "VARCHAR" and workspace.hints[field.name] is Want.NUMBER
        fields.append(replace(field, key=key, declared=Declared.STRINGS if numbers_as_text else Declared.TYPED))
    yield RawTable(fields, source, lambda *_: f"a row of {origin}", paths == workspace.paths, warnings=warnings)


def _unpacked(file: UserFile, workspace: Workspace) -> Path:
    if file.duckdb_compression == "uncompressed":
        return file.path
    path = workspace.new_path(".parquet")
    with file.open() as content, path.open("wb") as copy:
        shutil.copyfileobj(content, copy)
    return path
