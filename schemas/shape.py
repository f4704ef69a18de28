"""Asking where a curve peaks, rises and falls."""

from pydantic import Field

from schemas.base import Position, Schema


class ShapeQuery(Schema):
    term: str
    """The name of a term of one number."""
    level: float = Field(default=0.95, gt=0, lt=1)
    """The coverage of the intervals, and the confidence that every stretch is as it is called."""
    by: str | None = None
    """For a smooth `by` a category: the level whose curve is meant."""


class Extreme(Schema):
    """The highest or lowest point of the curve over the training range."""

    at: Position
    """Where it is."""
    lower: Position
    """The lower end of the interval for that place."""
    upper: Position
    """Its upper end."""
    effect: float
    """The centred effect there."""
    is_interior: bool
    """False where it is at an end of the range, so that the curve may go on beyond."""


class Stretch(Schema):
    start: Position
    """Where it starts."""
    end: Position
    """Where it ends."""


class Shape(Schema):
    term: str
    """The term's name."""
    peak: Extreme
    """The highest point."""
    trough: Extreme
    """The lowest point."""
    rising: list[Stretch]
    """Where the slope's simultaneous band lies above zero."""
    falling: list[Stretch]
    """Where it lies below zero."""
