from pathlib import Path

import pandas as pd
import pytest

from gamserve_client import Client
from tests.client.relay import Relay

FORMULA = "wage ~ ns(year, 4) + s(age) + education"


@pytest.fixture(scope="session")
def client(server):
    with Client(server.url) as connected:
        yield connected


@pytest.fixture(scope="session")
def wages_file():
    return Path(__file__).parents[2] / "examples" / "wages.csv"


@pytest.fixture
def wages(wages_file):
    return pd.read_csv(wages_file)


@pytest.fixture(scope="session")
def model(client, wages_file):
    return client.fit(wages_file, FORMULA)


@pytest.fixture
def relay(server):
    with Relay(server.api) as running:
        yield running
