"""Reading Parquet and Arrow, whose columns come with types."""

import struct
from collections.abc import Collection
from itertools import accumulate

import polars as pl
import polars.selectors as cs
from thrift.Thrift import TException

from storage.tables.raw import RawColumn, RawTable, missing_words
from storage.tables.source import Source, damaged
from storage.tables.stated_sizes import ARROW_FILE, arrow_sizes, parquet_size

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


def read_columnar(source: Source, needed: Collection[str]) -> RawTable:
    try:
        scan = _scan_parquet(source) if source.format == "parquet" else _scan_arrow(source)
        schema = scan.collect_schema()
        # One row's list may be of any length, so lists are never decoded.
        chosen = [
            index
            for index, (name, dtype) in enumerate(schema.items())
            if not dtype.is_nested() and (name in needed or not needed)
        ]
        frame = scan.select(cs.by_index(chosen)).collect(engine="in-memory")
    except _DAMAGE as error:
        raise damaged(source.format, error) from None
    # Polars would take a name such as ^x$ for a pattern, so the series goes without one.
    values = {name: pl.Series(dtype=pl.List(pl.Null)) for name in schema}
    values |= {series.name: series.alias("") for series in frame}
    missing = missing_words(source.options, untyped=False)
    return RawTable(
        {name: RawColumn(name, each, source.options, missing) for name, each in values.items()}
    )


def _scan_parquet(source: Source) -> pl.LazyFrame:
    scan = pl.scan_parquet(source.content, glob=False, hive_partitioning=False)
    source.admit(parquet_size(source.view(), len(scan.collect_schema())))
    return scan


def _scan_arrow(source: Source) -> pl.LazyFrame:
    data = source.view()
    for size in accumulate(arrow_sizes(data)):
        source.admit(size)
    if data[:6] == ARROW_FILE:
        return pl.scan_ipc(source.content, glob=False, hive_partitioning=False)
    return pl.read_ipc_stream(source.content).lazy()
