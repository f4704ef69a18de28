"""Scanning one column."""

import numpy as np
from numba import float64, uint32

from fitting.arrays import Floats, Starts
from fitting.kernels.compiler import kernel, reads, writes


@kernel(reads(float64), float64, float64)
def count_outside(x: Floats, low: float, high: float) -> int:
    """Count the values that are not in [low, high], NaN among them."""
    inside = 0
    for row in range(len(x)):
        inside += (x[row] >= low) & (x[row] <= high)
    return len(x) - inside


@kernel(reads(float64), float64)
def sample_by_hash(x: Floats, share: float) -> Floats:
    """Keep the values whose hash lies in the lowest `share` of all hashes.

    A value is kept or not wherever it stands, so the sample does not depend on the rows' order.
    """
    kept = np.empty(len(x) + 1)
    count = 0
    threshold = np.int64(share * 2.0**53)
    for row in range(len(x)):
        value = np.float64(x[row] + 0.0)  # -0.0 becomes 0.0
        bits = value.view(np.uint64)
        bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
        kept[np.uint64(count)] = value
        count += int(np.int64(bits >> np.uint64(11)) < threshold)
    return kept[:count].copy()


@kernel(reads(uint32), reads(float64), reads(float64), writes(float64, 2))
def add_by_bin(bins: Starts, scores: Floats, weights: Floats, sums: Floats) -> None:
    """Add each row's score, its square and its weight to its bin's three sums."""
    for row in range(len(bins)):
        sums[bins[row], 0] += scores[row]
        sums[bins[row], 1] += scores[row] ** 2
        sums[bins[row], 2] += weights[row]
