"""From built terms to estimated coefficients: centre, drop what is aliased, and solve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitting.arrays import Floats, Indices
from fitting.block import Block, lift, spans
from fitting.design import Design
from fitting.identify import centre, drop_aliased
from fitting.posterior import Posterior
from fitting.response import Outcome
from fitting.solver.backfitting import Smoother, backfit
from fitting.solver.iteration import solve
from fitting.solver.pins import Pin
from fitting.solver.problem import Problem, reduce
from fitting.solver.quadratic import Quadratic, not_converged
from fitting.solver.reml import Criterion
from fitting.solver.separation import PRIOR_SD, SeparationError, prior_on, terms_along
from fitting.solver.solution import Solution
from fitting.solver.sweep import sweep
from fitting.terms.term import Term
from schemas.base import Notice
from schemas.errors import InputError


@dataclass(frozen=True)
class Estimate:
    terms: list[Term]
    """Without their aliased columns."""
    blocks: list[Block]
    fit: Criterion
    posterior: Posterior
    separated: frozenset[int]
    """The terms that needed a prior."""
    aliased: list[Notice]

    @property
    def problem(self) -> Problem:
        return self.fit.problem

    def reported(self, index: int) -> tuple[Floats, Indices]:
        """An unpenalized term's coefficients as R gives them: a matrix, and the places, within one
        linear predictor, of the coefficients that it multiplies."""
        name, parts = self.terms[index].name, []
        for term, at in zip(self.terms, spans(self.blocks), strict=True):
            if term.report and (term.name == name or np.any(term.report.spills.get(name, 0))):
                parts.append((term.report.spills.get(name, term.report.matrix), np.r_[at]))
        matrices, places = zip(*parts, strict=True)
        return np.hstack(matrices), np.concatenate(places).astype(np.intp)

    @property
    def notices(self) -> list[Notice]:
        return [
            *(notice for term in self.terms for notice in term.notices),
            *self.aliased,
            *(_separation_notice(self.terms[index]) for index in sorted(self.separated)),
        ]


def estimate(terms: Sequence[Term], outcome: Outcome) -> Estimate:
    rows, family = outcome.rows, outcome.family
    design = Design([term.basis for term in terms])
    intercepts = family.start(outcome.means)
    sums = sweep(rows, design, family, _only(intercepts, design.size))
    if not 1e-280 < sums.deviance < 1e280:
        raise InputError(
            "out_of_range",
            f"The response {outcome.spec.outcome.column!r} is too large or too small to be "
            "squared. Rescale it.",
        )
    gram = sums.gram[0] / sums.gram[0, 0, 0]
    if not np.isfinite(gram).all():
        raise not_converged("a term's values overflow")

    kept, aliased = drop_aliased(terms, design, gram)
    blocks = centre(kept, design, gram[0])
    matrix = lift(design, blocks)
    null = reduce(sums, matrix, _only(intercepts, matrix.shape[1]).ravel())
    problem = _penalize(Problem(rows, design, family, matrix, np.empty(0), null), kept, blocks)
    return settle(problem, kept, blocks, aliased)


def settle(
    problem: Problem,
    terms: list[Term],
    blocks: list[Block],
    aliased: list[Notice],
    separated: frozenset[int] = frozenset(),
    start: Quadratic | None = None,
    log_lambda: Floats | None = None,
) -> Estimate:
    """Solve, giving a prior to the terms along any separation, and starting again."""
    places = spans(blocks)
    try:
        fit = solve(problem, start, log_lambda)
    except SeparationError as separation:
        along = terms_along(problem, separation.direction, places)
        if along <= separated:
            raise not_converged("the classes are separated") from None
        separated |= along
        prior = prior_on(problem, [(terms[index], places[index]) for index in separated])
        return settle(replace(problem, prior=prior), terms, blocks, aliased, separated)
    smoothers = [
        Smoother(term.name, term.neighbourhoods, block.means, own)
        for term, block, at in zip(terms, blocks, places, strict=True)
        if term.neighbourhoods
        for own in problem.places(at)
    ]
    solution = backfit(fit, smoothers) if smoothers else Solution.of(fit)
    return Estimate(terms, blocks, fit, Posterior.of(problem, solution), separated, aliased)


def _only(intercepts: Floats, size: int) -> Floats:
    """(m, size): coefficients that are zero but for the intercepts."""
    coefficients = np.zeros((len(intercepts), size))
    coefficients[:, 0] = intercepts
    return coefficients


def _penalize(problem: Problem, terms: Sequence[Term], blocks: Sequence[Block]) -> Problem:
    """Each linear predictor has its own copy of each penalty."""
    penalties: list[Floats] = []
    pins = []
    for term, at in zip(terms, spans(blocks), strict=True):
        for diagonal in term.penalties:
            for own in problem.places(at):
                if term.df is not None:
                    pins.append(Pin(len(penalties), own, term.df))
                penalties.append(np.zeros(len(problem.null.at)))
                penalties[-1][own[1:]] = diagonal
    stacked = np.reshape(penalties, (-1, len(problem.null.at)))
    return replace(problem, penalties=stacked, pins=tuple(pins))


def _separation_notice(term: Term) -> Notice:
    return Notice(
        code="separation",
        column=term.spec.reads[0],
        detail=f"The term {term.name!r} helps to predict some rows perfectly, so its estimate "
        f"is infinite. It was given a Normal(0, {PRIOR_SD}²) prior, which keeps predictions and "
        "intervals usable. If the column has extreme values, clip or transform it.",
    )
