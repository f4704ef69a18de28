"""What the likelihood sees of a row, besides its linear predictor."""

from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from fitting.arrays import Batch, Floats, Indices
from fitting.data.rows import Rows


class Role(IntEnum):
    """Keys for the columns of a batch that are not variables. Only the response is always there."""

    RESPONSE = auto()
    WEIGHT = auto()
    """The prior weight, times any trials."""
    OFFSET = auto()
    TRIALS = auto()


class Observations(NamedTuple):
    y: Floats
    weight: Floats | None = None
    offset: Floats | None = None
    trials: Floats | None = None

    @staticmethod
    def of(batch: Batch) -> "Observations":
        return Observations(batch[Role.RESPONSE], *map(batch.get, _OPTIONAL))

    @staticmethod
    def gathered(rows: Rows) -> "Observations":
        others = (rows.column(role) if role in rows.sources else None for role in _OPTIONAL)
        return Observations(rows.column(Role.RESPONSE), *others)

    @staticmethod
    def joined(parts: "Sequence[Observations]") -> "Observations":
        y, *others = zip(*parts, strict=True)
        return Observations(
            np.concatenate(y), *(None if x[0] is None else np.concatenate(x) for x in others)
        )

    @property
    def weights(self) -> Floats:
        return np.ones_like(self.y) if self.weight is None else self.weight

    def weighted(self, values: Floats) -> Floats:
        return values if self.weight is None else values * self.weight

    def shifted(self, eta: Floats) -> Floats:
        return eta if self.offset is None else eta + self.offset

    def at(self, places: Indices | slice) -> "Observations":
        return Observations(self.y[places], *(None if x is None else x[places] for x in self[1:]))


_OPTIONAL = (Role.WEIGHT, Role.OFFSET, Role.TRIALS)
