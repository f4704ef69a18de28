"""Evaluating some of a model's terms, with standard errors, at any rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from fitting.arrays import Batch, Floats, Indices
from fitting.block import Block, lift, spans
from fitting.data.rows import BATCH_ROWS, Rows
from fitting.data.variable import Variable
from fitting.design import Design, Runs
from fitting.posterior import Posterior
from fitting.solver.problem import lift_pairs
from schemas.prediction import Extrapolation

_TAIL_ORDER = {"linear": 1, "clamp": 0}


class Curve:
    """The sum of some blocks, with their coefficients folded into the raw columns."""

    def __init__(self, blocks: Sequence[Block], posterior: Posterior, chosen: Indices) -> None:
        """`chosen` (m, count) has the blocks' coefficients, after the intercept if it counts."""
        self.blocks, self._posterior, self._chosen = blocks, posterior, chosen
        self.design = Design([block.basis for block in blocks])
        matrix = lift(self.design, blocks)
        self.lift = matrix[:, matrix.shape[1] - chosen.shape[1] :]
        self.coefficients = posterior.coefficients[chosen]
        self.raw = self.coefficients @ self.lift.T

    @staticmethod
    def of(
        blocks: Sequence[Block],
        posterior: Posterior,
        variables: Mapping[str, Variable],
        extrapolation: Extrapolation,
        index: int | None = None,
    ) -> "Curve":
        """The whole linear predictor, or the centred share of the term at `index`."""
        size = 1 + sum(len(block.means) for block in blocks)
        chosen = np.arange(len(posterior.coefficients)).reshape(-1, size)
        if index is not None:
            blocks, chosen = [blocks[index]], chosen[:, spans(blocks)[index]]
        if (order := _TAIL_ORDER.get(extrapolation)) is not None:
            ranges = {name: known.range for name, known in variables.items() if known.range}
            blocks = [replace(b, basis=b.basis.extrapolating(ranges, order)) for b in blocks]
        return Curve(blocks, posterior, chosen)

    def relative_to(self, point: Batch) -> "Curve":
        """One term's curve, centred on a point in place of its mean."""
        (block,) = self.blocks
        moved = replace(block, means=block.means + self.design.dense(1, point, self.lift)[:, 0])
        return Curve([moved], self._posterior, self._chosen)

    def with_more_covariance(self, extra: Floats) -> "Curve":
        posterior = replace(self._posterior, covariance=self._posterior.covariance + extra)
        return Curve(self.blocks, posterior, self._chosen)

    def slope(self, column: str) -> "Curve":
        """The derivative of one term's curve."""
        (block,) = self.blocks
        basis, map = block.basis.slope(column, block.map)
        return Curve(
            [Block(block.name, basis, map, np.zeros_like(block.means))],
            self._posterior,
            self._chosen,
        )

    def value(self, count: int, columns: Batch) -> Floats:
        """(m, rows)"""
        return self._at(count, columns, lambda runs: runs.times(self.raw))

    def over(self, rows: Rows) -> Floats:
        return self.design.times(rows, self.raw)

    def variance(self, count: int, columns: Batch) -> Floats:
        """(m (m + 1) / 2, rows): the covariances of the linear predictors, row by row."""

        def forms(runs: Runs) -> Floats:
            return np.array([runs.quadratic_form(block) for block in self._raw_covariance])

        return self._at(count, columns, forms)

    @cached_property
    def covariance(self) -> Floats:
        """Of the curve's own coefficients."""
        return self._posterior.covariance[np.ix_(self._chosen.ravel(), self._chosen.ravel())]

    @cached_property
    def _raw_covariance(self) -> Floats:
        return lift_pairs(self.covariance, self.lift, len(self.raw))

    def _at(self, count: int, columns: Batch, task: Callable[[Runs], Floats]) -> Floats:
        if count <= BATCH_ROWS // 16:
            return task(self.design.runs(count, columns))
        rows = Rows({name: values.__getitem__ for name, values in columns.items()}, range(count))
        return self.design.collect(rows, task)
