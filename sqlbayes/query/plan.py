"""The earlier name of `Steps`."""

from sqlbayes.query.steps import Steps as Plan
from sqlbayes.query.steps import failure, holds, message

__all__ = ["Plan", "failure", "holds", "message"]
