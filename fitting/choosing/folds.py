"""Cutting a sample into folds, and predicting each from the other rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fitting.answers.curve import Curve
from fitting.answers.screening import screen_levels
from fitting.arrays import Floats, Indices
from fitting.choosing.sample import Remainder, Sample
from fitting.data.observations import Observations, Role
from fitting.data.rows import Rows
from fitting.data.training import Covariate
from fitting.estimate import Estimate
from fitting.families import Family
from fitting.variables import describe_variables
from schemas.base import Level
from schemas.errors import InputError
from schemas.folds import Folds
from schemas.limits import require_within

_FOLDS = 10


@dataclass(frozen=True)
class Fold:
    label: Level
    held: Rows
    others: Sample

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name this fold in any refusal."""
        try:
            yield
        except InputError as error:
            if error.code == "limit_exceeded":
                raise
            raise InputError(error.code, f"With fold {self.label!r} held out: {error}") from None

    def deviance(self, estimate: Estimate, family: Family) -> float:
        """Of the held rows, under the others' latest fit. Least squares has it from their sums."""
        share = self.others.held_share if isinstance(self.others, Remainder) else None
        if (
            share
            and family.is_least_squares
            and not estimate.groups
            and (moved := share.moved_accurately(estimate.coefficients))
        ):
            return moved.deviance
        seen = Observations.gathered(self.held)
        return float(family.working(seen, self.predict(estimate)).deviance.sum())

    def predict(self, estimate: Estimate) -> Floats:
        """(m, held rows): η, by a fit on the others."""
        if isinstance(self.others, Remainder):
            problem = estimate.problem
            return problem.design.times(self.held, problem.raw(estimate.coefficients))
        variables = describe_variables(estimate.terms, self.others.training)
        held, _ = screen_levels(self.held, variables.values(), self.others.training.axes)
        return Curve.of(
            estimate.blocks, estimate.posterior, estimate.group_effects, variables, "linear"
        ).over(held)


def make_folds(sample: Sample, folds: Folds) -> list[Fold]:
    rows = sample.rows
    count = len(rows) if folds.folds == "loo" else folds.folds or _FOLDS
    if folds.time_column is not None:
        return _forward(sample, _covariate(sample, folds.time_column), count)
    if sample.outcome.series:
        raise InputError(
            "unsupported",
            "With ar1, a held-out row is much like its neighbours, so these folds would flatter "
            "the model. Go forward in time, with time_column.",
        )
    if folds.fold_column is not None:
        covariate = _covariate(sample, folds.fold_column)
        values, assigned = np.unique(rows.column(covariate.name), return_inverse=True)
        if len(values) < 2:
            raise InputError(
                "bad_folds", f"{covariate.name!r} must have at least two values in the rows used."
            )
        require_within(sample.training.limits.max_fits, len(values), "The number of folds to fit")
        return _leaving_out(sample, assigned, [covariate.axis.label(x) for x in values.tolist()])
    if count > len(rows):
        raise InputError(
            "bad_folds", f"There are {count:,} folds but only {len(rows):,} rows. Use fewer folds."
        )
    require_within(sample.training.limits.max_fits, count, "The number of folds to fit")
    if folds.folds == "loo":
        return _leaving_out(sample, np.arange(count), [f"row {row}" for row in rows.index])
    return _leaving_out(sample, _deal(sample, count, folds.seed or 0), list(range(count)))


def leave_one_out(estimate: Estimate) -> Floats | None:
    """(1, rows): each row's η by a fit without it, where its leverage gives that exactly."""
    problem = estimate.problem
    is_penalized = len(problem.penalties) or estimate.groups
    if not problem.family.is_least_squares or is_penalized or problem.series:
        return None
    raw = problem.raw(estimate.coefficients)
    inverse = problem.lift @ estimate.fit.minimum.inverse @ problem.lift.T
    seen = Observations.gathered(problem.rows)
    leverage = seen.weighted(
        problem.design.collect(problem.rows, lambda runs: runs.quadratic_form(inverse))
    )
    if leverage.max() > 1 - 1e-9:
        raise InputError(
            "too_few_values",
            f"Row {problem.rows.index[int(leverage.argmax())]} alone settles a coefficient, as the "
            "only row of a level does, so the other rows cannot predict it. Merge or leave out "
            "rare levels, or make the terms less flexible.",
        )
    eta = problem.design.times(problem.rows, raw)
    return eta - (seen.y - seen.shifted(eta)) * leverage / (1 - leverage)


def _covariate(sample: Sample, name: str) -> Covariate:
    if len(gaps := sample.rows.where(lambda batch: ~np.isfinite(batch[name]))):
        raise InputError(
            "bad_folds", f"{name!r} has no value in row {gaps.index[0]}, so that row has no fold."
        )
    return sample.training.covariates[name]


def _deal(sample: Sample, count: int, seed: int) -> Indices:
    """Shuffle the rows and deal them out, one class after another."""
    order = np.random.default_rng(seed).permutation(len(sample.rows))
    if sample.outcome.coding.classes:
        classes = sample.rows.column(Role.RESPONSE).astype(np.uint16)
        order = order[np.argsort(classes[order], kind="stable")]
    assigned = np.empty(len(order), np.min_scalar_type(count))
    assigned[order] = np.resize(np.arange(count, dtype=assigned.dtype), len(order))
    return assigned


def _leaving_out(sample: Sample, assigned: Indices, labels: list[Level]) -> list[Fold]:
    """With the rows in order of fold, twice over, a fold and its others are each one stretch."""
    rows = sample.rows
    ring = np.tile(rows.numbers(np.argsort(assigned, kind="stable")), 2)
    ends = pairwise([0, *np.cumsum(np.bincount(assigned)).tolist()])
    folds = []
    for label, (low, high) in zip(labels, ends, strict=True):
        held = rows.at(ring[low:high]).remembered()
        others = rows.at(ring[high : low + len(rows)])
        folds.append(Fold(label, held, Remainder(sample, others, held)))
    return folds


def _forward(sample: Sample, time: Covariate, count: int) -> list[Fold]:
    """Rows at the same time stay in the same block."""
    sample.training.number(time.name)
    require_within(sample.training.limits.max_fits, count, "The number of folds to fit")
    rows, times = sample.rows, sample.rows.column(time.name)
    order = np.argsort(times, kind="stable")
    times, numbers = times[order], rows.numbers(order)
    starts = np.flatnonzero(np.diff(times)) + 1
    if len(starts) < count:
        raise InputError(
            "bad_folds",
            f"{count} forward folds need {count + 1} distinct times, but {time.name!r} has "
            f"{len(starts) + 1}. Use fewer folds.",
        )
    steps = np.arange(count)
    nearest = np.searchsorted(starts, len(rows) * (steps + 1) // (count + 1))
    distinct = np.minimum(np.maximum.accumulate(nearest - steps), len(starts) - count) + steps
    folds = []
    for label, (low, high) in enumerate(pairwise([*starts[distinct].tolist(), len(rows)])):
        earlier = rows.at(numbers[:low])
        with Fold(label, earlier, sample).blamed():
            others = Sample(sample.training.on(earlier), sample.outcome.on(earlier))
        folds.append(Fold(label, rows.at(numbers[low:high]), others))
    return folds
