"""Scoring a model on rows whose responses are known."""

import numpy as np

from fitting.answers.screening import screen_levels
from fitting.data.coding import observe
from fitting.data.features import raw_sources
from fitting.data.observations import Observations
from fitting.data.usable import recoded, usable_rows
from fitting.data.variable import Variable
from fitting.judging.scores import score
from fitting.model import Model
from fitting.threads import working_on
from schemas.base import Notice
from schemas.judging import EvaluateOptions, Evaluation, GroupScores
from schemas.limits import Limits, require_within
from schemas.table import Input, Table


def evaluation_columns(model: Model, options: EvaluateOptions) -> tuple[list[Input], list[str]]:
    """The columns to read as the model's types, and the others that the options name."""
    inputs = {each.name: each for each in model.inputs}
    for name, axis in model.observed.axes.items():
        if name not in model.features and name not in inputs:
            levels = axis.labels if axis.is_category else None
            inputs[name] = Input(name=name, type=axis.type, levels=levels, zoned=axis.zoned)
    others = [name for name in raw_sources(model.features, options.reads) if name not in inputs]
    return list(inputs.values()), others


def evaluate(
    model: Model, table: Table, options: EvaluateOptions, limits: Limits, threads: int
) -> Evaluation:
    """Rows that lack a value are left out, with a warning; an unseen level is refused."""
    require_within(limits.max_conditions, len(options.where or ()), "The number of conditions")
    response, coding = model.asked.outcome.column, model.observed.coding
    variables = [
        Variable(model.observed.axes[response], None, coding.levels, 0),
        *model.variables.values(),
    ]
    with working_on(threads) as spread:
        needed, by = [variable.axis.name for variable in variables], options.by
        counted, also = model.asked.counted, [by] if by else []
        usable = usable_rows(
            table, needed + counted, model.features, options.where or (), 1, spread, also, counted
        )
        rows, axes = usable.rows, dict(usable.axes)
        groups = rows.column(by) if by else np.empty(0)
        for axis in (variable.axis for variable in variables if variable.axis.is_category):
            axes[axis.name], rows = recoded(rows, axes[axis.name], axis.labels)
        rows, unseen = screen_levels(rows, variables, axes)
        seen = Observations.gathered(observe(rows, model.asked, coding, model.family, axes))
        eta = model.curve("linear").over(rows)
        is_classifier = coding.classes is not None

        by_level = None
        if by:
            values, assigned = np.unique(groups, return_inverse=True)
            require_within(limits.max_levels, len(values), f"The number of values of {by!r}")
            members = np.split(
                np.argsort(assigned, kind="stable"), np.cumsum(np.bincount(assigned))[:-1]
            )
            by_level = [
                GroupScores(
                    level=usable.axes[by].label(value) if np.isfinite(value) else None,
                    **dict(score(model.family, is_classifier, seen.at(at), eta[:, at])),
                )
                for value, at in zip(values.tolist(), members, strict=True)
            ]
        outside = [
            Notice(
                code="extrapolated",
                column=name,
                detail=f"{name!r} goes beyond its training range, where curves are straight.",
            )
            for name, known in model.variables.items()
            if known.range and not known.is_unbounded
            if usable.profiles[name].low < known.range[0]
            or usable.profiles[name].high > known.range[1]
        ]
        notices = usable.notices + unseen + outside + model.scale_notices
        return Evaluation(
            **dict(score(model.family, is_classifier, seen, eta)), by=by_level, warnings=notices
        )
