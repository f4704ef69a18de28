"""A throw-away PostgreSQL on loopback."""

import os
import secrets
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psycopg

from stack.program import Program, free_port, installed


class Postgres(Program):
    stop_signal = signal.SIGQUIT  # SIGTERM would wait for its clients to leave.

    def __init__(self, folder: Path) -> None:
        # Debian keeps the server's programs off PATH.
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        initdb = debian[-1] if debian else installed("initdb", "postgresql")
        self.password, port = secrets.token_hex(16), free_port()
        self.url = f"postgresql://gamserve:{self.password}@127.0.0.1:{port}/postgres"
        (folder / "password").write_text(self.password)
        options: dict[str, Any] = {"cwd": folder, "start_new_session": True}
        if os.geteuid() == 0:  # It refuses to run as root.
            options["user"] = "nobody"
            for path in (folder, folder / "password"):
                shutil.chown(path, "nobody")
        create = "-D data -U gamserve --pwfile=password -A scram-sha-256 -E UTF8 --no-locale -N"
        subprocess.run([initdb, *create.split()], check=True, stdout=subprocess.DEVNULL, **options)
        # Without syncs it survives being killed, though not a power cut.
        serve = f"-D data -h 127.0.0.1 -p {port} -c fsync=off -c unix_socket_directories="
        super().__init__([initdb.with_name("postgres"), *serve.split()], folder / "log", **options)

    def new_url(self) -> str:
        """Give the URL of an empty schema. A database would be hundreds of files to copy."""
        name = f"gamserve_{secrets.token_hex(4)}"
        with psycopg.connect(self.url) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{self.url}?options=-csearch_path%3D{name}"

    def is_ready(self) -> bool:
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


@contextmanager
def postgres() -> Iterator[Postgres]:
    with TemporaryDirectory(prefix="postgres-") as folder, Postgres(Path(folder)) as server:
        yield server
