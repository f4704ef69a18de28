"""A curve with its standard errors and interval, on either scale."""

import sys
from typing import NamedTuple

import numpy as np

from fitting.arrays import Batch, Floats
from fitting.families.links import LINKS
from fitting.kernels.columns import count_outside
from fitting.model import Model
from schemas.errors import InputError

_LARGEST = sys.float_info.max


class Band(NamedTuple):
    """Each is (answers, rows)."""

    value: Floats
    se: Floats
    lower: Floats
    upper: Floats


def band(
    model: Model, eta: Floats, covariance: Floats, as_mean: bool, level: float, noise: float = 0
) -> Band:
    """Build the interval on the link scale, with any `noise` variance, and carry it through."""
    family = model.family
    link = family.link if as_mean else LINKS["identity"]
    centre, variance = (family.towards_mean if as_mean else family.on_link_scale)(eta, covariance)
    variance = np.maximum(variance, 0)
    margin = model.posterior.reference.quantile(level) * np.sqrt(variance + noise)
    ends = link.mean(centre - margin), link.mean(centre + margin)
    se = np.sqrt(variance) * np.abs(link.slope(centre))
    return Band(family.mean(eta) if as_mean else centre, se, np.minimum(*ends), np.maximum(*ends))


def refuse_overflow(answers: Floats, columns: Batch) -> None:
    if count_outside(answers.ravel(), -_LARGEST, _LARGEST):
        row = int(np.isfinite(answers).all(axis=0).argmin())
        name = max(columns, key=lambda name: abs(columns[name][row]))
        raise InputError(
            "overflow",
            f"The answer for row {row} overflows: {name!r} is {columns[name][row]:g} there, far "
            "outside the training range.",
        )
