"""Every version opens the stores that earlier ones wrote, and answers as they did."""

import json
import shutil
from pathlib import Path
from typing import get_args

import pytest

from schemas.spec import FamilyName
from schemas.terms import Term
from service import __version__
from tests.server import Server

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in leaves(item, (*path, key)).items()}


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda archive: archive.stem)
def opened(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    shutil.unpack_archive(request.param, folder)
    with Server(folder, fit_workers=1) as server:
        yield server.api, json.loads((folder / "calls.json").read_text())


def test_an_old_store_answers_as_it_did(opened):
    api, calls = opened
    for call in calls:
        then = leaves(call["reply"])
        now = leaves(api.post(call["path"], json=call["body"]).raise_for_status().json())
        for path, was in then.items():
            expected = pytest.approx(was, rel=1e-9, abs=1e-12) if isinstance(was, float) else was
            assert now[path] == expected, (call["path"], path)


def test_the_store_of_this_version_has_every_term_and_family(opened):
    models = opened[0].get("/models").json()["items"]
    if models[0]["gamserve_version"] == __version__:
        kinds = {each.model_fields["type"].default for each in get_args(get_args(Term)[0])}
        assert {term["type"] for model in models for term in model["terms"]} == kinds
        assert {model["spec"]["family"] for model in models} == set(get_args(FamilyName))
