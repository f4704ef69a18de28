"""Checking a model against its training rows."""

from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from fitting.arrays import Floats
from fitting.choosing.basis_size import check_bases
from fitting.choosing.sample import Sample
from fitting.data.observations import Observations
from fitting.estimate import Estimate
from fitting.fit import take_sample
from fitting.inference.residuals import autocorrelation, time_order
from fitting.inference.summary import defined
from fitting.judging.concurvity import concurvities
from fitting.model import Model
from fitting.threads import working_on
from schemas import terms
from schemas.base import Level, Notice
from schemas.diagnostics import Bin, Diagnostics, QuantilePlot, Residuals, Row, TermDiagnostics
from schemas.limits import Limits
from schemas.table import Table

_LISTED, _QQ_POINTS, _BINS = 10, 200, 10
_CONCURVED = 0.9


def diagnose(model: Model, table: Table, limits: Limits, threads: int) -> Diagnostics:
    """`table` is the training data. A model keeps no rows, so its resolved spec is fitted again."""
    with working_on(threads) as spread:
        sample = take_sample(model.summary.spec, table, limits, spread)
        estimate = sample.fit(model.summary.spec.terms)
        by_term = _terms(model, estimate, sample)
        return Diagnostics(
            terms=by_term, **_Rows(model, estimate, sample).checks(), warnings=_advice(by_term)
        )


def _terms(model: Model, estimate: Estimate, sample: Sample) -> list[TermDiagnostics]:
    specs = model.summary.spec.terms
    smooths = [
        i for i, spec in enumerate(specs) if isinstance(spec, terms.Smooth) and spec.df is None
    ]
    checks = check_bases(estimate, sample.training, smooths)
    return [
        TermDiagnostics(
            name=term.name, edf=term.edf, basis=checks.get(index), concurvity=concurvity
        )
        for index, (term, concurvity) in enumerate(
            zip(model.summary.terms, concurvities(estimate), strict=True)
        )
    ]


def _advice(by_term: list[TermDiagnostics]) -> list[Notice]:
    notices = []
    for term in by_term:
        if term.basis and term.basis.is_limited:
            detail = (
                f"A k of {term.basis.k} limits the term {term.name!r}. Raise k, or leave it out."
            )
            notices.append(Notice(code="basis_too_small", detail=detail))
        if term.concurvity and (term.concurvity.observed or 0) > _CONCURVED:
            detail = (
                f"The other terms can stand in for {term.concurvity.observed:.0%} of "
                f"{term.name!r}, so its own curve and test mean little. Predictions are sound."
            )
            notices.append(Notice(code="concurvity", detail=detail))
    return notices


class _Rows:
    """Figures for every row, in the order of the series if there is one."""

    def __init__(self, model: Model, estimate: Estimate, sample: Sample) -> None:
        self._model, self._estimate, self._sample = model, estimate, sample
        problem = self._problem = estimate.problem
        self._rows = problem.series.rows if problem.series else problem.rows
        self._seen = Observations.gathered(self._rows)
        self._eta = problem.design.times(self._rows, problem.raw(estimate.coefficients))
        self._mean = problem.family.mean(self._seen.shifted(self._eta))
        self._working = problem.family.fisher.working(self._seen, self._eta)
        is_several = len(self._mean) > 1
        self._truth = (
            (self._seen.y == np.arange(len(self._mean))[:, None]) * 1.0
            if is_several
            else self._seen.y[None]
        )

    def checks(self) -> dict[str, Any]:
        problem, posterior, series = self._problem, self._estimate.posterior, self._problem.series
        miss = self._truth - self._mean
        residuals = np.sqrt(np.maximum(self._working.deviance, 0)) * (
            1 if len(miss) > 1 else np.sign(miss[0])
        )
        spread = self._mean if len(miss) > 1 else problem.family.variance(self._mean)
        pearson = np.nan_to_num(self._seen.weighted(miss**2 / spread)).sum(axis=0)
        if series:
            residuals = series.whitened(residuals)
            pearson = residuals**2
        leverage = self._leverage()
        cook = pearson * leverage / (1 - leverage) ** 2 / (posterior.scale * posterior.total_edf)

        def top(values: Floats) -> list[Row]:
            count = min(_LISTED, len(values))
            places = np.argpartition(-np.nan_to_num(values), count - 1)[:count]
            return [
                Row(
                    row=int(self._rows.index[i]),
                    leverage=leverage[i],
                    cooks_distance=defined(cook[i]),
                    residual=residuals[i],
                )
                for i in places[np.argsort(-np.nan_to_num(values[places]), kind="stable")]
            ]

        order = (
            ("", slice(None))
            if series
            else time_order(self._sample.training, self._model.asked.outcome.column)
        )
        df = len(self._rows) * len(self._eta) - posterior.total_edf
        summary = Residuals(
            mean=residuals.mean(),
            sd=residuals.std(),
            quantiles=np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1]).tolist(),
            dispersion=defined(pearson.sum() / df),
            autocorrelation=autocorrelation(residuals[order[1]])
            if order and len(miss) == 1
            else None,
        )
        return {
            "residuals": summary,
            "qq": self._quantile_plot(residuals),
            "leverage": top(leverage),
            "influence": top(cook),
            "calibration": self._calibration(),
        }

    def _leverage(self) -> Floats:
        """tr(W x A⁻¹ xᵀ); for a series, of the whitened rows."""
        problem, rows, count = self._problem, self._rows, len(self._eta)
        blocks = problem.raw_covariance(self._estimate.solution.covariance)
        forms = problem.design.collect(
            rows, lambda runs: np.array([runs.quadratic_form(b) for b in blocks])
        )
        if series := problem.series:
            before = rows.at(np.roll(np.asarray(rows.index), 1))
            pairs = zip(problem.design.batches(rows), problem.design.batches(before), strict=True)
            fresh = [
                now.minus(then, series.rho).quadratic_form(blocks[0])
                for (now, _), (then, _) in pairs
            ]
            return np.where(series.follows, np.concatenate(fresh) / (1 - series.rho**2), forms[0])
        repeats = 2.0 - np.equal(*np.triu_indices(count))
        return np.asarray(repeats @ (forms * self._working.weight))

    def _quantile_plot(self, residuals: Floats) -> QuantilePlot:
        family, scale = self._problem.family, np.nan_to_num(self._estimate.posterior.scale) or 1.0
        if family.is_least_squares:
            normal = residuals / np.sqrt(scale)
        else:
            below, upto = family.cumulative(self._seen, self._mean, scale)
            chance = below + np.random.default_rng(0).random(len(upto)) * (upto - below)
            normal = ndtri(np.clip(chance, 1e-15, 1 - 1e-15))
        count = len(normal)
        # Even in normal quantiles, so that the tails keep their rows.
        shares = ndtr(np.linspace(-1, 1, _QQ_POINTS) * ndtri(1 - 0.5 / count))
        ranks = (
            np.arange(count) if count <= _QQ_POINTS else np.unique((shares * count).astype(np.intp))
        )
        return QuantilePlot(
            theoretical=ndtri((ranks + 0.5) / count).tolist(),
            observed=np.sort(normal)[ranks].tolist(),
        )

    def _calibration(self) -> list[Bin]:
        weights, scale = self._seen.weights, np.nan_to_num(self._estimate.posterior.scale)
        classes = self._model.summary.classes or []
        labels: list[Level | None] = [*classes] if len(self._mean) > 1 else [None]
        bins = []
        for label, truth, mean in zip(labels, self._truth, self._mean, strict=True):
            for rows in np.array_split(np.argsort(mean), min(_BINS, len(mean))):
                shares = weights[rows] / weights[rows].sum()
                variance = (
                    scale * shares @ self._problem.family.variance(mean[rows]) / weights[rows].sum()
                )
                bins.append(
                    Bin(
                        rows=len(rows),
                        predicted=shares @ mean[rows],
                        observed=shares @ truth[rows],
                        se=np.sqrt(variance),
                        level=label,
                    )
                )
        return bins
