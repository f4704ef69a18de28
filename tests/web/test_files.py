"""How the pages' files are served. These tests need no browser."""

import pytest


@pytest.mark.parametrize("path", ["/", "/docs", "/assets/report.html"])
def test_a_page_runs_only_the_services_own_scripts(api, path):
    reply = api.get(path)
    assert reply.headers["content-type"] == "text/html; charset=utf-8"
    policy = reply.headers["content-security-policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy)


@pytest.mark.parametrize(
    "name", ["absent.js", "__init__.py", "%2e%2e", "..%2fapp.py", "..%2freport%2freport.css", "%00"]
)
def test_only_listed_files_are_served(api, name):
    reply = api.get(f"/assets/{name}")
    assert (reply.status_code, reply.json()["code"]) == (404, "not_found")


def test_the_pages_are_not_in_the_description(api):
    assert not {"/", "/docs", "/assets/{name}"} & set(api.get("/openapi.json").json()["paths"])
