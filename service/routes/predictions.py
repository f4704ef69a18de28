"""Using a model: predictions for rows, and the curve, shape and basis of a term."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response
from starlette.concurrency import run_in_threadpool

from schemas.effect import BasisRequest, EffectRequest
from schemas.errors import TooLargeError
from schemas.messages import (
    BasisReply,
    EffectReply,
    PredictQuery,
    PredictReply,
    PredictRequest,
    ShapeReply,
)
from schemas.shape import ShapeQuery
from service import answers, batches
from service.bodies import SMALL_BODY, json_reply
from service.file_bodies import OrFile
from service.jobs.replies import wait_for
from service.openapi import ModelId, examples, file_body
from service.routing import new_router
from service.runtime import runtime
from service.table_replies import FORMATS, accepted
from storage.tables import Source, is_plain_csv

router = new_router("Predictions")

PREDICTIONS = examples(
    one_row={"data": [{"age": 45, "education": "college"}], "interval": "confidence"},
    columns_with_contributions={
        "data": {"age": [30, 60], "education": ["school", "college"]},
        "contributions": True,
    },
)
EFFECTS = examples(
    effect={"term": "age", "grid": 5},
    prediction_at_chosen_points={
        "term": "age",
        "kind": "prediction",
        "at": {"age": [25, 45, 65]},
        "hold": {"education": "college"},
    },
    difference_from_a_point={"term": "age", "grid": 5, "relative_to": 40},
    slope_with_a_simultaneous_band={"term": "age", "kind": "slope", "band": "simultaneous"},
)
BASES = examples(
    grid={"term": "age", "grid": 5}, chosen_points={"term": "age", "at": {"age": [45]}}
)


async def predict_file(
    request: Request, source: Source, query: PredictQuery, model: str
) -> Response:
    """A small CSV need not wait for a worker. No other file is read in the serving process."""
    loaded, accept = await runtime(request).models.get(model), accepted(request)
    if is_plain_csv(source) and len(source.view()) <= SMALL_BODY:
        small = replace(source, limit_mb=1)
        with suppress(TooLargeError):
            return await run_in_threadpool(batches.predict_file, loaded, small, query, accept)
    return await wait_for(request, partial(batches.predict_in_worker, model, source, query, accept))


@router.post(
    "/models/{model}/predict",
    response_model=PredictReply,
    responses={200: {"content": {media_type: {} for media_type in FORMATS}}},
    openapi_extra=file_body(PredictQuery),
)
@OrFile(predict_file, PredictQuery)
async def predict(
    request: Request, model: ModelId, body: Annotated[PredictRequest, PREDICTIONS]
) -> Response:
    """Predict each row, whatever the others are. `Accept` can ask for CSV, Parquet or Arrow."""
    running, accept = runtime(request), accepted(request)
    arguments = (running.store, await running.models.get(model), body, accept)
    if accept is None and batches.is_quick(body):
        return batches.predict(*arguments)
    return await run_in_threadpool(batches.predict, *arguments)


@router.post("/models/{model}/partial-effect", response_model=EffectReply)
async def partial_effect(
    request: Request, model: ModelId, body: Annotated[EffectRequest, EFFECTS]
) -> Response:
    """Give one term's curve, with its band."""
    running = runtime(request)
    arguments = (running.settings, await running.models.get(model), body)
    return json_reply(await run_in_threadpool(answers.partial_effect, *arguments))


@router.get("/models/{model}/shape", response_model=ShapeReply)
async def shape(
    request: Request, model: ModelId, query: Annotated[ShapeQuery, Query()]
) -> Response:
    """Say where one term's curve peaks and bottoms out, and where it surely rises or falls."""
    loaded = await runtime(request).models.get(model)
    return json_reply(await run_in_threadpool(answers.shape, loaded, query))


@router.post("/models/{model}/basis", response_model=BasisReply)
async def basis(request: Request, model: ModelId, body: Annotated[BasisRequest, BASES]) -> Response:
    """Give one term's basis functions and their coefficients, and its polynomial in each region."""
    running = runtime(request)
    arguments = (running.settings, await running.models.get(model), body)
    return json_reply(await run_in_threadpool(answers.basis, *arguments))
