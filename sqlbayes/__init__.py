"""Turn a labelled table into least-cost decisions, inside the database that holds it.

The public interface is the names below and `sqlbayes.sklearn`. Every other module is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sqlbayes.errors import DataWarning, Error

if TYPE_CHECKING:
    from sqlbayes.api.database import Database, connect
    from sqlbayes.api.evaluation import Evaluation
    from sqlbayes.api.model import Model
    from sqlbayes.api.result import Result
    from sqlbayes.io.file import File
    from sqlbayes.model.options import FIT_OPTIONS

__all__ = ["FIT_OPTIONS", "DataWarning", "Database", "Error", "Evaluation", "File", "Model", "Result", "connect"]

_HOMES = {
    "FIT_OPTIONS": "model.options",
    "connect": "api.database",
    "Database": "api.database",
    "Evaluation": "api.evaluation",
    "File": "io.file",
    "Model": "api.model",
    "Result": "api.result",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `sqlbayes --help` does not wait for pandas and DuckDB.
    if name == "__version__":
        return import_module("importlib.metadata").version("sqlbayes")
    if name not in _HOMES:
        raise AttributeError(f"module 'sqlbayes' has no attribute {name!r}")
    return getattr(import_module(f"sqlbayes.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
