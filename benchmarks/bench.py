"""A fresh service to measure, and the options of a run."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import polars as pl

from benchmarks.servers import Server, running

_CHUNK = 2**19


@dataclass(frozen=True)
class Options:
    repeats: int
    seconds: int
    max_rows: int
    rscript: str
    wrk: str
    python: str | None


@dataclass(frozen=True)
class Bench:
    server: Server

    def post(self, path: str, **request: Any) -> Any:
        if len(body := request.get("content", b"")) > _CHUNK:
            # httpx copies all that is left of a chunk after each send, and h11 copies each chunk
            # of a body whose length it is not told.
            view, length = memoryview(body), {"Content-Length": str(len(body))}
            request["content"] = (view[at : at + _CHUNK] for at in range(0, len(body), _CHUNK))
            request["headers"] = request.get("headers", {}) | length
        reply = self.server.api.post(path, **request)
        if reply.is_error:
            raise RuntimeError(f"POST {path} answered {reply.status_code}: {reply.text}")
        return reply

    def upload(self, table: pl.DataFrame) -> str:
        file = BytesIO()
        table.write_parquet(file, compression="uncompressed")
        return str(self.post("/datasets?format=parquet", content=file.getvalue()).json()["id"])

    def fit(self, dataset: str, request: dict[str, Any]) -> Any:
        return self.post("/models", json={"dataset": dataset, **request}).json()


@contextmanager
def fresh_bench(**settings: object) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as folder:
        settings = {"data_dir": folder} | settings
        variables = {f"GAMSERVE_{name.upper()}": str(value) for name, value in settings.items()}
        with running("service", "serve", ready="/health/ready", **variables) as server:
            yield Bench(server)


def seconds_of(call: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    start = time.perf_counter()
    call(*arguments, **keywords)
    return time.perf_counter() - start
