"""The size that a Parquet or Arrow file says it decompresses to, which polars does not tell."""

import mmap
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from thrift.protocol.TBase import TBase
from thrift.protocol.TCompactProtocol import TCompactProtocolAccelerated
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

from storage.tables.source import CELL_BYTES

Bytes = bytes | mmap.mmap

ARROW_FILE = b"ARROW1"
_CONTINUATION = -1
_DICTIONARY_BATCH, _RECORD_BATCH = 2, 3


class _RowGroup(TBase):  # type: ignore[misc]
    """As in parquet.thrift, without the fields that are not needed."""

    thrift_spec = (
        None,
        None,
        (2, TType.I64, "total_byte_size", None, None),
        (3, TType.I64, "num_rows", None, None),
    )
    total_byte_size = num_rows = 0


class _FileMetaData(TBase):  # type: ignore[misc]
    _groups = (TType.STRUCT, [_RowGroup, _RowGroup.thrift_spec], False)
    thrift_spec = (None, None, None, None, (4, TType.LIST, "row_groups", _groups, None))
    row_groups: tuple[_RowGroup, ...] = ()


def parquet_size(data: Bytes, width: int) -> int:
    """Add up the row groups: each one's pages or its values, whichever is larger."""
    (length,) = struct.unpack("<I", data[-8:-4])
    footer, metadata = data[-8 - length : -8], _FileMetaData()
    metadata.read(TCompactProtocolAccelerated(TMemoryBuffer(footer), length, length))
    return sum(
        max(group.total_byte_size, abs(group.num_rows) * width * CELL_BYTES)
        for group in metadata.row_groups
    )


@dataclass(frozen=True, slots=True)
class _Flatbuffer:
    """A table in Arrow's metadata. Fields are numbered as in Message.fbs and File.fbs."""

    data: Bytes
    start: int

    @classmethod
    def pointed_to(cls, data: Bytes, pointer: int) -> "_Flatbuffer":
        return cls(data, pointer + _number(data, pointer, "I"))

    def place(self, field: int) -> int:
        """Where a field is, or 0 if it is left out."""
        index, entry = self.start - _number(self.data, self.start, "i"), 4 + 2 * field
        offset = _number(self.data, index + entry, "H") * (entry < _number(self.data, index, "H"))
        return offset and self.start + offset

    def number(self, field: int, code: str) -> int:
        return _number(self.data, self.place(field), code) if self.place(field) else 0

    def table(self, field: int) -> "_Flatbuffer":
        return self.pointed_to(self.data, self.place(field))

    def structs(self, field: int, codes: str) -> Iterator[tuple[Any, ...]]:
        if self.place(field):
            layout, start = struct.Struct(f"<{codes}"), self.table(field).start + 4
            end = start + layout.size * _number(self.data, start - 4, "I")
            yield from layout.iter_unpack(self.data[start:end])


def arrow_sizes(data: Bytes) -> Iterator[int]:
    """Give each batch's size: that of its buffers or of its values, whichever is larger."""
    for message, body in _file_messages(data) if data[:6] == ARROW_FILE else _stream_messages(data):
        kind = message.number(1, "B")
        if kind == _RECORD_BATCH:
            yield _batch_size(message.table(2), body)
        elif kind == _DICTIONARY_BATCH:
            yield _batch_size(message.table(2).table(1), body)


def _batch_size(batch: _Flatbuffer, body: int) -> int:
    is_compressed = batch.place(3)
    buffers = sum(
        max(_number(batch.data, body + offset, "q") if is_compressed and size else 0, size)
        for offset, size in batch.structs(2, "QQ")
    )
    return max(buffers, CELL_BYTES * sum(rows for rows, _ in batch.structs(1, "QQ")))


def _file_messages(data: Bytes) -> Iterator[tuple[_Flatbuffer, int]]:
    """Give each message that the footer lists, and where its body starts."""
    end = len(data) - len(ARROW_FILE) - 4
    footer = _Flatbuffer.pointed_to(data, end - _number(data, end, "I"))
    for start, length, _ in (*footer.structs(2, "QI4xQ"), *footer.structs(3, "QI4xQ")):
        yield _Flatbuffer.pointed_to(data, _metadata_start(data, start)), start + length


def _stream_messages(data: Bytes) -> Iterator[tuple[_Flatbuffer, int]]:
    start = 0
    while start < len(data):
        start = _metadata_start(data, start)
        length = _number(data, start - 4, "I")
        if not length:
            return
        message, body = _Flatbuffer.pointed_to(data, start), start + length
        start = body + message.number(3, "Q")
        if start > len(data):
            raise EOFError
        yield message, body


def _metadata_start(data: Bytes, message: int) -> int:
    return message + (8 if _number(data, message, "i") == _CONTINUATION else 4)


def _number(data: Bytes, place: int, code: str) -> int:
    if not 0 <= place <= len(data) - struct.calcsize(code):
        raise EOFError
    return int(struct.unpack_from(f"<{code}", data, place)[0])
