"""A dataset's file: a line of JSON, then each column's floats, then each column's levels.

Row i of a column lies at a known offset, so a column, or any run of its rows, is read without
touching the rest. Polars copies an Arrow file into memory; this layout is mapped as it stands.
"""

import mmap
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import orjson

from schemas.errors import unknown
from schemas.table import Column, Table
from storage.files import Chunks

FORMAT_VERSION = 1
_FLOAT = np.dtype("<f8")
_ALIGNMENT = 64


def encode(table: Table, rows: int) -> Chunks:
    """Lay out a file's bytes, without copying the values."""
    values = [np.ascontiguousarray(column.values, _FLOAT).data for column in table.values()]
    levels = [orjson.dumps(column.levels) for column in table.values()]
    column_size = rows * _FLOAT.itemsize
    size = len(table) * column_size
    entries = {}
    for index, (name, column) in enumerate(table.items()):
        entries[name] = {
            "type": column.type,
            "zoned": column.zoned,
            "stray": column.stray,
            "values": index * column_size,
            "levels": [size, size + len(levels[index])],
        }
        size += len(levels[index])
    header = orjson.dumps(
        {"format_version": FORMAT_VERSION, "rows": rows, "size": size, "columns": entries}
    )
    padding = b" " * (-(len(header) + 1) % _ALIGNMENT)
    return [header + padding + b"\n", *values, *levels]


def read(path: Path, names: Iterable[str]) -> Table:
    """Map the named columns, read-only. A file of the wrong shape is a ValueError."""
    with path.open("rb") as file:
        header = orjson.loads(file.readline())
        body = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[file.tell() :]
    if header["format_version"] != FORMAT_VERSION or len(body) != header["size"]:
        raise ValueError("the file is not as its header describes it")
    table = {}
    for name in names:
        if name not in header["columns"]:
            raise unknown("column", name, header["columns"])
        entry = header["columns"][name]
        values = np.frombuffer(body, _FLOAT, header["rows"], entry["values"])
        levels = tuple(orjson.loads(body[slice(*entry["levels"])]))
        table[name] = Column(entry["type"], values, levels, entry["zoned"], entry["stray"])
    return table
