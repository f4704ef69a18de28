"""Reading CSV and TSV into columns: by polars where it can be trusted, else line by line."""

from collections.abc import Collection, Iterator
from functools import partial, reduce
from itertools import islice
from operator import and_

import numpy as np
import polars as pl
import polars.selectors as cs

from schemas.errors import InputError
from storage.tables.cells import is_number
from storage.tables.dialect import Dialect, recognize, records
from storage.tables.heading import Record
from storage.tables.raw import RawColumn, RawTable, coded, distinct, missing_words
from storage.tables.source import CELL_BYTES, Source

_BATCH_CELLS = 250_000
_TEXT = ~cs.float()


def read_delimited(data: bytes, source: Source, verbatim: Collection[str]) -> RawTable:
    """Read `data`, which is the `source` in UTF-8."""
    options = source.options
    dialect = recognize(data, options.separator or ("\t" if source.format == "tsv" else None))
    names = dialect.names
    # Short rows are padded, so a small file can make a large table.
    if not source.allows(len(data) * len(names) * CELL_BYTES):
        source.admit(max(data.count(b"\n"), data.count(b"\r")) * len(names) * CELL_BYTES)
    mark = options.decimal or ("," if dialect.expects_comma else ".")
    # Columns go by position here, since polars takes a name such as ^x$ for a pattern.
    text = pl.Schema({str(index): pl.String() for index in range(len(names))})
    floats = {str(i): pl.Float64() for i in _fractional(dialect, mark) if names[i] not in verbatim}
    frame = _read_regular(data, dialect, pl.Schema(text | floats), mark) if floats else None
    if frame is None:
        frame = _read_regular(data, dialect, text, ".")
    if frame is None:
        frame = _read_carefully(data, dialect, text)
    missing = missing_words(options, untyped=True)
    place = partial(_place, data, dialect)
    columns = {
        name: RawColumn(name, values, options, missing, True, dialect.expects_comma, place=place)
        for index, (name, values) in enumerate(zip(names, frame, strict=True))
        if not dialect.is_filler(index, values)
    }
    return RawTable(columns, list(dialect.warnings))


def _fractional(dialect: Dialect, mark: str) -> Iterator[int]:
    """Find the columns that begin with fractions. They cannot be codes, so need no text."""
    if mark == dialect.separator:
        return
    columns = zip(*(record.fields for record in dialect.sample), strict=False)
    for index, (name, fields) in enumerate(zip(dialect.header.fields, columns, strict=False)):
        texts = [field.replace(mark, ".") for field in fields if field]
        if name and all(map(is_number, texts)) and any(float(text) % 1 > 0 for text in texts):
            yield index


def _read_regular(
    data: bytes, dialect: Dialect, schema: pl.Schema, mark: str
) -> pl.DataFrame | None:
    """Read with polars, or give None if the file has anything that polars could misread."""
    frame = _scan(data, dialect, schema, mark)
    if frame is None:
        return None
    if _may_be_padded(data, dialect):
        frame = pl.DataFrame([_stripped(column) for column in frame])
        # Polars does not see a quote that follows a space.
        if any(distinct(column).str.starts_with('"').any() for column in frame.select(_TEXT)):
            return None
    # Told of decimal commas, polars still takes 1.234 for a fraction.
    if mark == "," and _count_outside_text(".", data, dialect, frame):
        return None
    if not _blank(frame.to_series(-1)).any():
        return frame
    kept = frame.filter(~reduce(and_, map(_blank, frame)))
    if not _blank(kept.to_series(-1)).any():
        return kept
    # Polars pads a short row, which then looks like one whose last field is empty. It refuses a
    # long one, so the separators' total settles it.
    separators = _count_outside_text(dialect.separator, data, dialect, frame)
    return kept if separators == frame.height * (frame.width - 1) else None


def _scan(data: bytes, dialect: Dialect, schema: pl.Schema, mark: str) -> pl.DataFrame | None:
    lines = dialect.header.last_line
    if dialect.separator == " " or _has_bare_returns(data, lines):
        return None
    scan = pl.scan_csv(
        data,
        has_header=False,
        skip_lines=lines,
        separator=dialect.separator,
        schema=schema,
        decimal_comma=mark == ",",
        empty_string_is_null=False,
    )
    try:
        frame = scan.collect()
    except (pl.exceptions.PolarsError, OSError):
        return None
    return pl.DataFrame([coded(column) for column in frame])


def _stripped(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Float64:
        return column
    if column.dtype == pl.Enum and distinct(column).str.strip_chars().equals(distinct(column)):
        return column
    return column.cast(pl.String).str.strip_chars()


def _blank(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Float64 or (column.dtype == pl.Enum and "" not in distinct(column)):
        return column.is_null()
    return (column == "").fill_null(True)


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


def _count_outside_text(character: str, data: bytes, dialect: Dialect, frame: pl.DataFrame) -> int:
    start = _body_start(data, dialect.header.last_line)
    if data.find(character.encode(), start) < 0:
        return 0
    count = int(np.count_nonzero(np.frombuffer(data, np.uint8, offset=start) == ord(character)))
    for column in frame.select(_TEXT):
        counts = distinct(column).str.count_matches(character, literal=True)
        if column.dtype == pl.Enum:
            counts = counts.gather(column.to_physical())
        count -= int(counts.cast(pl.Int64).sum())
    return count


def _read_carefully(data: bytes, dialect: Dialect, schema: pl.Schema) -> pl.DataFrame:
    rows = (_fields(record, dialect) for record in _body(data, dialect))
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, max(_BATCH_CELLS // len(schema), 500))):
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
