"""Reading a request's rows as the types that a model was fitted on.

A category's levels are the model's, followed by any that it has not seen.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from schemas.base import Level, Notice
from schemas.table import Column, Input, JsonTable, Table, level_key
from storage.tables import cells
from storage.tables.json_tables import column_values, count_rows

_NUMBERS = {int, float}


@dataclass(frozen=True, slots=True)
class Batch:
    table: Table
    rows: int
    warnings: list[Notice]


def read_as(table: JsonTable, inputs: Sequence[Input]) -> Table:
    """Read JSON rows. This stays clear of polars, one call of which costs more than a row does."""
    count_rows(table)
    return {
        wanted.name: read_values(column_values(table, wanted.name), wanted) for wanted in inputs
    }


def read_values(values: list[Any], wanted: Input, row_of: Callable[[int], int] = int) -> Column:
    """Read one column of JSON values. `row_of` says which row to blame for each."""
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
