"""Choosing the rows of a table to hold out as a test set."""

import numpy as np

from fitting.arrays import Floats, Indices, Mask
from fitting.data.variable import Axis
from schemas.errors import InputError
from schemas.split import SplitRequest
from schemas.table import Table


def held_out(request: SplitRequest, table: Table, count: int) -> Mask:
    """Mark the test rows among `count`. Neither side is empty."""
    size = round(request.test * count)
    if not 0 < size < count:
        raise InputError(
            "bad_split",
            f"A test share of {request.test:g} of {count:,} rows leaves no row to "
            f"{'train' if size else 'test'} on. Use a share nearer a half, or more rows.",
        )
    random = np.random.default_rng(request.seed)
    if request.order_by is not None:
        _require_order(Axis.of(request.order_by, table[request.order_by]))
        return _last_blocks(_ranks(table, request.order_by), size)
    if request.group is not None:
        groups = _ranks(table, request.group)
        return _last_blocks(random.permutation(groups.max() + 1)[groups], size)
    strata = None if request.stratify is None else table[request.stratify].values
    return _sample(count, size, strata, random)


def _sample(count: int, size: int, strata: Floats | None, random: np.random.Generator) -> Mask:
    """Take evenly spaced rows from shuffled strata, so each is within one row of its share."""
    order = random.permutation(count)
    if strata is not None:
        order = order[np.argsort(strata[order], kind="stable")]
    held = np.zeros(count, bool)
    held[order[(np.arange(size) * count + random.integers(count)) // size]] = True
    return held


def _last_blocks(blocks: Indices, size: int) -> Mask:
    """Take the rows of the last few blocks: as near `size` rows as whole blocks come."""
    rows_after = len(blocks) - np.cumsum(np.bincount(blocks))[:-1]
    return np.asarray(blocks > np.abs(rows_after - size).argmin())


def _ranks(table: Table, name: str) -> Indices:
    """The place of each row's value among the column's distinct values."""
    values = table[name].values
    if (absent := np.isnan(values)).any():
        raise InputError(
            "bad_split",
            f"{name!r} has no value in row {absent.argmax()}, so that row belongs to neither side. "
            "Fill it in, or split by another column.",
        )
    distinct, ranks = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        raise InputError(
            "bad_split",
            f"{name!r} has only one value, and rows that share one stay together, so one side "
            "would be empty. Split by another column.",
        )
    return ranks


def _require_order(axis: Axis) -> None:
    if axis.is_category:
        raise InputError(
            "wrong_type",
            f"order_by needs a number or a datetime, but {axis.name!r} is a "
            f"{axis.type}{axis.stray_note}.",
        )
