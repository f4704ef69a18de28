"""Checking new rows against what a model was fitted on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fitting.arrays import Floats, Indices, Mask
from fitting.kernels.columns import count_outside
from fitting.variable import Axis, Variable
from schemas.base import NOTICE_ROWS, Notice
from schemas.errors import InputError, listing
from schemas.prediction import Extrapolation
from schemas.table import Column, Table

Policy = Literal["error", "null"]
_NO_ROWS = np.empty(0, np.intp)


@dataclass(frozen=True, slots=True)
class Screened:
    columns: dict[str, Floats]
    """Safe to evaluate: a typical value stands in wherever the answer will be null."""
    null: Indices
    extrapolated: Indices
    notices: list[Notice]


def screen(
    table: Table,
    variables: Iterable[Variable],
    extrapolation: Extrapolation,
    on_missing: Policy | None = None,
    on_unseen: Policy | None = None,
) -> Screened:
    """A policy of None refuses the row as `error` does, but suggests no option."""
    columns, null, outside, notices = {}, _NO_ROWS, _NO_ROWS, []
    for variable in variables:
        name = variable.axis.name
        columns[name] = x = table[name].values
        if _is_plain(variable, x):
            continue
        missing = np.isnan(x)
        unseen = ~missing & (False if variable.levels is None else ~np.isin(x, variable.levels))
        notices += _missing(name, missing, on_missing)
        notices += _unseen(variable, table[name], unseen, on_unseen)
        columns[name] = x = np.where(missing | unseen, variable.typical, x)
        null = np.union1d(null, np.flatnonzero(missing | unseen))
        outside = np.union1d(outside, _outside(variable, x, extrapolation))
    return Screened(columns, null, np.setdiff1d(outside, null) if len(null) else outside, notices)


def _is_plain(variable: Variable, x: Floats) -> bool:
    """The quick test that nearly every request passes."""
    if variable.levels is None:
        return variable.range is None or not count_outside(x, *variable.range)
    if variable.axis.is_category:
        return not count_outside(x, 0, len(variable.levels) - 1)
    return bool(np.isin(x, variable.levels).all())


def _missing(name: str, missing: Mask, policy: Policy | None) -> list[Notice]:
    if not len(rows := np.flatnonzero(missing)):
        return []
    detail = f"{name!r} has no value in {_name_rows(rows)}."
    if policy != "null":
        option = ', or set "on_missing": "null"' if policy else ""
        raise InputError("missing_values", f"{detail} Fill it in{option}.")
    return [_null_notice("missing_values", detail, name, rows)]


def _unseen(
    variable: Variable, column: Column, unseen: Mask, policy: Policy | None
) -> list[Notice]:
    if not len(rows := np.flatnonzero(unseen)):
        return []
    name = variable.axis.name
    level = Axis.of(name, column).label(column.values[rows[0]])
    detail = f"{name!r} has a level that the model has not seen in {_name_rows(rows)}: {level!r}."
    if policy != "null":
        option = ', or set "on_unseen": "null"' if policy else ""
        known = listing(variable.describe().levels or [])
        raise InputError("unseen_level", f"{detail} Use one of {known}{option}.")
    return [_null_notice("unseen_level", detail, name, rows)]


def _outside(variable: Variable, x: Floats, extrapolation: Extrapolation) -> Indices:
    if variable.range is None:
        return _NO_ROWS
    (low, high), axis = variable.range, variable.axis
    rows = np.flatnonzero((x < low) | (x > high))
    if len(infinite := rows[np.isinf(x[rows])]):
        raise InputError("infinite_value", f"{axis.name!r} is infinite in {_name_rows(infinite)}.")
    if len(rows) and extrapolation == "error":
        raise InputError(
            "extrapolation",
            f"{axis.name!r} is {axis.label(x[rows[0]])} in {_name_rows(rows)}, outside its "
            f"training range of {axis.label(low)} to {axis.label(high)}. Choose another "
            "extrapolation to allow it.",
        )
    return rows


def _name_rows(rows: Indices) -> str:
    return f"row {rows[0]}" + (f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else "")


def _null_notice(code: str, detail: str, column: str, rows: Indices) -> Notice:
    detail += " The answers there are null."
    return Notice(code=code, detail=detail, column=column, rows=rows[:NOTICE_ROWS].tolist())
