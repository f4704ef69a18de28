"""A penalized likelihood, in the model's coefficients."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy.linalg import lapack

from fitting.arrays import Floats, Indices
from fitting.data.observations import Observations
from fitting.data.rows import Rows
from fitting.data.series import Series
from fitting.design import Design
from fitting.families import Family
from fitting.solver.pins import Pin
from fitting.solver.quadratic import Quadratic
from fitting.solver.sweep import Sums, sweep, sweep_drift
from fitting.solver.whitening import SeriesSums


@dataclass(frozen=True)
class Problem:
    """Coefficients are a flat vector: all those of one linear predictor, then the next's."""

    rows: Rows
    design: Design
    family: Family
    lift: Floats
    """(raw, coefficients of one linear predictor)"""
    penalties: Floats
    """(smoothing parameters, coefficients): the diagonal of each penalty."""
    null: Quadratic
    """The deviance around the fit of the intercept alone."""
    series: Series | None = None
    effective_rows: float | None = None
    """For a scale that is not Gaussian's: the Gaussian rows that would say as much about it."""
    pins: tuple[Pin, ...] = ()
    prior: Floats | None = None
    """The precision of a fixed prior. The solver treats it as part of the deviance."""

    @cached_property
    def yardstick(self) -> Floats:
        """δᵀ yardstick δ is the mean square change in η; or its share of the null deviance."""
        hessian = self.null.hessian
        return np.asarray(
            hessian / (self.null.deviance if self.family.link.has_units else hessian[0, 0])
        )

    def start(self) -> Quadratic:
        return self.null if self.prior is None else self.null.with_prior(self.prior)

    def expand(self, coefficients: Floats, near: Quadratic) -> Quadratic:
        """The quadratic at `coefficients`. Least squares needs a sweep only to undo rounding."""
        if self.family.is_least_squares and (moved := near.moved_accurately(coefficients)):
            return moved
        quadratic = self.over(self.rows, coefficients)
        if self.family.link_name not in self.family.canonical and not _is_convex(quadratic):
            quadratic = replace(self, family=self.family.fisher).over(self.rows, coefficients)
        return quadratic if self.prior is None else quadratic.with_prior(self.prior)

    def over(self, rows: Rows, coefficients: Floats) -> Quadratic:
        """The share of some rows in the quadratic at `coefficients`."""
        raw = self.raw(coefficients)
        if self.series is None:
            return reduce(sweep(rows, self.design, self.family, raw), self.lift, coefficients)
        sums = SeriesSums.of(self.series, self.design, self.family, raw)
        return reduce(sums.at(self.series.rho), self.lift, coefficients)

    def deviance(self, coefficients: Floats) -> float:
        return float(
            self.total(
                coefficients, lambda seen, eta: self.family.working(seen, eta).deviance.sum()
            )
        )

    def total(self, coefficients: Floats, task: Callable[[Observations, Floats], Any]) -> Floats:
        """Sum, over the batches, some figures of the observations and η."""
        raw = self.raw(coefficients)

        def over(part: Rows) -> Floats:
            batches = self.design.batches(part)
            figures = (task(Observations.of(batch), runs.times(raw)) for runs, batch in batches)
            return np.asarray(sum(map(np.asarray, figures)))

        return self.rows.total(over)

    def places(self, span: slice) -> list[Indices]:
        """A term's coefficients in each linear predictor, after that predictor's intercept."""
        own, size = np.r_[0, span], self.lift.shape[1]
        return [own + start for start in range(0, len(self.null.at), size)]

    def drift(self, coefficients: Floats, inverse: Floats) -> Floats:
        """The gradient of log|A| by the coefficients, which acts through the weights."""
        raw = self.raw(coefficients)
        blocks = lift_pairs(inverse, self.lift, len(raw))
        return (sweep_drift(self.rows, self.design, self.family, raw, blocks) @ self.lift).ravel()

    def raw(self, coefficients: Floats) -> Floats:
        return coefficients.reshape(-1, self.lift.shape[1]) @ self.lift.T


def _is_convex(quadratic: Quadratic) -> bool:
    """Far from the fit, a link that is not canonical can give weights below zero."""
    hessian = quadratic.hessian
    slack = np.diag(1e-3 * np.abs(hessian.diagonal()) + 1e-9 * np.abs(hessian).max())
    return not lapack.dpotrf(hessian + slack)[1]


def reduce(sums: Sums, lift: Floats, at: Floats) -> Quadratic:
    """Carry a sweep's sums from the raw columns to the coefficients."""
    count, size = len(sums.score), lift.shape[1]
    hessian = np.empty((count, size, count, size))
    for (a, b), gram in zip(_pairs(count), sums.gram, strict=True):
        hessian[a, :, b] = hessian[b, :, a] = lift.T @ gram @ lift
    return Quadratic(at, sums.deviance, (sums.score @ lift).ravel(), hessian.reshape(len(at), -1))


def lift_pairs(matrix: Floats, lift: Floats, count: int) -> Floats:
    """Carry a covariance to the raw columns: a symmetric block for each pair of predictors."""
    size = lift.shape[1]
    blocks = matrix.reshape(count, size, count, size)
    return np.array(
        [lift @ ((blocks[a, :, b] + blocks[b, :, a]) / 2) @ lift.T for a, b in _pairs(count)]
    )


def _pairs(count: int) -> list[tuple[int, int]]:
    return list(combinations_with_replacement(range(count), 2))
