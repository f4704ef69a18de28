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
_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))
"""What `str.strip` takes off."""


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
    frame = None
    if dialect.separator != " " and _is_tidy(data, dialect):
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
    scan = pl.scan_csv(
        data,
        has_header=False,
        skip_lines=dialect.header.last_line,
        separator=dialect.separator,
        schema=schema,
        decimal_comma=mark == ",",
        empty_string_is_null=False,
    )
    try:
        frame = scan.collect()
    except (pl.exceptions.PolarsError, OSError):
        return None
    return pl.DataFrame([_stripped(coded(column)) for column in frame])


def _stripped(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Float64:
        return column
    if column.dtype == pl.Enum and distinct(column).str.strip_chars(_BLANKS).equals(
        distinct(column)
    ):
        return column
    return column.cast(pl.String).str.strip_chars(_BLANKS)


def _blank(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Float64 or (column.dtype == pl.Enum and "" not in distinct(column)):
        return column.is_null()
    return (column == "").fill_null(True)


def _is_tidy(data: bytes, dialect: Dialect) -> bool:
    """Polars merges rows at a bare carriage return, or at a quote that is not around a field."""
    if b"\r" in data:
        codes = np.frombuffer(data, np.uint8)
        if (codes[np.flatnonzero(codes[:-1] == ord("\r")) + 1] != ord("\n")).any():
            return False
    if b'"' not in data:
        return True
    ends = rf"\x{ord(dialect.separator):02x}\r\n"
    field = rf'(?:(?:"[^"]*")+|[^"{ends}]*)'
    body = pl.Series([data[_body_start(data, dialect) :].decode(errors="replace")])
    return bool(body.str.contains(rf"^(?:{field}[{ends}])*{field}$").item())


def _body_start(data: bytes, dialect: Dialect) -> int:
    start = 0
    for _ in range(dialect.header.last_line):
        start = data.find(b"\n", start) + 1 or len(data)
    return start


def _count_outside_text(character: str, data: bytes, dialect: Dialect, frame: pl.DataFrame) -> int:
    start = _body_start(data, dialect)
    if data.find(character.encode(), start) < 0:
        return 0
    count = int(np.count_nonzero(np.frombuffer(data, np.uint8, offset=start) == ord(character)))
    for column in frame.select(~cs.float()):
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
