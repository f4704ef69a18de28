"""What to fit: a response, its terms and a family."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from schemas.base import Level, Number, Position, Schema, optional
from schemas.features import Condition, Feature
from schemas.folds import Folds
from schemas.terms import Term

FamilyName = Literal["gaussian", "binomial", "multinomial"]
LinkName = Literal["identity", "logit", "softmax"]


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

    @property
    def is_event(self) -> bool:
        return self.above is not None or self.positive is not None


class FitOptions(Schema):
    """All of a spec but its response and terms, which a formula can stand in for."""

    family: FamilyName | None = optional()
    """By default `binomial` for two classes or a number that is only 0 and 1, `multinomial` for
    more classes, and `gaussian` for other numbers."""
    link: LinkName | None = optional()
    """By default `identity` for `gaussian`, `logit` for `binomial`, `softmax` for `multinomial`."""
    where: list[Condition] | None = optional()
    """Conditions that a row must all meet to be used."""
    features: Annotated[dict[str, Feature], Field(max_length=200)] | None = optional()
    """Derived columns, by name. They are kept in the model, so predictions take raw columns."""
    cv: Folds | None = optional()
    """The folds that choose among a term's candidates. By default 10, at random."""
    max_dropped: Number = Field(default=0.5, ge=0, le=1)
    """The greatest share of the rows that may be left out for lack of a value."""


class Spec(FitOptions):
    """A model to fit. There is always an intercept."""

    response: str | Response
    """A column's name, or an event defined on a column."""
    terms: list[Term]
    """The terms, whose effects add up."""

    @model_validator(mode="after")
    def _check_features(self) -> Self:
        later = set(self.features or ())
        for name, feature in (self.features or {}).items():
            if clash := later.intersection(feature.reads):
                raise ValueError(
                    f"the feature {name!r} reads {clash.pop()!r}, which is itself or a later "
                    "feature: give it a new name, or reorder them"
                )
            later.remove(name)
        return self

    @property
    def outcome(self) -> Response:
        """The response in its long form."""
        return Response(column=self.response) if isinstance(self.response, str) else self.response

    @property
    def variables(self) -> list[str]:
        """The columns and features that a row must have a value in, once each."""
        columns = [self.outcome.column, *(column for term in self.terms for column in term.reads)]
        return list(dict.fromkeys(columns))

    @property
    def reads(self) -> list[str]:
        """Every column of the data that the fit needs, once each."""
        features = self.features or {}
        names = [
            *self.variables,
            *(condition.column for condition in self.where or ()),
            *(column for feature in features.values() for column in feature.reads),
            *(self.cv.reads if self.cv else ()),
        ]
        return [name for name in dict.fromkeys(names) if name not in features]
