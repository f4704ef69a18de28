"""Answering MLflow's scoring payloads."""

from typing import Any

import numpy as np

from schemas.invocations import InvocationRequest, SplitFrame
from schemas.prediction import Classes
from schemas.table import JsonTable
from service import batches
from service.bodies import encode
from service.loading import Loaded
from storage.tables import Batch, count_rows, read_as


def count(request: InvocationRequest) -> int:
    rows = request.rows
    if isinstance(rows, SplitFrame):
        return len(rows.data)
    return len(rows) if isinstance(rows, list) else count_rows(rows)


def invoke(loaded: Loaded, request: InvocationRequest) -> bytes:
    """Write an `InvocationReply`."""
    with batches.counting_refusal(loaded, rows := count(request)):
        batch = Batch(read_as(_table(request.rows), loaded.model.inputs), rows, [])
    found = batches.predictions(loaded, batch, request.params)
    is_one_number = isinstance(found.prediction, np.ndarray) and not (
        request.params.interval or request.params.contributions
    )
    # An object for each row is how MLflow sends a frame of answers.
    fields = found.fields()
    return encode(
        {
            "predictions": found.prediction if is_one_number else _by_row(fields, batch.rows),
            "model": loaded.id,
            "extrapolated": found.extrapolated,
            "warnings": found.warnings,
        }
    )


def _table(rows: SplitFrame | JsonTable) -> JsonTable:
    if not isinstance(rows, SplitFrame):
        return rows
    return {name: [row[at] for row in rows.data] for at, name in enumerate(rows.columns)}


def _by_row(value: Any, rows: int) -> list[Any]:
    if isinstance(value, dict) and value:
        columns = [_by_row(each, rows) for each in value.values()]
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    if isinstance(value, np.ndarray | Classes):
        return list(value.tolist())
    return [value] * rows
