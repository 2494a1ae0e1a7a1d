"""A DuckDB connection with the macros and a few small tables, and none of the Python package."""

import shutil
from pathlib import Path

import duckdb
import pytest

TABLES = """
CREATE TABLE shirts AS FROM (VALUES
    ('keep', 'red', 'S'), ('keep', 'red', 'L'), ('keep', 'blue', 'S'),
    ('toss', 'blue', 'L'), ('toss', 'green', 'L')
) AS v(y, colour, size);
CREATE TABLE fresh AS FROM (VALUES
    ('red', 'L', 10), ('blue', 'L', 1), ('pink', NULL, NULL)
) AS v(colour, size, price);
"""


class Prompt:
    """What an analyst types, and what comes back."""

    def __init__(self, connection):
        self.connection = connection

    def __call__(self, statement):
        return self.connection.execute(statement).fetchall()

    def frame(self, query):
        return self.connection.execute(query).df()

    def table(self, name, columns, values):
        self(f"CREATE OR REPLACE TABLE {name} AS FROM (VALUES {values}) AS v({columns})")

    def store(self, name, frame):
        self.connection.from_df(frame).create(name)

    def fit(self, arguments, name="m"):
        self(f"CREATE OR REPLACE TABLE {name} AS FROM bayes_fit({arguments})")

    def refusal(self, call):
        """The message with which a call fails, even when none of its columns is asked for."""
        with pytest.raises(duckdb.Error) as raised:
            self(f"SELECT count(*) FROM {call}")
        message = str(raised.value).split("LINE 1")[0]
        assert "Error: sqlbayes: " in message
        return message


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).parents[2]


@pytest.fixture
def scratch_checkout(checkout, tmp_path):
    for folder in ("sql", "examples"):
        leftovers = shutil.ignore_patterns("*.duckdb", "target")
        shutil.copytree(checkout / folder, tmp_path / folder, ignore=leftovers)
    return tmp_path


@pytest.fixture(scope="session")
def macro_script(checkout):
    return (checkout / "sql" / "sqlbayes.sql").read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def textbook_script(macro_script):
    """Most tests check textbook arithmetic, so there `kind` defaults to naive Bayes."""
    return macro_script.replace("kind := 'blend'", "kind := 'naive_bayes'")


@pytest.fixture(scope="session")
def shirt_model(textbook_script):
    with duckdb.connect() as connection:
        connection.execute(textbook_script + TABLES)
        return connection.execute("FROM bayes_fit('shirts', 'y')").df()


@pytest.fixture
def sql(textbook_script, shirt_model):
    """`m` is the model of `shirts`. A red L is a keep with probability 2/3, and a blue L with 2/5."""
    with duckdb.connect() as connection:
        connection.execute(textbook_script + TABLES)
        connection.from_df(shirt_model).project(
            "* REPLACE (feature2::VARCHAR AS feature2, level2::VARCHAR AS level2)"
        ).create("m")
        yield Prompt(connection)
