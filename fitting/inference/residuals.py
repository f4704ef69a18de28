"""Residuals row by row, and how far each follows the one before."""

import numpy as np

from fitting.arrays import Floats, Indices
from fitting.data.observations import Observations
from fitting.data.rows import Rows
from fitting.data.training import Training
from fitting.solver.problem import Problem

_GLANCE = 4_096


def pearson_residuals(problem: Problem, coefficients: Floats) -> Floats:
    """Of the first linear predictor, in the order of the problem's rows."""
    family, raw = problem.family.fisher, problem.raw(coefficients)

    def over(part: Rows) -> Floats:
        batches = problem.design.batches(part)
        working = (
            family.working(Observations.of(batch), runs.times(raw)) for runs, batch in batches
        )
        return np.concatenate([np.nan_to_num(w.score[0] / np.sqrt(w.weight[0])) for w in working])

    return np.concatenate(list(problem.rows.map(over)))


def autocorrelation(values: Floats) -> float:
    centred = values - values.mean()
    return float(np.nan_to_num(centred[1:] @ centred[:-1] / (centred @ centred)))


def is_autocorrelated(correlation: float, count: int) -> bool:
    return correlation > max(0.1, 3 / np.sqrt(count))


def time_order(training: Training, response: str) -> tuple[str, Indices | slice] | None:
    """A column that gives the rows an order, and that order: the table's own, if the column mostly
    rises down it, as in one series or a stack of them; or else that of a datetime."""
    rows = training.rows
    axes = [
        axis for name, axis in training.axes.items() if not axis.is_category and name != response
    ]
    axes.sort(key=lambda axis: axis.type != "datetime")
    head = rows.at(rows.numbers(np.arange(min(len(rows), _GLANCE)))).whole()
    for axis in axes:
        steps = np.diff(head[axis.name])
        if np.mean(steps > 0) >= 0.5 and np.mean(steps < 0) <= 0.15:
            return axis.name, slice(None)
        if axis.type == "datetime":
            return axis.name, np.argsort(rows.column(axis.name), kind="stable")
    return None
