"""One column of a dataset's file, which is read as its rows are asked for."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from storage.open_file import OpenFile

FLOAT = np.dtype("<f8")
_WIDEST = 1 << 19
"""The most rows that are read at once in order to pick some of them."""
_LONGEST = 1 << 27
"""One system call reads under 2 GB."""


@dataclass(frozen=True, slots=True)
class StoredValues:
    file: OpenFile
    offset: int
    rows: int

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, at: slice | NDArray[np.intp]) -> NDArray[np.float64]:
        if isinstance(at, slice):
            return self._stretch(*at.indices(self.rows)[:2])
        if not len(at):
            return np.empty(0)
        low, high = int(at.min()), int(at.max()) + 1
        if high - low <= _WIDEST:
            return self._stretch(low, high).take(at - low)
        values, is_early = np.empty(len(at)), at < (low + high) // 2
        for side in (is_early, ~is_early):
            values[side] = self[at[side]]
        return values

    def _stretch(self, low: int, high: int) -> NDArray[np.float64]:
        if high - low > _LONGEST:
            return np.append(
                self._stretch(low, low + _LONGEST), self._stretch(low + _LONGEST, high)
            )
        start, length = self.offset + FLOAT.itemsize * low, FLOAT.itemsize * (high - low)
        return np.frombuffer(self.file.read(start, length), FLOAT)
