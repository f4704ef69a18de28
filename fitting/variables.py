"""Freezing what the training rows say about the columns that a model reads."""

from collections.abc import Sequence

from fitting.features import Features, raw_sources
from fitting.terms.term import Term
from fitting.training import Covariate, Training
from fitting.variable import Variable


def describe_variables(terms: Sequence[Term], training: Training) -> dict[str, Variable]:
    """The columns and features that the terms read."""
    variables = {}
    for name in dict.fromkeys(name for term in terms for name in term.spec.reads):
        users = [term for term in terms if name in term.spec.reads]
        as_factor = [name in term.factors for term in users]
        periodic = all(name in term.periodic for term in users)
        variables[name] = _variable(
            training.covariates[name], not all(as_factor), any(as_factor), periodic
        )
    return variables


def describe_inputs(
    variables: dict[str, Variable], features: Features, training: Training
) -> dict[str, Variable]:
    """The raw columns behind them."""
    covariates = (training.covariates[name] for name in raw_sources(features, variables))
    return {
        each.name: variables.get(each.name)
        or _variable(each, not each.axis.is_category, each.axis.is_category)
        for each in covariates
    }


def _variable(
    covariate: Covariate, as_number: bool, as_factor: bool, periodic: bool = False
) -> Variable:
    profile = covariate.profile
    tally = profile.tally if as_factor else None
    return Variable(
        covariate.axis,
        range=(profile.low, profile.high) if as_number else None,
        levels=tally.values if tally else None,
        typical=float(tally.values[tally.counts.argmax()]) if tally else profile.mean,
        periodic=periodic,
    )
