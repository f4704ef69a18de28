"""Predictions for a request's rows, in the format that its caller accepts."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import polars as pl
from fastapi import Response

import fitting
from schemas.errors import InputError
from schemas.messages import PredictQuery, PredictRequest
from schemas.prediction import Predictions, PredictOptions
from service import metrics
from service.bodies import encode, json_reply
from service.loading import Loaded
from service.table_replies import table_reply
from service.workshop import Workshop
from storage.store import Store
from storage.tables import Batch, Source, count_rows, kept_values, read_as, read_file_as
from storage.tables.writing import from_column

FEW_ROWS = 500

Kept = Mapping[str, pl.Series | list[Any]]


def is_quick(request: PredictRequest) -> bool:
    """Whether the prediction is small enough for the event loop."""
    if isinstance(request.data, dict):
        return all(len(column) <= FEW_ROWS for column in request.data.values())
    return request.data is not None and len(request.data) <= FEW_ROWS


def predictions(loaded: Loaded, batch: Batch, options: PredictOptions) -> Predictions:
    """Every interface predicts through here, so that all rows are counted."""
    with counting_refusal(loaded, batch.rows):
        found = fitting.predict(loaded.model, batch.table, options, batch.rows)
    found.warnings[:0] = batch.warnings
    answered = batch.rows - found.unanswered
    metrics.count_rows(loaded.name, answered, len(found.extrapolated), found.unanswered)
    return found


def predict(store: Store, loaded: Loaded, request: PredictRequest, accept: str | None) -> Response:
    """Answer for a dataset, or for rows in JSON. No `accept` means JSON."""
    inputs, dataset, rows = loaded.model.inputs, request.dataset, request.data or []
    count = count_rows(rows) if dataset is None else store.datasets.get(dataset).rows
    kept: Kept
    with counting_refusal(loaded, count):
        if dataset is None:
            table, kept = read_as(rows, inputs), kept_values(rows, request.keep)
        else:
            table = store.datasets.load_as(dataset, inputs)
            columns = store.datasets.load(dataset, request.keep)
            kept = {name: from_column(column) for name, column in columns.items()}
    return _reply(loaded, Batch(table, count, []), kept, request, accept)


def predict_file(
    loaded: Loaded, source: Source, query: PredictQuery, accept: str | None
) -> Response:
    batch = read_file_as(source, loaded.model.inputs, keep=query.keep)
    return _reply(loaded, batch, batch.kept, query, accept)


def predict_in_worker(
    reference: str, source: Source, query: PredictQuery, accept: str | None, workshop: Workshop
) -> Response:
    return predict_file(workshop.load(reference), source, query, accept)


def _reply(
    loaded: Loaded, batch: Batch, kept: Kept, options: PredictOptions, accept: str | None
) -> Response:
    """A `PredictReply` is written without copying its arrays into lists to build one."""
    found = predictions(loaded, batch, options)
    answers = found.fields(options.scale)
    if accept is not None:
        return table_reply(loaded.id, batch.rows, kept, answers, found, accept)
    if kept:
        answers["keep"] = {name: _listed(values) for name, values in kept.items()}
    notes = {"extrapolated": found.extrapolated, "warnings": found.warnings}
    return json_reply(encode({"model": loaded.id, **answers, **notes}))


def _listed(values: pl.Series | list[Any]) -> list[Any]:
    if isinstance(values, list):
        return values
    return (values.cast(pl.String) if values.dtype.is_decimal() else values).to_list()


@contextmanager
def counting_refusal(loaded: Loaded, rows: int) -> Iterator[None]:
    try:
        yield
    except InputError:
        metrics.count_rows(loaded.name, refused=rows)
        raise
