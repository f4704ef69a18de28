"""Load from `wrk`: one thread and 16 connections, for a fixed time."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchmarks.bench import Options


@dataclass(frozen=True)
class Load:
    rate: float
    p99_seconds: float
    failures: int


def apply_load(url: str, body: object, options: Options) -> Load:
    script = str(Path(__file__).with_name("load.lua"))
    command = [options.wrk, "-t1", "-c16", f"-d{options.seconds}s", "-s", script, url]
    output = subprocess.check_output([*command, "--", json.dumps(body)], text=True)
    return Load(**json.loads(output.splitlines()[-1]))
