"""Scoring a model's whole recipe on held-out folds."""

from functools import partial

import numpy as np

from fitting.choosing.choice import Budget, choose, search_cost
from fitting.choosing.folds import leave_one_out, make_folds
from fitting.data.features import raw_sources
from fitting.data.observations import Observations
from fitting.fit import take_sample
from fitting.judging.scores import score
from fitting.model import Model
from fitting.progress import steps
from fitting.threads import working_on
from schemas.base import Notice
from schemas.folds import Folds
from schemas.judging import CrossValidation, FoldScores
from schemas.limits import Limits
from schemas.table import Table


def cross_validation_columns(model: Model, folds: Folds) -> list[str]:
    return list(dict.fromkeys([*model.asked.reads, *raw_sources(model.features, folds.reads)]))


def cross_validate(
    model: Model, table: Table, folds: Folds, limits: Limits, threads: int
) -> CrossValidation:
    """`table` is the training data. Each fold makes the model's choices anew, without its rows."""
    asked, inner = model.asked.terms, model.asked.cv or Folds()
    scored = partial(score, model.family, model.summary.classes is not None)
    with working_on(threads) as spread:
        sample = take_sample(model.asked, table, limits, spread, folds.reads)
        is_fixed = not any(term.open_fields for term in asked)
        if (
            folds.folds == "loo"
            and is_fixed
            and (eta := leave_one_out(sample.fit(asked))) is not None
        ):
            pooled = scored(Observations.gathered(sample.rows), eta)
            return CrossValidation(**dict(pooled), by_fold=[], warnings=model.scale_notices)

        held_out, budget = make_folds(sample, folds), Budget(limits.max_fits)
        budget.expect(len(held_out) * search_cost(asked, sample, inner))
        ys, etas = [], []
        notices: dict[tuple[str, str | None], Notice] = {}
        for fold in steps(held_out):
            with fold.blamed():
                chosen = choose(asked, fold.others, inner, budget)
                etas.append(fold.predict(chosen.estimate))
            ys.append(Observations.gathered(fold.held))
            fold.others.forget()
            for notice in (*chosen.notices, *chosen.estimate.notices):
                if notice not in model.summary.warnings:
                    detail = f"With fold {fold.label!r} held out: {notice.detail}"
                    notices.setdefault(
                        (notice.code, notice.column), notice.model_copy(update={"detail": detail})
                    )
        return CrossValidation(
            **dict(scored(Observations.joined(ys), np.concatenate(etas, axis=1))),
            by_fold=[
                FoldScores(fold=fold.label, **dict(scored(y, eta)))
                for fold, y, eta in zip(held_out, ys, etas, strict=True)
                if folds.folds != "loo"
            ],
            warnings=[*notices.values(), *model.scale_notices],
        )
