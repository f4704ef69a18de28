"""Taking rows in the order of a column, as many at a time as can be sorted in memory."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from fitting.arrays import Indices
from fitting.data.profile import Profile
from fitting.data.rows import Rows

SORTED_ROWS = 1 << 20


def stretches(profile: Profile) -> Iterator[tuple[Rows, Indices]]:
    """Yield the rows of each successive range of the column's values, and the order that sorts
    them. Where one value has too many rows, the later ones are left out."""
    rows, key = profile.rows, profile.key
    ranks = np.arange(SORTED_ROWS, len(rows), SORTED_ROWS)
    tops = np.unique(profile.at_ranks(ranks - 1)) if len(ranks) else np.empty(0)
    for low, high in pairwise([-np.inf, *tops, np.inf]):
        some = between(rows, key, low, high).head(2 * SORTED_ROWS) if len(tops) else rows
        if len(some):
            yield some, np.argsort(some.column(key), kind="stable")


def between(rows: Rows, key: str, low: float, high: float) -> Rows:
    return rows.where(lambda batch: (batch[key] > low) & (batch[key] <= high))
