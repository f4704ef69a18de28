"""The service, started as a user would: in a process of its own."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

import httpx

from stack.program import Program, free_port


class Server(Program):
    """`gamserve serve` on a free port, with its data and log in `folder`."""

    def __init__(
        self,
        folder: Path,
        *options: str,
        environment: Mapping[str, str] | None = None,
        port: int | None = None,
        **settings: object,
    ) -> None:
        port = port or free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.data_dir = folder / "data"
        self.environment = {
            **{name: value for name, value in os.environ.items() if "GAMSERVE_" not in name},
            **(environment or {}),
            **{f"GAMSERVE_{name.upper()}": str(value) for name, value in settings.items()},
        }
        command = [sys.executable, "-m", "service", "serve", *options]
        command += ["--port", str(port), "--data-dir", str(self.data_dir)]
        folder.mkdir(parents=True, exist_ok=True)
        super().__init__(command, folder / "server.log", env=self.environment)

    def start(self) -> None:
        self.api = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        super().start()

    def stop(self) -> None:
        self.api.close()
        super().stop()

    def is_ready(self) -> bool:
        try:
            return self.api.get("/health/ready").is_success
        except httpx.TransportError:
            return False
