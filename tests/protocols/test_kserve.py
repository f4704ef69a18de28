"""KServe needs an older pandas than ours, so its client runs in an environment of its own."""

import json
import os
import subprocess
from pathlib import Path

import pytest

PYTHON = os.environ.get("KSERVE_PYTHON")


@pytest.mark.skipif(not PYTHON, reason="KSERVE_PYTHON does not name a Python that has kserve")
def test_kserves_client_gets_what_predict_answers(server, mixed, columns, predict):
    script = Path(__file__).with_name("kserve_calls.py")
    command = [PYTHON, script, server.url, "mixed@1", json.dumps(columns)]
    got = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    expected = predict(mixed, columns, interval="confidence", level=0.8)

    assert got["probes"] == [True, True, True, False]
    for reply in (got["json"], got["binary"]):
        assert (reply["name"], reply["model"], reply["id"]) == ("mixed", mixed, "7")
        assert reply["prediction"] == expected["prediction"]
        assert json.loads(reply["warnings"]) == expected["warnings"]
    for end in ("lower", "upper"):
        assert got["interval"][end] == expected[end]
    assert got["refused"]["status"] == 422
    assert "'x'" in got["refused"]["error"]
