"""Build sqlbayes.sql from the templates beside it, or with --check say whether it is current.

A macro that calls another breaks when its database is attached under a new name, so what the macros share
is written once, as Jinja, and inlined here. Each bayes_ file in macros/ is one macro. The fragments in macros/shared/
are known everywhere. Any other file is included or imported by its path within macros/ or steps/.
"""

import argparse
import re
import sys
from pathlib import Path

import jinja2

FOLDER = Path(__file__).parent
MACROS = FOLDER / "macros"
SCRIPT = FOLDER / "sqlbayes.sql"
HEADER = """\
-- sqlbayes: fit, score, explain and evaluate classifiers in DuckDB 1.4 or later.
-- Run this file once per database. The manual is docs/sql-reference.md.
-- It is built by sql/build.py: read and edit the commented sources in the folders beside it.

"""


def build() -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([MACROS, FOLDER / "steps"]),
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    shared = "".join(path.read_text(encoding="utf-8") for path in sorted(MACROS.glob("shared/*.sql")))
    fragments = vars(templates.from_string(shared).module)
    templates.globals.update({name: value for name, value in fragments.items() if not name.startswith("_")})
    macros = sorted(path.name for path in MACROS.glob("*.sql"))
    statements = [templates.get_template(name).render() for name in macros]
    return HEADER + "\n".join(map(_without_comments, statements))


def _without_comments(statement: str) -> str:
    """Some clients split a script at semicolons and pair its quotes, even those in comments."""
    lines = [line.rstrip() for line in statement.splitlines() if not re.match(r"\s*(--|$)", line)]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if sqlbayes.sql is out of date")
    if not parser.parse_args().check:
        SCRIPT.write_text(build(), encoding="utf-8", newline="\n")
    elif SCRIPT.read_text(encoding="utf-8") != build():
        sys.exit(f"{SCRIPT.name} is out of date. Run: python sql/build.py")


if __name__ == "__main__":
    main()
