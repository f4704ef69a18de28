"""The sizes that a Parquet file states, which polars does not tell."""

import struct
from collections import Counter
from dataclasses import dataclass
from typing import Any

from thrift.protocol.TBase import TBase
from thrift.protocol.TCompactProtocol import TCompactProtocolAccelerated
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

from storage.tables.source import CELL_BYTES, Source


def _spec(*fields: tuple[int, int, str, Any]) -> tuple[Any, ...]:
    """A struct as in parquet.thrift, without the fields that are not needed."""
    known = {field[0]: (*field, None) for field in fields}
    return tuple(map(known.get, range(max(known) + 1)))


class _ColumnMetaData(TBase):  # type: ignore[misc]
    thrift_spec = _spec(
        (3, TType.LIST, "path_in_schema", (TType.STRING, "UTF8", False)),
        (6, TType.I64, "total_uncompressed_size", None),
        (7, TType.I64, "total_compressed_size", None),
    )
    path_in_schema: tuple[str, ...] = ()
    total_uncompressed_size = total_compressed_size = 0


class _ColumnChunk(TBase):  # type: ignore[misc]
    thrift_spec = _spec(
        (3, TType.STRUCT, "meta_data", [_ColumnMetaData, _ColumnMetaData.thrift_spec])
    )
    meta_data = _ColumnMetaData()


class _RowGroup(TBase):  # type: ignore[misc]
    thrift_spec = _spec(
        (1, TType.LIST, "columns", (TType.STRUCT, [_ColumnChunk, _ColumnChunk.thrift_spec], False)),
        (2, TType.I64, "total_byte_size", None),
        (3, TType.I64, "num_rows", None),
    )
    columns: tuple[_ColumnChunk, ...] = ()
    total_byte_size = num_rows = 0


class _FileMetaData(TBase):  # type: ignore[misc]
    thrift_spec = _spec(
        (4, TType.LIST, "row_groups", (TType.STRUCT, [_RowGroup, _RowGroup.thrift_spec], False))
    )
    row_groups: tuple[_RowGroup, ...] = ()


@dataclass(frozen=True, slots=True)
class Sizes:
    rows: int
    total: int
    """Of each row group, its pages or its values: whichever is larger."""
    per_row: Counter[str]
    """By column, the bytes that a row takes once it is decoded."""
    largest: Counter[str]
    """By column, the most that one row group takes in the file."""


def parquet_sizes(source: Source, width: int) -> Sizes:
    (length,) = struct.unpack("<I", source.read(source.size - 8, 4))
    footer, metadata = source.read(source.size - 8 - length, length), _FileMetaData()
    metadata.read(TCompactProtocolAccelerated(TMemoryBuffer(footer), length, length))
    rows = total = 0
    decoded: Counter[str] = Counter()
    largest: Counter[str] = Counter()
    for group in metadata.row_groups:
        rows += abs(group.num_rows)
        total += max(group.total_byte_size, abs(group.num_rows) * width * CELL_BYTES)
        for chunk in (column.meta_data for column in group.columns):
            if not 0 <= chunk.total_compressed_size <= source.size:
                raise ValueError("a column is said to be larger than the file")
            name = ".".join(chunk.path_in_schema)
            decoded[name] += abs(chunk.total_uncompressed_size)
            largest[name] = max(largest[name], chunk.total_compressed_size)
    per_row = Counter({name: CELL_BYTES + size // max(rows, 1) for name, size in decoded.items()})
    return Sizes(rows, total, per_row, largest)
