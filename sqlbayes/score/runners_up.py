"""The classes after the most probable one, in order."""

from collections.abc import Iterator

from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import Classes
from sqlbayes.score.posterior import LOWEST, Posterior, first_at


def names(top: int) -> list[str]:
    return [f"{name}_{place}" for place in range(2, top + 1) for name in ("prediction", "confidence")]


def values(pipeline: Pipeline, classes: Classes, posterior: Posterior, top: int) -> Iterator[Sql]:
    """Add two steps per place, and give the columns that `names` names."""
    dialect, taken = pipeline.dialect, [posterior.choice]
    for _ in range(1, top):
        left = [
            s.case(
                (s.every(*(s.compare(earlier, "<>", s.integer(k)) for earlier in taken)), score),
                otherwise=dialect.number(LOWEST),
            )
            for k, score in enumerate(posterior.scores)
        ]
        (best,) = pipeline.compute("runner_up", next_score=dialect.greatest(*left))
        (position,) = pipeline.compute(
            "runner_up", next_choice=s.case((s.not_null(posterior.choice), first_at(dialect, left, best)))
        )
        taken.append(position)
        yield s.pick(position, classes.literals())
        yield s.pick(position, posterior.probabilities)
