"""Hashing a file's bytes on their way to being stored."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from storage.files import Chunks

_SMALL_FILE = 256 * 1024
"""Up to here, hashing takes less than starting a thread to do it during the write."""

_MOST_BEHIND = 32 * 2**20
"""The bytes that may be held after they are written, until they have been hashed too."""


def sha256_during(write: Callable[[Chunks], None], chunks: Chunks, size: int) -> str:
    """Give `write` the chunks, and hash them meanwhile."""
    digest = hashlib.sha256()

    def passing(thread: ThreadPoolExecutor) -> Iterator[bytes | memoryview]:
        behind: deque[tuple[Future[None], int]] = deque()
        held = 0
        for chunk in chunks:
            while held > _MOST_BEHIND:
                hashing, length = behind.popleft()
                hashing.result()
                held -= length
            if size <= _SMALL_FILE:
                digest.update(chunk)
            else:
                behind.append((thread.submit(digest.update, chunk), memoryview(chunk).nbytes))
                held += behind[-1][1]
            yield chunk

    with ThreadPoolExecutor(1) as thread:
        write(passing(thread))
    return digest.hexdigest()
