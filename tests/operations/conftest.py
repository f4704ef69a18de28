import subprocess
import sys

import pytest

from soak.tables import FORMULA, csv
from tests.server import Server


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    """A service that the tests may harm, if they then put it right."""
    with Server(tmp_path_factory.mktemp("operations"), fit_workers=1) as server:
        yield server


@pytest.fixture(scope="session")
def fit():
    """Upload a table and fit it; gives the model's record."""

    def fit(api, rows=300):
        dataset = api.post("/datasets", content=csv(rows, seed=0)).raise_for_status().json()
        request = {"dataset": dataset["id"], "formula": FORMULA}
        return api.post("/models", json=request).raise_for_status().json()

    return fit


@pytest.fixture(scope="session")
def gamserve():
    """Run the command on a data folder."""

    def gamserve(data_dir, *arguments):
        command = [sys.executable, "-m", "service", *arguments, "--data-dir", data_dir]
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    return gamserve
