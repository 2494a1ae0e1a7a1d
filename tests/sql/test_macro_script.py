"""The script that ships."""

import subprocess
import sys


def test_it_is_built_from_the_current_sources(checkout):
    subprocess.run([sys.executable, checkout / "sql" / "build.py", "--check"], check=True)


def test_a_client_may_split_it_at_semicolons(macro_script):
    assert macro_script.count(";") == macro_script.count("CREATE OR REPLACE MACRO")
