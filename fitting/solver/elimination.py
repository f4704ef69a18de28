"""A quadratic from which the groups' effects b have been eliminated.

With C = ZᵀWX, D = ZᵀWZ and a ridge λ|b|², the best b for any β is explicit. What is left is a
quadratic in β alone, with the Schur complement XᵀWX - Cᵀ(D + λ)⁻¹C as its Hessian, so the rest of
the solver works on it as on any other.
"""

from dataclasses import dataclass

import numpy as np

from fitting.arrays import Floats
from fitting.solver.quadratic import CANCELLATION, Border, Quadratic

_TILE = 1024
"""Groups at a time, so that their scaled rows stay in the cache."""


@dataclass(frozen=True, kw_only=True)
class Eliminated(Quadratic):
    """Its deviance includes λ|b|²."""

    joint: Quadratic
    groups: Border
    ridge: float

    @staticmethod
    def of(joint: Quadratic, ridge: float) -> "Eliminated":
        groups = joint.border
        assert groups is not None
        pull, variances = groups.score - ridge * groups.at, 1 / (groups.weights + ridge)
        slack = float(pull**2 @ variances)
        return Eliminated(
            joint.at,
            joint.deviance + ridge * float(groups.at @ groups.at) - slack,
            joint.score - (pull * variances) @ groups.cross @ groups.lift,
            joint.hessian - weighted_gram(groups, variances),
            slack=slack,
            log_ratio=float(np.log1p(np.maximum(groups.weights, 0) / ridge).sum()),
            joint=joint,
            groups=groups,
            ridge=ridge,
        )

    @property
    def gram(self) -> Floats:
        return self.joint.hessian

    @property
    def variances(self) -> Floats:
        """(D + λ)⁻¹"""
        return 1 / (self.groups.weights + self.ridge)

    def effects(self, coefficients: Floats, share: float = 1) -> Floats:
        """The best b for this β; or, if β came a `share` of a Newton step, b after that share."""
        groups = self.groups
        moved = groups.cross @ (groups.lift @ (coefficients - self.joint.at))
        return (
            groups.at + (share * (groups.score - self.ridge * groups.at) - moved) * self.variances
        )

    def roughness(self, coefficients: Floats) -> float:
        return self.ridge * float(np.square(self.effects(coefficients)).sum())

    def loaded(self, values: Floats) -> Floats:
        """Uᵀ values, where U = (D + λ)⁻¹C is how b falls as β rises."""
        return (values * self.variances) @ self.groups.cross @ self.groups.lift

    def spreads(self, inverse: Floats) -> Floats:
        """The diagonal of C inverse Cᵀ."""
        cross, lift = self.groups.cross, self.groups.lift
        raw = lift @ inverse @ lift.T
        tiles = np.split(cross, range(_TILE, len(cross), _TILE))
        return np.concatenate([np.einsum("ij,ij->i", tile @ raw, tile) for tile in tiles])

    def moved_accurately(self, to: Floats) -> Quadratic | None:
        moved = super().moved_accurately(to)
        return moved if moved and self.joint.deviance <= CANCELLATION * moved.deviance else None

    def __sub__(self, part: Quadratic) -> "Eliminated":
        return Eliminated.of(self.joint - part, self.ridge)


def weighted_gram(groups: Border, weights: Floats) -> Floats:
    """Cᵀ diag(weights) C, in the coefficients."""
    size = groups.cross.shape[1]
    gram, roots = np.zeros((size, size)), np.sqrt(weights)[:, None]
    for low in range(0, len(roots), _TILE):
        tile = groups.cross[low : low + _TILE] * roots[low : low + _TILE]
        gram += tile.T @ tile
    return groups.lift.T @ gram @ groups.lift
