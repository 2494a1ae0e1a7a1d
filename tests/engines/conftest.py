"""DuckDB and SQLite are always tried. SQLBAYES_ENGINES adds `all` or those that it lists, and fails without one."""

import os
from pathlib import Path

import pytest
from engine_cases import COSTS, fresh, labelled
from engine_servers import QUICK_START, connect_settings, free_port, postgres_server, spark_session
from engine_sites import PostgresSite, SparkSite, local_site

import sqlbayes
from sqlbayes.query.dialects import NAMES

ENGINES = {"duckdb", "sqlite", *os.environ.get("SQLBAYES_ENGINES", "").split(",")}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """An engine's tests share its tables, so they run in one order on one worker. Spark has a worker to itself."""
    for item in items:
        if item.path.parent == Path(__file__).parent:
            item.add_marker(pytest.mark.xdist_group("spark" if "spark" in item.nodeid else "engines"))


def _needs(name):
    if ENGINES.isdisjoint({name, "all"}):
        pytest.skip(f"set SQLBAYES_ENGINES=all to try {name}")


def _stocked(site):
    for name, columns in {"labelled": labelled(), "fresh": fresh(), "prices": COSTS}.items():
        site.put(name, columns)
    return site


@pytest.fixture(scope="session")
def postgres_url():
    _needs("postgres")
    with postgres_server() as url:
        yield url


@pytest.fixture(scope="session")
def postgres(postgres_url):
    import psycopg

    with psycopg.connect(postgres_url, autocommit=True) as connection:
        yield _stocked(PostgresSite(connection))


@pytest.fixture(scope="session")
def spark_port():
    return free_port()


@pytest.fixture(scope="session")
def spark(spark_port):
    _needs("spark")
    with spark_session(**QUICK_START, **connect_settings(spark_port)) as session:
        yield _stocked(SparkSite(session))


@pytest.fixture(scope="session")
def clickhouse():
    """A process has one chdb, whose tables all its sessions share."""
    _needs("clickhouse")
    with local_site("clickhouse") as site:
        yield _stocked(site)


def _site(request):
    _needs(request.param)
    if request.param in ("postgres", "spark", "clickhouse"):
        yield request.getfixturevalue(request.param)
    else:
        with local_site(request.param) as site:
            yield _stocked(site)


@pytest.fixture(scope="module", params=["duckdb", "postgres", "spark", "clickhouse"])
def site(request):
    """An engine that sqlbayes connects to."""
    yield from _site(request)


@pytest.fixture(scope="module", params=NAMES)
def target(request):
    """An engine that runs exported queries."""
    yield from _site(request)


@pytest.fixture(scope="module")
def there(site):
    with sqlbayes.connect(site.connection) as db:
        yield db


@pytest.fixture(scope="session")
def home():
    """A DuckDB with the same tables. The other tests check its answers against arithmetic and peers."""
    with local_site("duckdb") as site:
        yield _stocked(site)


@pytest.fixture(scope="session")
def here(home):
    with sqlbayes.connect(home.connection) as db:
        yield db


@pytest.fixture
def carried(tmp_path):
    """Gives a model to another database, by way of a file."""

    def carry(model, db, **options):
        model.save(tmp_path / "model.parquet")
        return db.load(tmp_path / "model.parquet", **options)

    return carry
