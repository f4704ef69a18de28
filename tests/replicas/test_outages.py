"""PostgreSQL and S3, killed under load or frozen, and then brought back."""

import random
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event

import httpx
import pytest

from soak.ledger import Ledger
from soak.tables import FORMULA, ONE_ROW, csv
from tests.operations.replies import fault
from tests.server import eventually
from tests.service.jobs.following import ASYNC, PATIENCE, ended, running, stalled

UNAVAILABLE = (503, "storage_unavailable")
INLINE = {"data": {"x": [1, 2, 3, 4], "y": [2, 1, 4, 5]}, "formula": "y ~ x"}


def can_fit(replica):
    return replica.api.post("/models", json=INLINE).is_success


@pytest.fixture(scope="module")
def predicts(stack):
    """Whether each replica answers as it did at first, for a model that it has loaded."""
    api = stack.replicas[0].api
    dataset = api.post("/datasets", content=csv(300, seed=0)).json()["id"]
    model = api.post("/models", json={"dataset": dataset, "formula": FORMULA}).json()["id"]

    def answers():
        path = f"/models/{model}/predict"
        return [
            each.api.post(path, json=ONE_ROW).raise_for_status().json() for each in stack.replicas
        ]

    first = answers()
    return lambda: answers() == first


def work_until(stop, replica, ledger):
    refusals = set()
    while not stop.is_set():
        try:
            ledger.work(replica.api)
        except httpx.HTTPStatusError as error:
            refusals.add(fault(error.response))
            stop.wait(0.1)
    return refusals


@pytest.mark.parametrize("name", ["postgres", "seaweed"])
def test_a_server_that_is_killed_under_load_loses_nothing(stack, predicts, request, name):
    server, stop = request.getfixturevalue(name), Event()
    ledgers = [Ledger(random.Random(seed)) for seed in range(4)]
    with ThreadPoolExecutor(len(ledgers)) as pool:
        callers = [
            pool.submit(work_until, stop, *pair)
            for pair in zip(stack.replicas * 2, ledgers, strict=True)
        ]
        try:
            assert eventually(lambda: all(each.acknowledged > 3 for each in ledgers), PATIENCE)
            server.kill()
            try:
                for replica in stack.replicas:
                    assert fault(replica.api.post("/models", json=INLINE)) == UNAVAILABLE
                assert not eventually(lambda: not predicts(), 1.5)
            finally:
                server.start()
        finally:
            stop.set()
    server.wait()
    assert set().union(*(caller.result() for caller in callers)) == {UNAVAILABLE}
    assert eventually(lambda: all(map(can_fit, stack.replicas)), PATIENCE)
    for replica, ledger in zip(stack.replicas[::-1] * 2, ledgers, strict=True):
        assert ledger.losses(replica.api) == []
        assert "Traceback" not in replica.log.read_text()


def test_a_silent_catalog_is_a_503_and_a_job_that_ended_meanwhile_is_kept(
    stack, predicts, postgres
):
    one, two = stack.replicas
    with stalled(one) as first, stalled(two) as second:
        job = one.api.post("/models", json=INLINE, headers=ASYNC).headers["location"]
        running(one.api, job)
        with postgres.frozen(), ThreadPoolExecutor(60) as pool:
            first.resume()
            second.resume()
            calls = [pool.submit(one.api.get, "/models", timeout=30) for _ in range(60)]
            while wait(calls, timeout=0.05).not_done:
                assert predicts()
    assert {fault(call.result()) for call in calls} == {UNAVAILABLE}
    assert eventually(lambda: can_fit(one) and can_fit(two), PATIENCE)
    assert ended(one.api, job)["state"] == "succeeded"
    assert postgres.password not in one.log.read_text()


def test_a_job_waits_out_a_silent_file_store_while_its_caller_gets_a_503(stack, predicts, seaweed):
    api, key = stack.replicas[0].api, {"Idempotency-Key": "during the outage"}
    with seaweed.frozen():
        assert fault(api.post("/models", json=INLINE, headers=key, timeout=40)) == UNAVAILABLE
        assert predicts()
    assert eventually(lambda: api.post("/models", json=INLINE, headers=key).is_success, PATIENCE)
