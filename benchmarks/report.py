"""Timings as Markdown tables."""

import platform
from collections.abc import Iterable
from pathlib import Path

from benchmarks.families import FamilyResult
from benchmarks.fits import FitResult
from benchmarks.markdown import print_heading, print_row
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
            print_heading(*FIT_HEADINGS)
        print_row(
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
            print_heading("Work", "Ours, s", "R, s", "Times as fast", "Target, s", "Met")
        met.append(result.seconds <= result.target)
        print_row(
            result.name,
            f"{result.seconds:.3g}",
            f"{result.peer_seconds:.3g}",
            f"{result.peer_seconds / result.seconds:.1f}",
            f"{result.target:.3g} ({result.rule})",
            "yes" if met[-1] else "**no**",
        )
    if met:
        print(f"\n{sum(met)} of {len(met)} targets are met.")


def print_families(results: Iterable[FamilyResult]) -> None:
    met = []
    for index, result in enumerate(results):
        if index == 0:
            print_heading("Fit", "Ours, s", "Peer, s", "Times as fast", "Gap, se", "Target", "Met")
        ratio = result.peer_seconds and result.peer_seconds / result.seconds
        if result.target:
            met.append(ratio >= result.target)
        print_row(
            result.name,
            f"{result.seconds:.3g}",
            f"{result.peer_seconds:.3g} ({result.peer})" if ratio else result.peer,
            f"{ratio:.1f}" if ratio else "",
            "" if result.gap is None else f"{result.gap:.2g}",
            *([str(result.target), "yes" if met[-1] else "**no**"] if result.target else ["", ""]),
        )
    if met:
        print(f"\n{sum(met)} of {len(met)} targets are met.")


def print_serving(results: Iterable[tuple[str, Comparison]]) -> None:
    for index, (name, result) in enumerate(results):
        if index == 0:
            print_heading("Work", "Ours", "Peer", "Result")
        print_row(name, result.ours, result.peer, result.verdict)
