import pytest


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
