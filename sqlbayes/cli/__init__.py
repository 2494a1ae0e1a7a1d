"""The command line: a twin of each Python call.

Help must come at once, so pandas, DuckDB and sqlglot are imported only inside the functions that work.
"""

from sqlbayes.cli.running import main

__all__ = ["main"]
