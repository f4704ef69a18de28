"""The long calls that score, check and compare stored models."""

import fitting
from fitting import Model
from schemas.folds import Folds
from schemas.judging import ComparisonRequest
from schemas.messages import EvaluateQuery, EvaluateRequest
from schemas.table import Table
from service.bodies import encode
from service.jobs.call import Call, FileCall
from service.workshop import Workshop
from storage.tables import parse_columns, read_as, read_file_as


class Evaluate(Call):
    kind = "evaluate"

    model: str
    request: EvaluateRequest

    def check(self, workshop: Workshop) -> None:
        self._read(workshop)

    def run(self, workshop: Workshop) -> bytes:
        model, table = self._read(workshop)
        scores = fitting.evaluate(model, table, self.request, workshop.settings, workshop.threads)
        return encode({"model": self.model, **scores.model_dump()})

    def _read(self, workshop: Workshop) -> tuple[Model, Table]:
        model, datasets = workshop.model(self.model), workshop.store.datasets
        inputs, others = fitting.evaluation_columns(model, self.request)
        if (dataset := self.request.dataset) is not None:
            return model, {**datasets.load_as(dataset, inputs), **datasets.load(dataset, others)}
        rows = self.request.data or []
        return model, {**read_as(rows, inputs), **parse_columns(rows, others)}


class EvaluateFile(FileCall):
    kind = "evaluate_file"

    model: str
    query: EvaluateQuery

    def check(self, workshop: Workshop) -> None:
        workshop.model(self.model)
        super().check(workshop)

    def run(self, workshop: Workshop) -> bytes:
        model = workshop.model(self.model)
        batch = read_file_as(self.source, *fitting.evaluation_columns(model, self.query))
        scores = fitting.evaluate(
            model, batch.table, self.query, workshop.settings, workshop.threads
        )
        warnings = batch.warnings + scores.warnings
        return encode({"model": self.model, **scores.model_dump(), "warnings": warnings})


class CrossValidate(Call):
    kind = "cross_validate"

    model: str
    folds: Folds

    def check(self, workshop: Workshop) -> None:
        self._read(workshop)

    def run(self, workshop: Workshop) -> bytes:
        model, table = self._read(workshop)
        scores = fitting.cross_validate(
            model, table, self.folds, workshop.settings, workshop.threads
        )
        return encode({"model": self.model, **scores.model_dump()})

    def _read(self, workshop: Workshop) -> tuple[Model, Table]:
        model = workshop.model(self.model)
        names = fitting.cross_validation_columns(model, self.folds)
        return model, workshop.training_data(self.model, names)


class Diagnose(Call):
    kind = "diagnose"

    model: str

    def check(self, workshop: Workshop) -> None:
        _as_fitted(workshop, self.model)

    def run(self, workshop: Workshop) -> bytes:
        model, table = _as_fitted(workshop, self.model)
        checks = fitting.diagnose(model, table, workshop.settings, workshop.threads)
        return encode({"model": self.model, **checks.model_dump()})


class Compare(Call):
    kind = "compare"

    request: ComparisonRequest

    def check(self, workshop: Workshop) -> None:
        for each in self.request.models:
            _as_fitted(workshop, each)

    def run(self, workshop: Workshop) -> bytes:
        entrants = [fitting.Entrant(id, *_as_fitted(workshop, id)) for id in self.request.models]
        return encode(fitting.compare(entrants, workshop.settings, workshop.threads))


def _as_fitted(workshop: Workshop, model_id: str) -> tuple[Model, Table]:
    model = workshop.model(model_id)
    return model, workshop.training_data(model_id, model.summary.spec.reads)
