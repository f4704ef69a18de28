import pytest

from tests.server import Server
from tests.service.jobs.following import upload


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """A service with one fit worker and two places in its queue."""
    settings = {"fit_workers": 1, "fit_threads": 1, "max_queued": 2, "fit_niceness": 1}
    with Server(tmp_path_factory.mktemp("small"), **settings) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def dataset(small):
    return upload(small.api)
