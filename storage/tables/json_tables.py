"""Tables in JSON and JSON Lines."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import polars as pl
from pydantic_core import from_json, to_json

from schemas.base import Level
from schemas.datasets import ReadOptions
from schemas.errors import InputError, unknown
from schemas.table import JsonTable
from storage.tables.cells import quote
from storage.tables.raw import RawColumn, RawTable, absent_column, missing_words

_SHAPES = "A table is an array of row objects, or an object of equal-length arrays."
_MAX_EMPTY_CELLS = 50_000_000


def read_json(data: bytes, options: ReadOptions) -> RawTable:
    return raw_table(_decode(data, "The file"), options)


def read_json_lines(data: bytes, options: ReadOptions) -> RawTable:
    lines = enumerate(data.splitlines(), 1)
    return raw_table([_decode(line, f"Line {at}") for at, line in lines if line.strip()], options)


def raw_table(table: JsonTable, options: ReadOptions) -> RawTable:
    rows = count_rows(table)
    names = column_names(table)
    # A small body whose rows each have keys of their own would make an enormous table.
    if isinstance(table, list) and rows * len(names) - sum(map(len, table)) > _MAX_EMPTY_CELLS:
        raise InputError(
            "invalid_table",
            f"The {rows:,} rows have {len(names):,} different keys. Give every row the same ones.",
        )
    return RawTable({name: raw_column(name, column_values(table, name), options) for name in names})


def count_rows(table: object) -> int:
    """Count the rows of a value that must have the shape of a table."""
    if isinstance(table, list):
        for row in table:
            if not isinstance(row, dict):
                raise InputError(
                    "invalid_table", f"Row {table.index(row)} is {quote(row)}. {_SHAPES}"
                )
        return len(table)
    if not isinstance(table, dict):
        raise InputError("invalid_table", f"{quote(table)} is not a table. {_SHAPES}")
    first = next(iter(table), None)
    for name, values in table.items():
        if not isinstance(values, list):
            raise InputError("invalid_table", f"Column {name!r} is {quote(values)}. {_SHAPES}")
        if len(values) != len(table[first]):
            raise InputError(
                "ragged_columns",
                f"Column {name!r} has {len(values):,} values, but {first!r} has "
                f"{len(table[first]):,}. Give each one value per row, with null for a missing one.",
            )
    return len(table.get(first, ()))


def column_values(table: JsonTable, name: str) -> list[Any]:
    """Give a column's values. A key that only some rows lack is a missing value there."""
    try:
        return table[name] if isinstance(table, dict) else [row[name] for row in table]
    except KeyError:
        if isinstance(table, list) and any(name in row for row in table):
            return [row.get(name) for row in table]
        raise absent_column(name, column_names(table)) from None


def kept_values(table: JsonTable, names: Sequence[str]) -> dict[str, list[Any]]:
    """Give columns that the caller named, as they were sent."""
    present = column_names(table) if names else []
    for name in names:
        if table and name not in present:
            raise unknown("column", name, present)
    return {name: column_values(table, name) for name in names}


def column_names(table: JsonTable) -> list[str]:
    return list(table if isinstance(table, dict) else dict.fromkeys(chain.from_iterable(table)))


def _decode(data: bytes, what: str) -> Any:
    # Unlike orjson, this keeps long integers whole and takes the NaN that Python writes.
    try:
        return from_json(data)
    except ValueError as error:
        raise InputError(
            "invalid_json",
            f"{what} is not valid JSON: {error}. Correct it, or set format or encoding.",
        ) from None


def raw_column(name: str, values: list[Any], options: ReadOptions) -> RawColumn:
    """Gather values that each have a type of their own."""
    kinds = set(map(type, values)) - {type(None)}
    literals: dict[str, Level] = {}
    if kinds & {list, dict}:
        series = pl.Series(dtype=pl.List(pl.Null)).extend_constant(None, len(values))
    elif kinds in ({str}, {bool}):
        series = pl.Series(values)
    elif kinds <= {int, float} and (numbers := _numbers(values, kinds)) is not None:
        series = numbers
    else:
        texts = [value if value is None else as_text(value) for value in values]
        literals = {
            as_text(value): value
            for value in values
            if isinstance(value, int | float) and abs(value) < 2**53
        }
        series = pl.Series(texts, dtype=pl.String)
    untyped = series.dtype == pl.String and kinds != {str}
    missing = missing_words(options, untyped)
    return RawColumn(name, series, options, missing, untyped, literals=literals)


def _numbers(values: list[Any], kinds: set[type]) -> pl.Series | None:
    """Give None for integers too long for a machine word."""
    try:
        return pl.Series(values, dtype=pl.Int64 if kinds == {int} else pl.Float64)
    except (OverflowError, TypeError):
        return None


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return to_json(value).decode()
    return str(value).lower().removesuffix(".0")
