"""Rows in series whose errors follow an AR(1) process."""

from dataclasses import dataclass

import numpy as np

from fitting.arrays import Floats, Mask
from fitting.data.rows import Rows
from schemas.errors import InputError
from schemas.spec import Ar1


@dataclass(frozen=True)
class Series:
    rows: Rows
    """In order of group, then of time."""
    follows: Mask
    """Whether each row is in the series of the one before it."""
    rho: float
    is_estimated: bool

    @staticmethod
    def of(rows: Rows, ar1: Ar1) -> "Series":
        times = rows.column(ar1.order_by)
        groups = np.zeros(len(rows)) if ar1.group is None else rows.column(ar1.group)
        if not np.all((np.diff(groups) > 0) | ((np.diff(groups) == 0) & (np.diff(times) > 0))):
            order = np.lexsort([times, groups])
            rows, times, groups = rows.at(rows.numbers(order)), times[order], groups[order]
        follows = np.append(False, np.diff(groups) == 0)
        if len(ties := np.flatnonzero(follows[1:] & (np.diff(times) == 0))):
            raise InputError(
                "bad_series",
                f"Rows {rows.index[ties[0]]} and {rows.index[ties[0] + 1]} have the same "
                f"{ar1.order_by!r}, so they have no order. Name the group that tells series apart.",
            )
        if not follows.any():
            raise InputError(
                "bad_series", f"Each value of {ar1.group!r} has just one row, so ar1 has no series."
            )
        return Series(rows, follows, 0.0 if ar1.rho == "auto" else ar1.rho, ar1.rho == "auto")

    @property
    def log_jacobian(self) -> float:
        """What whitening adds to the log-likelihood."""
        return float(-np.count_nonzero(self.follows) / 2 * np.log1p(-(self.rho**2)))

    def whitened(self, values: Floats) -> Floats:
        """Values in the series' order, less what the row before predicts, at the same variance."""
        fresh = (values - self.rho * np.roll(values, 1)) / np.sqrt(1 - self.rho**2)
        return np.where(self.follows, fresh, values)
