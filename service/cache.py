"""The models that a serving process keeps loaded."""

import asyncio
import time
from dataclasses import dataclass

from cachetools import LRUCache
from starlette.concurrency import run_in_threadpool

from fitting import Model
from schemas.errors import ServiceError, UnavailableError
from storage.store import Store

TRUSTED_SECONDS = 0.5
"""How long a model answers before the catalog is asked whether another process deleted it."""

PATIENCE_SECONDS = 0.4
"""How long a loaded model's answers wait for a catalog that is locked or slow."""

OVERHEAD = 32 * 1024
"""An allowance for the Python objects around a model's arrays."""


def footprint(model: Model) -> int:
    return model.nbytes + OVERHEAD


@dataclass(frozen=True, slots=True)
class _Entry:
    model: Model
    trusted_until: float


@dataclass(frozen=True, slots=True)
class _Refresh:
    task: asyncio.Task[Model]
    patient_until: float


class ModelCache:
    """The most recently used models that fit in `capacity` bytes. For the event loop alone."""

    def __init__(self, store: Store, capacity: int, warming: asyncio.Task[None]) -> None:
        self._store = store
        self._warming = warming
        self._refreshing: dict[str, _Refresh] = {}
        # A model that is larger than the whole cache takes all of it.
        self._entries: LRUCache[str, _Entry] = LRUCache(
            capacity, lambda entry: min(footprint(entry.model), capacity)
        )

    async def get(self, model_id: str) -> Model:
        entry = self._entries.get(model_id)
        if entry is not None and time.monotonic() < entry.trusted_until:
            return entry.model
        if model_id not in self._refreshing:
            task = asyncio.create_task(self._refresh(model_id, entry))
            self._refreshing[model_id] = _Refresh(task, time.monotonic() + PATIENCE_SECONDS)
        refresh = self._refreshing[model_id]
        if entry is not None:
            await asyncio.wait([refresh.task], timeout=refresh.patient_until - time.monotonic())
            if not refresh.task.done():
                return entry.model
        return await asyncio.shield(refresh.task)

    async def forget(self, model_id: str) -> None:
        """Drop a deleted model, even if a load that began before its deletion is under way."""
        if model_id in self._refreshing:
            await asyncio.wait([self._refreshing[model_id].task])
        self._entries.pop(model_id, None)

    async def _refresh(self, model_id: str, stale: _Entry | None) -> Model:
        try:
            # Until then, a prediction would compile its kernels on the event loop.
            await self._warming
            trusted_until = time.monotonic() + TRUSTED_SECONDS
            model = await run_in_threadpool(self._fetch, model_id, stale)
            self._entries[model_id] = _Entry(model, trusted_until)
            return model
        except ServiceError:
            self._entries.pop(model_id, None)
            raise
        finally:
            del self._refreshing[model_id]

    def _fetch(self, model_id: str, stale: _Entry | None) -> Model:
        if stale is not None and self._may_exist(model_id):
            return stale.model
        return Model.from_plain(self._store.models.load(model_id))

    def _may_exist(self, model_id: str) -> bool:
        """A loaded model goes on answering while the catalog is down."""
        try:
            return self._store.models.exists(model_id)
        except UnavailableError:
            return True
