"""Evaluating some of a model's terms, with standard errors, at any rows."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from fitting.arrays import Batch, Floats, Indices
from fitting.block import Block, lift
from fitting.design import Design, Runs
from fitting.posterior import Posterior
from fitting.rows import BATCH_ROWS, Rows
from fitting.solver.problem import lift_pairs


class Curve:
    """The sum of some blocks, with their coefficients folded into the raw columns."""

    def __init__(
        self, blocks: Sequence[Block], posterior: Posterior, chosen: Indices, intercept: bool
    ) -> None:
        self._design = Design([block.basis for block in blocks])
        self._lift = lift(self._design, blocks)[:, 0 if intercept else 1 :]
        self._posterior, self._chosen = posterior, chosen
        self._raw = np.atleast_2d(posterior.coefficients[chosen]) @ self._lift.T

    def value(self, count: int, columns: Batch) -> Floats:
        """(m, rows)"""
        return self._over(count, columns, lambda runs: runs.times(self._raw))

    def variance(self, count: int, columns: Batch) -> Floats:
        """(m (m + 1) / 2, rows): the covariances of the linear predictors, row by row."""

        def forms(runs: Runs) -> Floats:
            return np.array([runs.quadratic_form(block) for block in self._covariance])

        return self._over(count, columns, forms)

    @cached_property
    def _covariance(self) -> Floats:
        chosen = self._chosen.ravel()
        if not len(chosen):
            return np.zeros((len(self._raw), self._design.size, self._design.size))
        return lift_pairs(self._posterior.covariance[np.ix_(chosen, chosen)], self._lift)

    def _over(self, count: int, columns: Batch, task: Callable[[Runs], Floats]) -> Floats:
        if count <= BATCH_ROWS // 16:
            return task(self._design.runs(count, columns))
        rows = Rows({name: values.__getitem__ for name, values in columns.items()}, range(count))
        return np.concatenate([task(runs) for runs, _ in self._design.batches(rows)], axis=1)
