"""How a CSV is laid out: its separator, its header and its decimal mark, from its first lines."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from schemas.errors import InputError
from storage.tables.heading import SAMPLE_RECORDS, Heading, Record, find_heading, usual_width
from storage.tables.numbers import proves_mark
from storage.tables.text import Text, undecodable

# Commas come last, as a tie most likely comes from decimal commas.
_SEPARATORS = "\t;|,"
_SAMPLE_BYTES = 4 * 2**20
_LEAST_SAMPLE = 10

# A quote that is never closed makes one field of all that follows, so there must be a limit.
csv.field_size_limit(2**22)


@dataclass(frozen=True, slots=True)
class Dialect(Heading):
    separator: str
    sample: list[Record]
    """The first records after the header."""
    expects_comma: bool


def recognize(text: Text, separator: str | None) -> Dialect:
    start = text.source.read(0, _SAMPLE_BYTES // 16)
    marks = separator or [mark for mark in _SEPARATORS if mark == "," or mark.encode() in start]
    samples = {mark: _sample(text, mark) for mark in marks}
    separator = max(marks, key=lambda mark: _evenness(samples[mark], mark))
    # Where not even the first record could be read, reading it again raises the reason.
    sample = samples[separator] or list(islice(records(text, separator, text.start), 1))
    if not sample:
        raise InputError("empty_table", "The file is empty. Send a header line and some rows.")
    heading = find_heading(sample)
    header, body = heading.header, sample[len(heading.titles) + 1 :]
    if _lacks_row_names(text, header, body):
        header = replace(header, fields=["", *header.fields])
    return Dialect(heading.titles, header, separator, body, _expects_comma(body, separator))


def records(text: Text, separator: str, offset: int) -> Iterator[Record]:
    """Read from the start of a line by the standard library, which is slow but knows its place."""
    space_after_quote = re.compile(f'" +(?={re.escape(separator)}|[\r\n]|$)')
    first = line = text.line_at(offset)

    def lines() -> Iterator[str]:
        nonlocal offset
        for number, data in enumerate(text.lines(offset), first):
            offset += len(data)
            try:
                found = data.decode()
            except UnicodeDecodeError as error:
                raise undecodable(error, number, "UTF-8") from None
            yield space_after_quote.sub('"', found) if '" ' in found else found

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            fields = [field.strip() for field in row]
            if any(fields):
                yield Record(line, fields, offset)
            line = first + reader.line_num
    except csv.Error as error:
        raise InputError(
            "invalid_csv",
            f"Line {line} cannot be read ({error}). Close every quoted field, and write a quote "
            'inside one as "".',
        ) from None


def _sample(text: Text, separator: str) -> list[Record]:
    """Read the first records, or as many as can be read with this separator."""
    sample: list[Record] = []
    try:
        for record in islice(records(text, separator, text.start), SAMPLE_RECORDS):
            sample.append(record)
            if record.end > _SAMPLE_BYTES and len(sample) >= _LEAST_SAMPLE:
                break
    except InputError as error:
        if error.code != "invalid_csv":
            raise
    return sample


def _evenness(sample: list[Record], separator: str) -> tuple[int, bool]:
    """Count the records that a separator cuts alike. If none cuts any, a comma wins."""
    _, count = usual_width(sample)
    if count == 1 and len(sample) > 2:
        count = 0
    return count, count == 0 and separator == ","


def _lacks_row_names(text: Text, header: Record, body: list[Record]) -> bool:
    """Tell R's `write.table`, which quotes its row names and gives them no place in the header."""
    if not body or any(len(record.fields) != len(header.fields) + 1 for record in body):
        return False
    lines = islice(text.lines(text.start), header.line - 1, body[0].line)
    labels = {record.fields[0] for record in body}
    return len(labels) == len(body) and all(line.startswith(b'"') for line in lines)


def _expects_comma(body: list[Record], separator: str) -> bool:
    """Semicolons imply decimal commas unless a number shows otherwise, as in R's `read.csv2`."""
    fields = [field for record in body for field in record.fields]
    if any(re.match(proves_mark("."), field) for field in fields if "." in field):
        return False
    return separator == ";" or any(
        re.match(proves_mark(","), field) for field in fields if "," in field
    )
