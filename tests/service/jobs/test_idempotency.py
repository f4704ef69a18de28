from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import httpx
import pytest

from tests.service.jobs.following import ASYNC, QUICK, ended, models_of, stalled, start


@pytest.fixture
def key():
    return {"Idempotency-Key": str(uuid4())}


def test_repeats_get_the_first_answer_even_at_once_or_without_the_dataset(small, dataset, key):
    def fit(_=None):
        return small.api.post("/models", json={"dataset": dataset, "formula": QUICK}, headers=key)

    with ThreadPoolExecutor(8) as callers:
        replies = list(callers.map(fit, range(8)))
    small.api.delete(f"/datasets/{dataset}")
    (model,) = models_of(small.api, dataset)
    assert [(reply.status_code, reply.json()) for reply in [*replies, fit()]] == [(201, model)] * 9
    assert ended(small.api, start(small.api, dataset, QUICK, **key))["result"] == model


def test_a_key_belongs_to_one_file_with_one_set_of_options(api, wages, key, refusal):
    def upload(content, path="/datasets"):
        return api.post(path, files={"file": ("wages.csv", content)}, headers=key)

    first = upload(wages)
    assert (first.status_code, upload(wages).json()) == (201, first.json())
    for other in (
        upload(wages + b"\n"),
        upload(wages, "/datasets?types=year:category"),
        api.post(f"/datasets/{first.json()['id']}/split", headers=key | ASYNC),
    ):
        refusal(other, 422, "idempotency_key_reused")


def test_a_call_with_a_key_outlasts_its_caller(small, dataset, key):
    request = {"json": {"dataset": dataset, "formula": QUICK}, "headers": key}
    with stalled(small), pytest.raises(httpx.ReadTimeout):
        small.api.post("/models", **request, timeout=0.5)
    job = small.api.get("/jobs").json()["items"][0]
    model = ended(small.api, f"/jobs/{job['id']}")["result"]
    assert [small.api.post("/models", **request).json()] == [model] == models_of(small.api, dataset)


def test_a_refusal_leaves_the_key_free_and_a_cancellation_does_not(small, dataset, key, refusal):
    def fit(formula):
        return small.api.post("/models", json={"dataset": dataset, "formula": formula}, headers=key)

    refusal(fit("y ~ nothing"), 422, "unknown_column")
    with stalled(small):
        small.api.delete(start(small.api, dataset, QUICK, **key))
    refusal(fit(QUICK), 409, "job_cancelled")


@pytest.mark.parametrize("text", ["", "k" * 256])
def test_a_key_has_a_sane_length(api, model, refusal, text):
    reply = api.post("/models", json=model["request"], headers={"Idempotency-Key": text})
    assert "Idempotency-Key" in refusal(reply, 422, "invalid_request")
