"""Follow the Dockerfile without Docker. Then fit, restart and predict, with the key that it made.

The argument is an environment with bubblewrap and the base image's Python. Each stage gets empty
folders of its own at the image's real paths. The service runs as the image's user, and can write
only where the compose file lets it. This needs root.
"""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
BASE = Path(sys.argv[1])
OWN = ("etc", "opt", "src", "data")


class Stage:
    def __init__(self, folder: Path) -> None:
        self.folder, self.workdir, self.user, self.volume = folder, "/", "0", ""
        self.environment = {"PATH": f"{BASE}/bin:/usr/sbin:/usr/bin"}
        self.command: list[str] = []
        self.health = ""
        shutil.copytree("/etc", folder / "etc", symlinks=True)
        for name in OWN[1:]:
            (folder / name).mkdir()

    def inside(self, *command: str) -> list[str]:
        line = [f"{BASE}/bin/bwrap", "--die-with-parent", "--dev", "/dev", "--proc", "/proc"]
        line += ["--perms", "1777", "--tmpfs", "/tmp", "--perms", "1777", "--tmpfs", "/dev/shm"]
        for parent in reversed(BASE.parents[:-2]):
            line += ["--dir", str(parent)]
        for path in ("/usr", "/bin", "/lib", "/lib64", str(BASE)):
            line += ["--ro-bind-try", path, path]
        for name in OWN:
            is_writable = self.user == "0" or f"/{name}" == self.volume
            line += ["--bind" if is_writable else "--ro-bind", str(self.folder / name), f"/{name}"]
        user = ["setpriv", f"--reuid={self.user}", f"--regid={self.user}", "--clear-groups"]
        return [*line, "--chdir", self.workdir, *user, *command]

    def expanded(self, text: str) -> dict[str, str]:
        text = re.sub(r"\$\{?(\w+)\}?", lambda found: self.environment[found[1]], text)
        return {
            name: value for name, _, value in (each.partition("=") for each in shlex.split(text))
        }


def copy_context(target: Path) -> None:
    """.dockerignore leaves out everything but what it lists."""
    for name in re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text()):
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, target / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        else:
            shutil.copy(ROOT / name, target / name)


def build(scratch: Path) -> Stage:
    # How this machine reaches its packages is no part of the image.
    access = {
        name: value for name, value in os.environ.items() if re.search("PIP_|SSL_|PROXY", name)
    }
    stages: list[Stage] = []
    for word, rest in re.findall(
        r"(?m)^([A-Z]+) (.*)", (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    ):
        if word == "FROM":
            assert (BASE / "bin" / re.sub(r":|-slim.*", "", rest)).exists(), rest
            stages.append(Stage(scratch / str(len(stages))))
        stage = stages[-1]
        match word, rest.split():
            case "FROM" | "EXPOSE", _:
                pass
            case "WORKDIR" | "USER" | "VOLUME", [value]:
                setattr(stage, word.lower(), value)
            case "ENV" | "ARG", _:
                stage.environment |= stage.expanded(rest)
            case "COPY", [".", "."]:
                copy_context(stage.folder / stage.workdir[1:])
            case "COPY", ["--from=build", source, target]:
                (stages[0].folder / source[1:]).rename(stage.folder / target[1:])
            case "RUN", _:
                subprocess.run(
                    stage.inside("sh", "-c", rest), env=access | stage.environment, check=True
                )
            case "HEALTHCHECK", _:
                stage.health = rest.partition(" CMD ")[2]
            case "ENTRYPOINT" | "CMD", _:
                stage.command += json.loads(rest)
            case _:
                sys.exit(f"This script cannot follow: {word} {rest}")
    return stages[-1]


@contextmanager
def running(image: Stage, log: Path) -> Iterator[None]:
    """It ends as a container that is killed does."""
    check = image.inside("sh", "-c", image.health)
    command = image.inside(*image.command)
    command[1:1] = ["--unshare-pid"]
    with (
        log.open("a") as file,
        subprocess.Popen(command, env=image.environment, stderr=file) as process,
    ):
        try:
            deadline = time.monotonic() + 300
            while subprocess.run(check, env=image.environment, capture_output=True).returncode:
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"The image did not become healthy:\n{log.read_text()}")
                time.sleep(2)
            yield
        finally:
            process.kill()


def main(scratch: Path) -> None:
    image, log = build(scratch), scratch / "log"
    assert image.user != "0"
    size = sum(path.lstat().st_size for path in (image.folder / "opt").rglob("*"))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    image.environment["GAMSERVE_PORT"] = str(port)

    def call(path: str, body: bytes | None = None) -> bytes:
        (key,) = re.findall(r"gamserve_\w+_\w+", log.read_text())
        headers = {"Authorization": f"Bearer {key}"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", body, headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return reply.read()

    row = json.dumps({"data": [{"age": 45}], "interval": "confidence"}).encode()
    with running(image, log):
        dataset = json.loads(call("/datasets", (ROOT / "examples/wages.csv").read_bytes()))["id"]
        call(
            "/models",
            json.dumps({"dataset": dataset, "formula": "wage ~ s(age)", "name": "wage"}).encode(),
        )
        before = call("/models/wage/predict", row)
    with running(image, log):
        assert call("/models/wage/predict", row) == before
        assert b"<svg" in call("/models/wage/report")
    print(f"The image's environment has {size / 2**20:.0f} MB, and predicts {before.decode()}")


with tempfile.TemporaryDirectory() as folder:
    main(Path(folder))
