"""The column types and kinds that `model.registry` names, and the families that count and score their features."""

from collections import defaultdict
from functools import cache
from importlib import import_module
from typing import TypeVar

from sqlbayes.model import registry
from sqlbayes.model.features import ColumnType, Feature
from sqlbayes.model.spec import Kind, Spec
from sqlbayes.score.families.base import Family

_Declared = TypeVar("_Declared", ColumnType, Kind)


def _declared(what: type[_Declared], name: str, module: str) -> _Declared:
    found = vars(import_module(f"{__name__}.{module}")).values()
    return next(value for value in found if isinstance(value, what) and value.name == name)


@cache
def column_type(name: str) -> ColumnType:
    return _declared(ColumnType, name, registry.COLUMN_TYPES[name])


@cache
def kind(name: str) -> Kind:
    return _declared(Kind, name, registry.KINDS[name])


def counting(spec: Spec) -> list[Family]:
    """The families that count the spec's features."""
    members: dict[type[Family], list[Feature]] = defaultdict(list)
    for feature in spec.features:
        block = spec.kind.block if feature.distribution == "gaussian" else None
        members[block or feature.type.family].append(feature)
    return [family(spec, tuple(features)) for family, features in members.items()]


def scoring(spec: Spec) -> list[Family]:
    """The families whose terms make up the score."""
    return spec.kind.scorers(spec) if spec.kind.scorers else counting(spec)
