"""Predicting any number of rows, a stretch at a time."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

import fitting
from fitting import Model
from fitting.progress import steps
from schemas.base import Notice
from schemas.errors import InputError
from schemas.prediction import PredictOptions
from schemas.table import Column, LazyTable, Values, rows_of
from service import metrics
from service.loading import Loaded
from service.row_numbers import Tally, renumbered_error
from service.table_replies import reply_columns, require_apart
from storage.lazy_values import Floats, Recoded, spans
from storage.subsets import without_unused_levels
from storage.tables import Spool
from storage.tables.levels import in_order
from storage.tables.pieces import Pieces

Map = Callable[[Callable[[slice], "_Answers"], Sequence[slice]], Iterator["_Answers"]]

_LONGEST_STRETCH = 1 << 17


@dataclass(frozen=True, slots=True)
class _Answers:
    columns: dict[str, Floats]
    """A class is its place among the model's."""
    warnings: list[Notice]
    unanswered: int


@dataclass(frozen=True, slots=True)
class _Scorer:
    """A pure function of a stretch of rows, which can be sent to another machine."""

    model: Model
    table: LazyTable
    rows: int
    options: PredictOptions

    def __call__(self, span: slice) -> _Answers:
        table, count = rows_of(self.table, span), span.stop - span.start
        try:
            found = fitting.predict(self.model, table, self.options, count)
        except InputError as error:
            raise renumbered_error(error, span.start, span.stop < self.rows) from None
        columns = reply_columns(found, self.options.scale, count)
        if found.classes is not None:
            classes = self.model.summary.classes or []
            codes = {None: np.nan} | {each: code for code, each in enumerate(classes)}
            columns["class"] = [codes[each] for each in found.classes]
        floats = {
            name: np.broadcast_to(np.asarray(values, np.float64), count)
            for name, values in columns.items()
        }
        return _Answers(floats, found.warnings, found.unanswered)


def reply_width(model: Model, options: PredictOptions) -> int:
    """At most how many values a row's answer has."""
    each = 1 + 3 * bool(options.interval) + (1 + len(model.blocks)) * options.contributions
    return 2 + each * len(model.summary.classes or [None])


def score(
    loaded: Loaded,
    table: LazyTable,
    rows: int,
    options: PredictOptions,
    kept: Collection[str],
    spool: Spool,
    map_in_order: Map,
) -> tuple[LazyTable, list[Notice]]:
    """Give the columns of a table reply, and warnings whose rows count from the table's start."""
    width = len(table) + reply_width(loaded.model, options)
    stretches = spans(rows, min(max(spool.batch // (16 * width), 1), _LONGEST_STRETCH))
    stretches = stretches or [slice(0, 0)]
    results = map_in_order(_Scorer(loaded.model, table, rows, options), stretches)
    columns: dict[str, Pieces] = {}
    tally, outside, unanswered = Tally(), 0, 0
    for span, found in zip(steps(stretches), results, strict=True):
        if not columns:
            require_apart(kept, found.columns)
            columns = {name: Pieces(spool) for name in found.columns}
        for name, values in found.columns.items():
            columns[name].append(pl.Series(values))
        tally.add(found.warnings, span.start)
        outside += int(found.columns["extrapolated"].sum())
        unanswered += found.unanswered
    metrics.count_rows(loaded.name, rows - unanswered, outside, unanswered)
    typed = {name: _typed(name, each.floats(), loaded.model) for name, each in columns.items()}
    return typed, tally.warnings


def _typed(name: str, values: Values, model: Model) -> Column[Values]:
    if name == "extrapolated":
        return Column("boolean", values, (False, True))
    if name != "class":
        return Column("number", values)
    classes = model.summary.classes or []
    order = in_order(classes)
    levels = tuple(classes[index] for index in order)
    return without_unused_levels(Column("category", Recoded(values, np.argsort(order)), levels))
