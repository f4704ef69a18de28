"""From a loaded model and a request to the JSON that answers it."""

import fitting
from fitting import Model
from schemas.effect import BasisRequest, EffectRequest
from schemas.errors import InputError, unknown
from schemas.limits import Limits
from schemas.messages import PredictRequest
from schemas.pictures import SelectionReply
from schemas.prediction import PredictOptions
from schemas.shape import ShapeQuery
from service.bodies import encode
from service.workshop import Workshop
from storage.store import Store
from storage.tables import Batch, Source, count_rows, read_as, read_file_as

FEW_ROWS = 500


def is_quick(request: PredictRequest) -> bool:
    """Whether the prediction is small enough for the event loop."""
    if isinstance(request.data, dict):
        return all(len(column) <= FEW_ROWS for column in request.data.values())
    return request.data is not None and len(request.data) <= FEW_ROWS


def predict(store: Store, model_id: str, model: Model, request: PredictRequest) -> bytes:
    """Write a `PredictReply` for a dataset, or for rows in JSON."""
    if request.dataset is not None:
        table = store.datasets.load_as(request.dataset, model.inputs)
    else:
        table = read_as(request.data or [], model.inputs)
    count = len(table[model.inputs[0].name].values) if table else _count(store, request)
    return _reply(model_id, model, Batch(table, count, []), request)


def predict_file(model_id: str, model: Model, source: Source, options: PredictOptions) -> bytes:
    """Write a `PredictReply` for the rows of a file."""
    return _reply(model_id, model, read_file_as(source, model.inputs), options)


def predict_in_worker(
    workshop: Workshop, model_id: str, source: Source, options: PredictOptions
) -> bytes:
    return predict_file(model_id, workshop.model(model_id), source, options)


def _reply(model_id: str, model: Model, batch: Batch, options: PredictOptions) -> bytes:
    """Write a `PredictReply`, without copying its arrays into lists to build one."""
    found = fitting.predict(model, batch.table, options, batch.rows)
    are_probabilities = isinstance(found.prediction, dict) and options.scale == "response"
    reply = {
        "model": model_id,
        "probabilities" if are_probabilities else "prediction": found.prediction,
        "class": found.classes,
        "se": found.se,
        "lower": found.lower,
        "upper": found.upper,
        "baseline": found.baseline,
        "contributions": found.contributions,
        "extrapolated": found.extrapolated,
        "warnings": batch.warnings + found.warnings,
    }
    return encode({field: value for field, value in reply.items() if value is not None})


def partial_effect(limits: Limits, model_id: str, model: Model, request: EffectRequest) -> bytes:
    """Write an `EffectReply`."""
    effect = fitting.partial_effect(model, request, read_as, limits)
    return encode({"model": model_id, **effect.model_dump()})


def basis(limits: Limits, model_id: str, model: Model, request: BasisRequest) -> bytes:
    """Write a `BasisReply`."""
    expansion = fitting.basis_expansion(model, request, read_as, limits)
    return encode({"model": model_id, **expansion.model_dump()})


def shape(model_id: str, model: Model, query: ShapeQuery) -> bytes:
    """Write a `ShapeReply`."""
    return encode({"model": model_id, **fitting.curve_shape(model, query).model_dump()})


def selection(model_id: str, model: Model, name: str) -> SelectionReply:
    terms = {term.name: term for term in model.summary.terms}
    if name not in terms:
        raise unknown("term", name, terms)
    if (found := terms[name].selection) is None:
        raise InputError(
            "unsupported",
            f'Nothing was chosen for {name!r}. Fit it with a list of candidates, or with "auto".',
        )
    return SelectionReply(model=model_id, term=name, **dict(found))


def _count(store: Store, request: PredictRequest) -> int:
    """The number of rows, for a model that reads no column."""
    if request.dataset is not None:
        return store.datasets.get(request.dataset).rows
    return count_rows(request.data)
