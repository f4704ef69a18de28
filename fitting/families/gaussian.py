"""Least squares."""

import numpy as np

from fitting.arrays import Floats
from fitting.families.family import Family, Working


class Gaussian(Family):
    links = ("identity",)

    @property
    def is_least_squares(self) -> bool:
        return True

    def working(self, y: Floats, eta: Floats) -> Working:
        residual = y - eta
        return Working(float(np.vdot(residual, residual)), residual, np.ones_like(eta))

    def weight_drift(self, y: Floats, eta: Floats, variance: Floats) -> Floats:
        return np.zeros_like(eta)

    def log_likelihood(self, deviance: float, rows: int) -> float:
        return float(-rows / 2 * (np.log(2 * np.pi * deviance / rows) + 1))
