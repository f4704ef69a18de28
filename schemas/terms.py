"""The terms that a model can have, as callers write them."""

from typing import Annotated, Literal, Self

from pydantic import Field, Strict, model_validator

from schemas.base import Count, Level, Position, Schema, optional

Placement = Literal["quantile", "uniform"]
Natural = Annotated[int, Strict(), Field(ge=0)]


class BaseTerm(Schema):
    type: str
    name: Annotated[str, Field(min_length=1)] | None = optional()
    """What replies call the term. By default its column, and `_2`, `_3`, ... for repeats."""

    @property
    def reads(self) -> tuple[str, ...]:
        """The columns that the term is a function of."""
        raise NotImplementedError

    def _require_one_of(self, *fields: str) -> None:
        given = [field for field in fields if getattr(self, field) is not None]
        if len(given) != 1:
            found = f", not {' and '.join(given)}" if given else ""
            raise ValueError(f"a {self.type} term needs exactly one of {', '.join(fields)}{found}")


class ColumnTerm(BaseTerm):
    column: str
    """The column that the term is a function of."""

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column,)


class PlacedTerm(ColumnTerm):
    """A term that cuts its column's range, at places that are either given or counted."""

    placement: Placement | None = optional()
    """Where counted knots go: at `quantile`s (R's type 7; the default) or `uniform`ly."""

    def _require_places(self, given: str, *counts: str) -> None:
        self._require_one_of(given, *counts)
        if self.placement is not None and getattr(self, given) is not None:
            raise ValueError(f"placement has no effect where {given} are given: remove one of them")


class KnottedTerm(PlacedTerm):
    knots: list[Position] | None = optional()
    """The interior knots."""
    n_knots: Natural | None = optional()
    """The number of interior knots."""


class Linear(ColumnTerm):
    """A straight line: `x` in a formula."""

    type: Literal["linear"] = "linear"
    """The kind of term."""


class Factor(ColumnTerm):
    """One coefficient for each level but the reference: `g` or `factor(x)` in a formula."""

    type: Literal["factor"] = "factor"
    """The kind of term."""
    reference: Level | None = optional()
    """The level that the others are compared with. By default the first."""


class Polynomial(ColumnTerm):
    """A polynomial, fitted in an orthogonal basis and reported in powers of x: `poly(x, 3)`."""

    type: Literal["polynomial"] = "polynomial"
    """The kind of term."""
    degree: Count
    """The highest power."""


class Step(PlacedTerm):
    """A constant in each bin: `step(x, cuts=c(30, 60))` or `cut(x, 4)`."""

    type: Literal["step"] = "step"
    """The kind of term."""
    cuts: Annotated[list[Position], Field(min_length=1)] | None = optional()
    """The borders between the bins."""
    bins: Annotated[int, Strict(), Field(ge=2)] | None = optional()
    """The number of bins."""
    closed: Literal["left", "right"] = "left"
    """The end that a bin includes: `left` is [a, b) and `right` is (a, b]."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._require_places("cuts", "bins")
        return self


class Piecewise(KnottedTerm):
    """A polynomial in each region: `piecewise(x, knots=c(50))`."""

    type: Literal["piecewise"] = "piecewise"
    """The kind of term."""
    degree: Count = 3
    """The degree of each piece."""
    continuity: Natural | None = optional()
    """Absent: the curve may jump at a knot. 0: it is continuous. 1: so is its slope, and so on."""
    closed: Literal["left", "right"] = "left"
    """The end that a region includes: `left` is [a, b) and `right` is (a, b]."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._require_places("knots", "n_knots")
        if self.continuity is not None and self.continuity >= self.degree:
            raise ValueError(
                f"continuity must be less than degree ({self.degree}), or the knots do nothing"
            )
        return self


class Spline(KnottedTerm):
    """A regression spline, as R's `bs(x, df=6)`."""

    type: Literal["spline"] = "spline"
    """The kind of term."""
    df: Count | None = optional()
    """The number of coefficients: interior knots plus the degree."""
    degree: Count = 3
    """The degree of each piece."""
    boundary: tuple[Position, Position] | None = optional()
    """The boundary knots. By default the data's range."""
    basis: Literal["b_spline", "truncated_power"] = "b_spline"
    """The basis that coefficients are reported in. The fitted curve is the same."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._require_places("knots", "df", "n_knots")
        if self.df is not None and self.df < self.degree:
            raise ValueError(f"df must be at least the degree ({self.degree})")
        return self


class NaturalSpline(KnottedTerm):
    """A cubic spline that is a straight line beyond its boundary, as R's `ns(x, 4)`."""

    type: Literal["natural_spline"] = "natural_spline"
    """The kind of term."""
    df: Count | None = optional()
    """The number of coefficients: interior knots plus one."""
    boundary: tuple[Position, Position] | None = optional()
    """The boundary knots. By default the data's range."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._require_places("knots", "df", "n_knots")
        return self


class Smooth(ColumnTerm):
    """A penalized spline whose smoothness is chosen by REML, as mgcv's `s(x, bs="cr")`."""

    type: Literal["smooth"] = "smooth"
    """The kind of term."""
    k: Annotated[int, Strict(), Field(ge=3)] | None = optional()
    """The number of knots, which caps the flexibility. By default, enough for the data."""
    basis: Literal["cubic"] = "cubic"
    """`cubic`: a natural cubic spline, penalized by its integrated squared second derivative."""


Term = Annotated[
    Linear | Factor | Polynomial | Step | Piecewise | Spline | NaturalSpline | Smooth,
    Field(discriminator="type"),
]
