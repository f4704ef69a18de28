"""A straight line."""

import numpy as np

from fitting.bases.pieces import Pieces
from fitting.report import Report
from fitting.terms.term import Term
from fitting.training import Training
from schemas.terms import Linear


def linear(spec: Linear, training: Training) -> Term:
    """Fitted on the centred and scaled column, and reported on the column itself."""
    profile = training.number(spec.column).profile
    rate = 1 / (profile.high - profile.low)
    frames, table = np.array([[profile.mean, rate]]), np.array([[[0.0], [1.0]]])
    basis = Pieces(spec.column, 1, np.empty(0), frames, np.zeros(1, np.uint32), table)
    report = Report([spec.column], np.array([[rate]]), np.array([-profile.mean * rate]))
    return Term(spec, basis, np.eye(1), report)
