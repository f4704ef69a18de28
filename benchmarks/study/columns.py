"""Random columns, all correlated through one hidden variable, and random curves of them."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr, ndtri

from benchmarks.in_process import Columns
from benchmarks.tables import FUNCTIONS

_MARGINS = (
    lambda u: u,
    lambda u: ndtri(u),
    lambda u: np.exp(ndtri(u)),
    lambda u: -np.log(u),
    lambda u: np.round(40 * u**1.5),
)
_CURVES = (*FUNCTIONS, lambda u: u, lambda u: np.sin(9 * u), lambda u: np.abs(u - 0.4))


@dataclass
class Source:
    """Each call adds a column to `columns`, and gives its name."""

    random: np.random.Generator
    hidden: np.ndarray
    correlation: float
    columns: Columns = field(default_factory=dict)
    places: Columns = field(default_factory=dict)
    """Each number on a scale of 0 to 1, in which its true curve is drawn."""

    def number(self) -> str:
        share = self._share()
        values = self.pick(_MARGINS)(share) * 10.0 ** self.random.integers(-2, 4)
        scaled = (values - values.min()) / np.ptp(values)
        return self._add(values, self.pick((share, scaled)))

    def hour(self) -> str:
        share = self._share() ** self.pick((1, 2))
        return self._add(24 * share, share)

    def multiplier(self) -> str:
        share = self._share()
        return self._add(self.pick((ndtri(share), 3 * share)), share)

    def category(self, levels: int) -> str:
        name = f"g{len(self.columns)}"
        codes = (levels * self._share() ** self.pick((1, 1.5))).astype(int)
        self.columns[name] = np.array([f"l{code:02}" for code in codes])
        return name

    def curve(self, name: str) -> np.ndarray:
        """With a standard deviation of 1, unless it is flat."""
        values = self.pick(_CURVES)(self.places[name])
        return (values - values.mean()) / (values.std() or 1)

    def level_effects(self, name: str) -> np.ndarray:
        levels, codes = np.unique(self.columns[name], return_inverse=True)
        return self.random.normal(size=len(levels))[codes]

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def _share(self) -> np.ndarray:
        own = self.random.normal(size=len(self.hidden))
        return ndtr(self.correlation**0.5 * self.hidden + (1 - self.correlation) ** 0.5 * own)

    def _add(self, values: np.ndarray, places: np.ndarray) -> str:
        name = f"x{len(self.columns)}"
        self.columns[name], self.places[name] = values, places
        return name
