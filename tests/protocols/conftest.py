"""Models that between them read every type of column and give every kind of answer."""

import numpy as np
import pytest
import tritonclient.http as triton

from tests.service.conftest import refusal  # noqa: F401

FORMULA = "y ~ s(x) + group + flag + day + factor(size)"
DAYS = [f"2024-03-{day:02}" for day in range(1, 29)]


@pytest.fixture(scope="session")
def train(api):
    """Fit a formula to seeded rows; gives the model's record."""
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, 300)
    y = np.sin(x) + random.normal(size=300)
    table = {
        "x": x.tolist(),
        "y": y.tolist(),
        "group": random.choice(["a", "b", "é"], 300).tolist(),
        "flag": random.choice([True, False], 300).tolist(),
        "day": random.choice(DAYS, 300).tolist(),
        "size": random.choice([1, 2, 3], 300).tolist(),
        "account": random.choice([str(2**60), str(2**60 + 1)], 300).tolist(),
        "grade": np.array(["low", "mid", "top"])[np.digitize(y, [-0.5, 0.5])].tolist(),
    }
    dataset = api.post("/datasets", json=table).raise_for_status().json()["id"]

    def train(formula, **fields):
        reply = api.post("/models", json={"dataset": dataset, "formula": formula, **fields})
        assert reply.status_code == 201, reply.text
        return reply.json()

    return train


@pytest.fixture(scope="session")
def mixed(train):
    """The id of the first version of the name `mixed`, which has a second."""
    first = train(FORMULA, name="mixed")["id"]
    train("y ~ x", name="mixed")
    return first


@pytest.fixture(scope="session")
def line(train):
    return train("y ~ x")["id"]


@pytest.fixture(scope="session")
def grades(train):
    return train("grade ~ x + group")["id"]


@pytest.fixture
def columns():
    return {
        "x": [1.5, 4.0, 12.0],
        "group": ["é", "a", "b"],
        "flag": [True, False, True],
        "day": ["2024-03-02", "2024-03-10T12:00:00", "2024-03-20"],
        "size": [3, 1, 2],
    }


@pytest.fixture(scope="session")
def predict(api):
    """What `/predict` answers, which the other protocols must too."""

    def predict(model, data, **options):
        reply = api.post(f"/models/{model}/predict", json={"data": data, **options})
        assert reply.status_code == 200, reply.text
        return reply.json()

    return predict


@pytest.fixture(scope="session")
def client(server):
    with triton.InferenceServerClient(server.url.removeprefix("http://")) as client:
        yield client
