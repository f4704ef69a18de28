"""Fitted models: a joblib file of plain data each, and a catalog row with its hash."""

from dataclasses import dataclass
from typing import Any

from schemas.errors import ServiceError
from storage import model_file
from storage.catalog import Entries
from storage.files import Folder, sha256


@dataclass(frozen=True, slots=True)
class Models:
    entries: Entries
    files: Folder

    def add(self, id: str, plain: dict[str, Any], document: bytes, dataset: str) -> None:
        """Keep a model's numbers (`plain`) and its JSON reply (`document`), durably."""
        digest = self.files.write(id, [model_file.encode(plain)])
        self.entries.add({"id": id, "dataset": dataset, "sha256": digest, "document": document})

    def document(self, id: str) -> bytes:
        document: bytes = self.entries.get(id, "document")
        return document

    def dataset(self, id: str) -> str:
        """Give the id of the dataset that a model was fitted on."""
        dataset: str = self.entries.get(id, "dataset")
        return dataset

    def load(self, id: str) -> dict[str, Any]:
        """Give back the `plain` that was added."""
        digest = self.entries.get(id, "sha256")
        try:
            content = self.files.path(id).read_bytes()
        except FileNotFoundError:
            content = b""
        # Loading can run code, so the very bytes that were checked are the ones loaded.
        if sha256([content]) != digest:
            self.entries.get(id, "id")  # A model that was deleted meanwhile is not a damaged one.
            raise ServiceError(
                "model_damaged",
                f"The file of model {id!r} is missing or has been altered. "
                "Restore it from a backup, or fit the model again.",
            )
        try:
            return model_file.decode(content)
        except model_file.TooNewError:
            raise ServiceError(
                "model_too_new", f"A newer gamserve saved model {id!r}. Upgrade to use it."
            ) from None

    def page(self, limit: int, cursor: str | None) -> tuple[list[bytes], str | None]:
        """Give up to `limit` documents, newest first, and the cursor of the rest."""
        return self.entries.page(limit, cursor)

    def exists(self, id: str) -> bool:
        return self.entries.find(id, "id") is not None

    def delete(self, id: str) -> None:
        self.entries.delete(id)
        self.files.delete(id)
