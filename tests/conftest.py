"""A real `gamserve serve`, for the tests that go through HTTP."""

import httpx
import pytest

from tests.server import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def api(server):
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client:
        yield client
