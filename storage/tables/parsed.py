"""A whole table with its types settled: ready to fit on, or to store."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from schemas.base import NOTICE_ROWS, Notice
from schemas.datasets import ColumnInfo, ReadOptions
from schemas.errors import InputError, unknown
from schemas.table import Column, JsonTable, Table, to_iso
from storage.tables.cells import is_number, quote
from storage.tables.formats import read_file
from storage.tables.inference import typed
from storage.tables.json_tables import kept_values, raw_table
from storage.tables.raw import RawColumn, RawTable
from storage.tables.source import Source


@dataclass(frozen=True, slots=True)
class Parsed:
    rows: int
    columns: list[ColumnInfo]
    warnings: list[Notice]
    data: Table
    faults: Mapping[str, InputError] = field(default_factory=dict)
    """Why a column was kept as text. It is an error only for a caller who picks that column."""

    def table(self, names: Iterable[str]) -> Table:
        """Pick the named columns."""
        return {name: self._column(name) for name in names}

    def subset(self, kept: NDArray[np.bool_]) -> "Parsed":
        """Pick the marked rows. Each column keeps its type, whatever values are left in it."""
        data = {name: _subset(column, kept) for name, column in self.data.items()}
        warnings = [
            each.model_copy(update={"detail": f"In the whole table: {each.detail}", "rows": None})
            for each in self.warnings
        ]
        infos = [_describe(name, column) for name, column in data.items()]
        return Parsed(int(kept.sum()), infos, warnings, data)

    def _column(self, name: str) -> Column:
        if name not in self.data:
            raise unknown("column", name, self.data)
        if name in self.faults:
            raise self.faults[name]
        return self.data[name]


def parse_json(table: JsonTable) -> Parsed:
    """Read a table that came with a fit. A column that the fit ignores need not be readable."""
    options = ReadOptions()
    faults: dict[str, InputError] = {}

    def read(raw: RawColumn) -> Column:
        try:
            return typed(raw, None)
        except InputError as fault:
            faults[raw.name] = fault
            return replace(typed(raw, "category"), stray=raw.sample[0])

    return _parse(raw_table(table, options), options, read, faults)


def parse_columns(table: JsonTable, names: Sequence[str]) -> Table:
    """Read just the named columns of a JSON table, as the types that their values show."""
    if not names:
        return {}
    options = ReadOptions()
    raw = raw_table(kept_values(table, names), options)
    return {name: typed(column, None) for name, column in raw.columns.items()}


def parse_file(source: Source) -> Parsed:
    declared = source.options.declared
    table = read_file(source, declared)
    return _parse(table, source.options, lambda raw: typed(raw, declared.get(raw.name)), {})


def _parse(
    table: RawTable,
    options: ReadOptions,
    read: Callable[[RawColumn], Column],
    faults: Mapping[str, InputError],
) -> Parsed:
    declared = options.declared
    for name in declared:
        if name not in table.columns:
            raise unknown("column", name, table.columns)
    kept = {name: raw for name, raw in table.columns.items() if raw.is_readable or name in declared}
    rows = max((len(raw.values) for raw in kept.values()), default=0)
    if not rows:
        raise InputError("empty_table", "The table has no rows of values. Send at least one.")
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        data = dict(zip(kept, pool.map(read, kept.values()), strict=True))
    if options.date_format and all(column.type != "datetime" for column in data.values()):
        raise InputError(
            "invalid_option",
            f"No column is written as date_format {options.date_format!r}. Correct it, or set "
            "types=COLUMN:datetime to see the first value that does not match.",
        )
    notices = (
        _notice(raw, data.get(name), faults.get(name))
        for name, raw in table.columns.items()
        if name not in declared
    )
    infos = [_describe(name, column) for name, column in data.items()]
    return Parsed(rows, infos, [*table.warnings, *filter(None, notices)], data, faults)


def _subset(column: Column, kept: NDArray[np.bool_]) -> Column:
    values = column.values[kept]
    if column.type != "category":
        return replace(column, values=values)
    present = ~np.isnan(values)
    used, values[present] = np.unique(values[present], return_inverse=True)
    return replace(column, values=values, levels=tuple(column.levels[int(code)] for code in used))


def _describe(name: str, column: Column) -> ColumnInfo:
    missing = int(np.count_nonzero(np.isnan(column.values)))
    info = ColumnInfo(name=name, type=column.type, missing=missing, stray=column.stray)
    if column.type in ("category", "boolean"):
        return info.model_copy(update={"n_levels": len(column.levels)})
    finite = np.isfinite(column.values)
    if not finite.any():
        return info
    values = column.values if finite.all() else column.values[finite]
    ends = float(values.min()), float(values.max())
    if column.type == "number":
        return info.model_copy(update={"range": ends})
    dates = tuple(to_iso(end, column.zoned) for end in ends)
    return info.model_copy(update={"range": dates, "zoned": column.zoned})


def _notice(raw: RawColumn, column: Column | None, fault: InputError | None) -> Notice | None:
    name = raw.name
    if fault is not None:
        return Notice(code=fault.code, column=name, detail=f"{fault} It was stored as text.")
    if column is None:
        return Notice(
            code="column_skipped",
            column=name,
            detail=f"Column {name!r} was left out: it does not hold single numbers, words, "
            "booleans or dates.",
        )
    if column.stray is not None:
        rows = (raw.text == column.stray).arg_true().head(NOTICE_ROWS).to_list()
        return Notice(
            code="mixed_values",
            column=name,
            rows=rows,
            detail=f"Column {name!r} looks like numbers or dates, but row {rows[0]} has "
            f"{quote(column.stray)}, so it was read as a category. Correct the value, list it in "
            f"missing if that is what it means, or set types={name}:category.",
        )
    is_text = raw.is_text and not raw.untyped and column.type == "category"
    if is_text and all(is_number(str(level)) for level in column.levels):
        return Notice(
            code="numbers_as_text",
            column=name,
            detail=f"Column {name!r} holds whole numbers as text, so it was read as a category. "
            f"If they are quantities, send them as numbers, or set types={name}:number.",
        )
    return _lookalikes(name, column)


def _lookalikes(name: str, column: Column) -> Notice | None:
    """Tell levels that differ only by a kind of space, or by how an accent is encoded."""
    seen = {level: level for level in column.levels if isinstance(level, str)}
    for level in [level for level in seen if not level.isascii()]:
        other = seen.setdefault(unicodedata.normalize("NFKC", level), level)
        if other != level:
            return Notice(
                code="similar_levels",
                column=name,
                detail=f"Column {name!r} has the levels {other[:80]!a} and {level[:80]!a}, which "
                "look alike but are two. If they are one, write them the same way.",
            )
    return None
