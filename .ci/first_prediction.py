"""Get the README's first prediction from the `gamserve` that is installed beside this Python."""

import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx

WAGES = Path(__file__).parents[1] / "examples" / "wages.csv"


def wait_until_ready(api: httpx.Client, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 300
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if api.get("/health/ready").is_success:
                return
        time.sleep(0.2)
    sys.exit("The installed service did not start.")


def predict(api: httpx.Client) -> object:
    dataset = api.post("/datasets", content=WAGES.read_bytes()).raise_for_status().json()
    fit = {"dataset": dataset["id"], "formula": "wage ~ ns(year, 4) + s(age) + education"}
    model = api.post("/models", json=fit).raise_for_status().json()
    rows = {"data": [{"year": 2020, "age": 45, "education": "college"}], "interval": "confidence"}
    return api.post(f"/models/{model['id']}/predict", json=rows).raise_for_status().json()


with socket.socket() as probe:
    probe.bind(("127.0.0.1", 0))
    port = probe.getsockname()[1]
command = [Path(sys.executable).with_name("gamserve"), "serve", "--port", str(port)]
with (
    tempfile.TemporaryDirectory() as folder,
    subprocess.Popen(command, cwd=folder) as server,
    httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as api,
):
    try:
        wait_until_ready(api, server)
        print(predict(api))
    finally:
        server.terminate()
