"""Warm processes for long calls, so that serving never waits for one or dies with one.

A long call is one function, `task(workshop, *arguments)`, run by `await pool.run(task, ...)`. It
reads and writes the store by itself, so only the request and the reply cross between processes.
"""

import asyncio
import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar, TypeVarTuple

import joblib
from starlette.concurrency import run_in_threadpool

import fitting
from schemas.errors import ServiceError, UnavailableError
from schemas.formula.syntax import parse
from service.settings import MB, Settings
from service.workshop import Workshop
from storage.store import Store

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

# polars and BLAS have threads, which a fork would leave locked.
_SPAWN = multiprocessing.get_context("spawn")

# Left alone, glibc hands a fit's working arrays back to the system as each is freed, and a quarter
# of the fit's time goes on faulting their successors in. It reads these as a process starts.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": 32 * MB, "MALLOC_TRIM_THRESHOLD_": 128 * MB}


class Pool:
    """Workers that each run one task at a time, so that a death costs at most one request."""

    def __init__(self, settings: Settings) -> None:
        for name, size in _ALLOCATOR.items():
            os.environ.setdefault(name, str(size))
        self._workers = [_Worker(settings) for _ in range(settings.fit_workers)]
        # The worker that was used last has the warmest memory.
        self._idle: asyncio.LifoQueue[_Worker] = asyncio.LifoQueue()

    async def warm_up(self) -> None:
        """Put the workers to work one by one: the first compiles, and the others load."""
        waiting = list(self._workers)
        try:
            while waiting:
                await run_in_threadpool(waiting[-1].call, _warm_up)
                self._idle.put_nowait(waiting.pop())
        finally:
            for worker in waiting:
                self._idle.put_nowait(worker)

    async def run(self, task: Callable[[Workshop, *Ts], T], *arguments: *Ts) -> T:
        worker = await self._idle.get()
        try:
            return await run_in_threadpool(worker.call, task, *arguments)
        finally:
            self._idle.put_nowait(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()


class _Worker:
    """The serving side of one process, which is replaced when it is found dead."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._start()

    def call(self, task: Callable[..., T], *arguments: object) -> T:
        if not self._process.is_alive():
            self._start()
            self._exchange(_warm_up)
        return self._exchange(task, *arguments)

    def _exchange(self, task: Callable[..., T], *arguments: object) -> T:
        try:
            self._pipe.send((task, *arguments))
            outcome: T | Exception = self._pipe.recv()
        except (EOFError, OSError):
            self.stop()
            raise UnavailableError(
                "worker_died",
                f"The process doing this work died (exit code {self._process.exitcode}), most "
                "often for lack of memory. Try again, or with fewer rows or terms.",
            ) from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def stop(self) -> None:
        self._process.kill()
        self._process.join()

    def _start(self) -> None:
        self._pipe, far_end = _SPAWN.Pipe()
        self._process = _SPAWN.Process(target=_work, args=(far_end, self._settings), daemon=True)
        with far_end:
            self._process.start()


def die_with_parent() -> None:
    """End this child process when its parent ends, even by `kill -9`."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()


def _work(pipe: Connection, settings: Settings) -> None:
    die_with_parent()
    # Ctrl-C reaches the whole process group, but the server lets running fits finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threads = settings.fit_threads or joblib.cpu_count()
    workshop = Workshop(Store(settings.data_dir), settings, threads)
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_attempt(workshop, *pipe.recv()))


def _attempt(workshop: Workshop, task: Callable[..., object], *arguments: object) -> object:
    try:
        return task(workshop, *arguments)
    except ServiceError as error:
        return error
    except MemoryError:
        return UnavailableError("out_of_memory", "Memory ran out. Use fewer rows or terms.")
    except Exception:
        # Not every exception can be pickled, and none keeps its traceback.
        return RuntimeError(f"A worker failed:\n{traceback.format_exc()}")


def _warm_up(workshop: Workshop) -> None:
    fitting.warm_up()
    parse("y ~ x")  # The first formula builds the parser.
    gc.freeze()
