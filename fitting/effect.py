"""The curve of one term."""

import numpy as np

from fitting.arrays import Floats
from fitting.band import band, refuse_overflow
from fitting.families.links import LINKS
from fitting.model import Model
from fitting.screening import screen
from fitting.summary import defined
from fitting.variable import Variable
from schemas.base import Level
from schemas.effect import Effect, EffectOptions
from schemas.errors import InputError
from schemas.table import Column, Table

_GRID = 100


def partial_effect(
    model: Model, options: EffectOptions, at: Table | None, hold: Table | None
) -> Effect:
    """`at` has the term's columns; `hold` is one row, with any of the others."""
    varied = [model.variables[column.name] for column in model.term_inputs(options.term)]
    tails = options.extrapolation
    points = screen(_grid(varied, options.grid) if at is None else at, varied, tails)
    count = len(next(iter(points.columns.values())))
    columns, shown = points.columns, None
    if options.kind == "prediction":
        held = _held(model, varied, hold or {}, options)
        columns = columns | {name: np.full(count, value) for name, value in held.items()}
        shown = {name: _show(model.variables[name], np.array([x]))[0] for name, x in held.items()}
        curve, link = model.curve(tails), model.family.link
    else:
        curve, link = model.curve(tails, options.term), LINKS["identity"]

    eta, variance = curve.value(count, columns)[0], curve.variance(count, columns)[0]
    refuse_overflow(eta, columns)
    effect, se, lower, upper = band(eta, variance, link, model.posterior.reference, options.level)
    return Effect(
        term=options.term,
        at={name: _show(model.variables[name], x) for name, x in points.columns.items()},
        effect=effect.tolist(),
        se=list(map(defined, se.tolist())),
        lower=list(map(defined, lower.tolist())),
        upper=list(map(defined, upper.tolist())),
        held=shown,
        extrapolated=points.extrapolated.tolist(),
        warnings=points.notices,
    )


def _grid(variables: list[Variable], size: int | None) -> Table:
    axes = [
        np.linspace(*variable.range, size or _GRID)
        if variable.levels is None and variable.range
        else np.asarray(variable.levels)
        for variable in variables
    ]
    points = np.meshgrid(*axes, indexing="ij")
    return {
        variable.axis.name: Column(variable.axis.type, values.ravel())
        for variable, values in zip(variables, points, strict=True)
    }


def _held(
    model: Model, varied: list[Variable], hold: Table, options: EffectOptions
) -> dict[str, float]:
    names = {variable.axis.name for variable in varied}
    if clash := names & set(hold):
        raise InputError(
            "unsupported", f"{clash.pop()!r} is what the term varies, so it cannot be held. Use at."
        )
    given = screen(hold, [model.variables[name] for name in hold], options.extrapolation).columns
    return {
        name: float(given[name][0]) if name in given else variable.typical
        for name, variable in model.variables.items()
        if name not in names
    }


def _show(variable: Variable, values: Floats) -> list[Level]:
    show = variable.axis.position if variable.levels is None else variable.axis.label
    return [show(value) for value in values.tolist()]
