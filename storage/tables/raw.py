"""Columns as a file gives them, before their types are settled."""

import difflib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from schemas.base import Level, Notice
from schemas.datasets import ReadOptions
from schemas.errors import InputError, listing
from storage.tables import cells

_SAMPLE_SIZE = 1000


@dataclass(frozen=True)
class RawColumn:
    name: str
    values: pl.Series
    options: ReadOptions
    missing: frozenset[str]
    """The words that mean missing."""
    untyped: bool = False
    """Whether text may stand for numbers or booleans, as in a CSV. In JSON, text is meant."""
    expects_comma: bool = False
    """Whether the file as a whole looks written with decimal commas."""
    literals: Mapping[str, Level] = field(default_factory=dict)
    """In a JSON or sheet column of mixed types, the value behind each text that was not text."""
    place: Callable[[int], str] = "row {}".format
    """Where a row is, in words."""

    @cached_property
    def text(self) -> pl.Series:
        """The values as text, with null where one is missing."""
        text = self.values.cast(pl.String)
        absent = text.is_in(["", *self.missing])
        return text.set(absent, None) if absent.any() else text

    @cached_property
    def sample(self) -> pl.Series:
        """Values from all over the column: enough to rule out a reading without trying it."""
        present = self.text.drop_nulls()
        # An odd step keeps clear of the commonest cycles in a table's rows.
        return present.gather_every(len(present) // _SAMPLE_SIZE | 1)

    @property
    def is_text(self) -> bool:
        return self.values.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Time, pl.Null)

    @property
    def is_readable(self) -> bool:
        dtype = self.values.dtype
        return self.is_text or dtype.is_numeric() or dtype in (pl.Boolean, pl.Date, pl.Datetime)

    def fault(self, code: str, where: pl.Series, problem: str) -> InputError:
        """Blame the first row that `where` marks."""
        row = where.arg_true()[0]
        return cells.fault(code, self.name, self.place(row), self.text[row], problem)


@dataclass(frozen=True, slots=True)
class RawTable:
    columns: dict[str, RawColumn]
    warnings: list[Notice] = field(default_factory=list)


def coded(values: pl.Series) -> pl.Series:
    """Store text that repeats as codes, so that each word need be looked at only once."""
    if values.dtype not in (pl.String, pl.Categorical):
        return values
    sample = values.gather_every(len(values) // _SAMPLE_SIZE | 1).cast(pl.String)
    words = sample.unique().drop_nulls()
    if len(values) < _SAMPLE_SIZE or not 0 < len(words) < len(sample) / 4:
        return values
    codes = values.cast(pl.Enum(words), strict=False)
    if codes.null_count() == values.null_count():
        return codes
    return values.cast(pl.Enum(values.unique().drop_nulls().cast(pl.String)))


def distinct(text: pl.Series) -> pl.Series:
    """Give the words of `coded` text in the order of their codes, and other text as it is."""
    return text.dtype.categories if isinstance(text.dtype, pl.Enum) else text


def missing_words(options: ReadOptions, untyped: bool) -> frozenset[str]:
    """Where a format has a null of its own, `NA` is a word like any other unless declared."""
    if options.missing is None:
        return frozenset(cells.MISSING_WORDS if untyped else ())
    entries = options.missing
    return frozenset([*entries, *(word.strip() for entry in entries for word in entry.split(","))])


def absent_column(name: str, present: Collection[str]) -> InputError:
    close = difflib.get_close_matches(name, present, n=1)
    hint = f"Is {close[0]!r} meant?" if close else f"It has {listing(present) or 'no columns'}."
    return InputError(
        "missing_column", f"The model needs the column {name!r}, which the table lacks. {hint}"
    )
