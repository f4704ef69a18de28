"""Reading Arrow's dictionary-encoded columns, as pyarrow writes pandas' categoricals.

A null's key may be any number, and pandas' is -1, which polars refuses. So polars is shown the keys
and the dictionaries as plain columns, which are then put together.
"""

import struct
from collections.abc import Iterator
from itertools import groupby

import polars as pl

from storage.tables.columnar.arrow_messages import (
    CONTINUATION,
    RECORD_BATCH,
    SCHEMA,
    Flatbuffer,
    Message,
    header_of,
)
from storage.tables.source import Source

_TYPE_KIND, _TYPE, _DICTIONARY = 2, 3, 4
_INTEGER = 2


def signed_fields(schema: Flatbuffer) -> dict[int, Flatbuffer]:
    """The fields whose keys can be negative, by their places."""
    return {
        place: field
        for place, field in enumerate(schema.tables(1))
        if field.place(_DICTIONARY) and (encoding := field.table(_DICTIONARY)).place(1)
        if encoding.table(1).number(1, "B")
    }


def decoded(source: Source, schema: Flatbuffer, parts: list[Message]) -> Iterator[pl.DataFrame]:
    """The rows among `parts`, which hold every dictionary that those need."""
    fields = signed_fields(schema)
    ids = {place: field.table(_DICTIONARY).number(0, "q") for place, field in fields.items()}
    owners = {id: fields[place] for place, id in ids.items()}
    head, dictionaries = _keys_schema(schema), dict[int | None, pl.Series]()
    for kind, run in groupby(parts, lambda each: each.kind):
        if kind == "rows":
            columns = pl.read_ipc_stream(head + b"".join(each.read(source) for each in run))
            if not dictionaries.keys() >= owners.keys():
                raise ValueError("a dictionary is missing")
            yield pl.DataFrame(
                {
                    each.name: dictionaries[ids[place]].gather(each.alias("").cast(pl.UInt32))
                    if place in ids
                    else each
                    for place, each in enumerate(columns)
                }
            )
        elif kind == "dictionary":
            for each in run:
                if each.id not in owners:
                    head += each.read(source)
                    continue
                values = _values(source, schema, owners[each.id], each)
                if each.is_delta and each.id in dictionaries:
                    values = dictionaries[each.id].append(values)
                dictionaries[each.id] = values


def _keys_schema(schema: Flatbuffer) -> bytes:
    data = bytearray(schema.data)
    for field in signed_fields(schema).values():
        struct.pack_into("<B", data, field.place(_TYPE_KIND), _INTEGER)
        _point(data, field.place(_TYPE), field.table(_DICTIONARY).table(1))
        _keep_fields(data, field, range(_DICTIONARY))
    return _framed(SCHEMA, Flatbuffer(bytes(data), schema.start))


def _values(source: Source, schema: Flatbuffer, field: Flatbuffer, message: Message) -> pl.Series:
    data, listed = bytearray(schema.data), schema.table(1).start
    struct.pack_into("<I", data, listed, 1)
    _point(data, listed + 4, field)
    _keep_fields(data, field, (*range(_DICTIONARY), _DICTIONARY + 1))
    header, body = header_of(source, message.start)
    rows = _framed(RECORD_BATCH, header.table(2).table(1), source.read(body, message.end - body))
    head = _framed(SCHEMA, Flatbuffer(bytes(data), schema.start))
    # Polars would take a name such as ^x$ for a pattern, so the series goes without.
    return pl.read_ipc_stream(head + rows).to_series().alias("")


def _point(data: bytearray, pointer: int, target: Flatbuffer) -> None:
    struct.pack_into("<I", data, pointer, target.start - pointer)


def _keep_fields(data: bytearray, table: Flatbuffer, kept: range | tuple[int, ...]) -> None:
    """Tables share their indexes of fields, so this one gets a new one, at the end."""
    places = [table.place(field) if field in kept else 0 for field in range(max(kept) + 1)]
    offsets = [place and place - table.start for place in places]
    struct.pack_into("<i", data, table.start, table.start - len(data))
    data += struct.pack(f"<HH{len(offsets)}H", 4 + 2 * len(offsets), max(offsets) + 4, *offsets)


def _framed(kind: int, table: Flatbuffer, body: bytes = b"") -> bytes:
    """A message of version 5 whose header is `table`."""
    index = struct.pack("<6H", 12, 20, 16, 18, 4, 8)
    root = struct.pack("<iIQHB5x", 12, 20 + table.start, len(body), 4, kind)
    data = struct.pack("<I", 16) + index + root + table.data + bytes(-len(table.data) % 8)
    return struct.pack("<iI", CONTINUATION, len(data)) + data + body
