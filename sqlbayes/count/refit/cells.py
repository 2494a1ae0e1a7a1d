"""Gathering what the scans of a training query found, as the `counts` that sql/steps/estimate takes."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Key
from sqlbayes.query import syntax as s
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query, Sql

KEY = {"statistic": "VARCHAR", "feature": "BIGINT", "level": "VARCHAR", "feature2": "BIGINT", "class": "VARCHAR"}
ALL_ROWS = s.text("")
"""The `segment` of the model of all rows. Any other is an equals sign and the segment's text."""
PLACE = s.column("place", "places")


def places(size: int) -> list[exp.Join]:
    """Repeats each row, with a `PLACE` from 0."""
    return [s.join(s.subquery(s.values("places", ["place"], ([s.integer(i)] for i in range(size))), "places"))]


class Cells:
    """A step's columns that are named as parts of the key, or `segment`, say where its rows belong."""

    def __init__(self, plan: Steps, spec: Spec) -> None:
        self._plan, self._is_segmented = plan, spec.by is not None
        self._types = KEY | ({"segment": "VARCHAR"} if spec.by else {})
        self._numbers = {feature.name: number for number, feature in enumerate(spec.features)}
        self._parts: list[Query] = []

    def number(self, feature: Feature) -> int:
        return self._numbers[feature.name]

    def name(self, key: Key) -> str:
        """For a column that holds it."""
        return "_".join([key.statistic, *(str(self._numbers[name]) for name in key[1:] if name is not None)])

    def own_key(self, step: str) -> dict[str, Sql]:
        return {name: s.column(name) for name in self._types if name in self._plan.columns(step)}

    def file(
        self, step: str, value: Sql, key: Mapping[str, Sql], *, joins: Sequence[exp.Join] = (), where: Sql | None = None
    ) -> None:
        """Let a step's rows be `counts`."""
        cells = {name: key[name] if name in key else s.cast(s.NULL, kind) for name, kind in self._types.items()}
        for name in cells.keys() & {"level", "class", "segment"}:
            cells[name] = self._plan.dialect.call("by_code_point", cells[name])
        named = (s.named(cell, f"cell_{name}") for name, cell in (cells | {"value": s.cast(value, "DOUBLE")}).items())
        self._parts.append(s.select(*named, source=self._plan.table(step), joins=joins, where=where))

    def file_columns(self, step: str, keys: Sequence[Key]) -> None:
        """The same for a step that has a row per class, and a column per key."""
        lines = [
            (i, key.statistic, *(None if name is None else self._numbers[name] for name in key[1:]))
            for i, key in enumerate(keys)
        ]
        types = {"place": "BIGINT", "statistic": "VARCHAR", "feature": "BIGINT", "feature2": "BIGINT"}
        self._plan.values(f"{step}_keys", types, lines, f"what each column of {step} holds")
        value = s.pick(s.column("place"), (s.column(self.name(key)) for key in keys))
        key = self.own_key(step) | self.own_key(f"{step}_keys")
        self.file(step, value, key, joins=[s.join(self._plan.table(f"{step}_keys"))])

    def add_counts(self) -> None:
        cells = {name: s.column(f"cell_{name}") for name in (*self._types, "value")}
        is_left_out = s.one_of(cells["statistic"], map(s.text, ("unlabelled", "incomplete")))
        kept = [s.either(s.not_null(cells["class"]), is_left_out), s.compare(cells["value"], "<>", s.integer(0))]
        key, segment, joins = [cells[name] for name in KEY], ALL_ROWS, []
        if self._is_segmented:
            # A segment's counts and sums are filed a second time, for all rows. Its moments do not add up.
            is_moment = s.one_of(cells["statistic"], map(s.text, ("mean", "scatter")))
            is_own, has_segment = s.equal(PLACE, s.integer(0)), s.not_null(cells["segment"])
            kept.append(s.either(is_own, s.every(has_segment, s.negation(is_moment))))
            segment = s.case((s.every(is_own, has_segment), s.concat(s.text("="), cells["segment"])), otherwise=segment)
            joins = places(2)
        query = s.select(
            s.named(segment, "segment"),
            *map(s.named, key, KEY),
            s.named(s.total(cells["value"]), "value"),
            source=s.subquery(s.union_all(self._parts), "cells"),
            joins=joins,
            where=s.every(*kept),
            group=[segment, *key] if self._is_segmented else key,
        )
        self._plan.add("counts", query, "all that was counted, a row per number. Zeros are left out")
        self._plan.compute_once("counts")
