"""Reading CSV and TSV into columns: by polars where it can be trusted, else line by line."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial, reduce
from itertools import islice
from operator import and_

import numpy as np
import polars as pl
import polars.selectors as cs

from schemas.base import Notice
from schemas.datasets import ReadOptions
from schemas.errors import InputError, listing
from storage.tables.cells import is_number, quote
from storage.tables.dialect import Dialect, Record, recognize, records
from storage.tables.raw import RawColumn, RawTable, missing_words

_BATCH_ROWS = 50_000


def read_delimited(
    data: bytes, options: ReadOptions, separator: str | None, verbatim: Collection[str]
) -> RawTable:
    dialect = recognize(data, separator)
    names = _names(dialect.header)
    # Columns go by position here, since polars takes a name such as ^x$ for a pattern.
    text = pl.Schema({str(index): pl.String() for index in range(len(names))})
    floats = {
        str(i): pl.Float64() for i in _fractional(dialect, options) if names[i] not in verbatim
    }
    frame = _read_regular(data, dialect, pl.Schema(text | floats))
    if frame is None and floats:
        frame = _read_regular(data, dialect, text)
    if frame is None:
        frame = _read_carefully(data, dialect, text)
    missing = missing_words(options, untyped=True)
    place = partial(_place, data, dialect)
    columns = {
        name: RawColumn(name, values, options, missing, True, dialect.expects_comma, place=place)
        for index, (name, values) in enumerate(zip(names, frame, strict=True))
        if dialect.header.fields[index] or not _is_filler(values, index)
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


def _fractional(dialect: Dialect, options: ReadOptions) -> Iterator[int]:
    """Find the columns that begin with fractions. They cannot be codes, so need no text."""
    if dialect.expects_comma or options.decimal == ",":
        return
    columns = zip(*(record.fields for record in dialect.sample), strict=False)
    for index, (name, fields) in enumerate(zip(dialect.header.fields, columns, strict=False)):
        numeric = all(is_number(field) for field in fields if field)
        if name and numeric and any(float(field) % 1 > 0 for field in fields if field):
            yield index


def _read_regular(data: bytes, dialect: Dialect, schema: pl.Schema) -> pl.DataFrame | None:
    """Read with polars, or give None if the file has anything that polars could misread."""
    lines = dialect.header.last_line
    if dialect.separator == " " or _has_bare_returns(data, lines):
        return None
    text = cs.string().fill_null("")
    scan = pl.scan_csv(
        data, has_header=False, skip_lines=lines, separator=dialect.separator, schema=schema
    )
    try:
        padded = _may_be_padded(data, dialect)
        frame = scan.with_columns(text.str.strip_chars() if padded else text).collect()
    except (pl.exceptions.PolarsError, OSError):
        return None
    # Polars does not see a quote that follows a space.
    if padded and any(column.str.starts_with('"').any() for column in frame.select(cs.string())):
        return None
    if not _blank(frame.to_series(-1)).any():
        return frame
    kept = frame.filter(~reduce(and_, map(_blank, frame)))
    # Polars pads a short row, which then looks like one whose last field is empty.
    if _blank(kept.to_series(-1)).any() and not _is_rectangular(data, dialect, frame):
        return None
    return kept


def _blank(column: pl.Series) -> pl.Series:
    return column == "" if column.dtype == pl.String else column.is_null()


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


def _is_rectangular(data: bytes, dialect: Dialect, frame: pl.DataFrame) -> bool:
    """No row is too long, or polars would have refused it: so the separators' total settles it."""
    body = np.frombuffer(data, np.uint8, offset=_body_start(data, dialect.header.last_line))
    separators = int(np.count_nonzero(body == ord(dialect.separator)))
    for column in frame.select(cs.string()):
        separators -= int(column.str.count_matches(dialect.separator, literal=True).sum())
    return separators == frame.height * (frame.width - 1)


def _read_carefully(data: bytes, dialect: Dialect, schema: pl.Schema) -> pl.DataFrame:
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
    if _blank(unnamed).all():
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
