"""An intercept for each level, under a ridge penalty."""

import numpy as np

from fitting.bases.pieces import Pieces
from fitting.data.training import Training
from fitting.terms.term import Term
from schemas.terms import RandomEffect


def random_effect(spec: RandomEffect, training: Training) -> Term:
    """Raw column 0 is for anything below the least level: an unseen one, whose effect is zero."""
    covariate = training.category(spec.column, training.limits.max_coefficients)
    values = covariate.profile.distinct
    return Term(
        spec,
        Pieces.indicators(spec.column, values),
        np.eye(len(values) + 1)[:, 1:],
        penalties=(np.ones(len(values)),),
        is_centred=False,
        factors=frozenset([spec.column]),
        landmarks={"levels": [covariate.axis.label(value) for value in values.tolist()]},
    )
