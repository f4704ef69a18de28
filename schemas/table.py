"""Typed columns: what `storage` reads and `fitting` computes on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from schemas.base import Level, Position, Schema, optional

ColumnType = Literal["number", "category", "boolean", "datetime"]

JsonTable = (
    Annotated[list[dict[str, Any]], Field(fail_fast=True)]
    | Annotated[dict[str, list[Any]], Field(fail_fast=True)]
)
"""An array of row objects, or an object of equal-length columns."""

MICROSECONDS_PER_DAY = 86_400_000_000
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True, slots=True)
class Column:
    """One column as contiguous floats, with NaN where a value is missing.

    A number is itself. A datetime is days since 1970, in UTC if it is `zoned`. A category or a
    boolean is an index into `levels`.
    """

    type: ColumnType
    values: NDArray[np.float64]
    levels: tuple[Level, ...] = ()
    zoned: bool = False
    stray: str | None = None
    """In a category that is mostly numbers, the first word that is not one."""


Table = Mapping[str, Column]


class Input(Schema):
    """A column that a model reads, as it was in the training rows."""

    name: str
    """The column's name."""
    type: ColumnType
    """The type that a request's values are read as."""
    range: tuple[Position, Position] | None = optional()
    """The least and greatest value, where a term uses the column as a number."""
    levels: list[Level] | None = optional()
    """The values that the model knows, in order, where a term uses the column as a factor."""
    zoned: bool | None = optional()
    """For a datetime: whether its times carry a zone. Times with and without one never mix."""


Reader = Callable[[JsonTable, Sequence[Input]], Table]
"""Reads some columns of a JSON table as the types that a model was fitted on."""


def to_days(moment: datetime) -> float:
    """Count days since 1970, rounding as a whole column's microseconds divided by a day's do."""
    epoch = _EPOCH if moment.tzinfo is None else _EPOCH.replace(tzinfo=UTC)
    return float((moment - epoch) // timedelta(microseconds=1)) / MICROSECONDS_PER_DAY


def to_iso(days: float, zoned: bool) -> str:
    """Write days since 1970 as ISO 8601; an unzoned midnight is a date."""
    moment = _EPOCH + timedelta(milliseconds=round(days * 86_400_000))
    if to_days(moment) != days:
        moment = _EPOCH + timedelta(microseconds=round(days * MICROSECONDS_PER_DAY))
    text = moment.isoformat()
    return text + "Z" if zoned else text.removesuffix("T00:00:00")
