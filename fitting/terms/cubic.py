"""The natural cubic spline through values at its knots, and its roughness ∫f″²."""

from dataclasses import dataclass

import numpy as np

from fitting.arrays import Floats
from fitting.bases.bsplines import bsplines
from fitting.bases.pieces import Pieces


@dataclass(frozen=True)
class Cubic:
    basis: Pieces
    from_values: Floats
    """(basis.size, knots): the B-splines' weights, from the values at the knots."""
    shapes: Floats
    """(knots, knots - 1): orthonormal values that sum to zero: a line, then ever new wiggles."""
    roughness: Floats
    """Each shape's ∫f″², over the range rescaled to a length of 1. A sum's is the sum of theirs."""

    @staticmethod
    def on(column: str, knots: Floats) -> "Cubic":
        cubics = bsplines(column, knots, 3)
        value, _, curvature, _ = cubics.derivatives(knots)
        ends = curvature[[0, -1]] / np.abs(curvature[[0, -1]]).max(axis=1, keepdims=True)
        from_values = np.linalg.solve(np.vstack([value, ends]), np.eye(len(knots) + 2, len(knots)))
        _, singular, wiggles = np.linalg.svd(_roughness_root(knots), full_matrices=False)
        line = (knots - knots[0]) / np.ptp(knots)
        line -= line.mean()
        shapes = np.column_stack([line / np.linalg.norm(line), wiggles.T])
        basis = cubics.continued(knots[0], knots[-1], order=1)
        return Cubic(basis, from_values, shapes, np.append(0, singular**2))


def _roughness_root(knots: Floats) -> Floats:
    """R with |Rv|² = ∫f″². f″ is linear between knots, and tied to v by a tridiagonal system."""
    count, gaps = len(knots), np.diff(knots) / np.ptp(knots)
    slopes = np.diff(np.eye(count), axis=0) / gaps[:, None]
    overlap = np.diag((gaps[:-1] + gaps[1:]) / 3)
    overlap[np.arange(1, count - 2), np.arange(count - 3)] = gaps[1:-1] / 6
    return np.linalg.solve(np.linalg.cholesky(overlap), np.diff(slopes, axis=0))
