"""A throw-away S3 server on loopback: SeaweedFS."""

import os
import secrets
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from obstore.exceptions import BaseError
from obstore.store import S3Store

from stack.program import Program, free_port, installed

BUCKET = "gamserve"
_PARTS = ("master", "volume", "filer", "s3")


class Seaweed(Program):
    stop_signal = signal.SIGKILL  # It takes many seconds to save what is about to be deleted.

    def __init__(self, folder: Path) -> None:
        ports = {f"{part}.{port}": free_port() for part in _PARTS for port in ("port", "port.grpc")}
        self._sockets = [
            Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock") for part in _PARTS
        ]
        flags = ports | {
            "dir": ".",
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 1000,
            "filer.localSocket": "filer.sock",
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
        }
        endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        key, secret = "gamserve", secrets.token_hex(16)
        self.environment = {
            "AWS_ENDPOINT_URL_S3": endpoint,
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
        }
        """What a client needs. The server takes its one key from the same variables."""
        self._client = S3Store(
            BUCKET,
            aws_endpoint_url_s3=endpoint,
            access_key_id=key,
            secret_access_key=secret,
            client_options={"allow_http": True, "timeout": "2s"},
            retry_config={"max_retries": 0},
        )
        command = [installed("weed", "seaweedfs"), "server", "-s3"]
        command += [f"-{name}={value}" for name, value in flags.items()]
        environment = os.environ | self.environment
        super().__init__(
            command, folder / "log", cwd=folder, env=environment, start_new_session=True
        )

    def stop(self) -> None:
        super().stop()
        for path in self._sockets:
            path.unlink(missing_ok=True)

    def new_url(self) -> str:
        """Give the URL of an empty file store."""
        return f"s3://{BUCKET}/{secrets.token_hex(4)}"

    def is_ready(self) -> bool:
        """One write makes the bucket, and the next is held up until it has warmed up, in 15 s.

        No flag shortens that: it is three of a fixed heartbeat.
        """
        try:
            for _ in range(2):
                self._client.put("ready", b"ready")
        except (BaseError, FileNotFoundError):
            return False
        return True


@contextmanager
def seaweed() -> Iterator[Seaweed]:
    with TemporaryDirectory(prefix="seaweed-") as folder, Seaweed(Path(folder)) as server:
        yield server
