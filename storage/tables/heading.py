"""Finding the header among the first rows of a CSV or a sheet, and naming the columns by it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from schemas.base import Notice
from schemas.errors import InputError, listing
from storage.tables.cells import is_number, quote
from storage.tables.pieces import Pieces
from storage.tables.raw import require_distinct

SAMPLE_RECORDS = 200


@dataclass(frozen=True, slots=True)
class Record:
    """A row of a file that has something in it."""

    line: int
    """Where it starts, counted from 1 as an editor does."""
    fields: list[str]
    end: int = 0
    """In a file of text, the offset of the line after it."""

    @property
    def filled(self) -> list[str]:
        return [field for field in self.fields if field]

    @property
    def reach(self) -> int:
        """The number of fields, less the empty ones at the end."""
        return next(place for place in range(len(self.fields), 0, -1) if self.fields[place - 1])

    @property
    def numbers(self) -> int:
        return sum(is_number(field.replace(",", ".")) for field in self.fields)


@dataclass(frozen=True, slots=True)
class Heading:
    titles: list[Record]
    header: Record

    @property
    def names(self) -> list[str]:
        names = [field or f"column_{place}" for place, field in enumerate(self.header.fields, 1)]
        require_distinct(names, f"Line {self.header.line}")
        return names

    @property
    def warnings(self) -> Iterator[Notice]:
        header = self.header
        if self.titles:
            title = quote(" ".join(self.titles[0].filled))
            yield Notice(
                code="title_skipped",
                detail=f"The header is line {header.line}. What is above it ({title}) was skipped.",
            )
        if header.numbers:
            yield Notice(
                code="numeric_header",
                detail=f"Line {header.line} was read as the header, though it has numbers in it: "
                f"{listing(header.fields)}. If it is a row of data, add a header above it.",
            )

    def is_filler(self, index: int, values: Pieces) -> bool:
        """Tell an unnamed column that is empty, or has the row numbers of R and pandas."""
        if self.header.fields[index]:
            return False
        if not values.any(lambda piece: piece.cast(pl.String) != ""):
            return True
        if index > 0 or values.any(lambda piece: _whole(piece).is_null()):
            return False
        return not values.map(_whole).has_repeats()


def _whole(values: pl.Series) -> pl.Series:
    return values.cast(pl.String).str.strip_suffix(".0").cast(pl.Int64, strict=False)


def find_heading(sample: list[Record]) -> Heading:
    start = _header_index(sample)
    header = sample[start]
    if any("\0" in field for field in header.fields):
        raise InputError(
            "invalid_encoding", f"Line {header.line} is not text. Set encoding, as in utf-16-le."
        )
    if header.numbers == len(header.filled):
        raise InputError(
            "no_header",
            f"Line {header.line} has numbers where the columns' names should be. Add a header.",
        )
    return Heading(sample[:start], header)


def usual_width(sample: list[Record]) -> tuple[int, int]:
    """Give the most common number of fields above one, and how many records have it."""
    counts = Counter(len(record.fields) for record in sample if len(record.fields) > 1)
    return max(counts.items(), key=lambda item: (item[1], item[0]), default=(1, 0))


def _header_index(sample: list[Record]) -> int:
    """Take the first record that spans the table. What comes before it is a title."""
    width, _ = usual_width(sample)
    reach = max(record.reach for record in sample if len(record.fields) == width)
    start = next(index for index, record in enumerate(sample) if record.reach >= reach)
    if start == 0:
        return 0
    # A record with numbers in it is more likely data, under a header that is too short.
    found, before = sample[start], sample[start - 1]
    if found.numbers == len(found.filled) or (found.numbers and len(before.filled) > 1):
        names = [i for i in range(start) if len(sample[i].filled) > 1 and not sample[i].numbers]
        return names[0] if names else 0
    return start
