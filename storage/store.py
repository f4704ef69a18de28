"""Everything that the service keeps, under one folder."""

from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sa

from schemas.errors import UnavailableError
from storage.catalog import (
    DATASETS,
    JOB_UPLOADS,
    JOBS,
    MODELS,
    Entries,
    new_id,
    open_catalog,
    transaction,
)
from storage.datasets import Datasets
from storage.files import Folder, make_folder
from storage.jobs import Jobs
from storage.keys import Keys
from storage.leases import Leases
from storage.models import Models
from storage.releases import Releases
from storage.scratch import Scratch
from storage.shelf import Addition, Shelf, insert

__all__ = ["Store", "new_id"]

CATALOG_FILE = "catalog.sqlite"


class Store:
    """The datasets and models in `data_dir`. Any number of threads and processes may share it."""

    def __init__(
        self, data_dir: Path, withheld: list[Addition] | None = None, memory: int = 2**30
    ) -> None:
        """With `withheld`, new files are written, but their rows are left there for `commit`.

        `memory` is the bytes that one call may use.
        """
        self.root = root = data_dir.absolute()
        self.scratch = Scratch(make_folder(root / "scratch"))
        self._engine = open_catalog(root / CATALOG_FILE)

        def shelf(table: sa.Table, suffix: str) -> Shelf:
            folder = Folder(make_folder(root / table.name), suffix)
            return Shelf(Entries(self._engine, table), folder, withheld)

        datasets, models = shelf(DATASETS, ".columns"), shelf(MODELS, ".joblib")
        uploads = shelf(JOB_UPLOADS, ".upload")
        self.shelves = (datasets, models, uploads)
        self.datasets = Datasets(datasets, memory // 4)
        self.models = Models(models)
        self.releases = Releases(self._engine)
        self.keys = Keys(self._engine)
        self.jobs = Jobs(Entries(self._engine, JOBS), uploads)
        self.leases = Leases(self._engine, self.jobs)

    def commit(self, additions: Sequence[Addition]) -> bytes:
        """Add rows that were withheld, all of them or none, and give the last one's document."""
        try:
            with transaction(self._engine) as connection:
                return insert(connection, additions)
        except UnavailableError:
            self.abandon(additions)
            raise

    def abandon(self, additions: Sequence[Addition]) -> None:
        """Remove the files of those rows that were not committed."""
        shelves = {shelf.entries.table.name: shelf for shelf in self.shelves}
        for addition in additions:
            shelves[addition.table].abandon(str(addition.row["id"]))

    def sweep(self) -> None:
        """Remove what dead processes left half done."""
        self.scratch.sweep()
        for shelf in self.shelves:
            shelf.sweep()

    def close(self) -> None:
        self._engine.dispose()
