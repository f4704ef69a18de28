"""Reading the response, and choosing the family that suits it."""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from fitting.arrays import Floats
from fitting.families import FAMILIES, Family
from fitting.features import raw_sources
from fitting.kernels.pieces import locate
from fitting.profile import Profile
from fitting.rows import Rows
from fitting.training import Covariate, Training
from schemas.base import Level
from schemas.errors import InputError, listing
from schemas.limits import require_within
from schemas.spec import FamilyName, Response, Spec


class Role(Enum):
    """Keys for the columns of a batch that are not variables."""

    RESPONSE = "response"


@dataclass(frozen=True)
class Coding:
    """What the family takes for the response's column: itself, 0 or 1, or a class's index."""

    classes: list[Level] | None = None
    above: float | None = None
    positive: float | None = None
    levels: Floats | None = None
    """The column's values, where they define the classes."""

    def apply(self, y: Floats) -> Floats:
        if self.above is not None:
            return np.asarray(y > self.above, float)
        if self.positive is not None:
            return np.asarray(y == self.positive, float)
        return y if self.levels is None else locate(y, self.levels[1:]).astype(float)

    def attach(self, rows: Rows, column: str) -> Rows:
        source = rows.sources[column]
        return rows.with_sources({Role.RESPONSE: lambda at: self.apply(source(at))})


@dataclass(frozen=True)
class Outcome:
    rows: Rows
    """The training rows, with the response as the family takes it."""
    means: Floats
    """The mean response; or, of several classes, each one's share."""
    family: Family
    coding: Coding
    spec: Spec
    """With the response, family and link resolved."""

    def on(self, rows: Rows) -> "Outcome":
        """The same response, over other rows."""
        return replace(self, rows=rows, means=_means(Profile(rows, Role.RESPONSE), self))


def read_outcome(spec: Spec, training: Training) -> Outcome:
    response, features = spec.outcome, spec.features or {}
    covariate = training.covariates[response.column]
    own = raw_sources(features, [response.column])
    if any(
        response.column in term.reads or own == raw_sources(features, term.reads)
        for term in spec.terms
    ):
        raise InputError(
            "response_in_terms", f"{response.column!r} is the response, so it cannot be in a term."
        )
    if response.positive is None:
        covariate.refuse_stray_words()
    name = spec.family or _default_family(response, covariate)
    family = FAMILIES[name]
    link = spec.link or family.links[0]
    if link not in family.links:
        raise InputError(
            "unsupported",
            f"The {name} family takes the link {listing(family.links)}, not {link!r}.",
        )

    resolved, coding = _code(response, covariate, name, training)
    rows = coding.attach(training.rows, response.column)
    spec = spec.model_copy(update={"response": resolved, "family": name, "link": link})
    outcome = Outcome(rows, np.empty(0), family(link), coding, spec)
    profile = (
        covariate.profile
        if resolved == response.column and not coding.classes
        else Profile(rows, Role.RESPONSE)
    )
    return replace(outcome, means=_means(profile, outcome))


def _means(profile: Profile, outcome: Outcome) -> Floats:
    classes, name = outcome.coding.classes or [], outcome.spec.outcome.column
    if profile.low == profile.high:
        what = "has only one class" if classes else "is constant"
        raise InputError(
            "constant_response",
            f"The response {name!r} {what} in the rows used: nothing can be fitted.",
        )
    if outcome.spec.family != "multinomial":
        return np.array([profile.mean])
    tally = profile.histogram
    if absent := [label for code, label in enumerate(classes) if code not in tally.values]:
        raise InputError("missing_class", f"No row used has {name!r} equal to {listing(absent)}.")
    return tally.counts / len(profile.rows)


def _default_family(response: Response, covariate: Covariate) -> FamilyName:
    if response.is_event:
        return "binomial"
    if covariate.axis.is_category:
        return "multinomial" if len(covariate.profile.distinct) > 2 else "binomial"
    return "binomial" if _is_zero_or_one(covariate) else "gaussian"


def _code(
    response: Response, covariate: Covariate, family: FamilyName, training: Training
) -> tuple[str | Response, Coding]:
    axis = covariate.axis
    if family == "multinomial":
        if response.is_event:
            raise InputError("unsupported", "An event has two classes: use the binomial family.")
        values = covariate.profile.distinct
        limit = training.limits.max_classes
        require_within(limit, len(values), f"The number of classes of {axis.name!r}")
        return axis.name, Coding([axis.label(value) for value in values.tolist()], levels=values)
    if family == "binomial":
        return _event(response, covariate)
    if response.is_event:
        response, coding = _event(response, covariate)
        return response, replace(coding, classes=None)
    if axis.type != "number":
        raise InputError(
            "wrong_type",
            f"The response {axis.name!r} is a {axis.type}, and the {family} family needs a number.",
        )
    return axis.name, Coding()


def _is_zero_or_one(covariate: Covariate) -> bool:
    profile, name = covariate.profile, covariate.name

    def others(part: Rows) -> int:
        y = part.whole()[name]
        return int(np.count_nonzero((y != 0) & (y != 1)))

    return (profile.low, profile.high) == (0, 1) and not profile.rows.total(others)


def _event(response: Response, covariate: Covariate) -> tuple[Response, Coding]:
    """The response with its positive class named."""
    axis = covariate.axis
    if response.above is not None:
        if axis.is_category:
            raise InputError(
                "wrong_type", f"{axis.name!r} is a {axis.type}: use positive in place of above."
            )
        return response, Coding([False, True], above=axis.read(response.above))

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

    label = axis.label(positive)
    pair = [axis.label(values[values != positive][0]), label] if len(values) == 2 else None
    coding = Coding(pair or [False, True], positive=float(positive), levels=values)
    return Response(column=axis.name, positive=label), coding
