"""Reading Parquet and Arrow, whose columns come with types."""

import struct
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, chain

import polars as pl
import polars.selectors as cs
from thrift.Thrift import TException

from storage.lazy_values import spans
from storage.tables.columnar.arrow_dictionaries import decoded, signed_fields
from storage.tables.columnar.arrow_messages import Message, is_arrow_file, messages, schema_of
from storage.tables.columnar.parquet_sizes import parquet_sizes
from storage.tables.pieces import Pieces
from storage.tables.raw import RawColumn, RawTable, missing_words, require_distinct
from storage.tables.source import CELL_BYTES, Source, damaged
from storage.tables.spool import Spool

_DAMAGE = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    TException,
    struct.error,
    EOFError,
    OSError,
    OverflowError,
    TypeError,
    ValueError,
)

Tiles = tuple[pl.Schema, int, Iterator[pl.DataFrame]]
"""A table's columns, its number of rows, and frames that each continue some of the columns."""


def read_columnar(source: Source, needed: Collection[str], spool: Spool) -> RawTable:
    try:
        read = _parquet if source.format == "parquet" else _arrow
        schema, rows, frames = read(source, needed, spool)
        values = {name: Pieces(spool) for name in schema}
        for frame in frames:
            for series in frame:
                # Polars would take a name such as ^x$ for a pattern, so the series goes without.
                piece, is_coded = series.alias(""), series.dtype in (pl.Categorical, pl.Enum)
                values[series.name].append(piece.cast(pl.String) if is_coded else piece)
    except _DAMAGE as error:
        raise damaged(source.format, error) from None
    names = schema.names()
    if lengths := {len(values[names[index]]) for index in _chosen(schema, needed)}:
        rows = lengths.pop()
    if lengths:
        raise damaged(source.format, ValueError("its columns differ in length"))
    for name, dtype in schema.items():
        if dtype.is_nested():
            values[name].append(pl.Series(dtype=pl.List(pl.Null)))
    missing = missing_words(source.options, untyped=False)
    columns = {
        name: RawColumn(name, each, source.options, missing) for name, each in values.items()
    }
    return RawTable(columns, rows)


def _chosen(schema: pl.Schema, needed: Collection[str]) -> list[int]:
    """One row's list may be of any length, so lists are never decoded."""
    return [
        index
        for index, (name, dtype) in enumerate(schema.items())
        if not dtype.is_nested() and (name in needed or not needed)
    ]


def _tile(scan: pl.LazyFrame, columns: Sequence[int], rows: slice) -> pl.DataFrame:
    tile = scan.select(cs.by_index(columns)).slice(rows.start, rows.stop - rows.start)
    return tile.collect(engine="in-memory")


def _parquet(source: Source, needed: Collection[str], spool: Spool) -> Tiles:
    """A long column is read alone, a stretch at a time, and short ones side by side."""
    scan = pl.scan_parquet(source.content, glob=False, hive_partitioning=False)
    schema = scan.collect_schema()
    sizes, names = parquet_sizes(source, len(schema)), schema.names()
    source.admit(sizes.total)
    chosen = _chosen(schema, needed)
    for index in chosen:
        # Polars takes in all of a row group's column, to decode any part of it.
        what = f"One row group of column {names[index]!r}"
        spool.require(2 * sizes.largest[names[index]], what, "Write smaller row groups")

    def frames() -> Iterator[pl.DataFrame]:
        widths = [max(sizes.per_row[names[index]], CELL_BYTES) for index in chosen]
        for run in _runs([width * sizes.rows for width in widths], spool.batch):
            length = max(spool.batch // sum(widths[run]), 1)
            for rows in spans(sizes.rows, length) or [slice(0, 0)]:
                yield _tile(scan, chosen[run], rows)

    return schema, sizes.rows, frames()


def _arrow(source: Source, needed: Collection[str], spool: Spool) -> Tiles:
    found = list(messages(source))
    source.admit(sum(each.size for each in found))
    batches = [each for each in found if each.kind == "rows"]
    remedy = "Write smaller record batches, or Parquet"
    spool.require(3 * max((each.size for each in found), default=0), "One record batch", remedy)
    runs = _runs([each.size for each in batches], spool.batch) or [slice(0, 0)]
    starts = [0, *accumulate(each.rows for each in batches)]
    fields = schema_of(source)
    require_distinct((each.text(0) for each in fields.tables(1)), "The file")
    is_signed = bool(batches and signed_fields(fields))

    def read(parts: list[Message]) -> Iterable[pl.DataFrame]:
        if is_signed:
            return decoded(source, fields, parts)
        if parts == rest:  # From memory, the stream would be copied thrice more.
            with source.open() as file:
                return [pl.read_ipc_stream(file)]
        return [pl.read_ipc_stream(b"".join(each.read(source) for each in [found[0], *parts]))]

    if is_arrow_file(source):
        scan = pl.scan_ipc(source.content, glob=False, hive_partitioning=False)
        schema, rest = scan.collect_schema(), found
    else:
        schema, rest = pl.read_ipc_stream(found[0].read(source)).schema, found[1:]
    chosen = _chosen(schema, needed)
    if is_arrow_file(source) and not is_signed:
        frames = (_tile(scan, chosen, slice(starts[run.start], starts[run.stop])) for run in runs)
    else:
        whole = chain.from_iterable(map(read, _short_streams(rest, spool)))
        frames = (each.select(cs.by_index(chosen)) for each in whole)
    return schema, starts[-1], frames


def _short_streams(rest: list[Message], spool: Spool) -> Iterator[list[Message]]:
    """Cut what follows a schema into runs that stand alone, with the dictionaries in force."""
    head: list[Message] = []
    for run in _runs([each.size for each in rest], 4 * spool.batch) or [slice(0, 0)]:
        spool.require(3 * sum(each.size for each in head), "The dictionaries", "Write Parquet")
        yield head + rest[run]
        for each in rest[run]:
            if each.kind == "dictionary":
                head = [old for old in head if each.is_delta or old.id != each.id] + [each]


def _runs(sizes: list[int], most: int) -> list[slice]:
    """Gather neighbours up to a total of `most`. What is larger stands alone."""
    runs: list[slice] = []
    total = 0
    for index, size in enumerate(sizes):
        if runs and total + size <= most:
            runs[-1], total = slice(runs[-1].start, index + 1), total + size
        else:
            runs.append(slice(index, index + 1))
            total = size
    return runs
