"""Everything that the service keeps, under one folder."""

from pathlib import Path

from storage.catalog import DATASETS, MODELS, Entries, new_id, open_catalog
from storage.datasets import Datasets
from storage.files import Folder, make_folder
from storage.models import Models

__all__ = ["Store", "new_id"]


class Store:
    """The datasets and models in `data_dir`. Any number of threads and processes may share it."""

    def __init__(self, data_dir: Path) -> None:
        root = data_dir.absolute()
        self.scratch = make_folder(root / "scratch")
        """A folder on the same disk, for uploads in flight."""
        self._engine = open_catalog(root / "catalog.sqlite")
        self.datasets = Datasets(
            Entries(self._engine, DATASETS), Folder(make_folder(root / "datasets"), ".columns")
        )
        self.models = Models(
            Entries(self._engine, MODELS), Folder(make_folder(root / "models"), ".joblib")
        )

    def close(self) -> None:
        self._engine.dispose()
