"""Callers that write and delete, and a record of all that the service acknowledged to them."""

import hashlib
import random
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from soak.tables import FORMULA, ONE_ROW, csv
from tests.server import eventually


@dataclass
class Ledger:
    """One caller's. What it was deleting when the service died is in neither `kept` nor `gone`."""

    chance: random.Random
    kept: dict[str, dict] = field(default_factory=dict)
    predictions: dict[str, dict] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)
    jobs: set[str] = field(default_factory=set)
    acknowledged: int = 0

    def work(self, api: httpx.Client) -> None:
        """Upload, fit, predict and queue a fit; then delete all but a few things."""
        table = csv(self.chance.choice([200, 2_000, 20_000]), self.chance.getrandbits(32))
        dataset = self._create(api, "/datasets", content=table)
        request = {"dataset": dataset.removeprefix("/datasets/"), "formula": FORMULA}
        model = self._create(api, "/models", json=request)
        self.predictions[model] = _predict(api, model).raise_for_status().json()
        inline = {"data": {"x": [1, 2, 3, 4], "y": [2, 1, 4, 5]}, "formula": "y ~ x"}
        queued = api.post("/models", json=inline, headers={"Prefer": "respond-async"})
        self.jobs.add(queued.raise_for_status().headers["Location"])
        self.acknowledged += 1
        while len(self.kept) > 3 and self.chance.random() < 0.6:
            path = self.chance.choice(sorted(self.kept))
            del self.kept[path]
            api.delete(path).raise_for_status()
            self.gone.add(path)
            self.acknowledged += 1

    def losses(self, api: httpx.Client) -> list[str]:
        lost = [f"{path} is lost" for path, was in self.kept.items() if api.get(path).json() != was]
        lost += [f"{path} is back" for path in self.gone if api.get(path).status_code != 404]
        lost += [
            f"{path} predicts otherwise"
            for path, was in self.predictions.items()
            if path in self.kept and _predict(api, path).json() != was
        ]
        lost += [f"{job} did not succeed" for job in self.jobs if not _succeeds(api, job)]
        self.jobs.clear()
        return lost

    def _create(self, api: httpx.Client, collection: str, **body) -> str:
        record = api.post(collection, **body).raise_for_status().json()
        path = f"{collection}/{record['id']}"
        self.kept[path] = record
        self.acknowledged += 1
        return path


def damage(api: httpx.Client, data_dir: Path) -> list[str]:
    """Whatever is listed must be whole, whether or not it was acknowledged."""
    faults = []
    for dataset in _listed(api, "/datasets"):
        file = data_dir / "datasets" / f"{dataset['id']}.columns"
        if not file.exists() or hashlib.sha256(file.read_bytes()).hexdigest() != dataset["sha256"]:
            faults.append(f"{file} is damaged")
    for model in _listed(api, "/models"):
        row = {each["name"]: 1 for each in model["inputs"]}
        if not api.post(f"/models/{model['id']}/predict", json={"data": [row]}).is_success:
            faults.append(f"model {model['id']} cannot predict")
    return faults


def _listed(api: httpx.Client, collection: str) -> list[dict]:
    page = api.get(collection).json()
    items = page["items"]
    while page["next_cursor"]:
        page = api.get(collection, params={"cursor": page["next_cursor"]}).json()
        items += page["items"]
    return items


def _predict(api: httpx.Client, model: str) -> httpx.Response:
    return api.post(f"{model}/predict", json=ONE_ROW)


def _succeeds(api: httpx.Client, job: str) -> bool:
    eventually(lambda: api.get(job).json().get("state") not in ("queued", "running"), 120)
    return api.get(job).json().get("state") == "succeeded"
