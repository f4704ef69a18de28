"""Simulated tables: uniform columns x0, x1, ... and a response y."""

import numpy as np
import polars as pl
from scipy.special import expit

# The four test functions of Gu and Wahba (1991); further columns repeat them.
FUNCTIONS = (
    lambda x: 2 * np.sin(np.pi * x),
    lambda x: np.exp(2 * x),
    lambda x: 0.2 * x**11 * (10 * (1 - x)) ** 6 + 10 * (10 * x) ** 3 * (1 - x) ** 10,
    lambda x: 0 * x,
)


def _three_classes(random: np.random.Generator, signal: np.ndarray) -> np.ndarray:
    log_odds = np.outer([0, 1, -0.5], (signal - signal.mean()) / 3)
    return np.array(["a", "b", "c"])[(log_odds + random.gumbel(size=log_odds.shape)).argmax(axis=0)]


def _mean(signal: np.ndarray) -> np.ndarray:
    return np.exp(1 + (signal - signal.mean()) / 6)


def _spread_counts(random: np.random.Generator, signal: np.ndarray) -> np.ndarray:
    return random.poisson(random.gamma(3, _mean(signal) / 3))


def _claims(random: np.random.Generator, signal: np.ndarray) -> np.ndarray:
    """Tweedie, with a power of 1.5 and a scale of 2."""
    root = np.sqrt(_mean(signal))
    return random.gamma(random.poisson(root), root)


RESPONSES = {
    "gaussian": lambda random, signal: signal + random.normal(0, 2, signal.size),
    "binomial": lambda random, signal: random.binomial(1, expit((signal - signal.mean()) / 3)),
    "multinomial": _three_classes,
    "poisson": lambda random, signal: random.poisson(_mean(signal)),
    "quasipoisson": _spread_counts,
    "negative_binomial": _spread_counts,
    "gamma": lambda random, signal: random.gamma(3, _mean(signal) / 3),
    "tweedie": _claims,
}


def gu_wahba(
    rows: int,
    columns: int = 4,
    family: str = "gaussian",
    seed: int = 0,
    shift: np.ndarray | float = 0,
) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    x = random.random((columns, rows))
    signal = sum(FUNCTIONS[index % 4](values) for index, values in enumerate(x))
    inputs = {f"x{index}": values for index, values in enumerate(x)}
    return pl.DataFrame({**inputs, "y": RESPONSES[family](random, signal + shift)})


def grouped(rows: int, family: str) -> pl.DataFrame:
    """With a category `g` of five levels, which has no effect."""
    levels = np.random.default_rng(1).choice(list("abcde"), rows)
    return gu_wahba(rows, family=family).with_columns(g=levels)


def in_groups(rows: int, levels: int, family: str) -> pl.DataFrame:
    """With a category `g`, whose levels' effects are normal."""
    random = np.random.default_rng(1)
    g = random.integers(levels, size=rows)
    table = gu_wahba(rows, family=family, shift=random.normal(0, 1.5, levels)[g])
    return table.with_columns(g="g" + pl.Series(g).cast(pl.String))
