"""Settling a column's type, from every one of its values."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from schemas.base import Level
from schemas.errors import InputError
from schemas.table import MICROSECONDS_PER_DAY, Column, ColumnType
from storage.tables import cells
from storage.tables.dates import Moments, read_dates
from storage.tables.numbers import read_numbers
from storage.tables.raw import RawColumn, coded, distinct, missing_words

_EXACT_INTEGERS = 2**53
_AMOUNT = r"^[-+(]?(?:\p{Sc} ?-?[0-9][0-9., ]*|[0-9][0-9.,\s]*[%\p{Sc}])\)?$"
_DAYS = (-719_162, 2_932_897 - 1e-8)
"""The years 1 to 9999, which ISO 8601 can write."""


def typed(raw: RawColumn, declared: ColumnType | None) -> Column:
    """Read a column as the type declared, or else as the one that its values show."""
    if not raw.is_readable:
        raise InputError(
            "invalid_value",
            f"Column {raw.name!r} does not hold single numbers, words, booleans or dates.",
        )
    native = _native(raw, declared)
    if native is not None:
        return native
    return _from_words(raw, declared) or _from_text(raw, declared)


def _from_text(raw: RawColumn, declared: ColumnType | None) -> Column:
    if declared is None:
        return _infer(raw)
    return _levels(raw) if declared == "category" else _convert(raw, declared)


def _from_words(raw: RawColumn, declared: ColumnType | None) -> Column | None:
    """Read each word of repeating text once. Give None where rows must be counted or blamed."""
    # A file's own dictionary may have words that no row uses.
    is_foreign = raw.values.dtype == pl.Enum and not raw.untyped
    codes = coded(raw.values.cast(pl.String) if is_foreign else raw.values)
    if codes.dtype != pl.Enum:
        return None
    words = replace(raw, values=distinct(codes))
    try:
        column = _from_text(words, declared)
        if declared is None and column.type == "category" and _may_have_strays(words):
            return None
    except InputError:
        return None
    return replace(column, values=_floats(pl.Series(column.values).gather(codes.to_physical())))


def _may_have_strays(words: RawColumn) -> bool:
    readings = (read_numbers(words), read_dates(_as_untyped(words)).times)
    return any(values.count() for values in readings) or words.text.str.contains(_AMOUNT).any()


def _levels(raw: RawColumn) -> Column:
    """Make a level of each distinct value."""
    if not raw.is_text:
        column = typed(raw, None)
        if column.type == "number":
            return _numeric_levels(raw, column)
        if column.type == "boolean":
            return replace(column, type="category")
    words = raw.text.unique().drop_nulls().sort()
    levels: list[Level] = words.to_list()
    if raw.literals:
        levels = [raw.literals.get(word, word) for word in words]
    elif raw.untyped and words.str.contains("^(?:0|-?[1-9][0-9]{0,14})$").all():
        levels = words.cast(pl.Int64).to_list()
    if raw.literals or (levels and isinstance(levels[0], int)):
        order = sorted(range(len(levels)), key=lambda i: (isinstance(levels[i], str), levels[i]))
        words, levels = words.gather(order), [levels[index] for index in order]
    return Column("category", _floats(raw.text.cast(pl.Enum(words)).to_physical()), tuple(levels))


def _numeric_levels(raw: RawColumn, column: Column) -> Column:
    if (infinite := np.isinf(column.values)).any():
        raise raw.fault("invalid_value", pl.Series(infinite), cells.INFINITE)
    absent = np.isnan(column.values)
    distinct = np.unique(column.values[~absent])
    codes = np.where(absent, np.nan, np.searchsorted(distinct, column.values))
    levels = [
        int(x) if x.is_integer() and abs(x) < _EXACT_INTEGERS else x for x in distinct.tolist()
    ]
    return Column("category", codes, tuple(levels))


def _native(raw: RawColumn, declared: ColumnType | None) -> Column | None:
    """Take a column whose format gives it a type, unless another is declared."""
    values, dtype = raw.values, raw.values.dtype
    if dtype == pl.Boolean and declared in (None, "boolean"):
        return _boolean(values)
    if dtype in (pl.Date, pl.Datetime) and declared in (None, "datetime"):
        zoned = isinstance(dtype, pl.Datetime) and dtype.time_zone is not None
        return _datetime(raw, Moments(values, zoned))
    if not dtype.is_numeric() or declared not in (None, "number"):
        return None
    # A decimal goes through its text, so that it becomes the nearest float.
    floats = _floats(values.cast(pl.String) if dtype.is_decimal() else values)
    if declared is None and dtype.is_integer() and (np.abs(floats) >= _EXACT_INTEGERS).any():
        return _levels(replace(raw, values=raw.text))
    if markers := [float(word) for word in raw.missing if cells.is_number(word)]:
        floats = np.where(np.isin(floats, markers), np.nan, floats)
    return Column("number", floats)


def _as_untyped(raw: RawColumn) -> RawColumn:
    """Let `NA` mean missing in text that is about to be read as something other than text."""
    return raw if raw.untyped else replace(raw, missing=missing_words(raw.options, untyped=True))


def _convert(raw: RawColumn, declared: ColumnType) -> Column:
    raw = _as_untyped(raw)
    if declared == "number":
        values = read_numbers(raw)
        column, remedy = Column("number", _floats(values)), "set missing or decimal"
    elif declared == "boolean":
        values = _truths(raw.text, cells.BOOLEANS | cells.BITS)
        column, remedy = _boolean(values), "set missing"
    else:
        moments = read_dates(raw)
        values = moments.times
        column, remedy = _datetime(raw, moments), "set missing or date_format"
    if (unread := values.is_null() & raw.text.is_not_null()).any():
        raise raw.fault("invalid_value", unread, f"is not a {declared}. Correct it, or {remedy}.")
    return column


def _infer(raw: RawColumn) -> Column:
    text = raw.text
    present = text.count()
    if not present:
        return Column("number", np.full(len(text), np.nan))
    numbers = read_numbers(raw) if raw.untyped else text.cast(pl.Float64, strict=False)
    if numbers.count() and _are_codes(text, numbers):
        return _levels(raw)
    untyped = _as_untyped(raw)
    # Where text was written as text, whole numbers may be labels; fractions are quantities.
    if numbers.count() >= untyped.text.count() and (raw.untyped or _has_fractions(numbers)):
        return Column("number", _floats(numbers))
    if raw.untyped and raw.sample[0].lower() in cells.BOOLEANS:
        truths = _truths(text, cells.BOOLEANS)
        if truths.count() == present:
            return _boolean(truths)
    moments = read_dates(untyped)
    if 0 < moments.times.count() == untyped.text.count():
        return _datetime(raw, moments)
    stray = _stray(text, numbers) or _stray(untyped.text, moments.times) or _amount(raw.sample)
    return replace(_levels(raw), stray=stray)


def _has_fractions(numbers: pl.Series) -> bool:
    return any((part != part.floor()).any() for part in (numbers.head(100), numbers))


def _are_codes(text: pl.Series, numbers: pl.Series) -> bool:
    """Tell whole numbers that a float would spoil: by a leading zero, or by their length."""
    if _has_fractions(numbers):
        return False
    long = text.filter(numbers.abs() >= _EXACT_INTEGERS)
    padded = text.filter(text.str.starts_with("0"))
    return long.str.contains("^[+-]?[0-9]+$").any() or padded.str.contains(cells.CODE).any()


def _stray(text: pl.Series, values: pl.Series) -> str | None:
    """Give the first word that was not read, if most rows were, or most of many distinct words."""
    if values.count() in (0, text.count()):
        return None
    words = text.filter(values.is_null()).drop_nulls()
    mostly = values.count() > len(words) or values.n_unique() > max(10, words.n_unique())
    return words[0] if mostly else None


def _amount(sample: pl.Series) -> str | None:
    """Give the first of a column of amounts such as $1,200 or 12%, which are not levels."""
    amounts = sample.filter(sample.str.contains(_AMOUNT))
    return amounts[0] if 2 * len(amounts) > len(sample) and amounts.n_unique() > 10 else None


def _truths(text: pl.Series, words: dict[str, bool]) -> pl.Series:
    return text.str.to_lowercase().replace_strict(words, default=None, return_dtype=pl.Boolean)


def _boolean(truths: pl.Series) -> Column:
    return Column("boolean", _floats(truths), (False, True))


def _datetime(raw: RawColumn, moments: Moments) -> Column:
    days = _floats(moments.times.dt.epoch("us")) / MICROSECONDS_PER_DAY
    if (outside := (days < _DAYS[0]) | (days >= _DAYS[1])).any():
        raise InputError(
            "invalid_value",
            f"In column {raw.name!r}, {raw.place(int(outside.argmax()))}: the date is outside "
            "the years 1 to 9999. Correct it, or make it null.",
        )
    return Column("datetime", days, zoned=moments.zoned)


def _floats(values: pl.Series) -> NDArray[np.float64]:
    return values.cast(pl.Float64).to_numpy()
