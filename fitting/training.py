"""The rows that a fit uses, and its columns as terms ask for them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitting.arrays import Batch, Floats, Indices, Mask
from fitting.profile import Profile
from fitting.rows import Rows
from fitting.variable import Axis
from schemas.base import NOTICE_ROWS, Notice
from schemas.errors import InputError
from schemas.limits import Limits, require_within
from schemas.table import Table


@dataclass(frozen=True)
class Covariate:
    """A column over the rows used."""

    axis: Axis
    profile: Profile
    stray: str | None

    @property
    def name(self) -> str:
        return self.axis.name

    def require_variation(self) -> None:
        if self.profile.low == self.profile.high:
            raise InputError(
                "constant_column",
                f"{self.name!r} is {self.axis.label(self.profile.low)!r} in every row used, "
                "so there is nothing to learn from it. Leave it out.",
            )

    def refuse_stray_words(self) -> None:
        if self.stray is not None:
            raise InputError(
                "mixed_values",
                f"{self.name!r} is mostly numbers or dates, but holds {self.stray!r}. Correct it, or "
                "name it as `missing` when uploading; for a category, ask for a factor.",
            )


@dataclass(frozen=True)
class Training:
    rows: Rows
    covariates: dict[str, Covariate]
    limits: Limits
    dropped: int
    notices: list[Notice]

    def number(self, name: str) -> Covariate:
        """A column for a term that needs numbers."""
        covariate = self.covariates[name]
        covariate.refuse_stray_words()
        if covariate.axis.is_category:
            raise InputError(
                "wrong_type",
                f"{name!r} is a {covariate.axis.type}, and this term needs a number or a "
                "datetime. Use a factor term.",
            )
        covariate.require_variation()
        return covariate

    def category(self, name: str) -> Covariate:
        """A column for a term that takes each distinct value as a level."""
        covariate = self.covariates[name]
        covariate.require_variation()
        count = len(covariate.profile.distinct)
        exactly = "" if covariate.profile.tally else ", counted in a sample,"
        require_within(self.limits.max_levels, count, f"The number of levels of {name!r}{exactly}")
        return covariate


def gather(table: Table, max_dropped: float, limits: Limits, spread: Any) -> Training:
    """Leave out the rows that lack a value, and the levels that then have no rows."""
    count = len(next(iter(table.values())).values)
    if count == 0:
        raise InputError("no_rows", "The table has no rows.")
    sources = {name: column.values.__getitem__ for name, column in table.items()}
    rows = Rows(sources, range(count), spread)
    profiles = {name: Profile(rows, name) for name in table}

    notices = []
    if gappy := [name for name, profile in profiles.items() if np.isnan(profile.low)]:
        rows, notice = _complete_rows(rows, gappy, max_dropped)
        profiles = {name: Profile(rows, name) for name in table}
        notices.append(notice)

    covariates = {}
    for name, column in table.items():
        axis, profile = Axis.of(name, column), profiles[name]
        _refuse_infinite(name, profile)
        if axis.is_category and profile.tally and len(profile.distinct) < len(axis.labels):
            axis, rows = _drop_unused_levels(axis, profile.distinct.astype(np.intp), rows)
            profile = Profile(rows, name)
        covariates[name] = Covariate(axis, profile, column.stray)
    return Training(rows, covariates, limits, count - len(rows), notices)


def _complete_rows(rows: Rows, gappy: list[str], max_dropped: float) -> tuple[Rows, Notice]:
    def lacking(batch: Batch) -> Mask:
        return np.asarray(np.any([np.isnan(batch[name]) for name in gappy], axis=0))

    def count(part: Rows) -> Indices:
        return np.array([np.isnan(part.whole()[name]).sum() for name in gappy])

    counts = sorted(zip(rows.total(count).tolist(), gappy, strict=True), reverse=True)
    columns = ", ".join(f"{name!r} ({count:,})" for count, name in counts)
    dropped = rows.where(lacking)
    detail = f"{len(dropped):,} of {len(rows):,} rows lack a value, in {columns}"
    if len(dropped) == len(rows) or len(dropped) > max_dropped * len(rows):
        raise InputError(
            "too_many_missing",
            f"{detail}. Leave out those columns, fill them in, or raise max_dropped.",
        )
    notice = Notice(
        code="rows_dropped",
        detail=f"{detail}, and were left out.",
        column=gappy[0] if len(gappy) == 1 else None,
        rows=list(map(int, dropped.index[:NOTICE_ROWS])),
    )
    return rows.where(lambda batch: ~lacking(batch)), notice


def _refuse_infinite(name: str, profile: Profile) -> None:
    if not np.isfinite(profile.high - profile.low):
        row = profile.rows.where(lambda batch: np.abs(batch[name]) > 1e307).index[0]
        raise InputError(
            "infinite_value",
            f"{name!r} is infinite, or as good as, in row {row}. Correct that row.",
        )


def _drop_unused_levels(axis: Axis, used: Indices, rows: Rows) -> tuple[Axis, Rows]:
    codes = np.zeros(len(axis.labels))
    codes[used] = np.arange(len(used))
    source = rows.sources[axis.name]

    def recoded(at: slice | Indices) -> Floats:
        return codes[source(at).astype(np.intp)]

    labels = [axis.labels[code] for code in used]
    return replace(axis, labels=labels), rows.with_sources({axis.name: recoded})
