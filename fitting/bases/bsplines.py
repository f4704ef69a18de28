"""B-splines, as piecewise polynomials."""

import numpy as np

from fitting.arrays import Floats
from fitting.bases.pieces import Pieces


def bsplines(column: str, edges: Floats, degree: int, multiplicity: int = 1) -> Pieces:
    """The B-splines on `edges`, which are the interior knots with the boundary on either side.

    Each time an interior knot is repeated, one more derivative may jump there.
    """
    repeats = np.full(len(edges), multiplicity)
    repeats[[0, -1]] = degree + 1
    return _on_knots(column, np.repeat(edges, repeats), edges, degree, multiplicity)


def even_cubics(column: str, edges: Floats) -> Pieces:
    """The cubic B-splines on even `edges`, with three more knots beyond each end."""
    beyond = (edges[1] - edges[0]) * np.arange(1, 4)
    return _on_knots(column, np.r_[edges[0] - beyond[::-1], edges, edges[-1] + beyond], edges, 3, 1)


def _on_knots(column: str, knots: Floats, edges: Floats, degree: int, multiplicity: int) -> Pieces:
    first = multiplicity * np.arange(len(edges) - 1)
    half = np.diff(edges) / 2
    origin = edges[:-1] + half
    around = (knots[first[:, None] + np.arange(2 * degree + 2)] - origin[:, None]) / half[:, None]
    frames = np.column_stack([origin, 1 / half])
    size = len(knots) - degree - 1
    table = _cox_de_boor(around, degree)
    return Pieces(column, size, edges[1:-1].copy(), frames, first.astype(np.uint32), table)


def _cox_de_boor(knots: Floats, degree: int) -> Floats:
    """Run the recurrence on polynomials' coefficients, given the knots around each interval."""
    table = np.ones((len(knots), 1, 1))
    for order in range(1, degree + 1):
        left = knots[:, None, degree + 1 - order : degree + 1]
        right = knots[:, None, degree + 1 : degree + 1 + order]
        scaled = table / (right - left)
        table = np.zeros((len(knots), order + 1, order + 1))
        table[:, :-1, 1:] -= left * scaled
        table[:, 1:, 1:] += scaled
        table[:, :-1, :-1] += right * scaled
        table[:, 1:, :-1] -= scaled
    return table
