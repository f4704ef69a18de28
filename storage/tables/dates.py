"""Reading a column of text as dates and times."""

import re
from dataclasses import dataclass
from functools import partial

import polars as pl

from schemas.errors import InputError
from storage.tables.pieces import Pieces
from storage.tables.raw import RawColumn

_PLAIN = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y")
_DAY_FIRST = ("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y")
_MONTH_FIRST = ("%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y")
_CLOCKS = ("T%H:%M:%S%.f", " %H:%M:%S%.f", "T%H:%M", " %H:%M")
_TIMES = (
    "",
    *(clock + zone for zone in ("", "%#z") for clock in _CLOCKS),
    " %I:%M:%S %p",
    " %I:%M %p",
)

_YEAR_LAST = r"^[0-9]{1,2}[/.-][0-9]{1,2}[/.-][0-9]{4}"
_DATE = rf"{_YEAR_LAST}|^[0-9]{{4}}[/.-][0-9]{{1,2}}[/.-][0-9]|^\w+[ -]\w+,?[ -][0-9]{{4}}"
_SHORT_YEAR = (
    r"^(?:[0-9]{1,2}/[0-9]{1,2}/|[0-9]{2}\.[0-9]{2}\.|[0-9]{1,2}-[A-Za-z]{3}-)[0-9]{2}(?: |$)"
)
_MAX_MISSES = 5
_DAYS = (-719_162, 2_932_897 - 1e-8)
"""The years 1 to 9999, which ISO 8601 can write."""
_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True, slots=True)
class Moments:
    times: Pieces
    """In UTC where `zoned`, and null where the text is missing or is not a date."""
    zoned: bool


def read_dates(raw: RawColumn) -> Moments:
    """Read whichever values are dates, and refuse those that could be read in two ways."""
    text, sample = raw.text, raw.sample
    if raw.options.date_format:
        return _parse(raw, text, (raw.options.date_format, "%Y-%m-%d"))
    if len(sample) and sample.str.contains(_SHORT_YEAR).all():
        first = next(text.rows(pl.Series.is_not_null))
        raise _ambiguous(raw, first, "has a year of two digits", "%y")
    if not sample.str.contains(_DATE).any():
        return _parse(raw, text, ())
    if not text.any(lambda piece: piece.str.contains(_YEAR_LAST)):
        return _parse(raw, text, _PLAIN)
    days, months = (_parse(raw, text, order + _PLAIN) for order in (_DAY_FIRST, _MONTH_FIRST))
    differ = days.times.find(pl.Series.ne, months.times)
    if days.times.count == months.times.count and differ is not None:
        raise _ambiguous(raw, differ, "could have the day or the month first", "%Y")
    return max(days, months, key=lambda moments: moments.times.count)


def require_calendar(raw: RawColumn) -> None:
    """A file's own dates can be so far off that polars overflows or panics as it converts them."""
    if (dtype := raw.values.dtype) not in (pl.Date, pl.Datetime):
        return
    per_day = 86_400 * _PER_SECOND[dtype.time_unit] if isinstance(dtype, pl.Datetime) else 1

    def is_outside(times: pl.Series) -> pl.Series:
        days = times.to_physical().cast(pl.Float64) / per_day
        return (days < _DAYS[0]) | (days >= _DAYS[1])

    if (row := raw.values.find(is_outside)) is not None:
        raise InputError(
            "invalid_value",
            f"In column {raw.name!r}, {raw.place(row)}: the date is outside the years 1 to 9999. "
            "Correct it, or make it null.",
        )


def _ambiguous(raw: RawColumn, row: int, problem: str, year: str) -> InputError:
    return raw.fault(
        "ambiguous_date",
        row,
        f"{problem}. Write dates as 2024-03-31, or set date_format, as in %d/%m/{year} or "
        f"%m/%d/{year}. If these are not dates, set types={raw.name}:category.",
    )


def _parse(raw: RawColumn, text: Pieces, dates: tuple[str, ...]) -> Moments:
    """Find a format for the first unread value, apply it to all, and repeat."""
    formats = [date + time for date in dates for time in _TIMES]
    times = text.map(_no_times)
    zones: set[bool] = set()
    misses: list[str] = []
    while formats and len(misses) < _MAX_MISSES:
        row = text.find(lambda piece, read: read.is_null() & ~piece.is_in(misses), times)
        if row is None:
            break
        first = text[row : row + 1]
        characters = set(first.item())
        likely = [format for format in formats if _punctuation(format) <= characters]
        format = next((format for format in likely if _strptime(first, format).count()), None)
        if format is None:
            misses.append(first.item())
            continue
        formats.remove(format)
        zones.add("z" in format)
        if len(zones) > 1:
            raise raw.fault(
                "mixed_zones",
                row,
                "differs from the times before it in having or lacking a zone. "
                "Give all of them a zone, or none.",
            )
        times = text.map(partial(_fill, format), times)
    return Moments(times, True in zones)


def _punctuation(format: str) -> set[str]:
    """What a value must have in it for a format to be worth a try."""
    return set(re.sub(r"%[-_.:#0-9]*.|\s", "", format))


def _no_times(text: pl.Series) -> pl.Series:
    return pl.Series(dtype=pl.Datetime("us")).clear(len(text))


def _fill(format: str, text: pl.Series, times: pl.Series) -> pl.Series:
    return times.zip_with(times.is_not_null(), _strptime(text, format))


def _strptime(text: pl.Series, format: str) -> pl.Series:
    try:
        times = text.str.to_datetime(format, time_unit="us", strict=False, cache=False)
    except pl.exceptions.PolarsError:
        times = _no_times(text)
    # %Y also takes two digits, which would put 03/04/24 in the first century.
    return times.dt.replace_time_zone(None).set(~times.dt.year().is_between(1000, 9999), None)
