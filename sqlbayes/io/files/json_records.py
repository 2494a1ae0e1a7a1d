"""JSON Lines, or one JSON array of objects. A value keeps the type that JSON gives it."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sqlglot import exp

from sqlbayes.errors import Error, listed
from sqlbayes.io.files.content import UserFile
from sqlbayes.io.files.shapes import tidy
from sqlbayes.io.files.table import REJECTION, Declared, Field, RawTable, Want, Workspace, struct
from sqlbayes.query import syntax as s

_NESTED = {"ARRAY": "JSON[]", "OBJECT": "MAP(VARCHAR, JSON)"}
_INTEGERS = {"BIGINT", "UBIGINT"}
_EXPECTED = 'Give one object per row, such as {"age": 41, "plan": "basic"}, on a line each or in one array.'


def read(files: Sequence[UserFile], workspace: Workspace) -> Iterator[RawTable]:
    compression = files[0].duckdb_compression
    if all(file.duckdb_compression == compression and file.suits_duckdb() for file in files):
        with suppress(*REJECTION):
            yield _table(dict.fromkeys(files, "utf-8"), workspace.paths, workspace, compression=compression)
    encodings = {file: file.encoding() for file in files}
    copies = [workspace.new_path(".json") for _ in files]
    for (file, encoding), path in zip(encodings.items(), copies, strict=True):
        with path.open("w", encoding="utf-8", newline="") as copy:
            copy.writelines(line.rstrip("\r\n") + "\n" for line in file.lines(encoding))
    try:
        yield _table(encodings, copies, workspace)
    except REJECTION as rejection:
        for file, path in zip(files, copies, strict=True):
            if str(path) in str(rejection):
                raise Error(f"{_fault(file, path, str(rejection))} {_EXPECTED}") from rejection
        raise


def _table(encodings: dict[UserFile, str], paths: Sequence[Path], workspace: Workspace, **options: object) -> RawTable:
    first = next(iter(encodings))
    objects = workspace.reader("READ_JSON_OBJECTS", paths, format="auto", **options)
    kinds = _kinds_by_key(objects, workspace)
    if not kinds or all(found & _NESTED.keys() for found in kinds.values()):
        raise Error(f"{first} holds no rows of named values. {_EXPECTED}")
    names = [tidy(key).lower() for key in kinds]
    if unclear := [key for key, name in zip(kinds, names, strict=True) if not name or names.count(name) > 1]:
        raise Error(f"{first} has keys that are empty or differ only by case or spaces. Rename {listed(unclear)}.")
    fields, columns = [], {}
    for key, found in kinds.items():
        columns[key], declared = _column_type(found - {"NULL"}, workspace.hints[tidy(key)])
        fields.append(Field(tidy(key), key, declared))

    def locate(name: str, value: str) -> str:
        spellings = "|".join(re.escape(json.dumps(value, ensure_ascii=only)[1:-1]) for only in (True, False))
        pair = re.compile(rf'{re.escape(name)}\s*"\s*:\s*"?\s*(?:{spellings})\s*("|,|}}|$)')
        for file, encoding in encodings.items():
            for number, line in enumerate(file.lines(encoding), 1):
                if pair.search(line):
                    return f"line {number} of {file}"
        return str(first)

    source = workspace.reader("READ_JSON", paths, format="auto", records="true", columns=struct(columns), **options)
    return RawTable(
        fields, source, locate, in_place=paths == workspace.paths, view_check=_has_keys(objects, list(kinds))
    )


def _has_keys(objects: s.Sql, keys: list[str]) -> s.Sql:
    """A condition that fails if no object has one of these keys."""
    key = s.function("UNNEST", s.function("JSON_KEYS", s.column("json")))
    present = s.subquery(s.select(s.named(key, "key"), source=objects, distinct=True))
    is_lacking = s.negation(s.function("LIST_HAS_ALL", s.function("LIST", s.column("key")), exp.convert(keys)))
    complaint = s.text(f"The file has changed: it lacks one of the keys {listed(keys)}. Make the view again.")
    return s.subquery(s.select(s.case((is_lacking, s.function("ERROR", complaint)), otherwise=s.TRUE), source=present))


def _kinds_by_key(objects: s.Sql, workspace: Workspace) -> dict[str, set[str]]:
    """The JSON types of each key's values, with the keys in the order in which the objects hold them."""
    record = s.column("json")
    is_object = s.equal(s.function("JSON_TYPE", record), s.text("OBJECT"))
    layouts = s.select(
        is_object,
        s.function("JSON_KEYS", record),
        s.function("JSON_TYPE", record, s.text("$.*")),
        source=objects,
        distinct=True,
    )
    kinds: dict[str, set[str]] = {}
    # The fullest layout comes first, so that the order does not depend on which thread found what.
    for holds_object, keys, types in sorted(workspace.rows(layouts), key=lambda row: (-len(row[1]), row[1])):
        if not holds_object:
            return {}
        for key, kind in zip(keys, types, strict=True):
            kinds.setdefault(key, set()).add(kind)
    return kinds


def _column_type(kinds: set[str], want: Want) -> tuple[str, Declared]:
    if len(kinds) == 1 and want is Want.ANYTHING and (nested := _NESTED.get(min(kinds))):
        return nested, Declared.TYPED
    if kinds == {"BOOLEAN"} and want is not Want.TEXT:
        return "BOOLEAN", Declared.TYPED
    if "DOUBLE" in kinds and kinds <= {"DOUBLE", *_INTEGERS} and want is not Want.TEXT:
        return "DOUBLE", Declared.TYPED
    # Integers pass through text, so that one too long for BIGINT keeps its digits.
    return "VARCHAR", Declared.STRINGS if kinds == {"VARCHAR"} else Declared.CELLS


def _fault(file: UserFile, copy: Path, rejection: str) -> str:
    """DuckDB's reason, at its line. What DuckDB calls the line is one too high, and does not count empty ones."""
    found = re.search(r"in (line|record/value) (\d+): ([^.]*)", rejection)
    if not found:
        return f"{file} is not valid JSON."
    unit, number, reason = found[1], int(found[2]) - 1, found[3]
    if unit != "line":
        return f"Object {number} of {file} is not valid JSON: {reason}."
    with copy.open("rb") as lines:
        numbers = [place for place, line in enumerate(lines, 1) if line.strip()]
    return f"Line {numbers[:number][-1]} of {file} is not valid JSON: {reason}."
