"""How each of our fits stands beside mgcv's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks import in_process
from benchmarks.study.cases import Case
from benchmarks.study.mgcv import Answer, Mgcv
from schemas.errors import InputError

ALLOWED_GAP = 0.2
_CHECKED_ROWS = 500
"""Up to this size, mgcv refits at our smoothing parameters even where the fits agree."""


@dataclass(frozen=True)
class Outcome:
    case: Case
    theirs: Answer
    error: str | None = None
    link: np.ndarray | None = None
    smoothing_parameters: Sequence[float] = ()
    warnings: Sequence[str] = ()
    at_ours: Answer | None = None
    """mgcv's fit at our smoothing parameters."""

    def gap_to(self, answer: Answer | None) -> float:
        """The greatest difference in the linear predictor, in mgcv's standard errors."""
        if self.error or answer is None or answer.error:
            return np.nan
        return float(np.max(np.abs(self.link - answer.link) / answer.se))

    @property
    def is_close(self) -> bool:
        return self.gap_to(self.theirs) <= ALLOWED_GAP

    @property
    def excess(self) -> float:
        """mgcv's criterion at our smoothing parameters, less that at its own. Lower is better."""
        return self.at_ours.criterion - self.theirs.criterion if self.at_ours else np.nan

    @property
    def passes(self) -> bool:
        """The criterion vouches for our fit only if mgcv makes that fit of our smoothness."""
        return self.is_close or (self.excess <= 0 and self.gap_to(self.at_ours) <= ALLOWED_GAP)


def outcomes(cases: Sequence[Case], mgcv: Mgcv) -> list[Outcome]:
    found = list(map(_fit, cases, mgcv.fit([(case, None) for case in cases])))
    jobs = {
        index: (each.case, _converted(each))
        for index, each in enumerate(found)
        if not (each.error or each.theirs.error)
        and (not each.is_close or each.case.rows <= _CHECKED_ROWS)
    }
    refits = dict(zip(jobs, mgcv.fit(list(jobs.values())), strict=True))
    return [replace(each, at_ours=refits.get(index)) for index, each in enumerate(found)]


def _fit(case: Case, theirs: Answer) -> Outcome:
    try:
        model = in_process.fit(case.spec, case.columns)
    except InputError as error:
        return Outcome(case, theirs, error=str(error))
    return Outcome(
        case,
        theirs,
        link=in_process.link(model, case.columns),
        smoothing_parameters=[
            value for term in model.summary.terms for value in term.smoothing_parameters or ()
        ],
        warnings=sorted({warning.code for warning in model.summary.warnings}),
    )


def _converted(outcome: Outcome) -> list[float]:
    """To seven digits, so that rounding alone does not miss the cache."""
    values = np.multiply(outcome.smoothing_parameters, outcome.theirs.conversion)
    return [float(f"{value:.7g}") for value in values]
