"""Reading CSV and TSV into columns of text."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from schemas.base import Notice
from schemas.datasets import ReadOptions
from schemas.errors import InputError, listing
from storage.tables.cells import quote
from storage.tables.dialect import Dialect, Record, recognize, records
from storage.tables.raw import RawColumn, RawTable, missing_words

_BATCH_ROWS = 50_000


def read_delimited(data: bytes, options: ReadOptions, separator: str | None) -> RawTable:
    dialect = recognize(data, separator)
    names = _names(dialect.header)
    frame = _read_regular(data, dialect, names)
    if frame is None:
        frame = _read_carefully(data, dialect, names)
    missing = missing_words(options, untyped=True)
    place = partial(_place, data, dialect)
    columns = {
        name: RawColumn(
            name, frame[name], options, missing, True, dialect.expects_comma, place=place
        )
        for index, (name, given) in enumerate(zip(names, dialect.header.fields, strict=True))
        if given or not _is_filler(frame[name], index)
    }
    return RawTable(columns, list(_warnings(dialect)))


def _names(header: Record) -> list[str]:
    names = [field or f"column_{place}" for place, field in enumerate(header.fields, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            "duplicate_column",
            f"Line {header.line} has more than one column named {listing(repeated)}. "
            "Give each column its own name.",
        )
    return names


def _read_regular(data: bytes, dialect: Dialect, names: list[str]) -> pl.DataFrame | None:
    """Read with polars, or give None if the file has anything that polars could misread."""
    lines = dialect.header.last_line
    if dialect.separator == " " or _has_bare_returns(data, lines):
        return None
    fields = pl.all().fill_null("")
    try:
        frame = (
            pl.scan_csv(
                data,
                has_header=False,
                skip_lines=lines,
                separator=dialect.separator,
                schema={str(index): pl.String for index in range(len(names))},
                empty_string_is_null=False,
            )
            .select(fields.str.strip_chars() if _may_be_padded(data, dialect) else fields)
            .collect()
        )
    except (pl.exceptions.PolarsError, OSError):
        return None
    quoted = b'"' in data
    # Polars does not see a quote that follows a space.
    if quoted and any(column.str.starts_with('"').any() for column in frame):
        return None
    if (frame.to_series(-1) == "").any():
        kept = frame.filter(pl.any_horizontal(pl.all() != ""))
        # Polars pads a short row, which then looks like one whose last field is empty.
        if (kept.to_series(-1) == "").any() and not _is_rectangular(data, dialect, frame, quoted):
            return None
        frame = kept
    frame.columns = names
    return frame


def _may_be_padded(data: bytes, dialect: Dialect) -> bool:
    start = _body_start(data, dialect.header.last_line)
    blanks = {" ", "\t", "\u00a0"} - {dialect.separator}
    return any(data.find(blank.encode()[-1:], start) >= 0 for blank in blanks)


def _body_start(data: bytes, lines: int) -> int:
    start = 0
    for _ in range(lines):
        start = data.find(b"\n", start) + 1 or len(data)
    return start


def _has_bare_returns(data: bytes, lines: int) -> bool:
    head = data[: _body_start(data, lines)]
    return head.count(b"\r") != head.count(b"\r\n")


def _is_rectangular(data: bytes, dialect: Dialect, frame: pl.DataFrame, quoted: bool) -> bool:
    """No row is too long, or polars would have refused it: so the separators' total settles it."""
    body = np.frombuffer(data, np.uint8, offset=_body_start(data, dialect.header.last_line))
    separators = int(np.count_nonzero(body == ord(dialect.separator)))
    if quoted:
        inside = frame.select(pl.all().str.count_matches(dialect.separator, literal=True).sum())
        separators -= sum(inside.row(0))
    return separators == frame.height * (frame.width - 1)


def _read_carefully(data: bytes, dialect: Dialect, names: list[str]) -> pl.DataFrame:
    schema = dict.fromkeys(names, pl.String)
    rows = (_fields(record, dialect) for record in _body(data, dialect))
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, _BATCH_ROWS)):
        batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
    return pl.concat(batches)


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


def _body(data: bytes, dialect: Dialect) -> Iterator[Record]:
    return islice(records(data, dialect.separator), len(dialect.titles) + 1, None)


def _place(data: bytes, dialect: Dialect, row: int) -> str:
    record = next(islice(_body(data, dialect), row, None), None)
    return f"row {row} (line {record.line})" if record else f"row {row}"


def _is_filler(unnamed: pl.Series, index: int) -> bool:
    """Tell an empty column, or the row numbers of R and pandas, which `y ~ .` must not take in."""
    if (unnamed == "").all():
        return True
    numbers = unnamed.cast(pl.Int64, strict=False)
    return index == 0 and not numbers.has_nulls() and numbers.n_unique() == len(numbers)


def _warnings(dialect: Dialect) -> Iterator[Notice]:
    header = dialect.header
    if dialect.titles:
        title = quote(dialect.separator.join(dialect.titles[0].filled))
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
