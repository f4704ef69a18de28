"""Response distributions: one module for each."""

from fitting.families.binomial import Binomial
from fitting.families.family import Family
from fitting.families.gaussian import Gaussian
from fitting.families.multinomial import Multinomial
from schemas.spec import FamilyName

__all__ = ["FAMILIES", "Family"]

FAMILIES: dict[FamilyName, type[Family]] = {
    "gaussian": Gaussian,
    "binomial": Binomial,
    "multinomial": Multinomial,
}
