"""A spec and a table in, a fitted model out."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import ThreadpoolController

from fitting.basis_size import enlarge
from fitting.estimate import Estimate, estimate
from fitting.model import Model
from fitting.posterior import Posterior
from fitting.response import Outcome, read_outcome
from fitting.summary import coefficient_table, statistics, term_summaries
from fitting.terms import build
from fitting.terms.term import Term
from fitting.training import Training, gather
from fitting.variable import Variable
from schemas import terms as specs
from schemas.errors import InputError
from schemas.limits import Limits, require_within
from schemas.spec import Spec
from schemas.summary import FitSummary
from schemas.table import Table

_BLAS = ThreadpoolController()


def fit(spec: Spec, table: Table, limits: Limits, threads: int) -> Model:
    """BLAS gets one thread: more would fight the sweeps', and make results depend on the count."""
    with ThreadPoolExecutor(threads) as pool, _BLAS.limit(limits=1), np.errstate(all="ignore"):
        columns = {name: table[name] for name in spec.reads}
        training = gather(columns, spec.max_dropped, limits, pool.map if threads > 1 else map)
        outcome = read_outcome(spec, training)
        return _freeze(*_fit_terms(_named(spec.terms), training, outcome), training, outcome)


def _fit_terms(
    asked: Sequence[specs.Term], training: Training, outcome: Outcome
) -> tuple[Estimate, Posterior]:
    """Fit, and fit again for as long as a smooth without a `k` needs a larger one."""
    limits = training.limits
    require_within(limits.max_coefficients, len(asked), "The number of terms")
    terms = [build(spec, training) for spec in asked]
    _check_size(terms, training)
    while True:
        found = estimate(terms, outcome)
        posterior = Posterior.of(found.fit)
        larger = enlarge(asked, found, posterior, training)
        for index, k in larger.items():
            terms[index] = build(asked[index].model_copy(update={"k": k}), training)
        if not larger or _count_coefficients(terms) > limits.max_coefficients:
            return found, posterior


def _named(terms: Sequence[specs.Term]) -> list[specs.Term]:
    taken: set[str] = set()
    for name in (term.name for term in terms if term.name):
        if name in taken:
            raise InputError("duplicate_name", f"Two terms are named {name!r}. Rename one.")
        taken.add(name)
    named = []
    for term in terms:
        name = stem = term.name or ":".join(term.reads)
        repeat = 1
        while term.name is None and name in taken:
            repeat += 1
            name = f"{stem}_{repeat}"
        taken.add(name)
        named.append(term.model_copy(update={"name": name}))
    return named


def _count_coefficients(terms: Sequence[Term]) -> int:
    return 1 + sum(int(term.map.shape[1]) for term in terms)


def _check_size(terms: Sequence[Term], training: Training) -> None:
    limits, rows = training.limits, len(training.rows)
    require_within(
        limits.max_coefficients, _count_coefficients(terms), "The number of coefficients"
    )
    penalties = sum(len(term.penalties) for term in terms)
    require_within(limits.max_smoothing_parameters, penalties, "The number of smoothing parameters")
    unpenalized = 1 + sum(int(term.unpenalized.sum()) for term in terms)
    if unpenalized > rows:
        raise InputError(
            "too_few_rows",
            f"The model has {unpenalized:,} unpenalized coefficients, but only {rows:,} rows. "
            "Use fewer terms, fewer degrees of freedom, or a smooth.",
        )


def _variables(terms: Sequence[Term], training: Training) -> dict[str, Variable]:
    factors = {name for term in terms for name in term.factors}
    numbers = {name for term in terms for name in term.spec.reads if name not in term.factors}
    variables = {}
    for name in dict.fromkeys(name for term in terms for name in term.spec.reads):
        covariate = training.covariates[name]
        profile = covariate.profile
        tally = profile.tally if name in factors else None
        variables[name] = Variable(
            covariate.axis,
            range=(profile.low, profile.high) if name in numbers else None,
            levels=tally.values if tally else None,
            typical=float(tally.values[tally.counts.argmax()]) if tally else profile.mean,
        )
    return variables


def _freeze(found: Estimate, posterior: Posterior, training: Training, outcome: Outcome) -> Model:
    variables = _variables(found.terms, training)
    term_notices = [notice for term in found.terms for notice in term.notices]
    summary = FitSummary(
        spec=outcome.spec.model_copy(update={"terms": [term.spec for term in found.terms]}),
        converged=True,
        rows_used=len(training.rows),
        rows_dropped=training.dropped,
        classes=outcome.classes,
        inputs=[variable.describe() for variable in variables.values()],
        statistics=statistics(found.fit.problem, posterior),
        terms=term_summaries(found, posterior),
        coefficients=coefficient_table(found, posterior),
        warnings=[*training.notices, *term_notices, *found.notices],
    )
    return Model(summary, variables, found.blocks, posterior)
