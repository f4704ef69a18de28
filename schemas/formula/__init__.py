"""R's formula notation, translated into a response and terms. Nothing is ever evaluated."""

from schemas.formula.translation import translate

__all__ = ["translate"]
