"""What every public method does around its work."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from sqlbayes.model.checks import refuse_unknown
from sqlbayes.model.options import FIT_OPTIONS

P = ParamSpec("P")
T = TypeVar("T")


def public(method: Callable[P, T]) -> Callable[P, T]:
    """Suggest the nearest option for a misspelt one, and drop spent temporary tables afterwards."""
    _, *known = inspect.signature(method).parameters
    if known[-1:] == ["fit_options"]:
        known[-1:] = [option.name for option in FIT_OPTIONS]

    @functools.wraps(method)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        owner: Any = args[0]
        refuse_unknown(kwargs, known)
        try:
            return method(*args, **kwargs)
        finally:
            owner._engine.tidy()

    return call
