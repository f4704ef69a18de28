"""The mathematics: columns and a spec in, a fitted model out. No HTTP, files or database."""

from fitting.answers.effect import partial_effect
from fitting.answers.expansion import basis_expansion
from fitting.answers.export import export
from fitting.answers.predict import predict
from fitting.answers.shape import curve_shape
from fitting.crew import Crew
from fitting.fit import fit
from fitting.judging.comparison import Entrant, compare
from fitting.judging.cross_validation import cross_validate, cross_validation_columns
from fitting.judging.diagnostics import diagnose
from fitting.judging.evaluation import evaluate, evaluation_columns
from fitting.model import Model
from fitting.progress import reporting_to
from fitting.split import held_out
from fitting.warm_up import warm_up

__all__ = [
    "Crew",
    "Entrant",
    "Model",
    "basis_expansion",
    "compare",
    "cross_validate",
    "cross_validation_columns",
    "curve_shape",
    "diagnose",
    "evaluate",
    "evaluation_columns",
    "export",
    "fit",
    "held_out",
    "partial_effect",
    "predict",
    "reporting_to",
    "warm_up",
]
