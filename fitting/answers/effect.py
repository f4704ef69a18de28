"""The curve of one term."""

from typing import Any

import numpy as np

from fitting.answers.band import band, refuse_overflow
from fitting.answers.curve import Curve
from fitting.answers.points import as_column, grid_points, is_curve, read_points, show, term_points
from fitting.answers.screening import Screened, screen
from fitting.answers.simultaneous import critical_value
from fitting.arrays import Batch, Floats
from fitting.data.features import derive, raw_sources
from fitting.inference.summary import defined
from fitting.model import Model
from schemas.effect import Effect, EffectRequest, Series
from schemas.errors import InputError, listing, unknown
from schemas.limits import Limits
from schemas.table import Column, Reader, Table


def partial_effect(model: Model, request: EffectRequest, read: Reader, limits: Limits) -> Effect:
    tails, whole = request.extrapolation, request.kind == "prediction"
    names = model.term_reads(request.term)
    points = derive(term_points(model, request, read, limits, raw=whole), model.features, names)
    count = len(points[names[0]].values)
    rows, held = _screened(model, points, request, read)

    curve, same = model.curve(tails, None if whole else request.term), np.zeros(count, bool)
    if request.kind == "slope":
        curve = curve.slope(_along(model, request))
    if request.relative_to is not None:
        origin = _screened(model, _origin(model, request, read), request, read)[0].columns
        curve = curve.relative_to(origin)
        same = np.all([rows.columns[name] == origin[name] for name in names], axis=0)
    eta, variance = curve.value(count, rows.columns), curve.variance(count, rows.columns)
    eta += model.offset(rows.columns) if whole else 0
    eta[:, same] = variance[:, same] = 0  # Exactly, whatever the rounding.
    reach = model.posterior.reference.quantile(request.level)
    effect, se, lower, upper = band(model, eta, variance, whole, reach)
    if request.band == "simultaneous":
        wide = model.widened(curve)
        reach = _simultaneous_reach(model, wide, rows.columns, request, limits)
        _, _, lower, upper = band(
            model, eta, wide.variance(count, rows.columns) * ~same, whole, reach
        )
    refuse_overflow(effect, rows.columns)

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


def _screened(
    model: Model, points: Table, request: EffectRequest, read: Reader
) -> tuple[Screened, Table]:
    """Every column that the curve reads, and the one row of those that are held."""
    whole, count = request.kind == "prediction", len(next(iter(points.values())).values)
    held = _held(model, points, request, read) if whole else {}
    table = {**points, **{name: _repeated(column, count) for name, column in held.items()}}
    names = model.variables if whole else model.term_reads(request.term)
    variables = [model.variables[name] for name in names]
    return screen(table, variables, model.features, request.extrapolation), held


def _along(model: Model, request: EffectRequest) -> str:
    kind = next(term.type for term in model.summary.terms if term.name == request.term)
    numbers = [name for name in model.term_reads(request.term) if model.variables[name].range]
    if not numbers or kind in ("factor", "random_effect"):
        raise InputError("unsupported", f"{request.term!r} has levels, which have no slope.")
    if request.along not in (None, *numbers):
        raise unknown("column", str(request.along), numbers)
    return request.along or numbers[0]


def _simultaneous_reach(
    model: Model, curve: Curve, columns: Batch, request: EffectRequest, limits: Limits
) -> float:
    """The band holds over the whole training range, however few points were asked for."""
    if request.kind == "prediction" and model.asked.family == "multinomial":
        raise InputError(
            "unsupported", 'For several classes, a simultaneous band needs "kind": "effect".'
        )
    names = model.term_reads(request.term)
    is_line = sum(model.variables[name].levels is None for name in names) == 1
    whole = grid_points(model, names, 250 if is_line else None, limits)
    count = len(whole[names[0]].values)
    others = {name: np.full(count, x[0]) for name, x in columns.items() if len(x)}
    if any(np.ptp(columns[name]) for name in others if name not in names):
        count = 0  # Other terms follow this one's column, so only the points themselves will do.
    everywhere = others | {name: whole[name].values for name in names}
    points = {
        name: np.append(x, everywhere[name][:count])
        for name, x in columns.items()
        if name in everywhere
    }
    return critical_value(curve, model.posterior.reference, points, request.level)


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
