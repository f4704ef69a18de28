"""Terms that are smoothed: by a penalty, or locally."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, Strict

from schemas.base import Number, optional
from schemas.terms.base import Choice, ColumnTerm, Natural, up_to


class Smooth(ColumnTerm):
    """A penalized spline whose smoothness is chosen by REML, as mgcv's `s(x, bs="cr")`."""

    type: Literal["smooth"] = "smooth"
    """The kind of term."""
    k: Annotated[int, Strict(), Field(ge=3)] | None = optional()
    """The number of knots, which caps the flexibility. By default, enough for the data."""
    basis: Literal["cubic"] = "cubic"
    """`cubic`: a natural cubic spline, penalized by its integrated squared second derivative."""
    df: Choice[Annotated[Number, Field(ge=1)]] | None = optional()
    """In place of REML: a smoothing spline with these degrees of freedom, as in R's `gam`."""

    automatic: ClassVar = {"df": up_to(10)}


class Local(ColumnTerm):
    """Local regression with tricube weights, fitted as by backfitting: `lo(x, span=0.5)`."""

    type: Literal["local"] = "local"
    """The kind of term."""
    span: Choice[Annotated[Number, Field(gt=0, le=1)]] = 0.5
    """The share of the rows in each neighbourhood."""
    degree: Choice[Annotated[Natural, Field(le=2)]] = 1
    """The degree of the local polynomials: 0, 1 or 2."""

    automatic: ClassVar = {"span": [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2], "degree": [0, 1, 2]}
