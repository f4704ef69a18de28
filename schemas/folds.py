"""Ways to hold rows out."""

from typing import Annotated, Literal, Self

from pydantic import Field, Strict, model_validator

from schemas.base import Schema, optional

Seed = Annotated[int, Strict(), Field(ge=0, lt=2**63)]


class Folds(Schema):
    """The folds of a cross-validation: at random (the default), from a column, or in time."""

    folds: Annotated[int, Strict(), Field(ge=2)] | Literal["loo"] | None = optional()
    """The number of folds, 10 by default; `loo` leaves out one row at a time."""
    seed: Seed | None = optional()
    """Seeds the random folds, which keep the classes' shares. By default 0."""
    fold_column: str | None = optional()
    """A column with one value for each fold."""
    time_column: str | None = optional()
    """Cut the rows, in this column's order, into `folds` + 1 blocks, and predict each block but
    the first from those before it."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.fold_column is not None and (self.folds or self.time_column):
            raise ValueError("fold_column settles the folds: remove folds and time_column")
        if self.folds == "loo" and self.time_column is not None:
            raise ValueError('"loo" cannot go forward in time: give a number of folds')
        if self.seed is not None and (self.reads or self.folds == "loo"):
            raise ValueError("these folds are not random, so seed has no effect: remove it")
        return self

    @property
    def reads(self) -> list[str]:
        return [name for name in (self.fold_column, self.time_column) if name is not None]
