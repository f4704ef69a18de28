"""Any bytes are a table that reads the same by every route, or are refused with a `ServiceError`.

An input's first byte picks the options, and the rest is the file.
"""

import csv
import io
import math
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile

import atheris
import numpy as np

with atheris.instrument_imports(include=["storage.tables"]):
    from schemas.datasets import ReadOptions
    from schemas.errors import ServiceError
    from schemas.table import Column, Input, Table, rows_of, to_iso
    from storage import column_file
    from storage.open_file import LocalFile
    from storage.tables import Parsed, Source, parse_file, read_file_as

OPTIONS = (
    ReadOptions(),
    ReadOptions(decimal=",", date_format="%d/%m/%Y", missing=["?"]),
    ReadOptions(types=["x:number", "g:category", "day:datetime", "ok:boolean"]),
    ReadOptions(format="json"),
    ReadOptions(format="jsonl"),
    ReadOptions(encoding="cp1252"),
    ReadOptions(separator=" "),
    ReadOptions(separator=";", decimal="."),
)


def check(data: bytes) -> None:
    if not data:
        return
    source = Source(data[1:], OPTIONS[data[0] % len(OPTIONS)])
    try:
        parsed = parse_file(source)
    except ServiceError as error:
        error.detail.encode()
        return
    for described in (*parsed.columns, *parsed.warnings):
        described.model_dump_json()
    require_same(parsed.data, stored(parsed))
    require_same(parsed.data, rewritten(parsed))
    if source.format == "csv":
        require_same_by_either_parser(source, parsed)
        if not source.options.types:
            require_same_for_a_model(source, parsed)


def stored(parsed: Parsed) -> Table:
    with NamedTemporaryFile() as file:
        file.writelines(column_file.encode(parsed.data, parsed.rows))
        file.flush()
        return rows_of(column_file.read(LocalFile(Path(file.name), 2**20), parsed.data))


def rewritten(parsed: Parsed) -> Table:
    """Write the columns that are not text as a plain CSV, and read them back."""
    kept = {name: column for name, column in parsed.data.items() if column.type != "category"}
    text = io.StringIO()
    rows = zip(range(parsed.rows), *map(values, kept.values()), strict=True)
    csv.writer(text).writerows([["row", *(f"c{index}" for index in range(len(kept)))], *rows])
    types = [f"c{index}:{column.type}" for index, column in enumerate(kept.values())]
    _, *columns = parse_file(
        Source(text.getvalue().encode(), ReadOptions(types=types))
    ).data.values()
    return dict(zip(kept, columns, strict=True))


def require_same_by_either_parser(source: Source, parsed: Parsed) -> None:
    """A bare carriage return sends a file to the parser that is not polars."""
    content = source.read()
    if not content.startswith(b"\xef\xbb\xbf"):
        careful = parse_file(replace(source, content=b"\r \n" + content))
        assert list(careful.data) == list(parsed.data)
        require_same(parsed.data, careful.data)


def require_same_for_a_model(source: Source, parsed: Parsed) -> None:
    inputs = [
        Input(name=name, type=column.type, levels=list(column.levels) or None, zoned=column.zoned)
        for name, column in parsed.data.items()
        if not np.isinf(column.values).any()
    ]
    require_same(parsed.data, read_file_as(source, inputs).table)


def require_same(expected: Table, found: Table) -> None:
    for name, column in found.items():
        assert values(column) == values(expected[name]), (name, column, expected[name])


def values(column: Column) -> list[object]:
    def value(number: float) -> object:
        if column.type == "datetime":
            return to_iso(number, column.zoned)
        return number if column.type == "number" else column.levels[int(number)]

    return [None if math.isnan(number) else value(number) for number in column.values.tolist()]


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
