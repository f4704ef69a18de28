"""Checking new rows against what a model was fitted on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from fitting.arrays import Batch, Floats, Indices, Mask
from fitting.data.features import Features, derive, raw_sources
from fitting.data.rows import Rows
from fitting.data.variable import UNSEEN, Axis, Variable
from fitting.kernels.columns import count_outside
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
    features: Features,
    extrapolation: Extrapolation,
    on_missing: Policy | None = None,
    on_unseen: Policy | None = None,
) -> Screened:
    """A policy of None refuses the row as `error` does, but suggests no option."""
    columns, null, outside, notices = {}, _NO_ROWS, _NO_ROWS, []
    for variable in variables:
        name = variable.axis.name
        column = _derived(table, variable, features) if name in features else table[name]
        columns[name] = x = column.values
        if _is_plain(variable, x):
            continue
        missing = np.isnan(x)
        if variable.levels is None and not missing.any():
            outside = np.union1d(outside, _outside(variable, x, extrapolation))
            continue
        unseen = ~missing & (False if variable.levels is None else ~_is_among(x, variable.levels))
        for source in [name] if name in table else raw_sources(features, [name]):
            if source in table:
                notices += _missing(source, np.isnan(table[source].values), on_missing)
        strangers = np.flatnonzero(unseen)
        notices += _unseen(variable, Axis.of(name, column), x[strangers], strangers, on_unseen)
        unanswered = missing if variable.is_open else missing | unseen
        columns[name] = x = np.where(unanswered, variable.typical, np.where(unseen, UNSEEN, x))
        null = np.union1d(null, np.flatnonzero(unanswered))
        outside = np.union1d(outside, _outside(variable, x, extrapolation))
    return Screened(columns, null, np.setdiff1d(outside, null) if len(null) else outside, notices)


def screen_levels(
    rows: Rows, variables: Iterable[Variable], axes: Mapping[str, Axis]
) -> tuple[Rows, list[Notice]]:
    """The same check for levels, on rows that may be many."""
    notices = []
    for variable in variables:
        if variable.levels is not None:
            name, is_new = variable.axis.name, partial(_is_new, variable)
            if len(found := rows.where(is_new)):
                first = found.head(NOTICE_ROWS)
                values, numbers = first.column(name), np.asarray(first.index)
                notices += _unseen(variable, axes[name], values, numbers, None, len(found))
                rows = rows.deriving({name: partial(_mark_new, variable)})
    return rows, notices


def _is_new(variable: Variable, batch: Batch) -> Mask:
    return ~_is_among(batch[variable.axis.name], np.asarray(variable.levels))


def _mark_new(variable: Variable, batch: Batch) -> Floats:
    return np.where(_is_new(variable, batch), UNSEEN, batch[variable.axis.name])


def _derived(table: Table, variable: Variable, features: Features) -> Column:
    """A feature, with a category's levels in the model's order."""
    name = variable.axis.name
    column = derive(table, features, [name])[name]
    if not variable.axis.is_category:
        return column
    axis, codes = Axis.of(name, column).starting_with(variable.axis.labels)
    values = np.append(codes, np.nan)[np.nan_to_num(column.values, nan=-1).astype(np.intp)]
    return Column(axis.type, values, tuple(axis.labels))


def _is_plain(variable: Variable, x: Floats) -> bool:
    """The quick test that nearly every request passes."""
    if variable.levels is None:
        return variable.range is None or not count_outside(x, *variable.range)
    if variable.axis.is_category:
        return not count_outside(x, 0, len(variable.levels) - 1)
    return bool(_is_among(x, variable.levels).all())


def _is_among(x: Floats, levels: Floats) -> Mask:
    """`np.isin` would sort the levels again, which may be far more than the rows."""
    return np.asarray(levels.take(np.searchsorted(levels, x), mode="clip") == x)


def _missing(name: str, missing: Mask, policy: Policy | None) -> list[Notice]:
    if not len(rows := np.flatnonzero(missing)):
        return []
    detail = f"{name!r} has no value in {_name_rows(rows)}."
    if policy != "null":
        option = ', or set "on_missing": "null"' if policy else ""
        raise InputError("missing_values", f"{detail} Fill it in{option}.")
    return [_null_notice("missing_values", detail, name, rows)]


def _unseen(
    variable: Variable,
    axis: Axis,
    values: Floats,
    rows: Indices,
    policy: Policy | None,
    count: int = 0,
) -> list[Notice]:
    """`count` is the number of such rows, where only the first are given."""
    if not len(rows):
        return []
    name, level = axis.name, axis.label(values[0])
    where = _name_rows(rows, count)
    detail = f"{name!r} has a level that the model has not seen in {where}: {level!r}."
    if variable.is_open:
        detail += " It gets the population's value."
        return [
            Notice(
                code="unseen_level", detail=detail, column=name, rows=rows[:NOTICE_ROWS].tolist()
            )
        ]
    if policy != "null":
        option = ', or set "on_unseen": "null"' if policy else ""
        known = listing(variable.input.levels or [])
        raise InputError("unseen_level", f"{detail} Use one of {known}{option}.")
    return [_null_notice("unseen_level", detail, name, rows)]


def _outside(variable: Variable, x: Floats, extrapolation: Extrapolation) -> Indices:
    if variable.range is None or variable.is_unbounded:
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


def _name_rows(rows: Indices, count: int = 0) -> str:
    more = max(count, len(rows)) - 1
    return f"row {rows[0]}" + (f" (and {more:,} more)" if more else "")


def _null_notice(code: str, detail: str, column: str, rows: Indices) -> Notice:
    detail += " The answers there are null."
    return Notice(code=code, detail=detail, column=column, rows=rows[:NOTICE_ROWS].tolist())
