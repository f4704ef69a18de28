"""The mathematics: columns and a spec in, a fitted model out. No HTTP, files or database."""

from fitting.effect import partial_effect
from fitting.fit import fit
from fitting.model import Model
from fitting.predict import predict
from fitting.warm_up import warm_up

__all__ = ["Model", "fit", "partial_effect", "predict", "warm_up"]
