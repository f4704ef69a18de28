"""The rows of a fit, and the one way to pass over them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from operator import add
from typing import Any, TypeVar

import numpy as np

from fitting.arrays import Batch, Floats, Indices, Key, Mask

Result = TypeVar("Result")

Source = Callable[[slice | Indices], Floats]
"""Reads a column at some rows. A derived column is computed as it is read, and never held."""

Spread = Callable[[Callable[["Rows"], Any], Iterable["Rows"]], Iterator[Any]]
"""Runs a task on each part, as `map` does."""

BATCH_ROWS = 16_384
"""Enough rows to hide Python's overhead, and few enough for their runs to stay in the cache."""

_MOST_PARTS = 16


class _LazyBatch(Mapping[Key, Floats]):
    def __init__(self, sources: Mapping[Key, Source], at: slice | Indices) -> None:
        self._sources, self._at = sources, at
        self._read: dict[Key, Floats] = {}

    def __getitem__(self, key: Key) -> Floats:
        if key not in self._read:
            self._read[key] = self._sources[key](self._at)
        return self._read[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)


def _read(batch: Batch, key: Key, at: slice | Indices) -> Floats:
    return batch[key][at]


@dataclass(frozen=True)
class Rows:
    """Some rows of a table, which are only ever seen a part and a batch at a time.

    Where the parts begin and end depends on the data alone, and their results are combined in
    order, so no answer depends on how `spread` shares them among threads.
    """

    sources: Mapping[Key, Source]
    index: range | Indices
    """The rows' numbers in the table."""
    spread: Spread = map

    def __len__(self) -> int:
        return len(self.index)

    def whole(self) -> Batch:
        """All of these rows as one batch: for a part, not for a whole table."""
        index = self.index
        at = slice(index.start, index.stop) if isinstance(index, range) else index
        return _LazyBatch(self.sources, at)

    def batches(self, size: int = BATCH_ROWS) -> Iterator[tuple[int, Batch]]:
        """Yield the number of rows in each batch, and its columns."""
        for piece in self._split(-(-len(self) // size)):
            yield len(piece), piece.whole()

    def map(self, task: Callable[["Rows"], Result], least: int = 0) -> Iterator[Result]:
        """Run `task` on each part. A task with a high fixed cost asks for `least` rows a part."""
        most = min(_MOST_PARTS, len(self) // max(least, BATCH_ROWS))
        if most < 2:
            return iter([task(self)])
        return self.spread(task, self._split(1 << (most.bit_length() - 1)))

    def total(self, task: Callable[["Rows"], Result], least: int = 0) -> Result:
        return reduce(add, self.map(task, least))

    def where(self, test: Callable[[Batch], Mask]) -> "Rows":
        found = self.map(lambda part: part.numbers(np.flatnonzero(test(part.whole()))))
        return self.at(np.concatenate(list(found)))

    def column(self, key: Key) -> Floats:
        """One whole column, for the few steps that must order the rows."""
        return np.concatenate(list(self.map(lambda part: part.whole()[key])))

    def at(self, index: Indices) -> "Rows":
        """The rows with these numbers in the table."""
        return replace(self, index=index)

    def remembered(self) -> "Rows":
        """These rows, renumbered from 0, with each column gathered once: for many passes."""
        whole = self.whole()
        sources = {key: partial(_read, whole, key) for key in self.sources}
        return Rows(sources, range(len(self)), self.spread)

    def deriving(self, functions: Mapping[Key, Callable[[Batch], Floats]]) -> "Rows":
        """With more columns, each a function of the present ones."""

        def source(function: Callable[[Batch], Floats]) -> Source:
            return lambda at: function(_LazyBatch(self.sources, at))

        return self.with_sources({key: source(function) for key, function in functions.items()})

    def with_sources(self, sources: Mapping[Key, Source]) -> "Rows":
        return replace(self, sources={**self.sources, **sources})

    def numbers(self, places: Indices) -> Indices:
        """The numbers in the table of the rows at these places."""
        return places + self.index.start if isinstance(self.index, range) else self.index[places]

    def source(self, key: Key) -> Source:
        """A column that is read by place among these rows."""
        source, index = self.sources[key], self.index
        return (
            source
            if isinstance(index, range) and not index.start
            else lambda at: source(np.asarray(index)[at])
        )

    def _split(self, count: int) -> list["Rows"]:
        if count <= 1:
            return [self]
        ends = [len(self) * step // count for step in range(count + 1)]
        return [Rows(self.sources, self.index[low:high]) for low, high in pairwise(ends)]
