"""The curve of one term."""

from typing import Any

import numpy as np

from fitting.arrays import Floats
from fitting.band import band, refuse_overflow
from fitting.features import derive, raw_sources
from fitting.model import Model
from fitting.points import as_column, is_curve, read_points, show, term_points
from fitting.screening import screen
from fitting.summary import defined
from schemas.effect import Effect, EffectRequest, Series
from schemas.errors import InputError, listing, unknown
from schemas.limits import Limits
from schemas.table import Column, Reader, Table


def partial_effect(model: Model, request: EffectRequest, read: Reader, limits: Limits) -> Effect:
    tails, whole = request.extrapolation, request.kind == "prediction"
    names = model.term_reads(request.term)
    points = derive(term_points(model, request, read, limits, raw=whole), model.features, names)
    count = len(points[names[0]].values)
    held = _held(model, points, request, read) if whole else {}
    table = {**points, **{name: _repeated(column, count) for name, column in held.items()}}
    variables = [model.variables[name] for name in (model.variables if whole else names)]
    rows = screen(table, variables, model.features, tails)

    curve, same = model.curve(tails, None if whole else request.term), np.zeros(count, bool)
    if request.relative_to is not None:
        origin = screen(_origin(model, request, read), variables, model.features, tails).columns
        curve = curve.relative_to(origin)
        same = np.all([rows.columns[name] == origin[name] for name in names], axis=0)
    eta, variance = curve.value(count, rows.columns), curve.variance(count, rows.columns)
    refuse_overflow(eta, rows.columns)
    eta[:, same] = variance[:, same] = 0  # Exactly, whatever the rounding.
    effect, se, lower, upper = band(model, eta, variance, whole, request.level)

    def series(values: Floats) -> Series:
        return model.by_class([list(map(defined, row)) for row in values.tolist()])

    fields: dict[str, Any] = {"effect": effect, "se": se, "lower": lower, "upper": upper}
    if request.relative_to is not None and model.family.link.is_log:
        with np.errstate(over="ignore"):
            fields |= {
                "ratio": np.exp(effect),
                "ratio_lower": np.exp(lower),
                "ratio_upper": np.exp(upper),
            }
    return Effect(
        term=request.term,
        at=show(model, points, [name for name in points if name in model.known]),
        held={name: values[0] for name, values in show(model, held, held).items()}
        if whole
        else None,
        extrapolated=rows.extrapolated.tolist(),
        warnings=rows.notices + model.scale_notices,
        **{name: series(values) for name, values in fields.items()},
    )


def _repeated(column: Column, count: int) -> Column:
    return Column(column.type, np.repeat(column.values, count), column.levels, column.zoned)


def _origin(model: Model, request: EffectRequest, read: Reader) -> Table:
    names, given = model.term_reads(request.term), request.relative_to
    if not isinstance(given, dict) and len(names) > 1:
        raise InputError("unsupported", f"Give relative_to as an object, with {listing(names)}.")
    return read_points(
        model, names, [given if isinstance(given, dict) else {names[0]: given}], read
    )


def _held(model: Model, points: Table, request: EffectRequest, read: Reader) -> Table:
    """One row of the other columns. A feature follows its raw columns, unless they say little."""
    hold = request.hold or {}
    varied = {*points, *raw_sources(model.features, points)}
    for name in hold:
        if name not in model.known:
            raise unknown("column", name, model.known)
        if name in points:
            raise InputError(
                "unsupported", f"{name!r} is what the term varies, so it cannot be held. Use at."
            )
    held = dict(read([dict(hold)], [model.known[name].describe() for name in hold]))
    for name in (name for name in model.variables if name not in points and name not in hold):
        sources = raw_sources(model.features, [name])
        follows = is_curve(model, name) or any(n in points or n in hold for n in sources)
        for each in sources if follows else [name]:
            if each in varied and each not in points:
                raise InputError(
                    "unsupported",
                    f"The term {request.term!r} and {name!r} both depend on {each!r}. "
                    f"Give {each!r} in at.",
                )
            if each not in points and each not in held:
                held[each] = as_column(model.known[each], np.array([model.known[each].typical]))
    return held
