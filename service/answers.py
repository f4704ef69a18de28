"""From a loaded model and a request to the JSON that answers it."""

import fitting
from fitting import Model
from schemas.base import Level
from schemas.effect import EffectRequest
from schemas.errors import unknown
from schemas.limits import Limits, require_within
from schemas.messages import PredictRequest
from schemas.table import Table
from service.bodies import encode
from storage.store import Store
from storage.tables import read_as

FEW_ROWS = 500


def is_quick(request: PredictRequest) -> bool:
    """Whether the prediction is small enough for the event loop."""
    if isinstance(request.data, dict):
        return all(len(column) <= FEW_ROWS for column in request.data.values())
    return request.data is not None and len(request.data) <= FEW_ROWS


def predict(store: Store, model_id: str, model: Model, request: PredictRequest) -> bytes:
    """Write a `PredictReply`, without copying its arrays into lists to build one."""
    if request.dataset is not None:
        table = store.datasets.load_as(request.dataset, model.inputs)
    else:
        table = read_as(request.data or [], model.inputs)
    found = fitting.predict(model, table, request)
    reply = {
        "model": model_id,
        "prediction": found.prediction,
        "class": found.classes,
        "se": found.se,
        "lower": found.lower,
        "upper": found.upper,
        "baseline": found.baseline,
        "contributions": found.contributions,
        "extrapolated": found.extrapolated,
        "warnings": found.warnings,
    }
    return encode({field: value for field, value in reply.items() if value is not None})


def partial_effect(limits: Limits, model_id: str, model: Model, request: EffectRequest) -> bytes:
    """Write an `EffectReply`."""
    require_within(limits.max_grid, request.grid or 0, "grid")
    at = None if request.at is None else read_as(request.at, model.term_inputs(request.term))
    hold = None if request.hold is None else _read_hold(model, request.hold)
    return encode(
        {"model": model_id, **fitting.partial_effect(model, request, at, hold).model_dump()}
    )


def _read_hold(model: Model, hold: dict[str, Level]) -> Table:
    inputs = {each.name: each for each in model.inputs}
    for name in hold:
        if name not in inputs:
            raise unknown("column", name, inputs)
    return read_as([hold], [inputs[name] for name in hold])
