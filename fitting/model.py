"""A fitted model: plain, frozen data, with no training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BeforeValidator, PlainSerializer, TypeAdapter
from pydantic_core import from_json

from fitting.answers.curve import Curve
from fitting.arrays import Batch, Floats
from fitting.block import Block
from fitting.data.coding import Coding, bad_value, total_offset
from fitting.data.features import Features
from fitting.data.variable import UNSEEN, Axis, Variable, spelling
from fitting.families import FAMILIES, Family
from fitting.groups import GroupEffects
from fitting.posterior import Posterior
from schemas.base import Notice
from schemas.errors import unknown
from schemas.prediction import Extrapolation
from schemas.spec import Spec
from schemas.summary import FitSummary
from schemas.table import Input
from schemas.terms import Term

T = TypeVar("T")

# joblib takes its time over each object, and a summary has thousands. As text it is one.
_AS_TEXT = PlainSerializer(lambda schema: schema.model_dump_json())
_FROM_TEXT = BeforeValidator(lambda text: from_json(text))


@dataclass(frozen=True)
class Observed:
    """How to read the response in new rows."""

    axes: dict[str, Axis]
    """Of the response, and of the raw columns behind it, its trials and its weights."""
    coding: Coding


@dataclass(frozen=True)
class Model:
    summary: Annotated[FitSummary, _AS_TEXT, _FROM_TEXT]
    asked: Annotated[Spec, _AS_TEXT, _FROM_TEXT]
    """The spec with the choices that depend on the response still open."""
    columns: dict[str, Variable]
    """The raw columns that a prediction needs."""
    variables: dict[str, Variable]
    """The columns and features that the terms read."""
    observed: Observed
    blocks: list[Block]
    posterior: Posterior
    groups: GroupEffects | None
    smoothness_error: Floats
    """What not knowing λ adds to the covariance, for simultaneous bands."""
    comparison_df: float
    """The residual df, less what smoothing bias and the choice of smoothness take."""

    def to_plain(self) -> dict[str, Any]:
        """Dicts, lists, scalars and NumPy arrays only."""
        return dict(_adapter().dump_python(self))

    @staticmethod
    def from_plain(plain: dict[str, Any]) -> "Model":
        return _adapter().validate_python(plain)

    @cached_property
    def inputs(self) -> list[Input]:
        """With every level, even where the summary leaves them out."""
        return [column.input for column in self.columns.values()]

    @property
    def nbytes(self) -> int:
        """About what the model takes in memory once it has given intervals."""
        size = 4 * self.posterior.covariance.nbytes + 2_000 * len(self.posterior.coefficients)
        return size + (
            2 * self.groups.loadings.nbytes + 300 * len(self.groups.effects) if self.groups else 0
        )

    @cached_property
    def family(self) -> Family:
        spec = self.summary.spec
        assert spec.family is not None
        assert spec.link is not None
        return FAMILIES[spec.family](spec.link, self.posterior.family_parameters)

    @cached_property
    def features(self) -> Features:
        return self.asked.features or {}

    @cached_property
    def known(self) -> dict[str, Variable]:
        return self.columns | self.variables

    @cached_property
    def scale_notices(self) -> list[Notice]:
        """What every answer must say of its scale."""
        return [each for each in self.summary.warnings if each.code == "transformed_response"]

    def term_spec(self, term: str) -> Term:
        return self.asked.terms[self._index(term)]

    def term_reads(self, term: str) -> list[str]:
        return list(self.term_spec(term).reads)

    def offset(self, columns: Batch) -> Floats | float:
        if (name := self.asked.exposure) and len(bad := np.flatnonzero(columns[name] <= 0)):
            raise bad_value(name, bad[0], columns[name][bad[0]], "positive, as an exposure")
        return total_offset(self.asked, columns)

    def unseen_variance(self, columns: Batch) -> Floats | float:
        """What the random effects add to η's variance in rows whose level is new."""
        terms = zip(self.summary.terms, self.asked.terms, strict=True)
        return sum(
            (columns[spec.reads[0]] == UNSEEN) * term.sd**2 for term, spec in terms if term.sd
        )

    def by_class(self, answers: Sequence[T] | Any) -> T | dict[str, T]:
        """The only answer; or, in a multinomial model, each class's."""
        if len(answers) == 1:
            return answers[0]
        return dict(zip(map(spelling, self.summary.classes or ()), answers, strict=True))

    def widened(self, curve: Curve) -> Curve:
        """The same curve, with the uncertainty of its smoothness counted in."""
        return curve.with_more_covariance(self.smoothness_error)

    def curve(self, extrapolation: Extrapolation, term: str | None = None) -> Curve:
        """The linear predictor, or one term's centred share of it."""
        key = (extrapolation, term)
        if key not in self._curves:
            index = None if term is None else self._index(term)
            self._curves[key] = Curve.of(
                self.blocks, self.posterior, self.groups, self.variables, extrapolation, index
            )
        return self._curves[key]

    @cached_property
    def _curves(self) -> dict[tuple[Extrapolation, str | None], Curve]:
        return {}

    def _index(self, term: str) -> int:
        names = [block.name for block in self.blocks]
        if term not in names:
            raise unknown("term", term, names)
        return names.index(term)


@cache
def _adapter() -> TypeAdapter[Model]:
    return TypeAdapter(Model)
