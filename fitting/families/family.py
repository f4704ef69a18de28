"""What the solver asks of a response distribution.

Linear predictors η are (m, rows): m is 1 but for a response with several classes.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from fitting.arrays import Floats
from fitting.families.links import LINKS, Link
from schemas.spec import LinkName


class Working(NamedTuple):
    """A batch's deviance, with the derivatives of minus half of it."""

    deviance: float
    score: Floats
    """(m, rows): the first derivatives by η."""
    weight: Floats
    """(m (m + 1) / 2, rows): minus the second derivatives, the upper triangle row by row."""


@dataclass(frozen=True)
class Family(ABC):
    link_name: LinkName

    links: ClassVar[tuple[LinkName, ...]]
    """The links that the family takes, its default first."""
    known_scale: ClassVar[bool] = False
    separable: ClassVar[bool] = False
    """Whether the likelihood can keep rising as η goes to infinity."""

    @property
    def link(self) -> Link:
        return LINKS[self.link_name]

    @property
    def is_least_squares(self) -> bool:
        """Whether the deviance is exactly quadratic in η."""
        return False

    @abstractmethod
    def working(self, y: Floats, eta: Floats) -> Working: ...

    @abstractmethod
    def weight_drift(self, y: Floats, eta: Floats, variance: Floats) -> Floats:
        """(m, rows): the derivative by η of tr(weight · variance), with `variance` as `weight`."""

    @abstractmethod
    def log_likelihood(self, deviance: float, rows: int) -> float: ...
