"""R's formula notation, translated into the fields of a spec. Nothing is ever evaluated."""

from schemas.formula.translation import translate

__all__ = ["translate"]
