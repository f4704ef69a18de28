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
    """One window, since each is slow to open. What the pages keep ends with their tab."""
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        window = launched.new_context(permissions=["clipboard-read", "clipboard-write"])
        window.set_default_timeout(60_000)
        window.new_page()  # The window would close with its last tab.
        yield window


@pytest.fixture
def visit(browser):
    """Open a service's page. No test may raise an error in it, break its policy or leave it."""
    faults, urls = [], []

    def visit(server, path="/"):
        urls.append(f"{server.url}/")
        return Visit(browser, server.url + path)

    def check_message(message):
        # The browser logs each 4xx, which is how the service asks for a key or refuses a formula.
        if message.type == "error" and "responded with a status of 4" not in message.text:
            faults.append(message.text)

    def check_request(request):
        if not request.url.removeprefix("blob:").startswith((*urls, "data:")):
            faults.append(f"A request left the service: {request.url}")

    checks = {
        "weberror": lambda raised: faults.append(str(raised.error)),
        "console": check_message,
        "request": check_request,
    }
    for event, check in checks.items():
        browser.on(event, check)
    yield visit
    for page in browser.pages[1:]:
        page.close()
    for event, check in checks.items():
        browser.remove_listener(event, check)
    assert faults == []
