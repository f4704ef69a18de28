"""Results as Markdown tables, printed a row at a time since a run is long."""

import platform
from collections.abc import Iterable
from pathlib import Path

from benchmarks.fits import FitResult
from benchmarks.peer import cores
from benchmarks.serving import Comparison
from benchmarks.timing import TaskResult

FIT_HEADINGS = (
    "Fit",
    "Ours, s",
    "R, s (threads)",
    "Times as fast",
    "Gap, se",
    "Gap to exact, se",
    "Memory added, MB (per column MB)",
)


def print_machine() -> None:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.machine()
    print(f"{cores()} cores of {processor}, Python {platform.python_version()}")


def print_fits(results: Iterable[FitResult]) -> list[FitResult]:
    printed: list[FitResult] = []
    for result in results:
        if not printed:
            _print_heading(*FIT_HEADINGS)
        _print_row(
            result.name,
            f"{result.seconds:.3g}",
            f"{result.peer.seconds:.3g} ({result.peer.threads})",
            f"{result.peer.seconds / result.seconds:.1f}",
            f"{result.gap:.2g}",
            "not run" if result.exact_gap is None else f"{result.exact_gap:.2g}",
            f"{result.added_bytes / 1e6:.0f} ({result.added_bytes / result.column_bytes:.1f})",
        )
        printed.append(result)
    return printed


def print_tasks(results: Iterable[TaskResult]) -> None:
    met = []
    for result in results:
        if not met:
            _print_heading("Work", "Ours, s", "R, s", "Times as fast", "Target, s", "Met")
        met.append(result.seconds <= result.target)
        _print_row(
            result.name,
            f"{result.seconds:.3g}",
            f"{result.peer_seconds:.3g}",
            f"{result.peer_seconds / result.seconds:.1f}",
            f"{result.target:.3g} ({result.rule})",
            "yes" if met[-1] else "**no**",
        )
    if met:
        print(f"\n{sum(met)} of {len(met)} targets are met.")


def print_serving(results: Iterable[tuple[str, Comparison]]) -> None:
    for index, (name, result) in enumerate(results):
        if index == 0:
            _print_heading("Work", "Ours", "Peer", "Result")
        _print_row(name, result.ours, result.peer, result.verdict)


def _print_heading(*headings: str) -> None:
    print()
    _print_row(*headings)
    _print_row(*["---"] * len(headings))


def _print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
