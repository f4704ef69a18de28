"""The memory that a call adds to the service."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

import psutil


def added_bytes(pid: int, call: Callable[[], object], every: float = 0.0005) -> int:
    """The peak growth in resident memory of a process and its descendants, sampled so often."""
    root = psutil.Process(pid)
    processes = [root, *root.children(recursive=True)]

    def resident() -> int:
        return sum(process.memory_info().rss for process in processes)

    before = peak = resident()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(call)
        while wait([running], every).not_done:
            peak = max(peak, resident())
        running.result()
    return max(peak, resident()) - before
