"""Calls that store something: made once however often they are sent, and cancelled by Ctrl-C."""

import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from gamserve_client.connection import CONNECT_SECONDS, Connection, Reply
from gamserve_client.errors import GamserveError, NoAnswerError, ServiceError
from gamserve_client.progress import job_bar

PATIENCE = 1.0
POLL_SECONDS = 0.1


def create(
    connection: Connection, path: str, fields: Mapping[str, Any], *, as_job: bool = False
) -> Reply:
    """Wait for the answer, so that a short call is never polled for. Follow a long one's job.

    The key makes the call a job that outlives its request, and that a repeat finds. `as_job` is for
    a call that means something else if it is waited for.
    """
    post = partial(connection.send, "POST", path, fields=fields, repeatable=True)
    once = {"Idempotency-Key": str(uuid.uuid4())}
    find_job = partial(post, headers=once | {"Prefer": "respond-async"})
    try:
        try:
            if not as_job:
                result: Reply = post(headers=once, timeout=PATIENCE).json()
                return result
        except NoAnswerError as error:
            if error.code != "timeout":
                raise
        return _follow(connection, find_job().json())
    except KeyboardInterrupt:
        with suppress(GamserveError):
            job = find_job(timeout=CONNECT_SECONDS).json()
            connection.send(
                "DELETE", f"/jobs/{job['id']}", repeatable=True, timeout=CONNECT_SECONDS
            )
        raise


def _follow(connection: Connection, job: Reply) -> Reply:
    with job_bar(connection.progress) as bar:
        while job["finished"] is None:
            bar.set_description_str(f"{job['kind']} {job['state']}".capitalize(), refresh=False)
            bar.update(job["progress"] - bar.n)
            time.sleep(POLL_SECONDS)
            try:
                job = connection.get(f"/jobs/{job['id']}")
            except NoAnswerError as error:
                detail = f"{error.detail} The work may go on, as /jobs/{job['id']}."
                raise NoAnswerError(error.code, detail) from error
    if (problem := job["error"]) is not None:
        raise ServiceError(problem["code"], problem["detail"], problem["status"])
    if job["state"] == "cancelled":
        raise ServiceError("job_cancelled", f"Job {job['id']!r} was cancelled.", 409)
    result: Reply = job["result"]
    return result
