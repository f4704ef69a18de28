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

    def start(self, means: Floats) -> Floats:
        """(m,): the intercepts of the null model, from the mean response or the classes' shares."""
        return self.link.predictor(means)

    def mean(self, eta: Floats) -> Floats:
        """(answers, rows): one answer, or one for each class."""
        return self.link.mean(eta)

    def per_answer(self, values: Floats) -> Floats:
        """(answers, ...), from values that are laid out as η."""
        return values

    def on_link_scale(self, eta: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        """Each answer's η and its variance; `covariance` is laid out as `Working.weight`."""
        return eta, covariance

    def towards_mean(self, eta: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        """What `link` turns into each answer's mean, and its variance."""
        return eta, covariance

    @abstractmethod
    def working(self, y: Floats, eta: Floats) -> Working: ...

    @abstractmethod
    def weight_drift(self, y: Floats, eta: Floats, variance: Floats) -> Floats:
        """(m, rows): the derivative by η of tr(weight · variance), with `variance` as `weight`."""

    @abstractmethod
    def log_likelihood(self, deviance: float, rows: int) -> float: ...
