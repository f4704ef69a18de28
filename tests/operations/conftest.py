import re
import subprocess
import sys

import pytest

from soak.tables import FORMULA, csv
from tests.operations.replies import bearer
from tests.server import Server, eventually

# The system takes this for 127.0.0.1, while the service takes it for an open address.
OPEN_ADDRESS = "127.1"


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    """A service that the tests may harm, if they then put it right."""
    with Server(tmp_path_factory.mktemp("operations"), fit_workers=1) as server:
        yield server


@pytest.fixture(scope="package")
def pair(tmp_path_factory):
    options = ("--host", OPEN_ADDRESS, "--workers", "2")
    with Server(tmp_path_factory.mktemp("keys"), *options, fit_workers=1, access_log=1) as server:
        yield server


@pytest.fixture(scope="module")
def guarded(pair):
    """Two workers behind the key of their first start. A file's last test may kill them."""
    if pair.process.poll() is not None:
        pair.restart()
    (first_key,) = re.findall(r"gamserve_\w+", pair.log.read_text())
    pair.api.headers.update(bearer(first_key))

    def both_started():
        since_start = pair.log.read_text().rpartition("Started parent process")[2]
        return since_start.count("startup complete") == 2

    assert eventually(both_started, 60)
    return pair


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
