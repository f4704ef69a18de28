"""A fitted model: plain, frozen data, with no training rows."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from fitting.block import Block, spans
from fitting.curve import Curve
from fitting.families import FAMILIES, Family
from fitting.posterior import Posterior
from fitting.variable import Variable
from schemas.errors import unknown
from schemas.prediction import Extrapolation
from schemas.summary import FitSummary
from schemas.table import Input

_TAIL_ORDER = {"linear": 1, "clamp": 0}


@dataclass(frozen=True)
class Model:
    summary: FitSummary
    variables: dict[str, Variable]
    blocks: list[Block]
    posterior: Posterior

    def to_plain(self) -> dict[str, Any]:
        """Dicts, lists, scalars and NumPy arrays only."""
        return dict(_adapter().dump_python(self))

    @staticmethod
    def from_plain(plain: dict[str, Any]) -> "Model":
        return _adapter().validate_python(plain)

    @property
    def inputs(self) -> list[Input]:
        return self.summary.inputs

    @property
    def nbytes(self) -> int:
        """About what the model takes in memory once it has given intervals."""
        return 4 * self.posterior.covariance.nbytes + 2_000 * len(self.posterior.coefficients)

    @cached_property
    def family(self) -> Family:
        spec = self.summary.spec
        assert spec.family is not None
        assert spec.link is not None
        return FAMILIES[spec.family](spec.link)

    def term_inputs(self, term: str) -> list[Input]:
        """The columns that one term reads."""
        reads = self.blocks[self._index(term)].basis.reads
        return [column for column in self.inputs if column.name in reads]

    def curve(self, extrapolation: Extrapolation, term: str | None = None) -> Curve:
        """The linear predictor, or one term's centred share of it."""
        key = (extrapolation, term)
        if key not in self._curves:
            self._curves[key] = self._build_curve(extrapolation, term)
        return self._curves[key]

    @cached_property
    def _curves(self) -> dict[tuple[Extrapolation, str | None], Curve]:
        return {}

    def _build_curve(self, extrapolation: Extrapolation, term: str | None) -> Curve:
        blocks, chosen = self.blocks, np.arange(len(self.posterior.coefficients))
        if term is not None:
            index = self._index(term)
            blocks, chosen = [blocks[index]], chosen[spans(blocks)[index]]
        if (order := _TAIL_ORDER.get(extrapolation)) is not None:
            ranges = {name: known.range for name, known in self.variables.items() if known.range}
            blocks = [replace(b, basis=b.basis.extrapolating(ranges, order)) for b in blocks]
        return Curve(blocks, self.posterior, chosen, intercept=term is None)

    def _index(self, term: str) -> int:
        names = [block.name for block in self.blocks]
        if term not in names:
            raise unknown("term", term, names)
        return names.index(term)


@cache
def _adapter() -> TypeAdapter[Model]:
    return TypeAdapter(Model)
