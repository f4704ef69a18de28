"""Starting and stopping the service as a user would: in a process of its own."""

import os
import socket
import subprocess
import sys
import time

import httpx

# The first start compiles the kernels.
PATIENCE = 300


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=10):
    """Whether the condition comes true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


class Server:
    """`gamserve serve` on a free port, with its data and log in `folder`. Ready once entered."""

    def __init__(self, folder, *options, **settings):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.data_dir = folder / "data"
        self.log = folder / "server.log"
        self._command = [sys.executable, "-m", "service", "serve", *options]
        self._command += ["--port", str(port), "--data-dir", str(self.data_dir)]
        self._environment = {
            **{name: value for name, value in os.environ.items() if "GAMSERVE_" not in name},
            **{f"GAMSERVE_{name.upper()}": str(value) for name, value in settings.items()},
        }

    def __enter__(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, env=self._environment, stdout=log, stderr=log
            )
        self.api = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        eventually(lambda: self.process.poll() is not None or self._is_ready(), PATIENCE)
        if not self._is_ready():
            self.__exit__()
            raise RuntimeError(f"The service did not start:\n{self.log.read_text()}")
        return self

    def __exit__(self, *_):
        self.api.close()
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()

    def _is_ready(self):
        try:
            return self.api.get("/health/ready").is_success
        except httpx.TransportError:
            return False
