"""Each family and link: its name in R, and a response drawn from it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr

Draw = Callable[[np.random.Generator, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Response:
    family: str
    link: str
    in_r: str
    draw: Draw
    """From the means and the weights, which for `has_trials` are the trials."""
    has_trials: bool = False


MEANS = {
    "identity": lambda signal: signal,
    "log": lambda signal: np.exp(0.7 + 0.7 * signal),
    "inverse": lambda signal: 1 / (1.5 + np.tanh(signal / 2)),
    "logit": expit,
    "probit": lambda signal: ndtr(0.6 * signal),
    "cloglog": lambda signal: -np.expm1(-np.exp(0.7 * signal - 0.5)),
}


def _normal(sd: float) -> Draw:
    return lambda random, mu, weights: random.normal(mu, sd / np.sqrt(weights))


def _event(random, mu, _):
    return random.binomial(1, mu)


def _successes(random, mu, trials):
    return random.binomial(trials.astype(int), mu)


def _count(random, mu, _):
    return random.poisson(mu)


def _spread_count(random, mu, _):
    theta = random.choice([0.7, 2, 8])
    return random.poisson(random.gamma(theta, mu / theta))


def _amount(random, mu, weights):
    shape = random.choice([1.5, 4, 15]) * weights
    return random.gamma(shape, mu / shape)


def _claims(random, mu, weights):
    power, scale = random.uniform(1.2, 1.8), random.choice([0.5, 2]) / weights
    claims = random.poisson(mu ** (2 - power) / (scale * (2 - power)))
    size = scale * (power - 1) * mu ** (power - 1)
    return random.gamma(claims * (2 - power) / (power - 1), size)


RESPONSES = (
    Response("gaussian", "identity", "gaussian()", _normal(1)),
    Response("gaussian", "identity", "gaussian()", _normal(0.2)),
    Response("gaussian", "log", 'gaussian("log")', _normal(0.5)),
    Response("gaussian", "inverse", 'gaussian("inverse")', _normal(0.1)),
    Response("binomial", "logit", "binomial()", _event),
    Response("binomial", "probit", 'binomial("probit")', _event),
    Response("binomial", "cloglog", 'binomial("cloglog")', _event),
    Response("binomial", "logit", "binomial()", _successes, has_trials=True),
    Response("poisson", "log", "poisson()", _count),
    Response("quasipoisson", "log", "quasipoisson()", _spread_count),
    Response("negative_binomial", "log", "nb()", _spread_count),
    Response("gamma", "log", 'Gamma("log")', _amount),
    Response("gamma", "inverse", 'Gamma("inverse")', _amount),
    Response("tweedie", "log", "tw()", _claims),
)
