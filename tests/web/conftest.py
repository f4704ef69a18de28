import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.visit import Visit

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="package")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a service's page. No test may raise an error in it, break its policy or leave it."""
    visits = []

    def visit(server, path="/"):
        visits.append(Visit(browser, server.url, path))
        return visits[-1]

    yield visit
    for each in visits:
        each.context.close()
        assert each.faults == []
