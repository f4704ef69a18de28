"""Taking jobs from the catalog, as every serving process does, and seeing them to their end.

This stays out of the requests' threads, where a lease could lapse while its renewal waited.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from typing import NoReturn

from schemas.errors import ServiceError, UnavailableError
from service.jobs.call import FileCall
from service.jobs.kinds import KINDS
from service.jobs.race import unless
from service.problems import refusal
from service.settings import Settings
from service.worker_process import LostError, Product
from service.workers import ATTEMPTS, Pool, Worker
from service.workshop import Workshop
from storage.leases import Lease
from storage.outages import REST_SECONDS, OutageError
from storage.store import Store

POLL_SECONDS = 0.2
"""How often the catalog is asked what other processes have done."""

OUTAGE_SECONDS = 2 * REST_SECONDS
"""By when every process has noticed that an outage is over."""

_LOG = logging.getLogger("uvicorn.error")


class _LeaseEndedError(Exception):
    """The job was cancelled, or another process has taken it over."""


class Runner:
    def __init__(self, store: Store, pool: Pool, settings: Settings) -> None:
        self._store = store
        self._leases = store.leases
        self._pool = pool
        self._settings = settings
        self._was_down = False
        self._news = asyncio.Event()
        self._attempts: set[asyncio.Task[None]] = set()
        self._dispatching = asyncio.create_task(self._dispatch())

    def announce(self) -> None:
        """Spare this process's pollers their wait: a job has been queued, or has ended."""
        self._news.set()
        self._news = asyncio.Event()

    def next_news(self) -> asyncio.Event:
        """Take this before reading the catalog, so that no change falls between read and wait."""
        return self._news

    async def drain(self) -> None:
        """Take no more jobs, let those that are running finish, and hand back any that do not."""
        self._dispatching.cancel()
        await asyncio.wait([self._dispatching])
        if self._attempts:
            _, late = await asyncio.wait(self._attempts, timeout=self._settings.drain_seconds)
            for attempt in late:
                attempt.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    async def _dispatch(self) -> None:
        while True:
            news = self.next_news()
            if await self._any_free():
                # A job is leased only once a worker is free for it, so others may take it.
                worker, leased = await self._pool.acquire(), asyncio.Event()
                attempt = asyncio.create_task(self._attempt(worker, leased))
                self._attempts.add(attempt)
                attempt.add_done_callback(self._attempts.discard)
                await leased.wait()
            await poll(news)

    async def _any_free(self) -> bool:
        try:
            is_any = await asyncio.to_thread(self._leases.any_free)
        except UnavailableError:
            self._was_down = True
            return False
        if self._was_down:
            # Nobody could renew a lease meanwhile, so their holders get the time to.
            self._was_down = False
            await asyncio.sleep(OUTAGE_SECONDS)
        return is_any

    async def _attempt(self, worker: Worker, leased: asyncio.Event) -> None:
        try:
            lease = await asyncio.to_thread(self._leases.take, self._settings.job_lease_seconds)
            leased.set()
            if lease is not None:
                self.announce()
                await self._see_through(lease, worker)
                self.announce()
        except UnavailableError as error:
            _LOG.warning("A job could not be taken or settled, and will be tried again: %s", error)
        finally:
            leased.set()
            self._pool.release(worker)

    async def _see_through(self, lease: Lease, worker: Worker) -> None:
        try:
            if lease.losses >= ATTEMPTS:
                raise LostError("worker_died", "The service died twice during this job. Try again.")
            product = await unless(self._hold(lease, worker), worker.run(partial(_resume, lease)))
        except _LeaseEndedError:
            pass
        except asyncio.CancelledError:
            await asyncio.to_thread(self._leases.give_back, lease, lease.losses)
            raise
        except Exception as error:
            await _despite_outages(partial(self._fail, lease, error))
        else:
            await self._succeed(lease, product)

    async def _hold(self, lease: Lease, worker: Worker) -> NoReturn:
        """Keep the lease, and raise once it is gone. Reading is cheap, and writing is not."""
        seconds, renewed = self._settings.job_lease_seconds, time.monotonic()
        while True:
            await asyncio.sleep(POLL_SECONDS)
            with suppress(UnavailableError):
                if not await asyncio.to_thread(self._leases.is_held, lease):
                    raise _LeaseEndedError
                if time.monotonic() - renewed > min(0.5, seconds / 4):
                    await asyncio.to_thread(self._leases.renew, lease, seconds, worker.progress)
                    renewed = time.monotonic()

    async def _succeed(self, lease: Lease, product: Product) -> None:
        succeed = partial(self._leases.succeed, lease, product.reply, product.additions)
        try:
            await _despite_outages(succeed)
        except Exception:  # Not a cancellation, whose thread may be about to commit.
            await asyncio.to_thread(self._store.abandon, product.additions)
            raise
        await asyncio.to_thread(self._store.abandon, product.additions)

    def _fail(self, lease: Lease, error: Exception) -> None:
        if isinstance(error, OutageError):
            self._leases.postpone(lease, OUTAGE_SECONDS, bytes(refusal(error).body))
            return
        if isinstance(error, LostError) and lease.losses + 1 < ATTEMPTS:
            self._leases.give_back(lease, lease.losses + 1)
            return
        if not isinstance(error, ServiceError):
            _LOG.error("Job %s failed", lease.job, exc_info=error)
            error = ServiceError("internal_error", "The service failed. Its log has the cause.")
        self._leases.fail(lease, bytes(refusal(error).body))


async def _despite_outages(settle: Callable[[], None]) -> None:
    """Settling a job ends its lease, so doing it again after a lost answer changes nothing."""
    while True:
        with suppress(OutageError):
            return await asyncio.to_thread(settle)
        await asyncio.sleep(POLL_SECONDS)


async def poll(news: asyncio.Event) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(news.wait(), POLL_SECONDS)


def _resume(lease: Lease, workshop: Workshop) -> bytes:
    kind, limit_mb = KINDS[lease.kind], workshop.settings.max_decompressed_mb
    uploads = workshop.store.jobs.uploads.files
    with uploads.on_disk(lease.job) if issubclass(kind, FileCall) else nullcontext() as upload:
        return kind.restore(lease.call, upload, limit_mb).run(workshop)
