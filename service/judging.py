"""The long calls that score, check and compare stored models. Each runs in a worker process."""

import fitting
from schemas.folds import Folds
from schemas.judging import ComparisonRequest
from schemas.messages import EvaluateQuery, EvaluateRequest
from service.bodies import encode
from service.workshop import Workshop
from storage.tables import Source, parse_columns, read_as, read_file_as


def evaluate(workshop: Workshop, model_id: str, request: EvaluateRequest) -> bytes:
    """Write an `EvaluateReply`."""
    model, datasets = workshop.model(model_id), workshop.store.datasets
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


def evaluate_file(workshop: Workshop, model_id: str, source: Source, query: EvaluateQuery) -> bytes:
    """Write an `EvaluateReply` for the rows of a file."""
    model = workshop.model(model_id)
    batch = read_file_as(source, *fitting.evaluation_columns(model, query))
    scores = fitting.evaluate(model, batch.table, query, workshop.limits, workshop.threads)
    warnings = batch.warnings + scores.warnings
    return encode({"model": model_id, **scores.model_dump(), "warnings": warnings})


def cross_validate(workshop: Workshop, model_id: str, folds: Folds) -> bytes:
    """Write a `CrossValidateReply`."""
    model = workshop.model(model_id)
    table = workshop.training_data(model_id, fitting.cross_validation_columns(model, folds))
    scores = fitting.cross_validate(model, table, folds, workshop.limits, workshop.threads)
    return encode({"model": model_id, **scores.model_dump()})


def diagnose(workshop: Workshop, model_id: str) -> bytes:
    """Write a `DiagnosticsReply`."""
    model = workshop.model(model_id)
    table = workshop.training_data(model_id, model.summary.spec.reads)
    checks = fitting.diagnose(model, table, workshop.limits, workshop.threads)
    return encode({"model": model_id, **checks.model_dump()})


def compare(workshop: Workshop, request: ComparisonRequest) -> bytes:
    """Write a `Comparison`."""
    entrants = [_entrant(workshop, model_id) for model_id in request.models]
    return encode(fitting.compare(entrants, workshop.limits, workshop.threads))


def _entrant(workshop: Workshop, model_id: str) -> fitting.Entrant:
    model = workshop.model(model_id)
    table = workshop.training_data(model_id, model.summary.spec.reads)
    return fitting.Entrant(model_id, model, table)
