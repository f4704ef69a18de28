"""The threads that a long call runs on."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from threadpoolctl import ThreadpoolController

from fitting.data.rows import Spread

_BLAS = ThreadpoolController()


@contextmanager
def working_on(threads: int) -> Iterator[Spread]:
    """BLAS gets one thread: more would fight the sweeps', and make results depend on the count."""
    pool = ThreadPoolExecutor(threads, initializer=np.seterr, initargs=("ignore",))
    with pool, _BLAS.limit(limits=1), np.errstate(all="ignore"):
        yield pool.map if threads > 1 else map
