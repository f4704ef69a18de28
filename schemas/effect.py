"""Asking a model for the curve of one term."""

from typing import Literal, Self

from pydantic import Field, model_validator

from schemas.base import Level, Notice, Schema, optional
from schemas.prediction import CurveOptions
from schemas.table import JsonTable


class EffectOptions(CurveOptions):
    term: str
    """The term's name, as in the model's `terms`."""
    kind: Literal["effect", "prediction"] = "effect"
    """`effect`: the term alone, on the link scale, centred over the training rows. `prediction`:
    the whole model on the response scale, with the other columns held."""
    grid: int | None = Field(default=None, ge=2)
    """The number of even points over the training range; 100 by default. A factor has none: its
    effect is given at every level."""


class EffectRequest(EffectOptions):
    at: JsonTable | None = None
    """A table of points, in place of the grid."""
    hold: dict[str, Level] | None = None
    """With `prediction`: values for the other columns, in place of each number's mean and each
    category's most common level."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.at is not None and self.grid is not None:
            raise ValueError("give grid or at, not both")
        if self.hold is not None and self.kind != "prediction":
            raise ValueError('hold has no effect unless kind is "prediction"')
        return self


class Effect(Schema):
    """A curve with its band. Each list has one entry per point."""

    term: str
    """The term's name."""
    at: dict[str, list[Level]]
    """The points."""
    effect: list[float]
    """The curve."""
    se: list[float | None]
    """Its standard error."""
    lower: list[float | None]
    """The lower end of the interval."""
    upper: list[float | None]
    """The upper end of the interval."""
    held: dict[str, Level] | None = optional()
    """With `prediction`: the values that the other columns were held at."""
    extrapolated: list[int]
    """The points that lie outside the training range."""
    warnings: list[Notice]
    """What the caller should know about the curve."""
