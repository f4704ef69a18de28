"""Reading the response, and choosing the family that suits it."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from fitting.arrays import Floats, Indices
from fitting.families import FAMILIES, Family
from fitting.profile import Profile
from fitting.rows import Rows, Source
from fitting.training import Covariate, Training
from schemas.base import Level
from schemas.errors import InputError, listing
from schemas.spec import FamilyName, Response, Spec


class Role(Enum):
    """Keys for the columns of a batch that are not variables."""

    RESPONSE = "response"


@dataclass(frozen=True)
class Outcome:
    rows: Rows
    """The training rows, with the response as the family takes it."""
    mean: float
    family: Family
    classes: list[Level] | None
    """The negative class, then the positive."""
    spec: Spec
    """With the response, family and link resolved."""


def read_outcome(spec: Spec, training: Training) -> Outcome:
    response = spec.outcome
    covariate = training.covariates[response.column]
    if any(response.column in term.reads for term in spec.terms):
        raise InputError(
            "response_in_terms", f"{response.column!r} is the response, so it cannot be in a term."
        )
    if response.positive is None:
        covariate.refuse_stray_words()
    source, classes = training.rows.sources[response.column], None
    profile = covariate.profile
    name = spec.family or _default_family(response, covariate)
    is_event = response.above is not None or response.positive is not None
    if name == "binomial" or is_event:
        response, source, classes = _event(response, covariate, source)
        profile = Profile(training.rows.with_sources({Role.RESPONSE: source}), Role.RESPONSE)
    elif covariate.axis.type != "number":
        raise InputError(
            "wrong_type",
            f"The response {response.column!r} is a {covariate.axis.type}, and the {name} family "
            "needs a number.",
        )
    if profile.low == profile.high:
        what = "has only one class" if classes else "is constant"
        raise InputError(
            "constant_response",
            f"The response {response.column!r} {what} in the rows used: nothing can be fitted.",
        )

    family = FAMILIES[name]
    link = spec.link or family.links[0]
    if link not in family.links:
        raise InputError(
            "unsupported",
            f"The {name} family takes the link {listing(family.links)}, not {link!r}.",
        )
    resolved = {"response": response if classes else response.column, "family": name, "link": link}
    return Outcome(
        training.rows.with_sources({Role.RESPONSE: source}),
        profile.mean,
        family(link),
        classes if name == "binomial" else None,
        spec.model_copy(update=resolved),
    )


def _default_family(response: Response, covariate: Covariate) -> FamilyName:
    if response.above is not None or response.positive is not None or covariate.axis.is_category:
        return "binomial"
    return "binomial" if _is_zero_or_one(covariate) else "gaussian"


def _is_zero_or_one(covariate: Covariate) -> bool:
    profile, name = covariate.profile, covariate.name

    def others(part: Rows) -> int:
        y = part.whole()[name]
        return int(np.count_nonzero((y != 0) & (y != 1)))

    return (profile.low, profile.high) == (0, 1) and not profile.rows.total(others)


def _event(
    response: Response, covariate: Covariate, source: Source
) -> tuple[Response, Source, list[Level]]:
    """The response with its positive class named, its 0/1 column, and the two classes."""
    axis = covariate.axis
    if response.above is not None:
        if axis.is_category:
            raise InputError(
                "wrong_type", f"{axis.name!r} is a {axis.type}: use positive in place of above."
            )
        threshold = axis.read(response.above)
        return response, lambda at: (source(at) > threshold).astype(float), [False, True]

    values = np.array([0.0, 1.0]) if _is_zero_or_one(covariate) else covariate.profile.distinct
    if response.positive is None and len(values) > 2:
        remedy = "name the positive one" if axis.is_category else "give a threshold with above"
        raise InputError(
            "not_binary",
            f"A binomial response has two classes, but {axis.name!r} has "
            f"{listing(map(axis.label, values[:1000]), 5)}. To define an event, {remedy}.",
        )
    positive = values[-1] if response.positive is None else axis.read(response.positive)
    if positive not in values:
        raise InputError(
            "unknown_level",
            f"{axis.name!r} is never {response.positive!r} in the rows used. "
            f"Use one of {listing(map(axis.label, values[:1000]))}.",
        )

    def indicator(at: slice | Indices) -> Floats:
        return np.asarray(source(at) == positive, float)

    label = axis.label(positive)
    classes = [axis.label(values[values != positive][0]), label] if len(values) == 2 else None
    return Response(column=axis.name, positive=label), indicator, classes or [False, True]
