"""Restarts, crashes and several workers, with real processes."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

from tests.server import Server, eventually
from tests.service.jobs.following import ENDLESS, fit_worker, upload

AFRESH = {"Connection": "close"}


@pytest.fixture
def temporary():
    """pytest's own folders have names too long for a socket."""
    with TemporaryDirectory() as folder:
        yield {"TMPDIR": folder}


def left_in(temporary):
    return list(Path(temporary["TMPDIR"]).iterdir())


def descendants(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_model_survives_kill_9_and_a_restart(tmp_path, temporary, fit, row):
    body = {"data": [row], "interval": "prediction"}
    with Server(tmp_path, fit_workers=1) as server:
        first = fit(server.api)
        answer = server.api.post(f"/models/{first['id']}/predict", json=body).json()
        children = descendants(server)
        last = fit(server.api)
        server.process.kill()
        assert eventually(lambda: all(map(has_ended, children)))
    with Server(tmp_path, environment=temporary, fit_workers=1) as server:
        assert server.api.get("/models").json()["items"] == [last, first]
        again = server.api.post(f"/models/{last['id']}/predict", json=body).json()
        assert again == {**answer, "model": last["id"]}
        children = descendants(server)
    assert eventually(lambda: all(map(has_ended, children)))
    assert "Traceback" not in server.log.read_text()
    assert not left_in(temporary)


def test_a_fit_whose_workers_keep_dying_fails_alone(tmp_path, fit, row, refusal):
    with Server(tmp_path, fit_workers=1) as server, ThreadPoolExecutor() as caller:
        model = fit(server.api)
        slow = {"dataset": upload(server.api), "formula": ENDLESS}
        stuck = caller.submit(server.api.post, "/models", json=slow)
        time.sleep(1)
        assert server.api.post(f"/models/{model['id']}/predict", json={"data": [row]}).is_success
        while not stuck.done():
            with suppress(psutil.NoSuchProcess):
                fit_worker(server).kill()
        assert "Try again" in refusal(stuck.result(), 503, "worker_died")
        assert fit(server.api)["converged"]

        idle = fit_worker(server)
        idle.kill()
        assert eventually(lambda: not idle.is_running())
        assert fit(server.api)["converged"]


def test_several_workers_share_models_and_deletions_and_die_together(tmp_path, temporary, fit, row):
    with Server(tmp_path, "--workers", "2", environment=temporary, fit_workers=1) as server:
        path = f"/models/{fit(server.api)['id']}"

        def predict(_):
            return server.api.post(f"{path}/predict", json={"data": [row]}, headers=AFRESH)

        def statuses():
            with ThreadPoolExecutor(8) as callers:
                return {reply.status_code for reply in callers.map(predict, range(40))}

        assert eventually(lambda: server.log.read_text().count("startup complete") == 2, 60)
        assert statuses() == {200}
        server.api.delete(path)
        time.sleep(1)
        assert statuses() == {404}
        assert len(left_in(temporary)) == 1  # Only the parent is sure to clean up.

        children = descendants(server)
        server.process.kill()
        assert eventually(lambda: all(map(has_ended, children)))


def test_a_bad_setting_is_named_without_a_traceback():
    command = [sys.executable, "-m", "service", "serve", "--workers", "0"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert result.stderr == "GAMSERVE_WORKERS: Input should be greater than 0\n"
