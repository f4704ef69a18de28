"""The engine's entry points, taking plain columns and keyword options."""

import numpy as np

import fitting
from schemas.effect import EffectRequest
from schemas.limits import Limits
from schemas.prediction import PredictOptions
from schemas.spec import Spec
from storage.tables import parse_json, read_as


def term(kind, column="x", **fields):
    return {"type": kind, "column": column, **fields}


def as_json(columns):
    return {name: np.asarray(values).tolist() for name, values in columns.items()}


def fit_spec(columns, spec, threads=1, **limits):
    table = parse_json(as_json(columns)).table(spec.reads)
    return fitting.fit(spec, table, Limits(**limits), threads)


def fit(columns, *terms, response="y", threads=1, **options):
    spec = Spec.model_validate({"response": response, "terms": terms, **options})
    return fit_spec(columns, spec, threads)


def predict(model, columns, **options):
    table = read_as(as_json(columns), model.inputs)
    return fitting.predict(model, table, PredictOptions(**options))


def link_band(model, columns, **options):
    return predict(model, columns, scale="link", interval="confidence", **options)


def partial_effect(model, name, **options):
    return fitting.partial_effect(model, EffectRequest(term=name, **options), read_as, Limits())


def warning_codes(answer):
    return {warning.code for warning in answer.warnings}
