"""Everything that the service keeps, under one folder."""

from pathlib import Path

from storage.catalog import DATASETS, MODELS, Entries, new_id, open_catalog
from storage.datasets import Datasets
from storage.files import Folder, make_folder
from storage.keys import Keys
from storage.models import Models
from storage.scratch import Scratch
from storage.shelf import Shelf

__all__ = ["Store", "new_id"]

CATALOG_FILE = "catalog.sqlite"


class Store:
    """The datasets and models in `data_dir`. Any number of threads and processes may share it."""

    def __init__(self, data_dir: Path) -> None:
        self.root = root = data_dir.absolute()
        self.scratch = Scratch(make_folder(root / "scratch"))
        self._engine = open_catalog(root / CATALOG_FILE)
        datasets = Shelf(
            Entries(self._engine, DATASETS), Folder(make_folder(root / "datasets"), ".columns")
        )
        models = Shelf(
            Entries(self._engine, MODELS), Folder(make_folder(root / "models"), ".joblib")
        )
        self.shelves = (datasets, models)
        self.datasets = Datasets(datasets)
        self.models = Models(models)
        self.keys = Keys(self._engine)

    def sweep(self) -> None:
        """Remove what dead processes left half done."""
        self.scratch.sweep()
        for shelf in self.shelves:
            shelf.sweep()

    def close(self) -> None:
        self._engine.dispose()
