"""Plans: scoring queries that are checked now, and compiled when it is known what they are for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from sqlbayes.engines import Engine
from sqlbayes.errors import Error
from sqlbayes.io.sources import open_source
from sqlbayes.model import checks
from sqlbayes.model.spec import Fitted
from sqlbayes.query.naming import shown
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.syntax import Query
from sqlbayes.score import explain, matching, predict
from sqlbayes.score.decide import decision
from sqlbayes.score.decide.costs import Costs, Pricing, for_one_run
from sqlbayes.score.explain import Question
from sqlbayes.score.live import Live, ModelTable
from sqlbayes.score.parameters import Parameters, Written
from sqlbayes.score.predict import OutputSpec, PredictOptions, kept_columns


class Use(Enum):
    RUN = auto()
    """To be run now: the numbers are written in, and large grids held in temporary tables."""
    TEXT = auto()
    """To be read or run later: a named model's numbers come from its table."""
    VIEW = auto()
    """As TEXT, and in no order."""


@dataclass(frozen=True)
class Compiled:
    query: Query
    leases: Sequence[object]
    """What the query reads, and so must outlive its run."""


@dataclass(frozen=True)
class Plan:
    compile: Callable[[Use], Compiled]
    source: Relation
    costs: Costs | None = None
    row_for_row: bool = True
    kept: tuple[Column, ...] = ()

    @property
    def relations(self) -> list[Relation]:
        return [self.source, *([self.costs.relation] if self.costs and self.costs.relation else [])]

    @property
    def paths(self) -> list[Path]:
        return [*self.source.paths, *(self.costs.paths if self.costs else ())]


@dataclass(frozen=True)
class Scorer:
    """One version of a model, on an engine."""

    engine: Engine
    fitted: Fitted
    table: ModelTable | None

    @property
    def name(self) -> str | None:
        return shown(self.table.parts) if self.table else None

    def open(self, source: object) -> Relation:
        """The source, which must have the model's columns in forms that it can read."""
        relation = open_source(self.engine, source, matching.hints_for_model(self.fitted.spec))
        reader = Reader(self.engine.dialect)
        for feature in self.fitted.spec.inputs:
            (reader.number if feature.is_number else reader.text)(feature.read(reader, relation))
        return relation

    def costs(self, given: Pricing, source: Relation) -> Costs | None:
        return given.read(self.engine, self.fitted.classes, source, self.fitted.spec.target)

    def predicted(self, source: object, options: PredictOptions) -> Plan:
        relation = self.open(source)
        costs = self.costs(options.pricing, relation)
        return self.prediction(relation, options.wanted(self.fitted, relation, costs))

    def prediction(self, source: Relation, wanted: OutputSpec) -> Plan:
        predict.refuse_clashes(wanted.keep, predict.output_names(self.engine.dialect, self.fitted.classes, wanted))
        table = wanted.costs.table if wanted.costs else None

        check = self._checker(source)

        def compile_for(use: Use) -> Compiled:
            check(use)
            numbers = self.parameters(source, use, table.relation.reads if table else frozenset())
            costs = wanted.costs
            if use is Use.RUN:
                costs = for_one_run(self.engine, costs, self.fitted.classes, source)
            has_order = source.ordered or decision.needs_row_numbers(self.engine.dialect, costs)
            query = predict.predict(
                numbers, replace(wanted, costs=costs), self.name, ordered=has_order and use is not Use.VIEW
            )
            return Compiled(query, numbers.pipeline.leases)

        return Plan(compile_for, source, wanted.costs, kept=wanted.keep)

    def explanation(
        self, source: Relation, keep: object, top: object, for_class: object, against_class: object
    ) -> Plan:
        named = {"for_class": for_class, "against_class": against_class}
        sides = [None if name is None else self.fitted.classes.position(name, role) for role, name in named.items()]
        if sides[0] is not None and sides[0] == sides[1]:
            raise Error("for_class and against_class are the same class. Give two different ones.")
        kept = () if keep is None else kept_columns(source, keep)
        predict.refuse_clashes(kept, explain.OUTPUTS, "Leave it out of keep, or rename it in a query.")
        question = Question(kept, None if top is None else checks.whole(top, "top", 0), *sides)

        check = self._checker(source)

        def compile_for(use: Use) -> Compiled:
            check(use)
            numbers = self.parameters(source, use)
            return Compiled(explain.explain(numbers, question), numbers.pipeline.leases)

        return Plan(compile_for, source, row_for_row=False, kept=kept)

    def _checker(self, source: Relation) -> Callable[[Use], None]:
        """Warns, at a result's first use, of what only the rows can show."""
        checked = False

        def check(use: Use) -> None:
            nonlocal checked
            if not checked and use is not Use.TEXT:
                matching.warn_of_unseen_values(self.engine, self.fitted, source)
                checked = True

        return check

    def parameters(self, source: Relation, use: Use, reads: frozenset[str] = frozenset()) -> Parameters:
        pipeline = Pipeline(
            self.engine.dialect,
            source,
            reads=[*reads, *(self.table.parts if self.table else ())],
            in_view=use is Use.VIEW,
        )
        if use is Use.RUN or self.table is None:
            return Written(pipeline, self.fitted, self.engine.hold_frame if use is Use.RUN else None)
        return Live(pipeline, self.fitted, self.table)
