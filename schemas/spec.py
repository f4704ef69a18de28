"""What to fit: a response, its terms and a family."""

from typing import Literal, Self

from pydantic import Field, model_validator

from schemas.base import Level, Number, Position, Schema, optional
from schemas.terms import Term

FamilyName = Literal["gaussian", "binomial"]
LinkName = Literal["identity", "logit"]


class Response(Schema):
    """A response that is an event: a column above a threshold, or at one of its levels."""

    column: str
    """The column to predict."""
    above: Position | None = optional()
    """The event is that the column is greater than this."""
    positive: Level | None = optional()
    """The event is that the column has this value."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.above is not None and self.positive is not None:
            raise ValueError("give above or positive, not both")
        return self


class FitOptions(Schema):
    """All of a spec but its response and terms, which a formula can stand in for."""

    family: FamilyName | None = optional()
    """By default `binomial` for two classes or a number that is only 0 and 1, else `gaussian`."""
    link: LinkName | None = optional()
    """By default `identity` for `gaussian`, and `logit` for `binomial`."""
    max_dropped: Number = Field(default=0.5, ge=0, le=1)
    """The greatest share of the rows that may be left out for lack of a value."""


class Spec(FitOptions):
    """A model to fit. There is always an intercept."""

    response: str | Response
    """A column's name, or an event defined on a column."""
    terms: list[Term]
    """The terms, whose effects add up."""

    @property
    def outcome(self) -> Response:
        """The response in its long form."""
        return Response(column=self.response) if isinstance(self.response, str) else self.response

    @property
    def reads(self) -> list[str]:
        """Every column that the fit needs, once each."""
        columns = [self.outcome.column, *(column for term in self.terms for column in term.reads)]
        return list(dict.fromkeys(columns))
