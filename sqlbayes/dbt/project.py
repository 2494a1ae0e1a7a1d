"""The text of each file: a template, around a query that sqlbayes generates."""

import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from string import Template

from sqlbayes.dbt import holdout
from sqlbayes.errors import Error, quoted
from sqlbayes.fit.export import training_query
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.naming import plain
from sqlbayes.query.relation import Relation
from sqlbayes.query.syntax import Sql
from sqlbayes.score.decide.costs import Pricing
from sqlbayes.score.export import Exporter
from sqlbayes.score.live import ModelTable
from sqlbayes.score.predict import PredictOptions
from sqlbayes.score.scorer import Scorer

_PARTS = ("split.sql", "candidate.sql", "metrics.sql", "gate.sql", "model.sql", "decisions.sql", "schema.yml")
# These stand for Jinja until a query is escaped. No name or value of a user's holds them.
_REF, _CUTOFF = f"ref{uuid.uuid4().hex}_", f"cutoff{uuid.uuid4().hex}"


def models(scorer: Scorer, dialect: Dialect, train: str, score: str, costs: str | None) -> dict[str, str]:
    """By the name of its file. Each starts with the model's name, or else its target's."""
    fitted = scorer.fitted
    name = plain(scorer.table.parts[-1] if scorer.table else fitted.spec.target)
    _check(scorer, dialect, name, {"train": train, "score": score} | ({} if costs is None else {"costs": costs}))

    def reading(**rows: Sql) -> _InProject:
        return _InProject(scorer, dialect, rows)

    split = _ref(f"{name}_split")
    source, entity = reading().source(train), fitted.spec.entity
    every_row = holdout.labelled(dialect, fitted, source)
    held_out = replace(every_row, source=replace(every_row.source, rows=holdout.side(split, held_out=True)))
    queries = {
        "split.sql": dialect.render(
            holdout.split(every_row, source.column(entity) if entity else None, _CUTOFF), pretty=True
        ),
        "candidate.sql": training_query(reading(**{train: holdout.side(split, held_out=False)}), train),
        "metrics.sql": dialect.render(holdout.metrics(held_out, fitted, _stored(f"{name}_candidate")), pretty=True),
        "decisions.sql": reading().sql(score, PredictOptions(Pricing(costs)), f"{name}_model"),
    }
    # PostgreSQL would take longer to compile these queries than to run them.
    settings = ", sql_header='SET LOCAL jit = off;'" if dialect.name == "postgres" else ""
    return {
        f"{name}_{part}": _template(part).substitute(
            name=name, train=train, score=score, settings=settings, query=_as_jinja(queries.get(part, ""))
        )
        for part in _PARTS
    }


def _check(scorer: Scorer, dialect: Dialect, name: str, inputs: Mapping[str, object]) -> None:
    kind = scorer.fitted.spec.kind
    if not kind.adds_up:
        raise Error(
            f"export_dbt cannot train a {kind.name} model, which is fitted in rounds and not from counts. "
            "Use the blend, naive_bayes, lda or qda, or refit it with fit and score with export(model_table=…)."
        )
    if dialect.name == "sqlite":
        raise Error("export_dbt holds rows out by their hash, and SQLite has no hash. Use export_fit and export.")
    own = {f"{name}_{part.removesuffix('.sql')}" for part in _PARTS if part.endswith(".sql")}
    for option, given in inputs.items():
        if not isinstance(given, str) or not re.fullmatch(r"\w+", given):
            shown = quoted(given) if isinstance(given, str) else f"a {type(given).__name__}"
            raise Error(
                f"The option {option} takes the name of a dbt model or seed, not {shown}. "
                "Make one that has those rows, and give its name as ref takes it."
            )
        if given.lower() in own:
            raise Error(
                f"The option {option} names {quoted(given)}, which export_dbt writes itself. "
                "Rename that dbt model, or store this model under another name."
            )


def _template(part: str) -> Template:
    return Template((files("sqlbayes.dbt") / "templates" / part).read_text(encoding="utf-8"))


def _ref(name: str) -> Sql:
    return s.table(_REF + name)


def _stored(name: str) -> ModelTable:
    return ModelTable((name,), rows=_ref(name), remedy="Fit a model with its classes, and export that to dbt again.")


def _as_jinja(query: str) -> str:
    """A template that dbt renders as this query. Jinja reads tags inside quotes too, and drops a carriage return."""
    escaped = re.sub(r"\{(?=[{%#\r])|\r", lambda found: f"{{{{ {found[0]!r} }}}}", query)
    return re.sub(rf'["`]{_REF}(\w+)["`]', r"{{ ref('\1') }}", escaped).replace(_CUTOFF, "{{ cutoff }}")


@dataclass(frozen=True)
class _InProject(Exporter):
    """Each name is that of a dbt model, whose table only dbt can name."""

    rows: Mapping[str, Sql]
    """Queries to read in place of some of them."""

    @property
    def is_home(self) -> bool:
        return False

    def elsewhere(self, name: str) -> Relation:
        return Relation(self.rows.get(name, _ref(name)), (), f"the dbt model {quoted(name)}")

    def model_table(self, name: object) -> ModelTable:
        return _stored(str(name))
