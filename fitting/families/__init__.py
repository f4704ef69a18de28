"""Response distributions: one module for each."""

from fitting.families.binomial import Binomial
from fitting.families.family import Family
from fitting.families.gamma import Gamma
from fitting.families.gaussian import Gaussian
from fitting.families.multinomial import Multinomial
from fitting.families.negative_binomial import NegativeBinomial
from fitting.families.poisson import Poisson, QuasiPoisson
from fitting.families.tweedie import Tweedie
from schemas.spec import FamilyName

__all__ = ["FAMILIES", "Family"]

FAMILIES: dict[FamilyName, type[Family]] = {
    "gaussian": Gaussian,
    "binomial": Binomial,
    "multinomial": Multinomial,
    "poisson": Poisson,
    "quasipoisson": QuasiPoisson,
    "negative_binomial": NegativeBinomial,
    "gamma": Gamma,
    "tweedie": Tweedie,
}
