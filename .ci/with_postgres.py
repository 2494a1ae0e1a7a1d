"""Run a command beside a scratch PostgreSQL server: with_postgres.py VARIABLE_FOR_ITS_URL COMMAND..."""

import os
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "engines"))
from engine_servers import postgres_server

with postgres_server() as url:
    sys.exit(subprocess.call(sys.argv[2:], env={**os.environ, sys.argv[1]: url}))
