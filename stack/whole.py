"""Two replicas and a Dask cluster, around a catalog and a file store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from stack.dask import Scheduler, Worker
from stack.postgres import Postgres
from stack.program import together
from stack.seaweed import Seaweed
from stack.service import Server


@dataclass(frozen=True, slots=True)
class Stack:
    scheduler: Scheduler
    workers: list[Worker]
    replicas: list[Server]


@contextmanager
def whole_stack(
    folder: Path, catalog: Postgres, files: Seaweed, ports: Sequence[int], **settings: object
) -> Iterator[Stack]:
    """A replica on each port. They start together, on an empty store."""
    scheduler = Scheduler(folder)
    workers = [Worker(folder / f"worker-{each}", scheduler, files.environment) for each in (1, 2)]
    settings |= {
        "catalog_url": catalog.new_url(),
        "files_url": files.new_url(),
        "dask_scheduler": scheduler.address,
    }
    replicas = [
        Server(folder / f"replica-{port}", environment=files.environment, port=port, **settings)
        for port in ports
    ]
    with together(scheduler, *workers, *replicas):
        yield Stack(scheduler, workers, replicas)
