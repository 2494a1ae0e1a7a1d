import duckdb
import pytest

import sqlbayes


@pytest.fixture
def con():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def db(con):
    with sqlbayes.connect(con) as database:
        yield database
