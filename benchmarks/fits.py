"""One workload's time, memory and agreement with R."""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.bench import Options, fresh_bench, seconds_of
from benchmarks.memory import added_bytes
from benchmarks.peer import PeerRun, run_in_r
from benchmarks.workloads import Workload

POINTS = 1_000
ALLOWED_GAP = 0.05


@dataclass(frozen=True)
class FitResult:
    name: str
    seconds: float
    peer: PeerRun
    gap: float
    """The greatest distance from the timed R fit, in its standard errors."""
    exact_gap: float | None
    """The same from the exact R fit, where one was needed."""
    added_bytes: int
    column_bytes: int

    @property
    def agrees(self) -> bool:
        return (self.gap if self.exact_gap is None else self.exact_gap) <= ALLOWED_GAP


def measure(workload: Workload, options: Options) -> FitResult:
    workload = replace(workload, rows=min(workload.rows, options.max_rows))
    table = workload.table(workload.rows)

    with fresh_bench() as bench:
        # Memory comes first: after an earlier fit, a worker might reuse pages that it still holds.
        dataset = bench.upload(table)
        added = added_bytes(bench.server.pid, lambda: bench.fit(dataset, workload.request))
        # Each order of the rows is the same work as R's, yet a dataset that no cache has seen.
        shuffles = (table.sample(fraction=1, shuffle=True, seed=n) for n in range(options.repeats))
        seconds = min(
            seconds_of(bench.fit, bench.upload(shuffled), workload.request) for shuffled in shuffles
        )
        model = bench.fit(dataset, workload.request)
        question = {"data": table.head(POINTS).to_dict(as_series=False), "scale": "link"}
        link = bench.post(f"/models/{model['id']}/predict", json=question).json()["prediction"]

    peer = run_in_r(workload.r_call, table, options, points=POINTS)
    gap, exact_gap = gap_to(link, peer), None
    if gap > ALLOWED_GAP and workload.exact_call:
        knots = {term["name"]: term["knots"] for term in model["terms"] if "knots" in term}
        once = replace(options, repeats=1)
        exact = run_in_r(workload.exact_call, table, once, points=POINTS, knots=knots)
        exact_gap = gap_to(link, exact)
    column_bytes = 8 * table.height * (len(model["inputs"]) + 1)
    return FitResult(workload.name, seconds, peer, gap, exact_gap, added, column_bytes)


def gap_to(link: list[float], peer: PeerRun) -> float:
    return float(np.max(np.abs(np.subtract(link, peer.link)) / peer.se))
