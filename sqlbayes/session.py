"""What every public method does around its work."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from sqlbayes.options import refuse_unknown

P = ParamSpec("P")
T = TypeVar("T")


def public(method: Callable[P, T]) -> Callable[P, T]:
    """Suggest the nearest option for a misspelt one, and drop spent temporary tables afterwards."""
    parameters = inspect.signature(method).parameters
    is_open = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())

    @functools.wraps(method)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        owner: Any = args[0]
        if not is_open:
            refuse_unknown(kwargs, list(parameters)[1:])
        try:
            return method(*args, **kwargs)
        finally:
            owner._engine.tidy()

    return call
