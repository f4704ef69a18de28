"""How a CSV is laid out: its separator, its header and its decimal mark, from its first lines."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from schemas.errors import InputError
from storage.tables.heading import SAMPLE_RECORDS, Heading, Record, find_heading, usual_width
from storage.tables.numbers import proves_mark

# Commas come last, as a tie most likely comes from decimal commas.
_SEPARATORS = "\t;|,"


@dataclass(frozen=True, slots=True)
class Dialect(Heading):
    separator: str
    sample: list[Record]
    """The first records after the header."""
    expects_comma: bool


def recognize(data: bytes, separator: str | None) -> Dialect:
    samples = {mark: _sample(data, mark) for mark in separator or _SEPARATORS}
    separator = separator or max(_SEPARATORS, key=lambda mark: _evenness(samples[mark], mark))
    # Where not even the first record could be read, reading it again raises the reason.
    sample = samples[separator] or list(islice(records(data, separator), 1))
    if not sample:
        raise InputError("empty_table", "The file is empty. Send a header line and some rows.")
    heading = find_heading(sample)
    header, body = heading.header, sample[len(heading.titles) + 1 :]
    if _lacks_row_names(data, header, body):
        header = Record(header.line, header.last_line, ["", *header.fields])
    return Dialect(heading.titles, header, separator, body, _expects_comma(body, separator))


def records(data: bytes, separator: str) -> Iterator[Record]:
    """Read UTF-8 by the standard library's parser, which is slow but knows its place."""
    space_after_quote = re.compile(f'" +(?={re.escape(separator)}|[\r\n]|$)')
    lines = (space_after_quote.sub('"', line) if '" ' in line else line for line in _lines(data))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            fields = [field.strip() for field in row]
            if any(fields):
                yield Record(line, reader.line_num, fields)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            "invalid_csv",
            f"Line {line} cannot be read ({error}). Close every quoted field, and write a quote "
            'inside one as "".',
        ) from None


def undecodable(error: UnicodeDecodeError, encoding: str) -> InputError:
    line = error.object.count(b"\n", 0, error.start) + 1
    return InputError(
        "invalid_encoding",
        f"Line {line} is not {encoding} text (byte 0x{error.object[error.start]:02x}). "
        "Set encoding to the file's own, as in encoding=cp1252 or encoding=utf-16.",
    )


def _lines(data: bytes) -> Iterator[str]:
    try:
        yield from io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    except UnicodeDecodeError:
        # That error counts from the start of a buffer; this one from the start of the file.
        try:
            data.decode()
        except UnicodeDecodeError as error:
            raise undecodable(error, "UTF-8") from None


def _sample(data: bytes, separator: str) -> list[Record]:
    """Read the first records, or as many as can be read with this separator."""
    sample: list[Record] = []
    with suppress(InputError):
        sample.extend(islice(records(data, separator), SAMPLE_RECORDS))
    return sample


def _evenness(sample: list[Record], separator: str) -> tuple[int, bool]:
    """Count the records that a separator cuts alike. If none cuts any, a comma wins."""
    _, count = usual_width(sample)
    if count == 1 and len(sample) > 2:
        count = 0
    return count, count == 0 and separator == ","


def _lacks_row_names(data: bytes, header: Record, body: list[Record]) -> bool:
    """Tell R's `write.table`, which quotes its row names and gives them no place in the header."""
    if not body or any(len(record.fields) != len(header.fields) + 1 for record in body):
        return False
    lines = islice(_lines(data), header.line - 1, body[0].line)
    labels = {record.fields[0] for record in body}
    return len(labels) == len(body) and all(line.startswith('"') for line in lines)


def _expects_comma(body: list[Record], separator: str) -> bool:
    """Semicolons imply decimal commas unless a number shows otherwise, as in R's `read.csv2`."""
    fields = [field for record in body for field in record.fields]
    if any(re.match(proves_mark("."), field) for field in fields if "." in field):
        return False
    return separator == ";" or any(
        re.match(proves_mark(","), field) for field in fields if "," in field
    )
