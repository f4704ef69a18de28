"""The long calls that score, check and compare stored models. Each runs in a worker process."""

import fitting
from fitting import Model
from schemas.errors import ConflictError, NotFoundError
from schemas.folds import Folds
from schemas.judging import ComparisonRequest
from schemas.messages import EvaluateRequest
from schemas.table import Table
from service.bodies import encode
from service.workers import Workshop
from storage.store import Store
from storage.tables import parse_columns, read_as


def evaluate(workshop: Workshop, model_id: str, request: EvaluateRequest) -> bytes:
    """Write an `EvaluateReply`."""
    model, datasets = _load(workshop.store, model_id), workshop.store.datasets
    inputs, others = fitting.evaluation_columns(model, request)
    if request.dataset is not None:
        table = {
            **datasets.load_as(request.dataset, inputs),
            **datasets.load(request.dataset, others),
        }
    else:
        table = {**read_as(request.data or [], inputs), **parse_columns(request.data or [], others)}
    scores = fitting.evaluate(model, table, request, workshop.limits, workshop.threads)
    return encode({"model": model_id, **scores.model_dump()})


def cross_validate(workshop: Workshop, model_id: str, folds: Folds) -> bytes:
    """Write a `CrossValidateReply`."""
    model = _load(workshop.store, model_id)
    table = _training_data(workshop.store, model_id, fitting.cross_validation_columns(model, folds))
    scores = fitting.cross_validate(model, table, folds, workshop.limits, workshop.threads)
    return encode({"model": model_id, **scores.model_dump()})


def diagnose(workshop: Workshop, model_id: str) -> bytes:
    """Write a `DiagnosticsReply`."""
    model = _load(workshop.store, model_id)
    table = _training_data(workshop.store, model_id, model.summary.spec.reads)
    checks = fitting.diagnose(model, table, workshop.limits, workshop.threads)
    return encode({"model": model_id, **checks.model_dump()})


def compare(workshop: Workshop, request: ComparisonRequest) -> bytes:
    """Write a `Comparison`."""
    entrants = [_entrant(workshop.store, model_id) for model_id in request.models]
    return encode(fitting.compare(entrants, workshop.limits, workshop.threads))


def _entrant(store: Store, model_id: str) -> fitting.Entrant:
    model = _load(store, model_id)
    table = _training_data(store, model_id, model.summary.spec.reads)
    return fitting.Entrant(model_id, model, table)


def _load(store: Store, model_id: str) -> Model:
    return Model.from_plain(store.models.load(model_id))


def _training_data(store: Store, model_id: str, names: list[str]) -> Table:
    dataset = store.models.dataset(model_id)
    try:
        return store.datasets.load(dataset, names)
    except NotFoundError:
        raise ConflictError(
            "dataset_gone",
            f"This call needs the training rows of model {model_id!r}, but its dataset {dataset!r} "
            "has been deleted. Upload the table and fit the model again.",
        ) from None
