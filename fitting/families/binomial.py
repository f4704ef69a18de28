"""Logistic regression."""

import numpy as np

from fitting.arrays import Floats
from fitting.families.family import Family, Working


class Binomial(Family):
    links = ("logit",)
    known_scale = True
    separable = True

    def working(self, y: Floats, eta: Floats) -> Working:
        """Written in the odds of the less likely class, which neither overflow nor cancel."""
        odds = np.exp(-np.abs(eta))
        major = 1 / (1 + odds)
        minor = odds * major
        miss = y - ~np.signbit(eta)
        deviance = 2 * (np.log1p(odds).sum() - np.vdot(miss, eta))
        return Working(float(deviance), miss + np.copysign(minor, eta), minor * major)

    def weight_drift(self, y: Floats, eta: Floats, variance: Floats) -> Floats:
        tilt = np.tanh(eta / 2)
        return np.asarray(variance * tilt * (tilt**2 - 1) / 4)

    def log_likelihood(self, deviance: float, rows: int) -> float:
        return -deviance / 2
