"""The messages of an Arrow file or stream, with their sizes, which polars does not tell."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from storage.tables.source import CELL_BYTES, Source

_ARROW_FILE = b"ARROW1"
CONTINUATION = -1
SCHEMA, _DICTIONARY_BATCH, RECORD_BATCH = 1, 2, 3


@dataclass(frozen=True, slots=True)
class Message:
    start: int
    end: int
    kind: Literal["schema", "dictionary", "rows"] = "schema"
    size: int = 0
    """That of its buffers once they are decompressed, or of its values: whichever is larger."""
    rows: int = 0
    id: int | None = None
    is_delta: bool = False

    def read(self, source: Source) -> bytes:
        return source.read(self.start, self.end - self.start)


@dataclass(frozen=True, slots=True)
class Flatbuffer:
    """A table in Arrow's metadata. Fields are numbered as in Message.fbs and File.fbs."""

    data: bytes
    start: int

    @classmethod
    def pointed_to(cls, data: bytes, pointer: int) -> "Flatbuffer":
        return cls(data, pointer + _number(data, pointer, "I"))

    def place(self, field: int) -> int:
        """Where a field is, or 0 if it is left out."""
        index, entry = self.start - _number(self.data, self.start, "i"), 4 + 2 * field
        offset = _number(self.data, index + entry, "H") * (entry < _number(self.data, index, "H"))
        return offset and self.start + offset

    def number(self, field: int, code: str) -> int:
        return _number(self.data, self.place(field), code) if self.place(field) else 0

    def table(self, field: int) -> "Flatbuffer":
        return self.pointed_to(self.data, self.place(field))

    def tables(self, field: int) -> Iterator["Flatbuffer"]:
        for index, _ in enumerate(self.structs(field, "I")):
            yield self.pointed_to(self.data, self.table(field).start + 4 + 4 * index)

    def text(self, field: int) -> str:
        return b"".join(byte for (byte,) in self.structs(field, "c")).decode()

    def structs(self, field: int, codes: str) -> Iterator[tuple[Any, ...]]:
        if self.place(field):
            layout, start = struct.Struct(f"<{codes}"), self.table(field).start + 4
            end = start + layout.size * _number(self.data, start - 4, "I")
            yield from layout.iter_unpack(self.data[start:end])


def is_arrow_file(source: Source) -> bool:
    return source.read(0, len(_ARROW_FILE)) == _ARROW_FILE


def messages(source: Source) -> Iterator[Message]:
    """Those that a file's footer lists, or all of a stream's."""
    if is_arrow_file(source):
        footer = _footer(source)
        for start, _, _ in (*footer.structs(2, "QI4xQ"), *footer.structs(3, "QI4xQ")):
            if (message := _message(source, start)) is None:
                raise EOFError
            yield message
        return
    start, size = 0, source.size
    while start < size and (message := _message(source, start)):
        yield message
        start = message.end


def schema_of(source: Source) -> Flatbuffer:
    return _footer(source).table(1) if is_arrow_file(source) else header_of(source, 0)[0].table(2)


def header_of(source: Source, start: int) -> tuple[Flatbuffer, int]:
    """A message's metadata, and where its body starts."""
    place, length = _metadata(source, start)
    return Flatbuffer.pointed_to(_exactly(source, place, length), 0), place + length


def _footer(source: Source) -> Flatbuffer:
    end = source.size - len(_ARROW_FILE) - 4
    length = _number_at(source, end, "I")
    return Flatbuffer.pointed_to(_exactly(source, end - length, length), 0)


def _metadata(source: Source, start: int) -> tuple[int, int]:
    place = start + (8 if _number_at(source, start, "i") == CONTINUATION else 4)
    return place, _number_at(source, place - 4, "I")


def _message(source: Source, start: int) -> Message | None:
    """None is the mark at a stream's end."""
    if not _metadata(source, start)[1]:
        return None
    header, body = header_of(source, start)
    message, kind = Message(start, body + header.number(3, "Q")), header.number(1, "B")
    if message.end > source.size:
        raise EOFError
    if kind not in (RECORD_BATCH, _DICTIONARY_BATCH):
        return message
    batch = header.table(2)
    if kind == RECORD_BATCH:
        size, rows = _batch_size(source, batch, body), batch.number(0, "Q")
        return replace(message, kind="rows", size=max(size, rows), rows=rows)
    size = _batch_size(source, batch.table(1), body)
    id, is_delta = batch.number(0, "q"), bool(batch.number(2, "B"))
    return replace(message, kind="dictionary", size=size, id=id, is_delta=is_delta)


def _batch_size(source: Source, batch: Flatbuffer, body: int) -> int:
    is_compressed = batch.place(3)
    buffers = sum(
        max(_number_at(source, body + offset, "q") if is_compressed and size else 0, size)
        for offset, size in batch.structs(2, "QQ")
    )
    return max(buffers, CELL_BYTES * sum(rows for rows, _ in batch.structs(1, "QQ")))


def _exactly(source: Source, offset: int, length: int) -> bytes:
    if not 0 <= offset <= source.size - length:
        raise EOFError
    return source.read(offset, length)


def _number_at(source: Source, offset: int, code: str) -> int:
    return _number(_exactly(source, offset, struct.calcsize(code)), 0, code)


def _number(data: bytes, place: int, code: str) -> int:
    if not 0 <= place <= len(data) - struct.calcsize(code):
        raise EOFError
    return int(struct.unpack_from(f"<{code}", data, place)[0])
