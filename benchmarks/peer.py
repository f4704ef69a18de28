"""Running a call in R."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
import psutil

from benchmarks.bench import Options


@dataclass(frozen=True)
class PeerRun:
    seconds: float
    """The best over the repeats and thread counts."""
    threads: int
    variables: dict[str, str]
    """The environment that the best run had."""
    link: list[float] = field(default_factory=list)
    """The model's predictions at the table's first `points` rows."""
    se: list[float] = field(default_factory=list)


def cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()


def run_in_r(
    call: str,
    table: pl.DataFrame,
    options: Options,
    *,
    setup: str = "",
    packages: tuple[str, ...] = ("mgcv",),
    long_run: float = 5,
    points: int = 0,
    knots: dict[str, list[float]] | None = None,
    like: PeerRun | None = None,
) -> PeerRun:
    """Time `call`, after the untimed `setup`. It sees `data`, `knots` and `threads`.

    A run of over `long_run` seconds is not repeated. Given a run to be `like`, only its
    thread setting is tried.
    """
    # mgcv's threads and those of OpenBLAS fight, so R is tried with each kind alone.
    trials = [([1], {})]
    if like:
        trials = [([like.threads], like.variables)]
    elif "threads" in call:
        counts = {cores(), *(2**power for power in range(cores().bit_length()))}
        trials.append((sorted(counts), {"OPENBLAS_NUM_THREADS": "1"}))

    runs = []
    with tempfile.TemporaryDirectory() as folder:
        job, data, answer = (Path(folder, name) for name in ("job.json", "data.csv", "answer.json"))
        table.write_csv(data)
        for threads, variables in trials:
            fields = {
                "table": str(data),
                "answer": str(answer),
                "setup": setup,
                "call": call,
                "packages": ["stats", *packages],
                "long_run": long_run,
                "threads": threads,
                "repeats": options.repeats,
                "points": points,
                "knots": knots,
            }
            job.write_text(json.dumps(fields))
            command = [options.rscript, str(Path(__file__).with_name("peer.R")), str(job)]
            subprocess.run(command, check=True, env=os.environ | variables)
            runs.append(PeerRun(variables=variables, **json.loads(answer.read_text())))
    return min(runs, key=lambda run: run.seconds)
