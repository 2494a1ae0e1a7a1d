"""The log loss of a row, for the trials of `kind="auto"`."""

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.syntax import Sql

EPSILON = 2.220446049250313e-16


def log_loss(dialect: Dialect, probability: Sql) -> Sql:
    clipped = dialect.least(dialect.greatest(probability, dialect.number(EPSILON)), dialect.number(1 - EPSILON))
    return s.subtract(dialect.number(0), dialect.call("ln", clipped))
