"""From built terms to estimated coefficients: centre, drop what is aliased, and solve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from fitting.arrays import Floats, Mask
from fitting.block import Block, lift, spans
from fitting.design import Design
from fitting.response import Outcome
from fitting.solver.aliasing import independent
from fitting.solver.iteration import solve
from fitting.solver.problem import Problem, reduce
from fitting.solver.quadratic import not_converged
from fitting.solver.reml import Criterion
from fitting.solver.separation import PRIOR_SD, SeparationError, prior_on, terms_along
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
    notices: list[Notice]


def estimate(terms: Sequence[Term], outcome: Outcome) -> Estimate:
    rows, family = outcome.rows, outcome.family
    design = Design([term.basis for term in terms])
    raw = np.zeros((1, design.size))
    raw[:, 0] = family.link.predictor(np.array(outcome.mean))
    sums = sweep(rows, design, family, raw)
    if not 1e-280 < sums.deviance < 1e280:
        raise InputError(
            "out_of_range",
            f"The response {outcome.spec.outcome.column!r} is too large or too small to be "
            "squared. Rescale it.",
        )

    gram = sums.gram[0] / sums.gram[0, 0, 0]
    if not np.isfinite(gram).all():
        raise not_converged("a term's values overflow")
    kept, aliased = _drop_aliased(terms, design, gram)
    blocks = _centre(kept, design, gram[0])
    matrix = lift(design, blocks)
    null = reduce(sums, matrix, np.pad(raw[:, :1], [(0, 0), (0, matrix.shape[1] - 1)]).ravel())
    penalties = block_diag(*[_penalties(kept, blocks, matrix.shape[1])] * len(raw))
    fit, separated = _solve_despite_separation(
        Problem(rows, design, family, matrix, penalties, null), kept, spans(blocks)
    )
    return Estimate(kept, blocks, fit, aliased + separated)


def _centre(terms: Sequence[Term], design: Design, means: Floats) -> list[Block]:
    return [
        Block(term.name, term.basis, term.map, means[columns] @ term.map)
        for term, columns in zip(terms, design.columns, strict=True)
    ]


def _penalties(terms: Sequence[Term], blocks: Sequence[Block], size: int) -> Floats:
    rows = [
        np.r_[np.zeros(at.start), penalty, np.zeros(size - at.stop)]
        for term, at in zip(terms, spans(blocks), strict=True)
        for penalty in term.penalties
    ]
    return np.reshape(rows, (-1, size))


def _drop_aliased(
    terms: Sequence[Term], design: Design, gram: Floats
) -> tuple[list[Term], list[Notice]]:
    """Where it loses no rank, drop the columns that callers know, such as a polynomial's x."""
    kept = _unaliased(terms, design, gram)
    if not all(map(np.all, kept)):
        known = [t if keep.all() else t.as_reported() for t, keep in zip(terms, kept, strict=True)]
        kept_known = _unaliased(known, design, gram)
        if list(map(np.sum, kept_known)) == list(map(np.sum, kept)):
            terms, kept = known, kept_known
    notices = [
        Notice(
            code="aliased",
            column=term.spec.reads[0],
            detail=f"{np.sum(~keep)} of the {len(keep)} columns of the term {term.name!r} add "
            "nothing to the columns before them, and were dropped.",
        )
        for term, keep in zip(terms, kept, strict=True)
        if not keep.all()
    ]
    return [term.keeping(keep) for term, keep in zip(terms, kept, strict=True)], notices


def _unaliased(terms: Sequence[Term], design: Design, gram: Floats) -> list[Mask]:
    """Only unpenalized columns can be aliased: a penalty tells the others apart."""
    blocks = _centre(terms, design, np.zeros(design.size))
    free = np.concatenate([[True], *(term.unpenalized for term in terms)])
    columns = lift(design, blocks)[:, free]
    bounds = np.sqrt(gram.diagonal()) @ np.abs(columns)
    columns /= np.where(bounds > 0, bounds, 1)
    kept = np.ones(len(free), bool)
    kept[free] = independent(columns.T @ gram @ columns)
    return [kept[at] for at in spans(blocks)]


def _solve_despite_separation(
    problem: Problem, terms: Sequence[Term], places: Sequence[slice]
) -> tuple[Criterion, list[Notice]]:
    held: set[int] = set()
    while True:
        try:
            fit = solve(problem)
        except SeparationError as separation:
            along = terms_along(problem, separation.direction, places)
            if along <= held:
                raise not_converged("the classes are separated") from None
            held |= along
            prior = prior_on(problem, [(terms[index], places[index]) for index in held])
            problem = replace(problem, prior=prior)
        else:
            return fit, [_separation_notice(terms[index]) for index in sorted(held)]


def _separation_notice(term: Term) -> Notice:
    return Notice(
        code="separation",
        column=term.spec.reads[0],
        detail=f"The term {term.name!r} helps to predict some rows perfectly, so its estimate "
        f"is infinite. It was given a Normal(0, {PRIOR_SD}²) prior, which keeps predictions and "
        "intervals usable.",
    )
