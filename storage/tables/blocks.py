"""A CSV's rows, a block at a time: by polars where it can be trusted, else line by line."""

import codecs
import csv
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from operator import and_

import numpy as np
import polars as pl
import polars.selectors as cs

from schemas.errors import InputError
from storage.tables.dialect import Dialect, records
from storage.tables.heading import Record
from storage.tables.numbers import has_codes, has_long, ungrouped
from storage.tables.raw import blanked
from storage.tables.text import Text

_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))
"""What `str.strip` takes off."""
_VIEW_BYTES = 16
_LINES_IN_QUOTES = 100
"""How far a block is stretched in search of a closing quote."""


@dataclass(frozen=True, slots=True)
class Layout:
    dialect: Dialect
    mark: str
    missing: frozenset[str]
    floats: set[int]
    """The columns to give as floats, in the blocks where they have nothing else."""
    whole: frozenset[int]
    """Those of them that may yet prove to be codes, such as 007, which a float would spoil."""

    @property
    def width(self) -> int:
        return len(self.dialect.header.fields)

    def schema(self, floats: set[int]) -> dict[str, pl.DataType]:
        """Columns go by position, since polars takes a name such as ^x$ for a pattern."""
        return {str(i): pl.Float64() if i in floats else pl.String() for i in range(self.width)}


def blocks(text: Text, layout: Layout) -> Iterator[tuple[list[pl.Series], int]]:
    """Give each block's columns, and the offset of its end.

    The next block is begun meanwhile, and is dropped if the place or the layout has changed.
    """

    def begin(offset: int) -> tuple[Future[list[pl.Series] | None], int]:
        data = _cut(text, offset, layout.width)
        as_now = replace(layout, floats=set(layout.floats))
        return threads.submit(_read_quickly, data, as_now), offset + len(data) - 1

    offset = layout.dialect.header.end
    ahead: dict[tuple[int, int], tuple[Future[list[pl.Series] | None], int]] = {}
    with ThreadPoolExecutor(2) as threads:
        while offset < text.size:
            reading, end = ahead.get((offset, len(layout.floats))) or begin(offset)
            ahead = {(end, len(layout.floats)): begin(end)} if end < text.size else {}
            if (columns := reading.result()) is not None:
                yield columns, (offset := end)
                continue
            frames = _read_carefully(text, layout, offset, end)
            for frame, offset in frames:
                yield _as_wanted(frame, layout), offset


def _cut(text: Text, offset: int, width: int) -> bytes:
    """Whole lines, after the byte that ends the one before.

    That byte keeps polars from taking the start for a byte-order mark or a compressed file's.
    """
    length, room = text.spool.batch, text.spool.memory // 8
    while True:
        end = min(offset + length, text.size)
        end += len(next(text.lines(end), b""))
        data = text.source.read(offset - 1, end - offset + 1)
        # Polars pads each line to the full width, even an empty one.
        row = width * _VIEW_BYTES
        if not length or len(data) * row <= room or _count("\n", data) * row <= room:
            break
        length //= 2
    if _count('"', data) % 2:
        rest = b""
        for line in islice(text.lines(end), _LINES_IN_QUOTES):
            rest += line
            if line.count(b'"') % 2 or len(rest) > text.spool.batch:
                return data + rest
    return data


def _read_quickly(data: bytes, layout: Layout) -> list[pl.Series] | None:
    if layout.dialect.separator == " " or not _is_tidy(data, layout.dialect.separator):
        return None
    frame = _read_regular(data, layout, layout.floats) if layout.floats else None
    if frame is None:
        frame = _read_regular(data, layout, set())
    return None if frame is None else _as_wanted(frame, layout)


def _is_tidy(data: bytes, separator: str) -> bool:
    """Polars merges rows at a bare carriage return, or at a quote that is not around a field.

    It also drops a byte-order mark from the start of a line, as where two files were joined.
    """
    if b"\xef" in data and b"\n" + codecs.BOM_UTF8 in data:
        return False
    if b"\r" in data:
        codes = np.frombuffer(data, np.uint8)
        if (codes[np.flatnonzero(codes[:-1] == ord("\r")) + 1] != ord("\n")).any():
            return False
    if b'"' not in data:
        return True
    ends = rf"\x{ord(separator):02x}\r\n"
    field = rf'(?:(?:"[^"]*")+|[^"{ends}]*)'
    body = pl.Series([data.decode(errors="replace")])
    return bool(body.str.contains(rf"^(?:{field}[{ends}])*{field}$").item())


def _read_regular(data: bytes, layout: Layout, floats: set[int]) -> pl.DataFrame | None:
    """Read with polars, or give None if the block has anything that polars could misread."""
    separator, has_commas = layout.dialect.separator, bool(floats) and layout.mark == ","
    whole = floats & layout.whole
    takes_na = bool(floats) and "NA" in layout.missing and b"N" in data and b"NA" in data
    if whole and _has_leading_zero(data, separator):
        return None
    scan = pl.scan_csv(
        # It would overlook an empty field too many on a last line that has no end.
        data if data.endswith(b"\n") else data + b"\n",
        has_header=False,
        skip_lines=1,
        separator=separator,
        schema=layout.schema(floats),
        decimal_comma=has_commas,
        # It takes one word for a column, and this is the commonest.
        null_values=dict.fromkeys(map(str, floats), "NA") if takes_na else None,
        empty_string_is_null=False,
    )
    try:
        frame = scan.collect()
    except (pl.exceptions.PolarsError, OSError):
        return None
    if any(has_long(frame.to_series(index)) for index in whole):
        return None
    if len(floats) < layout.width:
        if len(data) > csv.field_size_limit() and _has_long_field(frame):
            return None
        frame = frame.with_columns(cs.string().str.strip_chars(_BLANKS))
    # Told of decimal commas, polars still takes 1.234 for a fraction.
    if has_commas and _count_outside_text(".", data, frame):
        return None
    if not _blank(frame.to_series(-1)).any():
        return frame
    kept = frame.filter(~reduce(and_, map(_blank, frame)))
    if takes_na and kept.height < frame.height:
        return None  # A row of these is not an empty one.
    if not _blank(kept.to_series(-1)).any():
        return kept
    # Polars pads a short row, which then looks like one whose last field is empty. It refuses a
    # long one, so the separators' total settles it.
    separators = _count_outside_text(separator, data, frame)
    return kept if separators == frame.height * (frame.width - 1) else None


def _has_leading_zero(data: bytes, separator: str) -> bool:
    """Whether any word starts as 007 does. Blanks and the quote come first in ASCII."""
    codes = np.frombuffer(data, np.uint8)
    is_break = (codes[:-2] <= ord('"')) | (codes[:-2] == ord(separator))
    return bool((is_break & (codes[1:-1] == ord("0")) & (codes[2:] - ord("0") < 10)).any())


def _has_long_field(frame: pl.DataFrame) -> bool:
    lengths = frame.select(cs.string().str.len_bytes().max().fill_null(0))
    return bool(max(lengths.row(0)) > csv.field_size_limit())


def _blank(column: pl.Series) -> pl.Series:
    return column.is_null() if column.dtype == pl.Float64 else (column == "").fill_null(True)


def _count(character: str, data: bytes) -> int:
    if character.encode() not in data:
        return 0
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _count_outside_text(character: str, data: bytes, frame: pl.DataFrame) -> int:
    if not (count := _count(character, data)):
        return 0
    inside = frame.select(cs.string().str.count_matches(character, literal=True).sum())
    return count - sum(column.item() for column in inside)


def _as_wanted(frame: pl.DataFrame, layout: Layout) -> list[pl.Series]:
    return [_as_floats(each, index, layout).rechunk() for index, each in enumerate(frame)]


def _as_floats(column: pl.Series, index: int, layout: Layout) -> pl.Series:
    if index not in layout.floats or column.dtype == pl.Float64:
        return column
    words = blanked(column, layout.missing)
    numbers = ungrouped(words, layout.mark)
    if numbers.null_count() > words.null_count():
        return column
    return column if index in layout.whole and has_codes(words, numbers) else numbers


def _read_carefully(
    text: Text, layout: Layout, offset: int, end: int
) -> Iterator[tuple[pl.DataFrame, int]]:
    """Go on to the first record that reaches `end`."""
    schema, rows = layout.schema(set()), []
    for record in records(text, layout.dialect.separator, offset):
        rows.append(_fields(record, layout.dialect))
        if record.end >= end or len(rows) * len(schema) * _VIEW_BYTES >= text.spool.batch:
            yield pl.DataFrame(rows, schema=schema, orient="row"), record.end
            if record.end >= end:
                return
            rows = []
    yield pl.DataFrame(rows, schema=schema, orient="row"), text.size


def _fields(record: Record, dialect: Dialect) -> list[str]:
    header, fields = dialect.header, record.fields
    width = len(header.fields)
    if len(fields) == width:
        return fields
    if len(fields) < header.reach or record.reach > width:
        raise InputError(
            "ragged_row",
            f"Line {record.line} has {len(fields)} field(s), but the header on line {header.line} "
            f"has {width}. Correct the line, quote any value that contains "
            f"{dialect.separator!r}, or set separator.",
        )
    return (fields + [""] * width)[:width]
