"""A server in a process of its own, which can be started, killed and started again."""

import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psutil

# The service's first start compiles the kernels.
PATIENCE = 300

_given_ports: set[int] = set()


class NotInstalledError(Exception):
    pass


def installed(name: str, package: str) -> Path:
    if not (found := shutil.which(name)):
        raise NotInstalledError(f"{name} is not on PATH: install {package}")
    return Path(found).resolve()


def free_port() -> int:
    """Never the same one twice, since its server may not be listening yet."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port: int = probe.getsockname()[1]
        if port not in _given_ports:
            _given_ports.add(port)
            return port


def eventually(condition: Callable[[], object], seconds: float = 10) -> bool:
    """Whether the condition comes true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


class Program:
    """Ready once entered, and stopped on leaving. `options` are `Popen`'s."""

    stop_signal = signal.SIGTERM

    def __init__(self, command: list[Any], log: Path, **options: Any) -> None:
        self.log = log
        self._command = [str(word) for word in command]
        self._options = options

    def is_ready(self) -> bool:
        return True

    def __enter__(self) -> Self:
        self.start()
        self.wait()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, **self._options)

    def wait(self) -> None:
        try:
            ended = self.process.poll
            in_time = eventually(lambda: ended() is not None or self.is_ready(), PATIENCE)
            if not in_time or ended() is not None:
                raise RuntimeError(f"{type(self).__name__} did not start:\n{self.log.read_text()}")
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self.process.send_signal(self.stop_signal)
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.kill()
            raise

    def restart(self) -> None:
        self.stop()
        self.start()
        self.wait()

    def kill(self) -> None:
        """Kill every process at once, as the loss of a machine does."""
        family = self._signal_all(signal.SIGKILL)
        self.process.wait()
        all_end(family)

    def descendants(self) -> list[psutil.Process]:
        found: list[psutil.Process] = psutil.Process(self.process.pid).children(recursive=True)
        return found

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Connections are accepted meanwhile, and never answered."""
        self._signal_all(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal_all(signal.SIGCONT)

    def _signal_all(self, number: int) -> list[psutil.Process]:
        root = psutil.Process(self.process.pid)
        root.suspend()  # So that it starts no child meanwhile.
        family = [*self.descendants(), root]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        return family


@contextmanager
def together(*programs: Program) -> Iterator[None]:
    """Enter programs that need not wait for each other to start."""
    with ExitStack() as running:
        for program in programs:
            program.start()
            running.push(program)
        for program in programs:
            program.wait()
        yield


def all_end(processes: list[psutil.Process]) -> bool:
    return eventually(lambda: all(map(_has_ended, processes)))


def _has_ended(process: psutil.Process) -> bool:
    try:
        return bool(process.status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True
