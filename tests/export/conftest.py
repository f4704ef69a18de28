import sqlite3
from contextlib import closing

import duckdb
import psycopg
import pytest

from tests.export.databases import Database


@pytest.fixture(scope="session", params=["sqlite", "duckdb", "postgres"])
def database(request):
    """The sessions' zones are odd, since no answer may depend on them."""
    if request.param == "postgres":
        url = request.getfixturevalue("postgres").new_url()
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("SET TIME ZONE 'Asia/Kathmandu'")
            yield Database("postgres", connection)
    elif request.param == "duckdb":
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            connection.execute("SET TimeZone = 'Asia/Kathmandu'")
            yield Database("duckdb", connection)
    else:
        with closing(sqlite3.connect(":memory:")) as connection:
            try:
                connection.execute("SELECT LN(1)")
            except sqlite3.OperationalError:
                pytest.skip("This SQLite was built without its math functions")
            yield Database("sqlite", connection)
