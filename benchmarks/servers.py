"""Servers in processes of their own, on loopback."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

# The service's first start compiles its kernels.
PATIENCE = 300


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    api: httpx.Client


@contextmanager
def running(module: str, *arguments: str, ready: str, **variables: str) -> Iterator[Server]:
    """Run `python -m module` on a free port, and wait until a GET of `ready` succeeds."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", module, *arguments, "--port", str(port)]
    defaults = {name: value for name, value in os.environ.items() if "GAMSERVE_" not in name}
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, env=defaults | variables, stdout=log, stderr=log) as process,
        httpx.Client(base_url=url, timeout=600, trust_env=False) as api,
    ):
        try:
            deadline = time.monotonic() + PATIENCE
            while not _answers(api, ready):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{module} did not start:\n{log.read()}")
                time.sleep(0.05)
            yield Server(url, process.pid, api)
        finally:
            process.terminate()


def _answers(api: httpx.Client, path: str) -> bool:
    try:
        return api.get(path).is_success
    except httpx.TransportError:
        return False
