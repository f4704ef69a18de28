from xml.etree import ElementTree

import numpy as np
import pytest

ROWS = 2_000
ODD_NAME = "$x$ <b>&价格"
ODD_LEVELS = ["_$\\bad$", "</svg><script>alert(1)</script>", "日本\x01"]


@pytest.fixture(scope="session")
def odd():
    """A column's name and levels that look like markup or mathematics, or have no glyphs."""
    return ODD_NAME, ODD_LEVELS


@pytest.fixture(scope="session")
def dataset(api):
    random = np.random.default_rng(0)
    x, z, w = random.uniform(1, 5, (3, ROWS))
    signal = np.sin(2 * x) + z / 4
    table = {
        "x": x,
        "z": z,
        "w": w,
        "y": signal + random.normal(0, 0.5, ROWS),
        "count": random.poisson(np.exp(signal)),
        "n": np.full(ROWS, 40),
        "kind": np.array(["low", "mid", "top"])[
            np.digitize(signal + random.normal(size=ROWS), [0, 1])
        ],
        "g": random.choice(["red", "green", "blue"], ROWS),
        "team": np.char.add("team ", (np.arange(ROWS) % 12).astype(str)),
        "shop": np.char.add("shop ", (np.arange(ROWS) % 500).astype(str)),
        "day": (np.datetime64("2019-01-01") + (x * 400).astype(int)).astype(str),
        ODD_NAME: random.choice(ODD_LEVELS, ROWS),
    }
    body = {name: values.tolist() for name, values in table.items()}
    return api.post("/datasets?format=json", json=body).raise_for_status().json()["id"]


@pytest.fixture(scope="session")
def fitted(api, dataset):
    """Fit the simulated table; gives the model's id."""

    def fitted(formula=None, **options):
        reply = api.post("/models", json={"dataset": dataset, "formula": formula, **options})
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    return fitted


class Picture:
    def __init__(self, reply):
        assert reply.status_code == 200, reply.text
        assert reply.headers["content-type"] == "image/svg+xml"
        self.root = ElementTree.fromstring(reply.content)
        self.texts = [each.text for each in self.root.findall(".//{*}text")]
        self.text = " ".join(self.texts)

    def has(self, marks):
        return self.root.find(f".//*[@id='{marks}']") is not None

    @property
    def dots(self):
        return len(self.root.findall(".//*[@id='points']//{*}use"))


@pytest.fixture(scope="session")
def plot(api):
    def plot(model, call="partial-effect", **query):
        return Picture(api.get(f"/models/{model}/{call}", params={"format": "svg", **query}))

    return plot
