"""Reading a request's rows as the types that a model was fitted on.

A category's levels are the model's, followed by any that it has not seen.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from schemas.base import Level, Notice
from schemas.errors import InputError, unknown
from schemas.table import Column, Input, JsonTable, Table, level_key, to_iso
from storage.tables import cells
from storage.tables.formats import read_file
from storage.tables.inference import typed
from storage.tables.json_tables import column_values, count_rows
from storage.tables.raw import RawColumn, absent_column
from storage.tables.source import Source
from storage.tables.writing import from_raw

_NUMBERS = {int, float}


@dataclass(frozen=True, slots=True)
class Batch:
    table: Table
    rows: int
    warnings: list[Notice]
    kept: Mapping[str, pl.Series] = field(default_factory=dict)
    """Columns to copy into the reply."""


def read_as(table: JsonTable, inputs: Sequence[Input]) -> Table:
    """Read JSON rows. This stays clear of polars, one call of which costs more than a row does."""
    count_rows(table)
    return {wanted.name: _read(column_values(table, wanted.name), wanted) for wanted in inputs}


def read_file_as(
    source: Source, inputs: Sequence[Input], others: Sequence[str] = (), keep: Sequence[str] = ()
) -> Batch:
    """Read the rows of a file in any format. The `others` get the types that their values show."""
    if source.options.types:
        raise InputError("invalid_option", "The model fixes each column's type. Remove types.")
    verbatim = {wanted.name for wanted in inputs if wanted.type != "number"}
    names = {wanted.name for wanted in inputs}
    raw = read_file(source, verbatim | (set(keep) - names), {*names, *others, *keep})
    if not raw.columns:
        return Batch(read_as([], inputs), 0, raw.warnings)
    table = {}
    for wanted in inputs:
        if wanted.name not in raw.columns:
            raise absent_column(wanted.name, raw.columns)
        table[wanted.name] = conform(_typed(raw.columns[wanted.name], wanted), wanted)
    for name in (*others, *keep):
        if name not in raw.columns:
            raise unknown("column", name, raw.columns)
    table |= {name: typed(raw.columns[name], None) for name in others}
    rows = max(len(column.values) for column in raw.columns.values())
    return Batch(table, rows, raw.warnings, {name: from_raw(raw.columns[name]) for name in keep})


def conform(column: Column, wanted: Input) -> Column:
    """Read a column that has a type already, which need not be the model's."""
    if column.type == wanted.type and column.type in ("number", "datetime"):
        _check_floats(column, wanted)
        return column
    # Each distinct value is read once, as it would be in JSON.
    distinct: list[Any]
    if column.type in ("category", "boolean"):
        codes = np.nan_to_num(column.values, nan=len(column.levels)).astype(np.intp)
        counts = zip([*column.levels, None], np.bincount(codes).tolist(), strict=False)
        distinct = [level if count else None for level, count in counts]
    else:
        floats, codes = np.unique(column.values, return_inverse=True)
        distinct = [_as_json(value, column) for value in floats.tolist()]
    read = _read(distinct, wanted, lambda index: int(np.argmax(codes == index)))
    return replace(read, values=read.values[codes])


def _typed(raw: RawColumn, wanted: Input) -> Column:
    if wanted.type in ("category", "boolean"):
        if raw.options.missing is None:
            raw = replace(raw, missing=raw.missing.difference(wanted.levels or ()))
        return typed(raw, "category")
    # Where numbers serve as levels, a code such as 03 has to stay text.
    return typed(raw, None if wanted.type == "number" and wanted.levels else wanted.type)


def _as_json(value: float, column: Column) -> Level | None:
    if math.isnan(value):
        return None
    if column.type == "datetime":
        return to_iso(value, column.zoned)
    return int(value) if value.is_integer() else value


def _check_floats(column: Column, wanted: Input) -> None:
    if column.zoned == bool(wanted.zoned):
        bad, problem = np.isinf(column.values), cells.INFINITE
    else:
        bad, problem = ~np.isnan(column.values), cells.zone_problem(wanted)
    if bad.any():
        row = int(bad.argmax())
        value = _as_json(float(column.values[row]), column)
        raise cells.fault("invalid_value", wanted.name, f"row {row}", value, problem)


def _read(values: list[Any], wanted: Input, row_of: Callable[[int], int] = int) -> Column:
    kind = wanted.type
    if kind == "number" and _are_finite_numbers(values):
        return Column(kind, np.array(values, np.float64))
    if kind in ("number", "datetime"):
        floats = _each(values, lambda value: cells.to_float(value, wanted), wanted, row_of)
        return Column(kind, np.array(floats, np.float64), zoned=bool(wanted.zoned))
    if len(values) == 1 and type(values[0]) is str and level_key(values[0]) in wanted.codes:
        return Column(kind, np.array([wanted.codes[level_key(values[0])]], float), wanted.labels)
    return _read_levels(values, wanted, row_of)


def _are_finite_numbers(values: list[Any]) -> bool:
    try:
        return _NUMBERS.issuperset(map(type, values)) and math.isfinite(sum(values, 0.0))
    except OverflowError:
        return False


def _read_levels(values: list[Any], wanted: Input, row_of: Callable[[int], int]) -> Column:
    known = wanted.codes
    unseen: dict[tuple[bool, Level], int] = {}

    def code(value: object) -> float:
        if (level := cells.to_level(value, known)) is None:
            return math.nan
        key = level_key(level)
        return known[key] if key in known else unseen.setdefault(key, len(known) + len(unseen))

    codes = np.array(_each(values, code, wanted, row_of), np.float64)
    return Column(wanted.type, codes, wanted.labels + tuple(level for _, level in unseen))


def _each(
    values: list[Any], read: Callable[[object], float], wanted: Input, row_of: Callable[[int], int]
) -> list[float]:
    """Read every value, but text that repeats only once."""
    seen: dict[str, float] = {}
    floats: list[float] = []
    try:
        for value in values:
            if type(value) is not str:
                floats.append(read(value))
            elif value in seen:
                floats.append(seen[value])
            else:
                floats.append(seen.setdefault(value, read(value)))
    except cells.CellError as error:
        place = f"row {row_of(len(floats))}"
        raise cells.fault("invalid_value", wanted.name, place, value, str(error)) from None
    return floats
