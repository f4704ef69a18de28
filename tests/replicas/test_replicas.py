"""Two replicas, which started together on an empty PostgreSQL and S3."""

from soak.tables import FORMULA, ONE_ROW, csv
from tests.server import eventually
from tests.service.jobs.following import ASYNC, ended, running, stalled


def test_either_serves_what_the_other_made_and_neither_keeps_it(stack):
    one, two = (replica.api for replica in stack.replicas)
    dataset = one.post("/datasets", content=csv(500, seed=0)).json()["id"]
    request = {"dataset": dataset, "formula": FORMULA, "name": "shared"}
    model = two.post("/models", json=request).raise_for_status().json()
    replies = [api.post("/models/shared/predict", json=ONE_ROW).json() for api in (one, two)]
    assert replies[0] == replies[1]
    assert replies[0]["model"] == model["id"]
    one.delete("/aliases/shared/default").raise_for_status()
    assert eventually(lambda: two.post("/models/shared/predict", json=ONE_ROW).status_code == 404)
    for replica in stack.replicas:
        assert [path.name for path in replica.data_dir.iterdir()] == ["scratch"]


def test_an_upload_is_taken_over_when_its_replica_dies(stack):
    doomed, heir = stack.replicas
    before = len(heir.api.get("/datasets").json()["items"])
    with stalled(doomed):
        with heir.frozen():
            accepted = doomed.api.post("/datasets", content=csv(321, seed=1), headers=ASYNC)
            running(doomed.api, job := accepted.headers["location"])
        doomed.kill()
    doomed.start()
    with doomed.frozen():
        assert ended(heir.api, job)["result"]["rows"] == 321
    doomed.wait()
    assert len(heir.api.get("/datasets").json()["items"]) == before + 1
