"""A task's time, R's, and the target that follows from R's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

from benchmarks.bench import Bench, Options, fresh_bench, seconds_of
from benchmarks.peer import run_in_r
from benchmarks.tables import grouped, gu_wahba
from benchmarks.tasks import Task

SLOW = 0.2
"""Where R takes more seconds than this, we must be `FACTOR` times as fast."""
FACTOR = 10


@dataclass(frozen=True)
class TaskResult:
    name: str
    seconds: float
    peer_seconds: float
    overhead: float
    """The round trip, with the save if the call makes one."""

    @property
    def target(self) -> float:
        is_slow = self.peer_seconds > SLOW
        return self.peer_seconds / FACTOR if is_slow else self.peer_seconds + self.overhead

    @property
    def rule(self) -> str:
        return f"R / {FACTOR}" if self.peer_seconds > SLOW else f"R + {self.overhead:.2g}"


def measure(tasks: Sequence[Task], options: Options) -> Iterator[TaskResult]:
    if not tasks:
        return
    shrunk = (replace(task, rows=min(task.rows, options.max_rows)) for task in tasks)
    with fresh_bench() as bench:
        trip, save = _overheads(bench)
        for name, task in {task.name: task for task in shrunk}.items():
            table, ours = grouped(task.rows, task.family), []
            for seed in range(options.repeats):
                dataset = bench.upload(table.sample(fraction=1, shuffle=True, seed=seed))
                path, body = task.prepare(bench, dataset)
                ours.append(seconds_of(bench.post, path, json=body))
            peer = run_in_r(
                task.r_call,
                table,
                options,
                setup=task.r_setup,
                packages=(task.package,),
                long_run=1,
            )
            yield TaskResult(name, min(ours), peer.seconds, save if task.saves else trip)


def _overheads(bench: Bench) -> tuple[float, float]:
    dataset = bench.upload(gu_wahba(10))
    return (
        median(seconds_of(bench.server.api.get, "/health/live") for _ in range(21)),
        median(seconds_of(bench.fit, dataset, {"formula": "y ~ 1"}) for _ in range(21)),
    )
