import pytest

from stack.whole import whole_stack
from tests.server import free_port


@pytest.fixture(scope="package")
def stack(tmp_path_factory, postgres, seaweed):
    """A test that harms any of it puts it right."""
    folder, ports = tmp_path_factory.mktemp("stack"), [free_port(), free_port()]
    settings = {"fit_workers": 1, "job_lease_seconds": 3}
    with whole_stack(folder, postgres, seaweed, ports, **settings) as running:
        yield running
