"""Jobs across the end of one service and the start of the next."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from storage.store import Store
from tests.server import Server, all_end, eventually
from tests.service.jobs.following import (
    ASYNC,
    ENDLESS,
    MEDIUM,
    QUICK,
    ended,
    models_of,
    running,
    start,
    upload,
)


def test_jobs_survive_kill_9_and_run_once_among_several_workers(tmp_path, wages):
    key, settings = {"Idempotency-Key": "first"}, {"fit_workers": 1, "fit_niceness": 0}
    with Server(tmp_path, job_lease_seconds=1, **settings) as server:
        dataset = upload(server.api)
        jobs = [start(server.api, dataset, MEDIUM, **key)]
        jobs += [start(server.api, dataset, QUICK) for _ in range(6)]
        file = server.api.post("/datasets", content=wages, headers=ASYNC).headers["location"]
        running(server.api, jobs[0])
        server.process.kill()
    with Server(tmp_path, "--workers", "2", **settings) as server:
        assert start(server.api, dataset, MEDIUM, **key) == jobs[0]
        made = [ended(server.api, job)["result"]["id"] for job in jobs]
        assert sorted(made) == sorted(model["id"] for model in models_of(server.api, dataset))
        assert ended(server.api, file)["result"]["rows"] == wages.count(b"\n") - 1
    assert "Traceback" not in server.log.read_text()


def test_sigterm_drains_and_what_is_left_meets_the_next_services_limits(tmp_path, refusal):
    with Server(tmp_path, drain_seconds=3, fit_niceness=0) as server:
        dataset = upload(server.api)
        endless = start(server.api, dataset, ENDLESS)
        running(server.api, endless)
        processes = [server.process, *server.descendants()]
        with ThreadPoolExecutor() as caller:
            body = {"dataset": dataset, "formula": MEDIUM}
            waiting = caller.submit(server.api.post, "/models", json=body)
            last = start(server.api, dataset, "y ~ s(x) + s(z)")
            eventually(waiting.done, 0.3)
            for process in processes:
                process.send_signal(signal.SIGTERM)
        assert waiting.result().status_code == 201
        server.process.wait(30)
    with closing(Store(server.data_dir)) as store:
        states = [store.jobs.get(job.removeprefix("/jobs/")).state for job in (endless, last)]
        assert states == ["queued", "succeeded"]

    with Server(tmp_path, fit_workers=1, max_job_seconds=0.5, keep_jobs_seconds=1) as server:
        assert ended(server.api, endless)["error"]["code"] == "time_limit_exceeded"
        reply = server.api.post("/models", json={"dataset": dataset, "formula": ENDLESS})
        assert "GAMSERVE_MAX_JOB_SECONDS" in refusal(reply, 422, "time_limit_exceeded")
        assert eventually(lambda: server.api.get(endless).status_code == 404)
        children = server.descendants()
    assert all_end(children)
    assert "Traceback" not in server.log.read_text()
