"""Writing a table as a file, and the columns that are copied into one."""

import io
from typing import Any, Literal

import numpy as np
import polars as pl

from schemas.errors import InputError
from schemas.table import MICROSECONDS_PER_DAY, Column
from storage.tables.json_tables import as_text
from storage.tables.raw import RawColumn

FileFormat = Literal["csv", "parquet", "arrow_stream", "arrow_file"]

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
"""The starts of text that a spreadsheet would run."""
_NUMBER = r"^[+-]?\d*[.,]?\d+$"


def write_file(frame: pl.DataFrame, format: FileFormat) -> bytes:
    file = io.BytesIO()
    match format:
        case "csv":
            _inert(frame).write_csv(file)
        case "parquet":
            frame.write_parquet(file)
        # Older readers of Arrow lack the newer layouts of text.
        case "arrow_stream":
            frame.write_ipc_stream(file, compat_level=pl.CompatLevel.oldest())
        case "arrow_file":
            frame.write_ipc(file, compat_level=pl.CompatLevel.oldest())
    return file.getvalue()


def from_column(column: Column) -> pl.Series:
    values = pl.Series(column.values, nan_to_null=True)
    if column.type == "datetime":
        moments = (values * MICROSECONDS_PER_DAY).round().cast(pl.Int64)
        return moments.cast(pl.Datetime("us", "UTC" if column.zoned else None))
    if column.type != "number":
        return from_values(list(column.levels)).gather(values.cast(pl.UInt32))
    whole = values.cast(pl.Int64, strict=False)
    return whole if np.array_equal(whole.to_numpy(), column.values, equal_nan=True) else values


def from_values(values: list[Any]) -> pl.Series:
    """Values of several JSON types become text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float}:
        return pl.Series(values, dtype=pl.Float64)
    if len(kinds) == 1 and not kinds & {list, dict}:
        return pl.Series(values)
    return pl.Series([each if each is None else as_text(each) for each in values], dtype=pl.String)


def from_raw(raw: RawColumn) -> pl.Series:
    """As the file has it. A CSV's text becomes numbers only if they would be written the same."""
    if not raw.is_readable:
        raise InputError(
            "unsupported",
            f"{raw.name!r} does not hold single numbers, words, booleans or dates, so it cannot "
            "be kept.",
        )
    if not raw.untyped or raw.values.dtype == pl.Float64:
        return raw.values
    text = raw.values.cast(pl.String).replace("", None)
    for dtype in (pl.Int64, pl.Float64):
        numbers = text.cast(dtype, strict=False)
        written = numbers.cast(pl.String).str.strip_suffix(".0")
        if written.equals(text.str.strip_suffix(".0")) and numbers.is_finite().all():
            return numbers
    return text


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    names = _quoted(pl.Series(frame.columns, dtype=pl.String))
    text = (pl.String, pl.Categorical, pl.Enum)
    columns = (_quoted(each.cast(pl.String)) if each.dtype in text else each for each in frame)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _quoted(text: pl.Series) -> pl.Series:
    """An apostrophe makes a spreadsheet show a cell as text."""
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(runs.fill_null(False), text) if runs.any() else text
