"""Links between the mean μ and the linear predictor η."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from fitting.arrays import Floats
from schemas.spec import LinkName


@dataclass(frozen=True)
class Link:
    predictor: Callable[[Floats], Floats]
    """η(μ)"""
    mean: Callable[[Floats], Floats]
    """μ(η)"""
    slope: Callable[[Floats], Floats]
    """dμ/dη, at η"""
    is_log: bool = False
    """Whether a difference in η is the log of a ratio: of means, or of odds."""


_LOGIT = Link(logit, expit, lambda eta: expit(eta) * expit(-eta), is_log=True)

LINKS: dict[LinkName, Link] = {
    "identity": Link(lambda mu: mu, lambda eta: eta, np.ones_like),
    "logit": _LOGIT,
    "softmax": _LOGIT,  # Intervals are built for each class against the rest.
}
