import functools
import gc

import duckdb
import pytest

import sqlbayes

QUICK_TESTS_PER_FILE = 2


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run a few fast tests of every file, in one case each")


def pytest_collection_modifyitems(config, items):
    """With --quick, keep the first case of each file's first tests that are not slow."""
    if config.getoption("quick"):
        by_file = {}
        for item in items:
            if not item.get_closest_marker("slow"):
                by_file.setdefault(item.path, {}).setdefault(item.nodeid.partition("[")[0], item)
        items[:] = [item for tests in by_file.values() for item in list(tests.values())[:QUICK_TESTS_PER_FILE]]


def pytest_collection_finish():
    gc.freeze()  # The libraries are imported by now, and each collection would walk through them again.


@pytest.fixture
def con():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def db(con):
    with sqlbayes.connect(con) as database:
        yield database


@pytest.fixture
def make(con):
    """make("t(y, x)", "('a', 1), ('b', 2)") creates a table and gives its name."""

    def create(heading, rows):
        name, _, columns = heading.partition("(")
        con.execute(f"CREATE OR REPLACE TABLE {name} AS FROM (VALUES {rows}) AS v({columns}")
        return name

    return create


@pytest.fixture
def weather(make):
    """With α = 1, P(walk) is 32/39 under sun, 16/37 under rain and 4/11 under fog."""
    return make(
        "weather(y, sky)",
        "('walk','sun'), ('walk','sun'), ('walk','sun'), ('walk','rain'), "
        "('stay','rain'), ('stay','rain'), ('stay','fog')",
    )


@pytest.fixture
def model(db, weather, make):
    """The weather model, stored as `m`, beside a table `days` to score."""
    make("days(id, sky, guests, line)", "(1,'sun',10,0), (2,'rain',2,0), (3,'fog',NULL,0)")
    return db.fit(weather, "y", name="m")


@pytest.fixture(autouse=True)
def textbook_default(request, monkeypatch):
    """Most tests check arithmetic that can be done on paper, so their default kind is naive Bayes."""
    if not request.node.get_closest_marker("defaults"):
        for name in ("fit", "cross_validate"):
            method = functools.partialmethod(getattr(sqlbayes.Database, name), kind="naive_bayes")
            monkeypatch.setattr(sqlbayes.Database, name, method)
