"""A curve with its standard errors and interval, on either scale."""

import sys
from typing import NamedTuple

import numpy as np

from fitting.arrays import Floats
from fitting.families.links import Link
from fitting.kernels.columns import count_outside
from fitting.posterior import Reference
from schemas.errors import InputError

_LARGEST = sys.float_info.max


class Band(NamedTuple):
    value: Floats
    se: Floats
    lower: Floats
    upper: Floats


def band(
    eta: Floats, variance: Floats, link: Link, reference: Reference, level: float, noise: float = 0
) -> Band:
    """Build the interval on the link scale, with any `noise` variance, and carry it through."""
    variance = np.maximum(variance, 0)
    margin = reference.quantile(level) * np.sqrt(variance + noise)
    ends = link.mean(eta - margin), link.mean(eta + margin)
    se = np.sqrt(variance) * np.abs(link.slope(eta))
    return Band(link.mean(eta), se, np.minimum(*ends), np.maximum(*ends))


def refuse_overflow(answers: Floats, columns: dict[str, Floats]) -> None:
    if count_outside(answers, -_LARGEST, _LARGEST):
        row = int(np.argmin(np.isfinite(answers)))
        name = max(columns, key=lambda name: abs(columns[name][row]))
        raise InputError(
            "overflow",
            f"The answer for row {row} overflows: {name!r} is {columns[name][row]:g} there, far "
            "outside the training range.",
        )
