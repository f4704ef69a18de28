"""How a CSV is laid out: its separator, its header and its decimal mark, from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from schemas.errors import InputError
from storage.tables.cells import is_number
from storage.tables.numbers import proves_mark

# Commas come last, as a tie most likely comes from decimal commas.
_SEPARATORS = "\t;|,"
_SAMPLE_RECORDS = 200


@dataclass(frozen=True, slots=True)
class Record:
    """A row of a file that has something in it."""

    line: int
    """Where it starts, counted from 1 as an editor does."""
    last_line: int
    fields: list[str]

    @property
    def filled(self) -> list[str]:
        return [field for field in self.fields if field]

    @property
    def reach(self) -> int:
        """The number of fields, less the empty ones at the end."""
        return max(place for place, field in enumerate(self.fields, 1) if field)

    @property
    def numbers(self) -> int:
        return sum(is_number(field.replace(",", ".")) for field in self.fields)


@dataclass(frozen=True, slots=True)
class Dialect:
    separator: str
    titles: list[Record]
    header: Record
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
    start = _find_header(sample)
    header, body = sample[start], sample[start + 1 :]
    if any("\0" in field for field in header.fields):
        raise InputError(
            "invalid_encoding", f"Line {header.line} is not text. Set encoding, as in utf-16-le."
        )
    if header.numbers == len(header.filled):
        raise InputError(
            "no_header",
            f"Line {header.line} has numbers where the columns' names should be. Add a header.",
        )
    if _lacks_row_names(data, header, body):
        header = Record(header.line, header.last_line, ["", *header.fields])
    return Dialect(separator, sample[:start], header, body, _expects_comma(body, separator))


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
        sample.extend(islice(records(data, separator), _SAMPLE_RECORDS))
    return sample


def _usual_width(sample: list[Record]) -> tuple[int, int]:
    """Give the most common number of fields, and how many records have it."""
    counts = Counter(len(record.fields) for record in sample)
    return max(counts.items(), key=lambda item: (item[1], item[0]), default=(1, 0))


def _evenness(sample: list[Record], separator: str) -> tuple[int, bool]:
    """Count the records that a separator cuts alike. If none cuts any, a comma wins."""
    _, count = _usual_width([record for record in sample if len(record.fields) > 1])
    if count == 1 and len(sample) > 2:
        count = 0
    return count, count == 0 and separator == ","


def _find_header(sample: list[Record]) -> int:
    """Take the first record that spans the table. What comes before it is a title."""
    width, _ = _usual_width([record for record in sample if len(record.fields) > 1])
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
