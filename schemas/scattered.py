"""Reading scattered rows from something that is best read a stretch at a time."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T", bound=np.generic)

_WIDEST = 1 << 19
"""The most rows that are read at once in order to pick some of them."""


def picked(read: Callable[[slice], NDArray[T]], at: NDArray[np.intp]) -> NDArray[T]:
    """The rows may be in any order."""
    low, high = (int(at.min()), int(at.max()) + 1) if len(at) else (0, 0)
    if high - low <= _WIDEST:
        return read(slice(low, high)).take(at - low)
    is_early = at < (low + high) // 2
    early = picked(read, at[is_early])
    values = np.empty(len(at), early.dtype)
    values[is_early] = early
    values[~is_early] = picked(read, at[~is_early])
    return values
