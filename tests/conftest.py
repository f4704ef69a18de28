"""A real `gamserve serve`, for the tests that go through HTTP, and the servers that it can use."""

import os
from contextlib import ExitStack

import httpx
import pytest

import stack.postgres
import stack.seaweed
from stack.program import NotInstalledError
from tests.server import Server

# OpenBLAS's idle threads would spin for a tenth of a second, after each import and each product.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def api(server):
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture(scope="session")
def postgres():
    yield from _if_installed(stack.postgres.postgres())


@pytest.fixture(scope="session")
def seaweed():
    yield from _if_installed(stack.seaweed.seaweed())


def _if_installed(program):
    with ExitStack() as running:
        try:
            started = running.enter_context(program)
        except NotInstalledError as error:
            pytest.skip(str(error))
        yield started
